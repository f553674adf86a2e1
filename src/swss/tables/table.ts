import { isMarker, redisKeyOf, type Stage, type Stream } from '../../model/change.js';
import type { Edit } from '../../model/edit.js';
import { type FieldValue, withoutListMark } from '../../model/fields.js';
import { splitKey } from '../../model/key.js';
import { findMask } from '../../model/secrets.js';
import { type Selection, Selector } from '../../model/selector.js';
import {
  type FieldInput,
  type Fields,
  type FieldsInput,
  fromFields,
  toFields,
  type Tuple,
  tuplesOf,
} from '../../model/tuple/tuple.js';
import { checkMembers, checkStrings } from '../../support/arguments.js';
import { collect, inBackground } from '../../support/async.js';
import { InputError } from '../../support/errors.js';
import { sortNaturally } from '../../support/natural-order.js';
import { refuseListOfKeys } from '../advice/elsewhere.js';
import type { Databases } from '../databases.js';
import type { Store } from '../source.js';
import { refuseJunkFields, refuseJunkRow, refuseListAsString } from '../write/junk-rows.js';
import { beforeWriting } from '../write/store-writer.js';
import { type PlanOptions, rowsToWrite, WritePlan } from '../write/write-plan.js';
import { Listing, type ListingOptions } from './listing.js';
import { countTables, type TableCount } from './table-counts.js';
import { TableWriter, type WriterOptions } from './table-writer.js';

export interface TableOptions extends WriterOptions {
  /** Read fields exactly as stored: `ports@`, `NULL`. */
  readonly raw?: boolean;
  /** Give each of `tuples` the names of its OIDs. */
  readonly names?: boolean;
}

export interface SetOptions extends PlanOptions {
  /** Remove each row's other fields. */
  readonly replace?: boolean;
  /** Write a string into the list that is stored under its name, split at its commas. */
  readonly keepLists?: boolean;
  /** Create a row even if it looks like a mistake. */
  readonly force?: boolean;
  /** Take every key as a glob, and so create no row. */
  readonly glob?: boolean;
}

export interface DelOptions extends PlanOptions {
  /** Remove only these fields. */
  readonly fields?: readonly string[];
}

const PLAN_OPTIONS = ['via', 'raw', 'signal'];

/** The rows of one table, or of a selection across tables and databases. Reads do not see buffered writes. */
export class Table extends TableWriter {
  /** @internal */
  protected readonly planOptions;
  readonly #raw: boolean;
  readonly #names: boolean;

  /** A name, or an array of names, is literal. A `Selection` holds globs. */
  constructor(database: Databases, tables: string | readonly string[] | Selection, options: TableOptions = {}) {
    super(database, tables, options);
    this.#raw = options.raw ?? false;
    this.#names = options.names ?? false;
    this.planOptions = { via: 'table', raw: this.#raw } as const;
  }

  #selectorOf({ ref }: Store): Selector {
    return new Selector(this.selection, ref.separator);
  }

  /** The row's fields, or undefined if there is no such row. */
  async get(key: string): Promise<Fields | undefined> {
    this.checkCall(key);
    const row = await this.database.read(async () => {
      const store = await this.database.onlyStore('get');
      return store.get(this.redisKey(key, store));
    });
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
    return this.write({ kind: 'merge', key, fields: [], remove: fields, ifExists: true });
  }

  /** The keys, in natural order. They are whole Redis keys, unless the table was given by its name. */
  getKeys(): Promise<string[]> {
    return this.database.read(async () => {
      const store = await this.database.onlyStore('getKeys');
      const redisKeys = await collect(store.keys(this.#selectorOf(store)));
      const keyOf = (redisKey: string): string => splitKey(redisKey, store.ref.separator).key;
      return sortNaturally(this.name === '' ? redisKeys : redisKeys.map(keyOf), String);
    });
  }

  /** Every row of one database, under the keys of `getKeys`. Not a snapshot: rows are read in batches. */
  dump(): Promise<Map<string, Fields>> {
    return this.database.read(async () => {
      await this.database.onlyStore('dump');
      const rows = new Map<string, Fields>();
      for await (const batch of this.list()) {
        for (const item of batch)
          if (!isMarker(item))
            rows.set(this.name === '' ? redisKeyOf(item) : item.key, toFields(item.row ?? [], this.#raw));
      }
      return rows;
    });
  }

  /** The rows in batches, as they are stored. Unlike `tuples`, it does not wait for earlier calls. */
  list(options: ListingOptions = {}): Listing {
    return new Listing(this.database, this.selection, options, this.#names);
  }

  /** The rows as SET tuples, in no order and without holding them all. It sees the writes called before it. */
  tuples(...stages: Stage[]): AsyncGenerator<Tuple> {
    const turn = inBackground(this.database.read(async () => this.list({ stages })));
    const { database } = this;
    async function* rows(): Stream {
      const listing = await turn;
      database.checkOpen();
      for await (const batch of listing) {
        yield batch;
        database.checkOpen();
      }
    }
    return tuplesOf(rows(), this.#raw);
  }

  /** The selected tables with their numbers of rows. */
  counts(): Promise<TableCount[]> {
    return this.database.read(() => collect(this.countEach(() => {})));
  }

  /** The counts of one database after another. `onProgress` hears the rows of each page. */
  countEach(onProgress: (rows: number) => void): AsyncGenerator<TableCount[]> {
    const count = (store: Store): Promise<TableCount[]> =>
      countTables(store, this.#selectorOf(store), onProgress);
    return this.database.about({ selection: this.selection }).fromEach(async function* (store) {
      yield await count(store);
    });
  }

  /** Plans to merge fields into the selected rows. Rows that are named without a wildcard are created. */
  async planSet(
    given: FieldsInput | ReadonlyMap<string, FieldInput>,
    options: SetOptions = {},
  ): Promise<WritePlan> {
    checkMembers('the second argument of planSet', options, [
      'replace',
      'keepLists',
      'force',
      'glob',
      ...PLAN_OPTIONS,
    ]);
    const { fields, remove } = fromFields(given);
    const { replace, keepLists, force, glob = false } = options;
    const edit = {
      kind: replace ? 'replace' : 'merge',
      fields,
      remove,
      style: keepLists ? 'keep-lists' : undefined,
    } as const;
    if (!force) refuseJunkFields(fields);
    return this.#plan(edit, options, glob, async (store, redisKeys, areNamed) => {
      for (const redisKey of redisKeys) {
        const masked = findMask(redisKey, store.ref.separator, fields);
        if (masked) throw new InputError(`${masked} is a mask, not a real secret; give the real one`);
      }
      const guarded = keepLists ? fields : [];
      if (force) return;
      if (areNamed)
        await Promise.all(redisKeys.map((redisKey) => refuseJunkRow(this.database, store, redisKey, guarded)));
      else await refuseListAsString(store, redisKeys, guarded);
    });
  }

  /** Plans to delete the selected rows, staged ones too, or some of their fields. */
  async planDel({ fields, ...options }: DelOptions = {}): Promise<WritePlan> {
    checkMembers('the argument of planDel', options, ['fields', ...PLAN_OPTIONS]);
    checkStrings('fields', fields);
    return this.#plan(
      fields ? { kind: 'merge', fields: [], remove: fields, ifExists: true } : { kind: 'delete', fields: [] },
      options,
      false,
      (store) => refuseListOfKeys(this.database, store, this.selection),
    );
  }

  #plan(
    edit: Omit<Edit, 'redisKey'>,
    options: PlanOptions,
    existingOnly: boolean,
    check: (store: Store, redisKeys: readonly string[], areNamed: boolean) => Promise<void>,
  ): Promise<WritePlan> {
    return this.database.read(() =>
      beforeWriting(async () => {
        const store = await this.database.onlyServer('a write');
        const selector = this.#selectorOf(store);
        const named = existingOnly
          ? undefined
          : selector.exactKeys?.filter((redisKey) => selector.matches(redisKey));
        const redisKeys = named ?? sortNaturally(await rowsToWrite(store, selector, options), String);
        // A row that was only matched is not created again if it goes meanwhile.
        const { kind, fields, remove, style } = edit;
        const ifExists = edit.ifExists ?? ((!named && kind !== 'delete') || undefined);
        const edits = redisKeys.map((redisKey) => ({ kind, redisKey, fields, remove, style, ifExists }));
        const part = { store, edits, distinct: true, isMeant: true, needsNoCheck: !named && kind === 'delete' };
        // Side by side, to save a round trip.
        const checked = inBackground(check(store, redisKeys, !!named));
        return WritePlan.of(this.database, [part], { raw: this.#raw, ...options }).finally(() => checked);
      }),
    );
  }
}
