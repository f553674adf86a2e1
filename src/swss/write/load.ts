import { refLabel } from '../../model/database-ref.js';
import { deletion, type Edit, netEdits } from '../../model/edit.js';
import { splitKey } from '../../model/key.js';
import { Selector, type TableChoice } from '../../model/selector.js';
import { gathered } from '../../support/async.js';
import { obtain, splitRuns } from '../../support/collections.js';
import { InputError, reworded, ServerError } from '../../support/errors.js';
import { nearMiss } from '../../support/near-miss.js';
import { option } from '../../support/option-names.js';
import { quoted } from '../../support/wording.js';
import type { Databases } from '../databases.js';
import type { ServerStore, Store } from '../source.js';
import { checkSelection } from '../tables/table-name.js';
import type { Foresight } from './store-writer.js';
import {
  type PlanOptions,
  rowsToWrite,
  type RunOptions,
  tablesOf,
  type WritePart,
  WritePlan,
} from './write-plan.js';
import type { WriteReport } from './write-result.js';

/** The part of an input that belongs to one database. */
export interface Placed {
  readonly store: ServerStore;
  readonly edits: readonly Edit[];
  /** Tables that are named without rows: `{}` keeps a table's rows, and null drops them. */
  readonly bareTables: readonly { readonly name: string; readonly drop: boolean }[];
  /** Whether a row that the input lacks does not exist. */
  readonly isAbsent: (redisKey: string) => boolean;
}

export interface LoadOptions extends PlanOptions, TableChoice {
  /** Replace each row instead of merging into it. Partial tuples still merge. */
  readonly replace?: boolean;
  /** Also delete the rows that the input lacks, within the input's tables. */
  readonly prune?: boolean;
  /** Make the database equal to the input: replace its rows, and delete all others. */
  readonly exact?: boolean;
}

/** A follower takes this many rows at once from a source that is ahead of it. */
const MAX_FOLLOW_ROWS = 20_000;

/** Those of some edits that a load may make. */
export function selected(
  { ref }: Store,
  edits: readonly Edit[],
  { tables, match, exclude }: LoadOptions,
): readonly Edit[] {
  if (!(tables ?? match ?? exclude)) return edits;
  const selector = new Selector(checkSelection({ tables, match, exclude }), ref.separator);
  return edits.filter(({ redisKey }) => selector.matches(redisKey));
}

/** The selected edits, as the options want them written. */
function asAsked(store: Store, edits: readonly Edit[], options: LoadOptions): readonly Edit[] {
  const chosen = selected(store, edits, options);
  if (!options.replace && !options.exact) return chosen;
  return chosen.map((edit) => (edit.kind === 'merge' && !edit.partial ? { ...edit, kind: 'replace' } : edit));
}

/** The rows that go although no edit names them: those of dropped tables, and those that `prune` or `exact` find. */
async function unnamedDeletions(
  { store, edits, bareTables, isAbsent }: Placed,
  options: LoadOptions,
): Promise<readonly Edit[]> {
  const { prune, exact, tables: globs, match, exclude } = options;
  const { separator } = store.ref;
  const tables = new Set(bareTables.filter(({ drop }) => drop || prune).map(({ name }) => name));
  for (const { redisKey, partial, type } of prune || exact ? edits : []) {
    if (partial)
      throw new InputError(
        `the tuples are partial, so their filter may have left rows out; they cannot go with ${option(exact ? 'exact' : 'prune')}`,
      );
    if (!type) tables.add(splitKey(redisKey, separator).table);
  }
  if (tables.size === 0 && !exact) return [];
  const selector = exact
    ? new Selector({ tables: globs, match, exclude }, separator)
    : Selector.ofTables(tables, separator);
  const stored = await rowsToWrite(store, selector, options);
  for (const { redisKey } of edits) stored.delete(redisKey);
  return selected(store, [...stored].filter(isAbsent).map(deletion), options);
}

function noteMiss({ notice }: Databases, placed: readonly Placed[], { tables: given = [] }: LoadOptions): void {
  const tables = new Set(placed.flatMap(tablesOf));
  const meant = given.map((table) => nearMiss(table, tables)).find(Boolean);
  if (tables.size > 0)
    notice(`no row of the input is selected${meant ? `; did you mean ${quoted(meant)}?` : ''}`);
}

/** @internal An swssconfig list is `verbatim`: a consumer gets every item as it stands, as from SONiC's own tool. */
export async function planPlaced(
  databases: Databases,
  placed: readonly Placed[],
  verbatim: boolean,
  options: LoadOptions,
): Promise<WritePlan> {
  const empty = placed.find(({ edits }) => edits.every(({ kind, type }) => kind === 'delete' || type));
  if (options.exact && (empty || placed.length === 0))
    throw new InputError(
      `the input has no rows${empty && placed.length > 1 ? ` for ${refLabel(empty.store.ref)}` : ''}, so ${option('exact')} would delete everything`,
    );
  const parts: WritePart[] = [];
  for (const part of placed) {
    const own = verbatim ? part.edits.map((edit): Edit => ({ ...edit, style: 'exact' })) : netEdits(part.edits);
    const edits = asAsked(part.store, own, options).concat(await unnamedDeletions(part, options));
    parts.push({ store: part.store, edits, distinct: !verbatim, always: verbatim || undefined });
  }
  if (parts.every(({ edits }) => edits.length === 0)) noteMiss(databases, placed, options);
  return WritePlan.of(databases, parts, options);
}

/** @internal Each edit is written in its turn, so a mirror's subscribers see a DEL and a SET where the source had them. */
export async function followPlaced(
  databases: Databases,
  runs: AsyncIterable<Pick<Placed, 'store' | 'edits'>>,
  options: LoadOptions & RunOptions & { readonly report: WriteReport },
): Promise<void> {
  const foresights = new Map<ServerStore, Foresight>();
  const write = async (store: ServerStore, edits: readonly Edit[]): Promise<void> => {
    const foresight = options.dryRun ? obtain(foresights, store, (): Foresight => new Map()) : undefined;
    try {
      const plan = await WritePlan.of(databases, [{ store, edits, isStreamed: true, foresight }], options);
      await plan.runNow(options);
    } catch (error) {
      if (!(error instanceof InputError) || options.dryRun || edits.length === 1) throw error;
      // Nothing was written. Halves find the bad edit, and write all those before it.
      await write(store, edits.slice(0, edits.length >> 1));
      await write(store, edits.slice(edits.length >> 1));
    }
  };
  try {
    for await (const ready of gathered(runs, ({ edits }) => edits.length, MAX_FOLLOW_ROWS)) {
      for (const neighbours of splitRuns(ready, ({ store }) => store)) {
        const [{ store }] = neighbours;
        const edits = asAsked(
          store,
          neighbours.flatMap((run) => run.edits),
          options,
        );
        if (edits.length > 0) await write(store, edits);
      }
    }
  } catch (error) {
    if (options.report.touched === 0 || options.dryRun) throw error;
    // A server's error speaks only of the tuples that were being written.
    throw reworded(error, (text) =>
      error instanceof ServerError
        ? `earlier tuples were written; as for the next ones, ${text}`
        : `${text}; earlier tuples were written`,
    );
  }
}
