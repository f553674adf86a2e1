import type { Change } from '../../model/change.js';
import { patchOf, type PatchOperation } from '../../model/patch.js';
import { Selector } from '../../model/selector.js';
import { sortIntoTables } from '../../model/table-order.js';
import type { Store } from '../source.js';
import { countTables } from '../tables/table-counts.js';

/** The patch that makes these changes to the rows of their stores. Each row may change once. */
export async function patchFor(
  stores: readonly Store[],
  changes: readonly Change[],
  isNamespaceChosen: boolean,
): Promise<PatchOperation[]> {
  const tables = sortIntoTables(changes).map((ofTable) => ({ changes: ofTable, rowsBefore: 0 }));
  for (const store of stores) {
    const own = new Map(
      tables
        .filter(({ changes: [{ ref }] }) => ref === store.ref)
        .map((table) => [table.changes[0].table, table]),
    );
    if (own.size === 0) continue;
    for (const { table, rows } of await countTables(
      store,
      Selector.ofTables(own.keys(), store.ref.separator),
      () => {},
    )) {
      const changed = own.get(table);
      if (changed) changed.rowsBefore = rows;
    }
  }
  return patchOf(tables, { namespaced: isNamespaceChosen || stores.some(({ ref }) => ref.namespace) });
}
