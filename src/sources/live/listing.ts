import { asStringChange, type Change, changeOf } from '../../model/change.js';
import type { DatabaseRef } from '../../model/database-ref.js';
import type { Row } from '../../model/row.js';
import type { Selector } from '../../model/selector.js';
import { inBackground } from '../../support/async.js';
import { fromBytes } from '../../support/bytes.js';
import { isFault } from '../../support/errors.js';
import { SeenStrings } from '../../support/seen-strings.js';
import { wrongType } from '../../swss/source.js';
import type { Keyspace } from './redis/connection.js';
import { OTHER_TYPE } from './redis/read-script.js';
import { batchSize, orOtherType, readRows, readTtls, readType, readWindow, rowOf } from './redis/read.js';
import { scanKeys } from './redis/scan.js';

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
  const seen = new SeenStrings();
  for await (const page of pages) yield seen.fresh(page);
}

/** Maps batches of keys through `read`, with as many reads under way as the link needs, in order. */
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
      while (reads.length > readWindow(connection)) yield* reads.splice(0, 1);
    }
  }
  yield* reads;
}

/** The selected rows as SETs, in batches and in no order. Each row comes once. */
export function listRows(
  keyspace: Keyspace,
  ref: DatabaseRef,
  selector: Selector,
  withTtl: boolean,
): AsyncGenerator<Change[]> {
  return readAhead(keyspace, distinct(selectedKeys(keyspace, selector)), async (keys) => {
    const [readings, ttls] = await Promise.all([readRows(keyspace, keys), withTtl && readTtls(keyspace, keys)]);
    const changes: Change[] = [];
    for (let i = 0; i < keys.length; i++) {
      const row = rowOf(readings[i]);
      if (row) {
        const change = changeOf(ref, keys[i], row);
        changes.push(ttls && ttls[i] > 0 ? { ...change, ttlMs: ttls[i] } : change);
      } else if (readings[i] === OTHER_TYPE && selector.namesExactly(keys[i])) {
        const value = await readNamedString(keyspace, ref, keys[i]);
        if (value) changes.push(asStringChange(changeOf(ref, keys[i], value)));
      }
    }
    return changes;
  });
}

/**
 * The row of a key that was named exactly and is no hash. Any type but a string is an error. Undefined if
 * the key has gone, or become a hash, since it was read.
 */
export async function readNamedString(
  keyspace: Keyspace,
  ref: DatabaseRef,
  redisKey: string,
): Promise<Row | undefined> {
  const value = await orOtherType(keyspace.connection.read<Buffer | null>(keyspace.id, 'GET', redisKey));
  if (value !== OTHER_TYPE) return value ? ['value', fromBytes(value)] : undefined;
  const type = await readType(keyspace, redisKey);
  if (type === 'string') return readNamedString(keyspace, ref, redisKey);
  if (type === 'none' || type === 'hash') return undefined;
  throw wrongType(redisKey, type, ref);
}

/** Pages of the Redis keys of the selected rows. Each comes once. */
export async function* listRowKeys(keyspace: Keyspace, selector: Selector): AsyncGenerator<string[]> {
  let started = false;
  try {
    for await (const page of distinct(selectedKeys(keyspace, selector, true))) {
      started = true;
      yield page;
    }
  } catch (error) {
    // Redis 5 cannot scan by type, and says so on the first page.
    if (started || !isFault(error, 'refused') || error.code !== 'ERR') throw error;
    yield* readAhead(keyspace, distinct(selectedKeys(keyspace, selector)), async (keys) => {
      const readings = await readRows(keyspace, keys);
      return keys.filter((_, i) => rowOf(readings[i]));
    });
  }
}
