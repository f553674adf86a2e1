import { type Change, identityOf, isMarker, type Marker, type StreamItem } from '../../model/change.js';

/** Under writes that never pause, changes are held for at most this many quiet periods. */
const MAX_PERIODS = 10;

/** Holds changes until the stream has been quiet for a while, then gives each row's net change. */
export class Debouncer {
  readonly #quietMs: number;
  readonly #held = new Map<string, Change>();
  /** A SYNCED vouches for the changes before it, so it waits with them. */
  readonly #heldMarkers = new Map<string | undefined, Marker>();
  #firstAt = 0;
  #lastAt = 0;

  constructor(quietMs: number) {
    this.#quietMs = quietMs;
  }

  /** Gives what needs no waiting: the first listing, and GAP. */
  add(items: readonly StreamItem[], now: number): StreamItem[] {
    const passed: StreamItem[] = [];
    for (const item of items) {
      if (!isMarker(item)) {
        if (item.cause === 'initial' && this.#held.size === 0) passed.push(item);
        else this.#hold(item, now);
      } else if (item.marker === 'SYNCED' && this.#held.size > 0) this.#heldMarkers.set(item.host, item);
      else if (!this.#heldMarkers.delete(item.host)) passed.push(item);
    }
    return passed;
  }

  #hold(change: Change, now: number): void {
    if (this.#held.size === 0) this.#firstAt = now;
    this.#lastAt = now;
    const identity = identityOf(change);
    const first = this.#held.get(identity);
    this.#held.set(identity, first ? { ...change, prev: first.prev } : change);
  }

  /** How long until `release` is due, or undefined while nothing is held. */
  waitMs(now: number): number | undefined {
    if (this.#held.size === 0) return undefined;
    return Math.max(
      0,
      Math.min(this.#lastAt + this.#quietMs, this.#firstAt + this.#quietMs * MAX_PERIODS) - now,
    );
  }

  /** A row that ended as it began comes out with `prev` equal to `row`, for the field filter to drop. */
  release(): StreamItem[] {
    const changes = [...this.#held.values()].filter(({ row, prev }) => row ?? prev);
    const items = [...changes, ...this.#heldMarkers.values()];
    this.#held.clear();
    this.#heldMarkers.clear();
    return items;
  }
}
