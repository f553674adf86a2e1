// Format 1 was written by release 0.1.0, and format 2 by 0.2.0. These files must open in every later one, and are never written anew.
import { readFileSync } from 'node:fs';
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

const NAMES = ['tuples.jsonl', 'config_db.json', 'redis-dump.json', 'watch.jsonl'];

for (const name of [1, 2].flatMap((format) => NAMES.map((file) => `format-${format}/${file}`))) {
  test(`${name} is read and loaded whole`, async (t) => {
    const [server, path] = [await serverFor(t), join(ROOT, 'test/fixtures', name)];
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

test('the members that format 2 added keep their meaning', async (t) => {
  const server = await serverFor(t, { 'PORT|Ethernet0': { mtu: '9100', fec: 'rs' } });
  await run(t, server, ['load', join(ROOT, 'test/fixtures/format-2/members.jsonl')]);
  t.deepEqual(await server.snapshot(), { 'PORT|Ethernet0': { mtu: '1500', fec: 'rs' } });
  t.is(await server.db().get('CONFIG_DB_INITIALIZED'), '1');
  t.deepEqual(await server.snapshot(2), {
    'COUNTERS:oid:0x1000000000002': { SAI_PORT_STAT_IF_IN_OCTETS: '18446744073709551615' },
  });
});

test("a recording's watch of format 2 replays as it was saved, with its times and its failure", async (t) => {
  const path = join(ROOT, 'test/fixtures/format-2/recorded.jsonl');
  const from = (...args) => run(t, undefined, ['--from', path, ...args]);
  t.is((await from('watch', '--markers')).stdout, readFileSync(path, 'utf8'));
  t.is((await from('dump', '--until', '2027-01-04 11:40:03', '--value', 'MTU')).stdout, '9122\n');
});
