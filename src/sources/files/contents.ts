// What the paths of `from` hold, sorted by how each is read.
import { DEFAULT_DATABASE } from '../../model/catalog.js';
import { onlyName, type Scope } from '../../model/scope.js';
import type { Origin } from '../../model/tuple/read.js';
import { InputError } from '../../support/errors.js';
import type { InputOptions } from '../options.js';
import { type Bundle, openPath } from './bytes/bundle.js';
import { type InputFile, type Opened, openFile, peek } from './bytes/file.js';
import type { Input } from './json/input.js';
import { emptyInput, noteSkipped, type Reading, readJson } from './json/read-input.js';
import { checkKnown, guessDatabase } from './origins.js';
import type { Entry, Timeline } from './recording/operation.js';

export interface Contents {
  /** Files of rows, each with the place of those that name none. */
  readonly documents: { readonly input: Input; readonly origin: Origin }[];
  /** Each gives its tuples from the start. */
  readonly tuples: (() => Timeline)[];
  readonly recordings: InputFile[];
  readonly bundles: Bundle[];
  /** Opens a file again, unless it has not yet been read past its start. */
  readonly open: (file: InputFile) => Promise<Opened>;
}

async function* withOrigin(tuples: AsyncIterable<readonly Entry[]>, { db, namespace }: Origin): Timeline {
  for await (const batch of tuples)
    yield batch.map((tuple) =>
      'table' in tuple && tuple.db === undefined
        ? { ...tuple, db, namespace: tuple.namespace ?? namespace }
        : tuple,
    );
}

/** Reads documents whole, but only the start of anything that has an order in time. */
export async function readContents(
  paths: readonly string[],
  scope: Scope,
  options: InputOptions & Pick<Reading, 'notice'>,
): Promise<Contents> {
  const unread = new Map<InputFile, Opened>();
  const open = async (file: InputFile): Promise<Opened> => {
    const opened = unread.get(file) ?? (await openFile(file));
    unread.delete(file);
    return opened;
  };
  const contents: Contents = { documents: [], tuples: [], recordings: [], bundles: [], open };
  if (paths.length === 0) throw new InputError('name at least one file to read');

  for (const path of new Set(paths)) {
    const found = await openPath(path, options);
    if (found.kind === 'bundle') contents.bundles.push(found);
    else if (found.kind === 'recording') {
      unread.set(found.file, found);
      contents.recordings.push(found.file);
    } else {
      const input = emptyInput(found.file);
      // Among several files, the scope picks. It says what a single file is.
      const chosen = (part: keyof Scope): string | undefined =>
        paths.length === 1 || !input.named.db ? onlyName(scope[part]) : undefined;
      const db = chosen('databases');
      const reading = { ...options, db, repeats: 'last-wins', streams: true } as const;
      const [first, tuples] = await peek(readJson(found, input, reading), ({ length }) => length > 0);
      const guessed =
        options.separator === undefined && input.named.db === undefined && !db && guessDatabase(input);
      const origin = {
        db: db ?? input.named.db ?? (guessed || DEFAULT_DATABASE),
        namespace: chosen('namespaces') ?? input.named.namespace,
      };
      if (first.length === 0) {
        checkKnown(db);
        if (input.sections.length === 0) options.notice(`${input.name} is empty`);
        if (!input.hasWholeKeys) noteSkipped(input, options.notice);
        contents.documents.push({ input, origin });
        continue;
      }
      const passes = [tuples];
      contents.tuples.push(async function* () {
        yield* withOrigin(passes.pop() ?? readJson(await open(found.file), input, reading), origin);
      });
    }
  }
  return contents;
}
