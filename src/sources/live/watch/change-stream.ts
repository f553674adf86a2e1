import { setMaxListeners } from 'node:events';
import type { Marker, StreamItem } from '../../../model/change.js';
import { groupBy } from '../../../support/collections.js';
import { ConditionVariable } from '../../../support/condition-variable.js';
import { InputError, isFault, ServerError } from '../../../support/errors.js';
import type { Feed, FollowOptions } from '../../../swss/source.js';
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

interface SourceState {
  readonly host: string | undefined;
  watches: ServerWatch[];
  marker: Marker['marker'] | undefined;
  unreachable: boolean;
  abandoned: boolean;
}

/** The rows and changes of any number of switches as one stream. A switch that fails does not stop the others. */
export class ChangeStream implements Feed {
  readonly #options: FollowOptions;
  readonly #wakeup = new ConditionVariable();
  readonly #closed = new AbortController();
  readonly #sources: SourceState[];
  #items: StreamItem[] = [];
  #failure: Error | undefined;
  #finishing = false;

  constructor(sources: readonly FollowedSwitch[], options: FollowOptions) {
    setMaxListeners(0, this.#closed.signal);
    this.#options = options;
    this.#sources = sources.map(({ host }) => ({
      host,
      watches: [],
      marker: undefined,
      unreachable: false,
      abandoned: false,
    }));
    for (const [i, source] of sources.entries()) void this.#follow(source, this.#sources[i]);
  }

  async #follow(source: FollowedSwitch, state: SourceState): Promise<void> {
    const { signal } = this.#closed;
    const sink = this.#sinkFor(state);
    try {
      const onFailure = (error: ServerError): void => {
        if (!isFault(error, 'unreachable', 'lost')) throw error;
        sink.unreachable(error);
        sink.notice(`${error.text}; retrying`);
        sink.gap();
      };
      const selections = await keepTrying(() => source.resolve(), { signal, onFailure });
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
    if (this.#sources.every(({ abandoned }) => abandoned)) return true;
    return !this.started && this.#sources.every(({ abandoned, unreachable }) => abandoned || unreachable);
  }

  #sinkFor(state: SourceState): WatchSink {
    const mark = (marker: Marker['marker']): void => {
      if (state.marker !== marker) this.#items.push({ marker, host: state.host });
      state.marker = marker;
    };
    return {
      wakeup: this.#wakeup,
      hasRoom: () => this.#finishing || this.#items.length < ROOM,
      changes: (changes) => {
        for (const change of changes) this.#items.push(change);
        this.#wakeup.notifyAll();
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
        if (this.#sources.length === 1 || this.#isHopeless) throw error;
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
    return this.#sources.flatMap(({ watches }) => watches);
  }

  /** Whether a switch has failed in a way that retrying cannot cure. */
  get abandoned(): boolean {
    return this.#sources.some(({ abandoned }) => abandoned);
  }

  /** Whether a switch was given up, or never listed. */
  get missedSome(): boolean {
    return (
      this.abandoned ||
      this.#sources.some(({ unreachable, watches }) => unreachable && !watches.some(({ primed }) => primed))
    );
  }

  get stores(): LiveStore[] {
    return this.#watches.flatMap(({ stores }) => stores);
  }

  /** Whether no selected row is known to exist. */
  get isEmpty(): boolean {
    return this.#watches.every(({ isEmpty }) => isEmpty);
  }

  /** Whether any server has ever been subscribed to. */
  get started(): boolean {
    return this.#watches.some(({ started }) => started);
  }

  /** Resolves once every server has been subscribed to. */
  async subscribed(): Promise<void> {
    const isSubscribed = ({ watches }: SourceState): boolean =>
      watches.length > 0 && watches.every(({ started }) => started);
    await this.#wakeup.until(() => this.#ended || this.#sources.every(isSubscribed));
    if (this.#failure) throw this.#failure;
  }

  async next(): Promise<StreamItem[] | undefined> {
    await this.#wakeup.until(() => this.#items.length > 0 || this.#ended);
    const items = this.#items;
    this.#items = [];
    this.#wakeup.notifyAll();
    if (items.length > 0) return items;
    if (this.#failure) throw this.#failure;
    return undefined;
  }

  /**
   * Ends the stream after what is pending, and says whether that was everything written until now.
   * A resync or a reconnection gets `patienceMs`; a first listing is cut short.
   */
  async finish(patienceMs: number): Promise<boolean> {
    this.#finishing = true;
    this.#wakeup.notifyAll();
    const watches = this.#watches.filter(({ primed }) => primed);
    let caughtUp = 0;
    for (const watch of watches) {
      void this.#catchUp(watch).then(() => {
        caughtUp++;
        this.#wakeup.notifyAll();
      });
    }
    await this.#wakeup.within(patienceMs, () => this.#ended || caughtUp === watches.length);
    const complete = !this.#ended && caughtUp === watches.length;
    await Promise.allSettled(this.#watches.map(async ({ session }) => session?.drain()));
    this.#closed.abort();
    this.#wakeup.notifyAll();
    return complete;
  }

  async #catchUp(watch: ServerWatch): Promise<void> {
    for (let failed: unknown; !this.#ended; ) {
      await this.#wakeup.until(() => this.#ended || (watch.session !== undefined && watch.session !== failed));
      const { session } = watch;
      try {
        return await session?.catchUp();
      } catch {
        failed = session;
      }
    }
  }

  /** Ends the stream at once. Its sockets are closed before this returns. */
  close(): void {
    this.#closed.abort();
    this.#items = [];
    this.#wakeup.notifyAll();
  }
}
