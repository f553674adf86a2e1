import { fromBytes } from '../model/bytes.js';
import type { Message } from '../model/message.js';
import { counted } from '../model/wording.js';
import type { Connection } from '../redis/connection.js';
import type { Instance } from '../redis/instance.js';
import { openSubscriber, unsubscribe } from '../redis/subscription.js';
import { Bell } from './bell.js';
import { keepTrying } from './reconnect.js';

/** Messages cannot be merged as changes can, so a reader this far behind loses the newest ones. */
const MAX_BACKLOG_BYTES = 32 * 1024 * 1024;
const MESSAGE_OVERHEAD = 200;

export interface MessageOptions {
  readonly names: readonly string[];
  readonly asPatterns: boolean;
  readonly notice: (message: string) => void;
}

/** The messages of some channels or patterns, across reconnections. */
export class MessageStream {
  readonly #options: MessageOptions;
  readonly #bell = new Bell();
  readonly #closed = new AbortController();
  #connection: Connection | undefined;
  #backlog: Message[] = [];
  #backlogBytes = 0;
  #dropped = 0;
  #everSubscribed = false;
  #failure: Error | undefined;

  constructor(instance: Instance, options: MessageOptions) {
    this.#options = options;
    const { signal } = this.#closed;
    const onFailure = (error: Error): void => {
      if (!this.#everSubscribed) throw error;
      options.notice(`${error.message}; reconnecting, and messages may have been lost`);
    };
    keepTrying((recovered) => this.#listen(instance, recovered), { signal, onFailure }).catch(
      (error: Error) => {
        if (!signal.aborted) this.#failure = error;
        this.#closed.abort();
        this.#bell.ring();
      },
    );
  }

  async #listen(instance: Instance, recovered: () => void): Promise<void> {
    const { names, asPatterns, notice } = this.#options;
    const connection = await openSubscriber(instance, this.#closed.signal);
    this.#connection = connection;
    connection.onMessage((channel, message, pattern) => message && this.#receive(channel, message, pattern));
    try {
      await connection.callWith(asPatterns ? 'PSUBSCRIBE' : 'SUBSCRIBE', [...new Set(names)]);
      if (this.#everSubscribed) notice('subscribed again');
      this.#everSubscribed = true;
      recovered();
      this.#bell.ring();
      await new Promise((_, reject) => connection.onFailure(reject));
    } finally {
      connection.close();
    }
  }

  #receive(channel: Buffer, message: Buffer, pattern: string | undefined): void {
    if (this.#backlogBytes >= MAX_BACKLOG_BYTES) {
      this.#dropped++;
      return;
    }
    this.#backlogBytes += channel.length + message.length + MESSAGE_OVERHEAD;
    this.#backlog.push({ time: Date.now(), channel: fromBytes(channel), message: fromBytes(message), pattern });
    this.#bell.ring();
  }

  /** False if the stream was closed first. */
  async subscribed(): Promise<boolean> {
    await this.#bell.until(() => this.#everSubscribed || this.#closed.signal.aborted);
    if (this.#failure) throw this.#failure;
    return this.#everSubscribed;
  }

  /** The next messages, or undefined once the stream is closed and empty. */
  async next(): Promise<Message[] | undefined> {
    await this.#bell.until(() => this.#backlog.length > 0 || this.#closed.signal.aborted);
    const messages = this.#backlog;
    if (this.#dropped > 0)
      this.#options.notice(`dropped ${counted(this.#dropped, 'message')} because the reader fell behind`);
    this.#backlog = [];
    this.#backlogBytes = this.#dropped = 0;
    if (messages.length > 0) return messages;
    if (this.#failure) throw this.#failure;
    return undefined;
  }

  /** Unsubscribes. Messages that were already on their way can still be read. */
  async close(): Promise<void> {
    const connection = this.#connection;
    this.#connection = undefined;
    if (connection?.isOpen)
      await unsubscribe(connection, this.#options.asPatterns ? 'PUNSUBSCRIBE' : 'UNSUBSCRIBE');
    this.#closed.abort();
    this.#bell.ring();
  }
}
