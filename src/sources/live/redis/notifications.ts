import type { Connection } from './connection.js';
import { unlessDenied } from './failures.js';

const SETTING = 'notify-keyspace-events';
/** Generic, string, list, set, hash, sorted set, expired, evicted: each can make a row appear or vanish. */
const CLASSES = 'g$lshzxe';

/** The server's notification flags, or undefined if CONFIG is denied. */
export async function readFlags(connection: Connection): Promise<string | undefined> {
  const reply = await unlessDenied(connection.call<Buffer[]>('CONFIG', 'GET', SETTING));
  return reply?.[1]?.toString();
}

/** The flags that a watch needs and `flags` lacks. */
export function missingFlags(flags: string): string {
  const needed = flags.includes('A') ? 'K' : `K${CLASSES}`;
  return Array.from(needed)
    .filter((flag) => !flags.includes(flag))
    .join('');
}

export async function addFlags(connection: Connection, flags: string, missing: string): Promise<void> {
  await connection.call('CONFIG', 'SET', SETTING, flags + missing);
}
