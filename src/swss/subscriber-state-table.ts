import { isMarker, type StreamItem } from '../model/change.js';
import { InputError } from '../model/errors.js';
import { escapeGlob } from '../model/glob.js';
import { Selector } from '../model/selector.js';
import type { Database } from './database.js';
import { checkTableName } from './table-writer.js';
import { type Tuple, toTuple } from './tuple.js';
import { ChangeStream } from './watch/change-stream.js';

const DEFAULT_BATCH = 128;

export interface SubscriberOptions {
  /** Globs for the keys to follow. By default, all. */
  readonly keys?: readonly string[];
  /** Begin with the existing rows as SETs. True by default. */
  readonly initial?: boolean;
  /** Also report writes that changed nothing. */
  readonly unchanged?: boolean;
  /** Give fields exactly as stored: `ports@`, `NULL`. */
  readonly raw?: boolean;
  /** Add the keyspace notification flags that the server lacks, instead of failing. */
  readonly enableNotifications?: boolean;
  /** Closes the subscriber. */
  readonly signal?: AbortSignal;
  /** Called from `pops`, once the tuples before the marker have been handed out. */
  readonly onMarker?: (marker: 'SYNCED' | 'GAP') => void;
  /** Hears of lost connections and slower modes. */
  readonly onNotice?: (message: string) => void;
}

/**
 * The rows of one or more tables, then every change. It reconnects and resyncs by itself: once writes
 * and faults stop, applying its tuples in order gives exactly the database's rows.
 */
export class SubscriberStateTable implements AsyncIterable<Tuple> {
  readonly #stream: ChangeStream;
  readonly #options: SubscriberOptions;
  readonly #detach: () => void;
  #items: StreamItem[] = [];
  #next = 0;
  #refill: Promise<void> | undefined;
  #closed = false;

  constructor(database: Database, tables: string | readonly string[], options: SubscriberOptions = {}) {
    const names = [tables].flat();
    if (names.length === 0) throw new InputError('name at least one table');
    for (const name of names) checkTableName(name, database);
    const selector = Selector.of(names.map(escapeGlob), options.keys ?? [], database.separator);
    this.#options = options;
    this.#stream = new ChangeStream([{ host: undefined, resolve: async () => [{ database, selector }] }], {
      initial: options.initial ?? true,
      unchanged: options.unchanged ?? false,
      raw: options.raw ?? false,
      notifications: options.enableNotifications ? 'enable' : 'require',
      notice: options.onNotice ?? (() => {}),
    });
    const close = (): void => this.close();
    const forgetCloser = database.beforeClose(async () => close());
    this.#detach = () => {
      forgetCloser();
      options.signal?.removeEventListener('abort', close);
    };
    if (options.signal?.aborted) close();
    else options.signal?.addEventListener('abort', close);
  }

  /** Resolves once subscribed: no later write can be missed. Rejects if the server cannot be followed. */
  ready(): Promise<void> {
    return this.#stream.subscribed();
  }

  /** Waits for at least one tuple and gives up to `batchSize`. Gives none once closed. */
  async pops(batchSize = DEFAULT_BATCH): Promise<Tuple[]> {
    if (!(batchSize >= 1)) throw new InputError('the batch size must be at least 1');
    const tuples: Tuple[] = [];
    while (!this.#closed && tuples.length < batchSize) {
      const item = this.#items.at(this.#next);
      if (item && !isMarker(item)) tuples.push(toTuple(item, this.#options.raw ?? false));
      else if (tuples.length > 0) break;
      else if (!item) {
        await (this.#refill ??= this.#takeMore());
        continue;
      }
      this.#next++;
      if (isMarker(item)) this.#options.onMarker?.(item.marker);
    }
    return tuples;
  }

  async #takeMore(): Promise<void> {
    this.#items = (await this.#stream.next()) ?? [];
    this.#next = 0;
    this.#refill = undefined;
  }

  /** Leaving the loop closes the subscriber. */
  async *[Symbol.asyncIterator](): AsyncGenerator<Tuple> {
    try {
      while (!this.#closed) {
        for (const tuple of await this.pops()) if (!this.#closed) yield tuple;
      }
    } finally {
      this.close();
    }
  }

  close(): void {
    this.#closed = true;
    this.#detach();
    this.#stream.close();
  }
}
