import type { Catalog } from '../../model/catalog.js';
import type { Change } from '../../model/change.js';
import type { DatabaseRef } from '../../model/database-ref.js';
import type { Row } from '../../model/row.js';
import type { Selector } from '../../model/selector.js';
import type { Store } from '../../swss/source.js';
import type { StoreWriter } from '../../swss/store-writer.js';
import { listRowKeys, listRows } from './listing.js';
import { LiveChannels } from './live-channels.js';
import { countPending } from './pending.js';
import { Connection, type Keyspace } from './redis/connection.js';
import type { Instance } from './redis/instance.js';
import { readRows, rowOf } from './redis/read.js';
import { LiveWriter } from './write/live-writer.js';

/** One database of a Redis server. */
export class LiveStore implements Store {
  readonly ref: DatabaseRef;
  readonly instance: Instance;
  readonly writer: StoreWriter;
  readonly channels: LiveChannels;
  readonly #signal: AbortSignal | undefined;
  #opening: Promise<Keyspace> | undefined;

  /** `signal` gives up connecting. */
  constructor(ref: DatabaseRef, instance: Instance, catalog: Catalog, signal: AbortSignal | undefined) {
    this.ref = ref;
    this.instance = instance;
    this.writer = new LiveWriter(ref, () => this.keyspace());
    this.channels = new LiveChannels(instance, catalog, signal);
    this.#signal = signal;
  }

  /** An open connection with this database selected. One that has closed is replaced. */
  async keyspace(): Promise<Keyspace> {
    const opening = (this.#opening ??= this.#open());
    const keyspace = await opening;
    if (keyspace.connection.isOpen) return keyspace;
    if (this.#opening === opening) this.#opening = undefined;
    return this.keyspace();
  }

  async #open(): Promise<Keyspace> {
    try {
      const connection = await Connection.open(this.instance, 'client', this.#signal);
      await connection.select(this.ref.id);
      return { connection, id: this.ref.id };
    } catch (error) {
      this.#opening = undefined;
      throw error;
    }
  }

  async *keys(selector: Selector): AsyncGenerator<string[]> {
    yield* listRowKeys(await this.keyspace(), selector);
  }

  async *list(selector: Selector, { withTtl = false } = {}): AsyncGenerator<Change[]> {
    yield* listRows(await this.keyspace(), this.ref, selector, withTtl);
  }

  async get(redisKey: string): Promise<Row | undefined> {
    return rowOf((await readRows(await this.keyspace(), [redisKey]))[0]);
  }

  async pending(selector: Selector): Promise<Map<string, number>> {
    return countPending(await this.keyspace(), this.ref, selector);
  }

  /** Closes the connection until it is next needed. */
  async disconnect(): Promise<void> {
    this.channels.disconnect();
    (await this.#opening?.catch(() => {}))?.connection.close();
  }
}
