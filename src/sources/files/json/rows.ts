// The rows of a JSON document.
import { type PackedRow, packRow } from '../../../model/row.js';
import { mention } from '../../../model/secrets.js';
import { readFields } from '../../../model/tuple/read.js';
import { fromMemberName } from '../../../support/bytes.js';
import { type Json, JsonNumber, JsonObject, PackedObject } from '../../../support/json-value.js';
import { atLine, LineError } from '../../../support/line-error.js';
import { quoted } from '../../../support/wording.js';
import { flatKey, type InputRow, type Section } from './input.js';

/** A hash of a redis-dump. */
export class HashEntry extends PackedObject {
  readonly ttlMs: number;

  constructor(packed: PackedRow, ttlMs: number) {
    super(packed);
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
    return new PackedObject(packRow(readFields(value).fields));
  for (let i = 0; i < values.length; i++) values[i] = packRows(values[i]);
  return value;
}

export function notARow(table: string, line: number): LineError {
  return new LineError(line, `a row of ${quotedName(table)} must be an object of fields, or null to delete it`);
}

/** A row that merges, or is deleted if it is null. A whole Redis key is given as `table`, with an empty `key`. */
export function rowOfMember(
  { separator }: Section,
  table: string,
  key: string,
  value: Json,
  line: number,
): InputRow {
  const redisKey = flatKey(table, key, separator);
  const splitAt = table.length;
  if (value instanceof HashEntry)
    return { kind: 'merge', redisKey, fields: value.packed, ttlMs: value.ttlMs, splitAt, line };
  if (value instanceof PackedObject) return { kind: 'merge', redisKey, fields: value.packed, splitAt, line };
  if (value === null) return { kind: 'delete', redisKey, fields: [], splitAt, line };
  if (!(value instanceof JsonObject)) throw notARow(table, line);
  const { fields, remove } = readFields(value, table);
  return { kind: 'merge', redisKey, fields: packRow(fields), remove, splitAt, line };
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
