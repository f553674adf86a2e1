import test from 'ava';
import fc from 'fast-check';
import {
  MAX_FIELDS,
  parseReply,
  READ_SCRIPT,
  SAMPLE_FIELDS,
} from '../../../dist/lib/sources/live/redis/read-script.js';
import { SEEDED } from '../../support/arbitraries.js';
import { failsWith, run } from '../../support/cli.js';
import { fill, serverFor } from '../../support/server.js';

const WIDTHS = [0, 1, 2, SAMPLE_FIELDS, SAMPLE_FIELDS + 1, SAMPLE_FIELDS + 2, MAX_FIELDS, MAX_FIELDS + 1];

const content = fc.oneof(
  fc.constant('string'),
  fc.record({ width: fc.constantFrom(...WIDTHS), reversed: fc.boolean() }),
);

/** Stores `given`, and gives the reading that is right for it. */
async function store(redis, key, given) {
  if (given === 'string') return redis.set(key, 'v').then(() => 'other');
  if (given.width === 0) return 'absent';
  const pairs = Array.from({ length: given.width }, (_, n) => [`f${n}`, `${key}.${n}`]);
  await redis.call('HSET', key, ...(given.reversed ? pairs.reverse() : pairs).flat());
  return given.width > MAX_FIELDS ? 'wide' : redis.call('HGETALL', key);
}

for (const rule of ['+hrandfield', '-hrandfield'])
  test(`a batch reads as HGETALL does, in its order of fields, for a user with ${rule}`, async (t) => {
    const server = await serverFor(t);
    await server.addUser(rule);
    const reader = server.client(4);
    await reader.call('AUTH', 'u', 'any');
    await fc.assert(
      fc.asyncProperty(fc.array(content, { minLength: 7, maxLength: 12 }), async (contents) => {
        await server.db().flushdb();
        const keys = contents.map((_, n) => `k${n}`);
        const right = await Promise.all(contents.map((given, n) => store(server.db(), keys[n], given)));
        const read = [];
        while (read.length < keys.length) {
          const rest = JSON.stringify(keys.slice(read.length));
          read.push(...parseReply(await reader.callBuffer('EVAL', READ_SCRIPT, 0, rest, 'nul'), 'nul'));
        }
        t.is(JSON.stringify(read), JSON.stringify(right));
      }),
      { ...SEEDED, numRuns: 40 },
    );
    t.is((await server.calls()).hrandfield > 0, rule.startsWith('+'));
    t.deepEqual(await server.db().call('ACL', 'LOG'), []);
  });

test('a server that has disabled HRANDFIELD is read all the same', async (t) => {
  const server = await serverFor(t, {}, { 'rename-command': 'HRANDFIELD hidden' });
  await fill(server, 'T|', 100);
  t.is((await run(t, server, ['dump'])).lines.length, 100);
});

test('a user who may not read whole rows gets none', async (t) => {
  const server = await serverFor(t);
  await fill(server, 'T|', 20);
  await server.addUser('-hgetall');
  const denied = await run(t, server, ['--user', 'u', 'dump', '-o', 'keys']);
  failsWith(t, denied, 3, /HGETALL/i);
});
