import { isMarker, type StreamItem } from '../../model/change.js';
import { FieldFilter } from '../../model/field-filter.js';
import { Debouncer } from '../../swss/watch/debouncer.js';
import type { GlobalOptions } from '../shared/options.js';
import { InitialOrder } from './initial-order.js';
import type { WatchOptions } from './verb.js';

/** Decides which items of the stream are printed, and when: filter, debounce, order, count. */
export class Pipeline {
  /** Tuples still to be printed before `--count` is met. */
  remaining: number;
  /** Changes that passed the filter, whether or not they have been printed yet. */
  changesSeen = 0;
  readonly #filter: FieldFilter;
  readonly #netFilter = new FieldFilter(undefined, undefined);
  readonly #view: { raw: boolean; unchanged: boolean };
  readonly #markers: boolean;
  readonly #debouncer: Debouncer | undefined;
  readonly #order: InitialOrder | undefined;

  constructor(options: GlobalOptions & WatchOptions, { forPeople }: { forPeople: boolean }) {
    this.remaining = options.count ?? Infinity;
    this.#filter = new FieldFilter(options.field, options.ignoreField);
    this.#view = { raw: options.raw ?? false, unchanged: options.unchanged ?? false };
    this.#markers = options.markers ?? false;
    this.#debouncer = options.debounce ? new Debouncer(options.debounce) : undefined;
    this.#order = forPeople ? new InitialOrder() : undefined;
  }

  /** How long until `add` has something to give even without new items. */
  get waitMs(): number | undefined {
    return this.#debouncer?.waitMs(performance.now());
  }

  add(received: readonly StreamItem[]): readonly StreamItem[] {
    let items = this.#filter.isActive ? this.#through(this.#filter, received) : received;
    for (const item of items) if (!isMarker(item)) this.changesSeen++;
    if (this.#order) items = this.#order.add(items);
    if (this.#debouncer) {
      items = this.#debouncer.add(items, performance.now());
      if (this.waitMs === 0) items = [...items, ...this.#netChanges()];
    }
    return this.#limit(items);
  }

  /** Whatever is still held back. */
  end(): readonly StreamItem[] {
    return this.#limit([...this.#netChanges(), ...(this.#order?.release() ?? [])]);
  }

  #netChanges(): StreamItem[] {
    return this.#through(this.#netFilter, this.#debouncer?.release() ?? []);
  }

  #through(filter: FieldFilter, items: readonly StreamItem[]): StreamItem[] {
    return items.flatMap((item) => (isMarker(item) ? item : (filter.view(item, this.#view) ?? [])));
  }

  #limit(items: readonly StreamItem[]): StreamItem[] {
    return items.filter((item) => {
      if (this.remaining === 0) return false;
      if (isMarker(item)) return this.#markers;
      this.remaining--;
      return true;
    });
  }
}
