import test from 'ava';
import { connect, SubscriberStateTable } from 'swssctl';
import { Selector } from '../../dist/lib/model/selector.js';
import { fill, seed, serverFor, until } from '../support/server.js';

async function subscribe(t, server, options) {
  const database = await connect({ socket: server.socket });
  t.teardown(() => database.close());
  const subscriber = new SubscriberStateTable(database, 'T', options);
  await subscriber.ready();
  return subscriber;
}

async function take(subscriber, count) {
  const tuples = [];
  while (tuples.length < count) tuples.push(...(await subscriber.pops(count - tuples.length)));
  return tuples;
}

test('pops gives the rows in batches, then the changes', async (t) => {
  const server = await serverFor(t);
  await fill(server, 'T|', 200);
  const markers = [];
  const subscriber = await subscribe(t, server, { onMarker: (marker) => markers.push(marker) });
  await subscriber.feed.catchUp();
  t.is((await subscriber.pops()).length, 128);
  t.is((await subscriber.pops(2)).length, 2);
  await take(subscriber, 70);
  const next = subscriber.pops();
  await until(() => markers.length > 0);
  await server.db().hset('T|7', 'value', 'new');
  t.like((await next)[0], {
    db: 'CONFIG_DB',
    table: 'T',
    key: '7',
    op: 'SET',
    fields: { value: 'new' },
    prev: { value: 'v' },
    cause: 'event',
  });
  t.deepEqual(markers, ['SYNCED']);
});

test('an abort ends iteration and leaves no client', async (t) => {
  const server = await serverFor(t, { 'T|a': { f: 1 } });
  const controller = new AbortController();
  const keys = [];
  for await (const { key } of await subscribe(t, server, { signal: controller.signal })) {
    keys.push(key);
    setImmediate(() => controller.abort());
  }
  t.deepEqual(keys, ['a']);
  await until(async () => (await server.swssctlClients()).length === 1);
});

test('without the initial rows, a write during the first listing is still reported', async (t) => {
  const server = await serverFor(t);
  await fill(server, 'T|', 20_000);
  const subscriber = await subscribe(t, server, { initial: false });
  const written = [];
  for (let n = 0; n < 200; n++) {
    await server.db().call(...(n % 2 ? ['DEL', `T|${n}`] : ['HSET', `T|${n}`, 'value', 'new']));
    written.push(`${n % 2 ? 'DEL' : 'SET'} ${n}`);
  }
  const seen = new Set();
  while (seen.size < written.length)
    for (const { op, key } of await subscriber.pops()) seen.add(`${op} ${key}`);
  t.deepEqual([...seen].sort(), written.sort());
});

test('notifications that are off fail ready and pops alike', async (t) => {
  const server = await serverFor(t, {}, { 'notify-keyspace-events': '' });
  const database = await connect({ socket: server.socket });
  t.teardown(() => database.close());
  const subscriber = new SubscriberStateTable(database, 'T');
  await t.throwsAsync(subscriber.ready(), { name: 'ServerError', message: /notifications are off/ });
  await t.throwsAsync(subscriber.pops(), { name: 'ServerError' });
});

test('a named string is followed through a change of type and back', async (t) => {
  const server = await serverFor(t, { 'T|a': { f: '1' }, spare: { f: '2' } });
  const subscriber = await subscribe(t, server, { keys: ['a'] });
  const next = async (count) =>
    (await take(subscriber, count)).map(({ op, table, type, fields, prev }) => [op, table, type, fields, prev]);
  await next(1);
  await server.db().set('T|a', 'x');
  t.deepEqual(await next(2), [
    ['DEL', 'T', undefined, {}, { f: '1' }],
    ['SET', 'T|a', 'string', { value: 'x' }, undefined],
  ]);
  await server.db().set('T|a', 'y');
  t.deepEqual(await next(1), [['SET', 'T|a', 'string', { value: 'y' }, { value: 'x' }]]);
  await server.db().rename('spare', 'T|a');
  t.deepEqual(await next(2), [
    ['DEL', 'T|a', 'string', {}, { value: 'y' }],
    ['SET', 'T', undefined, { f: '2' }, undefined],
  ]);
});

async function feedOf(t, server, selector) {
  const database = await connect({ socket: server.socket });
  const options = { initial: true, notifications: 'require', notice: () => {}, leftOut: () => {} };
  const feed = database.source.follow(database.scope, () => selector, options);
  t.teardown(() => Promise.all([feed.close(), database.close()]));
  return feed;
}

test('catchUp queues every earlier write, although nothing has been taken', async (t) => {
  const server = await serverFor(t);
  await fill(server, 'T|', 5000);
  const feed = await feedOf(t, server, new Selector({ tables: 'T' }, '|'));
  await feed.catchUp();
  await seed(server, { 'T|swapped': { f: '1' } }, 5);
  await server.db().swapdb(4, 5);
  await feed.catchUp();
  const rows = new Set();
  const items = await feed.next();
  for (const { key, row } of items) rows[row ? 'add' : 'delete'](key);
  t.deepEqual([...rows, items.length], ['swapped', 10_004]);
});

test('relist reports what now matches, and lets go of what no longer does', async (t) => {
  const server = await serverFor(t, { 'T|a': { f: '1' }, 'T|b': { f: '1' } });
  let wanted = 'T|a';
  const selector = Object.assign(new Selector({ tables: 'T' }, '|'), { matches: (key) => key === wanted });
  const feed = await feedOf(t, server, selector);
  const news = async () => {
    await feed.catchUp();
    return (await feed.next(0)).map(({ marker, key, cause }) => marker ?? `${key} ${cause}`);
  };
  t.deepEqual(await news(), ['a initial', 'SYNCED']);
  wanted = 'T|b';
  feed.relist();
  t.deepEqual(await news(), ['b resync', 'a resync']);
  await server.db().multi().del('T|a').hset('T|b', 'f', '2').exec();
  t.deepEqual(await news(), ['b event']);
});
