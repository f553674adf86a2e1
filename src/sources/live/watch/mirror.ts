// The dirty-key design. An event or a listing only marks its key. Marked keys are read in batches and
// compared with the row last reported, so memory follows the number of keys, never the number of events.
import { type Cause, type Change, changeOf } from '../../../model/change.js';
import type { DatabaseRef } from '../../../model/database-ref.js';
import { looksSame, type PackedRow, packRow, type Row, unpackRow } from '../../../model/row.js';
import type { Selector } from '../../../model/selector.js';

const QUEUED = 1;
const READING = 2;
/** An event marked the key, not only a listing. */
const EVENT = 4;
/** An event showed that the key was a hash. */
const WRITTEN = 8;
const REMOVED = 16;
const CAME_AND_WENT = 32;
/** The event came during a silent first listing, which may already have swallowed its effect. */
const EARLY = 64;
/** The row was learned in silence and has never been reported. */
const UNREPORTED = 128;
const MARKS = EVENT | WRITTEN | REMOVED | CAME_AND_WENT | EARLY;

/** What an event says about its key, or undefined if the key's content cannot have changed. */
function marksOf(event: string): number | undefined {
  switch (event) {
    case 'hset':
    case 'hincrby':
    case 'hincrbyfloat':
      return EVENT | WRITTEN;
    case 'del':
    case 'expired':
    case 'evicted':
    case 'rename_from':
    case 'move_from':
    case 'set':
      return EVENT | REMOVED;
    // Our own read of a missing key causes a keymiss, which would loop.
    case 'keymiss':
    case 'new':
    case 'expire':
    case 'persist':
      return undefined;
    default:
      return event.endsWith('store') && event !== 'restore' ? EVENT | REMOVED : EVENT;
  }
}

/** The selected part of one database. */
export class Space {
  readonly entries = new Map<string, Entry>();
  readonly ref: DatabaseRef;
  readonly selector: Selector;

  constructor(ref: DatabaseRef, selector: Selector) {
    this.ref = ref;
    this.selector = selector;
  }
}

export interface Entry {
  readonly space: Space;
  readonly redisKey: string;
  known: PackedRow | undefined;
  flags: number;
  /** The last listing that saw the key. */
  listing: number;
}

/** Entries that are being read, with the marks that they had when taken. */
export interface Batch {
  readonly entries: Entry[];
  readonly marks: number[];
  readonly times: number[];
}

export interface MirrorOptions {
  readonly initial: boolean;
  readonly unchanged: boolean;
  readonly raw: boolean;
}

/** The rows last reported and the keys to read again, for the databases of one server. Does no I/O. */
export class Mirror {
  readonly spaces: readonly Space[];
  /** Whether the first listing has been completed. */
  primed = false;
  /** Counts of entries ever queued and ever read. A caller waits for the second to reach the first. */
  queuedCount = 0;
  settledCount = 0;
  readonly #options: MirrorOptions;
  readonly #reading = new Set<Batch>();
  #queue: Entry[] = [];
  #times: number[] = [];
  #head = 0;
  #listing = 0;

  constructor(spaces: readonly Space[], options: MirrorOptions) {
    this.spaces = spaces;
    this.#options = options;
  }

  markEvent(space: Space, redisKey: string, event: string): void {
    let marks = marksOf(event);
    if (marks === undefined) return;
    const entry =
      space.entries.get(redisKey) ?? (space.selector.matches(redisKey) && this.#add(space, redisKey));
    if (!entry) return;
    if (marks & REMOVED && entry.flags & WRITTEN) marks |= CAME_AND_WENT;
    if (!this.primed && !this.#options.initial) marks |= EARLY;
    entry.flags |= marks;
    if (!(entry.flags & QUEUED)) this.#enqueue(entry, Date.now());
  }

  beginListing(): void {
    this.#listing++;
  }

  markListed(space: Space, redisKeys: readonly string[]): void {
    for (const redisKey of redisKeys) this.#list(space.entries.get(redisKey) ?? this.#add(space, redisKey));
  }

  /** Marks the known keys that the listing missed. They are read too: only a read can prove a DEL. */
  endListing(): void {
    for (const { entries } of this.spaces) for (const entry of entries.values()) this.#list(entry);
  }

  #list(entry: Entry): void {
    if (entry.listing === this.#listing) return;
    entry.listing = this.#listing;
    if (!(entry.flags & QUEUED)) this.#enqueue(entry, 0);
  }

  #add(space: Space, redisKey: string): Entry {
    const entry = { space, redisKey, known: undefined, flags: 0, listing: 0 };
    space.entries.set(redisKey, entry);
    return entry;
  }

  #enqueue(entry: Entry, time: number): void {
    entry.flags |= QUEUED;
    this.#queue.push(entry);
    this.#times.push(time);
    this.queuedCount++;
  }

  /** A key is never in two reads at once, or the older reply could be applied last. */
  get canTake(): boolean {
    return this.#head < this.#queue.length && !(this.#queue[this.#head].flags & READING);
  }

  /** Takes the oldest marks. They are cleared before the read, so a write during it marks the key again. */
  take(limit: number, eventsOnly: boolean): Batch {
    const batch: Batch = { entries: [], marks: [], times: [] };
    for (; this.canTake && batch.entries.length < limit; this.#head++) {
      const entry = this.#queue[this.#head];
      const marks = entry.flags & MARKS;
      entry.flags &= ~(MARKS | QUEUED);
      if (eventsOnly && !marks) {
        this.settledCount++;
        continue;
      }
      entry.flags |= READING;
      batch.entries.push(entry);
      batch.marks.push(marks);
      batch.times.push(this.#times[this.#head]);
    }
    if (this.#head * 2 >= this.#queue.length) {
      this.#queue = this.#queue.slice(this.#head);
      this.#times = this.#times.slice(this.#head);
      this.#head = 0;
    }
    this.#reading.add(batch);
    return batch;
  }

  /** After a failed read, which says nothing about its rows. The marks are put back. */
  abandonReads(): void {
    for (const { entries, marks, times } of this.#reading) {
      for (const [i, entry] of entries.entries()) {
        entry.flags = (entry.flags & ~READING) | marks[i];
        if (!(entry.flags & QUEUED)) this.#enqueue(entry, times[i]);
      }
      this.settledCount += entries.length;
    }
    this.#reading.clear();
  }

  /** Records what was read, and gives the changes to report. */
  apply(batch: Batch, rows: readonly (Row | undefined)[]): Change[] {
    const changes: Change[] = [];
    const now = Date.now();
    for (let i = 0; i < rows.length; i++) {
      const entry = batch.entries[i];
      this.#settle(entry, batch.marks[i], rows[i], batch.times[i] || now, changes);
      entry.flags &= ~READING;
      if (!entry.known && !(entry.flags & QUEUED)) entry.space.entries.delete(entry.redisKey);
    }
    this.#reading.delete(batch);
    this.settledCount += rows.length;
    return changes;
  }

  #settle(entry: Entry, marks: number, row: Row | undefined, time: number, changes: Change[]): void {
    const { known, redisKey } = entry;
    const { ref } = entry.space;
    const cause: Cause = marks ? 'event' : this.primed || known ? 'resync' : 'initial';
    const packed = row && packRow(row);
    const unreported = entry.flags & UNREPORTED;
    if (!marks && packed === known) return;
    entry.known = packed;
    if (cause === 'initial' && !this.#options.initial) {
      entry.flags |= UNREPORTED;
      return;
    }

    let prev = known ? unpackRow(known) : undefined;
    const existed = prev || marks & CAME_AND_WENT || marks & EARLY;
    const deleted = row ? marks & REMOVED && existed : prev || marks & WRITTEN || (marks & REMOVED && existed);
    if (deleted) {
      changes.push(changeOf(ref, redisKey, undefined, prev, time, cause));
      prev = undefined;
      // Events that arrived during the read tell of the row just reported gone.
      if (!row) entry.flags &= ~(WRITTEN | CAME_AND_WENT | EARLY);
    }
    if (prev && looksSame(prev, row, this.#options.raw)) {
      if (marks & EARLY && unreported) prev = undefined;
      else if (!(marks && this.#options.unchanged)) return;
    }
    entry.flags &= ~UNREPORTED;
    if (row) changes.push(changeOf(ref, redisKey, row, prev, time, cause));
  }
}
