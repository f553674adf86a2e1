import { InputError } from './errors.js';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const PART = /(\d+(?:\.\d+)?|\.\d+)(ms|s|m|h|d)/gy;
/** Node fires a timer of more than 24.8 days at once. */
const MAX_MS = 24 * UNIT_MS.d;

/** Milliseconds in `500ms`, `30s`, `1m30s` or a bare number of seconds. */
export function parseDuration(text: string): number {
  const spelled = /\d$/.test(text) && !/[a-z]/.test(text) ? `${text}s` : text;
  let total = 0;
  let consumed = 0;
  for (const [part, amount, unit] of spelled.matchAll(PART)) {
    total += Number(amount) * UNIT_MS[unit];
    consumed += part.length;
  }
  if (consumed === 0 || consumed < spelled.length) {
    throw new InputError('write a duration as 500ms, 30s, 1m30s or a number of seconds');
  }
  if (total > MAX_MS) throw new InputError('the longest duration is 24d');
  return total;
}
