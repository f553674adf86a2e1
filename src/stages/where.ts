import type { Change, Stage } from '../model/change.js';
import { parseFieldCondition } from '../model/condition.js';
import type { Row } from '../model/row.js';
import { perChange } from './per-change.js';

/** Keeps the changes of rows that met every condition before or after, such as `mtu>=9000`. */
export function where(...conditions: readonly string[]): Stage {
  const tests = conditions.map(parseFieldCondition);
  if (tests.length === 0) return (stream) => stream;
  const stage = keeping((_, row, isPartial) => !!row && tests.every(({ holds }) => holds(row, isPartial)));
  return Object.assign(stage, { needsFields: tests.map(({ name }) => name) });
}

/** A stage that keeps the changes of rows that pass a test before or after, and marks those that pass it only once. */
export function keeping(passes: (change: Change, row: Row | undefined, isPartial?: boolean) => boolean): Stage {
  return perChange(() => (change) => {
    const { row, prev, error, partial, wasPartial } = change;
    const [isIn, wasIn] = [passes(change, row, partial), !!prev && passes(change, prev, partial ?? wasPartial)];
    if (!isIn && !wasIn) return undefined;
    if ((isIn && wasIn) || !row || !prev || error) return change;
    return { ...change, crossing: isIn && change.crossing !== 'left' ? 'entered' : 'left' };
  });
}
