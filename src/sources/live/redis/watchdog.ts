/** A server that sends nothing for this long while a reply is due counts as frozen. */
export const DEADLINE_SECONDS = 5;
/** A reply may queue this long behind the bulk of other connections that share a narrow link. */
const QUEUED_SECONDS = 60;
const BULK_BYTES_PER_SECOND = 4096;

export interface Watched {
  bytesRead(): number;
  isOwed(): boolean;
  /** Whether there is a known reason for silence, which puts off the deadline. */
  isExcused(): boolean;
  onSilence(): void;
}

/** The bytes read by all the connections that take turns on a link. */
let sharedBytes = 0;

/** Notices a silent server. Ticks are counted, not time, so that a stopped or busy process does not blame it. */
export class Watchdog {
  hasExpired = false;
  readonly #timer: NodeJS.Timeout;
  #silence = 0;
  #bytesSeen = 0;
  #sharedSeen = sharedBytes;

  constructor(watched: Watched, { sharesLink }: { sharesLink: boolean }) {
    this.#timer = setInterval(() => this.#tick(watched, sharesLink), 1000).unref();
  }

  #tick(watched: Watched, sharesLink: boolean): void {
    const fresh = watched.bytesRead() - this.#bytesSeen;
    this.#bytesSeen += fresh;
    if (sharesLink) sharedBytes += fresh;
    const isQueued = sharesLink && sharedBytes - this.#sharedSeen >= BULK_BYTES_PER_SECOND;
    this.#sharedSeen = sharedBytes;
    if (fresh > 0 || !watched.isOwed()) this.#silence = 0;
    else this.#silence += isQueued ? DEADLINE_SECONDS / QUEUED_SECONDS : 1;
    this.hasExpired = this.#silence >= DEADLINE_SECONDS && !watched.isExcused();
    if (this.hasExpired) watched.onSilence();
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}
