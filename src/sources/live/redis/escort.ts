// Redis says nothing until a command has arrived whole, and buffers on the way hide how far it has got. So a
// slow upload and a frozen server look alike, and a question sent meanwhile would queue behind the upload.
// An escort is a second connection, on which the server has been asked beforehand to answer every second.
import { isFault } from '../../../support/errors.js';
import type { Connection } from './connection.js';
import { DEADLINE_SECONDS } from './watchdog.js';

/** A shorter command crosses even a slow link within the deadline. */
export const UPLOAD_BYTES = 64 * 1024;
/** Below about 130 kbit/s an upload counts as stuck. */
const SLOWEST_BYTES_PER_SECOND = 16 * 1024;
const MAX_BEATS = 600;
/** WAIT answers at its timeout if it is asked for more replicas than there are. */
const BEAT = [1_000_000, 1000];
/** Kept this long after an upload, for the next one. */
const LINGER_MS = 1000;

/** Vouches for the server during one connection's uploads. */
export class Escort {
  /** Resolves once uploads may start. Where the server refuses an escort, they only have their time limit. */
  readonly ready: Promise<void>;
  readonly #onEnd: () => void;
  readonly #ended = new AbortController();
  #connection: Connection | undefined;
  #neverAnswered = false;
  #bytes = 0;
  #beats = 0;
  #dueAt = 0;
  #linger: NodeJS.Timeout | undefined;

  constructor(open: (signal: AbortSignal) => Promise<Connection>, onEnd: () => void) {
    this.#onEnd = onEnd;
    this.ready = open(this.#ended.signal).then(
      (connection) => {
        this.#connection = connection;
        if (this.#ended.signal.aborted) connection.close();
        this.#askForBeats();
      },
      (error: unknown) => {
        this.#neverAnswered = isFault(error, 'lost');
      },
    );
  }

  /** Whether the server is alive, and what has been sent may still be on its way. */
  get explainsSilence(): boolean {
    const isFrozen = this.#neverAnswered || this.#connection?.isFrozen;
    return !isFrozen && this.#bytes > 0 && performance.now() < this.#dueAt;
  }

  get #seconds(): number {
    return this.#bytes / SLOWEST_BYTES_PER_SECOND;
  }

  carry(bytes: number, reply: Promise<unknown>): void {
    const answered = (): void => this.#add(-bytes);
    this.#add(bytes);
    reply.then(answered, answered);
  }

  #add(bytes: number): void {
    this.#bytes += bytes;
    this.#dueAt = performance.now() + (this.#seconds + DEADLINE_SECONDS) * 1000;
    this.#askForBeats();
    clearTimeout(this.#linger);
    if (this.#bytes === 0) this.#linger = setTimeout(() => this.end(), LINGER_MS).unref();
  }

  #askForBeats(): void {
    for (; this.#connection && this.#beats < Math.min(this.#seconds, MAX_BEATS); this.#beats++) {
      this.#connection.call('WAIT', ...BEAT).then(
        () => {
          this.#beats--;
          this.#askForBeats();
        },
        () => {},
      );
    }
  }

  end(): void {
    if (this.#ended.signal.aborted) return;
    this.#ended.abort();
    this.#connection?.close();
    this.#onEnd();
  }
}
