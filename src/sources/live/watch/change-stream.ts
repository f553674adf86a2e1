import { setMaxListeners } from 'node:events';
import type { Marker, StreamItem } from '../../../model/change.js';
import { inBackground, within } from '../../../support/async.js';
import { groupBy } from '../../../support/collections.js';
import { ConditionVariable } from '../../../support/condition-variable.js';
import { InputError, isFault, ServerError } from '../../../support/errors.js';
import type { FollowOptions, LiveFeed, Moment } from '../../../swss/source.js';
import type { LiveStore } from '../live-store.js';
import { keepTrying } from '../reconnect.js';
import { type Followed, ServerWatch, type WatchSink } from './server-watch.js';

/** Reads stop while this many items wait for the reader. */
const ROOM = 1000;

/** One switch. Its databases are known only once it has been reached. */
export interface FollowedSwitch {
  readonly host: string | undefined;
  resolve(): Promise<Followed[]>;
}

interface SwitchState {
  readonly host: string | undefined;
  watches: ServerWatch[];
  marker: Marker['marker'] | undefined;
  unreachable: boolean;
  abandoned: boolean;
}

/** The rows and changes of any number of switches as one stream. A switch that fails does not stop the others. */
export class ChangeStream implements LiveFeed {
  readonly #options: FollowOptions;
  readonly #wakeup = new ConditionVariable();
  readonly #closed = new AbortController();
  readonly #switches: SwitchState[];
  #items: StreamItem[] = [];
  #failure: Error | undefined;
  /** How many callers need reads to go on although the reader is behind. */
  #urgent = 0;

  constructor(switches: readonly FollowedSwitch[], options: FollowOptions) {
    setMaxListeners(0, this.#closed.signal);
    this.#options = options;
    this.#switches = switches.map(({ host }) => ({
      host,
      watches: [],
      marker: undefined,
      unreachable: false,
      abandoned: false,
    }));
    for (const [i, device] of switches.entries()) void this.#follow(device, this.#switches[i]);
  }

  async #follow(device: FollowedSwitch, state: SwitchState): Promise<void> {
    const { signal } = this.#closed;
    const sink = this.#sinkFor(state);
    try {
      const onFailure = (error: ServerError): void => {
        if (!isFault(error, 'unreachable', 'lost')) throw error;
        sink.unreachable(error);
        sink.notice(`${error.text}; retrying`);
        sink.gap();
      };
      const selections = await keepTrying(() => device.resolve(), { signal, onFailure });
      const byInstance = groupBy(selections, ({ store }) => store.instance);
      state.watches = Array.from(
        byInstance,
        ([instance, group]) => new ServerWatch(instance, group, this.#options, sink),
      );
      await Promise.all(state.watches.map((watch) => watch.run(signal)));
    } catch (error) {
      if (signal.aborted) return;
      state.abandoned = true;
      const expected = error instanceof ServerError || error instanceof InputError;
      if (!expected || this.#isHopeless) return this.#fail(error);
      sink.notice(`${error.text}; giving up on this switch`);
      sink.gap();
    }
  }

  get #isHopeless(): boolean {
    if (this.#switches.every(({ abandoned }) => abandoned)) return true;
    return !this.started && this.#switches.every(({ abandoned, unreachable }) => abandoned || unreachable);
  }

  #sinkFor(state: SwitchState): WatchSink {
    const mark = (marker: Marker['marker']): void => {
      if (state.marker !== marker) this.#items.push({ marker, host: state.host, time: Date.now() });
      state.marker = marker;
    };
    return {
      wakeup: this.#wakeup,
      hasRoom: () => this.#urgent > 0 || this.#items.length < ROOM,
      changes: (changes) => {
        for (const change of changes) this.#items.push(change);
      },
      notice: (message) =>
        this.#options.notice(
          state.host && !message.includes(state.host) ? `${state.host}: ${message}` : message,
        ),
      gap: () => {
        mark('GAP');
        this.#wakeup.notifyAll();
      },
      synced: () => {
        if (state.watches.every(({ inSync }) => inSync)) mark('SYNCED');
        this.#wakeup.notifyAll();
      },
      unreachable: (error) => {
        state.unreachable = true;
        if (this.#switches.length === 1 || this.#isHopeless) throw error;
      },
    };
  }

  #fail(error: unknown): void {
    this.#failure ??= error instanceof Error ? error : new Error(String(error));
    this.#closed.abort();
    this.#wakeup.notifyAll();
  }

  get #ended(): boolean {
    return this.#closed.signal.aborted;
  }

  get #watches(): ServerWatch[] {
    return this.#switches.flatMap(({ watches }) => watches);
  }

  get abandoned(): boolean {
    return this.#switches.some(({ abandoned }) => abandoned);
  }

  get missedSome(): boolean {
    return (
      this.abandoned ||
      this.#switches.some(({ unreachable, watches }) => unreachable && !watches.some(({ primed }) => primed))
    );
  }

  get stores(): LiveStore[] {
    return this.#watches.flatMap(({ stores }) => stores);
  }

  get rowCount(): number {
    return this.#watches.reduce((sum, { rowCount }) => sum + rowCount, 0);
  }

  get started(): boolean {
    return this.#watches.some(({ started }) => started);
  }

  async subscribed(): Promise<void> {
    const isSubscribed = ({ watches, abandoned }: SwitchState): boolean =>
      abandoned || (watches.length > 0 && watches.every(({ started }) => started));
    await this.#wakeup.until(() => this.#ended || this.#switches.every(isSubscribed));
    if (this.#failure) throw this.#failure;
  }

  async next(patienceMs?: number): Promise<StreamItem[] | undefined> {
    const hasNews = (): boolean => this.#items.length > 0 || this.#ended;
    await (patienceMs === undefined ? this.#wakeup.until(hasNews) : this.#wakeup.within(patienceMs, hasNews));
    const items = this.#takeItems();
    if (items.length > 0 || !this.#ended) return items;
    if (this.#failure) throw this.#failure;
    return undefined;
  }

  #takeItems(): StreamItem[] {
    const items = this.#items;
    this.#items = [];
    this.#wakeup.notifyAll();
    return items;
  }

  async #urgently<T>(work: () => Promise<T>): Promise<T> {
    this.#urgent++;
    this.#wakeup.notifyAll();
    return work().finally(() => this.#urgent--);
  }

  async catchUp(): Promise<void> {
    const { signal } = this.#closed;
    const ofSwitch = async (state: SwitchState): Promise<void> => {
      await this.#wakeup.until(() => state.watches.length > 0 || state.abandoned, signal);
      let behind = state.watches.length;
      for (const watch of state.watches) {
        void inBackground(
          watch.catchUp(signal).then(() => {
            behind--;
            this.#wakeup.notifyAll();
          }),
        );
      }
      await this.#wakeup.until(() => behind === 0 || state.abandoned, signal);
    };
    await this.#urgently(() => Promise.allSettled(this.#switches.map(ofSwitch)));
  }

  relist(): void {
    for (const watch of this.#watches) watch.relist();
  }

  async moment(fields: readonly string[]): Promise<Moment | undefined> {
    await this.subscribed();
    const found = await this.#urgently(() =>
      Promise.all(this.#watches.map((watch) => watch.findMoment(fields))),
    );
    const rows = found.map((differences) => differences?.());
    if (this.#ended || this.abandoned || !rows.every((some) => some !== undefined)) return undefined;
    return { items: this.#takeItems(), rows: rows.flat() };
  }

  async finish(patienceMs: number, { cutsListing = false } = {}): Promise<boolean> {
    const { signal } = this.#closed;
    return this.#urgently(async () => {
      const catching = cutsListing
        ? this.#watches.filter(({ primed }) => primed).map((watch) => watch.catchUp(signal))
        : [this.catchUp()];
      const caughtUp = await within(Math.max(patienceMs, 1), Promise.allSettled(catching));
      const complete = !this.#ended && caughtUp !== undefined;
      await Promise.allSettled(this.#watches.map((watch) => watch.drain()));
      this.#closed.abort();
      this.#wakeup.notifyAll();
      return complete;
    });
  }

  /** Ends the stream at once. Its sockets are closed before this returns. */
  close(): void {
    this.#closed.abort();
    this.#items = [];
    this.#wakeup.notifyAll();
  }
}
