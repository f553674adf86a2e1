// Every recorded operation and saved tuple passes here, whatever is selected afterwards.
import { asStringChange, type Change, changeOf } from '../../../model/change.js';
import { refLabel } from '../../../model/database-ref.js';
import { applyEdit, type Edit } from '../../../model/edit.js';
import { joinKey } from '../../../model/key.js';
import { EMPTY_ROW, packRow, type Row, unpackRow } from '../../../model/row.js';
import type { Origin, SavedChange } from '../../../model/tuple/read.js';
import { obtain } from '../../../support/collections.js';
import { InputError } from '../../../support/errors.js';
import { option } from '../../../support/option-names.js';
import { grouped } from '../../../support/wording.js';
import { HeldStore } from '../../../swss/held-store.js';
import type { RowListener } from '../../../swss/source.js';
import { rejoined, rowOfChange, type Section } from '../json/input.js';
import { refOf } from '../origins.js';
import type { Operation, Request, Restart, Timeline } from './operation.js';
import { SAIREDIS_DATABASES } from './sairedis.js';
import { microsOf, type Timed, type Window } from './stamp.js';
import { SWSS_DATABASES } from './swss.js';

const MAX_KEYS = 5_000_000;

/** A database as the replay has it so far. */
export class ReplayedStore extends HeldStore {
  /** The rows whose last operation was a delete. What comes for them next is the whole row. */
  readonly deleted = new Set<string>();
  /** With `since`, the rows that were written in the window. */
  readonly written = new Set<string>();
  /** Whether the recording began before any row did. */
  sawStart = false;
  /** Whether the input has any row of it. */
  isUsed = false;
  /** Whether it began with the rows of a file, which no restart takes away. */
  hasBase = false;
  /** With `since`, all the rows: a name may have been given long before. */
  naming: HeldStore | undefined;
}

function rowAfter(prev: Row | undefined, { kind, redisKey, fields }: Request): Row | undefined {
  // Mostly the same fields are sent again, which needs no merging.
  const coversAll =
    !!prev && prev.length <= fields.length && prev.every((name, i) => i % 2 === 1 || name === fields[i]);
  return applyEdit(coversAll ? undefined : prev, { kind, redisKey, fields, style: 'exact' });
}

function editTo(redisKey: string, row: Row | undefined, partial: true | undefined): Edit {
  return { kind: row ? 'replace' : 'delete', redisKey, fields: packRow(row ?? []), partial };
}

export class Replay {
  /** Hears of each write from now on, also outside the window. */
  listener: RowListener | undefined;
  readonly #window: Window | undefined;
  readonly #separator: string | undefined;
  readonly #stores = new Map<string, ReplayedStore>();
  /** The stores by the names that the input gives them. */
  readonly #known = new Map<string, ReplayedStore>();
  #latest: { origin: Origin; store: ReplayedStore } | undefined;
  #sawTime = false;

  constructor(window?: Window, separator?: string) {
    this.#window = window;
    this.#separator = separator;
  }

  /** With those that a recording could hold, although it does not. */
  get stores(): ReplayedStore[] {
    return [...this.#stores.values()];
  }

  #storeOf(db: string | undefined, namespace: string | undefined, host?: string): ReplayedStore {
    const { origin, store } = this.#latest ?? {};
    if (store && origin && origin.db === db && origin.namespace === namespace && origin.host === host)
      return store;
    const find = (name: string | undefined): ReplayedStore => {
      const ref = refOf({ db: name, namespace, host }, this.#separator);
      return obtain(this.#stores, refLabel(ref), () => new ReplayedStore(ref));
    };
    this.#latest = {
      origin: { db, namespace, host },
      store: obtain(this.#known, `${host} ${namespace} ${db}`, () => find(db)),
    };
    return this.#latest.store;
  }

  storeOf({ ref }: Change): ReplayedStore {
    return this.#storeOf(ref.db, ref.namespace, ref.host);
  }

  /** Puts in the rows of a file that has no times. */
  begin({ rows, others, separator }: Section, { db, namespace, host }: Origin): ReplayedStore {
    const store = this.#storeOf(db, namespace, host);
    store.isUsed = store.hasBase = true;
    for (const row of rows) store.apply(rejoined(row, separator, store.ref.separator));
    for (const [redisKey, other] of others) store.others.set(redisKey, other);
    return store;
  }

  #place(timed: Timed): 'before' | 'within' | 'after' {
    if (!this.#window) return 'within';
    const micros = microsOf(timed);
    if (micros === undefined) return 'before';
    this.#sawTime = true;
    return micros > this.#window.until ? 'after' : micros < this.#window.since ? 'before' : 'within';
  }

  /** Says whether rows were known before, and the restart is within the window. */
  restart(restart: Restart): boolean {
    const place = this.#place(restart);
    const stores = restart.restarted.map((db) => this.#storeOf(db, restart.namespace));
    if (place === 'after') return false;
    const hadRows = stores.some(({ rows, deleted }) => rows.size + deleted.size > 0);
    for (const store of stores.filter(({ hasBase }) => !hasBase)) {
      store.clear();
      this.listener?.forget(store.ref);
      store.deleted.clear();
      store.sawStart = true;
    }
    return hadRows && place === 'within';
  }

  #write(store: ReplayedStore, edit: Edit, isWithin: boolean): void {
    store.apply(edit);
    if (store.rows.size + store.deleted.size > MAX_KEYS)
      throw new InputError(`the input has over the limit of ${grouped(MAX_KEYS)} keys in ${store.ref.db}`);
    this.listener?.learn(store.ref, edit.redisKey, () => store.rowAt(edit.redisKey));
    if (edit.kind === 'delete') store.deleted.add(edit.redisKey);
    else if (store.deleted.size > 0) store.deleted.delete(edit.redisKey);
    if (isWithin && this.#window && this.#window.since > -Infinity) store.written.add(edit.redisKey);
  }

  /** Gives the change, if it is within the window. */
  request(operation: Operation): Change | undefined {
    const { request, namespace, time, recordedTime, error } = operation;
    const store = this.#storeOf(request.db, namespace);
    if (!store.isUsed)
      for (const db of SAIREDIS_DATABASES.includes(request.db) ? [] : SWSS_DATABASES)
        this.#storeOf(db, namespace);
    store.isUsed = store.isRecorded = true;
    const place = this.#place(operation);
    if (place === 'after') return undefined;
    operation.undoes?.undo?.();

    const { redisKey } = request;
    const prev = store.rowAt(redisKey);
    const wasPartial = prev && store.partial.has(redisKey) ? true : undefined;
    // The ASIC makes its ports and queues itself, so a recording never has their first attributes.
    const isAsic = request.db === 'ASIC_DB';
    const isUnknown =
      !prev && request.kind === 'merge' && (isAsic || !(store.sawStart || store.deleted.has(redisKey)));
    const partial = isUnknown || (request.kind === 'merge' ? wasPartial : undefined);
    const row = rowAfter(prev, request);
    if (!error) this.#write(store, editTo(redisKey, row, partial), place === 'within');
    if (operation.mayFail) operation.undo = () => this.#write(store, editTo(redisKey, prev, wasPartial), false);
    if (place === 'before') return undefined;
    const { ref, table, key } = changeOf(store.ref, redisKey, row);
    return { ref, table, key, row, prev, time, cause: 'event', recordedTime, partial, error };
  }

  /** A saved tuple comes out as it was saved. One without a time is a row of a listing, or a difference. */
  tuple(saved: SavedChange): Change | undefined {
    const store = this.#storeOf(saved.db, saved.namespace, saved.host);
    store.isUsed = true;
    const place = this.#place(saved);
    if (place === 'after') return undefined;
    if (!saved.error) this.#write(store, rowOfChange(saved, store.ref.separator), place === 'within');
    if (place === 'before') return undefined;
    const { time, recordedTime, partial, error } = saved;
    const [given, prev] = [saved.row, saved.prev].map((packed) =>
      packed === undefined ? packed : unpackRow(packed),
    );
    const row = given?.length === 0 && !partial ? EMPTY_ROW : given;
    const cause = saved.cause ?? (time === undefined && row && !prev ? 'initial' : 'event');
    const { ref, table, key } = changeOf(store.ref, joinKey(saved.table, saved.key, store.ref.separator), row);
    const change = {
      ref,
      table,
      key,
      row,
      prev,
      time: time ?? Date.now(),
      cause,
      recordedTime,
      partial,
      error,
    };
    return saved.type ? asStringChange(change) : change;
  }

  /** Refuses a window of something that has no times, and leaves only the rows that were written in it. */
  end(name: string): void {
    if (!this.#window) return;
    if (!this.#sawTime)
      throw new InputError(`${option('since')} and ${option('until')} need a recording, and ${name} has none`);
    for (const store of this.#window.since > -Infinity ? this.stores : []) {
      const naming = (store.naming ??= new HeldStore(store.ref));
      for (const [redisKey, row] of store.rows) {
        naming.rows.set(redisKey, row);
        if (!store.written.has(redisKey)) store.rows.delete(redisKey);
      }
    }
  }

  async run(timeline: Timeline): Promise<void> {
    for await (const entries of timeline) {
      for (const entry of entries) {
        if ('request' in entry) this.request(entry);
        else if ('restarted' in entry) this.restart(entry);
        else if (!('marker' in entry)) this.tuple(entry);
      }
    }
  }
}
