import { type Change, redisKeyOf } from '../../model/change.js';
import { patchOf, type PatchOperation, type TableChanges } from '../../model/patch.js';
import { Selector } from '../../model/selector.js';
import { sortIntoTables } from '../../model/table-order.js';
import { groupBy } from '../../support/collections.js';
import type { Databases } from '../databases.js';
import type { Knowledge } from '../knowledge.js';
import type { Store } from '../source.js';
import { countTables } from '../tables/table-counts.js';

export interface PatchOptions {
  /** Alters each change first, as to mask its secrets. */
  readonly shown?: (change: Change) => Change;
}

/** A store that a patch is for, and what it can vouch for. */
export interface PatchTarget {
  readonly store: Store;
  readonly knowledge: Knowledge;
}

/** `config apply-patch` needs a namespace in every path on such a switch, and refuses one on any other. */
async function isMultiAsic(sides: readonly Databases[], targets: readonly PatchTarget[]): Promise<boolean> {
  const listed = await Promise.all(sides.map(({ source }) => source.choices('namespaces')));
  return [...listed.flat(), ...targets.map(({ store }) => store.ref.namespace ?? '')].some((name) =>
    /^asic\d+$/.test(name),
  );
}

/** @internal The patch that makes these changes to the rows of their stores. Each row may change once. */
export async function patchFor(
  sides: readonly Databases[],
  targets: readonly PatchTarget[],
  changes: readonly Change[],
  { shown = (change) => change }: PatchOptions,
): Promise<PatchOperation[]> {
  const tables: TableChanges[] = [];
  const byRef = groupBy(sortIntoTables(changes), ([{ ref }]) => ref);
  for (const [ref, own] of byRef) {
    const { store, knowledge } = targets.filter((target) => target.store.ref === ref)[0];
    const selector = Selector.ofTables(
      own.map(([{ table }]) => table),
      ref.separator,
    );
    const counts = new Map(
      (await countTables(store, selector, () => {})).map(({ table, rows }) => [table, rows]),
    );
    for (const ofTable of own) {
      const [{ table }] = ofTable;
      // Adding a row or a table would replace one that is merely unknown, so such a row gets its fields one by one.
      const onlyFields = (change: Change): Change =>
        change.prev || knowledge.isAbsent(redisKeyOf(change)) ? change : { ...change, prev: [] };
      const isKnown = knowledge.isAbsent(table + ref.separator);
      tables.push({
        changes: ofTable.map(onlyFields).map(shown),
        rowsBefore: isKnown ? (counts.get(table) ?? 0) : Infinity,
      });
    }
  }
  return patchOf(tables, { namespaced: await isMultiAsic(sides, targets) });
}
