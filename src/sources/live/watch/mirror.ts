// An event or a listing only marks its key. Marked keys are read in batches and compared with the row
// last reported, so memory follows the number of keys, never the number of events.
import { asStringChange, type Cause, type Change, changeOf } from '../../../model/change.js';
import { type PackedRow, packRow, type Row, unpackRow } from '../../../model/row.js';
import type { Clock } from './clock.js';
import {
  CAME_AND_WENT,
  type DecisionOptions,
  decide,
  EARLY,
  EVENT,
  marksOf,
  REMOVED,
  UNREPORTED,
  WRITTEN,
} from './decide.js';
import { ReadQueue } from './read-queue.js';
import type { Content, WatchedDatabase } from './watched-server.js';

const MARKS = EVENT | WRITTEN | REMOVED | CAME_AND_WENT | EARLY;
const QUEUED = 64;
const READING = 128;
const IS_STRING = 256;
/** The selector no longer matches the key. */
const UNSELECTED = 512;
const IS_LARGE = 1024;

/** A large row rests about forty times as long as the server takes to read it. */
const REST_MS_PER_FIELD = 0.02;
const REST_MS_PER_CHARACTER = 0.0001;
const MIN_REST_MS = 100;

export interface MirroredDatabase extends WatchedDatabase {
  readonly index: number;
  readonly keys: Map<string, MirroredKey>;
  /** How many listings have begun. */
  listings: number;
}

export interface MirroredKey {
  readonly database: MirroredDatabase;
  readonly redisKey: string;
  known: PackedRow | undefined;
  flags: number;
  /** The marks that the read under way will answer. */
  taken: number;
  /** The last listing that saw the key. */
  listing: number;
}

/** Keys that are being read, with the time of each one's first event. */
export interface Batch {
  readonly keys: MirroredKey[];
  readonly times: number[];
  /** Keys that were taken but need no read now. */
  readonly skipped: MirroredKey[];
}

/** Hears of a key before the mirror changes its mind about it. */
export interface MirrorListener {
  event(key: MirroredKey, marks: number): void;
  read(key: MirroredKey, row: Row | undefined): void;
}

export interface MirrorOptions extends DecisionOptions {
  readonly initial: boolean;
}

/** Whether `known` may be out of date. */
export function isMarked({ flags }: MirroredKey): boolean {
  return (flags & (QUEUED | READING)) !== 0;
}

/** The rows last reported and the keys to read again, for the databases of one server. Does no I/O. */
export class Mirror {
  readonly databases: readonly MirroredDatabase[];
  /** Whether the first listing has been completed. */
  primed = false;
  listener: MirrorListener | undefined;
  readonly #options: MirrorOptions;
  readonly #clock: Clock;
  readonly #queue: ReadQueue<MirroredKey>;
  readonly #reading = new Set<Batch>();
  /** When each large row may next be read, and the event times of those that wait for that. */
  readonly #restsUntil = new WeakMap<MirroredKey, number>();
  readonly #resting = new Map<MirroredKey, number>();
  /** The time of the whole first listing, by which a log tells its listings apart. A row that changes later is an event. */
  #startedAt: number | undefined;

  constructor(databases: readonly WatchedDatabase[], options: MirrorOptions, clock: Clock) {
    this.databases = databases.map(({ ref, selector }, index) => ({
      ref,
      selector,
      index,
      keys: new Map(),
      listings: 0,
    }));
    this.#options = options;
    this.#clock = clock;
    // A key is never in two reads at once: the marks of the first would be lost.
    this.#queue = new ReadQueue(databases.length, ({ flags }) => !(flags & READING));
  }

  markEvent(database: MirroredDatabase, redisKey: string, event: string): void {
    let marks = marksOf(event, event === 'set' && database.selector.namesExactly(redisKey));
    if (!marks) return;
    this.#startedAt ??= this.#clock.date();
    const key =
      database.keys.get(redisKey) ?? (database.selector.matches(redisKey) && this.#add(database, redisKey));
    if (!key) return;
    this.listener?.event(key, marks);
    if (marks & REMOVED && key.flags & WRITTEN) marks |= CAME_AND_WENT;
    if (!this.primed && !this.#options.initial) marks |= EARLY;
    key.flags |= marks;
    if (!(key.flags & QUEUED)) this.#enqueue(key, this.#clock.date());
  }

  beginListing(database: MirroredDatabase): void {
    database.listings++;
    this.#startedAt ??= this.#clock.date();
  }

  markListed(database: MirroredDatabase, redisKeys: readonly string[]): void {
    for (const redisKey of redisKeys) this.#list(database.keys.get(redisKey) ?? this.#add(database, redisKey));
  }

  /** Marks the known keys that the listing missed. They are read too: only a read can prove a DEL. */
  endListing(database: MirroredDatabase): void {
    for (const key of database.keys.values()) this.#list(key);
  }

  /** After the selectors have changed their minds. A listing must follow. */
  markUnselected(): void {
    for (const { keys, selector } of this.databases)
      for (const key of keys.values()) if (!selector.matches(key.redisKey)) key.flags |= UNSELECTED;
  }

  #list(key: MirroredKey): void {
    if (key.listing === key.database.listings) return;
    key.listing = key.database.listings;
    if (!(key.flags & QUEUED)) this.#enqueue(key, 0);
  }

  #add(database: MirroredDatabase, redisKey: string): MirroredKey {
    const key = { database, redisKey, known: undefined, flags: 0, taken: 0, listing: 0 };
    database.keys.set(redisKey, key);
    return key;
  }

  #enqueue(key: MirroredKey, time: number): void {
    key.flags |= QUEUED;
    this.#queue.add(key.database.index, key, time);
  }

  #isResting(key: MirroredKey): boolean {
    return (this.#restsUntil.get(key) ?? 0) > this.#clock.now();
  }

  /** Queues the large rows that have rested enough, or with `hurry`, all of them. */
  wakeLargeRows(hurry: boolean): void {
    for (const [key, time] of this.#resting) {
      if (!hurry && this.#isResting(key)) continue;
      this.#resting.delete(key);
      this.#enqueue(key, time);
    }
  }

  /** Gives a test of whether every key that is queued now has been read. */
  checkpoint(): () => boolean {
    return this.#queue.checkpoint();
  }

  get canTake(): boolean {
    return this.#queue.canTake;
  }

  /** Takes the oldest marks. They are cleared before the read, so a write during it marks the key again. */
  take(limit: number, { eventsOnly, hurry }: { eventsOnly: boolean; hurry: boolean }): Batch {
    const batch: Batch = { keys: [], times: [], skipped: [] };
    this.#queue.take(limit, this.#clock.date(), (key, time) => {
      if (eventsOnly && !(key.flags & MARKS)) {
        key.flags &= ~QUEUED;
        batch.skipped.push(key);
      } else if (key.flags & IS_LARGE && !hurry && this.#isResting(key)) {
        this.#resting.set(key, time);
        batch.skipped.push(key);
      } else {
        key.taken = key.flags & MARKS;
        key.flags = (key.flags & ~(MARKS | QUEUED)) | READING;
        batch.keys.push(key);
        batch.times.push(time);
      }
    });
    this.#reading.add(batch);
    return batch;
  }

  #finish(batch: Batch): void {
    this.#reading.delete(batch);
    for (const { database } of batch.skipped) this.#queue.finish(database.index);
    for (const key of batch.keys) {
      this.#queue.finish(key.database.index);
      key.flags &= ~READING;
      key.taken = 0;
      if (!key.known && !(key.flags & QUEUED)) key.database.keys.delete(key.redisKey);
    }
  }

  /** After a failed read, which says nothing about its rows. The marks are put back. */
  abandonReads(): void {
    this.#startedAt = undefined;
    for (const batch of this.#reading) {
      for (const [i, key] of batch.keys.entries()) {
        key.flags |= key.taken;
        if (!(key.flags & QUEUED)) this.#enqueue(key, batch.times[i]);
      }
      this.#finish(batch);
    }
  }

  /** Records what was read, and gives the changes to report. Batches must come in the order of taking. */
  apply(batch: Batch, contents: readonly Content[]): Change[] {
    const changes: Change[] = [];
    const date = this.#clock.date();
    for (let i = 0; i < contents.length; i++)
      this.#record(batch.keys[i], contents[i], batch.times[i] || date, changes);
    this.#finish(batch);
    return changes;
  }

  #record(key: MirroredKey, content: Content, time: number, changes: Change[]): void {
    const { known, redisKey, flags, taken, database } = key;
    const isString = content !== undefined && 'string' in content;
    const wasString = (flags & IS_STRING) !== 0;
    const row = isString ? content.string : content;
    this.listener?.read(key, row);
    if (flags & UNSELECTED && row && !database.selector.matches(redisKey)) {
      key.known = undefined;
      if (known)
        changes.push({
          ...changeOf(database.ref, redisKey, undefined, unpackRow(known), time, 'resync'),
          isLetGo: true,
        });
      return;
    }
    key.known = row && packRow(row);
    key.flags = (flags & ~IS_STRING) | (isString ? IS_STRING : 0);
    if (row) this.#restIfLarge(key, row);
    const retyped = known && row && isString !== wasString;
    if (!taken && !retyped && key.known === known) return;
    const cause: Cause = taken ? 'event' : this.primed || known ? 'resync' : 'initial';
    if (cause === 'initial' && !this.#options.initial) {
      key.flags |= UNREPORTED;
      return;
    }

    const prev = known ? unpackRow(known) : undefined;
    const decision = decide(prev, taken | (flags & UNREPORTED) | (retyped ? REMOVED : 0), row, this.#options);
    if (decision === 'nothing') return;
    key.flags &= ~UNREPORTED;
    // Events that arrived during the read tell of the row that is now reported gone.
    if (decision === 'deleted') key.flags &= ~(WRITTEN | CAME_AND_WENT | EARLY);
    if (decision === 'deleted' || decision === 'replaced') {
      const change = changeOf(database.ref, redisKey, undefined, prev, time, cause);
      changes.push(wasString ? asStringChange(change) : change);
    }
    if (!row) return;
    const change = changeOf(
      database.ref,
      redisKey,
      row,
      decision === 'changed' ? prev : undefined,
      cause === 'initial' ? (this.#startedAt ?? time) : time,
      cause,
    );
    changes.push(isString ? asStringChange(change) : change);
  }

  #restIfLarge(key: MirroredKey, row: Row): void {
    const restMs = (row.length / 2) * REST_MS_PER_FIELD + (key.known?.length ?? 0) * REST_MS_PER_CHARACTER;
    if (restMs < MIN_REST_MS) return;
    key.flags |= IS_LARGE;
    this.#restsUntil.set(key, this.#clock.now() + restMs);
  }
}
