import { InputError } from '../support/errors.js';
import { quoted } from '../support/wording.js';

export interface RowName {
  readonly table: string;
  readonly key: string;
}

/** Splits at the first separator. `T|` stays whole as a table, or it could not be told from the hash `T`. */
export function splitKey(redisKey: string, separator: string): RowName {
  const at = redisKey.indexOf(separator);
  if (at < 0 || at + separator.length === redisKey.length) return { table: redisKey, key: '' };
  return { table: redisKey.slice(0, at), key: redisKey.slice(at + separator.length) };
}

export function joinKey(table: string, key: string, separator: string): string {
  return key === '' ? table : table + separator + key;
}

/** A producer stages its rows under `_TABLE:key` until the consumer takes them. */
export function isStagingKey(redisKey: string, separator: string): boolean {
  return redisKey.charCodeAt(0) === 0x5f && redisKey.includes(separator);
}

/** Reads `TABLE KEY...`, or Redis keys pasted whole. */
export function parseRowNames(first: string, rest: readonly string[], separator: string): RowName[] {
  if (first === '') throw new InputError('the table name is empty');
  if (!first.includes(separator)) return rest.map((key) => ({ table: first, key }));
  const bare = rest.find((name) => !name.includes(separator));
  if (bare !== undefined) {
    throw new InputError(
      `${quoted(first)} is a whole Redis key, but ${quoted(bare)} is not; give TABLE KEY..., or whole keys only`,
    );
  }
  return [first, ...rest].map((name) => splitKey(name, separator));
}

/** SONiC's databases have one of two. */
export function otherSeparator(separator: string): string {
  return separator === '|' ? ':' : '|';
}
