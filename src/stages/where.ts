import type { Stage } from '../model/change.js';
import { parseFieldCondition } from '../model/condition.js';
import type { Row } from '../model/row.js';
import { perChange } from './per-change.js';

/** Keeps the changes of rows that met every condition before or after, such as `mtu>=9000`. */
export function where(...conditions: readonly string[]): Stage {
  const tests = conditions.map(parseFieldCondition);
  if (tests.length === 0) return (stream) => stream;
  const meets = (row: Row | undefined): boolean => !!row && tests.every(({ holds }) => holds(row));
  return perChange(() => (change) => (meets(change.row) || meets(change.prev) ? change : undefined));
}
