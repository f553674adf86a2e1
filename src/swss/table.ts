import { type FieldValue, withoutListMark } from '../model/fields.js';
import { splitKey } from '../model/key.js';
import { sortNaturally } from '../model/natural-order.js';
import { Selector } from '../model/selector.js';
import { readRows, rowOf } from '../redis/read.js';
import type { Database } from './database.js';
import { collect, listRowKeys, listRows } from './listing.js';
import { TableWriter, type WriterOptions } from './table-writer.js';
import { type FieldInput, type Fields, toFields } from './tuple.js';

export interface TableOptions extends WriterOptions {
  /** Read fields exactly as stored: `ports@`, `NULL`. */
  readonly raw?: boolean;
}

/** The rows of one table. Reads do not see buffered writes. */
export class Table extends TableWriter {
  /** @internal */
  protected readonly planOptions;
  readonly #raw: boolean;

  constructor(database: Database, name: string, options: TableOptions = {}) {
    super(database, name, options);
    this.#raw = options.raw ?? false;
    this.planOptions = { via: 'table', raw: this.#raw } as const;
  }

  /** The row's fields, or undefined if there is no such row. */
  async get(key: string): Promise<Fields | undefined> {
    const [reading] = await readRows(await this.database.keyspace(), [this.redisKey(key)]);
    const row = rowOf(reading);
    return row && toFields(row, this.#raw);
  }

  async hget(key: string, field: string): Promise<FieldValue | undefined> {
    const fields = (await this.get(key)) ?? {};
    const name = Object.hasOwn(fields, field) || this.#raw ? field : withoutListMark(field);
    return Object.hasOwn(fields, name) ? fields[name] : undefined;
  }

  async hset(key: string, field: string, value: FieldInput): Promise<void> {
    return this.set(key, { [field]: value });
  }

  /** Removes fields. A row that loses its last field stays, as an empty row. */
  async hdel(key: string, ...fields: string[]): Promise<void> {
    return this.write({ kind: 'trim', redisKey: this.redisKey(key), fields: [], remove: fields });
  }

  /** The keys, in natural order. */
  async getKeys(): Promise<string[]> {
    const redisKeys = await collect(listRowKeys(this.database, this.#selector()));
    return sortNaturally(
      redisKeys.map((redisKey) => splitKey(redisKey, this.database.separator).key),
      String,
    );
  }

  /** Every row by key, in no order. Not a snapshot: rows are read in batches. */
  async dump(): Promise<Map<string, Fields>> {
    const rows = new Map<string, Fields>();
    for await (const batch of listRows(this.database, this.#selector())) {
      for (const { key, row = [] } of batch) rows.set(key, toFields(row, this.#raw));
    }
    return rows;
  }

  #selector(): Selector {
    return Selector.ofTables([this.name], this.database.separator);
  }
}
