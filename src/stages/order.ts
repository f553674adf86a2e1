import { type Change, isMarker, type Stage, type StreamItem } from '../model/change.js';
import { sortIntoTables } from '../model/table-order.js';

/** A longer first listing is not read line by line, and should not be delayed. */
const MAX_HELD = 10_000;

/** Holds the first listing back until it is complete, so that a person gets it in natural order. */
export function orderFirstListing(): Stage {
  return async function* (stream) {
    const held: Change[] = [];
    const release = (): Change[] => (held.length === 0 ? [] : sortIntoTables(held.splice(0)).flat());
    let gaveUp = false;
    try {
      for await (const items of stream) {
        const passed: StreamItem[] = [];
        for (const item of gaveUp ? [] : items) {
          if (!isMarker(item) && item.cause === 'initial') held.push(item);
          else passed.push(...release(), item);
        }
        if (gaveUp) yield items;
        else if (held.length <= MAX_HELD) yield passed;
        else {
          gaveUp = true;
          yield [...passed, ...release()];
        }
      }
    } finally {
      if (held.length > 0) yield release();
    }
  };
}
