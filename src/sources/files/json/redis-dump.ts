// An entry of what sonic-db-dump writes: {key: {type, value, ttl, expireat}}.
import { packRow } from '../../../model/row.js';
import { readFields, scalarText } from '../../../model/tuple/read.js';
import { type Json, JsonNumber, JsonObject, PackedObject } from '../../../support/json-value.js';
import { LineError } from '../../../support/line-error.js';
import type { OtherKey } from '../../../swss/held-store.js';
import { HashEntry, packRows } from './rows.js';

const TYPES: readonly unknown[] = ['hash', 'string', 'list', 'set', 'zset', 'stream'];
const MEMBERS = ['type', 'value', 'ttl', 'expireat'];
/** Beyond this Redis refuses the expiry, and would do so after the row was written. */
const MAX_TTL_SECONDS = 1e11;

/** Whether a value has an entry's shape. So may a flat row, whose fields are called `type` and `value`. */
export function looksLikeEntry(value: Json): value is JsonObject {
  return (
    value instanceof JsonObject &&
    value.get('value') !== undefined &&
    (TYPES.includes(value.get('type')) || value.get('expireat') instanceof JsonNumber) &&
    value.names.every((name) => MEMBERS.includes(name))
  );
}

/** Packs the rows within a member at the top of a document, which may be an entry. */
export function packEntry(entry: Json): Json {
  const value = entry instanceof JsonObject && entry.get('type') === 'hash' && entry.get('value');
  if (value instanceof PackedObject) return new HashEntry(value.packed, readTtl(entry as JsonObject));
  if (value instanceof JsonObject)
    return new HashEntry(packRow(readFields(value).fields), readTtl(entry as JsonObject));
  return looksLikeEntry(entry) ? entry : packRows(entry);
}

export function otherKeyOf(entry: JsonObject): OtherKey {
  const [type, value] = [entry.get('type'), entry.get('value')];
  if (typeof type !== 'string' || type === 'hash')
    throw new LineError(
      entry.line,
      'an entry needs a Redis "type", and the "value" of a hash must be an object',
    );
  return {
    type,
    text: type === 'string' ? scalarText(value) : undefined,
    length: Array.isArray(value) ? value.length : 0,
  };
}

/** A key without expiry is dumped with ttl -0.001 and an `expireat` of that moment, so `expireat` is never used. */
function readTtl(entry: JsonObject): number {
  const ttl = entry.get('ttl') ?? null;
  const seconds = Number(ttl instanceof JsonNumber ? ttl.text : ttl);
  if (!(seconds <= MAX_TTL_SECONDS)) throw new LineError(entry.line, '"ttl" must be a number of seconds');
  return seconds > 0 ? Math.ceil(seconds * 1000) : 0;
}
