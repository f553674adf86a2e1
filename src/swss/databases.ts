import { DEFAULT_DATABASE } from '../model/catalog.js';
import { type DatabaseRef, refLabel } from '../model/database-ref.js';
import { isSeveral, type Scope } from '../model/scope.js';
import { CallOrder } from '../support/call-order.js';
import { InputError, reworded, ServerError, type SwssError } from '../support/errors.js';
import { option } from '../support/option-names.js';
import { startedAhead } from '../support/started.js';
import type { Interest, LiveSource, Notice, ServerStore, Source, Store } from './source.js';

/** Each holds no more than its first window of reads until its turn comes. */
const STORES_AHEAD = 256;

/** Some databases of some switches or files. Get them from `open`, and `close` them to let the process end. */
export class Databases {
  /** @internal */
  readonly source: Source;
  /** @internal */
  readonly scope: Scope;
  /** @internal */
  readonly notice: Notice;
  /** @internal */
  readonly order = new CallOrder();
  readonly #closers = new Set<() => Promise<void> | void>();
  #stores: Promise<{ stores: Store[]; missed: SwssError[] }> | undefined;
  #closing: Promise<void> | undefined;

  /** @internal */
  constructor(source: Source, scope: Scope, notice: Notice) {
    this.source = source;
    this.scope = scope;
    this.notice = notice;
  }

  /** Whether several databases, namespaces or switches were asked for. */
  get areSeveral(): boolean {
    return this.source.hosts.length > 1 || isSeveral(this.scope.databases) || isSeveral(this.scope.namespaces);
  }

  /** @internal The same databases, for one reading. Files then skip what cannot bear on the interest. */
  about(interest: Interest): Databases {
    const { source, scope, notice } = this;
    return source.kind === 'files' ? new Databases(source.about(interest), scope, notice) : this;
  }

  /** @internal `action` names what no file can serve, for the error. */
  servers(action: string): LiveSource {
    if (this.source.kind === 'live') return this.source;
    throw new InputError(`${action} needs a server, so it cannot go with ${option('from')}`);
  }

  /** @internal Must be asked when a call is made, and not when its turn comes. */
  checkOpen(): void {
    if (this.#closing) throw new InputError('the database is closed; connect again');
  }

  /** @internal A call that only reads, in its turn. */
  async read<T>(work: () => Promise<T>): Promise<T> {
    this.checkOpen();
    return this.order.read(work);
  }

  async #resolve(): Promise<{ stores: Store[]; missed: SwssError[] }> {
    const missed: SwssError[] = [];
    try {
      const stores = await this.source.stores(this.scope, (text, error) => {
        this.notice(text);
        if (error) missed.push(error);
      });
      // What was out of reach is tried again by the next call.
      if (missed.length > 0) this.#stores = undefined;
      return { stores, missed };
    } catch (error) {
      this.#stores = undefined;
      throw error;
    }
  }

  /** @internal The stores that can be had, and why the others cannot. */
  reach(): Promise<{ stores: Store[]; missed: SwssError[] }> {
    return (this.#stores ??= this.#resolve());
  }

  /** @internal Every store of the scope, or an error. */
  async stores(): Promise<Store[]> {
    const { stores, missed } = await this.reach();
    if (missed.length > 0) throw missed[0];
    return stores;
  }

  /** @internal `action` names what needs a single database, for the error. */
  async onlyStore(action: string): Promise<Store> {
    const { databases, namespaces } = this.scope;
    if (this.source.hosts.length > 1)
      throw new InputError(`${action} takes one switch; give ${option('ssh')} one host`);
    if (isSeveral(namespaces))
      throw new InputError(`${action} takes one namespace; give ${option('namespace')} one name`);
    const stores = isSeveral(databases) ? [] : await this.stores();
    if (stores.length === 1) return stores[0];
    throw new InputError(
      `${action} takes one database; give ${option('db')} one name, such as ${DEFAULT_DATABASE}`,
    );
  }

  /** @internal */
  async onlyServer(action: string): Promise<ServerStore> {
    this.servers(action);
    return (await this.onlyStore(action)) as ServerStore;
  }

  /**
   * @internal Gives what each store holds, store after store. Among several, one that fails does not stop the
   * others, but fails the whole.
   */
  async *fromEach<T>(read: (store: Store) => AsyncIterable<T>): AsyncGenerator<T> {
    const { stores, missed: unreached } = await this.reach();
    const missed = [...unreached];
    // Servers are asked side by side, so that their round trips overlap. A file would only fill the memory.
    for (const [store, items] of startedAhead(stores, read, this.source.kind === 'files' ? 0 : STORES_AHEAD)) {
      try {
        yield* await items;
      } catch (error) {
        if (stores.length === 1 || !(error instanceof ServerError)) throw error;
        this.notice(`${error.text}; ${refLabel(store.ref)} is missing from the output`);
        missed.push(error);
      }
    }
    if (missed.length > 0) throw reworded(missed[0], (text) => `the output is incomplete: ${text}`);
  }

  /** Closes the connections that no subscriber uses, until they are next needed. */
  async rest(): Promise<void> {
    if (this.source.kind === 'live') await this.source.rest();
  }

  /** @internal Runs `closer` when closing begins, unless the returned function is called first. */
  beforeClose(closer: () => Promise<void> | void): () => void {
    this.#closers.add(closer);
    return () => this.#closers.delete(closer);
  }

  /** Flushes buffered writes, closes subscribers, waits for the calls under way, and closes the connections. */
  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  async #close(): Promise<void> {
    try {
      await Promise.all(Array.from(this.#closers, async (closer) => closer()));
    } finally {
      await this.order.write(() => this.source.close());
    }
  }
}

/** One database. Get one from `connect`. */
export class Database extends Databases {
  /** @internal */
  declare ref: DatabaseRef;

  get name(): string {
    return this.ref.db;
  }

  get id(): number {
    return this.ref.id;
  }

  get separator(): string {
    return this.ref.separator;
  }
}
