// Files as edits to write: all at once, or as they come.
import { isNotification } from '../../model/asic.js';
import { splitKey } from '../../model/key.js';
import type { PackedRow } from '../../model/row.js';
import type { Origin } from '../../model/tuple/read.js';
import { InputError } from '../../support/errors.js';
import type { Knowledge } from '../../swss/knowledge.js';
import type { LeftOut, Notice } from '../../swss/source.js';
import { chooseDumps } from './bytes/bundle.js';
import type { FileStore } from './file-store.js';
import type { Inputs } from './inputs.js';
import { Input, type InputRow, rowOfChange, type Section } from './json/input.js';
import { holdTuples, noteFailedRequests, noteSkipped } from './json/read-input.js';
import { inScope, originOf, refOf } from './origin.js';
import { SavedSource } from './source.js';

/** Some edits of one database, as a file has them. */
export interface Part
  extends Pick<Section, 'input' | 'rows' | 'separator' | 'bareTables'>,
    Partial<Pick<Section, 'letGo'>> {
  readonly origin: Origin;
  /** What the input can vouch for, if that is not everything. */
  readonly knowledge?: Knowledge;
}

function partsOf(input: Input): Part[] {
  return input.sections.map((section) => ({ ...section, origin: originOf(section, input) }));
}

/** The rows at the end of a replay, and those that were deleted by then. */
function partOfStore(store: FileStore, input: Input): Part {
  const { ref, deleted, partial, strings, lacking, isRecorded } = store;
  const rowOf = (redisKey: string, row: PackedRow | undefined): InputRow[] => {
    const name = strings.has(redisKey)
      ? { table: redisKey, key: '', type: 'string' as const }
      : splitKey(redisKey, ref.separator);
    if (isNotification(ref.db, name.table)) return [];
    const marks = { partial: partial.has(redisKey) || undefined, remove: [...(lacking.get(redisKey) ?? [])] };
    const edit = rowOfChange(
      { ...name, ...marks, row, prev: undefined, time: undefined, cause: undefined },
      ref.separator,
    );
    return [isRecorded ? { ...edit, style: 'keep-lists' } : edit];
  };
  const rows = [
    ...[...deleted].flatMap((redisKey) => rowOf(redisKey, undefined)),
    ...[...store.rows].flatMap((entry) => rowOf(...entry)),
  ];
  const origin = { db: store.namedBy && ref.db, namespace: ref.namespace, host: ref.host };
  return { input, origin, rows, separator: ref.separator, bareTables: [], knowledge: store.knowledge() };
}

/** Everything that the files hold. The scope picks only from a bundle or a replay. */
export async function allParts(inputs: Inputs): Promise<{ read: Input[]; parts: Part[] }> {
  const { scope, name, window, options } = inputs;
  const { documents, tuples, recordings, bundles } = await inputs.contents();
  const refuse: LeftOut = (text, error) => {
    throw error ?? new InputError(text);
  };
  if (recordings.length > 0 || !window.isOpen || bundles.some((bundle) => !inputs.isDumped(bundle))) {
    const stores = await new SavedSource(inputs).stores(scope, refuse);
    const endsWhole =
      recordings.every((file) => file.endsWhole) && tuples.every(({ input }) => input.endsWhole);
    const input = Object.assign(new Input(name), {
      format: 'recording',
      endsWhole,
      hasChanges: stores.some((store) => store.isRecorded || store.isWindowed),
    });
    return {
      read: [input],
      parts: stores.filter(({ isUsed }) => isUsed).map((store) => partOfStore(store, input)),
    };
  }
  const read = [...documents];
  for (const file of tuples) {
    noteFailedRequests(name, await holdTuples(file.input, inputs.tuplesOf([file.read()])), options.notice);
    read.push(file.input);
  }
  for (const { files, missing } of bundles.map((bundle) => chooseDumps(bundle, scope))) {
    if (missing.length > 0) throw missing[0];
    for (const file of files) read.push(await inputs.readDump(file));
  }
  for (const input of read) if (input.isOfBundle) noteSkipped(input, options.notice);
  return { read, parts: read.flatMap(partsOf) };
}

/** The changes of a stream as they arrive, in runs for one database. All before a fault are handed out. */
export async function* arrivingParts(inputs: Inputs, notice: Notice): AsyncGenerator<Part> {
  const { name, window, scope } = inputs;
  const contents = await inputs.contents();
  const input = contents.tuples.at(0)?.input ?? Object.assign(new Input(name), { format: 'recording' });
  const runs: Part[] = [];
  let failed = 0;
  const add = ({ db, namespace, host }: Origin, change: Parameters<typeof rowOfChange>[0]): void => {
    if (change.error) failed++;
    if (change.error || isNotification(db, change.table)) return;
    let run = runs.at(-1);
    if (!run || run.origin.db !== db || run.origin.namespace !== namespace || run.origin.host !== host)
      runs.push(
        (run = {
          input,
          origin: { db, namespace, host },
          rows: [],
          separator: refOf({ db }).separator,
          bareTables: [],
        }),
      );
    run.rows.push(rowOfChange(change, run.separator));
  };
  const replay = inputs.rewind(contents, true);
  replay.audience = {
    fields: 'none',
    mayWant: ({ ref }) => inScope(ref, scope),
    hear: ({ ref }, change) => add(ref, change),
  };
  try {
    for await (const entries of inputs.timeline(contents, [], () => {}) ?? []) {
      for (const entry of entries) {
        // Tuples say all that there is to say, so no row need be held.
        if (!('table' in entry)) replay.playThrough(entry);
        else if (window.place(entry) === 'within') add(entry, entry);
      }
      yield* runs.splice(0);
    }
  } finally {
    noteFailedRequests(name, failed, notice);
  }
}
