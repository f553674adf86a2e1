import type { Change, Marker, Stream, StreamItem, Timed } from '../../model/change.js';
import { FieldFilter } from '../../model/field-filter.js';
import type { Scope } from '../../model/scope.js';
import { obtain } from '../../support/collections.js';
import { ConditionVariable } from '../../support/condition-variable.js';
import { escapeGlob } from '../../support/glob.js';
import type { Feed, FollowOptions, Interest, Store } from '../../swss/source.js';
import { ChosenRows } from './chosen-rows.js';
import type { FileStore } from './file-store.js';
import { inScope } from './origin.js';
import type { Restart, Timeline } from './recording/operation.js';
import type { TimeWindow } from './recording/window.js';
import type { Audience, Replay } from './replay.js';

export interface Playback {
  /** The rows that exist before the timeline. */
  readonly stores: readonly FileStore[];
  readonly replay: Replay;
  readonly timeline: Timeline | undefined;
  /** Gives the stores as they have ended. Throws if the input turned out not to hold what was asked for. */
  end(): readonly FileStore[];
}

export interface SavedFeedOptions extends FollowOptions {
  readonly scope: Scope;
  readonly interest: Interest;
  readonly window: TimeWindow;
  /** Whether a recording can have selected rows in a database. */
  readonly concerns: (db: string) => boolean;
  /** Called before items are handed out. */
  readonly onItems: () => void;
}

/** A short line can change a huge row, so a batch is also bounded by the names and values of its rows. */
const MAX_HELD_TEXTS = 100_000;

/** The rows of files, then each operation of their recordings, to the end of the input. */
export class SavedFeed implements Feed, Audience {
  readonly started = true;
  readonly abandoned = false;
  readonly missedSome = false;
  readonly fields: FieldFilter | undefined;
  stores: readonly Store[] = [];
  rowCount: number | undefined;
  readonly #options: SavedFeedOptions;
  readonly #open: () => Promise<Playback>;
  readonly #batches: AsyncIterator<readonly StreamItem[]>;
  readonly #wakeup = new ConditionVariable();
  readonly #chosen = new Map<FileStore, ChosenRows | false>();
  readonly #items: StreamItem[] = [];
  #playback: Promise<Playback> | undefined;
  /** The time of the first entry. */
  #start: Timed | undefined;
  #heldTexts = 0;
  #isSynced = false;
  #hasSelected = false;
  #isClosed = false;

  constructor(open: () => Promise<Playback>, options: SavedFeedOptions) {
    const { fields } = options.interest;
    this.fields = fields && new FieldFilter({ fields: [...fields, ...fields.map(escapeGlob)] });
    this.#open = open;
    this.#options = options;
    this.#batches = this.#play()[Symbol.asyncIterator]();
  }

  async *#play(): Stream {
    const playback = await (this.#playback ??= this.#open());
    const { stores, replay, timeline } = playback;
    this.stores = stores;
    replay.audience = this;
    for (const store of stores) {
      const selector = this.#chosenIn(store)?.selector;
      for await (const changes of selector ? store.list(selector) : []) {
        const time = Date.now();
        for (const change of changes) this.#add(store, { ...change, time, cause: 'initial' });
        yield this.#handOut();
      }
    }
    for await (const entries of timeline ?? []) {
      try {
        for (const entry of entries) {
          if (entry.time !== undefined) this.#start ??= entry;
          if ('restarted' in entry) yield* this.#restart(entry, replay);
          else if ('marker' in entry) this.#passOn(entry);
          else replay.play(entry);
          this.#review(entry);
          if (this.#heldTexts > MAX_HELD_TEXTS) yield this.#handOut();
        }
      } finally {
        if (!this.#isClosed) yield this.#handOut();
      }
    }
    this.stores = playback.end();
    if (!this.#hasSelected) this.rowCount = 0;
    this.#sync();
    yield this.#items;
  }

  #chosenIn(store: FileStore): ChosenRows | undefined {
    const { scope, interest } = this.#options;
    return (
      obtain(
        this.#chosen,
        store,
        () => inScope(store.ref, scope) && new ChosenRows(store, interest.selection),
      ) || undefined
    );
  }

  mayWant(store: FileStore, redisKey: string): boolean {
    return this.#chosenIn(store)?.mayWant(redisKey) ?? false;
  }

  hear(store: FileStore, change: Change): void {
    if (this.#chosenIn(store)?.takes(change)) this.#add(store, change);
  }

  #add(store: FileStore, change: Change): void {
    const { initial, interest } = this.#options;
    this.#hasSelected = true;
    if (change.cause !== 'initial') this.#sync();
    else if (!initial) return;
    if (interest.names) store.names?.annotate(change);
    this.#items.push(change);
    this.#heldTexts += change.row?.length ?? 0;
  }

  #handOut(): StreamItem[] {
    this.#heldTexts = 0;
    return this.#items.splice(0);
  }

  #review(entry: Timed): void {
    for (const chosen of this.#chosen.values()) {
      if (!chosen || !chosen.hasNews) continue;
      const changes = chosen.review({ time: entry.time ?? Date.now(), recordedTime: entry.recordedTime });
      if (this.#options.window.place(entry) === 'within')
        for (const change of changes) this.#add(chosen.store, change);
    }
  }

  #mark(marker: Marker['marker'], { time, recordedTime }: Timed): void {
    this.#items.push({ marker, host: undefined, time, recordedTime });
  }

  #sync(): void {
    if (!this.#isSynced) this.#mark('SYNCED', this.#start ?? { time: Date.now() });
    this.#isSynced = true;
  }

  #passOn(marker: Marker): void {
    if (marker.time !== undefined && this.#options.window.place(marker) !== 'within') return;
    if (marker.start && !inScope(marker.start, this.#options.scope)) return;
    if (marker.start && this.#hasSelected) this.#sync();
    this.#items.push(marker);
    this.#isSynced ||= marker.marker === 'SYNCED';
  }

  *#restart(restart: Restart, replay: Replay): Generator<StreamItem[]> {
    const { scope, window, concerns, notice } = this.#options;

    const isConcerned = restart.restarted.some(
      (db) => concerns(db) && inScope({ db, namespace: restart.namespace }, scope),
    );
    const isShown = replay.restartedBy(restart).length > 0 && isConcerned && window.place(restart) === 'within';
    if (isShown) {
      this.#sync();
      notice(`${restart.file}: orchagent started again at ${restart.recordedTime}`);
      this.#mark('GAP', restart);
    }
    for (const _ of replay.restart(restart)) yield this.#handOut();
    if (isShown) this.#mark('SYNCED', restart);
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
