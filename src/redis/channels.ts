import { fromBytes } from '../model/bytes.js';
import { inChunks } from '../model/collections.js';
import { escapeGlob, Glob } from '../model/glob.js';
import { sortNaturally } from '../model/natural-order.js';
import type { Connection } from './connection.js';

export interface Channel {
  readonly channel: string;
  readonly subscribers: number;
}

/** Subscribers by exact name. Pattern subscribers are not counted. */
export async function countSubscribers(connection: Connection, names: readonly string[]): Promise<Channel[]> {
  const channels: Channel[] = [];
  for (const chunk of inChunks(names, 1000)) {
    const reply = await connection.callWith<(Buffer | number)[]>('PUBSUB', ['NUMSUB', ...chunk]);
    channels.push(...chunk.map((channel, i) => ({ channel, subscribers: Number(reply[i * 2 + 1]) })));
  }
  return channels;
}

/** The server's channel dictionary, in natural order. */
export async function listChannels(connection: Connection, pattern = '*'): Promise<Channel[]> {
  const glob = new Glob(pattern);
  const filter = glob.prefix === '' ? [] : [`${escapeGlob(glob.prefix)}*`];
  const names = (await connection.call<Buffer[]>('PUBSUB', 'CHANNELS', ...filter)).map(fromBytes);
  const matching = names.filter((name) => glob.matches(name));
  return countSubscribers(connection, sortNaturally(matching, String));
}
