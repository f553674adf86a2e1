import test from 'ava';
import { failsWith, run, start } from '../support/cli.js';
import { serverFor, until } from '../support/server.js';

async function subscribed(t, server, ...args) {
  const subscriber = start(t, server, ['pubsub', 'subscribe', ...args]);
  await until(async () => (await server.swssctlClients()).some((line) => /sub=[1-9]/.test(line)));
  return subscriber;
}

test('publish counts the receivers, channels lists them, and exit unsubscribes', async (t) => {
  const server = await serverFor(t);
  const subscriber = await subscribed(t, server, 'news.it', 'other', '--count', '1');
  t.deepEqual((await run(t, server, ['pubsub', 'channels', 'n*'])).tuples, [
    { channel: 'news.it', subscribers: 1 },
  ]);
  t.is((await run(t, server, ['pubsub', 'publish', 'news.it', 'hello'])).stdout, '1\n');
  const [message] = (await subscriber.done).tuples;
  t.deepEqual(message, { time: message.time, channel: 'news.it', message: 'hello' });
  t.is((await server.calls()).unsubscribe, 1);
  t.is((await run(t, server, ['pubsub', 'publish', 'news.it', 'again'])).stdout, '0\n');
});

test("SONiC's traffic is decoded", async (t) => {
  const server = await serverFor(t);
  const subscriber = await subscribed(t, server, '-p', '*', '--count', '5');
  await server.db().hset('VLAN_MEMBER|Vlan10|Ethernet0', 'f', 1);
  await server.db().publish('ROUTE_TABLE_CHANNEL@0', 'G');
  await server.db().publish('NOTIFICATIONS', '["port_state_change","oid:1","a","b"]');
  await server.db().publish('bytes', Buffer.from([0x80]));
  const { tuples } = await subscriber.done;
  const event = { db: 'CONFIG_DB', table: 'VLAN_MEMBER', key: 'Vlan10|Ethernet0', event: 'hset' };
  t.deepEqual(
    tuples.map(({ decoded }) => decoded),
    [
      { type: 'keyspace', ...event },
      { type: 'keyevent', ...event },
      { type: 'doorbell', db: 'APPL_DB', table: 'ROUTE_TABLE' },
      { type: 'notification', op: 'port_state_change', data: 'oid:1', fields: { a: 'b' } },
      undefined,
    ],
  );
  t.like(tuples[4], { pattern: '*', message: { base64: 'gA==' } });
});

test('a keyspace event is forged only by force', async (t) => {
  const server = await serverFor(t);
  for (const channel of ['__keyspace@4__:PORT|Ethernet0', '__keyevent@4__:del'])
    failsWith(t, await run(t, server, ['pubsub', 'publish', channel, 'del']), 2, /--force/);
  t.is((await server.calls()).publish, undefined);
  t.is((await run(t, server, ['pubsub', 'publish', '__keyevent@4__:del', 'x', '--force'])).status, 0);
});

test('--timeout is an error only when --count is not met', async (t) => {
  const server = await serverFor(t);
  t.is((await run(t, server, ['pubsub', 'subscribe', 'c', '--timeout', '1s'])).status, 0);
  t.is((await run(t, server, ['pubsub', 'subscribe', 'c', '--timeout', '1s', '--count', '1'])).status, 124);
});

test('--timeout is no success if the server never answered', async (t) => {
  const server = await serverFor(t);
  server.freeze();
  for (const verb of [['pubsub', 'subscribe', 'c'], ['watch']])
    failsWith(t, await run(t, server, [...verb, '--timeout', '200ms']), 3, /before the server answered/);
});

test('it reconnects, and says that messages may have been lost', async (t) => {
  const server = await serverFor(t);
  const subscriber = await subscribed(t, server, 'c', '--count', '1');
  await server.killClients();
  await subscriber.sees('subscribed again');
  await server.db().publish('c', 'after');
  t.is((await subscriber.done).tuples[0].message, 'after');
  t.regex(subscriber.stderr, /messages may have been lost/);
});

test('a stalled reader loses messages, and is told exactly how many', async (t) => {
  const server = await serverFor(t);
  const subscriber = await subscribed(t, server, 'c');
  subscriber.child.stdout.pause();
  for (let n = 0; n < 600; n++) await server.db().publish('c', 'x'.repeat(100_000));
  await until(async () => (await server.swssctlClients())[0].includes('omem=0 '));
  subscriber.child.stdout.resume();
  await subscriber.sees('dropped');
  await subscriber.stop();
  const dropped = Array.from(subscriber.stderr.matchAll(/dropped (\d+)/g)).reduce(
    (sum, [, count]) => sum + Number(count),
    0,
  );
  t.is(subscriber.lines.length + dropped, 600);
});
