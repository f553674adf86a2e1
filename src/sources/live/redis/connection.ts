import type { Redis } from 'ioredis';
import { inBackground } from '../../../support/async.js';
import { toBuffer } from '../../../support/bytes.js';
import { isFault, messageOf, reworded, ServerError } from '../../../support/errors.js';
import { option } from '../../../support/option-names.js';
import { createClient } from './client.js';
import { ClusterError, connectFailure, replyFailure } from './failures.js';
import type { Instance, Route } from './instance.js';

export type Argument = string | number | Buffer;

/** A server that sends nothing for this long while a reply is due counts as frozen. */
const DEADLINE_SECONDS = 5;
const DISTANT_MS = 5;

export interface Greeting {
  /** The database to select. */
  readonly id?: number;
  /**
   * Gets each connection whose greeting is on its way, so that reads can travel with it. They fail if the
   * greeting does. Never write here: the database is not yet known to be the right one.
   */
  readonly onSent?: (connection: Connection) => void;
}

/** One connection. It never reconnects and never sends a command twice; once it fails, it stays failed. */
export class Connection {
  readonly label: string;
  /** Whether batched reads may use EVAL. Cleared when the server denies it. */
  scripting = true;
  /** The quickest answer so far, in milliseconds: the delay of the link. */
  roundTripMs = Infinity;
  readonly #client: Redis;
  readonly #watchdog: NodeJS.Timeout;
  readonly #failureListeners: ((error: ServerError) => void)[] = [];
  readonly #closeListeners: (() => void)[] = [];
  #failure: ServerError | undefined;
  #greeting: Promise<void> | undefined;
  #socketError: unknown;
  #selected = 0;
  #waiting = 0;
  #silentSeconds = 0;
  #bytesSeen = 0;

  private constructor(client: Redis, label: string) {
    this.#client = client;
    this.label = label;
    client.on('error', (error) => {
      this.#socketError ??= error;
    });
    client.on('end', () => this.#lose());
    // Ticks are counted, not time, so that a stopped or busy process does not blame the server.
    this.#watchdog = setInterval(() => this.#checkProgress(), 1000).unref();
  }

  /** Tries each route in turn, at one round trip each. `role` ends the name that CLIENT LIST shows. */
  static async open(
    instance: Instance,
    role: string,
    signal?: AbortSignal,
    greeting: Greeting = {},
  ): Promise<Connection> {
    const reasons: string[] = [];
    for (const route of instance.routes) {
      const address = await route.open();
      signal?.throwIfAborted();
      const connection = new Connection(createClient(address, instance.tls), route.label);
      const close = (): void => connection.close();
      signal?.addEventListener('abort', close);
      try {
        await connection.#connect(instance, role, route, greeting);
        return connection;
      } catch (error) {
        close();
        signal?.throwIfAborted();
        if (!isFault(error, 'unreachable')) throw error;
        reasons.push(error.text);
      } finally {
        signal?.removeEventListener('abort', close);
      }
    }
    throw new ServerError(
      'unreachable',
      reasons.join('; and ') || 'the database config gives no usable socket or port for this database',
    );
  }

  async #connect(instance: Instance, role: string, route: Route, { id, onSent }: Greeting): Promise<void> {
    try {
      await this.#awaitReply('connect', this.#client.connect());
      this.#greeting = this.#greet(instance, role, id);
      onSent?.(this);
      await this.#greeting;
      this.#greeting = undefined;
    } catch (error) {
      if (!isFault(error, 'lost') || this.#silentSeconds >= DEADLINE_SECONDS) throw error;
      const reason = (await route.explainClose?.()) ?? this.#socketError;
      throw connectFailure(this.label, reason);
    }
  }

  /** Sends everything before it waits for anything. */
  async #greet({ user, password }: Instance, role: string, id: number | undefined): Promise<void> {
    this.#selected = id ?? 0;
    const [login, , probe, selected] = await Promise.allSettled([
      (user !== undefined || password !== undefined) && this.#login(user, password ?? ''),
      this.call('CLIENT', 'SETNAME', `swssctl-${role}`),
      // A cluster node refuses any database but 0, and asking needs no right that a reader may lack.
      this.call('SELECT', 1),
      this.#awaitReply(`SELECT ${this.#selected}`, this.#client.callBuffer('SELECT', this.#selected)),
    ]);
    if (login.status === 'rejected') throw login.reason;
    if (probe.status === 'rejected' && probe.reason instanceof ClusterError) throw probe.reason;
    if (selected.status === 'fulfilled') return;
    // A user who may not select can still use the database that the connection is in.
    this.#selected = probe.status === 'fulfilled' ? 1 : 0;
    if (!isFault(selected.reason, 'denied') || (id !== undefined && id !== this.#selected))
      throw withDatabaseAdvice(selected.reason);
  }

  async #login(user: string | undefined, password: string): Promise<void> {
    const reply = this.#client.callBuffer('AUTH', ...(user === undefined ? [] : [user]), password);
    // REDISCLI_AUTH is often set for some other server, and this one needs no password.
    const tolerant = reply.catch((error: unknown) => {
      if (!/no password is set|without any password configured/.test(messageOf(error))) throw error;
    });
    await this.#awaitReply('AUTH', tolerant);
  }

  /** Strings in the reply are Buffers. Commands are upper case, which turns off ioredis's reshaping. */
  call<Reply = Buffer>(command: string, ...args: Argument[]): Promise<Reply> {
    return this.callWith(command, args);
  }

  callWith<Reply>(command: string, args: readonly Argument[]): Promise<Reply> {
    if (this.#failure) return Promise.reject(this.#failure);
    const exact = args.map((arg) => (typeof arg === 'string' && !arg.isWellFormed() ? toBuffer(arg) : arg));
    // ioredis knows its subscription commands by their lower-case names only.
    const name = command.endsWith('SUBSCRIBE') ? command.toLowerCase() : command;
    const reply = this.#awaitReply(command, this.#client.callBuffer(name, exact) as Promise<Reply>);
    if (!this.#greeting) return reply;
    void inBackground(reply);
    return this.#greeting.then(() => reply);
  }

  /** A failed SELECT fails the connection, so no reply from the wrong database is ever used. */
  async select(id: number): Promise<void> {
    if (this.#selected === id) return;
    this.#selected = id;
    const reply = this.#client.callBuffer('SELECT', id).catch((error: unknown) => {
      if (!isErrorReply(error)) throw error;
      this.fail(withDatabaseAdvice(replyFailure(this.label, `SELECT ${id}`, error.message)));
    });
    await this.#awaitReply('SELECT', reply);
  }

  /** Runs a read in database `id`. A write must instead await `select` first. */
  read<Reply>(id: number, command: string, ...args: Argument[]): Promise<Reply> {
    if (this.#selected !== id) void inBackground(this.select(id));
    return this.callWith(command, args);
  }

  async #awaitReply<Reply>(command: string, pending: Promise<Reply>): Promise<Reply> {
    this.#waiting++;
    const sent = performance.now();
    try {
      const reply = await pending;
      if (!this.#failure) return reply;
    } catch (error) {
      if (isErrorReply(error) && !this.#failure) throw replyFailure(this.label, command, error.message);
    } finally {
      this.#waiting--;
      if (command !== 'connect') this.roundTripMs = Math.min(this.roundTripMs, performance.now() - sent);
    }
    throw this.#lose();
  }

  #checkProgress(): void {
    const bytes = this.#client.stream?.bytesRead ?? 0;
    this.#silentSeconds = this.#waiting > 0 && bytes === this.#bytesSeen ? this.#silentSeconds + 1 : 0;
    this.#bytesSeen = bytes;
    if (this.#silentSeconds < DEADLINE_SECONDS) return;
    this.fail(
      new ServerError(
        'lost',
        `${this.label} did not answer for ${DEADLINE_SECONDS} s; it may be frozen or overloaded`,
      ),
    );
  }

  #lose(): ServerError {
    return this.fail(new ServerError('lost', `the connection to ${this.label} was lost`));
  }

  /** Whether a round trip is known to cost more than the server's work on a read. */
  get isDistant(): boolean {
    return this.roundTripMs > DISTANT_MS && this.roundTripMs < Infinity;
  }

  get isOpen(): boolean {
    return !this.#failure;
  }

  onFailure(listener: (error: ServerError) => void): void {
    if (this.#failure) listener(this.#failure);
    else this.#failureListeners.push(listener);
  }

  /** Unlike `onFailure`, it also hears of `close`. */
  onClose(listener: () => void): void {
    if (this.#failure) listener();
    else this.#closeListeners.push(listener);
  }

  /** `pattern` is absent for a plain subscription, and `message` is null for the flush signal. */
  onMessage(listener: (channel: Buffer, message: Buffer | null, pattern: string | undefined) => void): void {
    this.#client.on('messageBuffer', (channel, message) => listener(channel, message, undefined));
    this.#client.on('pmessageBuffer', (pattern, channel, message) => listener(channel, message, pattern));
  }

  /** Closes the socket before it returns, and gives the first failure. */
  fail(error: ServerError): ServerError {
    if (this.#failure) return this.#failure;
    this.#failure = error;
    clearInterval(this.#watchdog);
    if (this.#client.stream) this.#client.stream.destroy();
    else this.#client.disconnect();
    for (const listener of this.#closeListeners) listener();
    for (const listener of this.#failureListeners) listener(error);
    return error;
  }

  close(): void {
    this.#failureListeners.length = 0;
    this.fail(new ServerError('lost', `the connection to ${this.label} is closed`));
  }
}

function withDatabaseAdvice<Failure>(failure: Failure): Failure | ServerError {
  if (!isFault(failure, 'refused')) return failure;
  return reworded(failure, (text) => `${text}; check ${option('db')} and ${option('dbConfig')}`);
}

function isErrorReply(error: unknown): error is Error {
  return error instanceof Error && error.name === 'ReplyError';
}

/** One database, reached through a connection that other databases may share. */
export interface Keyspace {
  readonly connection: Connection;
  readonly id: number;
}
