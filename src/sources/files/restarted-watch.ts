// A log holds several runs if its watch was started again, and no tuple tells of a row that went in between.
import type { Marker } from '../../model/change.js';
import { MASK } from '../../model/secrets.js';
import type { Origin, SavedChange, Tuples } from '../../model/tuple/read.js';
import { obtain } from '../../support/collections.js';
import { GlobSet } from '../../support/glob.js';
import type { Notice } from '../../swss/source.js';
import { merged } from './recording/timeline.js';
import { shownTime, type TimeWindow } from './recording/window.js';

type LiveTuple = SavedChange & { readonly time: number };

function isOfLiveWatch(item: SavedChange | Marker): item is LiveTuple {
  return !('marker' in item) && item.time !== undefined && !!item.cause && !item.recordedTime;
}

/** When each row of one database was last heard of. All the tuples of a listing have the time at which it began. */
class Heard {
  readonly #origin: Origin;
  readonly #tables = new Map<string, Map<string, number>>();
  readonly #strings = new Set<string>();
  /** The tables whose listing a SYNCED has closed. */
  #synced = new Set<string>();
  /** A later run, until its listing is over. Events may come amid a listing, so they do not end it. */
  #run: { readonly time: number; readonly tables?: GlobSet; listedAt?: number } | undefined;
  #firstListedAt: number | undefined;

  constructor({ db, namespace, host }: Origin) {
    this.#origin = { db, namespace, host };
  }

  #letGo(table: string, key: string): SavedChange[] {
    const rows = this.#tables.get(table);
    if (!this.#run || (rows?.get(key) ?? Infinity) >= this.#run.time) return [];
    if (this.#run.tables && !this.#run.tables.matches(table)) return [];
    rows?.delete(key);
    const type = this.#strings.has(table) ? 'string' : undefined;
    const gone = { row: undefined, prev: undefined, cause: 'resync', isLetGo: true, line: 0 } as const;
    return [{ ...this.#origin, table, key, type, time: this.#run.time, ...gone }];
  }

  /** The listing is over. Gives the rows that it has lacked. */
  end(): SavedChange[] {
    const tables = this.#run ? [...this.#tables] : [];
    const gone = tables.flatMap(([table, rows]) => [...rows.keys()].flatMap((key) => this.#letGo(table, key)));
    this.#run = undefined;
    return gone;
  }

  /** Every row so far of the run's tables is older than it, even if the clock has been set back since. */
  start(time: number, globs: readonly string[] = ['*']): SavedChange[] {
    const gone = this.end();
    const tables = new GlobSet(globs);
    for (const [table, rows] of this.#tables)
      for (const key of tables.matches(table) ? rows.keys() : []) rows.set(key, -Infinity);
    this.#run = { time, tables };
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
    const isOfRun = isListed && this.#run && (this.#run.listedAt ??= time) === time;
    const gone = !isListed ? this.#letGo(table, key) : isOfRun ? [] : this.end();
    const rows = obtain(this.#tables, table, () => new Map<string, number>());
    // Logs of different tables may be joined, so without a mark only a listing that overlaps an earlier one takes its place.
    if (isListed && !isOfRun && (this.#synced.has(table) || (rows.get(key) ?? time) < time))
      this.#run = { time, listedAt: time };
    if (isListed && this.#run) this.#synced.clear();
    const isLater = isListed && (this.#firstListedAt ??= time) !== time;
    // Each run numbers the keys that it masks anew.
    if (isListed && this.#run && (rows.has(key) || isLater) && !key.startsWith(MASK)) tuple.isRelisted = true;
    if (tuple.type) this.#strings.add(table);
    // A copy: a slice would keep its whole chunk in memory.
    if (row !== undefined) rows.set(` ${key}`.slice(1), Math.max(time, this.#run?.time ?? time));
    else rows.delete(key);
    return gone;
  }
}

/** Finds the SYNCED markers of one file that close neither a listing nor a GAP. Their run has listed no rows. */
async function* findingEmptyRuns(file: Tuples, found: WeakSet<Marker>): Tuples {
  const listing = new Set<string | undefined>();
  for await (const batch of file) {
    for (const item of batch) {
      if ('marker' in item ? item.marker === 'GAP' : item.cause === 'initial') listing.add(item.host);
      else if ('marker' in item && !listing.delete(item.host) && !item.recordedTime) found.add(item);
    }
    yield batch;
  }
}

/**
 * Merges files of tuples, and lets go of the rows that a later run lacks. They are unknown and not deleted, since its
 * selection may be narrower.
 */
export async function* acrossRestarts(
  files: readonly Tuples[],
  { name, window, notice }: { name: string; window: TimeWindow; notice: Notice },
): Tuples {
  const hosts = new Map<string | undefined, Map<string, Heard>>();
  const emptyRuns = new WeakSet<Marker>();
  let latest: SavedChange | undefined;
  const goneBefore = (item: SavedChange | Marker): SavedChange[] => {
    const databases = obtain(hosts, item.host, () => new Map<string, Heard>());
    const heardOf = (origin: Origin): Heard =>
      obtain(databases, `${origin.namespace} ${origin.db}`, () => new Heard(origin));
    if (isOfLiveWatch(item)) return heardOf(item).hear(item);
    if (!('marker' in item)) return [];
    const { start, host, time } = item;
    if (start && time !== undefined) return heardOf({ ...start, host }).start(time, start.tables);
    return [...(item.marker === 'SYNCED' ? databases.values() : [])].flatMap((heard) => [
      ...(emptyRuns.has(item) && time !== undefined ? heard.start(time) : []),
      ...heard.sync(),
    ]);
  };
  const noted = (gone: SavedChange[]): SavedChange[] => {
    latest = gone.findLast((tuple) => window.place(tuple) !== 'after') ?? latest;
    return gone;
  };
  for await (const batch of merged(files.map((file) => findingEmptyRuns(file, emptyRuns)))) {
    let start = 0;
    for (let i = 0; i < batch.length; i++) {
      const item = batch[i];
      const gone = item.time === undefined && !('marker' in item) ? undefined : goneBefore(item);
      if (!gone?.length) continue;
      yield [...batch.slice(start, i), ...noted(gone)];
      start = i;
    }
    yield start === 0 ? batch : batch.slice(start);
  }
  for (const databases of hosts.values()) for (const heard of databases.values()) yield noted(heard.end());
  if (latest)
    notice(
      `${name}: the watch started again at ${shownTime(latest)}; rows that it no longer listed are left out`,
    );
}
