import { isMarker, type Marker, type StreamItem } from '../../model/change.js';
import type { Store } from '../../swss/source.js';
import type { SubscriberStateTable } from '../../swss/tables/subscriber-state-table.js';

/** The GAPs by which a later reader of a log knows where a live watch began again, and where it listed only some rows. */
export class LogMarks {
  readonly #table: SubscriberStateTable;
  readonly #started = new Set<Store>();
  /** The time of each switch's first listing, until that is complete. */
  readonly #listing = new Map<string | undefined, number | undefined>();

  constructor(table: SubscriberStateTable) {
    this.#table = table;
  }

  /** Those to put before `items`, for the databases that have been reached since the last call. */
  starts(items: readonly StreamItem[]): Marker[] {
    const time = items[0]?.time ?? Date.now();
    return [...this.#table.selectors].flatMap(([store, { tableGlobs }]): Marker[] => {
      if (this.#started.has(store)) return [];
      this.#started.add(store);
      const { host, namespace, db } = store.ref;
      return [
        {
          marker: 'GAP',
          host,
          time,
          start: { namespace, db, tables: tableGlobs.map(({ pattern }) => pattern) },
        },
      ];
    });
  }

  hear(items: readonly StreamItem[]): void {
    for (const item of items) {
      if (!isMarker(item)) {
        if (item.cause === 'initial') this.#listing.set(item.ref.host, item.time);
      } else if (item.marker === 'SYNCED') this.#listing.delete(item.host);
    }
  }

  /** Those to put at the end. */
  get cuts(): Marker[] {
    return Array.from(this.#listing, ([host, time]) => ({ marker: 'GAP', host, time, isCut: true }));
  }
}
