import type { Connection } from './connection.js';

/** Keys to a script. Redis sends a client 64 KB at a turn, so larger replies would queue behind later reads. */
const MAX_BATCH = 500;
/** Nearby, a few more scripts cost nothing, and this many of the widest rows still fit into one. */
const FIRST_NEARBY_BATCH = 32;
/** A batch aims at this share of the script's budget, so that few need a second script. */
const BUDGET_SHARE = 0.8;

/** Batches that wait at a nearby server while we format an earlier one. */
const MIN_WINDOW = 3;
/** Takes a small table across a slow link in one round trip. */
const FIRST_DISTANT_WINDOW = 8;
const MAX_WINDOW = 128;
/** A server works through at most this many batches in a millisecond. */
const BATCHES_PER_MS = 1;

/** How many keys to read at a time on one connection, and how many such batches to have under way. */
class ReadPace {
  readonly #connection: Connection;
  #batchSize: number | undefined;
  #window = FIRST_DISTANT_WINDOW;
  #underWay = 0;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  get batchSize(): number {
    const { isDistant, roundTripMs } = this.#connection;
    return this.#batchSize ?? (isDistant || roundTripMs === Infinity ? MAX_BATCH : FIRST_NEARBY_BATCH);
  }

  get window(): number {
    const { isDistant, roundTripMs } = this.#connection;
    if (!isDistant) return MIN_WINDOW;
    return Math.min(this.#window, MIN_WINDOW + Math.floor(roundTripMs * BATCHES_PER_MS), MAX_WINDOW);
  }

  /** How many batches a read that needs more may add at once. */
  get room(): number {
    return Math.max(1, this.window - this.#underWay);
  }

  /** `rows` took up `spent` of a script's budget, of which 1 is all. */
  learnSize(rows: number, spent: number): void {
    const fitting = Math.floor((rows * BUDGET_SHARE) / spent);
    this.#batchSize = Math.max(1, Math.min(MAX_BATCH, fitting, this.batchSize * 2));
  }

  /**
   * Runs the read of one batch. The window grows while replies come promptly, and shrinks once they
   * queue, whether behind a narrow link or a busy server.
   */
  async run<T>(read: () => Promise<T>): Promise<T> {
    const isBulk = ++this.#underWay > MIN_WINDOW / 2;
    const sent = performance.now();
    try {
      return await read();
    } finally {
      this.#underWay--;
      const queued = performance.now() - sent > 2 * this.#connection.roundTripMs;
      if (isBulk && this.#connection.isDistant)
        this.#window = Math.max(MIN_WINDOW, this.window + (queued ? -1 : 2));
    }
  }
}

const paces = new WeakMap<Connection, ReadPace>();

export function paceOf(connection: Connection): ReadPace {
  const pace = paces.get(connection) ?? new ReadPace(connection);
  paces.set(connection, pace);
  return pace;
}
