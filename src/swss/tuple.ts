// Rows as the library hands them out and takes them in.
import { fromBytes } from '../model/bytes.js';
import type { Cause, Change } from '../model/change.js';
import { InputError } from '../model/errors.js';
import { decodeRow, type EncodedFields, encodeField, type FieldValue } from '../model/fields.js';
import type { Row } from '../model/row.js';
import { quoted } from '../model/wording.js';

/** A stored `members@` = `a,b` is `members: ['a', 'b']`. `toBytes` gives the exact bytes of any string. */
export type Fields = Record<string, FieldValue>;

/** An empty list or null removes the field. A boolean is stored as SONiC does: `True` or `False`. */
export type FieldInput = string | number | bigint | boolean | Uint8Array | readonly string[] | null;
export type FieldsInput = Readonly<Record<string, FieldInput>>;

export interface Tuple {
  readonly db: string;
  readonly table: string;
  readonly key: string;
  readonly op: 'SET' | 'DEL';
  /** The whole row; empty for a DEL. */
  readonly fields: Fields;
  /** The row before, where one is known. */
  readonly prev?: Fields;
  /** When the change was received, in milliseconds since the epoch. */
  readonly time: number;
  readonly cause: Cause;
}

export function toFields(row: Row, raw: boolean): Fields {
  const decoded = decodeRow(row, raw);
  const fields: Fields = {};
  for (let i = 0; i < decoded.length; i += 2) {
    const name = decoded[i] as string;
    const value = decoded[i + 1];
    if (name !== '__proto__') fields[name] = value;
    else Object.defineProperty(fields, name, { value, enumerable: true, writable: true, configurable: true });
  }
  return fields;
}

export function toTuple(
  { place, table, key, row, prev, time = 0, cause = 'event' }: Change,
  raw: boolean,
): Tuple {
  const fields = row ? toFields(row, raw) : {};
  const op = row ? 'SET' : 'DEL';
  return prev
    ? { db: place.db, table, key, op, fields, prev: toFields(prev, raw), time, cause }
    : { db: place.db, table, key, op, fields, time, cause };
}

export function fromFields(input: FieldsInput): EncodedFields {
  if (typeof input !== 'object' || input === null || Symbol.iterator in input) {
    throw new InputError('fields must be a plain object of names and values');
  }
  const encoded: EncodedFields = { fields: [], remove: undefined };
  for (const name of Object.keys(input)) encodeField(encoded, name, toStorable(name, input[name]));
  return encoded;
}

function toStorable(name: string, value: unknown): string | string[] | null {
  if (typeof value === 'string' || value === null) return value;
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value === 'bigint' || (typeof value === 'number' && Number.isFinite(value))) return String(value);
  if (value instanceof Uint8Array) return fromBytes(value);
  if (Array.isArray(value) && value.every((item) => typeof item === 'string')) return value;
  throw new InputError(
    `the field ${quoted(name)} must be a string, a number, a boolean, bytes, a list of strings or null`,
  );
}
