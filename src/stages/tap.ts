import { isMarker, type Stage, type StreamItem } from '../model/change.js';
import type { FieldCensus } from '../model/field-census.js';

/** Shows each batch to `listener`, and passes it on. */
export function tap(listener: (items: readonly StreamItem[]) => void): Stage {
  return async function* (stream) {
    for await (const items of stream) {
      listener(items);
      yield items;
    }
  };
}

/** Calls `listener` when the stream ends, however it ends. */
export function atEnd(listener: () => void): Stage {
  return async function* (stream) {
    try {
      yield* stream;
    } finally {
      listener();
    }
  };
}

/** Shows each row to a census of fields. */
export function counting(census: FieldCensus): Stage {
  return tap((items) => {
    for (const item of census.isDone ? [] : items) if (!isMarker(item)) census.count(item.row ?? item.prev);
  });
}
