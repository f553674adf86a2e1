// The tuple, and its form in the library. line.ts writes it as JSON, and read.ts reads that back.
import { fromBytes } from '../../support/bytes.js';
import { InputError } from '../../support/errors.js';
import { quoted } from '../../support/wording.js';
import { type Cause, type Change, isMarker, type Stream } from '../change.js';
import { decodeRow, type EncodedFields, encodeField, type FieldValue } from '../fields.js';
import type { Row } from '../row.js';

/** A stored `members@` = `a,b` is `members: ['a', 'b']`. `toBytes` gives the exact bytes of any string. */
export type Fields = Record<string, FieldValue>;

/** An empty list or null removes the field. A boolean is stored as SONiC does: `True` or `False`. */
export type FieldInput = string | number | bigint | boolean | Uint8Array | readonly string[] | null;
export type FieldsInput = Readonly<Record<string, FieldInput>>;

export interface Tuple {
  /** When the change was received, in milliseconds since the epoch. Absent for a listing or a write. */
  readonly time?: number;
  /** From a recording, which has no zone: its exact time, which `time` reads as UTC. JSON has it as `time`. */
  readonly recordedTime?: string;
  readonly host?: string;
  /** Absent for the host's own databases. */
  readonly namespace?: string;
  readonly db: string;
  readonly table: string;
  readonly key: string;
  readonly op: 'SET' | 'DEL';
  /** A Redis string: `table` is its key, and its one field is `value`. */
  readonly type?: 'string';
  /** The whole row, unless `partial`; empty for a DEL. */
  readonly fields: Fields;
  /** The row before, where one is known. */
  readonly prev?: Fields;
  /** `fields` may lack some of the row's fields, so loading the tuple merges it. */
  readonly partial?: true;
  /** The known names of the OIDs in `key` and `fields`. */
  readonly names?: Readonly<Record<string, string>>;
  /** From a recording: the request failed with this status, and the row did not change. */
  readonly error?: string;
  /** What failed, if it was no write. */
  readonly request?: 'read' | 'view';
  /** The row no longer meets the conditions of `where`, which its `partial` fields may not show. */
  readonly left?: true;
  readonly cause?: Cause;
}

/** A tuple from a subscriber. */
export interface TimedTuple extends Tuple {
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

export function toTuple(change: Change, raw = false): Tuple {
  const { ref, table, key, row, prev } = change;
  const tuple: { -readonly [Member in keyof Tuple]: Tuple[Member] } = {
    db: ref.db,
    table,
    key,
    op: row ? 'SET' : 'DEL',
    fields: row ? toFields(row, raw) : {},
  };
  if (prev) tuple.prev = toFields(prev, raw);
  if (change.time !== undefined) tuple.time = change.time;
  if (change.cause) tuple.cause = change.cause;
  if (change.recordedTime) tuple.recordedTime = change.recordedTime;
  if (ref.host) tuple.host = ref.host;
  if (ref.namespace) tuple.namespace = ref.namespace;
  if (change.type) tuple.type = change.type;
  if (change.partial) tuple.partial = true;
  if (change.names) tuple.names = Object.fromEntries(change.names);
  if (change.error) tuple.error = change.error;
  if (change.request) tuple.request = change.request;
  if (change.partial && change.crossing === 'left') tuple.left = true;
  return tuple;
}

export async function* tuplesOf(stream: Stream, raw: boolean): AsyncGenerator<Tuple> {
  for await (const items of stream) for (const item of items) if (!isMarker(item)) yield toTuple(item, raw);
}

/** A `Map` keeps the order of names such as "10", which an object would not. */
export function fromFields(input: FieldsInput | ReadonlyMap<string, FieldInput>): EncodedFields {
  if (typeof input !== 'object' || input === null || (Symbol.iterator in input && !(input instanceof Map)))
    throw new InputError('fields must be a plain object of names and values');
  const encoded: EncodedFields = { fields: [], remove: undefined };
  const entries: Iterable<[string, unknown]> = input instanceof Map ? input : Object.entries(input);
  for (const [name, value] of entries) encodeField(encoded, name, toStorable(name, value));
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
