// Times the library's API, in a process of its own.
import { connect, ProducerStateTable, SubscriberStateTable, Table } from 'swssctl';
import { report } from './measure.js';

const ROWS = 200_000;
const CALLS = 5000;
const database = await connect({ socket: process.argv[2] });
const fields = (n) => ({
  PRIORITY: n,
  PACKET_ACTION: 'FORWARD',
  SRC_IP: '10.0.0.1/32',
  DST_IP: '192.0.2.1/32',
  IP_PROTOCOL: 6,
  L4_DST_PORT: 80,
});

async function time(name, work) {
  const started = performance.now();
  await work();
  report(name, { seconds: (performance.now() - started) / 1000 });
}

async function writeAll(writer) {
  for (let n = 0; n < ROWS; n++) await writer.set(`RULE_${n}`, fields(n));
  await writer.flush();
}

const table = new Table(database, 'ACL_RULE');
await time('library: 200,000 buffered sets', () =>
  writeAll(new Table(database, 'ACL_RULE', { buffered: true })),
);
await time('library: dump', () => table.dump());
await time('library: getKeys', () => table.getKeys());
await time('library: pops of the first listing', async () => {
  const subscriber = new SubscriberStateTable(database, 'ACL_RULE');
  for (let count = 0; count < ROWS; ) count += (await subscriber.pops()).length;
  subscriber.close();
});
await time('library: 5,000 gets, one by one', async () => {
  for (let n = 0; n < CALLS; n++) await table.get(`RULE_${n}`);
});
await time('library: 5,000 sets, one by one', async () => {
  for (let n = 0; n < CALLS; n++) await table.hset(`RULE_${n}`, 'PRIORITY', -n);
});
await time('library: 200,000 buffered producer sets', () =>
  writeAll(new ProducerStateTable(database, 'ROUTE_TABLE', { buffered: true })),
);
await database.close();
