// SONiC's field encoding: `members@` = `a,b` is a list, and `NULL` = `NULL` is no field at all.
import { shortAttribute } from './asic.js';
import { isPlaceholder, type Row, storedValue, toMap } from './row.js';

export type FieldValue = string | string[];

/** Name, value, name, value, as users see them. The names are strings. */
export type DecodedRow = readonly FieldValue[];

export function isListName(name: string): boolean {
  return name.charCodeAt(name.length - 1) === 0x40;
}

export function withoutListMark(name: string): string {
  return isListName(name) ? name.slice(0, -1) : name;
}

/** A list stays as stored when its plain name is taken or it is not text, so no field is ever lost. */
export function decodeRow(row: Row, raw = false): DecodedRow {
  if (raw) return row;
  let first = 0;
  while (first < row.length && !isListName(row[first]) && !isPlaceholder(row[first], row[first + 1]))
    first += 2;
  if (first === row.length) return row;

  const decoded: FieldValue[] = row.slice(0, first);
  let stored: Map<string, string> | undefined;
  for (let i = first; i < row.length; i += 2) {
    const name = row[i];
    const value = row[i + 1];
    if (isPlaceholder(name, value)) continue;
    if (isListName(name) && value.isWellFormed() && !(stored ??= toMap(row)).has(name.slice(0, -1))) {
      decoded.push(name.slice(0, -1), value.split(','));
    } else decoded.push(name, value);
  }
  return decoded;
}

/** The stored name behind a name that a user typed: `members` also finds `members@`, and `MTU` its SAI attribute. */
export function storedName(row: Row, name: string): string {
  if (storedValue(row, name) !== undefined) return name;
  if (storedValue(row, `${name}@`) !== undefined) return `${name}@`;
  return row.find((other, i) => i % 2 === 0 && other.endsWith(name) && shortAttribute(other) === name) ?? name;
}

export function fieldText(row: Row, name: string): string | undefined {
  return storedValue(row, storedName(row, name));
}

/** Fields to store, and stored names to remove. */
export interface EncodedFields {
  readonly fields: string[];
  remove: string[] | undefined;
}

/** Adds one field. An empty list or null removes it, where SONiC would store `""` or `None`. */
export function encodeField(into: EncodedFields, name: string, value: string | readonly string[] | null): void {
  if (typeof value === 'string') into.fields.push(name, value);
  else if (value === null || value.length === 0) (into.remove ??= []).push(name);
  // As in SONiC, an item with a comma becomes two.
  else into.fields.push(`${name}@`, value.join(','));
}
