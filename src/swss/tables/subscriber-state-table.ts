import { isMarker, type Stage, type Stream, type StreamItem, through } from '../../model/change.js';
import type { Selection, Selector } from '../../model/selector.js';
import { type TimedTuple, toTuple, type Tuple } from '../../model/tuple/tuple.js';
import { onAbort } from '../../support/async.js';
import { InputError, type SwssError } from '../../support/errors.js';
import { spellOptions } from '../../support/option-names.js';
import type { Databases } from '../databases.js';
import { RecordedNames } from '../names/recorded.js';
import { NameTracker } from '../names/tracker.js';
import type { Feed, Store } from '../source.js';
import { checkSelection, selectionOf } from './table-name.js';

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
  /** Give each tuple the names of its OIDs. */
  readonly names?: boolean;
  /** Add the keyspace notification flags that the server lacks, instead of failing. */
  readonly enableNotifications?: boolean;
  /** @internal Rescan if notifications are off, instead of failing. */
  readonly rescans?: boolean;
  /** Filters and the like, in the order that they apply. */
  readonly stages?: readonly Stage[];
  /** Closes the subscriber. */
  readonly signal?: AbortSignal;
  /** Called from `pops`, once the tuples before the marker have been handed out. */
  readonly onMarker?: (marker: 'SYNCED' | 'GAP', host: string | undefined) => void;
  /** Hears of lost connections and slower modes. */
  readonly onNotice?: (message: string) => void;
}

/**
 * The rows of one or more tables, then every change. It reconnects and resyncs by itself: once writes
 * and faults stop, applying its tuples in order gives exactly the database's rows.
 */
export class SubscriberStateTable implements AsyncIterable<TimedTuple> {
  /** @internal */
  readonly databases: Databases;
  /** @internal */
  readonly selection: Selection;
  /** @internal */
  readonly feed: Feed;
  /** @internal The first failure that left a part of the scope out. */
  missed: SwssError | undefined;
  readonly #options: SubscriberOptions;
  readonly #names: NameTracker | RecordedNames;
  readonly #detach: () => void;
  #batches: AsyncIterator<readonly StreamItem[]> | undefined;
  #items: readonly StreamItem[] = [];
  #next = 0;
  #refill: Promise<void> | undefined;
  #closed = false;

  constructor(
    databases: Databases,
    tables: string | readonly string[] | Selection,
    options: SubscriberOptions = {},
  ) {
    databases.checkOpen();
    const { keys, onNotice, signal } = options;
    const notice = onNotice ? (text: string) => onNotice(spellOptions(text)) : databases.notice;
    this.databases = databases;
    this.selection = checkSelection({ ...selectionOf(databases, tables), ...(keys && { keys }) });
    this.#options = options;
    const { names = false } = options;
    const recordedNames = databases.source.isSaved ? new RecordedNames(names) : undefined;
    this.#names = recordedNames ?? new NameTracker(databases, () => this.feed.relist?.());
    this.feed = databases.source.follow(databases.scope, (store) => this.selectorOf(store), {
      initial: options.initial ?? true,
      unchanged: options.unchanged ?? false,
      raw: options.raw ?? false,
      notifications: options.enableNotifications ? 'enable' : options.rescans ? 'optional' : 'require',
      notice,
      recordedNames,
      leftOut: (text, error) => {
        this.missed ??= error;
        notice(text);
      },
    });
    const close = (): void => this.close();
    const forgetCloser = databases.beforeClose(close);
    this.#detach = () => {
      forgetCloser();
      signal?.removeEventListener('abort', close);
    };
    if (signal) onAbort(signal, close);
  }

  /** @internal */
  selectorOf(store: Store): Selector | Promise<Selector> {
    return this.#names.selectorOf(store, this.selection);
  }

  /** Resolves once subscribed: no later write can be missed. Rejects if the server cannot be followed. */
  ready(): Promise<void> {
    return this.feed.subscribed();
  }

  /** @internal The changes and markers before they become tuples. Either this or `pops` is read, and once. */
  changes(): Stream {
    const { feed } = this;
    const tracker = this.#names instanceof NameTracker ? this.#names : undefined;
    const { names = false } = this.#options;
    async function* batches(): Stream {
      for (let items; (items = await feed.next()); ) {
        await tracker?.hear(items, names);
        yield items;
      }
    }
    return through(batches(), this.#options.stages ?? []);
  }

  /** Waits for at least one tuple and gives up to `batchSize`. Gives none once closed, or at a recording's end. */
  async pops(batchSize = DEFAULT_BATCH): Promise<TimedTuple[]> {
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
      if (isMarker(item)) this.#options.onMarker?.(item.marker, item.host);
    }
    return tuples as TimedTuple[];
  }

  /** A failure stays in `#refill`, so every later call meets it too. */
  async #takeMore(): Promise<void> {
    const result = await (this.#batches ??= this.changes()[Symbol.asyncIterator]()).next();
    if (result.done) this.close();
    this.#items = result.done ? [] : result.value;
    this.#next = 0;
    this.#refill = undefined;
  }

  /** Leaving the loop closes the subscriber. */
  async *[Symbol.asyncIterator](): AsyncGenerator<TimedTuple> {
    try {
      while (!this.#closed) {
        for (const tuple of await this.pops()) if (!this.#closed) yield tuple;
      }
    } finally {
      this.close();
    }
  }

  /**
   * Ends the tuples after those of every write until now. Resolves false if a lost server or a long
   * listing kept some back for `patience` milliseconds.
   */
  async finish(patience = 1000): Promise<boolean> {
    await this.databases.order.turn();
    return this.feed.finish(patience);
  }

  close(): void {
    this.#closed = true;
    this.#detach();
    this.feed.close();
    if (this.#names instanceof NameTracker) this.#names.close();
  }
}
