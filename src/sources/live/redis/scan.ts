import { inBackground } from '../../../support/async.js';
import { fromBytes } from '../../../support/bytes.js';
import type { Connection, Keyspace } from './connection.js';

/** Small pages are still in the processor's cache when their rows are read. */
const PAGE_SIZE = 1000;
/** Used at first and while few keys match, to save round trips. About 1.5 ms of the server's time. */
const SPARSE_PAGE_SIZE = 4000;
/** On a slow link, a page is as large as the server can make in this time. */
const DISTANT_PAGE_MS = 5;
const MAX_PAGE_SIZE = 20_000;
const PAGES_AHEAD = 2;

type Page = [cursor: Buffer, items: Buffer[]];
type Fetch = (cursor: Buffer | string, count: number) => Promise<Page>;

/** Undefined where TIME is refused. */
function serverTimeMs(connection: Connection): Promise<number | undefined> {
  return connection.call<Buffer[]>('TIME').then(
    ([seconds, microseconds]) => Number(seconds) * 1000 + Number(microseconds) / 1000,
    () => undefined,
  );
}

/** Fetches the pages of one walk. Each needs the cursor of the last, so on a slow link only their size can help. */
function fittedPages(connection: Connection, fetch: Fetch): (cursor: Buffer | string) => Promise<Page> {
  let count = SPARSE_PAGE_SIZE;
  // The best seen, because a busy machine only ever makes a page look slower than it is.
  let keysPerMs = 0;
  return async (cursor) => {
    const { isDistant } = connection;
    const sent = performance.now();
    const [before, page, after] = await Promise.all([
      isDistant && serverTimeMs(connection),
      fetch(cursor, count),
      isDistant && serverTimeMs(connection),
    ]);
    if (before && after) keysPerMs = Math.max(keysPerMs, count / (after - before));
    const least = page[1].length < PAGE_SIZE / 4 ? SPARSE_PAGE_SIZE : PAGE_SIZE;
    const most = keysPerMs > 0 ? Math.min(MAX_PAGE_SIZE, keysPerMs * DISTANT_PAGE_MS) : 2 * SPARSE_PAGE_SIZE;
    // A page that takes many round trips to arrive is held up by the link's rate, and a larger one would only queue.
    const wanted = performance.now() - sent < 4 * connection.roundTripMs ? count * 4 : count / 2;
    count = connection.isDistant ? Math.floor(Math.max(PAGE_SIZE, Math.min(wanted, most))) : least;
    return page;
  };
}

/** Walks a cursor, a few pages ahead of the caller, so that the caller's reads never wait for keys. */
async function* walk(connection: Connection, fetch: Fetch): AsyncGenerator<string[]> {
  const fetchPage = fittedPages(connection, fetch);
  let abandoned = false;
  const fetchAfter = async (previous: Promise<Page | undefined>): Promise<Page | undefined> => {
    const [cursor = '0'] = (await previous) ?? [];
    return abandoned || cursor.toString() === '0' ? undefined : fetchPage(cursor);
  };
  const pages: Promise<Page | undefined>[] = [fetchPage('0')];
  try {
    for (;;) {
      const latest = pages[pages.length - 1];
      const page = await pages.shift();
      if (!page) return;
      yield page[1].map(fromBytes);
      // Not before the caller has come back for more, since many need only the first page.
      while (pages.length <= PAGES_AHEAD) pages.push(inBackground(fetchAfter(pages.at(-1) ?? latest)));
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
  return walk(connection, (cursor, count) => connection.read(id, 'SCAN', cursor, 'COUNT', count, ...options));
}

/** Pages of name, value, name, value. A field may come twice. */
export function scanFields({ connection, id }: Keyspace, key: string): AsyncGenerator<string[]> {
  return walk(connection, (cursor, count) => connection.read(id, 'HSCAN', key, cursor, 'COUNT', count));
}
