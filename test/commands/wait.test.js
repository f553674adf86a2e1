import { setTimeout as sleep } from 'node:timers/promises';
import test from 'ava';
import { failsWith, fileWith, run, start } from '../support/cli.js';
import { linkTo } from '../support/link.js';
import { fill, seed, serverFor, until } from '../support/server.js';
import { Sshd } from '../support/sshd.js';
import { at, databaseConfig } from '../support/switch.js';

const ROWS = {
  'PORT|Ethernet0': { oper: 'up', 'lanes@': '1,2', drops: '18446744073709551615' },
  'PORT|Ethernet4': { oper: 'down', drops: '7' },
};

/** With padding, the database is too large to be read in one step. */
const checksOnce = test.macro(async (t, padding) => {
  const server = await serverFor(t, ROWS);
  await fill(server, 'PAD|', padding);
  await server.db().set('READY', '1');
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
    ['PORT --for exists --fail-on count>2', 0],
    ['PORT --for exists --fail-on count<3', 1],
    ['PORT Ethernet0 Ethernet8 --for exists --any --fail-on gone', 1],
    ['PORT|Ethernet0 INTERFACE|Ethernet0 --for exists', 124],
    ['PORT --for drops>=7 --for oper~[ud]*', 0],
    ['PORT --for drops>7', 124],
    ['PORT Ethernet0 --for drops>18446744073709551614 --for lanes~2', 0],
    ['PORT --where oper=up --for count=1 --for lanes=1,2', 0],
    ['PORT --where oper=testing --for gone', 0],
    ['--match *|Ethernet4 --for oper=down', 0],
    ['P* --exclude PAD --for count=2', 0],
    ['P* --exclude PAD,PORT --for exists', 124],
    ['READY --for value=1', 0],
    ['READY --for gone', 124],
  ]) {
    const result = await run(t, server, ['wait', ...line.split(' '), '--timeout', '0']);
    t.deepEqual([result.status, result.stdout], [status, ''], line);
  }
});

test('the present state is checked first', checksOnce, 0);
test('the present state of a large database is checked first', checksOnce, 13_000);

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
  const before = await server.calls();
  await until(async () => (await server.calls()).ping > before.ping + 1);
  t.is((await server.calls()).eval, before.eval);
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

test('a fresh row is not judged against a stale one', async (t) => {
  const server = await serverFor(t, { 'PORT|A': { st: 'up' }, 'PORT|B': { st: 'down' } });
  const link = await linkTo(t, server);
  const wait = start(t, link, 'wait PORT A B --for st=up --fail-on st=broken'.split(' '));
  await until(async () => (await server.calls()).ping > 1);
  const [sent, { eval: reads }] = [link.bytesUp, await server.calls()];
  link.holdCommands();
  await server.db().hset('PORT|B', 'touched', '1');
  // Only a read is this long. It will find B up, while A was last seen up.
  await until(() => link.bytesUp > sent + 500);
  await server.db().multi().hset('PORT|A', 'st', 'down').hset('PORT|B', 'st', 'up').exec();
  link.thaw();
  await until(async () => wait.status !== undefined || (await server.calls()).eval > reads + 1);
  await server.db().hset('PORT|A', 'st', 'broken');
  t.is((await wait.done).status, 1);
});

test('a string is waited for', async (t) => {
  const server = await serverFor(t);
  const wait = await waiting(t, server, 'T|a --for value=2');
  for (const value of ['1', '2']) await server.db().set('T|a', value);
  t.is((await wait.done).status, 0);
});

test('a key is not gone when it changes type', async (t) => {
  for (const [before, after] of [
    ['hash', 'string'],
    ['string', 'hash'],
  ]) {
    const server = await serverFor(t, { hash: { value: 'hash' } });
    await server.db().multi().set('string', 'string').rename(before, 'T|a').exec();
    const wait = await waiting(t, server, `T a --for gone --fail-on value=${after}`);
    await server.db().rename(after, 'T|a');
    t.is((await wait.done).status, 1);
  }
});

test('a named key of another type is an error', async (t) => {
  const server = await serverFor(t);
  await server.db().sadd('T|a', 'x');
  failsWith(t, await run(t, server, 'wait T a --for gone'.split(' ')), 2, /is a Redis set/);
});

test('an absence that is only a wrong database is refused', async (t) => {
  const server = await serverFor(t, ROWS);
  await seed(server, { 'ROUTE_TABLE:0.0.0.0/0': { nexthop: '10.0.0.1' } }, 0);
  const wait = (line) => run(t, server, ['wait', 'ROUTE_TABLE', ...line.split(' ')]);
  for (const line of ['0.0.0.0/0 --for gone', '--for count=0 --timeout 0', '0.0.0.0/0 --for exists'])
    failsWith(t, await wait(line), 2, /APPL_DB has it: give -d APPL_DB/);
  t.is((await wait('0.0.0.0/0 --for gone -d config')).status, 0);
});

test('every database of the server counts as a wrong one', async (t) => {
  const server = await serverFor(t);
  for (const [db, id, key] of [
    ['FLEX_COUNTER_DB', 5, 'FLEX_COUNTER_GROUP_TABLE:k'],
    ['CHASSIS_STATE_DB', 13, 'CHASSIS_MODULE_TABLE|k'],
    ['EVENT_DB', 19, 'ALARM|k'],
  ]) {
    await seed(server, { [key]: { f: '1' } }, id);
    const result = await run(t, server, ['wait', key.slice(0, -2), 'k', '--for', 'gone']);
    failsWith(t, result, 2, new RegExp(`give -d ${db}`));
  }
});

test('a row that stops meeting --where leaves the set', async (t) => {
  const server = await serverFor(t, {
    'T|a': { admin: 'up', oper: 'up' },
    'T|b': { admin: 'up', oper: 'down' },
  });
  const wait = await waiting(t, server, 'T --where admin=up --for oper=up');
  t.is(wait.status, undefined);
  await server.db().hset('T|b', 'admin', 'down');
  t.is((await wait.done).status, 0);
});

test('a row that is only staged is pointed out, even if it is staged late', async (t) => {
  const server = await serverFor(t);
  await seed(server, { 'ROUTE_TABLE:a': { f: '1' } }, 0);
  const wait = await waiting(t, server, '-d appl ROUTE_TABLE a b --for exists --timeout 3s');
  await seed(server, { '_ROUTE_TABLE:b': { f: '1' } }, 0);
  t.is((await wait.done).status, 124);
  t.regex(wait.stderr, /ROUTE_TABLE:b.* is only staged/);
});

test('a closed stdout does not change the status', async (t) => {
  const wait = start(t, await serverFor(t, ROWS), 'wait PORT --for gone --timeout 500ms'.split(' '));
  wait.child.stdout.destroy();
  t.is((await wait.done).status, 124);
});

test('a signal ends it with the status of the signal', async (t) => {
  const wait = await waiting(t, await serverFor(t, ROWS), 'PORT --for gone');
  await wait.stop('SIGTERM');
  t.deepEqual([wait.status, wait.stderr], [143, '']);
});

test('every switch is judged, and a single check does not wait for one that is down', async (t) => {
  const config = fileWith(t, databaseConfig(at(await serverFor(t, ROWS))));
  const sshd = await Sshd.start();
  t.teardown(() => sshd.stop());
  const check = (host) =>
    run(
      t,
      undefined,
      `--ssh leaf1 --ssh ${host} --db-config ${config} wait PORT --for count=2 --timeout 0`.split(' '),
      { env: sshd.env },
    );
  t.is((await check('leaf2')).status, 0);
  const { status, stderr } = await check('down');
  t.regex(stderr, /a switch could not be reached/);
  t.is(status, 3);
});

test('a row that one transaction deletes and builds again was never gone', async (t) => {
  const server = await serverFor(t, { 'T|a': { f: '1' } });
  const wait = await waiting(t, server, 'T a --for gone --fail-on f=last');
  for (let n = 0; n < 20; n++) {
    await server.db().multi().del('T|a').hset('T|a', 'f', n).exec();
    await sleep(20);
  }
  await server.db().hset('T|a', 'f', 'last');
  t.is((await wait.done).status, 1);
});

test('count!=N counts rows, and => is no operator', async (t) => {
  const server = await serverFor(t, { 'T|a': { f: '1' }, 'T|b': { f: '1' } });
  const check = (condition) => run(t, server, ['wait', 'T', '--for', condition, '--timeout', '0']);
  t.deepEqual([(await check('count!=2')).status, (await check('count!=3')).status], [124, 0]);
  failsWith(t, await check('f=>1'), 2, /not a condition/);
});

test('no way of naming a row of another database passes for its absence', async (t) => {
  const server = await serverFor(t, { 'PORT|A': { st: 'up' } });
  await seed(server, { 'ROUTE_TABLE:10.0.0.0/8': { nexthop: 'a' } }, 0);
  await server.db(6).set('FLAG', '1');
  for (const [line, message] of [
    ['FLAG --for gone', /give -d STATE_DB/],
    ['ROUTE* --for gone', /give -d APPL_DB/],
    ['* 10.0.0.0/8 --for gone', /give -d APPL_DB/],
    ['PORT,ROUTE_TABLE --for st=up', /give -d APPL_DB/],
    ['-d appl ROUTE_TABLE|10.0.0.0/8 --for gone', /write 'ROUTE_TABLE:10.0.0.0\/8'/],
    ['PORT:A --for gone', /write 'PORT\|A'/],
  ])
    failsWith(t, await run(t, server, ['wait', ...line.split(' '), '--timeout', '0']), 2, message);
  for (const line of [
    'PORT,VLAN --for st=up',
    'PORT:Z --for gone',
    'VLAN* --for gone',
    'PORT,ROUTE* --for exists',
  ])
    t.is((await run(t, server, ['wait', ...line.split(' '), '--timeout', '0'])).status, 0, line);
  t.is((await run(t, server, ['dump', 'ROUTE*'])).status, 0);
});
