// Writes to APPL_DB must reach the consumer as they are shown.
import test from 'ava';
import { failsWith, fileWith, run } from '../support/cli.js';
import { linkTo } from '../support/link.js';
import { seed, serverFor, until } from '../support/server.js';
import { consumerOf } from '../support/switch.js';

const ROUTE = { nexthop: '192.0.2.1', ifname: 'Ethernet0' };

async function routes(t, channel) {
  const server = await serverFor(t);
  await seed(server, { 'ROUTE_TABLE:r': ROUTE }, 0);
  const consumer = channel === null ? undefined : await consumerOf(server, 'ROUTE_TABLE', channel);
  return { server, consumer, appl: (line) => run(t, server, ['-d', 'appl', ...line.split(' ')]) };
}

test('the consumer gets the whole row that is printed, and from swssconfig only what is given', async (t) => {
  const { server, consumer, appl } = await routes(t);
  const [{ fields }] = (await appl('set ROUTE_TABLE r nexthop=192.0.2.9')).tuples;
  t.deepEqual(fields, { ...ROUTE, nexthop: '192.0.2.9' });
  t.deepEqual(await consumer.pop(), [['r', fields]]);
  await appl(`load ${fileWith(t, { 'ROUTE_TABLE:r': { ifname: 'Ethernet4' } })}`);
  t.deepEqual(await consumer.pop(), [['r', { nexthop: '192.0.2.9', ifname: 'Ethernet4' }]]);
  await run(t, server, ['load', fileWith(t, [{ 'ROUTE_TABLE:r': { weight: '1' }, OP: 'SET' }])]);
  t.deepEqual(await consumer.pop(), [['r', { weight: '1' }]]);
});

test('a consumer whose channel has no @0 is found and rung, for APPL_DB only', async (t) => {
  const { server, consumer, appl } = await routes(t, 'ROUTE_TABLE_CHANNEL');
  await appl('set ROUTE_TABLE a f=1');
  await appl('set ROUTE_TABLE b f=1 --via producer');
  await run(t, server, ['-d', 'state', 'set', 'ROUTE_TABLE', 'c', 'f=1']);
  t.deepEqual(await consumer.doorbells(), ['G', 'G']);
  t.deepEqual(
    (await consumer.pop()).map(([key]) => key),
    ['a', 'b'],
  );
  t.deepEqual(await server.snapshot(6), { 'ROUTE_TABLE|c': { f: '1' } });
});

test('with no consumer at all a write is plain, unless rows are staged', async (t) => {
  const { server, appl } = await routes(t, null);
  t.is((await appl('set ROUTE_TABLE a f=plain')).stderr, '');
  await appl('set ROUTE_TABLE a f=older --via producer');
  await appl('set ROUTE_TABLE a f=newer');
  await (await consumerOf(server, 'ROUTE_TABLE')).pop();
  t.is(await server.db(0).hget('ROUTE_TABLE:a', 'f'), 'newer');
});

test('--via producer and swssconfig send even what the table already shows, a DEL too', async (t) => {
  const { server, consumer, appl } = await routes(t);
  t.is((await appl('set ROUTE_TABLE r ifname=Ethernet0')).stdout, '');
  t.deepEqual(await consumer.pop(), []);
  await appl('set ROUTE_TABLE r ifname=Ethernet0 --via producer');
  await appl('del ROUTE_TABLE gone --via producer');
  t.deepEqual(await consumer.pop(), [
    ['gone', {}],
    ['r', ROUTE],
  ]);
  await run(t, server, [
    'load',
    fileWith(t, [
      { 'ROUTE_TABLE:r': ROUTE, OP: 'SET' },
      { 'ROUTE_TABLE:gone': {}, OP: 'DEL' },
    ]),
  ]);
  t.deepEqual(await consumer.pop(), [
    ['gone', {}],
    ['r', ROUTE],
  ]);
});

test("syncd's databases are refused, by any of their names", async (t) => {
  const server = await serverFor(t);
  for (const db of ['flex_counter', 'pfc_wd', '5', 'gb_flex_counter', 'gb_asic'])
    for (const via of [[], ['--via', 'producer']])
      failsWith(
        t,
        await run(t, server, ['-d', db, 'set', 'T', 'k', 'f=1', ...via]),
        2,
        /belongs to syncd.*--via table/,
      );
  t.is((await server.calls()).hset, undefined);
});

test('staged rows count for del --all and --prune', async (t) => {
  for (const line of [
    'del ROUTE_TABLE --all --yes',
    `load --prune --yes ${fileWith(t, { ROUTE_TABLE: {} })}`,
  ]) {
    const { server, consumer, appl } = await routes(t);
    await appl('set ROUTE_TABLE staged f=1');
    t.is((await appl(line)).status, 0);
    await consumer.pop();
    t.deepEqual(await server.snapshot(0), {});
  }
});

test('del --field keeps what another producer stages meanwhile', async (t) => {
  const { server, consumer } = await routes(t);
  const link = await linkTo(t, server, { roundTripMs: 400 });
  const del = run(t, link, ['-d', 'appl', 'del', 'ROUTE_TABLE', 'r', '--field', 'nexthop']);
  // The write script is on its way, so any earlier read has missed this.
  await until(() => link.bytesUp > 5000);
  await server.db(0).multi().sadd('ROUTE_TABLE_KEY_SET', 'r').hset('_ROUTE_TABLE:r', 'weight', 2).exec();
  t.deepEqual((await del).tuples[0].fields, { ifname: 'Ethernet0', weight: '2' });
  await consumer.pop();
  t.deepEqual(await server.snapshot(0), { 'ROUTE_TABLE:r': { ifname: 'Ethernet0', weight: '2' } });
});

test('a row that is only staged is said to be so', async (t) => {
  const { appl } = await routes(t);
  await appl('set ROUTE_TABLE staged f=1');
  failsWith(t, await appl('dump ROUTE_TABLE staged'), 1, /no row 'staged'.*only staged/);
});

test('neighbouring rows of two tables each reach their own consumer', async (t) => {
  const server = await serverFor(t);
  const consumers = [await consumerOf(server, 'A'), await consumerOf(server, 'LONGER')];
  const names = ['A:1', 'A:é:2', 'LONGER:3', 'LONGER:4', 'A:5'];
  const input = JSON.stringify(names.map((name) => ({ [name]: { f: '1' }, OP: 'SET' })));
  t.is((await run(t, server, ['load', '-'], { input })).status, 0);
  for (const consumer of consumers) await consumer.pop();
  t.deepEqual((await server.db(0).keys('*')).sort(), names.toSorted());
});

test("a port's state is not sent back, unless it was typed", async (t) => {
  const server = await serverFor(t);
  const consumer = await consumerOf(server, 'PORT_TABLE');
  const row = { mtu: '9100', oper_status: 'up', flap_count: '3' };
  const stale = JSON.stringify({ table: 'PORT_TABLE', key: 'p', op: 'SET', fields: { ...row, mtu: '1500' } });
  for (const [line, sent] of [
    ['set PORT_TABLE p mtu=1500', { mtu: '1500' }],
    ['set PORT_TABLE p mtu=1500 --replace', { mtu: '1500' }],
    ['load -', { mtu: '1500' }],
    ['set PORT_TABLE p oper_status=testing', { mtu: '9100', oper_status: 'testing' }],
  ]) {
    await seed(server, { 'PORT_TABLE:p': row }, 0);
    await run(t, server, ['-d', 'appl', ...line.split(' ')], { input: stale });
    await server.db(0).hset('PORT_TABLE:p', 'flap_count', '4');
    t.deepEqual(await consumer.pop(), [['p', sent]], line);
    t.is(await server.db(0).hget('PORT_TABLE:p', 'flap_count'), '4', line);
  }
});

test('a consumer gets lists joined and without @, and set repairs a row that has one', async (t) => {
  const { server, consumer, appl } = await routes(t);
  const tuple = { table: 'ROUTE_TABLE', key: 'new', op: 'SET', fields: { nexthop: ['a', 'b'] } };
  await appl(`load ${fileWith(t, tuple)}`);
  t.deepEqual(await consumer.pop(), [['new', { nexthop: 'a,b' }]]);
  for (const [line, repaired] of Object.entries({
    'nexthop=c,d': { nexthop: 'c,d', ifname: 'e' },
    'ifname=f': { nexthop: 'a,b', ifname: 'f' },
  })) {
    await server
      .db(0)
      .multi()
      .del('ROUTE_TABLE:r')
      .hset('ROUTE_TABLE:r', 'nexthop@', 'a,b', 'ifname', 'e')
      .exec();
    await appl(`set ROUTE_TABLE r ${line}`);
    await consumer.pop();
    t.deepEqual(await server.db(0).hgetall('ROUTE_TABLE:r'), repaired);
  }
});

test('the tables of APPL_DB that are followed by keyspace events get a plain write', async (t) => {
  const { server, appl } = await routes(t);
  for (const table of ['PFC_WD_TABLE', 'STATIC_ROUTE']) {
    t.is((await appl(`set ${table} k f=1`)).status, 0);
    t.is(await server.db(0).hget(`${table}:k`, 'f'), '1');
  }
});

test('a table that nobody consumes is refused with the likely causes, even if it has staged rows', async (t) => {
  const { appl } = await routes(t, 'NEIGH_TABLE_CHANNEL@0');
  failsWith(t, await appl('set NEIGH_TABL k f=1'), 2, /did you mean 'NEIGH_TABLE'/);
  await appl('set ROUTE_TABLE a f=1 --via producer');
  failsWith(t, await appl('set ROUTE_TABLE b f=1'), 2, /no subscriber.*orchagent, may be down.*ZMQ/);
});

test('no write to DPU_APPL_DB passes for delivered', async (t) => {
  const server = await serverFor(t);
  failsWith(
    t,
    await run(t, server, '-d dpu_appl set DASH_VNET_TABLE v vni=1'.split(' ')),
    2,
    /travel over ZMQ/,
  );
  t.deepEqual(await server.snapshot(15), {});
});

test('a daemon that follows LOGLEVEL_DB on its old channel is rung', async (t) => {
  const server = await serverFor(t);
  const consumer = await consumerOf(server, 'orchagent', 'orchagent_CHANNEL');
  await run(t, server, '-d loglevel set orchagent orchagent LOGLEVEL=DEBUG'.split(' '));
  t.deepEqual(await consumer.doorbells(), ['G']);
  t.deepEqual(await server.snapshot(3), { '_orchagent:orchagent': { LOGLEVEL: 'DEBUG' } });
});
