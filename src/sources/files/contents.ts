// What some paths hold, sorted by how each is read.
import type { Scope } from '../../model/scope.js';
import { type SavedChange, savedChangeOf, type Tuples } from '../../model/tuple/read.js';
import { gathered } from '../../support/async.js';
import { InputError } from '../../support/errors.js';
import { inFile } from '../../support/line-error.js';
import type { Notice } from '../../swss/source.js';
import { inputName, type InputOptions, type Loadable, type SavedOptions } from '../options.js';
import { type Bundle, openPath } from './bytes/bundle.js';
import { type InputFile, type Opened, openFile, peek } from './bytes/file.js';
import { Input } from './json/input.js';
import { emptyInput, noteSkipped, type Reading, readJson } from './json/read-input.js';
import { checkKnown, chosenFor, fallbackOf, type Placement } from './origin.js';
import { fileNamedIn } from './recording/excerpt.js';
import { filesOfExcerpt } from './recording/excerpt-files.js';

export interface FileOptions extends InputOptions, Pick<SavedOptions, 'since' | 'until'>, Placement {
  readonly notice: Notice;
  /** Take nothing but tuples, one to a line, and recordings. */
  readonly follows?: boolean;
}

export interface TupleFile {
  readonly input: Input;
  /** Gives its tuples from the start. */
  read(): Tuples;
}

export interface Contents {
  /** Files of rows, which have been read. */
  readonly documents: Input[];
  readonly tuples: TupleFile[];
  readonly recordings: InputFile[];
  readonly bundles: Bundle[];
  /** Opens a file again, unless it has not yet been read past its start. */
  readonly open: (file: InputFile) => Promise<Opened>;
  canReadAgain: boolean;
}

/** Whether there is any recording, by itself or in one of `bundles`. */
export function hasRecordings({ recordings }: Contents, bundles: readonly Bundle[]): boolean {
  return recordings.length > 0 || bundles.some((bundle) => bundle.recordings.length > 0);
}

export function readingOf(options: FileOptions, db?: string): Reading {
  const { writes, follows } = options;
  return { ...options, db, repeats: writes ? 'refuse' : 'last-wins', streams: follows || !writes };
}

const PROGRAM_BATCH = 1000;

function programFile(tuples: Exclude<Loadable, string>, scope: Scope, { signal }: FileOptions): TupleFile {
  const input = new Input(inputName(tuples));
  async function* converted(): AsyncGenerator<SavedChange> {
    let count = 0;
    try {
      for await (const tuple of tuples) yield savedChangeOf(tuple, ++count);
    } catch (error) {
      throw inFile(input.name, error);
    }
  }
  const read = (): Tuples => gathered(converted(), () => 1, PROGRAM_BATCH, signal);
  return { input: Object.assign(input, { endsWhole: true, fallback: chosenFor(input, scope, true) }), read };
}

/** Reads documents whole, but only the start of anything that has an order in time. */
export async function readContents(
  paths: readonly Loadable[],
  scope: Scope,
  options: FileOptions,
): Promise<Contents> {
  const unread = new Map<InputFile, Opened>();
  const open = async (file: InputFile): Promise<Opened> => {
    const opened = unread.get(file) ?? (await openFile(file));
    unread.delete(file);
    return opened;
  };
  const contents: Contents = {
    documents: [],
    tuples: [],
    recordings: [],
    bundles: [],
    open,
    canReadAgain: true,
  };

  const addJson = async (opened: Opened, isAlone: boolean): Promise<void> => {
    const input = emptyInput(opened.file);
    const chosen = chosenFor(input, scope, isAlone);
    const reading = readingOf(options, chosen.db);
    const [first, tuples] = await peek(readJson(opened, input, reading), ({ length }) => length > 0);
    input.fallback = fallbackOf(input, chosen, !options.hasServer && options.separator === undefined);
    if (!options.hasServer && (first.length === 0 || options.overrules)) checkKnown(chosen.db);
    if (first.length === 0) {
      if (input.sections.length === 0 && !options.writes) options.notice(`${input.name} is empty`);
      if (!input.hasWholeKeys || options.writes) noteSkipped(input, options.notice);
      return void contents.documents.push(input);
    }
    const passes = [tuples];
    contents.tuples.push({
      input,
      async *read() {
        yield* passes.pop() ?? readJson(await open(opened.file), input, reading);
      },
    });
  };

  if (paths.length === 0) throw new InputError('name at least one file to read');
  for (const path of new Set(paths)) {
    if (typeof path !== 'string') {
      contents.tuples.push(programFile(path, scope, options));
      contents.canReadAgain = false;
      continue;
    }
    const found = await openPath(path, options);
    if (found.kind === 'bundle') {
      if (options.follows)
        throw new InputError(`${found.name} is a bundle, which cannot be followed; load it whole`);
      for (const file of found.looseFiles) await addJson(await openFile(file), false);
      if (found.dumps.length + found.recordings.length > 0) contents.bundles.push(found);
      continue;
    }
    contents.canReadAgain &&= !found.file.isPipe;
    if (found.kind === 'json') await addJson(found, paths.length === 1);
    else if (fileNamedIn(found.head)) contents.recordings.push(...(await filesOfExcerpt(found)));
    else {
      unread.set(found.file, found);
      contents.recordings.push(found.file);
    }
  }
  return contents;
}
