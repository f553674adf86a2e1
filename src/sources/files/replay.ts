// Every recorded operation and saved tuple that is read passes here, whatever is selected afterwards.
import type { Change, Marker, Timed } from '../../model/change.js';
import { refLabel } from '../../model/database-ref.js';
import { applyEdit, deletion, type Edit } from '../../model/edit.js';
import type { FieldFilter } from '../../model/field-filter.js';
import { splitKey } from '../../model/key.js';
import { givesNames, INTERFACE_TABLE } from '../../model/names/evidence.js';
import { OidNames } from '../../model/names/oid-names.js';
import { asicDatabaseOf, asicLabel, isAsicDatabase } from '../../model/oid.js';
import { packRow, type Row, unpackRow } from '../../model/row.js';
import type { Origin, SavedChange } from '../../model/tuple/read.js';
import { groupBy, obtain } from '../../support/collections.js';
import { InputError } from '../../support/errors.js';
import { grouped } from '../../support/wording.js';
import { FileStore, type Span } from './file-store.js';
import { type Input, rejoined, rowOfChange } from './json/input.js';
import { LogCoverage } from './log-coverage.js';
import { originOf, refOf } from './origin.js';
import { FDB_KEY_START, isFlushed } from './recording/notifications.js';
import type {
  Entry,
  FdbFlush,
  LateFailure,
  Operation,
  RecordedEntry,
  Restart,
  RowRequest,
  Timeline,
} from './recording/operation.js';
import { SAIREDIS_DATABASES } from './recording/sairedis.js';
import { SWSS_DATABASES } from './recording/swss.js';
import type { TimeWindow } from './recording/window.js';
import { changeOfSaved } from './saved-change.js';

const MAX_KEYS = 5_000_000;
/** A restart hands out this many of its deletions at a time. */
const RESTART_BATCH = 2000;

/** With more names and values than this, a row is not gone through for each merge. */
const WIDE_ROW = 2 * 64;

/** Whoever wants the changes of a replay, and not only its end. */
export interface Audience {
  /** Asked for each write, also outside the window. Making a change has a cost. */
  mayWant(store: FileStore, redisKey: string): boolean;
  /** The only fields that it needs of a wide row, once it has heard of that row. With `none`, merges into it are `partial`. */
  readonly fields?: FieldFilter | 'none';
  /** Hears a change within the window: a SET after it is made, and a DEL before, so that each still has its names. */
  hear(store: FileStore, change: Change): void;
}

export interface ReplayOptions {
  readonly window: TimeWindow;
  readonly separator?: string;
  /** Learn names along the way. */
  readonly names: boolean;
  /** Hears of each ASIC's names before they learn anything. */
  readonly onNames?: (names: OidNames) => void;
}

function editTo(redisKey: string, row: Row | undefined, isPartial: boolean): Edit {
  return {
    kind: row ? 'replace' : 'delete',
    redisKey,
    fields: packRow(row ?? []),
    partial: isPartial || undefined,
  };
}

export class Replay {
  audience: Audience | undefined;
  skippedTuples = 0;
  readonly coverage = new LogCoverage();
  readonly #options: ReplayOptions;
  readonly #stores = new Map<string, FileStore>();
  /** The stores by the names that the input gives them. */
  readonly #known = new Map<string, FileStore>();
  #latest: { origin: Origin; store: FileStore } | undefined;
  readonly #names = new Map<string, OidNames>();
  #tupleSpan: Span | undefined;
  /** The Redis keys of the learnt addresses, and with `since`, of the rows that were written in the window. */
  readonly #learnt = new Map<FileStore, Set<string>>();
  readonly #written = new Map<FileStore, Set<string>>();

  constructor(options: ReplayOptions) {
    this.#options = options;
  }

  /** With those that a recording could hold, although it does not. */
  get stores(): FileStore[] {
    return [...this.#stores.values()];
  }

  get hasTimes(): boolean {
    return this.stores.some(({ span }) => span);
  }

  #storeOf(db: string | undefined, namespace: string | undefined, host?: string): FileStore {
    const { origin, store } = this.#latest ?? {};
    if (store && origin && origin.db === db && origin.namespace === namespace && origin.host === host)
      return store;
    const find = (): FileStore => {
      const ref = refOf({ db, namespace, host }, this.#options.separator);
      const found = obtain(this.#stores, refLabel(ref), () => new FileStore(ref));
      if (this.#options.names)
        found.names = obtain(this.#names, asicLabel(ref), () => {
          const names = new OidNames({ isReplayed: true });
          this.#options.onNames?.(names);
          return names;
        });
      if (db !== undefined) found.namedBy = 'content';
      return found;
    };
    this.#latest = {
      origin: { db, namespace, host },
      store: obtain(this.#known, `${host} ${namespace} ${db}`, find),
    };
    return this.#latest.store;
  }

  /** Puts in the rows of a file that has no times. */
  begin(input: Input): FileStore[] {
    return (input.sections.length > 0 ? input.sections : [input.section({})]).map((section) => {
      const { db, namespace, host } = originOf(section, input);
      const store = this.#storeOf(db, namespace, host);
      if (db && !section.db && !input.isOfBundle) store.namedBy = 'others';
      store.isUsed = true;
      store.base = input;
      for (const row of section.rows)
        this.#write(store, rejoined(row, section.separator, store.ref.separator), false);
      for (const [redisKey, other] of section.others) store.others.set(redisKey, other);
      return store;
    });
  }

  /** The stores of one recording share their span, and are all there once one is. */
  #recordedStore(db: string, entry: RecordedEntry): FileStore {
    const store = this.#storeOf(db, entry.namespace);
    if (store.isRecorded && store.span) store.span.last = entry;
    else {
      const span = { first: entry, last: entry };
      for (const other of SAIREDIS_DATABASES.includes(db) ? SAIREDIS_DATABASES : SWSS_DATABASES)
        Object.assign(this.#storeOf(other, entry.namespace), { span, isRecorded: true });
    }
    return store;
  }

  #write(store: FileStore, edit: Edit, isWithin: boolean): void {
    const { redisKey, kind } = edit;
    store.apply(edit);
    if (store.outlines.size > 0) store.outlines.delete(redisKey);
    if (kind === 'delete') store.deleted.add(redisKey);
    else if (store.deleted.size > 0) store.deleted.delete(redisKey);
    if (store.size + store.deleted.size > MAX_KEYS)
      throw new InputError(`the input has over the limit of ${grouped(MAX_KEYS)} keys in ${store.ref.db}`);
    if (isWithin && this.#options.window.hasStart) obtain(this.#written, store, () => new Set()).add(redisKey);
    if (!store.names) return;
    if (givesNames(store.ref, redisKey))
      store.names.learn({
        ...splitKey(redisKey, store.ref.separator),
        row: store.rowAt(redisKey),
        partial: store.partial.has(redisKey) || undefined,
      });
    else if (redisKey.startsWith(FDB_KEY_START))
      obtain(this.#learnt, store, () => new Set())[kind === 'delete' ? 'delete' : 'add'](redisKey);
  }

  /** Makes an edit, unless it is `undefined`, and tells of `change`. */
  #make(store: FileStore, edit: Edit | undefined, change: Change | undefined, isWithin: boolean): void {
    if (change && !change.row) this.audience?.hear(store, change);
    if (edit) this.#write(store, edit, isWithin);
    if (change?.row) this.audience?.hear(store, change);
  }

  play(entry: Exclude<Entry, Restart | Marker>): void {
    if ('table' in entry) this.#tuple(entry);
    else if ('request' in entry) this.#request(entry);
    else if ('operations' in entry) this.#takeBack(entry);
    else if ('flushes' in entry) this.#flush(entry);
    else if (this.#options.window.place(entry) !== 'after')
      this.#recordedStore(asicDatabaseOf(entry.facts[1]), entry).names?.learnSwitch(entry.facts);
  }

  #request(operation: Operation, isSilent = false): void {
    const { request, time, recordedTime, error, predates } = operation;
    const { redisKey, kind, fields, asked } = request;
    const store = this.#recordedStore(request.db, operation);
    const place = this.#options.window.place(operation);
    store.isUsed = true;
    if (place === 'after') return;
    const exists = store.has(redisKey);
    if (predates && (exists || store.deleted.has(redisKey))) throw outOfOrder(predates, operation);
    const wasPartial = exists && store.partial.has(redisKey);
    const isPartial = leavesPartial(request, store, exists, wasPartial);
    const partial = isPartial || undefined;
    if (operation.mayFail) operation.before = editTo(redisKey, store.rowAt(redisKey), wasPartial);
    const edit: Edit = { kind, redisKey, fields, partial, style: 'exact' };
    if (!this.audience?.mayWant(store, redisKey) || place !== 'within' || isSilent)
      return this.#make(store, error ? undefined : edit, undefined, place === 'within');
    const needed = this.audience.fields;
    const outline = kind === 'merge' && exists ? store.outlines.get(redisKey) : undefined;
    const prev = exists && !asked ? (outline ?? store.rowAt(redisKey)) : undefined;
    const row = asked || (isPartial && !prev) ? fields : applyEdit(prev, edit);
    const { table, key } = splitKey(redisKey, store.ref.separator);
    const change: Change = {
      ref: store.ref,
      table,
      key,
      row,
      prev,
      time,
      cause: 'event',
      recordedTime,
      partial: (outline && needed === 'none') || partial,
      wasPartial: (wasPartial && !isPartial && !asked) || undefined,
      error,
      names: undefined,
    };
    this.#make(
      store,
      error ? undefined : outline ? edit : editTo(redisKey, row, isPartial),
      asked ? { ...change, partial: true, request: asked } : change,
      true,
    );
    if (needed && row && !error && (outline || row.length > WIDE_ROW))
      store.outlines.set(redisKey, needed === 'none' ? [] : needed.chosen(row));
  }

  /** Each row that a failed request wrote is made again from the row before, with the requests that succeeded. */
  #takeBack(failure: LateFailure): void {
    const { operations, errors } = failure;
    for (const indexes of groupBy(operations.keys(), (i) => operations[i].request.redisKey).values()) {
      const { request, before } = operations[indexes[0]];
      if (!before || !indexes.some((i) => errors[i])) continue;
      const store = this.#recordedStore(request.db, failure);
      const shown = store.rowAt(request.redisKey);
      this.#write(store, before, false);
      for (const i of indexes)
        this.#request({ ...operations[i], error: errors[i], mayFail: undefined }, !errors[i]);
      if (this.#options.window.place(failure) === 'within' && this.audience?.mayWant(store, request.redisKey))
        this.audience.hear(store, store.resync(request.redisKey, shown, true, failure));
    }
  }

  #flush(flush: FdbFlush & RecordedEntry): void {
    const { db } = flush.flushes;
    const { namespace, time, recordedTime } = flush;
    const store = this.#recordedStore(db, flush);
    for (const redisKey of this.#learnt.get(store) ?? []) {
      if (isFlushed(flush, redisKey, store.rowAt(redisKey) ?? []))
        this.#request({ request: { db, redisKey, kind: 'delete', fields: [] }, namespace, time, recordedTime });
    }
  }

  /** The stores that a restart begins anew, after they have had rows. */
  restartedBy(restart: Restart): FileStore[] {
    return restart.restarted.map((db) => this.#recordedStore(db, restart)).filter(({ isUsed }) => isUsed);
  }

  /** Forgets the rows from before a restart. It pauses now and then, so that its deletions need not all be held. */
  *restart(restart: Restart): Generator<void> {
    const place = this.#options.window.place(restart);
    const stores = restart.restarted.map((db) => this.#recordedStore(db, restart));
    for (const store of place === 'after' ? [] : stores.filter(({ base }) => !base)) {
      let count = 0;
      for (const [redisKey, row] of store.rows) {
        if (this.audience?.mayWant(store, redisKey) && place === 'within')
          this.audience.hear(store, store.resync(redisKey, unpackRow(row), false, restart));
        if (redisKey.startsWith(INTERFACE_TABLE)) this.#write(store, deletion(redisKey), false);
        if (++count % RESTART_BATCH === 0) yield;
      }
      store.clear();
      store.deleted.clear();
      store.sawStart = true;
      this.#learnt.delete(store);
      if (isAsicDatabase(store.ref)) store.names?.forgetAsic();
    }
  }

  /** A saved tuple comes out as it was saved. One without a time is a row of a listing, or a difference. */
  #tuple(saved: SavedChange): void {
    const store = this.#storeOf(saved.db, saved.namespace, saved.host);
    const { time, recordedTime, error } = saved;
    const place = this.#options.window.place(saved);
    store.isUsed = true;
    if (recordedTime) store.isRecorded = true;
    if (time !== undefined) (store.span ??= this.#tupleSpan ??= { first: saved, last: saved }).last = saved;
    if (saved.cause === 'initial') this.coverage.hearListing(saved, place);
    if (place === 'after') return;
    if (!recordedTime) this.coverage.hearCause(saved.cause);
    const edit = rowOfChange(saved, store.ref.separator);
    // Only a recording has failed requests, so this member may be a user's own.
    if (error && !recordedTime && store.letGo.add(edit.redisKey)) this.skippedTuples++;
    const isWanted = this.audience?.mayWant(store, edit.redisKey) && place === 'within';
    const change = isWanted ? changeOfSaved(saved, store, edit.redisKey) : undefined;
    if (saved.isLetGo) {
      this.#make(store, undefined, change, false);
      return store.loseSightOf(edit.redisKey);
    }
    // A later run may have another filter, so the fields of the earlier one are unknown now.
    if (saved.isRelisted && saved.partial) store.apply(deletion(edit.redisKey));
    this.#make(store, error ? undefined : edit, change, place === 'within');
    if (saved.crossing) store.loseSightOf(edit.redisKey);
  }

  get lacksListing(): boolean {
    return this.coverage.lacksListing && !this.stores.some(({ base }) => base);
  }

  /** With `since`, leaves only the rows that were written in the window. */
  end(): void {
    if (this.lacksListing) for (const store of this.stores) store.isWindowed = true;
    if (!this.#options.window.hasStart || !this.hasTimes) return;
    for (const store of this.stores) {
      store.isWindowed = true;
      for (const redisKey of store.rows.keys())
        if (!this.#written.get(store)?.has(redisKey)) store.rows.delete(redisKey);
    }
  }

  /** Plays any entry to its end, for a reader that shows no markers and needs no pauses. */
  playThrough(entry: Entry): void {
    if ('restarted' in entry) Array.from(this.restart(entry));
    else if ('marker' in entry) this.coverage.hearMarker(entry, this.#options.window.place(entry));
    else this.play(entry);
  }

  async run(timeline: Timeline): Promise<void> {
    for await (const entries of timeline) for (const entry of entries) this.playThrough(entry);
  }
}

/** Whether the row may lack fields after a request. */
function leavesPartial(request: RowRequest, store: FileStore, exists: boolean, wasPartial: boolean): boolean {
  const { kind, redisKey, isPartial } = request;
  if (kind !== 'merge' || isPartial) return kind !== 'delete' && !!isPartial;
  if (exists) return wasPartial;
  // The ASIC makes its ports and queues itself, so a recording never has their first attributes.
  return isPartial ?? (isAsicDatabase(request) || !(store.sawStart || store.deleted.has(redisKey)));
}

function outOfOrder(name: string, { recordedTime }: Timed): InputError {
  return new InputError(
    `${name} goes back to ${recordedTime}, before its first line, for a row that it has had; if it joins rotations, ` +
      'give them oldest first or with their names (zgrep -H); if the clock was set back, call it swss.rec or sairedis.rec',
  );
}
