// SONiC's test fixtures: {"TABLE|key": {field: value}}.
import type { Input } from './input.js';
import { type Json, JsonObject } from '../../support/json-value.js';
import { membersOf, rowOfMember } from './rows.js';

/** `dump -o config` can write a table whose name holds another database's separator. Its members are rows. */
function holdsRows(value: Json, forConfigDb: boolean): boolean {
  const isRow = (member: Json): boolean =>
    member instanceof JsonObject && (forConfigDb || member.names.join() !== 'base64');
  return value instanceof JsonObject && value.values.length > 0 && value.values.every(isRow);
}

/**
 * `{"NAME": {"a": "b"}}` is a hash without a separator, or a config_db.json with a broken row.
 * CONFIG_DB has no such hashes, so there it is taken for the second.
 */
export function looksFlat(root: JsonObject, separator: string | undefined, forConfigDb: boolean): boolean {
  const isRedisKey = (name: string, i: number): boolean =>
    (/[|:]/.test(name) || (separator !== undefined && name.includes(separator))) &&
    !holdsRows(root.values[i], forConfigDb);
  if (root.names.some(isRedisKey)) return true;
  const rows = root.values.filter((row) => row instanceof JsonObject);
  return (
    !forConfigDb &&
    rows.some(({ values }) => values.length > 0) &&
    rows.every(({ values }) => values.every((value) => value !== null && !(value instanceof JsonObject)))
  );
}

export function readFlat(input: Input, root: JsonObject): void {
  const { rows } = input.section({});
  for (const [redisKey, row, line] of membersOf(root)) {
    if (row === null || row instanceof JsonObject) rows.push(rowOfMember(redisKey, '', row, line));
    else input.skip('non-hash key', redisKey);
  }
}
