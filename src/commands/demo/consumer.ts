import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import type { DatabaseRef } from '../../model/database-ref.js';
import { KEY_SET } from '../../model/staging.js';
import { ServerError } from '../../support/errors.js';

/** Each key leaves the set, and its staged fields move to the real row. The demo stages no deletion. */
const POP = `
for _, key in ipairs(redis.call('SPOP', KEYS[1], 128)) do
  local row = ARGV[1] .. key
  redis.call('HSET', row, unpack(redis.call('HGETALL', '_' .. row)))
  redis.call('DEL', '_' .. row)
end`;

/** Plays orchagent on the demo's own server. The library cannot, since a second consumer would steal a switch's rows. */
export async function takeStagedRows(
  socket: string,
  { id, separator }: DatabaseRef,
  table: string,
): Promise<void> {
  const commands = `SELECT ${id}\r\nEVAL ${JSON.stringify(POP)} 1 ${table}${KEY_SET} ${table}${separator}\r\n`;
  const refusal = /^-(.*)/m.exec(await text(connect(socket).end(commands)));
  if (refusal) throw new ServerError('refused', `the demo's consumer failed: ${refusal[1]}`);
}
