// The fields of a row, which every format spells the same way.
import { fromBase64, fromMemberName } from '../../support/bytes.js';
import type { EditKind } from '../../model/edit.js';
import { InputError } from '../../support/errors.js';
import { type EncodedFields, encodeField } from '../../model/fields.js';
import { toMap } from '../../model/row.js';
import { quoted } from '../../support/wording.js';
import type { InputRow } from './input.js';
import { type Json, JsonNumber, JsonObject } from '../../support/json-value.js';
import { atLine, LineError } from '../../support/line-error.js';

/** The text that a scalar or `{"base64": ...}` stands for, or undefined for anything else. */
export function scalarText(value: Json | undefined): string | undefined {
  if (typeof value === 'string') return value;
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (value instanceof JsonNumber) return value.text;
  if (!(value instanceof JsonObject) || value.names.length !== 1) return undefined;
  const encoded = value.get('base64');
  return typeof encoded === 'string' ? atLine(value.line, () => fromBase64(encoded)) : undefined;
}

function fieldValue(name: string, value: Json): string | string[] | null {
  const text = (item: Json): string => {
    const scalar = scalarText(item);
    if (scalar !== undefined) return scalar;
    throw new InputError(`the field ${quoted(name)} must be a string, a number, a boolean or a list of those`);
  };
  return value === null ? null : Array.isArray(value) ? value.map(text) : text(value);
}

function readFields(object: JsonObject): EncodedFields {
  const encoded: EncodedFields = { fields: [], remove: undefined };
  let renamed = false;
  for (let i = 0; i < object.names.length; i++) {
    const name = object.names[i];
    const value = object.values[i];
    if (typeof value === 'string' && !name.startsWith('base64:')) encoded.fields.push(name, value);
    else {
      atLine(object.lineOf(i), () => encodeField(encoded, fromMemberName(name), fieldValue(name, value)));
      renamed = true;
    }
  }
  if (renamed && toMap(encoded.fields).size * 2 < encoded.fields.length) {
    throw new LineError(object.line, 'a field is given twice, once as a list and once with @; keep one');
  }
  return encoded;
}

export function rowToSet(
  table: string,
  key: string,
  kind: EditKind,
  object: JsonObject,
  line: number,
): InputRow {
  const { fields, remove } = readFields(object);
  return { table, key, kind, fields, remove, line };
}

export function rowToDelete(table: string, key: string, line: number): InputRow {
  return { table, key, kind: 'delete', fields: [], remove: undefined, line };
}

/** A row that merges, or is deleted if it is null. */
export function rowOfMember(table: string, key: string, value: Json, line: number): InputRow {
  if (value instanceof JsonObject) return rowToSet(table, key, 'merge', value, line);
  if (value === null) return rowToDelete(table, key, line);
  throw new LineError(line, `a row of ${quoted(table)} must be an object of fields, or null to delete it`);
}

/** Each member of an object with its name decoded, and its line. */
export function* membersOf(object: JsonObject): Generator<[name: string, value: Json, line: number]> {
  for (let i = 0; i < object.names.length; i++) {
    const line = object.lineOf(i);
    yield [atLine(line, () => fromMemberName(object.names[i])), object.values[i], line];
  }
}
