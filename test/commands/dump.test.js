import test from 'ava';
import { failsWith, onTerminal, run, shell } from '../support/cli.js';
import { fill, seed, serverFor } from '../support/server.js';

const ROWS = {
  'PORT|Ethernet12': { mtu: '9100' },
  'PORT|Ethernet4': { mtu: '1500', alias: 'a\tb\n' },
  'PORTCHANNEL|1': { NULL: 'NULL' },
  'VLAN|Vlan10': { vlanid: '10', 'members@': 'Ethernet0,Ethernet4' },
};

test('a pipe gets tuples, exactly as the contract spells them', async (t) => {
  const server = await serverFor(t, ROWS);
  const line =
    '{"db":"CONFIG_DB","table":"VLAN","key":"Vlan10","op":"SET","fields":{"vlanid":"10","members":["Ethernet0","Ethernet4"]}}\n';
  t.like(await run(t, server, ['dump', 'VLAN']), { stdout: line, stderr: '', status: 0 });
  t.is((await run(t, server, ['dump', 'VLAN|Vlan10', '-d', 'config'])).stdout, line);
  t.deepEqual((await run(t, server, ['--raw', 'dump', 'PORTCHANNEL'])).tuples[0].fields, { NULL: 'NULL' });
});

test('tables and keys are globs, and --sort is natural', async (t) => {
  const server = await serverFor(t, ROWS);
  t.deepEqual((await run(t, server, ['dump', 'VLAN,PORT', '--sort'])).ops, [
    'SET PORT|Ethernet4',
    'SET PORT|Ethernet12',
    'SET VLAN|Vlan10',
  ]);
  t.deepEqual((await run(t, server, ['dump', 'P*', 'Ethernet?'])).ops, ['SET PORT|Ethernet4']);
});

test('other types and producer bookkeeping are passed over', async (t) => {
  const server = await serverFor(t);
  await seed(
    server,
    { 'NEIGH_TABLE:Vlan2:2000:1::1': { f: 1 }, '_NEIGH_TABLE:a': { f: 1 }, NAME_MAP: { f: 1 } },
    0,
  );
  await server.db(0).sadd('NEIGH_TABLE_KEY_SET', 'a');
  await server.db(0).set('X:y', '1');
  t.deepEqual((await run(t, server, ['-d', '0', 'dump', '--sort'])).ops, [
    'SET NAME_MAP|',
    'SET NEIGH_TABLE|Vlan2:2000:1::1',
  ]);
  t.deepEqual((await run(t, server, ['-d', 'appl', 'tables'])).tuples, [
    { db: 'APPL_DB', table: 'NAME_MAP', rows: 1 },
    { db: 'APPL_DB', table: 'NEIGH_TABLE', rows: 1, pending: 1 },
  ]);
  t.deepEqual((await run(t, server, ['-d', 'appl', 'dump', 'X', 'y'])).tuples, [
    { db: 'APPL_DB', table: 'X:y', key: '', op: 'SET', type: 'string', fields: { value: '1' } },
  ]);
  failsWith(t, await run(t, server, ['-d', 'appl', 'dump', 'NEIGH_TABLE_KEY_SET']), 2, /is a Redis set/);
});

test('tsv has a line for each field, and one for an empty row', async (t) => {
  const { lines } = await run(t, await serverFor(t, ROWS), [
    'dump',
    '*',
    'Ethernet4',
    '1',
    '-o',
    'tsv',
    '--sort',
  ]);
  t.deepEqual(lines, [
    'CONFIG_DB\tPORT\tEthernet4\tSET\tmtu\t1500',
    'CONFIG_DB\tPORT\tEthernet4\tSET\talias\ta\\tb\\n',
    'CONFIG_DB\tPORTCHANNEL\t1\tSET\t\t',
  ]);
});

test('config is laid out as config save does it', async (t) => {
  const expected = {
    PORT: { Ethernet4: { alias: 'a\tb\n', mtu: '1500' }, Ethernet12: { mtu: '9100' } },
    PORTCHANNEL: { 1: {} },
    VLAN: { Vlan10: { members: ['Ethernet0', 'Ethernet4'], vlanid: '10' } },
  };
  t.is(
    (await run(t, await serverFor(t, ROWS), ['dump', '-o', 'config'])).stdout,
    `${JSON.stringify(expected, null, 4)}\n`,
  );
});

test('redis-dump has stored fields, and a ttl only where there is one', async (t) => {
  const server = await serverFor(t, ROWS);
  await server.db().expire('PORT|Ethernet4', 1000);
  const dump = JSON.parse((await run(t, server, ['dump', '-o', 'redis-dump'])).stdout);
  t.deepEqual(dump['VLAN|Vlan10'], { type: 'hash', value: ROWS['VLAN|Vlan10'] });
  t.true(dump['PORT|Ethernet4'].ttl > 900 && dump['PORT|Ethernet4'].ttl <= 1000);
  failsWith(t, await run(t, server, ['dump', '-o', 'redis-dump', '-d', 'all']), 2, /one database/);
});

test('--field, --ignore-field and --value pick fields', async (t) => {
  const server = await serverFor(t, ROWS);
  const fields = async (...args) =>
    (await run(t, server, ['dump', '--sort', ...args])).tuples.map((tuple) => tuple.fields);
  t.deepEqual(await fields('--field', 'members,ali*'), [
    { alias: 'a\tb\n' },
    { members: ['Ethernet0', 'Ethernet4'] },
  ]);
  t.deepEqual(await fields('PORT', '--ignore-field', 'mtu'), [{ alias: 'a\tb\n' }, {}]);
  t.is((await run(t, server, ['dump', 'PORT', '--value', 'mtu'])).stdout, '1500\n9100\n');
  t.is(
    (await run(t, server, ['dump', 'VLAN', 'Vlan10', '--value', 'members'])).stdout,
    'Ethernet0,Ethernet4\n',
  );
  failsWith(t, await run(t, server, ['dump', 'VLAN', 'Vlan10', '--value', 'mtu']), 1, /field 'mtu'/);
});

test('repeated --value gives columns, and fails if a field is nowhere', async (t) => {
  const server = await serverFor(t, ROWS);
  const values = (...fields) => run(t, server, ['dump', ...fields.flatMap((field) => ['--value', field])]);
  t.like(await values('alias', 'mtu'), { stdout: 'a\\tb\\n\t1500\n\t9100\n', status: 0 });
  t.like(await values('alias'), { stdout: 'a\tb\n\n', status: 0 });
  t.like(await values('vlanid', 'nope'), {
    stdout: '10\t\n',
    stderr: "swssctl: no selected row has the field 'nope'\n",
    status: 1,
  });
  await server.db().hset('T|k', 'bytes', Buffer.from([0xff]));
  t.deepEqual((await values('bytes')).bytes, Buffer.from([0xff, 0x0a]));
});

test('-o keys gives whole Redis keys only when the selection spans tables', async (t) => {
  const server = await serverFor(t, { ...ROWS, MAP: { f: 1 } });
  for (const [args, keys] of [
    [['PORT'], ['Ethernet4', 'Ethernet12']],
    [
      ['PORT|Ethernet4', 'PORT|Ethernet12'],
      ['Ethernet4', 'Ethernet12'],
    ],
    [['PORT', '--where', 'mtu>2000'], ['Ethernet12']],
    [['MAP'], ['MAP']],
    [['VL*'], ['VLAN|Vlan10']],
    [['VLAN,NONE'], ['VLAN|Vlan10']],
    [
      ['PORT|Ethernet4', 'VLAN|Vlan10'],
      ['PORT|Ethernet4', 'VLAN|Vlan10'],
    ],
    [['--match', '*Vlan*'], ['VLAN|Vlan10']],
  ])
    t.deepEqual((await run(t, server, ['dump', '-o', 'keys', ...args])).lines, keys, args.join(' '));
});

test('a wrong database leaves no output that looks whole', async (t) => {
  const server = await serverFor(t, ROWS);
  await seed(server, { 'ROUTE_TABLE:0.0.0.0/0': { f: 1 } }, 0);
  for (const format of ['config', 'redis-dump', 'jsonl'])
    failsWith(t, await run(t, server, ['dump', 'ROUTE_TABLE', '0.0.0.0/0', '-o', format]), 2, /APPL_DB/);
});

test('tables shows pending rows, and people also get the object types', async (t) => {
  const server = await serverFor(t);
  await seed(server, { 'ROUTE_TABLE:a': { f: 1 }, '_ROUTE_TABLE:b': { f: 1 } }, 0);
  await seed(server, { 'ASIC_STATE:SAI_OBJECT_TYPE_PORT:oid:0x1': { f: 1 } }, 1);
  await server.db(0).sadd('ROUTE_TABLE_KEY_SET', 'b', 'c');
  const tables = (format) => run(t, server, ['-d', 'appl,asic', 'tables', '-o', format]);
  t.deepEqual((await tables('jsonl')).tuples, [
    { db: 'APPL_DB', table: 'ROUTE_TABLE', rows: 1, pending: 2 },
    { db: 'ASIC_DB', table: 'ASIC_STATE', rows: 1 },
  ]);
  t.deepEqual((await tables('tsv')).lines, ['APPL_DB\tROUTE_TABLE\t1', 'ASIC_DB\tASIC_STATE\t1']);
  t.regex(
    (await tables('table')).stdout,
    /pending[^]*ROUTE_TABLE +│ +1 │ +2 │\n.*ASIC_STATE.*\n.* {3}SAI_OBJECT_TYPE_PORT │ +1 │/,
  );
});

test('pretty wraps on a terminal only, in the order of --field', async (t) => {
  const server = await serverFor(t, ROWS);
  const command = 'swssctl dump VLAN --field members,vlanid -o pretty';
  t.is(
    (await shell(t, server, `COLUMNS=50 ${command}`).done).stdout,
    'SET  VLAN  Vlan10  members=Ethernet0,Ethernet4 vlanid=10\n',
  );
  t.is(
    (await onTerminal(t, server, command, { columns: 50 }).done).screen,
    `SET  VLAN  Vlan10  members=Ethernet0,Ethernet4\n${' '.repeat(19)}vlanid=10\n`,
  );
});

test('an empty table is no error, and an absent row is', async (t) => {
  const server = await serverFor(t, ROWS);
  t.like(await run(t, server, ['dump', 'ACL_RULE']), { status: 0, stdout: '', stderr: '' });
  failsWith(t, await run(t, server, ['dump', 'PORT', 'Ethernet8']), 1, /no row 'Ethernet8'/);
});

test('a near miss is pointed out', async (t) => {
  const server = await serverFor(t, ROWS);
  await seed(server, { 'PORT_TABLE:Ethernet4': { f: 1 } }, 0);
  t.regex((await run(t, server, ['dump', 'port'])).stderr, /did you mean 'PORT'/);
  t.regex((await run(t, server, ['dump', 'PORT_TABLE'])).stderr, /-d APPL_DB/);
  t.regex((await run(t, server, ['dump', 'PORT', 'ethernet4'])).stderr, /the key 'Ethernet4'/);
  t.regex((await run(t, server, ['watch', 'PORT', 'VLAN', '--timeout', '0'])).stderr, /PORT,VLAN/);
});

test('-d all reads each database once, however many the server has', async (t) => {
  const server = await serverFor(t, ROWS, { databases: 16 });
  await seed(server, { 'G:x': { f: 1 } }, 5);
  const { tuples, status } = await run(t, server, ['-d', 'all', 'dump', 'G,VLAN']);
  t.deepEqual(
    tuples.map(({ db }) => db),
    ['CONFIG_DB', 'FLEX_COUNTER_DB'],
  );
  t.is(status, 0);
});

test('--separator serves a Redis that is not SONiC', async (t) => {
  const server = await serverFor(t);
  await seed(server, { 'user/1/a': { f: 1 } }, 42);
  t.like((await run(t, server, ['-d', '42', '--separator', '/', 'dump'])).tuples[0], {
    db: '42',
    table: 'user',
    key: '1/a',
  });
});

test('a terminal gets a table that fits, in natural order, with controls escaped', async (t) => {
  const server = await serverFor(t, {
    ...ROWS,
    'PORT|Ethernet8': { alias: `\x1b]0;title\x07${'long,'.repeat(30)}` },
  });
  const { screen, stdout } = await onTerminal(t, server, 'swssctl dump PORT', { columns: 60 }).done;
  t.regex(screen, /Ethernet4[^]*Ethernet8 +│ \\x1b\]0;title\\x07[^]*Ethernet12/);
  t.true(screen.split('\n').every((line) => line.length <= 60));
  t.true(stdout.includes('\x1b[1m'));
  t.false((await onTerminal(t, server, 'NO_COLOR=1 swssctl dump PORT').done).stdout.includes('\x1b'));
  t.false((await run(t, server, ['dump', '-o', 'table'])).stdout.includes('\x1b'));
});

test("a slow run shows progress on a terminal's stderr only", async (t) => {
  const server = await serverFor(t);
  await fill(server, 'T|', 5000);
  const { screen } = await onTerminal(t, server, 'swssctl dump | (sleep 1.5; wc -l)').done;
  t.regex(screen, /read [\d,]+ rows[^]*5000/);
  t.like(await shell(t, server, 'swssctl dump | (sleep 1; wc -l)').done, { stdout: '5000\n', stderr: '' });
});

test('a closed pipe is a quiet success, and a full disk is not', async (t) => {
  const server = await serverFor(t);
  await fill(server, 'T|', 20_000);
  t.like(await shell(t, server, 'set -o pipefail; swssctl dump | head -1 | wc -l').done, {
    stdout: '1\n',
    stderr: '',
    status: 0,
  });
  failsWith(t, await shell(t, server, 'swssctl dump > /dev/full').done, 74, /ENOSPC/);
});

test('a row that may not be read fails the dump instead of going missing', async (t) => {
  const server = await serverFor(t, ROWS);
  await server.db().call('ACL', 'SETUSER', 'u', 'on', 'nopass', '~PORT|*', '+@all');
  t.is((await run(t, server, ['dump', 'PORT', '--user', 'u'])).lines.length, 2);
  failsWith(t, await run(t, server, ['dump', '--user', 'u']), 3, /NOPERM/);
});

test('a note about an absent row does not land inside a tuple', async (t) => {
  const server = await serverFor(t, { 'T|a': { f: '1' } });
  const { lines } = await shell(t, server, 'swssctl dump T a b 2>&1 | cat').done;
  t.is(JSON.parse(lines[0]).key, 'a');
  t.regex(lines[1], /^swssctl: no row 'b'/);
});
