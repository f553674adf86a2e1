import { type Change, isMarker, type Stage, type StreamItem } from '../model/change.js';

/** A stage that passes markers on, and keeps, alters or drops each change. `begin` runs once for each stream. */
export function perChange(begin: () => (change: Change) => Change | undefined): Stage {
  return async function* (stream) {
    const view = begin();
    for await (const items of stream) {
      const kept: StreamItem[] = [];
      for (const item of items) {
        const seen = isMarker(item) ? item : view(item);
        if (seen) kept.push(seen);
      }
      if (kept.length > 0) yield kept;
    }
  };
}
