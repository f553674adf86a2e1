// The tuple read back from JSON, and the fields of a row, which every format spells the same way.
import { fromBase64, fromMemberName } from '../../support/bytes.js';
import { InputError } from '../../support/errors.js';
import { type Json, JsonNumber, JsonObject, PackedObject } from '../../support/json-value.js';
import { atLine, LineError } from '../../support/line-error.js';
import { quoted } from '../../support/wording.js';
import type { Change, Marker } from '../change.js';
import { type EncodedFields, encodeField } from '../fields.js';
import { joinKey, splitKey } from '../key.js';
import { type PackedRow, packRow, toMap } from '../row.js';
import { hasSecretKeys } from '../secrets.js';
import { fromFields, type Tuple } from './tuple.js';

/** Where a file says that its rows belong. */
export interface Origin {
  readonly db?: string;
  readonly namespace?: string;
  readonly host?: string;
}

/** A change as a file has it, before its database is looked up. */
export interface SavedChange extends Omit<Change, 'ref' | 'names' | 'row' | 'prev'>, Origin {
  readonly row: PackedRow | undefined;
  readonly prev: PackedRow | undefined;
  /** Fields that were given as null or `[]`. */
  readonly remove?: readonly string[];
  readonly line: number;
  /** It is of the listing of a watch that was started again, so the log knows what the row was before. */
  isRelisted?: true;
}

/** The lines of a file of tuples, in batches. */
export type Tuples = AsyncIterable<readonly (SavedChange | Marker)[]>;

/** The text that a scalar or `{"base64": ...}` stands for, or undefined for anything else. */
export function scalarText(value: Json | undefined): string | undefined {
  if (typeof value === 'string') return value;
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (value instanceof JsonNumber) return value.text;
  if (!(value instanceof JsonObject) || value.names.length !== 1) return undefined;
  const encoded = value.get('base64');
  return typeof encoded === 'string' ? atLine(value.line, () => fromBase64(encoded)) : undefined;
}

function fieldValue(value: Json, field: string): string | string[] | null {
  const text = (item: Json): string => {
    const scalar = scalarText(item);
    if (scalar !== undefined) return scalar;
    throw new InputError(`${field} must be a string, a number, a boolean or a list of those`);
  };
  return value === null ? null : Array.isArray(value) ? value.map(text) : text(value);
}

/** In a `table` whose keys are secret, a key may have been taken for a field, so errors name none. */
export function readFields(object: JsonObject, table = ''): EncodedFields {
  const encoded: EncodedFields = { fields: [], remove: undefined };
  let renamed = false;
  for (let i = 0; i < object.names.length; i++) {
    const name = object.names[i];
    const value = object.values[i];
    if (typeof value === 'string' && !name.startsWith('base64:')) encoded.fields.push(name, value);
    else {
      const field = hasSecretKeys(table) ? 'a field' : `the field ${quoted(name)}`;
      atLine(object.lineOf(i), () => encodeField(encoded, fromMemberName(name), fieldValue(value, field)));
      renamed = true;
    }
  }
  if (renamed && toMap(encoded.fields).size * 2 < encoded.fields.length) {
    throw new LineError(object.line, 'a field is given twice, once as a list and once with @; keep one');
  }
  return encoded;
}

function rowOf(value: Json | undefined, table: string): { fields: PackedRow; remove?: string[] } | undefined {
  if (value instanceof PackedObject) return { fields: value.packed };
  const encoded = value instanceof JsonObject ? readFields(value, table) : undefined;
  return encoded && { fields: packRow(encoded.fields), remove: encoded.remove };
}

export function looksLikeTuple(value: Json | undefined): boolean {
  return value instanceof JsonObject && ['op', 'table'].some((name) => typeof value.get(name) === 'string');
}

function optionalText(tuple: JsonObject, name: string): string | undefined {
  const value = tuple.get(name);
  if (value === undefined || value === null) return undefined;
  const text = typeof value === 'boolean' ? undefined : scalarText(value);
  if (text === undefined) throw new LineError(tuple.line, `"${name}" must be a string`);
  return text;
}

/** A time without a zone is a recording's own. The library's tuples have milliseconds, and `recordedTime` beside them. */
function readTime(tuple: JsonObject): Pick<Change, 'time' | 'recordedTime'> {
  const given = tuple.get('recordedTime') ?? tuple.get('time');
  if (given === undefined) return { time: undefined };
  const isRecorded = typeof given === 'string' && /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}$/.test(given);
  let time = given instanceof JsonNumber ? new Date(Number(given.text)).getTime() : NaN;
  if (typeof given === 'string') time = Date.parse(isRecorded ? `${given}Z` : given);
  return Number.isNaN(time) ? { time: undefined } : { time, recordedTime: isRecorded ? given : undefined };
}

function readStart(marker: JsonObject): Marker['start'] {
  if (marker.get('start') !== true) return undefined;
  const [db, globs] = [optionalText(marker, 'db'), marker.get('tables')];
  if (db === undefined || !Array.isArray(globs))
    throw new LineError(marker.line, 'a "start" needs "db" and "tables"');
  return {
    db,
    namespace: optionalText(marker, 'namespace'),
    tables: globs.flatMap((glob) => scalarText(glob) ?? []),
  };
}

export function readTuple(tuple: Json, line: number): SavedChange | Marker {
  if (!(tuple instanceof JsonObject))
    throw new LineError(line, 'expected a tuple: an object with table, key, op and fields');
  const op = tuple.get('op');
  const host = optionalText(tuple, 'host');
  const { time, recordedTime } = readTime(tuple);
  if (op === 'SYNCED' || op === 'GAP')
    return {
      marker: op,
      host,
      time,
      recordedTime,
      start: readStart(tuple),
      isCut: tuple.get('cut') === true || undefined,
    };
  if (op !== 'SET' && op !== 'DEL') throw new LineError(tuple.line, 'a tuple needs "op": "SET" or "DEL"');
  const table = optionalText(tuple, 'table');
  const key = optionalText(tuple, 'key');
  if (table === undefined || key === undefined)
    throw new LineError(tuple.line, 'a tuple needs "table" and "key"');
  const fields = tuple.get('fields');
  const prev = tuple.get('prev');
  const cause = tuple.get('cause');
  const type = tuple.get('type');
  const partial = tuple.get('partial');
  const given = op === 'SET' ? rowOf(fields, table) : undefined;
  if (op === 'SET' && !given)
    throw new LineError(tuple.line, 'a SET needs "fields": an object, which may be empty');
  if (
    type === 'string' &&
    given &&
    !(fields instanceof JsonObject && fields.names.join() === 'value' && given.fields.length > 0)
  )
    throw new LineError(tuple.line, 'a tuple of "type": "string" needs one field, "value"');
  // A row that was meant to merge must never replace.
  if (typeof (partial ?? false) !== 'boolean')
    throw new LineError(tuple.line, '"partial" must be true or false');
  const request = tuple.get('request');
  const db = optionalText(tuple, 'db');
  // Format 1 knew EVENT_DB only by its number, and split its keys at ':'.
  const name = db === '19' ? splitKey(joinKey(table, key, ':'), '|') : undefined;
  return {
    db,
    namespace: optionalText(tuple, 'namespace'),
    host,
    table: name?.table ?? table,
    key: name?.key ?? key,
    row: given?.fields,
    prev: rowOf(prev, table)?.fields,
    remove: given?.remove,
    time,
    recordedTime,
    cause: cause === 'initial' || cause === 'event' || cause === 'resync' ? cause : undefined,
    type: type === 'string' ? type : undefined,
    partial: partial === true || undefined,
    error: optionalText(tuple, 'error'),
    request: request === 'read' || request === 'view' ? request : undefined,
    crossing: tuple.get('left') === true ? 'left' : undefined,
    line: tuple.line,
  };
}

/** A tuple that a program hands over. `line` is its place among the others. */
export function savedChangeOf(tuple: Tuple, line: number): SavedChange {
  const { table, key, op, type, partial, error, cause, recordedTime } = { ...tuple };
  const [db, namespace, host] = [tuple?.db, tuple?.namespace, tuple?.host].map((name) => name ?? undefined);
  if (typeof table !== 'string' || typeof key !== 'string' || (op !== 'SET' && op !== 'DEL'))
    throw new LineError(line, 'a tuple needs a table, a key, and the op SET or DEL');
  if ([db, namespace, host].some((name) => typeof (name ?? '') !== 'string'))
    throw new LineError(line, "a tuple's db, namespace and host must be strings");
  if ((type ?? 'string') !== 'string' || typeof (partial ?? false) !== 'boolean')
    throw new LineError(line, "a tuple's type must be 'string', and its partial true or false");
  if (type && op === 'SET' && Object.keys({ ...tuple.fields }).join() !== 'value')
    throw new LineError(line, "a tuple of the type 'string' needs one field, value");
  const [given, prev] = [
    op === 'SET' && atLine(line, () => fromFields(tuple.fields)),
    tuple.prev && fromFields(tuple.prev),
  ].map((fields) => fields || undefined);
  const rows = { row: given && packRow(given.fields), prev: prev?.fields, remove: given?.remove };
  return {
    db,
    namespace,
    host,
    table,
    key,
    ...rows,
    type,
    partial,
    error,
    cause,
    time: undefined,
    recordedTime,
    line,
  };
}
