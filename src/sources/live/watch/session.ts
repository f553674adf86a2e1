import type { Change } from '../../../model/change.js';
import { inBackground } from '../../../support/async.js';
import { groupBy } from '../../../support/collections.js';
import type { ConditionVariable } from '../../../support/condition-variable.js';
import { started } from '../../../support/started.js';
import type { Clock } from './clock.js';
import type { Batch, Mirror, MirroredDatabase } from './mirror.js';
import type { Traffic } from './traffic.js';
import type { Content, WatchedServer } from './watched-server.js';

const CHECK_INTERVAL_MS = 500;
/** A paced rescan rests this many times as long as it works, and a second between rounds. */
const REST_FACTOR = 20;
const MAX_REST_MS = 2000;
const RESCAN_GAP_MS = 1000;
/** A mere doubt waits this many times as long as the last listing took the server. */
const DOUBT_FACTOR = 1500;
const SAMPLE_MS = 200;
const AFTER_CALM_SAMPLE_MS = 400;
const AFTER_BUSY_SAMPLE_MS = 3000;

/**
 * - `syncing`: changes may have been missed, and a listing is under way.
 * - `following`: the reported rows are right, but for the marked keys.
 * - `draining`: only the events that have already come are still read.
 */
type Phase = 'syncing' | 'following' | 'draining' | 'ended';

type Pages = AsyncIterable<readonly string[]>;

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

export interface SessionParts {
  readonly server: WatchedServer;
  readonly mirror: Mirror;
  readonly traffic: Traffic;
  readonly clock: Clock;
  readonly sink: SessionSink;
}

/** Keeps a mirror up to date, from connecting until a connection fails. */
export class Session {
  /** Counts the times that events were found, or feared, to have been missed. */
  lapses = 0;
  readonly #server: WatchedServer;
  readonly #mirror: Mirror;
  readonly #traffic: Traffic;
  readonly #clock: Clock;
  readonly #sink: SessionSink;
  readonly #ended = new AbortController();
  #phase: Phase = 'syncing';
  /** The databases that must be listed at full speed, and the counts of such listings. */
  readonly #toList: Set<MirroredDatabase>;
  #listingsBegun = 0;
  #listingsDone = 0;
  /** Counts of the doubts ever raised, and of those that a listing has answered. */
  #doubts = 0;
  #doubtsAnswered = 0;
  /** How many callers wait for every marked key, so that large rows may not rest. */
  #hurried = 0;

  constructor({ server, mirror, traffic, clock, sink }: SessionParts) {
    this.#server = server;
    this.#mirror = mirror;
    this.#traffic = traffic;
    this.#clock = clock;
    this.#sink = sink;
    this.#toList = new Set(mirror.databases);
  }

  /** Only once this has resolved may the listing start. */
  async subscribe(): Promise<void> {
    const { databases } = this.#mirror;
    const { busy } = this.#traffic;
    const byId = new Map(databases.map((database) => [database.ref.id, database]));
    await this.#server.start(
      databases.filter((database) => !busy.has(database)),
      {
        event: (id, redisKey, event) => {
          const database = byId.get(id);
          if (!database) return;
          this.#traffic.count(database.index);
          if (busy.size > 0 && busy.has(database)) return;
          this.#mirror.markEvent(database, redisKey, event);
          this.#sink.wakeup.notifyAll();
        },
        flushed: () => this.#resync('a database was flushed'),
        failed: (error) => this.end(error),
      },
    );
  }

  /** Throws the reason when the session ends. */
  async run(): Promise<void> {
    const busy = this.#mirror.databases.filter((database) => this.#traffic.busy.has(database));
    const tasks = [
      this.#readMarked(),
      this.#listWhenNeeded(),
      this.#checkRegularly(),
      ...busy.map((database) => this.#resubscribeWhenCalm(database)),
    ];
    await Promise.all(tasks.map((task) => task.catch((error: unknown) => this.end(error))));
    this.#ended.signal.throwIfAborted();
  }

  end(reason: unknown): void {
    if (this.#phase === 'ended') return;
    this.#phase = 'ended';
    this.lapses++;
    this.#ended.abort(reason);
    this.#server.close();
    this.#mirror.abandonReads();
    this.#sink.wakeup.notifyAll();
  }

  hearsEventsOf(database: MirroredDatabase): boolean {
    return !this.#server.needsRescans && !this.#traffic.busy.has(database);
  }

  /** The databases whose changes only a listing can find. */
  get #unheard(): MirroredDatabase[] {
    const doubted = this.#doubts > this.#doubtsAnswered;
    return this.#mirror.databases.filter((database) => doubted || !this.hearsEventsOf(database));
  }

  get isFollowingEvents(): boolean {
    return this.#phase === 'following' && this.#unheard.length === 0;
  }

  #until(condition: () => boolean): Promise<void> {
    return this.#sink.wakeup.until(condition, this.#ended.signal);
  }

  async #sleep(ms: number, isCutShort = (): boolean => false): Promise<void> {
    let isOver = false;
    const cancel = this.#clock.after(ms, () => {
      isOver = true;
      this.#sink.wakeup.notifyAll();
    });
    await this.#until(() => isOver || isCutShort()).finally(cancel);
  }

  /** Resolves once every key that is queued now has been read and reported. */
  #queueRead(): Promise<void> {
    this.#sink.wakeup.notifyAll();
    return this.#until(this.#mirror.checkpoint());
  }

  /** The same, with the large rows that are resting. */
  async #allRead(): Promise<void> {
    this.#hurried++;
    this.#mirror.wakeLargeRows(true);
    await this.#queueRead().finally(() => this.#hurried--);
  }

  async #readMarked(): Promise<void> {
    const [mirror, server] = [this.#mirror, this.#server];
    let underWay = 0;
    let previous: Promise<void> = Promise.resolve();
    for (;;) {
      // Events come first: they cost the server memory while they wait, and marked keys do not.
      await this.#until(
        () => underWay < (server.isBehind ? 1 : server.readWindow) && mirror.canTake && this.#sink.hasRoom(),
      );
      const batch = mirror.take(server.batchSize, {
        eventsOnly: this.#phase === 'draining',
        hurry: this.#hurried > 0,
      });
      const reading = inBackground(this.#read(batch));
      underWay++;
      // Chained, so that changes are reported in the order of their events.
      previous = previous
        .then(async () => {
          const contents = await reading;
          this.#ended.signal.throwIfAborted();
          underWay--;
          this.#sink.changes(mirror.apply(batch, contents));
          this.#sink.wakeup.notifyAll();
        })
        .catch((error: unknown) => this.end(error));
    }
  }

  async #read({ keys }: Batch): Promise<Content[]> {
    const contents = keys.map((): Content => undefined);
    const byDatabase = groupBy(keys.keys(), (i) => keys[i].database);
    const reads = Array.from(byDatabase, async ([database, indexes]) => {
      const redisKeys = indexes.map((i) => keys[i].redisKey);
      const found = await this.#server.read(database, redisKeys);
      for (let i = 0; i < indexes.length; i++) contents[indexes[i]] = found[i];
    });
    await Promise.all(reads);
    return contents;
  }

  /** Lists again at full speed, with no GAP. */
  relist(databases: readonly MirroredDatabase[] = this.#mirror.databases): void {
    for (const database of databases) this.#toList.add(database);
    this.#sink.wakeup.notifyAll();
  }

  #resync(reason: string): void {
    if (this.#phase === 'following') this.#phase = 'syncing';
    this.lapses++;
    this.#sink.gap(reason);
    this.relist();
  }

  /** The first listing, a resync and a rescan are all this one loop. */
  async #listWhenNeeded(): Promise<void> {
    const [server, clock, { databases }] = [this.#server, this.#clock, this.#mirror];
    const isAsked = (): boolean => this.#toList.size > 0;
    const isUnheard = (database: MirroredDatabase): boolean => !this.hearsEventsOf(database);
    let doubtsWaitUntil = 0;
    const isDoubtDue = (): boolean => this.#doubts > this.#doubtsAnswered && clock.now() >= doubtsWaitUntil;
    for (;;) {
      const paced = !isAsked();
      const due = databases.filter((one) => (paced ? isDoubtDue() || isUnheard(one) : this.#toList.has(one)));
      const [doubts, startedAt, readingMs] = [this.#doubts, clock.now(), server.readingMs];
      this.#toList.clear();
      if (!paced) this.#listingsBegun++;
      if (await this.#list(due, paced)) {
        if (due.length === databases.length) this.#doubtsAnswered = doubts;
        if (paced) await this.#check();
        else await this.#confirmListing();
        // The server's counters also hold other clients' reads.
        const costMs = Math.min(server.readingMs - readingMs, clock.now() - startedAt);
        if (due.length === databases.length) doubtsWaitUntil = clock.now() + costMs * DOUBT_FACTOR;
      }
      await this.#sleep(RESCAN_GAP_MS, isAsked);
      await this.#until(
        () =>
          this.#phase !== 'draining' &&
          this.#sink.hasRoom() &&
          (isAsked() || isDoubtDue() || databases.some(isUnheard)),
      );
    }
  }

  /** Says whether it got to the end. A paced listing gives way to one at full speed. */
  async #list(databases: MirroredDatabase[], paced: boolean): Promise<boolean> {
    const [mirror, { busy }] = [this.#mirror, this.#traffic];
    const givesWay = (): boolean => this.#phase === 'draining' || (paced && this.#toList.size > 0);
    let startedAt = this.#clock.now();
    const listOne = async (database: MirroredDatabase, pages: Pages | Promise<Pages>): Promise<void> => {
      mirror.beginListing(database);
      for await (const keys of await pages) {
        this.#ended.signal.throwIfAborted();
        if (givesWay()) return;
        mirror.markListed(database, keys);
        this.#sink.wakeup.notifyAll();
        if (!paced) continue;
        await this.#queueRead();
        await this.#sleep(Math.min((this.#clock.now() - startedAt) * REST_FACTOR, MAX_REST_MS), givesWay);
        startedAt = this.#clock.now();
      }
      mirror.endListing(database);
    };
    databases.sort((a, b) => Number(busy.has(a)) - Number(busy.has(b)));
    // Each first page is asked for now, so that many small databases take one round trip and not one each.
    const begun = databases.map((database) =>
      paced ? undefined : inBackground(started(this.#server.keys(database))),
    );
    for (const [i, database] of databases.entries())
      if (!givesWay()) await listOne(database, begun[i] ?? this.#server.keys(database));
    if (givesWay()) return false;
    await (paced ? this.#queueRead() : this.#allRead());
    return true;
  }

  /** A key that was written during the listing may have been missed by it, but not by its event. */
  async #confirmListing(): Promise<void> {
    await this.hearAll();
    await this.#allRead();
    this.#listingsDone++;
    this.#sink.wakeup.notifyAll();
    if (this.#phase !== 'syncing' || this.#toList.size > 0) return;
    this.#phase = 'following';
    this.#mirror.primed = true;
    this.#reportMode();
    this.#sink.synced();
  }

  #reportMode(): void {
    this.#sink.mode([this.#traffic.mode, this.#server.mode].filter(Boolean).join('; ') || undefined);
  }

  async #checkRegularly(): Promise<void> {
    for (;;) {
      await this.#sleep(CHECK_INTERVAL_MS);
      await this.#check();
      for (const database of this.#mirror.databases)
        if (!this.#server.isBehind && !this.#traffic.busy.has(database))
          this.#traffic.takeCount(database.index);
      this.#mirror.wakeLargeRows(false);
      this.#sink.wakeup.notifyAll();
    }
  }

  async #check(): Promise<void> {
    const finding = await this.#server.check();
    if (finding?.kind === 'resync') this.#resync(finding.reason);
    else if (finding) {
      this.#doubts++;
      this.lapses++;
    }
    if (this.#phase === 'following') this.#reportMode();
  }

  async #resubscribeWhenCalm(database: MirroredDatabase): Promise<void> {
    const [server, traffic] = [this.#server, this.#traffic];
    for (let calmSamples = 0; calmSamples < traffic.calmSamples; ) {
      await this.#sleep(calmSamples > 0 ? AFTER_CALM_SAMPLE_MS : AFTER_BUSY_SAMPLE_MS);
      await this.#until(() => this.#phase !== 'draining');
      traffic.takeCount(database.index);
      // The acknowledgement is not awaited first: a slow link would stretch the sample.
      const sampled = this.#sleep(SAMPLE_MS).then(() => server.unsubscribe(database));
      await Promise.all([server.subscribe(database), sampled]);
      calmSamples = traffic.isCalm((traffic.takeCount(database.index) * 1000) / SAMPLE_MS)
        ? calmSamples + 1
        : 0;
    }
    await server.subscribe(database);
    traffic.busy.delete(database);
    this.lapses++;
    this.relist([database]);
  }

  /** Resolves once every earlier write has marked its key, or asked for a listing. */
  async hearAll(): Promise<void> {
    await Promise.all([this.#server.catchUp(), this.#check()]);
  }

  /** Resolves once everything that was written before the call has been reported. */
  async catchUp(): Promise<void> {
    await this.hearAll();
    this.relist(this.#unheard);
    const listings = this.#listingsBegun + Number(this.#toList.size > 0);
    await this.#until(() => this.#phase === 'following' && this.#listingsDone >= listings);
    await this.#allRead();
  }

  /** Stops listing and listening, and resolves once the events already received have been reported. */
  async drain(): Promise<void> {
    if (this.#phase !== 'ended') this.#phase = 'draining';
    this.#server.stopListening();
    await this.#allRead();
  }
}
