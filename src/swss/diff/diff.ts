import { type Change, redisKeyOf } from '../../model/change.js';
import { refLabel } from '../../model/database-ref.js';
import type { FieldChoice } from '../../model/field-filter.js';
import { joinKey } from '../../model/key.js';
import { type PackedRow, packRow, unpackRow } from '../../model/row.js';
import { type Selection, Selector } from '../../model/selector.js';
import { sortIntoTables } from '../../model/table-order.js';
import { toTuple, type Tuple } from '../../model/tuple/tuple.js';
import { groupBy } from '../../support/collections.js';
import { InputError } from '../../support/errors.js';
import { escapeGlob } from '../../support/glob.js';
import { refuseOtherSeparator } from '../advice/elsewhere.js';
import type { Databases } from '../databases.js';
import { HeldStore } from '../held-store.js';
import type { Store } from '../source.js';
import { RowDifferences } from './row-differences.js';

export interface DiffOptions extends FieldChoice, Pick<Selection, 'match' | 'exclude'> {
  /** Globs for the tables to compare. */
  readonly tables?: readonly string[];
  /** Count the placeholder `NULL` as a field. */
  readonly raw?: boolean;
  readonly signal?: AbortSignal;
  /** @internal A is not read again, so the rows that it holds may be used up. */
  readonly usesUpA?: boolean;
}

/** @internal One database on both sides. */
export interface Pair {
  readonly a: Store;
  readonly b: Store;
}

/** @internal */
export interface Difference {
  /** In no order. They carry A's `ref`, since that is where they apply. */
  readonly changes: Change[];

  /** Whether either side has a selected row. */
  readonly foundAny: boolean;
}

async function heldRows(store: Store, selector: Selector, signal: AbortSignal | undefined): Promise<HeldStore> {
  // A store with other keys is listed, since one of them may be named.
  if (store instanceof HeldStore && ![...store.others.keys()].some((key) => selector.namesExactly(key)))
    return store;
  const held = new HeldStore(store.ref);
  for await (const changes of store.list(selector)) {
    signal?.throwIfAborted();
    for (const change of changes) {
      const { row = [], type, partial } = change;
      held.apply({ kind: 'replace', redisKey: redisKeyOf(change), fields: packRow(row), type, partial });
    }
  }
  return held;
}

/** @internal The changes that turn the rows of A into those of B. Only A is held in memory. */
export async function differences({ a, b }: Pair, options: DiffOptions): Promise<Difference> {
  const { ref } = a;
  const { tables, match, exclude, signal } = options;
  const selector = new Selector({ tables, match, exclude }, ref.separator);
  const left = await heldRows(a, selector, signal);
  const found = new RowDifferences(left, b, options);
  const unmatched = options.usesUpA || left !== a ? left.rows : new Map(left.rows);
  let foundAny = false;
  const passesOver = (redisKey: string, row: PackedRow): boolean => {
    if (unmatched.get(redisKey) !== row) return false;
    foundAny = true;
    return unmatched.delete(redisKey);
  };
  const compare = async (listed: Selector): Promise<void> => {
    for await (const batch of b instanceof HeldStore ? b.list(listed, { passesOver }) : b.list(listed)) {
      signal?.throwIfAborted();
      for (const change of batch) {
        const redisKey = joinKey(change.table, change.key, ref.separator);
        const packed = unmatched.get(redisKey);
        const prev = packed !== undefined && unpackRow(packed);
        unmatched.delete(redisKey);
        foundAny = true;
        if (prev) found.inBoth(redisKey, prev, change);
        else found.onlyInB(redisKey, change);
      }
    }
  };
  await compare(new Selector({ tables, match, exclude }, b.ref.separator));
  // A listing has only the strings that are named.
  const strings = [...left.strings].filter((redisKey) => unmatched.has(redisKey) && selector.matches(redisKey));
  if (strings.length > 0) await compare(new Selector({ match: strings.map(escapeGlob) }, b.ref.separator));
  for (const [redisKey, row] of unmatched) {
    if (!selector.matches(redisKey)) continue;
    foundAny = true;
    found.onlyInA(redisKey, unpackRow(row));
  }
  if (!foundAny && tables) await Promise.all([a, b].map((store) => refuseOtherSeparator(store, tables)));
  return { changes: found.changes, foundAny };
}

/** @internal One database goes with one. Among several, they go by name, and one that a side lacks is empty there. */
export function pairStores(a: readonly Store[], b: readonly Store[]): Pair[] {
  if (a.length === 1 && b.length === 1) return [{ a: a[0], b: b[0] }];
  const byName = (stores: readonly Store[]): Map<string, Store[]> => {
    const groups = groupBy(stores, ({ ref }) => refLabel({ ...ref, host: undefined }));
    if (groups.size < stores.length) throw new InputError('each side of a diff must be one switch');
    return groups;
  };
  const [left, right] = [byName(a), byName(b)];
  return Array.from(new Map([...right, ...left]), ([name, [{ ref }]]) => ({
    a: left.get(name)?.[0] ?? new HeldStore({ ...ref, host: a[0]?.ref.host }),
    b: right.get(name)?.[0] ?? new HeldStore(ref),
  }));
}

/** The tuples that turn the rows of `a` into those of `b`, in natural order. Each may be a switch or files. */
export async function diff(a: Databases, b: Databases, options: DiffOptions = {}): Promise<Tuple[]> {
  for (const side of [a, b]) side.checkOpen();
  const compare = async (): Promise<Change[]> => {
    const changes: Change[][] = [];
    for (const pair of pairStores(...(await Promise.all([a.stores(), b.stores()]))))
      changes.push((await differences(pair, options)).changes);
    return changes.flat();
  };
  const compared = Promise.all([a.order.turn(), b.order.turn()]).then(compare);
  // Later writes to either side wait for it.
  const [changes] = await Promise.all([a, b].map(({ order }) => order.read(() => compared)));
  return sortIntoTables(changes)
    .flat()
    .map((change) => toTuple(change, options.raw ?? false));
}
