import { type Change, changeOf } from '../model/change.js';
import { isFault } from '../model/errors.js';
import { splitKey } from '../model/key.js';
import type { Selector } from '../model/selector.js';
import type { Keyspace } from '../redis/connection.js';
import { inBackground } from '../redis/failures.js';
import { batchSize, readRows, readTtls, rowOf } from '../redis/read.js';
import { scanKeys } from '../redis/scan.js';
import type { Database } from './database.js';

/** Batches that wait at the server while we format an earlier one. */
const READS_AHEAD = 6;

/** Pages of the selected keys, of any type. A page may be empty, and a key may come twice. */
export async function* selectedKeys(
  keyspace: Keyspace,
  selector: Selector,
  hashesOnly = false,
): AsyncGenerator<string[]> {
  const exact = hashesOnly ? undefined : selector.exactKeys;
  for await (const page of exact ? [exact] : scanKeys(keyspace, selector.scanPattern, hashesOnly)) {
    yield page.filter((key) => selector.matches(key));
  }
}

async function* distinct(pages: AsyncIterable<string[]>): AsyncGenerator<string[]> {
  const seen = new Set<string>();
  for await (const page of pages) yield page.filter((key) => seen.size < seen.add(key).size);
}

/** Maps batches of keys through `read`, with a few reads under way at once, in order. */
export async function* readAhead<T>(
  { connection }: Keyspace,
  pages: AsyncIterable<readonly string[]> | Iterable<readonly string[]>,
  read: (keys: string[]) => Promise<T>,
): AsyncGenerator<T> {
  const reads: Promise<T>[] = [];
  for await (const page of pages) {
    for (let start = 0; start < page.length; ) {
      const keys = page.slice(start, start + batchSize(connection));
      start += keys.length;
      reads.push(inBackground(read(keys)));
      if (reads.length > READS_AHEAD) yield* reads.splice(0, 1);
    }
  }
  yield* reads;
}

/** The selected rows as SETs, in batches and in no order. Each row comes once. */
export async function* listRows(
  database: Database,
  selector: Selector,
  { withTtl = false } = {},
): AsyncGenerator<Change[]> {
  const keyspace = await database.keyspace();
  yield* readAhead(keyspace, distinct(selectedKeys(keyspace, selector)), async (keys) => {
    const [readings, ttls] = await Promise.all([readRows(keyspace, keys), withTtl && readTtls(keyspace, keys)]);
    const changes: Change[] = [];
    for (let i = 0; i < keys.length; i++) {
      const row = rowOf(readings[i]);
      if (!row) continue;
      const change = changeOf(database.place, keys[i], row);
      changes.push(ttls && ttls[i] > 0 ? { ...change, ttlMs: ttls[i] } : change);
    }
    return changes;
  });
}

/** Pages of the Redis keys of the selected rows. Each comes once. */
export async function* listRowKeys(database: Database, selector: Selector): AsyncGenerator<string[]> {
  const keyspace = await database.keyspace();
  try {
    yield* distinct(selectedKeys(keyspace, selector, true));
  } catch (error) {
    if (!isFault(error, 'refused') || !error.message.endsWith('syntax error')) throw error;
    // Redis 5 cannot scan by type, and says so on the first page.
    yield* readAhead(keyspace, distinct(selectedKeys(keyspace, selector)), async (keys) => {
      const readings = await readRows(keyspace, keys);
      return keys.filter((_, i) => rowOf(readings[i]));
    });
  }
}

/** The number of rows in each table. `onProgress` hears the rows counted so far. */
export async function countRows(
  database: Database,
  selector: Selector,
  onProgress: (rows: number) => void,
): Promise<Map<string, number>> {
  const counts = new Map<string, number>();
  let total = 0;
  for await (const page of listRowKeys(database, selector)) {
    for (const redisKey of page) {
      const { table } = splitKey(redisKey, database.separator);
      counts.set(table, (counts.get(table) ?? 0) + 1);
    }
    onProgress((total += page.length));
  }
  return counts;
}

export async function collect<T>(batches: AsyncIterable<readonly T[]>, signal?: AbortSignal): Promise<T[]> {
  const items: T[] = [];
  for await (const batch of batches) {
    signal?.throwIfAborted();
    for (const item of batch) items.push(item);
  }
  return items;
}
