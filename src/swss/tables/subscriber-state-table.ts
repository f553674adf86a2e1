import {
  type Change,
  isMarker,
  type Stage,
  type Stream,
  type StreamItem,
  through,
} from '../../model/change.js';
import { hasOids } from '../../model/oid.js';
import type { Selection, Selector } from '../../model/selector.js';
import { type TimedTuple, toTuple, type Tuple } from '../../model/tuple/tuple.js';
import { planStages } from '../../stages/needs.js';
import { onAbort, within } from '../../support/async.js';
import { groupBy } from '../../support/collections.js';
import { InputError, orNothing, type SwssError } from '../../support/errors.js';
import { option, spellOptions } from '../../support/option-names.js';
import { explainMiss } from '../advice/hints.js';
import type { Databases } from '../databases.js';
import { FollowingNamer } from '../names/following-namer.js';
import type { Feed, FollowOptions, LiveFeed, Store } from '../source.js';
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
  /** For `summarize`: a recording's changes may lack the fields that no stage needs. */
  readonly countsOnly?: boolean;
  /** Filters and the like, in the order that they apply. */
  readonly stages?: readonly Stage[];
  /** Closes the subscriber. */
  readonly signal?: AbortSignal;
  /** Called from `pops`, once the tuples before the marker have been handed out. */
  readonly onMarker?: (marker: 'SYNCED' | 'GAP', host: string | undefined, time: number | undefined) => void;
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
  readonly #stages: readonly Stage[];
  /** A replay names its own changes. */
  readonly #namer: FollowingNamer | undefined;
  readonly #wantsNames: boolean;
  /** @internal The selector that each live store is followed with. */
  readonly selectors = new Map<Store, Selector>();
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
    const { keys, countsOnly, onNotice, signal } = options;
    const notice = onNotice ? (text: string) => onNotice(spellOptions(text)) : databases.notice;
    this.selection = checkSelection({ ...selectionOf(databases, tables), ...(keys && { keys }) });
    this.#options = options;
    const { names, failures, mention, stages } = planStages(options.stages ?? [], options.names ?? false);
    [this.#wantsNames, this.#stages] = [names, stages];
    const fields = countsOnly ? stages.flatMap(({ needsFields = [] }) => needsFields) : undefined;
    this.databases = databases.about({ selection: this.selection, names, failures, mention, fields });
    const { source, scope } = this.databases;
    const following: FollowOptions = {
      initial: options.initial ?? true,
      unchanged: options.unchanged ?? false,
      raw: options.raw ?? false,
      notifications: options.enableNotifications ? 'enable' : options.rescans ? 'optional' : 'require',
      notice,
      leftOut: (text, error) => {
        this.missed ??= error;
        notice(text);
      },
    };
    if (source.kind === 'files') this.feed = source.follow(scope, following);
    else if (failures) throw new InputError(`only a recording has failed requests; give ${option('from')}`);
    else {
      const namer = (this.#namer = new FollowingNamer(databases, () => feed.relist()));
      const selectorOf = async (store: Store): Promise<Selector> => {
        const selector = await namer.selectorOf(store, this.selection);
        this.selectors.set(store, selector);
        return selector;
      };
      const feed: LiveFeed = (this.feed = source.follow(scope, selectorOf, following));
    }
    const close = (): void => this.close();
    const forgetCloser = databases.beforeClose(close);
    this.#detach = () => {
      forgetCloser();
      signal?.removeEventListener('abort', close);
    };
    if (signal) onAbort(signal, close);
  }

  /** Resolves once subscribed: no later write can be missed. Rejects if the server cannot be followed. */
  ready(): Promise<void> {
    return this.feed.subscribed();
  }

  /** The changes and markers in batches, before they become tuples. Either this or `pops` is read, and once. */
  changes(): Stream {
    return through(this.#namedBatches(), this.#stages);
  }

  async *#namedBatches(): Stream {
    const namer = this.#namer;
    for (let items; (items = await this.feed.next()); ) {
      if (namer && this.#wantsNames) {
        for (const item of items) if (isMarker(item) && item.marker === 'GAP') namer.onGap(item.host);
        const withOids = groupBy(
          items.filter((item): item is Change => !isMarker(item) && hasOids(item)),
          ({ ref }) => ref,
        );
        await Promise.all(
          this.feed.stores.map((store) => namer.annotate(store, withOids.get(store.ref) ?? [])),
        );
      }
      yield items;
    }
  }

  /** If no row is selected, a likely reason. */
  async explainMiss(): Promise<string | undefined> {
    return this.feed.rowCount === 0
      ? explainMiss(this.databases, this.selection, { stores: this.feed.stores })
      : undefined;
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
      if (isMarker(item)) this.#options.onMarker?.(item.marker, item.host, item.time);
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
  async finish(patience = 1000, { cutsListing = false } = {}): Promise<boolean> {
    await this.databases.order.turn();
    const naming = this.#namer?.selects && this.#namer.catchUp().then(() => true);
    const isNamed = !naming || (await within(patience, orNothing(naming)));
    return (await this.feed.finish(patience, { cutsListing })) && !!isNamed;
  }

  close(): void {
    this.#closed = true;
    this.#detach();
    this.feed.close();
    this.#namer?.close();
  }
}
