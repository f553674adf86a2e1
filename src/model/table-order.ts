import { groupBy } from '../support/collections.js';
import { sortNaturally } from '../support/natural-order.js';
import type { Change } from './change.js';
import { refLabel } from './database-ref.js';

/** The changes of each table, in natural order of ref, table and key. */
export function sortIntoTables(changes: Iterable<Change>): Change[][] {
  const places = groupBy(changes, ({ ref }) => ref);
  return sortNaturally(places, ([ref]) => refLabel(ref)).flatMap(([, inPlace]) =>
    sortNaturally(
      groupBy(inPlace, ({ table }) => table),
      ([table]) => table,
    ).map(([, inTable]) => sortNaturally(inTable, ({ key }) => key)),
  );
}
