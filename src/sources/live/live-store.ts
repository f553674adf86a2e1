import type { Catalog } from '../../model/catalog.js';
import type { Change } from '../../model/change.js';
import type { DatabaseRef } from '../../model/database-ref.js';
import type { Row } from '../../model/row.js';
import type { Selector } from '../../model/selector.js';
import { inBackground } from '../../support/async.js';
import { started } from '../../support/started.js';
import { EVERYTHING, type Knowledge } from '../../swss/knowledge.js';
import type { ServerStore } from '../../swss/source.js';
import type { StoreWriter } from '../../swss/write/store-writer.js';
import { listRowKeys, listRows } from './listing.js';
import { LiveChannels } from './live-channels.js';
import { countPending } from './pending.js';
import { Connection, type Keyspace } from './redis/connection.js';
import type { Instance } from './redis/instance.js';
import { readRows, rowOf } from './redis/read.js';
import { LiveWriter } from './write/live-writer.js';

interface Opening {
  /** Resolves once the greeting has been sent. Only for reads. */
  readonly early: Promise<Keyspace>;
  readonly ready: Promise<Keyspace>;
}

/** One database of a Redis server. */
export class LiveStore implements ServerStore {
  readonly ref: DatabaseRef;
  readonly instance: Instance;
  readonly writer: StoreWriter;
  readonly channels: LiveChannels;
  readonly #signal: AbortSignal | undefined;
  #opening: Opening | undefined;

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
    return this.#open().ready;
  }

  #open(): Opening {
    if (this.#opening) return this.#opening;
    const { id } = this.ref;
    let onSent!: (connection: Connection) => void;
    const sent = new Promise<Connection>((resolve) => (onSent = resolve));
    const greeted = Connection.open(this.instance, 'client', this.#signal, { id, onSent });
    const forget = (): void => (this.#opening = undefined);
    greeted.then((connection) => connection.onClose(forget), forget);
    const keyspaceOf = (opened: Promise<Connection>): Promise<Keyspace> =>
      inBackground(opened.then((connection) => ({ connection, id })));
    return (this.#opening = { early: keyspaceOf(Promise.race([sent, greeted])), ready: keyspaceOf(greeted) });
  }

  /** A first read travels with the greeting. If that route turns out to be closed, it runs again on the next. */
  async #read<T>(read: (keyspace: Keyspace) => Promise<T>): Promise<T> {
    const { early, ready } = this.#open();
    const tried = await early;
    try {
      // A read that has nothing to ask must not hide a failed greeting.
      const [result] = await Promise.all([read(tried), ready]);
      return result;
    } catch (error) {
      const reached = await ready;
      if (reached.connection === tried.connection) throw error;
      return read(reached);
    }
  }

  async *#readPages<T>(read: (keyspace: Keyspace) => AsyncGenerator<T>): AsyncGenerator<T> {
    yield* await this.#read((keyspace) => started(read(keyspace)));
  }

  keys(selector: Selector): AsyncGenerator<string[]> {
    return this.#readPages((keyspace) => listRowKeys(keyspace, selector));
  }

  list(selector: Selector, { withTtl = false } = {}): AsyncGenerator<Change[]> {
    return this.#readPages((keyspace) => listRows(keyspace, this.ref, selector, withTtl));
  }

  async get(redisKey: string): Promise<Row | undefined> {
    return rowOf((await this.#read((keyspace) => readRows(keyspace, [redisKey])))[0]);
  }

  knowledge(): Knowledge {
    return EVERYTHING;
  }

  pending(selector: Selector): Promise<Map<string, number>> {
    return this.#read((keyspace) => countPending(keyspace, this.ref, selector));
  }

  /** Closes the connection until it is next needed. */
  async disconnect(): Promise<void> {
    this.channels.disconnect();
    (await this.#opening?.ready.catch(() => {}))?.connection.close();
  }
}
