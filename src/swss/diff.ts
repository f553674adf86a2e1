import { asStringChange, type Change, changeOf, redisKeyOf } from '../model/change.js';
import { refLabel } from '../model/database-ref.js';
import { applyEdit } from '../model/edit.js';
import { type FieldChoice, FieldFilter } from '../model/field-filter.js';
import { withoutListMark } from '../model/fields.js';
import {
  EMPTY_ROW,
  keepFields,
  looksSame,
  type PackedRow,
  packRow,
  unpackRow,
  type Row,
  toMap,
  withoutPlaceholder,
} from '../model/row.js';
import { joinKey } from '../model/key.js';
import { type Selection, Selector } from '../model/selector.js';
import { sortIntoTables } from '../model/table-order.js';
import { toTuple, type Tuple } from '../model/tuple/tuple.js';
import { groupBy } from '../support/collections.js';
import { InputError } from '../support/errors.js';
import { escapeGlob } from '../support/glob.js';
import type { Databases } from './databases.js';
import { refuseOtherSeparator } from './elsewhere.js';
import { shownFields } from './filtered-rows.js';
import { HeldStore } from './held-store.js';
import type { Store } from './source.js';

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

/** A row, and if it is partial, the names beside its own that it is known to lack. */
interface Side {
  readonly row: Row;
  readonly absent: readonly string[] | undefined;
}

/** The part of `row` that a side can speak for. */
function knownTo({ row: own, absent }: Side, row: Row): Row {
  if (!absent) return row;
  const names = new Set([...toMap(withoutPlaceholder(own)).keys(), ...absent].map(withoutListMark));
  return keepFields(row, (name) => names.has(withoutListMark(name)));
}

/** The row that A must become, or undefined if they agree. A SET replaces, so fields that were not compared keep A's values. */
function updatedRow(a: Side, b: Side, filter: FieldFilter, raw: boolean): Row | undefined {
  const before = filter.chosen(knownTo(b, a.row));
  const after = filter.chosen(knownTo(a, b.row));
  if (looksSame(before, after, raw)) return undefined;
  if (!filter.isActive && !a.absent && !b.absent) return after;
  const compared = toMap(before);
  const kept = keepFields(withoutPlaceholder(a.row), (name) => !compared.has(name));
  return applyEdit(kept, { kind: 'merge', redisKey: '', fields: after, style: 'exact' }) ?? EMPTY_ROW;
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
  const { tables, match, exclude, raw = false, signal } = options;
  const selector = new Selector({ tables, match, exclude }, ref.separator);
  const filter = new FieldFilter(options);
  const left = await heldRows(a, selector, signal);
  const [shownByA, shownByB] = [shownFields(left), shownFields(b)];
  const unmatched = options.usesUpA || left !== a ? left.rows : new Map(left.rows);
  let foundAny = false;
  const changes: Change[] = [];
  const add = (
    redisKey: string,
    row: Row | undefined,
    prev: Row | undefined,
    marks: Pick<Change, 'type' | 'partial'>,
  ): void => {
    if (options.fields && !(row && prev) && filter.chosen(row ?? prev ?? []).length === 0) return;
    const change = { ...changeOf(ref, redisKey, row, prev), partial: marks.partial };
    changes.push(marks.type ? asStringChange(change) : change);
  };
  const addOnlyInB = (redisKey: string, row: Row, change: Change): void => {
    const shown = !change.type && shownByA(redisKey, row);
    if (!shown) add(redisKey, row, undefined, change);
    else if (filter.chosen(shown).length > 0) add(redisKey, filter.chosen(shown), undefined, { partial: true });
  };
  const addOnlyInA = (redisKey: string, row: Row): void => {
    const type = left.strings.has(redisKey) ? 'string' : undefined;
    const shown = !type && shownByB(redisKey, row);
    if (!shown) add(redisKey, undefined, row, { type });
    else if (filter.chosen(shown).length > 0) add(redisKey, [], filter.chosen(shown), { partial: true });
  };
  const passesOver = (redisKey: string, row: PackedRow): boolean => {
    if (unmatched.get(redisKey) !== row) return false;
    foundAny = true;
    return unmatched.delete(redisKey);
  };
  const compare = async (listed: Selector): Promise<void> => {
    for await (const batch of b instanceof HeldStore ? b.list(listed, { passesOver }) : b.list(listed)) {
      signal?.throwIfAborted();
      for (const change of batch) {
        const { row = [], type, partial } = change;
        const redisKey = joinKey(change.table, change.key, ref.separator);
        const packed = unmatched.get(redisKey);
        const prev = packed !== undefined && unpackRow(packed);
        unmatched.delete(redisKey);
        foundAny = true;
        if (!prev) addOnlyInB(redisKey, row, change);
        else {
          const absent = left.partial.get(redisKey);
          const lacks = partial && ((b instanceof HeldStore && b.partial.get(redisKey)) || []);
          const next = updatedRow({ row: prev, absent }, { row, absent: lacks }, filter, raw);
          if (next) add(redisKey, next, prev, { type, partial: absent && true });
        }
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
    addOnlyInA(redisKey, unpackRow(row));
  }
  if (!foundAny && tables) await Promise.all([a, b].map((store) => refuseOtherSeparator(store, tables)));
  return { changes, foundAny };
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
