// A generator does nothing until it is asked. These ask early, so that waiting overlaps.
import { inBackground } from './async.js';

/** Resolves once the first item is there, with all the items. Fails if getting the first does. */
export async function started<T>(items: AsyncIterable<T>): Promise<AsyncIterableIterator<T>> {
  const iterator = items[Symbol.asyncIterator]();
  let first: IteratorResult<T> | undefined = await iterator.next();
  const all: AsyncIterableIterator<T> = {
    async next() {
      const result = first ?? iterator.next();
      first = undefined;
      return result;
    },
    return: async () => (await iterator.return?.()) ?? { done: true, value: undefined },
    [Symbol.asyncIterator]: () => all,
  };
  return all;
}

/** Each source with its items, while those of the next `ahead` sources have been started too. */
export function* startedAhead<Source, T>(
  sources: readonly Source[],
  read: (source: Source) => AsyncIterable<T>,
  ahead: number,
): Generator<[Source, Promise<AsyncIterable<T>>]> {
  const start = async (source: Source): Promise<AsyncIterableIterator<T>> => started(read(source));
  const waiting = sources.slice(0, ahead).map((source) => inBackground(start(source)));
  try {
    for (const [i, source] of sources.entries()) {
      if (i + ahead < sources.length) waiting.push(inBackground(start(sources[i + ahead])));
      yield [source, waiting.splice(0, 1)[0]];
    }
  } finally {
    for (const unread of waiting) void inBackground(unread.then((items) => items.return?.()));
  }
}
