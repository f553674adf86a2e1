// Rows under whole Redis keys: SONiC's flat test fixtures, {"TABLE|key": {field: value}}, and redis-dumps.
import { type Json, JsonObject, PackedObject } from '../../../support/json-value.js';
import { LineError } from '../../../support/line-error.js';
import type { Input } from './input.js';
import { looksLikeEntry, otherKeyOf } from './redis-dump.js';
import { eachMember, HashEntry, isBytes, quotedName, rowOfMember } from './rows.js';

export interface ShapeHints {
  readonly separator?: string;
  readonly forConfigDb: boolean;
}

function isObject(value: Json): value is JsonObject | PackedObject {
  return value instanceof JsonObject || value instanceof PackedObject;
}

/** `dump -o config` can write a table whose name holds another database's separator. Its members are rows. */
function holdsRows(value: Json, forConfigDb: boolean): boolean {
  const isRow = (member: Json): boolean => isObject(member) && (forConfigDb || !isBytes(member));
  return value instanceof JsonObject && value.values.length > 0 && value.values.every(isRow);
}

export function looksLikeRedisDump({ values }: JsonObject): boolean {
  return (
    values.some((value) => value instanceof HashEntry) || (values.length > 0 && values.every(looksLikeEntry))
  );
}

/**
 * `{"NAME": {"a": "b"}}` is a hash without a separator, or a config_db.json with a broken row.
 * CONFIG_DB has no such hashes, so there it is taken for the second.
 */
export function looksFlat(root: JsonObject, { separator, forConfigDb }: ShapeHints): boolean {
  const isRedisKey = (name: string, i: number): boolean =>
    (/[|:]/.test(name) || (separator !== undefined && name.includes(separator))) &&
    !holdsRows(root.values[i], forConfigDb || name.startsWith('base64:'));
  if (root.names.some(isRedisKey)) return true;
  const rows = root.values.filter(isObject);
  return (
    !forConfigDb &&
    rows.some((row) => row instanceof PackedObject) &&
    rows.every(
      (row) => row instanceof PackedObject || row.values.every((value) => value !== null && !isObject(value)),
    )
  );
}

/** Each member is judged alone, since SONiC's fixtures mix the two forms. */
export function readWholeKeys(input: Input, root: JsonObject): void {
  const section = input.section({});
  const { rows, others } = section;
  const isEntry = (value: Json): value is JsonObject =>
    looksLikeEntry(value) &&
    (input.format === 'redis-dump' || value.names.length > 2 || typeof value.get('value') !== 'string');
  eachMember(root, (redisKey, value, line) => {
    const inner = input.format === 'redis-dump' && value instanceof JsonObject && value.get('value');
    if (inner && isObject(inner) && !isBytes(inner) && !looksLikeEntry(value))
      throw new LineError(
        line,
        `${quotedName(redisKey)} needs a Redis "type" beside its "value", such as "hash"`,
      );
    if (value instanceof PackedObject || value === null || (value instanceof JsonObject && !isEntry(value))) {
      rows.push(rowOfMember(section, redisKey, '', value, line));
      return;
    }
    input.skip('non-hash key', redisKey);
    if (isEntry(value)) others.set(redisKey, otherKeyOf(value));
    else if (typeof value === 'string') others.set(redisKey, { type: 'string', text: value, length: 0 });
  });
}
