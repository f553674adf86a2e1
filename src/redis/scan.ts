import { fromBytes } from '../model/bytes.js';
import type { Keyspace } from './connection.js';
import { inBackground } from './failures.js';

/** About a millisecond of the server's time. */
const PAGE_SIZE = 2000;
const PAGES_AHEAD = 3;

type Page = [cursor: Buffer, items: Buffer[]];

/** Walks a cursor, a few pages ahead of the caller, so that the caller's reads never wait for keys. */
async function* walk(fetch: (cursor: Buffer | string) => Promise<Page>): AsyncGenerator<string[]> {
  let abandoned = false;
  const fetchAfter = async (previous: Promise<Page | undefined>): Promise<Page | undefined> => {
    const cursor = (await previous)?.[0];
    return abandoned || !cursor || cursor.toString() === '0' ? undefined : fetch(cursor);
  };
  const pages: Promise<Page | undefined>[] = [fetch('0')];
  try {
    for (;;) {
      while (pages.length <= PAGES_AHEAD) pages.push(inBackground(fetchAfter(pages[pages.length - 1])));
      const page = await pages.shift();
      if (!page) return;
      yield page[1].map(fromBytes);
    }
  } finally {
    abandoned = true;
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
