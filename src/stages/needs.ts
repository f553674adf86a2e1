import type { Stage } from '../model/change.js';
import { perChange } from './per-change.js';

/** What some stages need of their table, and the stages to run. Names that only they wanted are dropped after them. */
export function planStages(
  stages: readonly Stage[],
  wantsNames: boolean,
): { names: boolean; failures: boolean; mention: string | undefined; stages: Stage[] } {
  const failures = stages.some(({ needsFailures }) => needsFailures);
  const last = stages.findLastIndex(({ needsNames }) => needsNames);
  const dropNames = perChange(() => (change) => (change.names ? { ...change, names: undefined } : change));
  return {
    names: wantsNames || last >= 0,
    failures,
    // An earlier stage may depend on the other rows.
    mention: failures ? undefined : stages.at(0)?.needsMentionOf,
    stages: wantsNames || last < 0 ? [...stages] : stages.toSpliced(last + 1, 0, dropNames),
  };
}
