import type { Stage } from '../model/change.js';
import { perChange } from './per-change.js';

/** What some stages need of their table, and the stages to run. Names that only they wanted are dropped after them. */
export function planStages(
  stages: readonly Stage[],
  wantsNames: boolean,
): { names: boolean; failures: boolean; stages: Stage[] } {
  const last = stages.findLastIndex(({ needsNames }) => needsNames);
  const dropNames = perChange(() => (change) => (change.names ? { ...change, names: undefined } : change));
  return {
    names: wantsNames || last >= 0,
    failures: stages.some(({ needsFailures }) => needsFailures),
    stages: wantsNames || last < 0 ? [...stages] : stages.toSpliced(last + 1, 0, dropNames),
  };
}
