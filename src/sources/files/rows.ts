// The rows of a JSON document.
import { packRow, type PackedRow } from '../../model/row.js';
import { mention } from '../../model/secrets.js';
import { readFields } from '../../model/tuple/read.js';
import { fromMemberName } from '../../support/bytes.js';
import { type Json, JsonNumber, JsonObject, Revived } from '../../support/json-value.js';
import { atLine, LineError } from '../../support/line-error.js';
import { quoted } from '../../support/wording.js';
import type { InputRow } from './input.js';

/** An object that can only be a row's fields, in a fraction of its memory. */
export class Fields extends Revived {
  readonly packed: PackedRow;
  /** Set for an entry of a redis-dump, and only then. */
  readonly ttlMs: number | undefined;

  constructor(packed: PackedRow, ttlMs?: number) {
    super();
    this.packed = packed;
    this.ttlMs = ttlMs;
  }
}

/** A name from a file, quoted for a message. Its separator is not known yet. */
export function quotedName(name: string): string {
  return quoted(mention(mention(name, '|'), ':'));
}

export function isBytes(value: Json): boolean {
  return value instanceof JsonObject && value.names.length === 1 && value.names[0] === 'base64';
}

function isScalar(value: Json): boolean {
  return typeof value === 'string' || typeof value === 'boolean' || value instanceof JsonNumber;
}

/** Packs every object within `value` that can only be a row. */
export function packRows(value: Json): Json {
  if (!(value instanceof JsonObject) || value.names.length === 0 || isBytes(value)) return value;
  const { values } = value;
  if (
    values.every((item) => isScalar(item) || (Array.isArray(item) && item.length > 0 && item.every(isScalar)))
  )
    return new Fields(packRow(readFields(value).fields));
  for (let i = 0; i < values.length; i++) values[i] = packRows(values[i]);
  return value;
}

export function rowToDelete(table: string, key: string, line: number): InputRow {
  return { table, key, kind: 'delete', fields: [], line };
}

export function notARow(table: string, line: number): LineError {
  return new LineError(line, `a row of ${quotedName(table)} must be an object of fields, or null to delete it`);
}

/** A row that merges, or is deleted if it is null. */
export function rowOfMember(table: string, key: string, value: Json, line: number): InputRow {
  if (value instanceof Fields) {
    const { packed: fields, ttlMs } = value;
    return ttlMs === undefined
      ? { table, key, kind: 'merge', fields, line }
      : { table, key, kind: 'merge', fields, ttlMs, line };
  }
  if (value === null) return rowToDelete(table, key, line);
  if (!(value instanceof JsonObject)) throw notARow(table, line);
  const { fields, remove } = readFields(value, table);
  return { table, key, kind: 'merge', fields: packRow(fields), remove, line };
}

/** Calls `visit` with each member of an object, its name decoded. */
export function eachMember(
  object: JsonObject,
  visit: (name: string, value: Json, line: number, written: string) => void,
): void {
  for (let i = 0; i < object.names.length; i++) {
    const written = object.names[i];
    const line = object.lineOf(i);
    visit(
      atLine(line, () => fromMemberName(written)),
      object.values[i],
      line,
      written,
    );
  }
}
