import type { Redis } from 'ioredis';
import { inBackground } from '../../../support/async.js';
import { toBuffer } from '../../../support/bytes.js';
import { isFault, messageOf, reworded, ServerError } from '../../../support/errors.js';
import { option } from '../../../support/option-names.js';
import { createClient } from './client.js';
import { Escort, UPLOAD_BYTES } from './escort.js';
import { ClusterError, connectFailure, replyFailure } from './failures.js';
import type { Instance, Route } from './instance.js';
import { DEADLINE_SECONDS, Watchdog } from './watchdog.js';

export type Argument = string | number | Buffer;

/** The route that last led to each server. Trying a closed one again would cost round trips. */
const lastRoutes = new WeakMap<Instance, Route>();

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
  readonly #instance: Instance;
  readonly #route: Route;
  readonly #watchdog: Watchdog;
  readonly #failureListeners: ((error: ServerError) => void)[] = [];
  readonly #closeListeners: (() => void)[] = [];
  #failure: ServerError | undefined;
  #greeting: Promise<void> | undefined;
  #socketError: unknown;
  #selected = 0;
  #waiting = 0;
  #escort: Escort | undefined;

  private constructor(client: Redis, instance: Instance, route: Route, role: string) {
    this.#client = client;
    this.#instance = instance;
    this.#route = route;
    this.label = route.label;
    client.on('error', (error) => {
      this.#socketError ??= error;
    });
    client.on('end', () => this.#lose());
    const silence = `${this.label} did not answer for ${DEADLINE_SECONDS} s; it may be frozen or overloaded`;
    this.#watchdog = new Watchdog(
      {
        bytesRead: () => client.stream?.bytesRead ?? 0,
        isOwed: () => this.#waiting > 0,
        isExcused: () => this.#escort?.explainsSilence ?? false,
        onSilence: () => this.fail(new ServerError('lost', silence)),
      },
      // Stores are read side by side. A watch would rather start again than wait behind a flood.
      { sharesLink: role === 'client' },
    );
  }

  /** Tries each route in turn, at one round trip each. `role` ends the name that CLIENT LIST shows. */
  static async open(
    instance: Instance,
    role: string,
    signal?: AbortSignal,
    greeting: Greeting = {},
  ): Promise<Connection> {
    const reasons: string[] = [];
    const last = lastRoutes.get(instance);
    for (const route of new Set(last ? [last, ...instance.routes] : instance.routes)) {
      const address = await route.open();
      signal?.throwIfAborted();
      const connection = new Connection(createClient(address, instance.tls), instance, route, role);
      const close = (): void => connection.close();
      signal?.addEventListener('abort', close);
      try {
        await connection.#connect(role, greeting);
        lastRoutes.set(instance, route);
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

  async #connect(role: string, { id, onSent }: Greeting): Promise<void> {
    try {
      await this.#awaitReply('connect', this.#client.connect());
      this.#greeting = this.#greet(this.#instance, role, id);
      onSent?.(this);
      await this.#greeting;
      this.#greeting = undefined;
    } catch (error) {
      if (!isFault(error, 'lost') || this.isFrozen) throw error;
      const reason = (await this.#route.explainClose?.()) ?? this.#socketError;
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
    const bytes = exact.reduce<number>((sum, arg) => sum + (typeof arg === 'number' ? 0 : arg.length), 0);
    const escort = bytes > UPLOAD_BYTES ? (this.#escort ??= this.#startEscort()) : undefined;
    const reply = this.#awaitReply(command, this.#client.callBuffer(name, exact) as Promise<Reply>);
    escort?.carry(bytes, reply);
    if (!this.#greeting) return reply;
    void inBackground(reply);
    return this.#greeting.then(() => reply);
  }

  /** Holds back what is sent from now on, until the escort is ahead of it on the link. */
  #startEscort(): Escort {
    const release = this.#route.holdOpen?.();
    const escort = new Escort(
      (signal) => Connection.open({ ...this.#instance, routes: [this.#route] }, 'probe', signal),
      () => {
        this.#escort = undefined;
        release?.();
      },
    );
    const { stream } = this.#client;
    stream.cork();
    void escort.ready.then(() => stream.uncork());
    return escort;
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

  #lose(): ServerError {
    return this.fail(new ServerError('lost', `the connection to ${this.label} was lost`));
  }

  /** Whether a round trip is known to cost more than the server's work on a read. */
  get isDistant(): boolean {
    return this.roundTripMs > DISTANT_MS && this.roundTripMs < Infinity;
  }

  /** Whether it failed because the server went silent. */
  get isFrozen(): boolean {
    return this.#watchdog.hasExpired;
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
    this.#watchdog.stop();
    this.#escort?.end();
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
