// `dump --field` leaves out the rows that have none of the fields, so a row that its output lacks may well exist.
import { withoutListMark } from '../model/fields.js';
import { splitKey } from '../model/key.js';
import { keepFields, type Row } from '../model/row.js';
import { HeldStore } from './held-store.js';
import type { Store } from './source.js';

/** Of a row that a store lacks, the fields that it would have shown. Undefined if the row is truly absent. */
export type ShownFields = (redisKey: string, row: Row) => Row | undefined;

export function shownFields(store: Store): ShownFields {
  if (!(store instanceof HeldStore) || store.partial.size === 0) return () => undefined;
  const tableOf = (redisKey: string): string => splitKey(redisKey, store.ref.separator).table;
  // A recording has partial rows among whole ones, and leaves none out.
  const unfiltered = new Set<string>();
  for (const redisKey of store.rows.keys()) if (!store.partial.has(redisKey)) unfiltered.add(tableOf(redisKey));
  const [filtered, names] = [new Set<string>(), new Set<string>()];
  for (const redisKey of store.partial.keys()) {
    if (!unfiltered.has(tableOf(redisKey))) filtered.add(tableOf(redisKey));
    const row = store.rowAt(redisKey) ?? [];
    for (let i = 0; i < row.length; i += 2) names.add(withoutListMark(row[i]));
  }
  return (redisKey, row) =>
    unfiltered.size === 0 || filtered.has(tableOf(redisKey))
      ? keepFields(row, (name) => names.has(withoutListMark(name)))
      : undefined;
}
