import { fromBytes } from '../model/bytes.js';
import type { Keyspace } from './connection.js';
import { inBackground } from './failures.js';

/** About a millisecond of the server's time. */
const PAGE_SIZE = 2000;

type Page = [cursor: Buffer, items: Buffer[]];

/** Walks a cursor. The next page is asked for before this one is handed out, to keep the server busy. */
async function* walk(fetch: (cursor: Buffer | string) => Promise<Page>): AsyncGenerator<string[]> {
  for (let next: Promise<Page> | undefined = fetch('0'); next; ) {
    const [cursor, items]: Page = await next;
    next = cursor.toString() === '0' ? undefined : inBackground(fetch(cursor));
    yield items.map(fromBytes);
  }
}

/** Pages of keys. A page may be empty, and a key may come twice. `hashesOnly` needs Redis 6. */
export function scanKeys(
  { connection, id }: Keyspace,
  pattern: string,
  hashesOnly = false,
): AsyncGenerator<string[]> {
  const options = ['MATCH', pattern, 'COUNT', PAGE_SIZE, ...(hashesOnly ? ['TYPE', 'hash'] : [])];
  return walk((cursor) => connection.read(id, 'SCAN', cursor, ...options));
}

/** Pages of name, value, name, value. A field may come twice. */
export function scanFields({ connection, id }: Keyspace, key: string): AsyncGenerator<string[]> {
  return walk((cursor) => connection.read(id, 'HSCAN', key, cursor, 'COUNT', PAGE_SIZE / 2));
}
