import { asStringChange, type Change, changeOf } from '../model/change.js';
import type { DatabaseRef } from '../model/database-ref.js';
import { applyEdit, type Edit } from '../model/edit.js';
import { packRow, type PackedRow, type Row, unpackRow } from '../model/row.js';
import type { Selector } from '../model/selector.js';
import { queuedRows, queuedTable } from '../model/staging.js';
import { type Store, wrongType } from './source.js';

const BATCH_ROWS = 500;
const NO_NAMES: readonly string[] = [];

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
  readonly rows = new Map<string, PackedRow>();
  /** The rows that may lack fields, each with the names that it is known not to have. */
  readonly partial = new Map<string, readonly string[]>();
  /** The rows that stand for Redis strings. */
  readonly strings = new Set<string>();
  readonly others = new Map<string, OtherKey>();
  /** Its partial rows began before a recording did, and no filter has left any row out. */
  isRecorded = false;
  readonly #ttlMs = new Map<string, number>();

  constructor(ref: DatabaseRef) {
    this.ref = ref;
  }

  rowAt(redisKey: string): Row | undefined {
    const packed = this.rows.get(redisKey);
    return packed === undefined ? undefined : unpackRow(packed);
  }

  apply(edit: Edit): void {
    const { kind, redisKey, fields, partial, remove, ttlMs, type } = edit;
    const before = kind === 'merge' ? this.rowAt(redisKey) : undefined;
    if (!before) this.#forgetMarks(redisKey);
    if (kind === 'delete') return void this.rows.delete(redisKey);
    const isAsGiven = !before && typeof fields === 'string';
    this.rows.set(redisKey, isAsGiven ? fields : packRow(applyEdit(before, edit) ?? []));
    const absent = before ? this.partial.get(redisKey) : partial && NO_NAMES;
    if (absent) this.partial.set(redisKey, remove ? [...new Set([...absent, ...remove])] : absent);
    if (ttlMs) this.#ttlMs.set(redisKey, ttlMs);
    if (type) this.strings.add(redisKey);
  }

  #forgetMarks(redisKey: string): void {
    if (this.partial.size > 0) this.partial.delete(redisKey);
    if (this.strings.size > 0) this.strings.delete(redisKey);
    if (this.#ttlMs.size > 0) this.#ttlMs.delete(redisKey);
  }

  clear(): void {
    for (const held of [this.rows, this.partial, this.strings, this.others, this.#ttlMs]) held.clear();
  }

  /** What `itemOf` makes of each selected row, unless that is nothing. */
  *#pages<T>(selector: Selector, itemOf: (redisKey: string, row: PackedRow) => T | undefined): Generator<T[]> {
    let page: T[] = [];
    const named = selector.exactKeys?.map((redisKey) => [redisKey, this.rows.get(redisKey)] as const);
    for (const [redisKey, row] of named ?? this.rows) {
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
      if (withTtl && this.#ttlMs.has(redisKey)) change = { ...change, ttlMs: this.#ttlMs.get(redisKey) };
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
