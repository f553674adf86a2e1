import { obtain } from '../support/collections.js';
import { isListName } from './fields.js';
import {
  EMPTY_ROW,
  fromMap,
  keepFields,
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
   * - `no-lists` also turns each stored list into a plain value, because a consumer knows no `@`.
   */
  readonly style?: 'keep-lists' | 'exact' | 'no-lists';
  /** Fields that the consumer writes itself. A replacement leaves them, and they are not sent back to it. */
  readonly consumerState?: readonly string[];
}

export function deletion(redisKey: string): Edit {
  return { kind: 'delete', redisKey, fields: [] };
}

/** `ports` for `ports@`, and the reverse. */
export function twinOf(name: string): string {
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

/** The plain name wins where a row has both. */
export function withoutLists(row: Row): Row {
  const fields = toMap(row);
  for (const [name, value] of fields) {
    if (!isListName(name)) continue;
    fields.delete(name);
    if (!fields.has(twinOf(name))) fields.set(twinOf(name), value);
  }
  return fromMap(fields);
}

/** Makes an edit to a row's fields in place, in the time of the edit's own size. */
export function mergeInto(row: Map<string, string>, edit: Edit, fields = unpackRow(edit.fields)): void {
  const given = toMap(fields);
  for (const name of displacedNames(edit, fields)) if (!given.has(name)) row.delete(name);
  for (const [name, value] of given) row.set(name, value);
}

/** The stored fields that a merge may change or take away. */
export function touchedFields(row: ReadonlyMap<string, string>, edit: Edit): Row {
  const fields = unpackRow(edit.fields);
  const names = new Set([...displacedNames(edit, fields), ...toMap(fields).keys()]);
  return [...names].flatMap((name) => (row.has(name) ? [name, row.get(name) ?? ''] : []));
}

/** The row after an edit. A row that loses its last field stays, as an empty row. */
export function applyEdit(before: Row | undefined, edit: Edit): Row | undefined {
  const { kind, style, consumerState } = edit;
  if (kind === 'delete' || (edit.ifExists && !before)) return undefined;
  let fields = unpackRow(edit.fields);
  if (before && style === 'keep-lists') fields = withListsKept(fields, before);
  if (kind === 'replace')
    before = before && consumerState && keepFields(before, (name) => consumerState.includes(name));
  if (!before) return fields.length > 0 ? fields : EMPTY_ROW;
  // Mostly the same fields are sent again, which needs no merging.
  const coversAll =
    style === 'exact' && !edit.remove && before.every((name, i) => i % 2 === 1 || name === fields[i]);
  if (coversAll && fields.length > 0) return fields;
  const after = toMap(before);
  mergeInto(after, edit, fields);
  if (after.size === 0) return EMPTY_ROW;
  return style === 'no-lists' ? withoutLists(fromMap(after)) : fromMap(after);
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
export function netEdits(edits: readonly Edit[]): readonly Edit[] {
  const net = new Map<string, Edit>();
  const laterMerges = new Map<string, Edit[]>();
  for (const edit of edits) {
    if (edit.kind === 'merge' && net.has(edit.redisKey))
      obtain(laterMerges, edit.redisKey, () => []).push(edit);
    else {
      net.set(edit.redisKey, edit);
      if (laterMerges.size > 0) laterMerges.delete(edit.redisKey);
    }
  }
  if (net.size === edits.length) return edits;
  return Array.from(net.values(), (edit) => {
    const merges = laterMerges.get(edit.redisKey);
    return merges ? mergedOnto(edit, merges) : edit;
  });
}

function mergedOnto(first: Edit, merges: readonly Edit[]): Edit {
  const row = new Map<string, string>();
  for (const edit of [first, ...merges]) mergeInto(row, edit);
  const last = { ...merges[merges.length - 1], fields: fromMap(row) };
  if (first.kind !== 'merge') return { ...last, kind: 'replace', remove: undefined, partial: undefined };
  const displaced = [first, ...merges].flatMap((edit) => displacedNames(edit, unpackRow(edit.fields)));
  return { ...last, remove: [...new Set(displaced)].filter((name) => !row.has(twinOf(name))) };
}
