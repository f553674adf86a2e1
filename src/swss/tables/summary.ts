import { type Change, isMarker, type Stream, type Timed } from '../../model/change.js';
import type { DatabaseRef } from '../../model/database-ref.js';
import type { Tuple } from '../../model/tuple/tuple.js';
import { obtain } from '../../support/collections.js';

/** How often one row changed. */
export interface RowSummary extends Pick<Tuple, 'host' | 'namespace' | 'db' | 'table' | 'key' | 'names'> {
  readonly sets: number;
  readonly dels: number;
  /** The requests that failed, which count as neither of those. */
  readonly failed: number;
  /** Their statuses. Absent if none failed. */
  readonly errors?: readonly string[];
  /** Times as JSON has them: UTC, or a recording's own with no zone. */
  readonly first: string;
  readonly last: string;
}

/** What is kept of a row. Its fields are not, since there may be millions. */
interface Count extends Pick<Change, 'ref' | 'table' | 'key' | 'names'> {
  sets: number;
  dels: number;
  failed: number;
  errors?: Set<string>;
  readonly first: Timed;
  last: Timed;
  /** Which of the counts its latest failure may have to take back. */
  asked?: 'sets' | 'dels';
}

function timeText({ time = 0, recordedTime }: Timed): string {
  return recordedTime ?? new Date(time).toISOString();
}

/** By database, table and key. A joined name would have to be built for each change. */
type Counts = Map<DatabaseRef, Map<string, Map<string, Count>>>;

function tally(all: Counts, change: Change): void {
  const { ref, table, key, row, error, time, recordedTime, cause } = change;
  const counts = obtain(
    obtain(all, ref, () => new Map<string, Map<string, Count>>()),
    table,
    () => new Map<string, Count>(),
  );
  const op = row ? 'sets' : 'dels';
  if (cause === 'resync' && recordedTime) {
    // A replay's own doing: a restart, a new name, or the undoing of a write whose failure came late.
    const count = counts.get(key);
    if (count?.asked && count.last.recordedTime === recordedTime) count[count.asked]--;
    return;
  }
  const when = { time, recordedTime };
  const count = obtain(
    counts,
    key,
    (): Count => ({ ref, table, key, sets: 0, dels: 0, failed: 0, first: when, last: when }),
  );
  count[error ? 'failed' : op]++;
  if (error) (count.errors ??= new Set()).add(error);
  [count.last, count.asked] = [when, error ? op : undefined];
  const names = change.names && [...change.names].filter(([oid]) => key.includes(oid));
  if (names?.length) count.names = new Map(names);
}

/** Reads changes to their end, and gives a line for each row that changed, the busiest first. The first listing does not count. */
export async function summarize(changes: Stream): Promise<RowSummary[]> {
  const counts: Counts = new Map();
  for await (const items of changes)
    for (const item of items) if (!isMarker(item) && item.cause !== 'initial') tally(counts, item);
  const total = ({ sets, dels, failed }: Count): number => sets + dels + failed;
  return [...counts.values()]
    .flatMap((tables) => [...tables.values()])
    .flatMap((rows) => [...rows.values()])
    .sort((a, b) => total(b) - total(a))
    .map(({ ref: { host, namespace, db }, table, key, names, sets, dels, failed, errors, first, last }) => ({
      ...(host && { host }),
      ...(namespace && { namespace }),
      db,
      table,
      key,
      sets,
      dels,
      failed,
      ...(errors && { errors: [...errors] }),
      first: timeText(first),
      last: timeText(last),
      ...(names && { names: Object.fromEntries(names) }),
    }));
}
