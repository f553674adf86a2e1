import { isListName } from './fields.js';
import {
  EMPTY_ROW,
  fromMap,
  type PackedRow,
  type Row,
  sameRow,
  toMap,
  unpackRow,
  withoutPlaceholder,
} from './row.js';

/**
 * - `merge` stores `fields` and takes away `remove`, creating the row if need be.
 * - `replace` makes the row exactly `fields`.
 * - `delete` takes away the row.
 */
export type EditKind = 'merge' | 'replace' | 'delete';

/** What a user wants done to one row. The write script gives these the same meaning as `applyEdit`. */
export interface Edit {
  readonly kind: EditKind;
  readonly redisKey: string;
  readonly fields: PackedRow;
  /** A name without `@` also stands for its list. */
  readonly remove?: readonly string[];
  /** Create no row. */
  readonly ifExists?: true;
  /** The time left to live. 0 makes a replaced row last for ever. */
  readonly ttlMs?: number;
  /** The key is a Redis string, whose one field is `value`. */
  readonly type?: 'string';
  /** It came from a tuple that lacks some fields, so it must never replace its row. */
  readonly partial?: true;
  /**
   * SONiC reads `ports` and `ports@` as one field, so by default the one given displaces the other.
   * - `keep-lists` writes a plain value into the list that is stored under its name.
   * - `exact` touches only the names that it gives, and a consumer gets only those.
   */
  readonly style?: 'keep-lists' | 'exact';
}

export function deletion(redisKey: string): Edit {
  return { kind: 'delete', redisKey, fields: [] };
}

function twinOf(name: string): string {
  return isListName(name) ? name.slice(0, -1) : `${name}@`;
}

/** The stored names that a merge takes away, unless it gives them too. */
function displacedNames({ remove = [], style }: Edit, fields: Row): string[] {
  const names = remove.flatMap((name) => (isListName(name) ? name : [name, twinOf(name)]));
  for (let i = 0; style !== 'exact' && i < fields.length; i += 2) names.push(twinOf(fields[i]));
  return names;
}

function withListsKept(fields: Row, before: Row): Row {
  const [given, stored] = [toMap(fields), toMap(before)];
  return fields.map((text, i) =>
    i % 2 === 0 && stored.has(`${text}@`) && !given.has(`${text}@`) ? `${text}@` : text,
  );
}

/** The row after an edit. A row that loses its last field stays, as an empty row. */
export function applyEdit(before: Row | undefined, edit: Edit): Row | undefined {
  if (edit.kind === 'delete' || (edit.ifExists && !before)) return undefined;
  let fields = unpackRow(edit.fields);
  if (before && edit.style === 'keep-lists') fields = withListsKept(fields, before);
  if (edit.kind === 'replace' || !before) return fields.length > 0 ? fields : EMPTY_ROW;
  const [after, given] = [toMap(before), toMap(fields)];
  for (const name of displacedNames(edit, fields)) if (!given.has(name)) after.delete(name);
  for (const [name, value] of given) after.set(name, value);
  return after.size > 0 ? fromMap(after) : EMPTY_ROW;
}

/** A placeholder beside real fields is hidden in tuples, so a replacement that only lacks it is no change. */
export function changesNothing(
  edit: Edit,
  before: Row | undefined,
  after: Row | undefined,
  raw: boolean,
): boolean {
  if (sameRow(before, after)) return true;
  return !raw && edit.kind === 'replace' && !!before && sameRow(withoutPlaceholder(before), after);
}

/** Whether a row with this much time to live, negative for none, gains or loses its expiry. */
export function changesExpiry({ kind, ttlMs }: Edit, storedTtlMs: number): boolean {
  if (ttlMs === undefined) return false;
  return ttlMs > 0 ? storedTtlMs < 0 : kind === 'replace' && storedTtlMs >= 0;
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
  const given = unpackRow(earlier.fields);
  const fields = applyEdit(given.length > 0 ? given : undefined, later) ?? [];
  if (earlier.kind !== 'merge')
    return { ...later, kind: 'replace', fields, remove: undefined, partial: undefined };
  const remove = [...new Set([...displacedNames(earlier, given), ...(later.remove ?? [])])];
  return { ...later, fields: fields === EMPTY_ROW ? [] : fields, remove };
}
