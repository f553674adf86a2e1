import { type Change, isMarker, type StreamItem } from '../../model/change.js';
import { sortIntoTables } from '../../model/natural-order.js';

/** A longer first listing is not read line by line, and should not be delayed. */
const MAX_HELD = 10_000;

/** Holds the first listing back until it is complete, so that a person gets it in natural order. */
export class InitialOrder {
  #held: Change[] = [];
  #gaveUp = false;

  add(items: readonly StreamItem[]): readonly StreamItem[] {
    if (this.#gaveUp) return items;
    const passed: StreamItem[] = [];
    for (const item of items) {
      if (!isMarker(item) && item.cause === 'initial') this.#held.push(item);
      else passed.push(...this.release(), item);
    }
    this.#gaveUp = this.#held.length > MAX_HELD;
    return this.#gaveUp ? [...passed, ...this.release()] : passed;
  }

  release(): Change[] {
    if (this.#held.length === 0) return [];
    const sorted = sortIntoTables(this.#held).flat();
    this.#held = [];
    return sorted;
  }
}
