import type { Stage, StreamItem } from '../model/change.js';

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
