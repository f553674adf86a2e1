import { setMaxListeners } from 'node:events';
import type { Marker, StreamItem } from '../../model/change.js';
import { groupBy } from '../../model/collections.js';
import { InputError, isFault, ServerError } from '../../model/errors.js';
import { Bell } from '../bell.js';
import type { Database } from '../database.js';
import { keepTrying } from '../reconnect.js';
import { type Selection, ServerWatch, type WatchOptions, type WatchSink } from './server-watch.js';

/** Reads stop while this many items wait for the reader. */
const ROOM = 1000;

/** One switch. Its databases are known only once it has been reached. */
export interface Source {
  readonly host: string | undefined;
  resolve(): Promise<Selection[]>;
}

interface SourceState {
  readonly host: string | undefined;
  watches: ServerWatch[];
  marker: Marker['marker'] | undefined;
  unreachable: boolean;
  abandoned: boolean;
}

/** The rows and changes of any number of switches as one stream. A switch that fails does not stop the others. */
export class ChangeStream {
  readonly #options: WatchOptions;
  readonly #bell = new Bell();
  readonly #closed = new AbortController();
  readonly #sources: SourceState[];
  #items: StreamItem[] = [];
  #failure: Error | undefined;
  #finishing = false;

  constructor(sources: readonly Source[], options: WatchOptions) {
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

  async #follow(source: Source, state: SourceState): Promise<void> {
    const { signal } = this.#closed;
    const sink = this.#sinkFor(state);
    try {
      const onFailure = (error: ServerError): void => {
        if (!isFault(error, 'unreachable', 'lost')) throw error;
        sink.unreachable(error);
        sink.notice(`${error.message}; retrying`);
        sink.gap();
      };
      const selections = await keepTrying(() => source.resolve(), { signal, onFailure });
      const byInstance = groupBy(selections, ({ database }) => database.instance);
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
      sink.notice(`${error.message}; giving up on this switch`);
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
      bell: this.#bell,
      hasRoom: () => this.#finishing || this.#items.length < ROOM,
      changes: (changes) => {
        for (const change of changes) this.#items.push(change);
        this.#bell.ring();
      },
      notice: (message) =>
        this.#options.notice(
          state.host && !message.includes(state.host) ? `${state.host}: ${message}` : message,
        ),
      gap: () => {
        mark('GAP');
        this.#bell.ring();
      },
      synced: () => {
        if (state.watches.every(({ inSync }) => inSync)) mark('SYNCED');
        this.#bell.ring();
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
    this.#bell.ring();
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

  get databases(): Database[] {
    return this.#watches.flatMap(({ databases }) => databases);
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
    await this.#bell.until(() => this.#ended || this.#sources.every(isSubscribed));
    if (this.#failure) throw this.#failure;
  }

  /** The next items. Gives none if `waitMs` passes first, and undefined once the stream has ended. */
  async next(waitMs?: number): Promise<StreamItem[] | undefined> {
    const isReady = (): boolean => this.#items.length > 0 || this.#ended;
    if (waitMs === undefined) await this.#bell.until(isReady);
    else if (!(await this.#bell.within(waitMs, isReady))) return [];
    const items = this.#items;
    this.#items = [];
    this.#bell.ring();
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
    this.#bell.ring();
    const watches = this.#watches.filter(({ primed }) => primed);
    let caughtUp = 0;
    for (const watch of watches) {
      void this.#catchUp(watch).then(() => {
        caughtUp++;
        this.#bell.ring();
      });
    }
    await this.#bell.within(patienceMs, () => this.#ended || caughtUp === watches.length);
    const complete = !this.#ended && caughtUp === watches.length;
    await Promise.allSettled(this.#watches.map(async ({ session }) => session?.drain()));
    this.#closed.abort();
    this.#bell.ring();
    return complete;
  }

  async #catchUp(watch: ServerWatch): Promise<void> {
    for (let failed: unknown; !this.#ended; ) {
      await this.#bell.until(() => this.#ended || (watch.session !== undefined && watch.session !== failed));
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
    this.#bell.ring();
  }
}
