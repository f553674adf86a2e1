import type { Edit } from '../../model/edit.js';
import { joinKey } from '../../model/key.js';
import type { Selection } from '../../model/selector.js';
import { type FieldsInput, fromFields } from '../../model/tuple/tuple.js';
import { InputError } from '../../support/errors.js';
import type { Databases } from '../databases.js';
import type { Store } from '../source.js';
import { type PlanOptions, WritePlan } from '../write/write-plan.js';
import { checkTableName, selectionOf } from './table-name.js';

export interface WriterOptions {
  /** Hold writes until `flush`. */
  readonly buffered?: boolean;
}

/** An edit that still lacks its Redis key, which depends on the database's separator. */
type KeyedEdit = Omit<Edit, 'redisKey'> & { readonly key: string };

/** What `Table` and `ProducerStateTable` share: writes to single rows, in order, buffered or not. */
export abstract class TableWriter {
  readonly database: Databases;
  /** The table's name. Empty for a selection that is not one whole table. */
  readonly name: string;
  /** @internal */
  readonly selection: Selection;
  #buffered: boolean;
  #buffer: KeyedEdit[] = [];
  #forgetCloser: (() => void) | undefined;
  /** @internal */
  protected abstract readonly planOptions: PlanOptions;
  /** @internal */
  protected readonly style: Edit['style'] = undefined;

  constructor(
    database: Databases,
    tables: string | readonly string[] | Selection,
    { buffered = false }: WriterOptions = {},
  ) {
    this.selection = selectionOf(database, tables);
    this.database = database;
    this.name = typeof tables === 'string' ? tables : '';
    this.#buffered = buffered;
  }

  /** Merges fields into a row, atomically. With `replace`, the row's other fields go. */
  async set(key: string, fields: FieldsInput = {}, { replace = false } = {}): Promise<void> {
    return this.write({ kind: replace ? 'replace' : 'merge', key, ...fromFields(fields), style: this.style });
  }

  /** Deletes a row, if it exists. */
  async del(key: string): Promise<void> {
    return this.write({ kind: 'delete', key, fields: [], style: this.style });
  }

  /** While buffered, writes wait for `flush`, or for the database to close. */
  setBuffered(buffered: boolean): void {
    this.#buffered = buffered;
  }

  /** Sends the buffered writes in order, atomically up to 10,000. They are never sent twice, even after an error. */
  async flush(): Promise<void> {
    const buffer = this.#buffer;
    this.#buffer = [];
    this.#forgetCloser?.();
    this.#forgetCloser = undefined;
    await this.database.order.write(async () => {
      if (buffer.length === 0) return;
      const store = await this.database.onlyServer('a write');
      const edits = buffer.map(
        ({ kind, key, fields, remove, style, ifExists }): Edit => ({
          kind,
          redisKey: this.redisKey(key, store),
          fields,
          remove,
          style,
          ifExists,
        }),
      );
      const part = { store, edits, isMeant: true };
      await (await WritePlan.of(this.database, [part], this.planOptions)).runNow({});
    });
  }

  /** @internal */
  protected checkCall(key: string): void {
    this.database.checkOpen();
    if (typeof key !== 'string') throw new InputError('a key must be a string');
    if (this.name === '') throw new InputError('a call on one row needs a table that was given by its name');
  }

  /** @internal */
  protected redisKey(key: string, { ref }: Store): string {
    checkTableName(this.name, ref.separator);
    return joinKey(this.name, key, ref.separator);
  }

  /** @internal */
  protected write(edit: KeyedEdit): Promise<void> | undefined {
    this.checkCall(edit.key);
    this.#buffer.push(edit);
    if (!this.#buffered) return this.flush();
    this.#forgetCloser ??= this.database.beforeClose(() => this.flush());
    return undefined;
  }
}
