// A JSON input, from its bytes to its rows.
import { resolve } from 'node:path';
import { isNotification } from '../../../model/asic.js';
import { BUILT_IN_CATALOG, DEFAULT_DATABASE, findDatabase } from '../../../model/catalog.js';
import type { Marker } from '../../../model/change.js';
import type { SavedChange, Tuples } from '../../../model/tuple/read.js';
import { InputError } from '../../../support/errors.js';
import { inFile } from '../../../support/line-error.js';
import { counted } from '../../../support/wording.js';
import type { Notice } from '../../../swss/source.js';
import { type InputFile, lineRuns, MIB, type Opened } from '../bytes/file.js';
import { originNamed } from '../bytes/file-names.js';
import { refuseOtherSyntax } from './foreign.js';
import { Input, rowOfChange } from './input.js';
import { JsonReader, type ReadingRules } from './json-reader.js';
import { JsonStream, MAX_OBJECTS, overLimit } from './json-stream.js';
import { quotedName } from './rows.js';

const MAX_INPUT_BYTES = 500 * MIB;

export interface Reading extends Omit<ReadingRules, 'forConfigDb'> {
  /** The database that the user has chosen for the file, if any. */
  readonly db?: string;
  readonly notice: Notice;
  /** Tuples are not held, so any amount of them may come. */
  readonly streams?: boolean;
}

function tooLarge(name: string): InputError {
  return new InputError(
    `${name} is over the limit of ${MAX_INPUT_BYTES / MIB} MiB; split it, or stream tuples with load --follow`,
  );
}

export function emptyInput({ name, path }: InputFile): Input {
  return Object.assign(new Input(name, originNamed(path)), {
    isScrubbed: resolve(path).includes('/dump/CONFIG_DB.json'),
  });
}

/**
 * Yields tuples as they arrive, and all those before a fault. Any other format yields nothing, and
 * leaves its rows in `input`.
 */
export async function* readJson(
  opened: Opened,
  input: Input,
  reading: Reading,
): AsyncGenerator<(SavedChange | Marker)[]> {
  const { name, size = 0 } = opened.file;
  const { follows, streams } = reading;
  const db = findDatabase(BUILT_IN_CATALOG, reading.db ?? input.named.db ?? DEFAULT_DATABASE);
  const reader = new JsonReader(input, { ...reading, forConfigDb: db?.name === DEFAULT_DATABASE });
  const stream = new JsonStream(reader);
  let held = 0;
  try {
    if (size > MAX_INPUT_BYTES && !streams) throw tooLarge(name);
    refuseOtherSyntax(opened.head);
    for await (const chunk of follows ? lineRuns(opened) : opened.chunks) {
      if ((held += chunk.length) > MAX_INPUT_BYTES) throw tooLarge(name);
      stream.push(chunk);
      if (follows) stream.finish();
      if (reader.tuples.length === 0) continue;
      if (streams) held = 0;
      yield reader.tuples.splice(0);
    }
    stream.finish();
  } catch (error) {
    if (reader.tuples.length > 0) yield reader.tuples;
    throw inFile(name, error);
  }
  if (reader.tuples.length > 0) yield reader.tuples;
  input.endsWhole = opened.file.endsWhole || reader.isClosed;
  if (reader.repeatNote) reading.notice(`${name}: ${reader.repeatNote}`);
  if (stream.cutLine)
    reading.notice(
      `${name}: line ${stream.cutLine}: skipped a tuple that was cut short before the watch started again`,
    );
}

/** Puts tuples among the rows of their input, and gives the number that tell of failed requests. Markers change no row. */
export async function holdTuples(input: Input, batches: Tuples): Promise<number> {
  let [count, failed] = [0, 0];
  for await (const tuples of batches) {
    for (const tuple of tuples) {
      if ('marker' in tuple && tuple.isCut) Object.assign(input, { hasChanges: true, hasListing: false });
      if ('marker' in tuple || isNotification(tuple.db, tuple.table)) continue;
      if (++count > MAX_OBJECTS) throw inFile(input.name, overLimit(tuple.line, MAX_OBJECTS, 'objects'));
      // Partial tuples are refused as such.
      input.hasChanges ||= !tuple.partial && (tuple.prev !== undefined || tuple.cause === 'event');
      input.hasListing ||= tuple.cause === 'initial';
      const { rows, separator, letGo } = input.section(tuple);
      if (tuple.error) failed++;
      const row = rowOfChange(tuple, separator);
      if (tuple.isLetGo || (tuple.isRelisted && tuple.partial)) letGo.set(row.redisKey, rows.length);
      if (tuple.error) letGo.set(row.redisKey, letGo.get(row.redisKey) ?? 0);
      else if (!tuple.isLetGo) rows.push(row);
      if (tuple.crossing) letGo.set(row.redisKey, rows.length);
    }
  }
  for (const { rows, letGo } of input.sections.filter(({ letGo }) => letGo.size > 0))
    for (const [i, row] of rows.splice(0).entries()) if (i >= (letGo.get(row.redisKey) ?? 0)) rows.push(row);
  return failed;
}

/** Reads a whole file in any of the JSON formats. */
export async function readWhole(opened: Opened, reading: Reading): Promise<Input> {
  const input = emptyInput(opened.file);
  await holdTuples(input, readJson(opened, input, reading));
  return input;
}

export function noteSkipped({ name, skipped }: Input, notice: Notice): void {
  for (const [kind, names] of skipped) {
    const examples = names.slice(0, 3).map(quotedName).join(', ');
    notice(`${name}: skipped ${counted(names.length, kind)}: ${examples}${names.length > 3 ? ', ...' : ''}`);
  }
}

export function noteFailedRequests(name: string, count: number, notice: Notice): void {
  if (count > 0)
    notice(`${name}: skipped ${counted(count, 'tuple')} with "error", which marks a request that failed`);
}
