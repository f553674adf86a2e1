import { inBackground, within } from '../../../support/async.js';
import { ServerError } from '../../../support/errors.js';
import { Connection } from './connection.js';
import { unlessDenied } from './failures.js';
import type { Instance } from './instance.js';

const FLUSH_CHANNEL = '__redis__:invalidate';
const HEARTBEAT_MS = 1000;
/** While messages pour in, a PING is kept under way: its reply shows how far behind we are. */
const TICK_MS = 100;
const POURING_BYTES = 32 * 1024;
const BEHIND_MS = 200;
const MAX_BUFFERED_BYTES = 32 * 1024 * 1024;
/** A link that carries this much during one lag is likely to recover, so it gets three times as long. */
const WIDE_LINK_BYTES = 1024 * 1024;
/** Where the server does not tell what it holds, this keeps the fastest writer under twice that. */
const BLIND_LAG_MS = 750;
/** What Redis wraps around each message. */
const FRAME_BYTES = 40;

const subscribers = new Set<Subscriber>();

/** Redis buffers for ever what a subscriber does not read, so they must go before the process stops. */
export function dropSubscribers(): void {
  for (const { connection } of subscribers) connection.fail(new ServerError('lost', 'swssctl was suspended'));
}

/** The subscriber hung up, because its messages were piling up in the server. */
export class FellBehindError extends ServerError {
  readonly messagesPerSecond: number;

  constructor(label: string, messagesPerSecond: number) {
    super('lost', `fell behind the messages from ${label}, and unsubscribed to spare its memory`);
    this.messagesPerSecond = messagesPerSecond;
  }
}

export interface SubscriberOptions {
  readonly signal: AbortSignal;
  readonly maxLagMs: number;
  /** Another connection to the server, on which to ask what it holds for this one. */
  readonly inspector: () => Promise<Connection>;
}

export interface Abilities {
  /** Keyspace events could be subscribed to. */
  readonly subscribed: boolean;
  /** The server signals each flush. */
  readonly tracking: boolean;
}

/** A connection for subscribing. It is always read, and hangs up on a silent peer or when far behind. */
export class Subscriber {
  readonly connection: Connection;
  readonly #options: SubscriberOptions;
  readonly #id: Promise<number | undefined>;
  readonly #heartbeat: NodeJS.Timeout;
  #ticker: NodeJS.Timeout | undefined;
  /** The PING under way, and what has come since the last one was sent. */
  #pingSentAt: number | undefined;
  #bytes = 0;
  #messages = 0;
  #inspection: 'possible' | 'under way' | 'denied' = 'possible';

  private constructor(connection: Connection, options: SubscriberOptions) {
    this.connection = connection;
    this.#options = options;
    this.#id = inBackground(unlessDenied(connection.call<number>('CLIENT', 'ID')));
    this.#heartbeat = setInterval(() => this.#ping(), HEARTBEAT_MS).unref();
    subscribers.add(this);
  }

  static async open(instance: Instance, options: SubscriberOptions): Promise<Subscriber> {
    return new Subscriber(await Connection.open(instance, 'subscriber', options.signal), options);
  }

  /** `pattern` is absent for a plain subscription, and `message` is null for the flush signal. */
  onMessage(listener: (channel: Buffer, message: Buffer | null, pattern: string | undefined) => void): void {
    this.connection.onMessage((channel, message, pattern) => {
      this.#messages++;
      this.#bytes += channel.length + (message?.length ?? 0) + FRAME_BYTES;
      if (!this.#ticker && this.#bytes > POURING_BYTES) {
        this.#ticker = setInterval(() => this.#tick(), TICK_MS).unref();
        this.#ping();
      }
      listener(channel, message, pattern);
    });
  }

  #ping(): void {
    if (this.#pingSentAt !== undefined) return;
    this.#pingSentAt = performance.now();
    this.#bytes = this.#messages = 0;
    void inBackground(this.connection.call('PING').finally(() => (this.#pingSentAt = undefined)));
  }

  /** A reply that is late with no messages before it shows a slow server, which dropping cannot help. */
  get #lagMs(): number {
    if (this.#pingSentAt === undefined || this.#bytes <= POURING_BYTES) return 0;
    return performance.now() - this.#pingSentAt - this.connection.roundTripMs;
  }

  get isBehind(): boolean {
    return this.#lagMs > BEHIND_MS;
  }

  #tick(): void {
    const lagMs = this.#lagMs;
    const maxLagMs = this.#options.maxLagMs * (this.#bytes > WIDE_LINK_BYTES ? 3 : 1);
    if (lagMs > (this.#inspection === 'denied' ? BLIND_LAG_MS : maxLagMs)) this.#hangUp();
    else if (lagMs > 0 && this.#inspection === 'possible') void inBackground(this.#inspect());
    if (this.#bytes > POURING_BYTES) return this.#ping();
    clearInterval(this.#ticker);
    this.#ticker = undefined;
  }

  async #inspect(): Promise<void> {
    this.#inspection = 'under way';
    const line = await Promise.all([this.#id, this.#options.inspector()])
      .then(([id, inspector]) => (id === undefined ? undefined : inspector.call('CLIENT', 'LIST', 'ID', id)))
      .catch(() => {});
    this.#inspection = line ? 'possible' : 'denied';
    if (Number(/ omem=(\d+)/.exec(String(line))?.[1]) > MAX_BUFFERED_BYTES) this.#hangUp();
  }

  #hangUp(): void {
    const seconds = Math.max(TICK_MS, performance.now() - (this.#pingSentAt ?? Infinity)) / 1000;
    this.connection.fail(new FellBehindError(this.connection.label, this.#messages / seconds));
  }

  /** Subscribes to the patterns, and to a null message for each flush, which keyspace events never report. */
  async followKeyspace(patterns: readonly string[]): Promise<Abilities> {
    const { connection } = this;
    const succeeds = async (reply: Promise<unknown>): Promise<boolean> =>
      (await unlessDenied(reply)) !== undefined;
    // TRACKINGINFO came with 6.2, and tracking could crash the servers before it.
    const [supported, id] = await Promise.all([succeeds(connection.call('CLIENT', 'TRACKINGINFO')), this.#id]);
    const tracks = supported && id !== undefined;
    const [redirected, signalled, subscribed] = await Promise.all([
      tracks && succeeds(connection.call('CLIENT', 'TRACKING', 'ON', 'REDIRECT', id, 'OPTIN')),
      tracks && succeeds(connection.call('SUBSCRIBE', FLUSH_CHANNEL)),
      patterns.length === 0 || succeeds(connection.callWith('PSUBSCRIBE', patterns)),
    ]);
    return { subscribed, tracking: redirected && signalled };
  }

  /** Unsubscribes from everything and closes, but does not wait long for a frozen server. */
  async unsubscribe(command: 'UNSUBSCRIBE' | 'PUNSUBSCRIBE'): Promise<void> {
    const reply = this.connection.call(command).catch(() => {});
    await within(1000, reply);
    this.close();
  }

  close(): void {
    clearInterval(this.#heartbeat);
    clearInterval(this.#ticker);
    subscribers.delete(this);
    this.connection.close();
  }
}
