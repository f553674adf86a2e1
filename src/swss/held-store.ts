import { asStringChange, type Change, changeOf, redisKeyOf } from '../model/change.js';
import type { DatabaseRef } from '../model/database-ref.js';
import { applyEdit, type Edit, mergeInto } from '../model/edit.js';
import type { FieldChoice } from '../model/field-filter.js';
import { withoutListMark } from '../model/fields.js';
import { EMPTY_ROW, fromMap, type PackedRow, packRow, type Row, toMap, unpackRow } from '../model/row.js';
import type { Selector } from '../model/selector.js';
import { queuedRows, queuedTable } from '../model/staging.js';
import { obtain } from '../support/collections.js';
import { EVERYTHING, type Knowledge } from './knowledge.js';
import { type Store, wrongType } from './source.js';

const BATCH_ROWS = 500;
/** A packed row of this length is not unpacked again for each merge. */
const LARGE_ROW = 2000;

/** A key that is not a hash. */
export interface OtherKey {
  readonly type: string;
  /** A string's value. */
  readonly text: string | undefined;
  /** The members of a list or a set. */
  readonly length: number;
}

/** A database in memory. */
export class HeldStore implements Store {
  readonly ref: DatabaseRef;
  /** The rows that may lack fields. */
  readonly partial = new Set<string>();
  /** Names that partial rows are known not to have. */
  readonly lacking = new Map<string, Set<string>>();
  /** The rows that stand for Redis strings. */
  readonly strings = new Set<string>();
  readonly others = new Map<string, OtherKey>();
  readonly ttlMs = new Map<string, number>();
  #rows = new Map<string, PackedRow>();
  /** Large rows while fields are merged into them. Their packed form is out of date. */
  readonly #growing = new Map<string, Map<string, string>>();

  constructor(ref: DatabaseRef) {
    this.ref = ref;
  }

  knowledge(_filter?: FieldChoice): Knowledge {
    return EVERYTHING;
  }

  get rows(): Map<string, PackedRow> {
    for (const redisKey of this.#growing.keys()) this.#rows.set(redisKey, packRow(this.rowAt(redisKey) ?? []));
    this.#growing.clear();
    return this.#rows;
  }

  get size(): number {
    return this.#rows.size;
  }

  has(redisKey: string): boolean {
    return this.#rows.has(redisKey);
  }

  rowAt(redisKey: string): Row | undefined {
    const grown = this.#growing.size > 0 && this.#growing.get(redisKey);
    if (grown) return grown.size > 0 ? fromMap(grown) : EMPTY_ROW;
    const packed = this.#rows.get(redisKey);
    return packed === undefined ? undefined : unpackRow(packed);
  }

  apply(edit: Edit): void {
    const { kind, redisKey, fields, partial, remove, ttlMs, type } = edit;
    const before = kind === 'merge' ? this.#rows.get(redisKey) : undefined;
    if (before === undefined) {
      if (this.#hasMarks) for (const marks of this.#marks) marks.delete(redisKey);
      if (kind === 'delete') return void this.#rows.delete(redisKey);
      this.#rows.set(
        redisKey,
        typeof fields === 'string' ? fields : packRow(fields.length > 0 ? fields : EMPTY_ROW),
      );
      if (partial) this.partial.add(redisKey);
    } else if (before.length < LARGE_ROW)
      this.#rows.set(redisKey, packRow(applyEdit(unpackRow(before), edit) ?? []));
    else
      mergeInto(
        obtain(this.#growing, redisKey, () => toMap(unpackRow(before))),
        edit,
      );
    if (remove && this.partial.has(redisKey))
      for (const name of remove) obtain(this.lacking, redisKey, () => new Set()).add(withoutListMark(name));
    if (ttlMs) this.ttlMs.set(redisKey, ttlMs);
    if (type) this.strings.add(redisKey);
  }

  readonly #marks = [this.partial, this.lacking, this.strings, this.ttlMs, this.#growing];

  /** Asked for each row that is written, which a loop would make slow. Only a partial row can be `lacking`. */
  get #hasMarks(): boolean {
    return this.partial.size + this.strings.size + this.ttlMs.size + this.#growing.size > 0;
  }

  /** Takes on what another store holds, perhaps under other keys. */
  protected adopt(other: HeldStore, rekeyed?: (redisKey: string) => string): void {
    const keyOf = rekeyed ?? String;
    this.#rows = rekeyed
      ? new Map(Array.from(other.rows, ([redisKey, row]) => [rekeyed(redisKey), row]))
      : other.rows;
    for (const redisKey of other.partial) this.partial.add(keyOf(redisKey));
    for (const redisKey of other.strings) this.strings.add(redisKey);
    for (const [redisKey, names] of other.lacking) this.lacking.set(keyOf(redisKey), names);
    for (const [redisKey, ms] of other.ttlMs) this.ttlMs.set(keyOf(redisKey), ms);
    for (const [redisKey, key] of other.others) this.others.set(redisKey, key);
  }

  clear(): void {
    for (const held of [this.#rows, this.others, ...this.#marks]) held.clear();
  }

  /** What `itemOf` makes of each selected row, unless that is nothing. */
  *#pages<T>(selector: Selector, itemOf: (redisKey: string, row: PackedRow) => T | undefined): Generator<T[]> {
    let page: T[] = [];
    const { rows } = this;
    const named = selector.exactKeys?.map((redisKey) => [redisKey, rows.get(redisKey)] as const);
    for (const [redisKey, row] of named ?? rows) {
      const item = row !== undefined && selector.matches(redisKey) ? itemOf(redisKey, row) : undefined;
      if (item === undefined || page.push(item) < BATCH_ROWS) continue;
      yield page;
      page = [];
    }
    yield page;
  }

  async *keys(selector: Selector): AsyncGenerator<string[]> {
    yield* this.#pages(selector, (redisKey) => (this.strings.has(redisKey) ? undefined : redisKey));
  }

  /** `passesOver` can spare a row the work of unpacking. */
  async *list(
    selector: Selector,
    {
      withTtl,
      passesOver,
    }: { withTtl?: boolean; passesOver?: (redisKey: string, row: PackedRow) => boolean } = {},
  ): AsyncGenerator<Change[]> {
    yield* this.#pages(selector, (redisKey, row) => {
      if (passesOver?.(redisKey, row)) return undefined;
      let change = changeOf(this.ref, redisKey, unpackRow(row));
      if (this.partial.has(redisKey)) change = { ...change, partial: true };
      if (withTtl && this.ttlMs.has(redisKey)) change = { ...change, ttlMs: this.ttlMs.get(redisKey) };
      return this.strings.has(redisKey) ? asStringChange(change) : change;
    });
    for (const [redisKey, { type, text }] of this.others) {
      if (!selector.namesExactly(redisKey) || !selector.matches(redisKey) || this.rows.has(redisKey)) continue;
      if (text === undefined) throw wrongType(redisKey, type, this.ref);
      yield [asStringChange(changeOf(this.ref, redisKey, ['value', text]))];
    }
  }

  async get(redisKey: string): Promise<Row | undefined> {
    return this.strings.has(redisKey) ? undefined : this.rowAt(redisKey);
  }

  async pending(selector: Selector): Promise<Map<string, number>> {
    const counts = new Map<string, number>();
    for (const [redisKey, { length }] of this.others) {
      const [table, rows] = [queuedTable(redisKey), queuedRows(redisKey, length)];
      if (table !== undefined && rows > 0 && selector.coversTable(table)) counts.set(table, rows);
    }
    return counts;
  }
}

/** The selected rows of any store, in memory. */
export async function heldRows(store: Store, selector: Selector, signal?: AbortSignal): Promise<HeldStore> {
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
