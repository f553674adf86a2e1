import { fromBytes } from '../../../support/bytes.js';
import { inChunks } from '../../../support/collections.js';
import { escapeGlob, Glob } from '../../../support/glob.js';
import { sortNaturally } from '../../../support/natural-order.js';
import type { ChannelCount } from '../../../swss/pubsub/channels.js';
import type { Connection } from './connection.js';

/** Subscribers by exact name. Pattern subscribers are not counted. */
async function countSubscribers(connection: Connection, names: readonly string[]): Promise<ChannelCount[]> {
  const channels: ChannelCount[] = [];
  for (const chunk of inChunks(names, 1000)) {
    const reply = await connection.callWith<(Buffer | number)[]>('PUBSUB', ['NUMSUB', ...chunk]);
    channels.push(...chunk.map((channel, i) => ({ channel, subscribers: Number(reply[i * 2 + 1]) })));
  }
  return channels;
}

/** The server's channel dictionary, in natural order. */
export async function listChannels(connection: Connection, pattern = '*'): Promise<ChannelCount[]> {
  const glob = new Glob(pattern);
  const filter = glob.prefix === '' ? [] : [`${escapeGlob(glob.prefix)}*`];
  const names = (await connection.call<Buffer[]>('PUBSUB', 'CHANNELS', ...filter)).map(fromBytes);
  const matching = names.filter((name) => glob.matches(name));
  return countSubscribers(connection, sortNaturally(matching, String));
}
