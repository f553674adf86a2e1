import type { Change } from '../../../model/change.js';
import type { Selector } from '../../../model/selector.js';
import type { ConditionVariable } from '../../../support/condition-variable.js';
import { isFault, type ServerError } from '../../../support/errors.js';
import type { FollowOptions } from '../../../swss/source.js';
import type { LiveStore } from '../live-store.js';
import { keepTrying } from '../reconnect.js';
import type { Instance } from '../redis/instance.js';
import { FellBehindError } from '../redis/subscription.js';
import { systemClock } from './clock.js';
import { Mirror } from './mirror.js';
import { type Differences, MomentFinder } from './moment.js';
import { RedisServer } from './redis-server.js';
import { Session, type SessionSink } from './session.js';
import { Traffic } from './traffic.js';

export interface Followed {
  readonly store: LiveStore;
  readonly selector: Selector;
}

export interface WatchSink {
  readonly wakeup: ConditionVariable;
  hasRoom(): boolean;
  changes(changes: Change[]): void;
  notice(message: string): void;
  /** Changes may have been missed. */
  gap(): void;
  synced(): void;
  /** The server could not be reached at the start. Throws unless that is worth waiting out. */
  unreachable(error: ServerError): void;
}

/** Follows the selected databases of one server through any number of sessions. */
export class ServerWatch {
  /** Whether it has ever subscribed. */
  started = false;
  inSync = false;
  readonly stores: readonly LiveStore[];
  readonly #instance: Instance;
  readonly #mirror: Mirror;
  readonly #options: FollowOptions;
  readonly #sink: WatchSink;
  readonly #traffic: Traffic;
  readonly #moments: MomentFinder;
  /** Set while subscribed. */
  #current: { readonly session: Session; readonly server: RedisServer } | undefined;
  #mode: string | undefined;
  #interrupted = false;

  constructor(instance: Instance, selections: readonly Followed[], options: FollowOptions, sink: WatchSink) {
    this.#instance = instance;
    this.stores = selections.map(({ store }) => store);
    this.#mirror = new Mirror(
      selections.map(({ store, selector }) => ({ ref: store.ref, selector })),
      options,
      systemClock,
    );
    this.#traffic = new Traffic(this.#mirror.databases);
    this.#moments = new MomentFinder(this.#mirror);
    this.#options = options;
    this.#sink = sink;
  }

  /** Whether the first listing has been completed. */
  get primed(): boolean {
    return this.#mirror.primed;
  }

  get rowCount(): number {
    let count = 0;
    for (const { keys } of this.#mirror.databases) for (const { known } of keys.values()) if (known) count++;
    return count;
  }

  /** Resolves once everything written before the call has been reported, through any reconnections. */
  async catchUp(signal: AbortSignal): Promise<void> {
    for (let failed: unknown; ; ) {
      await this.#sink.wakeup.until(() => this.#current !== undefined && this.#current !== failed, signal);
      const current = this.#current;
      try {
        if (current) return await current.session.catchUp();
      } catch (error) {
        current?.session.end(error);
        failed = current;
      }
    }
  }

  relist(): void {
    this.#mirror.markUnselected();
    this.#current?.session.relist();
  }

  /** A failure is the session's, which reports it and reconnects. */
  async findMoment(fields: readonly string[]): Promise<Differences | undefined> {
    if (!this.#current) return undefined;
    const { session, server } = this.#current;
    return this.#moments.find(session, server, fields).catch((error: unknown) => {
      session.end(error);
      return undefined;
    });
  }

  async drain(): Promise<void> {
    await this.#current?.session.drain();
  }

  /** Runs until `signal` is aborted, or until a failure that retrying cannot cure. */
  run(signal: AbortSignal): Promise<void> {
    return keepTrying((recovered) => this.#runSession(signal, recovered), {
      signal,
      onFailure: (error) => this.#onFailure(error),
    });
  }

  async #runSession(signal: AbortSignal, recovered: () => void): Promise<void> {
    const server = await RedisServer.open(this.#instance, signal);
    const session = new Session({
      server,
      mirror: this.#mirror,
      traffic: this.#traffic,
      clock: systemClock,
      sink: this.#sessionSink(recovered),
    });
    const end = (): void => session.end(signal.reason);
    signal.addEventListener('abort', end);
    try {
      signal.throwIfAborted();
      await session.subscribe();
      const { notifications } = this.#options;
      // Only at the start: turning them on again later would overrule whoever turned them off.
      if (!this.started && notifications !== 'optional') {
        const added = await server.monitor.requireNotifications(notifications === 'enable');
        if (added) this.#sink.notice(added);
      }
      this.started = true;
      this.#current = { session, server };
      this.#sink.wakeup.notifyAll();
      await session.run();
    } catch (error) {
      if (error instanceof FellBehindError) this.#traffic.fellBehind(error.messagesPerSecond);
      throw error;
    } finally {
      this.#current = undefined;
      signal.removeEventListener('abort', end);
      end();
    }
  }

  #onFailure(error: ServerError): void {
    if (!this.primed && !isFault(error, 'busy', 'lost', 'unreachable')) throw error;
    if (!this.started && !isFault(error, 'busy') && !(error instanceof FellBehindError))
      this.#sink.unreachable(error);
    this.#interrupted = true;
    this.#sink.notice(`${error.text}; reconnecting`);
    this.#gap();
  }

  #gap(): void {
    this.inSync = false;
    this.#sink.gap();
  }

  #sessionSink(recovered: () => void): SessionSink {
    const sink = this.#sink;
    return {
      wakeup: sink.wakeup,
      hasRoom: () => sink.hasRoom(),
      changes: (changes) => sink.changes(changes),
      gap: (reason) => {
        if (this.inSync) sink.notice(`${reason}; resyncing`);
        this.#gap();
      },
      synced: () => {
        if (this.#interrupted) sink.notice('reconnected and in sync');
        this.#interrupted = false;
        this.inSync = true;
        recovered();
        sink.synced();
      },
      mode: (mode) => {
        if (mode !== this.#mode) sink.notice(mode ?? 'following keyspace events again');
        this.#mode = mode;
      },
    };
  }
}
