import type { Message } from '../../model/message.js';
import { inBackground } from '../../support/async.js';
import { fromBytes } from '../../support/bytes.js';
import { ConditionVariable } from '../../support/condition-variable.js';
import { messageOf } from '../../support/errors.js';
import { counted } from '../../support/wording.js';
import type { MessageFeed, SubscriptionOptions } from '../../swss/pubsub/channels.js';
import { keepTrying } from './reconnect.js';
import { Connection } from './redis/connection.js';
import type { Instance } from './redis/instance.js';
import { Subscriber } from './redis/subscription.js';

/** Messages cannot be merged as changes can, so a reader this far behind loses the newest ones. */
const MAX_BACKLOG_BYTES = 32 * 1024 * 1024;
const MESSAGE_OVERHEAD = 200;
/** Nothing makes up for dropped messages, so they are waited for longer than events. */
const MAX_LAG_MS = 3000;

/** The messages of some channels or patterns, across reconnections. */
export class MessageStream implements MessageFeed {
  readonly #options: SubscriptionOptions;
  readonly #wakeup = new ConditionVariable();
  readonly #closed = new AbortController();
  #subscriber: Subscriber | undefined;
  #backlog: Message[] = [];
  #backlogBytes = 0;
  #dropped = 0;
  #everSubscribed = false;
  #failure: Error | undefined;

  constructor(instance: Instance, options: SubscriptionOptions) {
    this.#options = options;
    const { signal } = this.#closed;
    const onFailure = (error: Error): void => {
      if (!this.#everSubscribed) throw error;
      options.notice(`${messageOf(error)}; reconnecting, and messages may have been lost`);
    };
    keepTrying((recovered) => this.#listen(instance, recovered), { signal, onFailure }).catch(
      (error: Error) => {
        if (!signal.aborted) this.#failure = error;
        this.#closed.abort();
        this.#wakeup.notifyAll();
      },
    );
  }

  async #listen(instance: Instance, recovered: () => void): Promise<void> {
    const { names, asPatterns, notice } = this.#options;
    const { signal } = this.#closed;
    let inspecting: Promise<Connection> | undefined;
    const inspector = (): Promise<Connection> => (inspecting ??= Connection.open(instance, 'reader', signal));
    const subscriber = await Subscriber.open(instance, { signal, maxLagMs: MAX_LAG_MS, inspector });
    const { connection } = subscriber;
    this.#subscriber = subscriber;
    subscriber.onMessage((channel, message, pattern) => message && this.#receive(channel, message, pattern));
    try {
      await connection.callWith(asPatterns ? 'PSUBSCRIBE' : 'SUBSCRIBE', [...new Set(names)]);
      if (this.#everSubscribed) notice('subscribed again');
      this.#everSubscribed = true;
      recovered();
      this.#wakeup.notifyAll();
      let failure: Error | undefined;
      connection.onFailure((error) => {
        failure = error;
        this.#wakeup.notifyAll();
      });
      await this.#wakeup.until(() => failure !== undefined, signal);
      throw failure;
    } finally {
      subscriber.close();
      if (inspecting) void inBackground(inspecting.then((opened) => opened.close()));
    }
  }

  #receive(channel: Buffer, message: Buffer, pattern: string | undefined): void {
    if (this.#backlogBytes >= MAX_BACKLOG_BYTES) {
      this.#dropped++;
      return;
    }
    this.#backlogBytes += channel.length + message.length + MESSAGE_OVERHEAD;
    this.#backlog.push({ time: Date.now(), channel: fromBytes(channel), message: fromBytes(message), pattern });
    this.#wakeup.notifyAll();
  }

  /** False if the stream was closed first. */
  async subscribed(): Promise<boolean> {
    await this.#wakeup.until(() => this.#everSubscribed || this.#closed.signal.aborted);
    if (this.#failure) throw this.#failure;
    return this.#everSubscribed;
  }

  /** The next messages, or undefined once the stream is closed and empty. */
  async next(): Promise<Message[] | undefined> {
    await this.#wakeup.until(() => this.#backlog.length > 0 || this.#closed.signal.aborted);
    const messages = this.#backlog;
    if (this.#dropped > 0)
      this.#options.notice(`dropped ${counted(this.#dropped, 'message')} because the reader fell behind`);
    this.#backlog = [];
    this.#backlogBytes = this.#dropped = 0;
    if (messages.length > 0) return messages;
    if (this.#failure) throw this.#failure;
    return undefined;
  }

  /** Unsubscribes. Notices that were already on their way can still be read. */
  async close(): Promise<void> {
    const subscriber = this.#subscriber;
    this.#subscriber = undefined;
    await subscriber?.unsubscribe(this.#options.asPatterns ? 'PUNSUBSCRIBE' : 'UNSUBSCRIBE');
    this.#closed.abort();
    this.#wakeup.notifyAll();
  }
}
