import { truncateSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import test from 'ava';
import fc from 'fast-check';
import { toBytes } from 'swssctl';
import { anyRow, anyText, SEEDED } from '../support/arbitraries.js';
import { failsWith, fileWith, run, shell, start } from '../support/cli.js';
import { seed, serverFor, until } from '../support/server.js';
import { consumerOf, eventsOf } from '../support/switch.js';

const tuple = (key, fields, extra = {}) =>
  `${JSON.stringify({ table: 'T', key, op: fields ? 'SET' : 'DEL', fields, ...extra })}\n`;
const load = (t, server, input, ...args) =>
  run(t, server, ['load', '-', ...args], { input: typeof input === 'string' ? input : JSON.stringify(input) });

test('dump | jq | load mirrors any bytes exactly', async (t) => {
  const [source, target] = [await serverFor(t), await serverFor(t)];
  for (const [key, row] of fc.sample(fc.tuple(anyText, anyRow), SEEDED))
    await source.db().call('HSET', ...[`T|${key}`, ...row].map(toBytes));
  await source.db().hset('T|reported', 'quotes', `"it's"\n`, 'bytes', Buffer.from([0, 1, 0x80]));
  const { status } = await shell(
    t,
    source,
    `set -o pipefail; swssctl dump --raw | jq -c . | swssctl -s ${target.socket} load -`,
  ).done;
  t.is(status, 0);
  t.deepEqual(await target.snapshot(), await source.snapshot());
});

test('a SET replaces its row, and unchanged rows are skipped', async (t) => {
  const server = await serverFor(t, {
    'T|a': { old: 1 },
    'T|same': { f: 1, NULL: 'NULL' },
    'T|gone': { f: 1 },
  });
  const events = await eventsOf(server);
  const result = await load(
    t,
    server,
    tuple('a', { f: '1' }) +
      tuple('same', { f: '1' }) +
      tuple('gone') +
      tuple('new', { f: '0' }) +
      tuple('new', {}),
  );
  t.like(result, {
    status: 0,
    stdout: '',
    stderr: 'swssctl: CONFIG_DB: 1 created, 1 changed, 1 deleted, 1 unchanged\n',
  });
  t.deepEqual(await events(), ['hset T|a', 'hdel T|a', 'del T|gone', 'hset T|new']);
});

test('tuples go to the database that they name, unless -d is given', async (t) => {
  const server = await serverFor(t);
  await load(t, server, tuple('a', {}, { db: 'APPL_DB' }) + tuple('b', {}));
  await load(t, server, tuple('c', {}, { db: 'APPL_DB' }), '-d', 'state');
  t.deepEqual(await Promise.all([0, 4, 6].map((id) => server.db(id).keys('*'))), [['T:a'], ['T|b'], ['T|c']]);
});

test('a config_db.json merges as SONiC does, without its bugs', async (t) => {
  const rows = {
    'ACL|a': { 'ports@': 'x' },
    'ACL|b': { keep: '1', drop: '1' },
    'ACL|c': { f: '1' },
    'OLD|a': { f: '1' },
    'KEPT|a': { f: '1' },
  };
  const server = await serverFor(t, rows);
  const file = {
    ACL: { a: { ports: [] }, b: { drop: null, list: [''] }, c: null, d: {} },
    OLD: null,
    KEPT: {},
    bgpraw: { x: {} },
  };
  t.regex((await load(t, server, file)).stderr, /skipped 1 lower-case top-level name: 'bgpraw'/);
  t.deepEqual(await server.snapshot(), {
    'ACL|a': { NULL: 'NULL' },
    'ACL|b': { keep: '1', 'list@': '' },
    'ACL|d': { NULL: 'NULL' },
    'KEPT|a': { f: '1' },
  });
});

test('a redis-dump row with ttl -0.001 exists, with no TTL', async (t) => {
  const server = await serverFor(t);
  const entry = (ttl) => ({ type: 'hash', value: { 'f@': 'a,b' }, ttl, expireat: 1_602_451_533.2 });
  const result = await load(t, server, {
    'T|a': entry(-0.001),
    'T|b': entry(500),
    CONFIG_DB_INITIALIZED: { type: 'string', value: '1' },
  });
  t.regex(result.stderr, /skipped 1 non-hash key/);
  t.is(await server.db().ttl('T|a'), -1);
  t.true((await server.db().ttl('T|b')) > 400);
  t.is(await server.db().dbsize(), 2);
});

test("swssconfig goes to APPL_DB's consumer, and a flat file must not go astray", async (t) => {
  const server = await serverFor(t);
  await seed(server, { 'ROUTE_TABLE:old': { f: 1 } }, 0);
  const consumer = await consumerOf(server, 'ROUTE_TABLE');
  await load(t, server, [
    { 'ROUTE_TABLE:10.0.0.0/24': { nexthop: 'a' }, OP: 'SET' },
    { 'ROUTE_TABLE:old': {}, OP: 'DEL' },
  ]);
  t.deepEqual(await consumer.pop(), [
    ['10.0.0.0/24', { nexthop: 'a' }],
    ['old', {}],
  ]);
  failsWith(t, await load(t, server, { 'PORT_TABLE:Ethernet0': { mtu: '1' } }), 2, /name its database with -d/);
  t.is(await server.db().dbsize(), 0);
});

test("--prune stays within the input's tables, and needs confirmation", async (t) => {
  const rows = { 'T|a': { f: '1', g: '1' }, 'T|b': { f: '1' }, 'TT|a': { f: '1' }, 'U|a': { f: '1' } };
  const server = await serverFor(t, rows);
  const file = { T: { a: { f: '2' } }, U: {} };
  failsWith(t, await load(t, server, file, '--prune'), 2, /delete 2 rows.*--yes/);
  t.deepEqual((await load(t, server, file, '--prune', '--dry-run')).ops.sort(), [
    'DEL T|b',
    'DEL U|a',
    'SET T|a',
  ]);
  t.deepEqual(await server.snapshot(), rows);
  await load(t, server, file, '--prune', '--replace', '--yes');
  t.deepEqual(await server.snapshot(), { 'T|a': { f: '2' }, 'TT|a': { f: '1' } });
});

test('nothing is written unless all of the input and its targets are sound', async (t) => {
  const server = await serverFor(t);
  await server.db(6).set('T|text', 'x');
  const good = Array.from({ length: 11_000 }, (_, n) => tuple(String(n), { f: 'v' })).join('');
  failsWith(
    t,
    await load(t, server, `${good}{"table":"T","key":"cu`),
    2,
    /standard input: line 11001: .*truncated/,
  );
  failsWith(
    t,
    await load(t, server, good + tuple('text', {}, { db: 'STATE_DB' })),
    2,
    /'T\|text' in STATE_DB is a Redis string/,
  );
  failsWith(t, await load(t, server, good + tuple('x', {}, { db: 'NOPE' })), 2, /line 11001: unknown database/);
  failsWith(
    t,
    await load(t, server, tuple('a', {}, { host: 'leaf1' }) + tuple('a', {}, { host: 'leaf2' })),
    2,
    /more than one host/,
  );
  failsWith(t, await run(t, server, ['load', server.folder]), 2, /directory/);
  failsWith(t, await run(t, server, ['load', `${server.folder}/none`]), 2, /no such file/);
  t.is(await server.db().dbsize(), 0);
});

test('10,000 rows go in as one step, and more in several', async (t) => {
  const server = await serverFor(t);
  for (const [count, atomic] of [
    [10_000, true],
    [30_000, false],
  ]) {
    await server.db().flushdb();
    const loading = load(
      t,
      server,
      Array.from({ length: count }, (_, n) => tuple(String(n), { f: 'v' })).join(''),
    );
    const sizes = new Set([0]);
    while (!sizes.has(count)) sizes.add(await server.db().dbsize());
    t.is(sizes.size === 2, atomic);
    t.is((await loading).status, 0);
  }
});

test('an interrupted load says how far it got', async (t) => {
  const server = await serverFor(t);
  const loading = start(t, server, [
    'load',
    fileWith(t, Array.from({ length: 150_000 }, (_, n) => tuple(String(n), { f: 'v' })).join('')),
  ]);
  await until(() => server.db().dbsize());
  t.is((await loading.stop()).status, 130);
  t.is(
    Number(/the first ([\d,]+) of 150,000/.exec(loading.stderr)[1].replace(',', '')),
    await server.db().dbsize(),
  );
});

test('input past the size limit is refused unread', async (t) => {
  const path = fileWith(t, '');
  truncateSync(path, 501 * 1024 * 1024);
  failsWith(t, await run(t, undefined, ['load', path]), 2, /limit of 500 MiB/);
  failsWith(t, await run(t, undefined, ['diff', '/dev/zero']), 2, /limit of 500 MiB/);
  t.regex((await run(t, undefined, ['load', '--follow', '/dev/zero'])).stderr, /line over the limit of 64 MiB/);
});

test('watch | load --follow keeps a mirror, through a flush and an idle disconnect', async (t) => {
  const [source, target] = [await serverFor(t, { 'T|a': { 'l@': 'x,y' } }), await serverFor(t)];
  const watch = start(t, source, ['watch', '--markers']);
  const follower = start(t, target, ['load', '--follow', '-']);
  watch.child.stdout.pipe(follower.child.stdin);
  const mirrored = () => until(async () => isDeepStrictEqual(await target.snapshot(), await source.snapshot()));
  await mirrored();
  await target.killClients();
  await source.db().flushdb();
  await source.db().hset('T|b', 'bytes', Buffer.from([0x80]));
  await mirrored();
  await watch.stop();
  t.is((await follower.done).status, 0);
});

test('--follow stops at a bad line, and says what came before it', async (t) => {
  const server = await serverFor(t);
  const { status, stderr } = await load(t, server, `${tuple('a', {})}oops\n${tuple('b', {})}`, '--follow');
  t.is(status, 2);
  t.regex(stderr, /1 created.*\n.*line 2: .*earlier tuples were written/);
  t.deepEqual(await server.db().keys('*'), ['T|a']);
});
