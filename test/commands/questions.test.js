// What still refers to this, what failed, and what is flooding.
import test from 'ava';
import { failed, mentions, open, SubscriberStateTable, summarize, Table } from 'swssctl';
import { mentionTest } from '../../dist/lib/model/mention.js';
import { failsWith, fileWith, onTerminal, run, start, watching } from '../support/cli.js';
import { asicRoute, from, recording } from '../support/files.js';
import { seed, serverFor, until } from '../support/server.js';

test('a mention is a whole word, or a whole address', (t) => {
  for (const [wanted, found, missed] of [
    [
      'Ethernet1',
      ['Vlan1|Ethernet1', 'Ethernet0,Ethernet1', 'Ethernet1:3'],
      ['Ethernet12', 'xEthernet1', 'ethernet1'],
    ],
    [
      '10.0.0.1',
      ['Ethernet0:10.0.0.1', '10.0.0.1/31', '10.0.0.3,10.0.0.1'],
      ['10.0.0.10', '110.0.0.1', '10.0.0.1.5'],
    ],
    ['10.0.0.1/32', ['10.0.0.1', '{"dest":"10.0.0.1/32"}'], ['10.0.0.1/31', '10.0.0.11']],
    ['10.0.0.0/2', ['10.0.0.0/2'], ['10.0.0.0/24', '10.0.0.0']],
    [
      'fc00::1',
      ['Vlan2:fc00::1', 'Ethernet0:fc00::1/126', 'FC00::1'],
      ['fc00::1:2', 'fc00::12', '2001:fc00::1'],
    ],
    ['fc00::1/128', ['fc00::1', 'fc00::1/128'], ['fc00::1/126']],
    ['52:54:00:aa:bb:01', ['Vlan10:52:54:00:aa:bb:01', '"52:54:00:AA:BB:01"'], ['52:54:00:aa:bb:011']],
    ['oid:0x6000000000401', ['2:oid:0x1,oid:0x6000000000401'], ['oid:0x60000000004011']],
    ['a.*', ['a.*'], ['ab']],
  ])
    t.deepEqual([found, missed].flat().filter(mentionTest(wanted)), found);
});

const PORT = 'oid:0x1000000000002';

test('--mentions finds keys, values and the OIDs of a name, live, in a file and in the library', async (t) => {
  const server = await serverFor(t, {
    'PORT|Ethernet1': { mtu: '1' },
    'PORT|Ethernet12': { Ethernet1: 'a field is no mention' },
    'ACL_TABLE|A': { 'ports@': 'Ethernet0,Ethernet1' },
  });
  await seed(
    server,
    {
      COUNTERS_PORT_NAME_MAP: { Ethernet1: PORT },
      [`COUNTERS:${PORT}`]: { n: '1' },
      'COUNTERS:oid:0x1000000000003': { n: '1' },
    },
    2,
  );
  const rows = ['SET ACL_TABLE|A', 'SET PORT|Ethernet1', `SET COUNTERS|${PORT}`, 'SET COUNTERS_PORT_NAME_MAP|'];
  const args = '-d all dump --mentions Ethernet1 --sort'.split(' ');
  const live = await run(t, server, args);
  t.deepEqual(live.ops, rows);
  t.notRegex(live.stdout, /"names"/);
  t.deepEqual((await from(t, (await run(t, server, ['-d', 'all', 'dump'])).stdout, ...args)).ops, rows);
  const databases = await open({ socket: server.socket });
  t.teardown(() => databases.close());
  const keys = [];
  for await (const { key } of new Table(databases, {}).tuples(mentions('Ethernet0'))) keys.push(key);
  t.deepEqual(keys, ['A']);
});

test('watch --mentions shows a row that mentioned it before or after', async (t) => {
  const server = await serverFor(t, { 'T|a': { port: 'other' } });
  const watch = await watching(t, server, ['--mentions', 'Ethernet1']);
  await server.db().hset('T|b', 'port', 'Ethernet12');
  for (const [i, port] of ['Ethernet1', 'gone'].entries()) {
    await server.db().hset('T|a', 'port', port);
    await watch.until(({ lines }) => lines.length === i + 2);
  }
  await server.db().hset('T|a', 'port', 'unseen');
  t.deepEqual(
    (await watch.stop()).tuples.slice(1).map(({ fields }) => fields.port),
    ['Ethernet1', 'gone'],
  );
});

const [A, B] = ['10.0.0.0/24', '10.1.0.0/24'].map((prefix) => asicRoute(prefix));
const TROUBLE = recording(
  `1 c|${A}`,
  `2 c|${B}`,
  '2 E|SAI_STATUS_TABLE_FULL',
  `3 g|SAI_OBJECT_TYPE_PORT:${PORT}|SAI_PORT_ATTR_QOS_QUEUE_LIST=0:null`,
  '3 G|SAI_STATUS_BUFFER_OVERFLOW|SAI_PORT_ATTR_QOS_QUEUE_LIST=8:null',
  `4 g|SAI_OBJECT_TYPE_PORT:${PORT}|SAI_PORT_ATTR_MTU=0`,
  '4 G|SAI_STATUS_NOT_SUPPORTED|',
  '5 a|APPLY_VIEW',
  '5 A|SAI_STATUS_FAILURE',
  `6 r|${A}`,
  `7 c|${B}`,
  '7 E|SAI_STATUS_FAILURE',
  `8 c|${B}`,
);

test('--failed keeps failed writes, reads and changes of view, but no question about a size', async (t) => {
  const { tuples, status } = await from(t, TROUBLE, 'watch', '--failed');
  t.deepEqual(
    tuples.map(({ key, request, error }) => [key, request, error.slice('SAI_STATUS_'.length)]),
    [
      [B, undefined, 'TABLE_FULL'],
      [`SAI_OBJECT_TYPE_PORT:${PORT}`, 'read', 'NOT_SUPPORTED'],
      ['APPLY_VIEW', 'view', 'FAILURE'],
      [B, undefined, 'FAILURE'],
    ],
  );
  t.is(status, 0);
  failsWith(t, await run(t, await serverFor(t), ['watch', '--failed']), 2, /only a recording/);
});

test('--summary counts each row, the busiest first, with its first and last time', async (t) => {
  const at = (seconds) => `2027-01-04T11:40:0${seconds}.000000`;
  const row = { db: 'ASIC_DB', table: 'ASIC_STATE' };
  const errors = ['SAI_STATUS_TABLE_FULL', 'SAI_STATUS_FAILURE'];
  t.deepEqual((await from(t, TROUBLE, 'watch', '--summary')).tuples, [
    { ...row, key: B, sets: 1, dels: 0, failed: 2, first: at(2), last: at(8), errors },
    { ...row, key: A, sets: 1, dels: 1, failed: 0, first: at(1), last: at(6) },
  ]);
  const path = fileWith(t, TROUBLE);
  const subscriber = new SubscriberStateTable(await open({ from: path }), {}, { stages: [failed()] });
  t.deepEqual(
    await summarize(subscriber.changes()),
    (await from(t, TROUBLE, 'watch', '--failed', '--summary')).tuples,
  );
  t.regex(
    (await onTerminal(t, undefined, `swssctl --from ${path} watch --failed --summary`, { columns: 200 }).done)
      .screen,
    /10\.1\.0\.0.* 2 │ TABLE_FULL,FAILURE │ 11:40:02 │ 11:40:07/,
  );
});

test('a live summary leaves out the rows that stood still, and is printed on Ctrl-C', async (t) => {
  const server = await serverFor(t, { 'T|still': { f: '1' }, 'T|gone': { f: '1' } });
  const watch = start(t, server, ['watch', '--summary']);
  await until(async () => (await server.calls()).ping > 1);
  await server.db().del('T|gone');
  t.like((await watch.stop()).tuples, [{ key: 'gone', sets: 0, dels: 1 }, undefined]);
});
