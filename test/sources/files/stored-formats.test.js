// The fixtures were written by release 0.1.0. They must open in every later one, and are never written anew.
import { join } from 'node:path';
import test from 'ava';
import { connect, Table } from 'swssctl';
import { ROOT, run } from '../../support/cli.js';
import { serverFor } from '../../support/server.js';

const ROWS = new Map([
  ['PORT|Ethernet0', { mtu: '1500', description: 'to "leaf2"\n\ttab \\ é😀', 10: 'ten', 2: 'two' }],
  ['VLAN|Vlan10', { 'members@': 'Ethernet0,Ethernet4', 'empty@': '', vlanid: '10' }],
  ['INTERFACE|Ethernet0|10.0.0.0/31', { NULL: 'NULL' }],
  ['ACL_TABLE|both', { ports: 'x', 'ports@': 'a,b' }],
  ['BLOB|\udcff\0key', { '\udc80name': '\0\x01\udcfe', 'base64:YQ==': 'tagged', '': 'unnamed' }],
  ['NO_SEPARATOR', { f: 'v' }],
]);

async function rowsOf(options) {
  const database = await connect(options);
  return new Table(database, {}, { raw: true }).dump().finally(() => database.close());
}

for (const name of ['tuples.jsonl', 'config_db.json', 'redis-dump.json', 'watch.jsonl']) {
  test(`${name} of format 1 is read and loaded whole`, async (t) => {
    const [server, path] = [await serverFor(t), join(ROOT, 'test/fixtures/format-1', name)];
    const byKey = (rows) => Object.fromEntries(rows);
    t.deepEqual(byKey(await rowsOf({ from: path })), byKey(ROWS));
    t.is((await run(t, server, ['load', path])).status, 0);
    t.deepEqual(byKey(await rowsOf({ socket: server.socket })), byKey(ROWS));
  });
}

test('tuples of format 1 from database 19, which had no name, load to the keys that they came from', async (t) => {
  const server = await serverFor(t);
  await run(t, server, ['load', join(ROOT, 'test/fixtures/format-1/database-19.jsonl')]);
  t.deepEqual(await server.snapshot(19), { 'EVENT|1': { text: 'up' }, 'T:k': { f: 'v' } });
});
