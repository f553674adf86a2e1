import { deletion, type Edit, netEdits } from '../../model/edit.js';
import { splitKey } from '../../model/key.js';
import { Selector } from '../../model/selector.js';
import { drain, gathered } from '../../support/async.js';
import { splitRuns } from '../../support/collections.js';
import { InputError, reworded, ServerError } from '../../support/errors.js';
import { option } from '../../support/option-names.js';
import type { Databases } from '../databases.js';
import type { Store } from '../source.js';
import {
  type PlanOptions,
  route,
  rowsToWrite,
  type RunOptions,
  type WritePart,
  WritePlan,
} from './write-plan.js';
import { changesOf, type Tally } from './write-result.js';

/** The part of an input that belongs to one database. */
export interface Placed {
  readonly store: Store;
  readonly edits: readonly Edit[];
  /** Tables that are named without rows: `{}` keeps a table's rows, and null drops them. */
  readonly bareTables: readonly { readonly name: string; readonly drop: boolean }[];
}

export interface LoadOptions extends PlanOptions {
  /** Replace each row instead of merging into it. Partial tuples still merge. */
  readonly replace?: boolean;
  /** Also delete the rows that the input lacks, within the input's tables. */
  readonly prune?: boolean;
}

/** A follower takes this many rows at once from a source that is ahead of it. */
const MAX_FOLLOW_ROWS = 20_000;
/** Up to this many rows of a stream make one short script, which checks them itself. */
const SMALL_BATCH = 200;

function withReplace(edits: readonly Edit[], { replace }: LoadOptions): readonly Edit[] {
  if (!replace) return edits;
  return edits.map((edit) => (edit.kind === 'merge' && !edit.partial ? { ...edit, kind: 'replace' } : edit));
}

/** The rows that go although no edit names them: those of dropped tables, and those that `prune` finds. */
async function unnamedDeletions({ store, edits, bareTables }: Placed, options: LoadOptions): Promise<Edit[]> {
  const tables = new Set(bareTables.filter(({ drop }) => drop || options.prune).map(({ name }) => name));
  for (const { redisKey, partial, type } of options.prune ? edits : []) {
    if (partial)
      throw new InputError(
        `the tuples are partial, so their filter may have left rows out; they cannot go with ${option('prune')}`,
      );
    if (!type) tables.add(splitKey(redisKey, store.ref.separator).table);
  }
  if (tables.size === 0) return [];
  const stored = await rowsToWrite(store, Selector.ofTables(tables, store.ref.separator), options);
  for (const { redisKey } of edits) stored.delete(redisKey);
  return Array.from(stored, deletion);
}

/** @internal An swssconfig list is `verbatim`: a consumer gets every item as it stands, as from SONiC's own tool. */
export async function planPlaced(
  databases: Databases,
  placed: readonly Placed[],
  verbatim: boolean,
  options: LoadOptions,
): Promise<WritePlan> {
  const parts: WritePart[] = [];
  for (const part of placed) {
    const own = verbatim ? part.edits.map((edit): Edit => ({ ...edit, style: 'exact' })) : netEdits(part.edits);
    const edits = withReplace(own, options).concat(await unnamedDeletions(part, options));
    parts.push({ store: part.store, edits, distinct: !verbatim, always: verbatim || undefined });
  }
  return WritePlan.of(databases, parts, options);
}

async function writeRun(part: WritePart, options: LoadOptions & RunOptions, tally: Tally): Promise<void> {
  const { store, edits } = part;
  try {
    const { writer, delivery } = await route(part, options);
    // Steps that travel together cannot stop one another, so their types are checked first.
    if (edits.length > SMALL_BATCH && !options.dryRun) await drain(writer.preview(edits, delivery, true));
    const batches = options.dryRun
      ? writer.preview(edits, delivery, false)
      : writer.commit(edits, {
          ...delivery,
          atomic: edits.length <= SMALL_BATCH,
          withRows: !!options.onChanges,
          signal: options.signal,
        });
    for await (const outcomes of batches) {
      tally.add(store.ref, outcomes, delivery);
      await options.onChanges?.(changesOf(store.ref, outcomes));
    }
  } catch (error) {
    if (!(error instanceof InputError) || options.dryRun || edits.length === 1) throw error;
    // Nothing was written. Halves find the bad edit, and write all those before it.
    const middle = edits.length >> 1;
    await writeRun({ ...part, edits: edits.slice(0, middle) }, options, tally);
    await writeRun({ ...part, edits: edits.slice(middle) }, options, tally);
  }
}

/** @internal Each edit is written in its turn, so a mirror's subscribers see a DEL and a SET where the source had them. */
export async function followPlaced(
  runs: AsyncIterable<Placed>,
  options: LoadOptions & RunOptions,
  tally: Tally,
): Promise<void> {
  try {
    for await (const ready of gathered(runs, ({ edits }) => edits.length, MAX_FOLLOW_ROWS)) {
      for (const neighbours of splitRuns(ready, ({ store }) => store)) {
        const edits = withReplace(
          neighbours.flatMap((run) => run.edits),
          options,
        );
        if (edits.length > 0)
          await writeRun({ store: neighbours[0].store, edits, distinct: false }, options, tally);
      }
    }
  } catch (error) {
    if (tally.touched === 0 || options.dryRun) throw error;
    // A server's error speaks only of the tuples that were being written.
    throw reworded(error, (text) =>
      error instanceof ServerError
        ? `earlier tuples were written; as for the next ones, ${text}`
        : `${text}; earlier tuples were written`,
    );
  }
}
