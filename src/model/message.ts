// What SONiC's pub/sub traffic means.
import { type Catalog, findDatabase } from './catalog.js';
import { splitKey } from './key.js';
import type { Row } from './row.js';

export interface Message {
  readonly time: number;
  readonly channel: string;
  readonly message: string;
  readonly pattern: string | undefined;
}

export type Decoded =
  | { type: 'keyspace' | 'keyevent'; db: string; table: string; key: string; event: string }
  | { type: 'doorbell'; db: string | undefined; table: string }
  | { type: 'notification'; op: string; data: string; fields: Row };

/** SONiC's consumers trust these channels: a forged `del` tears a real object down. */
export function isKeyspaceChannel(channel: string): boolean {
  return channel.startsWith('__keyspace@') || channel.startsWith('__keyevent@');
}

export function decodeMessage({ channel, message }: Message, catalog: Catalog): Decoded | undefined {
  const event = channel.startsWith('__key') && /^__(keyspace|keyevent)@(\d{1,9})__:/.exec(channel);
  const database = event && findDatabase(catalog, event[2]);
  if (event && database) {
    const rest = channel.slice(event[0].length);
    const type = event[1] === 'keyspace' ? 'keyspace' : 'keyevent';
    const [redisKey, name] = type === 'keyspace' ? [rest, message] : [message, rest];
    return { type, db: database.name, ...splitKey(redisKey, database.separator), event: name };
  }
  const doorbell = message === 'G' && /^(.+)_CHANNEL(?:@(\d{1,9}))?$/s.exec(channel);
  if (doorbell) {
    return {
      type: 'doorbell',
      db: doorbell[2] && findDatabase(catalog, doorbell[2])?.name,
      table: doorbell[1],
    };
  }
  return message.startsWith('[') ? decodeNotification(message) : undefined;
}

/** A flat JSON array: op, data, field, value, ... */
function decodeNotification(message: string): Decoded | undefined {
  let items: unknown;
  try {
    items = JSON.parse(message);
  } catch {
    return undefined;
  }
  if (!Array.isArray(items) || items.length === 0 || items.length % 2 === 1) return undefined;
  if (!items.every((item): item is string => typeof item === 'string' && item.isWellFormed())) return undefined;
  return { type: 'notification', op: items[0], data: items[1], fields: items.slice(2) };
}
