import { inBackground } from '../../../support/async.js';
import { fromBytesAt } from '../../../support/bytes.js';
import { wrongType } from '../../../swss/source.js';
import { readNamedString, selectedKeys } from '../listing.js';
import { Connection } from '../redis/connection.js';
import { unlessDenied } from '../redis/failures.js';
import type { Instance } from '../redis/instance.js';
import { batchSize, readRows, readWindow, rowOf } from '../redis/read.js';
import { OTHER_TYPE } from '../redis/read-script.js';
import { readSnapshot } from '../redis/snapshot.js';
import { Subscriber } from '../redis/subscription.js';
import { Monitor } from './monitor.js';
import type {
  Content,
  Finding,
  ServerListener,
  Snapshot,
  SnapshotPart,
  WatchedDatabase,
  WatchedServer,
} from './watched-server.js';

const CHANNEL_START = '__keyspace@';
/** Nearly every event is this one, and comparing its bytes is quicker than decoding them. */
const HSET = Buffer.from('hset').readUInt32BE();
/** A rescan makes up for dropped events, so they are not waited for long. */
const MAX_LAG_MS = 1000;
/** When reads queue for this long, a new event would wait as long behind them. */
const SLOW_READ_MS = 400;

function patternsOf({ ref, selector }: WatchedDatabase): string[] {
  return selector.eventPatterns.map((pattern) => `${CHANNEL_START}${ref.id}__:${pattern}`);
}

/** A subscriber and a reader on one Redis server. They fail together. */
export class RedisServer implements WatchedServer {
  readonly monitor: Monitor;
  readonly #reader: Connection;
  readonly #subscriber: Subscriber;
  #isListening = true;
  #lastReadMs = 0;

  private constructor(reader: Connection, subscriber: Subscriber) {
    this.#reader = reader;
    this.#subscriber = subscriber;
    this.monitor = new Monitor(reader);
  }

  static async open(instance: Instance, signal: AbortSignal): Promise<RedisServer> {
    const reader = Connection.open(instance, 'reader', signal);
    const subscriber = Subscriber.open(instance, { signal, maxLagMs: MAX_LAG_MS, inspector: () => reader });
    try {
      return new RedisServer(...(await Promise.all([reader, subscriber])));
    } catch (error) {
      for (const opening of [reader, subscriber]) void inBackground(opening.then((opened) => opened.close()));
      throw error;
    }
  }

  get readWindow(): number {
    return this.#lastReadMs > SLOW_READ_MS + 4 * this.#reader.roundTripMs ? 1 : readWindow(this.#reader);
  }

  get batchSize(): number {
    return batchSize(this.#reader);
  }

  get isBehind(): boolean {
    return this.#subscriber.isBehind;
  }

  get needsRescans(): boolean {
    return this.monitor.needsRescans;
  }

  get readingMs(): number {
    return this.monitor.readingMs;
  }

  get mode(): string | undefined {
    return this.monitor.mode;
  }

  async start(databases: readonly WatchedDatabase[], listener: ServerListener): Promise<void> {
    for (const connection of [this.#reader, this.#subscriber.connection])
      connection.onFailure((error) => listener.failed(error));
    this.#subscriber.onMessage((channel, event, pattern) => {
      if (!event) return listener.flushed();
      if (pattern === undefined) return;
      let id = 0;
      let at = CHANNEL_START.length;
      for (; channel[at] <= 0x39; at++) id = id * 10 + channel[at] - 0x30;
      listener.event(
        id,
        fromBytesAt(channel, at + '__:'.length),
        event.length === 4 && event.readUInt32BE() === HSET ? 'hset' : event.toString(),
      );
    });
    const abilities = this.#subscriber.followKeyspace(databases.flatMap(patternsOf));
    const selected = databases.map(({ ref }) => this.#reader.select(ref.id));
    await Promise.all([...selected, this.monitor.start(abilities)]);
  }

  async subscribe(database: WatchedDatabase): Promise<void> {
    await this.#tellSubscriber('PSUBSCRIBE', patternsOf(database));
  }

  async unsubscribe(database: WatchedDatabase): Promise<void> {
    await this.#tellSubscriber('PUNSUBSCRIBE', patternsOf(database));
  }

  async catchUp(): Promise<void> {
    // Any reply will do, even a refusal: it comes after the events.
    await unlessDenied(this.#tellSubscriber('PING', []));
  }

  async #tellSubscriber(command: string, args: readonly string[]): Promise<void> {
    await this.#subscriber.connection.callWith(command, args).catch((error: unknown) => {
      if (this.#isListening) throw error;
    });
  }

  keys({ ref, selector }: WatchedDatabase): AsyncIterable<readonly string[]> {
    return selectedKeys({ connection: this.#reader, id: ref.id }, selector);
  }

  async read(database: WatchedDatabase, keys: readonly string[]): Promise<Content[]> {
    const { ref, selector } = database;
    const keyspace = { connection: this.#reader, id: ref.id };
    const sentAt = performance.now();
    const readings = await readRows(keyspace, keys);
    this.#lastReadMs = performance.now() - sentAt;
    const contents: Content[] = readings.map(rowOf);
    for (let i = 0; i < keys.length; i++) {
      if (readings[i] !== OTHER_TYPE || !selector.namesExactly(keys[i])) continue;
      const string = await readNamedString(keyspace, ref, keys[i]);
      contents[i] = string ? { string } : (await this.read(database, [keys[i]]))[0];
    }
    return contents;
  }

  async snapshot(parts: readonly SnapshotPart[], fields: readonly string[]): Promise<Snapshot | undefined> {
    const requests = parts.map(({ ref, selector, keys }) => ({
      id: ref.id,
      pattern: selector.scanPattern,
      keys,
    }));
    const replies = await readSnapshot(this.#reader, requests, fields);
    return replies?.map((items, i) => {
      const { ref, selector } = parts[i];
      const rows: Snapshot[number] = new Map();
      for (const [redisKey, type, ...row] of items) {
        if (!selector.matches(redisKey)) continue;
        const isRow = type === 'hash' || (type !== 'none' && selector.namesExactly(redisKey));
        if (isRow && type !== 'hash' && type !== 'string') throw wrongType(redisKey, type, ref);
        rows.set(redisKey, isRow ? row : undefined);
      }
      return rows;
    });
  }

  check(): Promise<Finding | undefined> {
    return this.monitor.check();
  }

  stopListening(): void {
    this.#isListening = false;
    this.#subscriber.close();
  }

  close(): void {
    this.#reader.close();
    this.#subscriber.close();
  }
}
