import type { Redis } from 'ioredis';
import { inBackground } from '../../../support/async.js';
import { toBuffer } from '../../../support/bytes.js';
import { isFault, messageOf, reworded, ServerError } from '../../../support/errors.js';
import { option } from '../../../support/option-names.js';
import { createClient } from './client.js';
import { ClusterError, connectFailure, replyFailure, unlessDenied } from './failures.js';
import type { Instance, Route } from './instance.js';

export type Argument = string | number | Buffer;

/** A server that sends nothing for this long while a reply is due counts as frozen. */
const DEADLINE_SECONDS = 5;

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
  #failure: ServerError | undefined;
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

  /** Tries each route in turn. `role` ends the name that CLIENT LIST shows. */
  static async open(instance: Instance, role: string, signal?: AbortSignal): Promise<Connection> {
    const reasons: string[] = [];
    for (const route of instance.routes) {
      const address = await route.open();
      signal?.throwIfAborted();
      const connection = new Connection(createClient(address, instance.tls), route.label);
      const close = (): void => connection.close();
      signal?.addEventListener('abort', close);
      try {
        await connection.#greet(instance, role, route);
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

  async #greet({ user, password }: Instance, role: string, route: Route): Promise<void> {
    try {
      await this.#awaitReply('connect', this.#client.connect());
      if (user !== undefined || password !== undefined) await this.#login(user, password ?? '');
      // A cluster node refuses any database but 0, and asking needs no right that a reader may lack.
      const [, probe, reset] = await Promise.allSettled([
        this.call('CLIENT', 'SETNAME', `swssctl-${role}`),
        unlessDenied(this.call('SELECT', 1)),
        unlessDenied(this.call('SELECT', 0)),
      ]);
      if (probe.status === 'rejected' && probe.reason instanceof ClusterError) throw probe.reason;
      if (reset.status === 'rejected') throw reset.reason;
      if (probe.status === 'fulfilled' && probe.value && !reset.value) this.#selected = 1;
    } catch (error) {
      if (!isFault(error, 'lost') || this.#silentSeconds >= DEADLINE_SECONDS) throw error;
      const reason = (await route.explainClose?.()) ?? this.#socketError;
      throw connectFailure(this.label, reason);
    }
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
    return this.#awaitReply(command, this.#client.callBuffer(name, exact) as Promise<Reply>);
  }

  /** A failed SELECT fails the connection, so no reply from the wrong database is ever used. */
  async select(id: number): Promise<void> {
    if (this.#selected === id) return;
    this.#selected = id;
    const reply = this.#client.callBuffer('SELECT', id).catch((error: unknown) => {
      if (!isErrorReply(error)) throw error;
      const failure = replyFailure(this.label, `SELECT ${id}`, error.message);
      this.fail(
        failure.fault === 'refused'
          ? reworded(failure, (text) => `${text}; check ${option('db')} and ${option('dbConfig')}`)
          : failure,
      );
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
      if (command !== 'connect') this.roundTripMs = Math.min(this.roundTripMs, performance.now() - sent);
      if (!this.#failure) return reply;
    } catch (error) {
      if (isErrorReply(error) && !this.#failure) throw replyFailure(this.label, command, error.message);
    } finally {
      this.#waiting--;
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

  get isOpen(): boolean {
    return !this.#failure;
  }

  onFailure(listener: (error: ServerError) => void): void {
    if (this.#failure) listener(this.#failure);
    else this.#failureListeners.push(listener);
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
    for (const listener of this.#failureListeners) listener(error);
    return error;
  }

  close(): void {
    this.#failureListeners.length = 0;
    this.fail(new ServerError('lost', `the connection to ${this.label} is closed`));
  }
}

function isErrorReply(error: unknown): error is Error {
  return error instanceof Error && error.name === 'ReplyError';
}

/** One database, reached through a connection that other databases may share. */
export interface Keyspace {
  readonly connection: Connection;
  readonly id: number;
}
