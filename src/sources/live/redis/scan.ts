import { inBackground } from '../../../support/async.js';
import { fromBytes } from '../../../support/bytes.js';
import type { Keyspace } from './connection.js';

/** Small pages are still in the processor's cache when their rows are read. */
const PAGE_SIZE = 1000;
/** Used while few keys match, to save round trips. About 1.5 ms of the server's time. */
const SPARSE_PAGE_SIZE = 4000;
const PAGES_AHEAD = 2;

type Page = [cursor: Buffer, items: Buffer[]];

/** Walks a cursor, a few pages ahead of the caller, so that the caller's reads never wait for keys. */
async function* walk(
  fetch: (cursor: Buffer | string, count: number) => Promise<Page>,
): AsyncGenerator<string[]> {
  let abandoned = false;
  const fetchAfter = async (previous: Promise<Page | undefined>): Promise<Page | undefined> => {
    const [cursor = '0', items = []] = (await previous) ?? [];
    if (abandoned || cursor.toString() === '0') return undefined;
    return fetch(cursor, items.length < PAGE_SIZE / 4 ? SPARSE_PAGE_SIZE : PAGE_SIZE);
  };
  const pages: Promise<Page | undefined>[] = [fetch('0', PAGE_SIZE)];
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
  const options = ['MATCH', pattern, ...(hashesOnly ? ['TYPE', 'hash'] : [])];
  return walk((cursor, count) => connection.read(id, 'SCAN', cursor, 'COUNT', count, ...options));
}

/** Pages of name, value, name, value. A field may come twice. */
export function scanFields({ connection, id }: Keyspace, key: string): AsyncGenerator<string[]> {
  return walk((cursor, count) => connection.read(id, 'HSCAN', key, cursor, 'COUNT', count));
}
