import {
  type Change,
  identityOf,
  isMarker,
  type Marker,
  type Stage,
  type StreamItem,
} from '../model/change.js';
import { looksSame } from '../model/row.js';
import { withOldMasks } from '../model/secrets.js';
import { inBackground, within } from '../support/async.js';

/** Under writes that never pause, changes are held for at most this many quiet periods. */
const MAX_PERIODS = 10;

/** The changes of one burst, and when it began and last went on, by some clock. */
class Burst {
  readonly #quietMs: number;
  #firstAt = 0;
  #lastAt = 0;

  constructor(quietMs: number) {
    this.#quietMs = quietMs;
  }

  extend(now: number, isNew: boolean): void {
    if (isNew) this.#firstAt = this.#lastAt = now;
    else this.#lastAt = Math.max(this.#lastAt, now);
  }

  get endsAt(): number {
    return Math.min(this.#lastAt + this.#quietMs, this.#firstAt + this.#quietMs * MAX_PERIODS);
  }
}

/** Each row's net change since the last release. */
class NetChanges {
  readonly #held = new Map<string, Change>();
  /** A SYNCED vouches for the changes before it, so it waits with them. */
  readonly #markers = new Map<string | undefined, Marker>();
  /** The switches whose rows have all been listed, so that a change without `prev` is of a new row. */
  readonly #listed = new Set<string | undefined>();
  /** Held rows that may have existed before, although their first change has no `prev`. */
  readonly #mayBeOld = new Set<string>();

  get isEmpty(): boolean {
    return this.#held.size === 0;
  }

  get isRecorded(): boolean {
    const [first] = this.#held.values();
    return !this.isEmpty && first.recordedTime !== undefined;
  }

  hold(change: Change): void {
    const identity = identityOf(change);
    const first = this.#held.get(identity);
    const isPastUnknown = change.recordedTime
      ? !change.row || change.partial
      : !this.#listed.has(change.ref.host);
    if (!first && isPastUnknown) this.#mayBeOld.add(identity);
    // A row that is back after a DEL is new to whoever saw it leave.
    const crossing = change.crossing ?? (first?.crossing && 'entered');
    const prev = first?.prev && withOldMasks(first.prev, change.prev ?? []);
    this.#held.set(identity, first ? { ...change, prev, wasPartial: first.wasPartial, crossing } : change);
  }

  /** Says whether the marker passes at once. A GAP cancels a SYNCED that is still held. */
  passes(marker: Marker): boolean {
    if (marker.marker === 'SYNCED') this.#listed.add(marker.host);
    if (marker.marker === 'GAP' || this.isEmpty) return !this.#markers.delete(marker.host);
    this.#markers.set(marker.host, marker);
    return false;
  }

  release({ unchanged, raw = false }: DebounceOptions): StreamItem[] {
    const changes = [...this.#held].filter(([identity, { row, prev, crossing, partial, wasPartial }]) =>
      (row ?? prev)
        ? unchanged || (partial ? crossing : wasPartial) || !looksSame(row, prev, raw)
        : this.#mayBeOld.has(identity),
    );
    const items = [...changes.map(([, change]) => change), ...this.#markers.values()];
    this.#mayBeOld.clear();
    this.#held.clear();
    this.#markers.clear();
    return items;
  }
}

export interface DebounceOptions {
  /** Keep a row that ended as it began. */
  readonly unchanged?: boolean;
  /** Count the placeholder `NULL` as a field. */
  readonly raw?: boolean;
}

/**
 * Holds changes until there has been none for `quietMs`, then gives each row's net change. A recording
 * goes by its own times. The first listing and failed requests are not held.
 */
export function debounce(quietMs: number, options: DebounceOptions = {}): Stage {
  const stage: Stage = async function* (stream) {
    const net = new NetChanges();
    const [byClock, byItems] = [new Burst(quietMs), new Burst(quietMs)];
    const input = stream[Symbol.asyncIterator]();
    const take = (items: readonly StreamItem[]): StreamItem[] => {
      const passed: StreamItem[] = [];
      for (const item of items) {
        if (isMarker(item)) {
          // A recording's markers enclose a restart, which no earlier row outlives.
          if (net.isRecorded) for (const due of net.release(options)) passed.push(due);
          if (net.passes(item)) passed.push(item);
          continue;
        }
        const time = item.time ?? 0;
        if (!net.isEmpty && time >= byItems.endsAt) for (const due of net.release(options)) passed.push(due);
        if (item.error || (item.cause === 'initial' && net.isEmpty)) passed.push(item);
        else {
          byItems.extend(time, net.isEmpty);
          byClock.extend(performance.now(), net.isEmpty);
          net.hold(item);
        }
      }
      return passed;
    };
    try {
      for (let pending; ; ) {
        pending ??= inBackground(input.next());
        const next = net.isEmpty ? await pending : await within(byClock.endsAt - performance.now(), pending);
        if (next?.done) return;
        if (next) pending = undefined;
        yield next ? take(next.value) : net.release(options);
      }
    } finally {
      if (!net.isEmpty) yield net.release(options);
    }
  };
  return Object.assign(stage, { needsFields: ['*'] });
}
