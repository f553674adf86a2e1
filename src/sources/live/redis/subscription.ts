import { inBackground, within } from '../../../support/async.js';
import { ServerError } from '../../../support/errors.js';
import { Connection } from './connection.js';
import { unlessDenied } from './failures.js';
import type { Instance } from './instance.js';

const FLUSH_CHANNEL = '__redis__:invalidate';
const HEARTBEAT_MS = 1000;
/** While messages pour in, a PING goes out this often: the oldest without a reply shows how far behind we are. */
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

/** What must be asked before subscribing, after which the server answers little. */
interface ClientFacts {
  readonly id: number | undefined;
  readonly canTrack: boolean;
}

async function askClientFacts(connection: Connection): Promise<ClientFacts> {
  // TRACKINGINFO came with 6.2, and tracking could crash the servers before it.
  const [id, tracking] = await Promise.all([
    unlessDenied(connection.call<number>('CLIENT', 'ID')),
    unlessDenied(connection.call('CLIENT', 'TRACKINGINFO')),
  ]);
  return { id, canTrack: tracking !== undefined };
}

/** When a PING was sent, and what had come by then. */
interface Ping {
  readonly sentAt: number;
  readonly bytes: number;
  readonly messages: number;
}

/** A connection for subscribing. It is always read, and hangs up on a silent peer or when far behind. */
export class Subscriber {
  readonly connection: Connection;
  readonly #options: SubscriberOptions;
  readonly #facts: ClientFacts;
  readonly #heartbeat: NodeJS.Timeout;
  #ticker: NodeJS.Timeout | undefined;
  /** All that has come, and how much of it before the last PING. */
  #bytes = 0;
  #messages = 0;
  #bytesAtLastPing = 0;
  readonly #unanswered: Ping[] = [];
  #inspection: 'possible' | 'under way' | 'denied' = 'possible';

  private constructor(connection: Connection, facts: ClientFacts, options: SubscriberOptions) {
    this.connection = connection;
    this.#options = options;
    this.#facts = facts;
    this.#heartbeat = setInterval(() => this.#ping(), HEARTBEAT_MS).unref();
    subscribers.add(this);
  }

  static async open(instance: Instance, options: SubscriberOptions): Promise<Subscriber> {
    let facts!: Promise<ClientFacts>;
    const connection = await Connection.open(instance, 'subscriber', options.signal, {
      onSent: (greeted) => {
        facts = inBackground(askClientFacts(greeted));
      },
    });
    try {
      return new Subscriber(connection, await facts, options);
    } catch (error) {
      connection.close();
      throw error;
    }
  }

  /** `pattern` is absent for a plain subscription, and `message` is null for the flush signal. */
  onMessage(listener: (channel: Buffer, message: Buffer | null, pattern: string | undefined) => void): void {
    this.connection.onMessage((channel, message, pattern) => {
      this.#messages++;
      this.#bytes += channel.length + (message?.length ?? 0) + FRAME_BYTES;
      if (!this.#ticker && this.#isPouring) {
        this.#ticker = setInterval(() => this.#tick(), TICK_MS).unref();
        this.#ping();
      }
      listener(channel, message, pattern);
    });
  }

  get #isPouring(): boolean {
    return this.#bytes - this.#bytesAtLastPing > POURING_BYTES;
  }

  #ping(): void {
    this.#unanswered.push({ sentAt: performance.now(), bytes: this.#bytes, messages: this.#messages });
    this.#bytesAtLastPing = this.#bytes;
    void inBackground(this.connection.call('PING').finally(() => this.#unanswered.shift()));
  }

  /** A reply that is late with no messages before it shows a slow server, which hanging up cannot help. */
  get #lagMs(): number {
    const ping = this.#unanswered.at(0);
    if (!ping || this.#bytes - ping.bytes <= POURING_BYTES) return 0;
    return performance.now() - ping.sentAt - this.connection.roundTripMs;
  }

  get isBehind(): boolean {
    return this.#lagMs > BEHIND_MS;
  }

  #tick(): void {
    const [lagMs, ping] = [this.#lagMs, this.#unanswered.at(0)];
    if (ping && lagMs > 0) {
      const maxLagMs = this.#options.maxLagMs * (this.#bytes - ping.bytes > WIDE_LINK_BYTES ? 3 : 1);
      if (lagMs > (this.#inspection === 'denied' ? BLIND_LAG_MS : maxLagMs)) return this.#hangUp(ping);
      if (this.#inspection === 'possible') void inBackground(this.#inspect(ping));
    }
    if (lagMs > 0 || this.#isPouring) this.#ping();
    else if (!ping) {
      clearInterval(this.#ticker);
      this.#ticker = undefined;
    }
  }

  async #inspect(late: Ping): Promise<void> {
    this.#inspection = 'under way';
    const { id } = this.#facts;
    const line = await this.#options
      .inspector()
      .then((inspector) => (id === undefined ? undefined : inspector.call('CLIENT', 'LIST', 'ID', id)))
      .catch(() => {});
    this.#inspection = line ? 'possible' : 'denied';
    if (Number(/ omem=(\d+)/.exec(String(line))?.[1]) > MAX_BUFFERED_BYTES) this.#hangUp(late);
  }

  #hangUp(late: Ping): void {
    const perSecond = ((this.#messages - late.messages) * 1000) / (performance.now() - late.sentAt);
    this.connection.fail(new FellBehindError(this.connection.label, perSecond));
  }

  /** Subscribes to the patterns, and to a null message for each flush, which keyspace events never report. */
  async followKeyspace(patterns: readonly string[]): Promise<Abilities> {
    const { connection } = this;
    const succeeds = async (reply: Promise<unknown>): Promise<boolean> =>
      (await unlessDenied(reply)) !== undefined;
    const { id, canTrack } = this.#facts;
    const tracks = canTrack && id !== undefined;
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
