import test from 'ava';
import fc from 'fast-check';
import { connect, open as openAll, ProducerStateTable, Table, toBytes } from 'swssctl';
import { SEEDED } from '../support/arbitraries.js';
import { fill, serverFor, until } from '../support/server.js';
import { consumerOf } from '../support/switch.js';

async function open(t, server, db) {
  const database = await connect({ socket: server.socket, db });
  t.teardown(() => database.close());
  return database;
}

test('a table reads and writes rows and fields', async (t) => {
  const server = await serverFor(t, { 'VLAN_MEMBER|x': { a: 1 } });
  const table = new Table(await open(t, server), 'VLAN');
  await table.set('Vlan10', { vlanid: 10, members: ['a', 'b'], enabled: true });
  await table.set('Vlan9');
  await table.hset('Vlan10', 'mtu', '9100');
  await table.hdel('Vlan10', 'enabled');
  t.deepEqual((await server.snapshot())['VLAN|Vlan10'], { vlanid: '10', 'members@': 'a,b', mtu: '9100' });
  t.deepEqual(await table.hget('Vlan10', 'members'), ['a', 'b']);
  t.is(await table.hget('Vlan10', 'constructor'), undefined);
  t.deepEqual(await table.getKeys(), ['Vlan9', 'Vlan10']);
  await table.del('Vlan10');
  t.is(await table.get('Vlan10'), undefined);
  t.deepEqual(await table.dump(), new Map([['Vlan9', {}]]));
});

test('bytes and __proto__ are fields like any other', async (t) => {
  const table = new Table(await open(t, await serverFor(t)), 'T[*]');
  await table.set('k', { ['__proto__']: 'x', blob: Uint8Array.of(0, 1, 0x80) });
  const fields = (await table.dump()).get('k');
  t.deepEqual(Object.keys(fields), ['__proto__', 'blob']);
  t.deepEqual([...toBytes(fields.blob)], [0, 1, 0x80]);
});

test('buffered writes wait for flush, or for close', async (t) => {
  const server = await serverFor(t);
  const database = await open(t, server);
  const table = new Table(database, 'T', { buffered: true });
  await table.set('a', { f: 1 });
  t.deepEqual(await server.snapshot(), {});
  await table.flush();
  await table.set('b', { f: 2 });
  await database.close();
  t.deepEqual(await server.snapshot(), { 'T|a': { f: '1' }, 'T|b': { f: '2' } });
  await t.throwsAsync(table.get('a'), { message: /closed/ });
});

test('random writes, awaited or not, buffered or not, end as a model says', async (t) => {
  const server = await serverFor(t);
  const database = await open(t, server);
  const name = fc.constantFrom('a', 'b', 'c');
  const step = fc.tuple(
    fc.constantFrom('set', 'replace', 'hdel', 'del'),
    fc.constantFrom('x', 'y'),
    fc.dictionary(name, name, { noNullPrototype: true }),
  );
  const property = fc.asyncProperty(
    fc.array(step, { maxLength: 14 }),
    fc.boolean(),
    async (steps, buffered) => {
      await server.db().flushdb();
      const table = new Table(database, 'T', { buffered });
      const model = new Map();
      const writes = steps.map(([op, key, fields]) => {
        if (op === 'del') model.delete(key);
        else if (op !== 'hdel') model.set(key, { ...(op === 'set' && model.get(key)), ...fields });
        else for (const field of Object.keys(fields)) delete model.get(key)?.[field];
        if (op === 'hdel') return table.hdel(key, ...Object.keys(fields));
        return op === 'del' ? table.del(key) : table.set(key, fields, { replace: op === 'replace' });
      });
      await Promise.all([...writes, table.flush()]);
      t.deepEqual(Object.fromEntries(await table.dump()), Object.fromEntries(model));
    },
  );
  await fc.assert(property, SEEDED);
});

test('a key of another type stops the whole flush', async (t) => {
  const server = await serverFor(t);
  await server.db().set('T|b', 'text');
  const table = new Table(await open(t, server), 'T', { buffered: true });
  for (const key of ['a', 'b']) await table.set(key, { f: 1 });
  await t.throwsAsync(table.flush(), { name: 'InputError', message: /'T\|b' in CONFIG_DB is a Redis string/ });
  t.deepEqual(await server.snapshot(), {});
});

test('two writers that replace one row never mix their fields', async (t) => {
  const server = await serverFor(t);
  const [a, b] = [new Table(await open(t, server), 'T'), new Table(await open(t, server), 'T')];
  for (let round = 0; round < 50; round++) {
    await Promise.all([
      a.set('k', { a: round }, { replace: true }),
      b.set('k', { b: round }, { replace: true }),
    ]);
    t.is(await server.db().hlen('T|k'), 1);
  }
});

test('large tables and huge rows are read in pieces, without KEYS', async (t) => {
  const server = await serverFor(t);
  await fill(server, 'T|', 5000);
  const table = new Table(await open(t, server), 'T');
  const huge = Object.fromEntries(Array.from({ length: 9000 }, (_, i) => [`f${i}`, String(i)]));
  await table.set('huge', huge);
  await server.db().call('CONFIG', 'RESETSTAT');
  const rows = await table.dump();
  t.is(rows.size, 5001);
  t.deepEqual(rows.get('huge'), huge);
  const calls = await server.calls();
  t.is(calls.keys, undefined);
  t.is(calls.hgetall ?? 0, calls.hlen - 1, 'every row that was measured, but for the huge one');
  t.true(calls.hscan > 1);
  await table.set('huge', { f1: 'x' }, { replace: true });
  t.deepEqual(await table.get('huge'), { f1: 'x' });
});

test('values that look like the framing of a reply are read exactly', async (t) => {
  const server = await serverFor(t);
  const table = new Table(await open(t, server), 'T');
  const rows = new Map();
  for (const value of ['', 'absent', '2', 'a\0b', '\0']) {
    rows.set(`k${rows.size}`, { f: value, g: value });
    await server.db().hset(`T|k${rows.size - 1}`, 'f', value, 'g', value);
    t.deepEqual(Object.fromEntries(await table.dump()), Object.fromEntries(rows));
  }
});

test('a connection that was closed while idle is replaced', async (t) => {
  const server = await serverFor(t, { 'T|k': { f: 1 } });
  const table = new Table(await open(t, server), 'T');
  await server.killClients();
  t.deepEqual(await until(() => table.get('k').catch(() => {})), { f: '1' });
});

test('bad arguments are refused', async (t) => {
  const database = await open(t, await serverFor(t));
  t.throws(() => new Table(database, 'A|B'), { name: 'InputError' });
  for (const fields of [{ f: undefined }, { f: {} }, { f: NaN }, new Set(), { f: '\ud800' }]) {
    await t.throwsAsync(new Table(database, 'T').set('k', fields), { name: 'InputError' });
  }
});

test('a producer stages rows and rings once for each new key', async (t) => {
  const server = await serverFor(t);
  const consumer = await consumerOf(server, 'ROUTE_TABLE');
  const producer = new ProducerStateTable(await open(t, server, 'appl'), 'ROUTE_TABLE');
  await producer.set('fc00::/64', { nexthop: 'a' });
  await producer.set('fc00::/64', { ifname: 'b' });
  await producer.del('old');
  t.deepEqual(await server.snapshot(0), { '_ROUTE_TABLE:fc00::/64': { nexthop: 'a', ifname: 'b' } });
  t.deepEqual(await consumer.doorbells(), ['G', 'G']);
  t.deepEqual(await consumer.pop(), [
    ['fc00::/64', { nexthop: 'a', ifname: 'b' }],
    ['old', {}],
  ]);
});

test('a buffered write after close rejects, even while the close is under way', async (t) => {
  const server = await serverFor(t);
  const database = await open(t, server);
  const table = new Table(database, 'T', { buffered: true });
  await table.set('kept', { f: 1 });
  const closing = database.close();
  await t.throwsAsync(table.set('lost', { f: 1 }), { name: 'InputError', message: /closed/ });
  await closing;
  await t.throwsAsync(table.del('kept'), { name: 'InputError', message: /closed/ });
  t.deepEqual(await server.snapshot(), { 'T|kept': { f: '1' } });
});

test('calls take effect in call order, reads included', async (t) => {
  const database = await open(t, await serverFor(t));
  const table = new Table(database, 'T');
  const calls = [
    table.get('k'),
    table.set('k', { f: 1 }),
    table.get('k'),
    table.getKeys(),
    table.dump(),
    table.del('k'),
    table.hget('k', 'f'),
    database.close(),
  ];
  const rows = new Map([['k', { f: '1' }]]);
  t.deepEqual(await Promise.all(calls), [
    undefined,
    undefined,
    { f: '1' },
    ['k'],
    rows,
    undefined,
    undefined,
    undefined,
  ]);
});

test("connect's signal covers only connecting", async (t) => {
  const server = await serverFor(t, { 'T|k': { f: 1 } });
  const controller = new AbortController();
  const database = await connect({ socket: server.socket, signal: controller.signal });
  t.teardown(() => database.close());
  controller.abort();
  await server.killClients();
  t.deepEqual(await until(() => new Table(database, 'T').get('k').catch(() => {}), undefined, 5000), {
    f: '1',
  });
  server.freeze();
  await t.throwsAsync(connect({ socket: server.socket, signal: AbortSignal.timeout(50) }), {
    any: true,
    name: 'TimeoutError',
  });
});

test("errors name no flag, and carry Redis's code", async (t) => {
  const server = await serverFor(t);
  await t.throwsAsync(open(t, server, 'nope'), { message: /give the option db an id/ });
  await t.throwsAsync(new ProducerStateTable(await open(t, server, 'asic'), 'T').set('k'), {
    message: /the option via: 'table'/,
  });
  await server.db().call('CONFIG', 'SET', 'maxmemory', 1);
  t.like(await t.throwsAsync(new Table(await open(t, server), 'T').set('k')), {
    name: 'ServerError',
    fault: 'refused',
    code: 'OOM',
  });
});

test('many databases are reached at once without a warning from Node', async (t) => {
  const server = await serverFor(t, { 'T|k': { f: 1 } });
  const warnings = [];
  process.on('warning', ({ message }) => warnings.push(message));
  const databases = await openAll({ socket: server.socket, db: 'all' });
  t.teardown(() => databases.close());
  t.is((await new Table(databases, 'T').counts()).length, 1);
  t.deepEqual(warnings, []);
});
