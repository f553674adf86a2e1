// Any number of recordings and their rotations, as one sequence in order of time.
import { groupBy } from '../../../support/collections.js';
import { InputError } from '../../../support/errors.js';
import { sortNaturally } from '../../../support/natural-order.js';
import type { LeftOut, Notice } from '../../../swss/source.js';
import { type InputFile, type Opened, openFile } from '../bytes/file.js';
import { recordingNamed } from '../bytes/file-names.js';
import { RecordingReader } from './lines.js';
import type { Entry, Timeline } from './operation.js';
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

export interface SeriesOptions {
  readonly notice: Notice;
  /** Hears of a file that is broken. Without it, such a file ends the reading. */
  readonly leftOut?: LeftOut;
  readonly open?: (file: InputFile) => Promise<Opened>;
}

export async function* readSeries(
  files: readonly InputFile[],
  { notice, leftOut, open = openFile }: SeriesOptions,
): Timeline {
  const reader = new RecordingReader(notice);
  for (const file of files) {
    try {
      yield* reader.read(await open(file));
    } catch (error) {
      yield reader.release();
      if (!leftOut || !(error instanceof InputError)) throw error;
      leftOut(`${error.text}; the rest of that file is missing from the output`, error);
    }
  }
  yield reader.release();
}

interface Cursor {
  readonly batches: AsyncIterator<readonly Entry[]>;
  entries: readonly Entry[];
  next: number;
}

/** An entry without a time, such as a marker, stays right behind the one before it. */
function timeAt({ entries, next }: Cursor): number {
  const entry = entries[next];
  return ('marker' in entry ? undefined : microsOf(entry)) ?? -Infinity;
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
export async function* merged(timelines: readonly Timeline[]): Timeline {
  if (timelines.length === 1) return yield* timelines[0];
  const all = timelines.map(
    (timeline): Cursor => ({ batches: timeline[Symbol.asyncIterator](), entries: [], next: 0 }),
  );
  try {
    const cursors: Cursor[] = [];
    for (const cursor of all) if (await refill(cursor)) cursors.push(cursor);
    while (cursors.length > 0) {
      const batch: Entry[] = [];
      let earliest: Cursor;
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
