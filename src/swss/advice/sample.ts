import { splitKey } from '../../model/key.js';
import { Selector } from '../../model/selector.js';
import { obtain } from '../../support/collections.js';
import type { Store } from '../source.js';

/** A sample is not worth a walk over a huge database. */
const MAX_PAGES = 20;

/** The keys in each table, from the start of a scan. It goes on until `isDone`, by default for a few pages. */
export async function sampleKeys(
  store: Store,
  isDone: (tables: ReadonlyMap<string, unknown>, pages: number) => Promise<boolean> | boolean = (_, pages) =>
    pages === MAX_PAGES,
): Promise<Map<string, string[]>> {
  const tables = new Map<string, string[]>();
  let pages = 0;
  for await (const page of store.keys(new Selector({}, store.ref.separator))) {
    for (const redisKey of page) {
      const { table, key } = splitKey(redisKey, store.ref.separator);
      obtain(tables, table, () => []).push(key);
    }
    if (await isDone(tables, ++pages)) break;
  }
  return tables;
}
