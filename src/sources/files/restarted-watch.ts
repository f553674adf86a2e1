// A log holds several listings if its watch was started again, and no tuple tells of a row that went in between.
import type { Marker } from '../../model/change.js';
import type { SavedChange, Tuples } from '../../model/tuple/read.js';
import { obtain } from '../../support/collections.js';
import type { Notice } from '../../swss/source.js';
import { shownTime, type TimeWindow } from './recording/window.js';

type LiveTuple = SavedChange & { readonly time: number };

function isOfLiveWatch(tuple: SavedChange): tuple is LiveTuple {
  return tuple.time !== undefined && !!tuple.cause && !tuple.recordedTime;
}

/** When each row of one database was last heard of. All the tuples of a listing have the time at which it began. */
class Heard {
  readonly #tables = new Map<string, Map<string, number>>();
  readonly #strings = new Set<string>();
  /** The tables whose listing a SYNCED has closed. */
  #synced = new Set<string>();
  /** A tuple of the listing that repeats an earlier one. Events may come amid a listing, so they do not end it. */
  #relisting: LiveTuple | undefined;

  #letGo(table: string, key: string): SavedChange[] {
    const rows = this.#tables.get(table);
    if (!this.#relisting || (rows?.get(key) ?? Infinity) >= this.#relisting.time) return [];
    rows?.delete(key);
    const { db, namespace, host, time, line } = this.#relisting;
    const type = this.#strings.has(table) ? 'string' : undefined;
    const gone = { row: undefined, prev: undefined, cause: 'resync', isLetGo: true } as const;
    return [{ db, namespace, host, table, key, type, time, line, ...gone }];
  }

  /** The listing is over. Gives the rows that it has lacked. */
  end(): SavedChange[] {
    const tables = this.#relisting ? [...this.#tables] : [];
    const gone = tables.flatMap(([table, rows]) => [...rows.keys()].flatMap((key) => this.#letGo(table, key)));
    this.#relisting = undefined;
    return gone;
  }

  sync(): SavedChange[] {
    this.#synced = new Set(this.#tables.keys());
    return this.end();
  }

  /** Gives the rows that must be let go before this tuple. */
  hear(tuple: LiveTuple): SavedChange[] {
    const { table, key, time, row } = tuple;
    const isListed = tuple.cause === 'initial';
    const gone = !isListed ? this.#letGo(table, key) : time === this.#relisting?.time ? [] : this.end();
    const rows = obtain(this.#tables, table, () => new Map<string, number>());
    // Logs of different tables may be joined, so only a listing that overlaps an earlier one takes its place.
    if (isListed && (this.#synced.has(table) || (rows.get(key) ?? time) < time)) {
      this.#relisting = tuple;
      this.#synced.clear();
    }
    if (tuple.type) this.#strings.add(table);
    // A copy: a slice would keep its whole chunk in memory.
    if (row !== undefined) rows.set(` ${key}`.slice(1), time);
    else rows.delete(key);
    return gone;
  }
}

/** Lets go of the rows that a later listing lacks. They are unknown and not deleted, since its selection may be narrower. */
export async function* acrossRestarts(
  batches: Tuples,
  { name, window, notice }: { name: string; window: TimeWindow; notice: Notice },
): Tuples {
  const hosts = new Map<string | undefined, Map<string, Heard>>();
  let items: (SavedChange | Marker)[] = [];

  let latest: SavedChange | undefined;
  const add = (gone: readonly SavedChange[]): void => {
    for (const tuple of gone) {
      items.push(tuple);
      if (window.place(tuple) !== 'after') latest = tuple;
    }
  };
  for await (const batch of batches) {
    for (const item of batch) {
      const databases = obtain(hosts, item.host, () => new Map<string, Heard>());
      if ('marker' in item) {
        if (item.marker === 'SYNCED') for (const heard of databases.values()) add(heard.sync());
      } else if (isOfLiveWatch(item))
        add(obtain(databases, `${item.namespace} ${item.db}`, () => new Heard()).hear(item));
      items.push(item);
    }
    yield items;
    items = [];
  }
  for (const databases of hosts.values()) for (const heard of databases.values()) add(heard.end());
  yield items;
  if (latest)
    notice(
      `${name}: the watch started again at ${shownTime(latest)}; rows that it no longer listed are left out`,
    );
}
