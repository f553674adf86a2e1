import type { Change } from '../../../model/change.js';
import type { Row } from '../../../model/row.js';
import { inBackground, pause } from '../../../support/async.js';
import { fromBytesAt } from '../../../support/bytes.js';
import { groupBy } from '../../../support/collections.js';
import type { ConditionVariable } from '../../../support/condition-variable.js';
import { selectedKeys } from '../listing.js';
import { Connection } from '../redis/connection.js';
import { unlessDenied } from '../redis/failures.js';
import type { Instance } from '../redis/instance.js';
import { batchSize, readRows, rowOf } from '../redis/read.js';
import { catchUp, openSubscriber, trackFlushes } from '../redis/subscription.js';
import type { Batch, Mirror, Space } from './mirror.js';
import { Monitor } from './monitor.js';

const CHANNEL_START = '__keyspace@';
const CHECK_INTERVAL_MS = 500;
const READS_AT_ONCE = 6;
/** A paced rescan rests this many times as long as it works, and a second between rounds. */
const REST_FACTOR = 20;
const MAX_REST_MS = 2000;
const RESCAN_GAP_MS = 1000;

/** Where a session sends what it learns. */
export interface SessionSink {
  readonly wakeup: ConditionVariable;
  /** False while the reader is behind. Only reads wait for it; events are always taken. */
  hasRoom(): boolean;
  changes(changes: Change[]): void;
  /** Changes may have been missed, and a listing is on its way. */
  gap(reason: string): void;
  synced(): void;
  mode(mode: string | undefined): void;
}

/** A subscriber and a reader on one server, from connecting until either fails. They fail together. */
export class Session {
  readonly #mirror: Mirror;
  readonly #sink: SessionSink;
  readonly #reader: Connection;
  readonly #subscriber: Connection;
  readonly #ended = new AbortController();
  readonly #signal: AbortSignal = this.#ended.signal;
  #monitor!: Monitor;
  #listingWanted = true;
  #rescanWanted = false;
  #inSync = false;
  #draining = false;

  private constructor(mirror: Mirror, sink: SessionSink, reader: Connection, subscriber: Connection) {
    this.#mirror = mirror;
    this.#sink = sink;
    this.#reader = reader;
    this.#subscriber = subscriber;
    for (const connection of [reader, subscriber]) connection.onFailure((error) => this.end(error));
  }

  static async open(
    instance: Instance,
    mirror: Mirror,
    sink: SessionSink,
    signal: AbortSignal,
  ): Promise<Session> {
    const reader = await Connection.open(instance, 'reader', signal);
    try {
      return new Session(mirror, sink, reader, await openSubscriber(instance, signal));
    } catch (error) {
      reader.close();
      throw error;
    }
  }

  /** Subscribes, and waits for the acknowledgement: only then may the listing start. */
  async subscribe(): Promise<Monitor> {
    const { spaces } = this.#mirror;
    for (const { ref } of spaces) await this.#reader.select(ref.id);
    const byId = new Map(spaces.map((space) => [space.ref.id, space]));
    this.#subscriber.onMessage((channel, event, pattern) => {
      if (!event) this.#resync('a database was flushed');
      else if (pattern !== undefined) this.#onEvent(byId, channel, event);
    });
    const tracking = await trackFlushes(this.#subscriber);
    const patterns = spaces.flatMap(({ ref, selector }) =>
      selector.eventPatterns.map((pattern) => `${CHANNEL_START}${ref.id}__:${pattern}`),
    );
    const subscribed = (await unlessDenied(this.#subscriber.callWith('PSUBSCRIBE', patterns))) !== undefined;
    this.#monitor = new Monitor(this.#reader, { subscribed, tracking });
    await this.#monitor.start();
    return this.#monitor;
  }

  #onEvent(spaces: ReadonlyMap<number, Space>, channel: Buffer, event: Buffer): void {
    let id = 0;
    let at = CHANNEL_START.length;
    for (; channel[at] <= 0x39; at++) id = id * 10 + channel[at] - 0x30;
    const space = spaces.get(id);
    if (space) this.#mirror.markEvent(space, fromBytesAt(channel, at + '__:'.length), event.toString());
    this.#sink.wakeup.notifyAll();
  }

  /** Throws the reason when the session ends. */
  async run(): Promise<void> {
    const tasks = [this.#readMarked(), this.#listWhenNeeded(), this.#checkRegularly()];
    await Promise.all(tasks.map((task) => task.catch((error: unknown) => this.end(error))));
    this.#signal.throwIfAborted();
  }

  end(reason: unknown): void {
    if (this.#signal.aborted) return;
    this.#ended.abort(reason);
    this.#reader.close();
    this.#subscriber.close();
    this.#mirror.abandonReads();
    this.#sink.wakeup.notifyAll();
  }

  #until(condition: () => boolean): Promise<void> {
    return this.#sink.wakeup.until(condition, this.#signal);
  }

  /** Resolves once every key that is marked now has been read and reported. */
  #settled(): Promise<void> {
    const target = this.#mirror.queuedCount;
    this.#sink.wakeup.notifyAll();
    return this.#until(() => this.#mirror.settledCount >= target);
  }

  async #readMarked(): Promise<void> {
    const mirror = this.#mirror;
    let underWay = 0;
    let previous: Promise<void> = Promise.resolve();
    for (;;) {
      await this.#until(() => underWay < READS_AT_ONCE && mirror.canTake && this.#sink.hasRoom());
      const batch = mirror.take(batchSize(this.#reader), this.#draining);
      const reading = inBackground(this.#read(batch));
      underWay++;
      // Chained, so that changes are reported in the order of their events.
      previous = previous
        .then(async () => {
          const rows = await reading;
          this.#signal.throwIfAborted();
          underWay--;
          this.#sink.changes(mirror.apply(batch, rows));
        })
        .catch((error: unknown) => this.end(error));
    }
  }

  async #read({ entries }: Batch): Promise<(Row | undefined)[]> {
    const rows = entries.map((): Row | undefined => undefined);
    const bySpace = groupBy(entries.keys(), (i) => entries[i].space);
    const reads = Array.from(bySpace, async ([{ ref }, indexes]) => {
      const keys = indexes.map((i) => entries[i].redisKey);
      const readings = await readRows({ connection: this.#reader, id: ref.id }, keys);
      for (let i = 0; i < indexes.length; i++) rows[indexes[i]] = rowOf(readings[i]);
    });
    await Promise.all(reads);
    return rows;
  }

  #resync(reason: string): void {
    this.#listingWanted = true;
    this.#inSync = false;
    this.#sink.gap(reason);
    this.#sink.wakeup.notifyAll();
  }

  async #listWhenNeeded(): Promise<void> {
    for (;;) {
      const paced = !this.#listingWanted;
      this.#listingWanted = this.#rescanWanted = false;
      await this.#list(paced);
      if (!paced) await this.#confirmSync();
      await this.#rest(RESCAN_GAP_MS);
      await this.#until(() => this.#listingWanted || this.#rescanWanted || this.#monitor.needsRescans);
      await this.#until(() => !this.#draining && this.#sink.hasRoom());
    }
  }

  /** The first load, a resync and a rescan are all this one operation. */
  async #list(paced: boolean): Promise<void> {
    const mirror = this.#mirror;
    mirror.beginListing();
    let started = performance.now();
    for (const space of mirror.spaces) {
      for await (const keys of selectedKeys({ connection: this.#reader, id: space.ref.id }, space.selector)) {
        if (this.#draining || (paced && this.#listingWanted)) return;
        mirror.markListed(space, keys);
        this.#sink.wakeup.notifyAll();
        if (!paced) continue;
        await this.#settled();
        await this.#rest(Math.min((performance.now() - started) * REST_FACTOR, MAX_REST_MS));
        started = performance.now();
      }
    }
    mirror.endListing();
    await this.#settled();
  }

  async #rest(ms: number): Promise<void> {
    await this.#sink.wakeup.within(ms, () => this.#listingWanted, this.#signal);
  }

  async #confirmSync(): Promise<void> {
    await catchUp(this.#subscriber);
    await this.#settled();
    if (this.#listingWanted || this.#draining) return;
    this.#mirror.primed = this.#inSync = true;
    this.#sink.mode(this.#monitor.mode);
    this.#sink.synced();
  }

  async #checkRegularly(): Promise<void> {
    for (;;) {
      await pause(CHECK_INTERVAL_MS, this.#signal);
      await this.#check();
    }
  }

  async #check(): Promise<void> {
    const finding = await this.#monitor.check();
    if (finding?.action === 'resync') this.#resync(finding.reason);
    else if (finding) {
      this.#rescanWanted = true;
      this.#sink.wakeup.notifyAll();
    }
    if (this.#inSync) this.#sink.mode(this.#monitor.mode);
  }

  /** Resolves once everything that was written before the call has been reported. */
  async catchUp(): Promise<void> {
    await Promise.all([catchUp(this.#subscriber), this.#check()]);
    if (this.#monitor.needsRescans) {
      this.#listingWanted = true;
      this.#inSync = false;
      this.#sink.wakeup.notifyAll();
    }
    await this.#until(() => this.#inSync);
    await this.#settled();
  }

  /** Stops listing and listening, and resolves once the events already received have been reported. */
  async drain(): Promise<void> {
    this.#draining = true;
    this.#subscriber.close();
    await this.#settled();
  }
}
