import { deletion, type Edit } from '../model/edit.js';
import { InputError } from '../model/errors.js';
import { joinKey } from '../model/key.js';
import { quoted } from '../model/wording.js';
import type { Database } from './database.js';
import { type FieldsInput, fromFields } from './tuple.js';
import { commitWrite } from './write/commit.js';
import { type PlanOptions, planWrite } from './write/plan.js';

export interface WriterOptions {
  /** Hold writes until `flush`. */
  readonly buffered?: boolean;
}

/** @internal */
export function checkTableName(name: string, { separator }: Database): void {
  if (name === '' || name.includes(separator)) {
    throw new InputError(
      `${quoted(name)} is not a table name: it must not be empty or hold ${quoted(separator)}`,
    );
  }
}

/** The writing half of `Table` and `ProducerStateTable`. */
export abstract class TableWriter {
  readonly database: Database;
  readonly name: string;
  #buffered: boolean;
  #buffer: Edit[] = [];
  #forgetCloser: (() => void) | undefined;
  /** @internal */
  protected abstract readonly planOptions: PlanOptions;

  constructor(database: Database, name: string, { buffered = false }: WriterOptions = {}) {
    checkTableName(name, database);
    this.database = database;
    this.name = name;
    this.#buffered = buffered;
  }

  /** Merges fields into a row, atomically. With `replace`, the row's other fields go. */
  async set(key: string, fields: FieldsInput = {}, { replace = false } = {}): Promise<void> {
    return this.write({
      kind: replace ? 'replace' : 'merge',
      redisKey: this.redisKey(key),
      ...fromFields(fields),
    });
  }

  /** Deletes a row, if it exists. */
  async del(key: string): Promise<void> {
    return this.write(deletion(this.redisKey(key)));
  }

  /** While buffered, writes wait for `flush`, or for the database to close. */
  setBuffered(buffered: boolean): void {
    this.#buffered = buffered;
  }

  /** Sends the buffered writes in order, atomically up to 10,000. They are never sent twice, even after an error. */
  async flush(): Promise<void> {
    const edits = this.#buffer;
    this.#buffer = [];
    this.#forgetCloser?.();
    this.#forgetCloser = undefined;
    await this.database.inTurn(async () => {
      if (edits.length > 0) await commitWrite(await planWrite(this.database, edits, this.planOptions));
    });
  }

  /** @internal */
  protected redisKey(key: string): string {
    if (typeof key !== 'string') throw new InputError('a key must be a string');
    return joinKey(this.name, key, this.database.separator);
  }

  /** @internal */
  protected write(edit: Edit): Promise<void> | undefined {
    this.#buffer.push(edit);
    if (!this.#buffered) return this.flush();
    this.#forgetCloser ??= this.database.beforeClose(() => this.flush());
    return undefined;
  }
}
