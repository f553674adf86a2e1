// What sonic-db-dump writes: {key: {type, value, ttl, expireat}}.
import { quoted } from '../../support/wording.js';
import type { Input } from './input.js';
import { type Json, JsonNumber, JsonObject } from '../../support/json-value.js';
import { LineError } from '../../support/line-error.js';
import { membersOf, rowToSet } from './rows.js';

const TYPES: readonly unknown[] = ['hash', 'string', 'list', 'set', 'zset', 'stream'];
/** Beyond this Redis refuses the expiry, and would do so after the row was written. */
const MAX_TTL_SECONDS = 1e11;

function isEntry(value: Json): value is JsonObject {
  return value instanceof JsonObject && TYPES.includes(value.get('type')) && value.get('value') !== undefined;
}

export function looksLikeRedisDump({ values }: JsonObject): boolean {
  const isHashEntry = (entry: Json): boolean =>
    entry instanceof JsonObject &&
    typeof entry.get('type') === 'string' &&
    entry.get('value') instanceof JsonObject;
  if (values.some(isHashEntry)) return true;
  return values.length > 0 && values.every(isEntry);
}

export function readRedisDump(input: Input, root: JsonObject): void {
  const { rows } = input.section({});
  for (const [redisKey, entry, line] of membersOf(root)) {
    if (!isEntry(entry)) throw new LineError(line, `${quoted(redisKey)} needs a Redis "type" and a "value"`);
    const value = entry.get('value');
    if (entry.get('type') !== 'hash') input.skip('non-hash key', redisKey);
    else if (!(value instanceof JsonObject))
      throw new LineError(line, `the "value" of the hash ${quoted(redisKey)} must be an object`);
    else {
      rows.push({ ...rowToSet(redisKey, '', 'merge', value, line), ttlMs: readTtl(entry) });
    }
  }
}

/** A key without expiry is dumped with ttl -0.001 and an `expireat` of that moment, so `expireat` is never used. */
function readTtl(entry: JsonObject): number {
  const ttl = entry.get('ttl') ?? null;
  const seconds = Number(ttl instanceof JsonNumber ? ttl.text : ttl);
  if (!(seconds <= MAX_TTL_SECONDS)) throw new LineError(entry.line, '"ttl" must be a number of seconds');
  return seconds > 0 ? Math.ceil(seconds * 1000) : 0;
}
