import { isMarker, type Stage } from '../model/change.js';

/** Ends the stream after `count` changes. */
export function limit(count: number): Stage {
  return async function* (stream) {
    let remaining = count;
    for await (const items of stream) {
      const last = items.findIndex((item) => !isMarker(item) && --remaining === 0);
      yield last < 0 ? items : items.slice(0, last + 1);
      if (last >= 0) return;
    }
  };
}
