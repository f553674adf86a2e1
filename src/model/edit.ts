import { storedName } from './fields.js';
import { EMPTY_ROW, fromMap, looksSame, PLACEHOLDER, type Row, sameRow, toMap } from './row.js';

/**
 * - `merge` stores `fields` and takes away `remove`, creating the row if need be.
 * - `replace` makes the row exactly `fields`.
 * - `trim` takes away `remove` from a row that exists.
 * - `delete` takes away the row.
 */
export type EditKind = 'merge' | 'replace' | 'trim' | 'delete';

/** What a user wants done to one row. */
export interface Edit {
  readonly kind: EditKind;
  readonly redisKey: string;
  readonly fields: Row;
  readonly remove?: readonly string[];
  readonly ttlMs?: number;
}

/** An edit with the row as it was read and as it will be. */
export interface PlannedEdit {
  readonly edit: Edit;
  readonly before: Row | undefined;
  readonly after: Row | undefined;
}

export function deletion(redisKey: string): Edit {
  return { kind: 'delete', redisKey, fields: [] };
}

/** The stored names that an edit takes away from `before`. */
export function removedNames({ remove = [] }: Edit, before: Row): string[] {
  return remove.map((name) => storedName(before, name));
}

/** The row after an edit. A row that loses its last field stays, as an empty row. */
export function applyEdit(before: Row | undefined, edit: Edit): Row | undefined {
  if (edit.kind === 'delete' || (edit.kind === 'trim' && !before)) return undefined;
  if (edit.kind === 'replace' || !before) return edit.fields.length > 0 ? edit.fields : EMPTY_ROW;
  const fields = toMap(before);
  for (const name of removedNames(edit, before)) fields.delete(name);
  for (let i = 0; i < edit.fields.length; i += 2) fields.set(edit.fields[i], edit.fields[i + 1]);
  return fields.size > 0 ? fromMap(fields) : EMPTY_ROW;
}

/** A placeholder beside real fields is hidden in tuples, so a replacement that lacks it is no change. */
export function changesNothing({ edit, before, after }: PlannedEdit, raw: boolean): boolean {
  if (before && edit.kind === 'replace' && !edit.fields.includes(PLACEHOLDER))
    return looksSame(before, after, raw);
  return sameRow(before, after);
}

/** One edit per row, with the effect of them all: replaying a history would show daemons each old state. */
export function netEdits(edits: readonly Edit[]): Edit[] {
  const net = new Map<string, Edit>();
  for (const edit of edits) {
    const earlier = net.get(edit.redisKey);
    net.set(edit.redisKey, earlier && edit.kind === 'merge' ? mergeOnto(earlier, edit) : edit);
  }
  return [...net.values()];
}

function mergeOnto(earlier: Edit, later: Edit): Edit {
  const fields = applyEdit(earlier.fields.length > 0 ? earlier.fields : undefined, later) ?? [];
  if (earlier.kind !== 'merge') return { ...later, kind: 'replace', fields, remove: undefined };
  const remove = [...(earlier.remove ?? []), ...(later.remove ?? [])];
  return { ...later, fields: fields === EMPTY_ROW ? [] : fields, remove };
}
