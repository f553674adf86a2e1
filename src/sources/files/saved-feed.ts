import { type Change, redisKeyOf, type Stream, type StreamItem } from '../../model/change.js';
import type { DatabaseRef } from '../../model/database-ref.js';
import type { Scope } from '../../model/scope.js';
import type { Selector } from '../../model/selector.js';
import { ConditionVariable } from '../../support/condition-variable.js';
import { HeldStore } from '../../swss/held-store.js';
import type { Feed, FollowOptions, Store } from '../../swss/source.js';
import { inScope } from './origins.js';
import type { Entry, Timeline } from './recording/operation.js';
import type { Replay } from './recording/replay.js';

const SYNCED: StreamItem = { marker: 'SYNCED', host: undefined };
const GAP: StreamItem = { marker: 'GAP', host: undefined };

export interface Playback {
  /** The rows that exist before the timeline. */
  readonly stores: readonly Store[];
  readonly replay: Replay;
  readonly timeline: Timeline | undefined;
  /** Throws if the input turned out not to hold what was asked for. */
  end(): void;
}

export interface SavedFeedOptions extends FollowOptions {
  readonly scope: Scope;
  readonly selectorOf: (store: Store) => Selector;
  /** Called before items are handed out. */
  readonly onItems: () => void;
}

/** The rows of files, then each operation of their recordings, to the end of the input. */
export class SavedFeed implements Feed {
  readonly started = true;
  readonly abandoned = false;
  readonly missedSome = false;
  stores: readonly Store[] = [];
  rowCount: number | undefined;
  readonly #options: SavedFeedOptions;
  readonly #open: () => Promise<Playback>;
  readonly #batches: AsyncIterator<readonly StreamItem[]>;
  readonly #wakeup = new ConditionVariable();
  readonly #selectors = new Map<DatabaseRef, Selector | undefined>();
  #playback: Promise<Playback> | undefined;
  #isSynced = false;
  #hasSelected = false;
  #isClosed = false;

  constructor(open: () => Promise<Playback>, options: SavedFeedOptions) {
    this.#open = open;
    this.#options = options;
    this.#batches = this.#play()[Symbol.asyncIterator]();
  }

  async *#play(): Stream {
    const { initial, selectorOf, recordedNames, scope } = this.#options;
    const playback = await (this.#playback ??= this.#open());
    const { stores, replay, timeline } = playback;
    this.stores = stores;
    replay.listener = recordedNames;
    for (const store of stores) {
      if (recordedNames && store instanceof HeldStore)
        for (const redisKey of store.rows.keys())
          recordedNames.learn(store.ref, redisKey, () => store.rowAt(redisKey));
    }
    let rows = 0;
    for (const store of stores) {
      for await (const changes of store.list(selectorOf(store))) {
        const time = Date.now();
        rows += changes.length;
        if (initial) yield changes.map((change): Change => this.#named({ ...change, time, cause: 'initial' }));
      }
    }
    if (!timeline) this.rowCount = rows;
    for await (const entries of timeline ?? []) {
      const items: StreamItem[] = [];
      for (const entry of entries) this.#add(items, entry, replay);
      yield items;
    }
    playback.end();
    if (timeline && rows === 0 && !this.#hasSelected) {
      this.stores = replay.stores.filter(({ ref, isUsed }) => isUsed && inScope(ref, scope));
      this.rowCount = 0;
    }
    if (!this.#isSynced) yield [SYNCED];
  }

  #add(items: StreamItem[], entry: Entry, replay: Replay): void {
    const { initial, notice, scope } = this.#options;
    const sync = (): void => {
      if (!this.#isSynced) items.push(SYNCED);
      this.#isSynced = true;
    };
    if ('marker' in entry) {
      items.push(entry);
      this.#isSynced ||= entry.marker === 'SYNCED';
    } else if ('restarted' in entry) {
      const { restarted, namespace, place, recordedTime } = entry;
      sync();
      if (!replay.restart(entry) || !restarted.some((db) => inScope({ db, namespace }, scope))) return;
      notice(`${place}: orchagent started again at ${recordedTime}`);
      items.push(GAP, SYNCED);
    } else {
      const change = 'request' in entry ? replay.request(entry) : replay.tuple(entry);
      if (!change) return;
      if (change.cause !== 'initial') sync();
      else if (!initial) return;
      if (!this.#selectorFor(change, replay)?.matches(redisKeyOf(change))) return;
      this.#hasSelected = true;
      items.push(this.#named(change));
    }
  }

  #named(change: Change): Change {
    return this.#options.recordedNames?.named(change) ?? change;
  }

  #selectorFor(change: Change, replay: Replay): Selector | undefined {
    const { scope, selectorOf } = this.#options;
    const { ref } = change;
    if (!this.#selectors.has(ref))
      this.#selectors.set(ref, inScope(ref, scope) ? selectorOf(replay.storeOf(change)) : undefined);
    return this.#selectors.get(ref);
  }

  async next(): Promise<readonly StreamItem[] | undefined> {
    while (!this.#isClosed) {
      let isReady = false;
      const pending = this.#batches.next();
      const wake = (): void => {
        isReady = true;
        this.#wakeup.notifyAll();
      };
      pending.then(wake, wake);
      // A pipe may be silent for ever.
      await this.#wakeup.until(() => isReady || this.#isClosed);
      const result = isReady ? await pending : undefined;
      if (result && !result.done && result.value.length === 0) continue;
      this.#options.onItems();
      return result?.value as readonly StreamItem[] | undefined;
    }
    return undefined;
  }

  async subscribed(): Promise<void> {
    await (this.#playback ??= this.#open());
  }

  async finish(): Promise<boolean> {
    this.close();
    return true;
  }

  close(): void {
    this.#isClosed = true;
    this.#wakeup.notifyAll();
    this.#batches.return?.().catch(() => {});
  }
}
