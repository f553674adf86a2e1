// Any number of recordings and their rotations, as one sequence in order of time.
import { groupBy } from '../../../support/collections.js';
import { InputError } from '../../../support/errors.js';
import { sortNaturally } from '../../../support/natural-order.js';
import type { LeftOut } from '../../../swss/source.js';
import { type InputFile, type Opened, openFile } from '../bytes/file.js';
import { recordingNamed } from '../bytes/file-names.js';
import { type ReaderOptions, RecordingReader } from './lines.js';
import type { Entry, RecordedEntry, Timeline } from './operation.js';
import type { Search } from './search.js';
import { Sieve } from './sieve.js';
import { microsOf } from './stamp.js';

/** Each recording's files, oldest first. */
export function intoSeries(files: readonly InputFile[]): InputFile[][] {
  const series = groupBy(files, ({ path }) => recordingNamed(path)?.series ?? path);
  const ageOf = ({ path }: InputFile): number => recordingNamed(path)?.rotation ?? 0;
  // A tie goes to the earlier series, and orchagent reads a row before it asks the ASIC: swss before sairedis.
  return sortNaturally(series, ([path]) => path)
    .reverse()
    .map(([, rotations]) => rotations.sort((a, b) => ageOf(b) - ageOf(a)));
}

export interface SeriesOptions extends ReaderOptions {
  /** Hears of a file that is broken. Without it, such a file ends the reading. */
  readonly leftOut?: LeftOut;
  readonly open?: (file: InputFile) => Promise<Opened>;
}

export async function* readSeries(
  files: readonly InputFile[],
  options: SeriesOptions,
): AsyncIterable<readonly RecordedEntry[]> {
  const { leftOut, open = openFile } = options;
  const reader = new RecordingReader(options);
  for (const file of files) {
    try {
      if (!reader.isDone) yield* reader.read(await open(file));
    } catch (error) {
      yield* reader.end();
      if (!leftOut || !(error instanceof InputError)) throw error;
      leftOut(`${error.text}; the rest of that file is missing from the output`, error);
    }
  }
  yield* reader.end();
}

/** Reads only the lines that can bear on a search. A failed write shows its row's past, so those rows are found first. */
export async function* searchSeries(
  files: readonly InputFile[],
  search: Search,
  options: SeriesOptions,
  rows?: readonly string[],
): Timeline {
  let failedKeys: Set<string> | undefined;
  if (
    options.failures &&
    !files.some(({ isPipe }) => isPipe) &&
    recordingNamed(files[0].path)?.kind !== 'swss'
  ) {
    failedKeys = new Set();
    const quietly = {
      notice: () => {},
      leftOut: () => {},
      open: options.open,
      sieve: new Sieve(new Set(['|E|'])),
    };
    for await (const entries of readSeries(files, quietly))
      for (const entry of entries)
        if ('request' in entry && entry.error) failedKeys.add(entry.request.redisKey);
  }
  yield* readSeries(files, { ...options, sieve: search.sieveFor(files, failedKeys ? [...failedKeys] : rows) });
}

interface Cursor<Item = Entry> {
  readonly batches: AsyncIterator<readonly Item[]>;
  entries: readonly Item[];
  next: number;
}

/** An entry without a time stays right behind the one before it. */
function timeAt({ entries, next }: Cursor): number {
  const entry = entries[next];
  return microsOf(entry) ?? -Infinity;
}

/** Says whether the cursor has an entry. */
async function refill(cursor: Cursor): Promise<boolean> {
  while (cursor.next === cursor.entries.length) {
    const result = await cursor.batches.next();
    if (result.done) return false;
    [cursor.entries, cursor.next] = [result.value, 0];
  }
  return true;
}

/** Always takes the earliest head, so each timeline keeps its own order when its clock steps back. */
export async function* merged<Item extends Entry>(
  timelines: readonly AsyncIterable<readonly Item[]>[],
): AsyncIterable<readonly Item[]> {
  if (timelines.length === 1) return yield* timelines[0];
  const all = timelines.map(
    (timeline): Cursor<Item> => ({ batches: timeline[Symbol.asyncIterator](), entries: [], next: 0 }),
  );
  try {
    const cursors: Cursor<Item>[] = [];
    for (const cursor of all) if (await refill(cursor)) cursors.push(cursor);
    while (cursors.length > 0) {
      const batch: Item[] = [];
      let earliest: Cursor<Item>;
      do {
        earliest = cursors.reduce((best, cursor) => (timeAt(cursor) < timeAt(best) ? cursor : best));
        batch.push(earliest.entries[earliest.next++]);
      } while (earliest.next < earliest.entries.length);
      yield batch;
      if (!(await refill(earliest))) cursors.splice(cursors.indexOf(earliest), 1);
    }
  } finally {
    await Promise.all(all.map(async ({ batches }) => batches.return?.()));
  }
}
