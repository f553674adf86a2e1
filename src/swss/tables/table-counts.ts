import { ASIC_TABLE, objectTypeOf } from '../../model/asic.js';
import { splitKey } from '../../model/key.js';
import type { Selector } from '../../model/selector.js';
import { inBackground } from '../../support/async.js';
import { sortNaturally } from '../../support/natural-order.js';
import type { Store } from '../source.js';

export interface TableCount {
  readonly host?: string;
  readonly namespace?: string;
  readonly db: string;
  readonly table: string;
  readonly rows: number;
  /** Rows that a producer has staged and no consumer has taken yet. Absent if there are none. */
  readonly pending?: number;
  /** For ASIC_STATE, the rows of each SAI object type. */
  readonly types?: Readonly<Record<string, number>>;
}

/** The tables of one store in natural order. `onProgress` hears the rows of each page. */
export async function countTables(
  store: Store,
  selector: Selector,
  onProgress: (rows: number) => void,
): Promise<TableCount[]> {
  const { host, namespace, db, separator } = store.ref;
  const staged = inBackground(store.pending(selector));
  const counts = new Map<string, number>();
  const types = new Map<string, number>();
  for await (const page of store.keys(selector)) {
    for (const redisKey of page) {
      const { table, key } = splitKey(redisKey, separator);
      counts.set(table, (counts.get(table) ?? 0) + 1);
      const type = objectTypeOf(table, key);
      if (type) types.set(type, (types.get(type) ?? 0) + 1);
    }
    onProgress(page.length);
  }
  const pending = await staged;
  return sortNaturally(new Set([...counts.keys(), ...pending.keys()]), String).map((table) => ({
    ...(host && { host }),
    ...(namespace && { namespace }),
    db,
    table,
    rows: counts.get(table) ?? 0,
    ...(pending.has(table) && { pending: pending.get(table) }),
    ...(table === ASIC_TABLE &&
      types.size > 0 && { types: Object.fromEntries(sortNaturally(types, ([type]) => type)) }),
  }));
}
