import { isMarker, type Marker, type StreamItem } from '../../model/change.js';
import type { Store } from '../../swss/source.js';
import type { SubscriberStateTable } from '../../swss/tables/subscriber-state-table.js';

/** The GAPs by which a later reader of a log knows where a live watch began again, and where it listed only some rows. */
export class LogMarks {
  readonly #table: SubscriberStateTable;
  readonly #started = new Set<Store>();
  readonly #synced = new Set<string | undefined>();
  #listedAt: number | undefined;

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
    if (this.#synced.size === this.#table.databases.source.hosts.length) return;
    this.#listedAt ??= items[0]?.time;
    for (const item of items) if (isMarker(item) && item.marker === 'SYNCED') this.#synced.add(item.host);
  }

  /** Those to put at the end, for the switches that were reached but never listed in full. */
  get cuts(): Marker[] {
    const hosts = new Set(this.#table.feed.stores.map(({ ref }) => ref.host));
    const time = this.#listedAt ?? Date.now();
    return [...hosts]
      .filter((host) => !this.#synced.has(host))
      .map((host) => ({ marker: 'GAP', host, time, isCut: true }));
  }
}
