import type { Place } from '../model/change.js';
import { InputError } from '../model/errors.js';
import { Connection, type Keyspace } from '../redis/connection.js';
import type { Instance } from '../redis/instance.js';

/** One database of a switch. Get one from `connect`, and `close` it to let the process end. */
export class Database {
  /** @internal */
  readonly place: Place;
  /** @internal */
  readonly instance: Instance;
  readonly #signal: AbortSignal | undefined;
  readonly #closers = new Set<() => Promise<void>>();
  #release: (() => Promise<void>) | undefined;
  #opening: Promise<Keyspace> | undefined;
  #writes: Promise<unknown> = Promise.resolve();
  #closed = false;

  /** @internal */
  constructor(place: Place, instance: Instance, signal?: AbortSignal) {
    this.place = place;
    this.instance = instance;
    this.#signal = signal;
  }

  get name(): string {
    return this.place.db;
  }

  get id(): number {
    return this.place.id;
  }

  get separator(): string {
    return this.place.separator;
  }

  /** @internal An open connection with this database selected. One that has closed is replaced. */
  async keyspace(): Promise<Keyspace> {
    if (this.#closed) throw new InputError(`${this.name} is closed; connect again`);
    const opening = (this.#opening ??= this.#open());
    const keyspace = await opening;
    if (keyspace.connection.isOpen) return keyspace;
    if (this.#opening === opening) this.#opening = undefined;
    return this.keyspace();
  }

  async #open(): Promise<Keyspace> {
    try {
      const connection = await Connection.open(this.instance, 'client', this.#signal);
      await connection.select(this.id);
      return { connection, id: this.id };
    } catch (error) {
      this.#opening = undefined;
      throw error;
    }
  }

  /** @internal A write reads first, so writes that overlap must take turns to keep their order. */
  inTurn<T>(write: () => Promise<T>): Promise<T> {
    const result = this.#writes.then(write);
    this.#writes = result.catch(() => {});
    return result;
  }

  /** @internal Runs `closer` when closing begins, unless the returned function is called first. */
  beforeClose(closer: () => Promise<void>): () => void {
    this.#closers.add(closer);
    return () => this.#closers.delete(closer);
  }

  /** @internal */
  afterClose(release: () => Promise<void>): void {
    this.#release = release;
  }

  /** @internal Closes the connection until it is next needed. */
  async disconnect(): Promise<void> {
    (await this.#opening?.catch(() => {}))?.connection.close();
  }

  /** Flushes buffered writes, closes subscribers, and then closes the connection. */
  async close(): Promise<void> {
    try {
      await Promise.all(Array.from(this.#closers, (closer) => closer()));
    } finally {
      await this.#writes;
      this.#closed = true;
      await this.disconnect();
      await this.#release?.();
    }
  }
}
