import test from 'ava';
import { failsWith, run, start } from '../support/cli.js';
import { serverFor, until } from '../support/server.js';

const ROWS = { 'PORT|Ethernet0': { oper: 'up', 'lanes@': '1,2' }, 'PORT|Ethernet4': { oper: 'down' } };

test('the present state is checked first', async (t) => {
  const server = await serverFor(t, ROWS);
  for (const [line, status] of [
    ['PORT Ethernet0 --for oper=up', 0],
    ['PORT|Ethernet0 --for lanes=1,2 --for exists', 0],
    ['PORT Ethernet4 --for oper!=up', 0],
    ['PORT --for oper=up', 124],
    ['PORT --for oper=up --any', 0],
    ['PORT --for oper=down --for lanes=1,2 --any', 124],
    ['PORT Ethernet0 Ethernet8 --for oper=up', 124],
    ['PORT Ethernet8 --for oper!=up', 124],
    ['VLAN --for oper=up', 124],
    ['PORT Ethernet8 --for gone', 0],
    ['PORT Ethernet0 Ethernet8 --for gone', 124],
    ['PORT Ethernet0 Ethernet8 --for gone --any', 0],
    ['PORT --for count=2', 0],
    ['PORT --for count=1', 124],
    ['PORT --for count>=1', 0],
    ['VLAN --for count=0', 0],
    ['PORT --for oper=up --fail-on oper=down', 1],
  ]) {
    t.like(await run(t, server, ['wait', ...line.split(' '), '--timeout', '0']), { status, stdout: '' }, line);
  }
});

/** A wait that has listed the rows: its first PING comes after that. */
async function waiting(t, server, line) {
  const wait = start(t, server, ['wait', ...line.split(' ')]);
  await until(async () => (await server.calls()).ping > 0);
  return wait;
}

test('a row that does not exist yet is waited for, without polling', async (t) => {
  const server = await serverFor(t);
  const wait = await waiting(t, server, 'PORT Ethernet0 --for oper=up');
  await until(async () => (await server.calls()).ping > 2);
  t.is((await server.calls()).hlen, 1);
  await server.db().hset('PORT|Ethernet0', 'oper', 'up');
  t.is((await wait.done).status, 0);
});

test('rows that are written together are judged together', async (t) => {
  const server = await serverFor(t, ROWS);
  const wait = await waiting(t, server, 'PORT --for oper=up --fail-on oper=broken');
  await server
    .db()
    .multi()
    .hset('PORT|Ethernet4', 'oper', 'up')
    .hset('PORT|Ethernet0', 'oper', 'broken')
    .exec();
  t.like(await wait.done, { status: 1 });
  t.regex(wait.stderr, /PORT Ethernet0: oper=broken/);
});

test('a flush satisfies gone', async (t) => {
  const server = await serverFor(t, ROWS);
  const wait = await waiting(t, server, 'PORT --for gone');
  await server.db().flushdb();
  t.is((await wait.done).status, 0);
});

test('a timeout says what was last seen', async (t) => {
  const wait = await run(
    t,
    await serverFor(t, ROWS),
    'wait PORT Ethernet4 Ethernet8 --for oper=up --timeout 2s'.split(' '),
  );
  t.is(wait.status, 124);
  t.regex(wait.stderr, /Ethernet8: absent\n.*Ethernet4: oper=down/);
});

test('with notifications off it still gets there, and says how', async (t) => {
  const server = await serverFor(t, ROWS, { 'notify-keyspace-events': '' });
  const wait = await waiting(t, server, 'PORT Ethernet4 --for oper=up');
  await server.db().hset('PORT|Ethernet4', 'oper', 'up');
  t.is((await wait.done).status, 0);
  t.regex(wait.stderr, /paced rescan/);
});

test('conditions that cannot be met are refused', async (t) => {
  failsWith(t, await run(t, undefined, ['wait', 'PORT']), 2, /--for/);
  failsWith(t, await run(t, undefined, ['wait', 'PORT', '--for', 'up']), 2, /not a condition/);
  failsWith(
    t,
    await run(t, undefined, ['wait', 'PORT', '--for', 'gone', '--for', 'a=b']),
    2,
    /cannot hold together/,
  );
});
