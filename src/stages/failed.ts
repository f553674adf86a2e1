import type { Stage } from '../model/change.js';
import { perChange } from './per-change.js';

/** Keeps only the requests of a recording that failed, with the failed reads and changes of view. */
export function failed(): Stage {
  return Object.assign(
    perChange(() => (change) => (change.error ? change : undefined)),
    { needsFailures: true },
  );
}
