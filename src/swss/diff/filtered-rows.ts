// `dump --field` leaves out the rows that have none of the fields, so a row that its output lacks may well exist.
// `--ignore-field` leaves none out, and the tuples do not say which of the two it was.
import { type FieldChoice, FieldFilter } from '../../model/field-filter.js';
import { withoutListMark } from '../../model/fields.js';
import { splitKey } from '../../model/key.js';
import { keepFields, type Row, withoutPlaceholder } from '../../model/row.js';
import { mention } from '../../model/secrets.js';
import { InputError } from '../../support/errors.js';
import { option } from '../../support/option-names.js';
import { quoted } from '../../support/wording.js';
import { HeldStore } from '../held-store.js';
import type { Store } from '../source.js';

/**
 * For a row that only the other side of a diff has: the fields that this side is known to lack. Undefined if it
 * lacks the whole row. Throws if nothing can be said.
 */
export type Lacking = (redisKey: string, row: Row, isPartial: boolean) => Row | undefined;

export function lackingIn(store: Store, choice: FieldChoice): Lacking {
  if (!(store instanceof HeldStore) || store.isRecorded || store.partial.size === 0) return () => undefined;
  if (choice.ignoreFields && !choice.fields) return () => undefined;
  const { separator } = store.ref;
  const tableOf = (redisKey: string): string => splitKey(redisKey, separator).table;
  const [partialTables, wholeTables, names] = [new Set<string>(), new Set<string>(), new Set<string>()];
  for (const redisKey of store.rows.keys()) {
    const row = store.partial.has(redisKey) && store.rowAt(redisKey);
    (row ? partialTables : wholeTables).add(tableOf(redisKey));
    for (let i = 0; row && i < row.length; i += 2) names.add(withoutListMark(row[i]));
  }
  const filter = new FieldFilter(choice);
  return (redisKey, row, isPartial) => {
    const table = tableOf(redisKey);
    if (wholeTables.has(table) || (wholeTables.size > 0 && !partialTables.has(table))) return undefined;
    if (choice.fields) return filter.chosen(row);
    if (isPartial) return withoutPlaceholder(row).length > 0 ? row : undefined;
    const shown = keepFields(row, (name) => names.has(withoutListMark(name)));
    if (shown.length > 0) return shown;
    throw new InputError(
      `one side is partial and lacks ${quoted(mention(redisKey, separator))}, which its filter may have left out; ` +
        `give the same ${option('fields')} or ${option('ignoreFields')} as made it`,
    );
  };
}
