import test from 'ava';
import { connect, SubscriberStateTable } from 'swssctl';
import { fill, serverFor, until } from '../support/server.js';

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
