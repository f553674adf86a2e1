import type { WatchedDatabase } from './watched-server.js';

const FIRST_CALM_SAMPLES = 3;
const MAX_CALM_SAMPLES = 48;

/** Which databases of a server send more events than can be read. Outlives the sessions. */
export class Traffic {
  /** These are rescanned, and their events are only sampled. */
  readonly busy = new Set<WatchedDatabase>();
  readonly #databases: readonly WatchedDatabase[];
  readonly #recent: number[];
  /** The events a second that came while the subscriber was falling behind. */
  #capacity = 0;
  #calmSamples = FIRST_CALM_SAMPLES / 2;

  constructor(databases: readonly WatchedDatabase[]) {
    this.#databases = databases;
    this.#recent = databases.map(() => 0);
  }

  count(index: number): void {
    this.#recent[index]++;
  }

  /** Gives the events of a database since the last call, and starts again. */
  takeCount(index: number): number {
    const count = this.#recent[index];
    this.#recent[index] = 0;
    return count;
  }

  /** Blames the databases that sent a large share of the recent events. */
  fellBehind(eventsPerSecond: number): void {
    const most = Math.max(...this.#recent);
    for (const [i, database] of this.#databases.entries())
      if (this.takeCount(i) >= most / 4) this.busy.add(database);
    this.#capacity = eventsPerSecond;
    // Samples can fall between bursts, so each relapse asks for more of them.
    this.#calmSamples = Math.min(this.#calmSamples * 2, MAX_CALM_SAMPLES);
  }

  /** How many calm samples in a row end the rescans. */
  get calmSamples(): number {
    return this.#calmSamples;
  }

  isCalm(eventsPerSecond: number): boolean {
    return eventsPerSecond <= this.#capacity / 2;
  }

  get mode(): string | undefined {
    if (this.busy.size === 0) return undefined;
    const names = Array.from(this.busy, ({ ref }) => ref.db).join(', ');
    return `there are too many writes in ${names} to follow each one; using a paced rescan until it is calm`;
  }
}
