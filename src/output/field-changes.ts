import type { Change } from '../model/change.js';
import { decodeRow, type FieldValue, isListName } from '../model/fields.js';
import { compareRows, type Row, storedValue, withoutPlaceholder } from '../model/row.js';

export interface ShownChange {
  readonly name: string;
  readonly before: FieldValue | undefined;
  readonly after: FieldValue | undefined;
}

/** Each stored name with the name and value that a user sees. */
function shownFields(row: Row): Map<string, [string, FieldValue]> {
  const decoded = decodeRow(row);
  const shown = new Map<string, [string, FieldValue]>();
  for (let i = 0; i < row.length; i += 2) shown.set(row[i], [String(decoded[i]), decoded[i + 1]]);
  return shown;
}

/** What a change did to each field, decoded. */
export function fieldChanges({ prev = [], row = [], renumbered }: Change, raw: boolean): ShownChange[] {
  if (renumbered)
    return renumbered.fields.map((name) => ({
      name,
      before: storedValue(prev, name),
      after: storedValue(row, name),
    }));
  if (raw) return compareRows(prev, row);
  const [before, after] = [withoutPlaceholder(prev), withoutPlaceholder(row)];
  const changes = compareRows(before, after);
  if (!changes.some(({ name }) => isListName(name))) return changes;
  const [old, now] = [shownFields(before), shownFields(after)];
  return changes.map(({ name }) => ({
    name: (now.get(name) ?? old.get(name))?.[0] ?? name,
    before: old.get(name)?.[1],
    after: now.get(name)?.[1],
  }));
}

const WHOLE_NUMBER = /^\d{1,20}$/;

/** ` (+150)`, if the field is a counter. Counters have 64 bits, which a number would round. */
export function increase({ ref }: Change, { name, before, after }: ShownChange): string {
  if (!ref.db.endsWith('COUNTERS_DB') && !name.includes('_STAT_')) return '';
  if (!WHOLE_NUMBER.test(String(before)) || !WHOLE_NUMBER.test(String(after))) return '';
  const difference = BigInt(String(after)) - BigInt(String(before));
  return ` (${difference < 0n ? '' : '+'}${difference})`;
}
