import test from 'ava';
import { failsWith, onTerminal, run, shell } from '../support/cli.js';
import { redisDump } from '../support/files.js';
import { fill, seed, serverFor } from '../support/server.js';
import { consumerOf, eventsOf } from '../support/switch.js';

const ROWS = {
  'PORT|Ethernet0': { mtu: '9100', fec: 'rs' },
  'PORT|Ethernet4': { mtu: '9100' },
  'VLAN|Vlan10': { 'members@': 'a,b' },
};

test('set merges, and prints the whole row with the one before', async (t) => {
  const server = await serverFor(t, ROWS);
  const { tuples } = await run(t, server, ['set', 'PORT', 'Ethernet0', 'mtu=1500', 'lanes@=1,2', 'note=a=b']);
  const fields = { mtu: '1500', fec: 'rs', lanes: ['1', '2'], note: 'a=b' };
  t.deepEqual(tuples, [
    { db: 'CONFIG_DB', table: 'PORT', key: 'Ethernet0', op: 'SET', fields, prev: ROWS['PORT|Ethernet0'] },
  ]);
  t.is(await server.db().hget('PORT|Ethernet0', 'lanes@'), '1,2');
});

test('a set that changes nothing, and a dry run, write nothing', async (t) => {
  const server = await serverFor(t, ROWS);
  const events = await eventsOf(server);
  t.like(await run(t, server, ['set', 'PORT|Ethernet0', 'mtu=9100']), { status: 0, stdout: '' });
  t.like(await run(t, server, ['set', 'PORT', 'Ethernet0']), { status: 0, stdout: '' });
  t.deepEqual((await run(t, server, ['set', 'PORT', 'Ethernet8', '--dry-run'])).ops, ['SET PORT|Ethernet8']);
  t.is((await run(t, server, ['del', 'PORT', '--all', '--dry-run'])).lines.length, 2);
  t.deepEqual(await events(), []);
});

test('--replace and deleting the last field never show subscribers a del', async (t) => {
  const server = await serverFor(t, ROWS);
  const events = await eventsOf(server);
  await run(t, server, ['set', 'PORT', 'Ethernet0', 'speed=1', '--replace']);
  await run(t, server, ['set', 'PORT', 'Ethernet4', '--replace']);
  t.deepEqual((await run(t, server, ['del', 'VLAN', 'Vlan10', '--field', 'members'])).tuples[0].fields, {});
  t.deepEqual(await server.snapshot(), {
    'PORT|Ethernet0': { speed: '1' },
    'PORT|Ethernet4': { NULL: 'NULL' },
    'VLAN|Vlan10': { NULL: 'NULL' },
  });
  t.deepEqual(new Set((await events()).map((event) => event.split(' ')[0])), new Set(['hset', 'hdel']));
});

test('text that looks like a glob or like Lua is just text', async (t) => {
  const server = await serverFor(t, ROWS);
  const value = `"]] redis.call('FLUSHALL') --'\n\\`;
  await run(t, server, ['set', 'PORT', '*', `f=${value}`, '--force']);
  t.is(await server.db().hget('PORT|*', 'f'), value);
  t.deepEqual((await run(t, server, ['del', 'PORT', '*'])).ops, ['DEL PORT|*']);
  t.deepEqual(await server.snapshot(), ROWS);
});

test('bad input gets one line and no write', async (t) => {
  const server = await serverFor(t, ROWS);
  await server.db().set('PORT|text', 'x');
  for (const [args, pattern] of [
    [['set', 'PORT', 'Ethernet0', 'a=1', 'mtu'], /'mtu' has no '='/],
    [['set', 'PORT', 'mtu=1'], /key is missing/],
    [['set', 'PORT', 'Ethernet0', 'a=1', 'a=2'], /given twice/],
    [['set', 'PORT', 'text', 'a=1'], /is a Redis string/],
    [['del', 'PORT', 'Ethernet0', 'text'], /is a Redis string/],
    [['set', 'PORT', 'Ethernet0', 'a=1', '-d', 'nope'], /unknown database 'nope'.*CONFIG_DB/],
    [['set', 'PORT', 'Ethernet0', 'a=1', '-d', 'all'], /one database/],
    [['set', 'PORT', 'Ethernet0', 'a=1', '-o', 'config'], /cannot print config/],
    [['set', 'ASIC_STATE', 'x', 'a=1', '-d', 'asic'], /--via table/],
    [['del', 'PORT'], /--all/],
    [['del', 'PORT', 'Ethernet0', '--all'], /takes no keys/],
    [['del', 'PORT', '--all'], /2 rows.*--yes/],
    [['del', 'PORT', '*0', '--glob'], /1 row .*--yes/],
  ]) {
    failsWith(t, await run(t, server, args), 2, pattern);
  }
  failsWith(t, await shell(t, server, "swssctl set PORT Ethernet0 a=$'\\x80'").done, 2, /not UTF-8/);
  t.deepEqual(await server.snapshot(), ROWS);
});

test('del says which named rows are absent', async (t) => {
  const server = await serverFor(t, ROWS);
  const result = await run(t, server, ['del', 'PORT', 'Ethernet0', 'Ethernet8']);
  t.like(result, {
    status: 1,
    ops: ['DEL PORT|Ethernet0'],
    stderr: "swssctl: no row 'PORT|Ethernet8' in CONFIG_DB\n",
  });
  t.like(await run(t, server, ['del', 'PORT', 'Ethernet8', '--field', 'f', '--missing-ok']), {
    status: 0,
    stdout: '',
  });
  t.is(await server.db().exists('PORT|Ethernet8'), 0);
});

test('on a terminal, --all shows the count and asks', async (t) => {
  const server = await serverFor(t, { ...ROWS, 'PORTCHANNEL|1': { f: 1 } });
  for (const [answer, status, left] of [
    ['\n', 2, 4],
    ['\x03', 130, 4],
    ['y\n', 0, 2],
  ]) {
    const terminal = onTerminal(t, server, 'exec swssctl del PORT --all');
    await terminal.sees('Delete 2 rows in CONFIG_DB PORT? [y/N]');
    terminal.type(answer);
    t.is((await terminal.done).status, status);
    t.is(await server.db().dbsize(), left);
  }
});

test('a server that refuses the write leaves the row whole', async (t) => {
  const server = await serverFor(t, ROWS);
  await server.addUser('-hdel');
  const replace = ['set', 'PORT', 'Ethernet0', 'a=1', '--replace'];
  failsWith(t, await run(t, server, [...replace, '--user', 'u']), 3, /denies HDEL.*nothing was written/);
  await server.addUser('-eval');
  failsWith(t, await run(t, server, [...replace, '--user', 'u']), 3, /needs EVAL.*nothing was written/);
  await server.db().call('CONFIG', 'SET', 'maxmemory', 1);
  failsWith(t, await run(t, server, replace), 3, /OOM.*nothing was written/);
  t.is((await run(t, server, ['dump'])).lines.length, 3);
  t.deepEqual(await server.snapshot(), ROWS);
});

test('APPL_DB takes the producer protocol only where a consumer listens', async (t) => {
  const server = await serverFor(t);
  const consumer = await consumerOf(server, 'ROUTE_TABLE');
  const appl = (...args) => run(t, server, ['-d', 'appl', ...args]);
  t.regex((await appl('set', 'ROUTE_TABLE', 'a', 'f=1')).stderr, /producer protocol for ROUTE_TABLE/);
  failsWith(
    t,
    await appl('set', 'OTHER', 'a', 'f=1'),
    2,
    /'OTHER' of APPL_DB has no subscriber.*may be down.*ZMQ.*--via table/,
  );
  t.is((await appl('set', 'OTHER', 'a', 'f=1', '--via', 'table')).stderr, '');
  await appl('set', 'ROUTE_TABLE', 'b', 'f=1', '--via', 'table');
  await appl('set', 'OTHER', 'b', 'f=1', '--via', 'producer');
  t.deepEqual(Object.keys(await server.snapshot(0)).sort(), [
    'OTHER:a',
    'ROUTE_TABLE:b',
    '_OTHER:b',
    '_ROUTE_TABLE:a',
  ]);
  t.deepEqual(await consumer.doorbells(), ['G']);
});

test('writes through the producer allow for what the consumer has not taken yet', async (t) => {
  const server = await serverFor(t);
  await seed(server, { 'R:kept': { a: 1, b: 2 }, 'R:back': { a: 1 } }, 0);
  const consumer = await consumerOf(server, 'R');
  for (const line of [
    'set R brief a=1',
    'del R brief',
    'del R back',
    'set R back a=1',
    'set R kept c=3',
    'del R kept --field a',
  ]) {
    t.is((await run(t, server, ['-d', 'appl', ...line.split(' ')])).lines.length, 1, line);
  }
  await consumer.pop();
  t.deepEqual(await server.snapshot(0), { 'R:kept': { b: '2', c: '3' }, 'R:back': { a: '1' } });
});

test('a row that looks like a typo is refused with its fix, and --force creates it', async (t) => {
  const server = await serverFor(t, ROWS);
  await seed(server, { 'PORT_TABLE:Ethernet0': { f: 1 }, 'ROUTE_TABLE:r': { f: 1 } }, 0);
  const mistakes = [
    ['PORT Ethernet*', /--glob.*--force/],
    ['PORT Ethernet[04]', /--glob/],
    ['PORT,VLAN x', /--glob/],
    ['port Ethernet0', /did you mean 'PORT'/],
    ['PORT ethernet0', /did you mean 'Ethernet0'/],
    ['PORT_TABLE Ethernet0', /give -d APPL_DB/],
    ['ROUTE_TABLE new', /give -d APPL_DB/],
  ];
  for (const [names, fix] of mistakes)
    failsWith(t, await run(t, server, ['set', ...names.split(' '), 'mtu=1']), 2, fix);
  t.deepEqual(await server.snapshot(), ROWS);
  for (const [names] of mistakes) await run(t, server, ['set', ...names.split(' '), 'mtu=1', '--force']);
  for (const names of ['PORT Ethernet8', 'BRAND_NEW x']) await run(t, server, ['set', ...names.split(' ')]);
  t.is(await server.db().dbsize(), 3 + mistakes.length + 2);
});

test('set --glob changes the rows that exist, after asking', async (t) => {
  const server = await serverFor(t, ROWS);
  const set = (key, ...flags) => run(t, server, ['set', 'PORT', key, 'mtu=1', '--glob', ...flags]);
  failsWith(t, await set('Ethernet*'), 2, /change 2 rows in CONFIG_DB PORT.*--yes/);
  failsWith(t, await set('Ethernet8', '--yes'), 1, /nothing matches/);
  t.deepEqual((await set('Ethernet*', '--yes')).ops, ['SET PORT|Ethernet0', 'SET PORT|Ethernet4']);
  t.deepEqual(await server.snapshot(), {
    ...ROWS,
    'PORT|Ethernet0': { mtu: '1', fec: 'rs' },
    'PORT|Ethernet4': { mtu: '1' },
  });
});

test('a list and a string of one name are one field, unless raw input gives both', async (t) => {
  const server = await serverFor(t, { 'T|k': { 'ports@': 'x' } });
  const becomes = async (args, input, row) => {
    await run(t, server, args, { input });
    t.deepEqual((await server.snapshot())['T|k'], row);
  };
  await becomes(['set', 'T', 'k', 'ports=a,b'], '', { 'ports@': 'a,b' });
  await becomes(['set', 'T', 'k', 'ports=c', '--replace'], '', { 'ports@': 'c' });
  await becomes(['load', '-'], '{"T":{"k":{"ports":"text"}}}', { ports: 'text' });
  await becomes(['load', '-'], '{"T":{"k":{"ports":["a"]}}}', { 'ports@': 'a' });
  await becomes(['load', '-'], '{"T|k":{"ports":"1","ports@":"2"}}', { ports: '1', 'ports@': '2' });
  await becomes(['del', 'T', 'k', '--field', 'ports'], '', { NULL: 'NULL' });
});

test('without -d, a row that is only in another database is no plain absence', async (t) => {
  const server = await serverFor(t, ROWS);
  await seed(server, { 'ROUTE_TABLE:r': { f: 1 } }, 0);
  for (const line of [
    'del ROUTE_TABLE r --missing-ok',
    'del ROUTE_TABLE --all --yes',
    'dump ROUTE_TABLE',
    'dump ROUTE_TABLE|r',
  ])
    failsWith(t, await run(t, server, line.split(' ')), 2, /give -d APPL_DB/);
  t.is((await run(t, server, ['-d', 'config', 'del', 'ROUTE_TABLE', 'r', '--missing-ok'])).status, 0);
});

test('a key in the wrong case is noticed among more keys than one scan page holds', async (t) => {
  const server = await serverFor(t);
  for (const prefix of ['T|PortChannel', 'T|fc00::']) await fill(server, prefix, 20_000);
  for (const [key, meant] of [1, 2, 3, 4].flatMap((n) => [
    [`portchannel${n}`, `PortChannel${n}`],
    [`FC00::${n}`, `fc00::${n}`],
  ]))
    failsWith(t, await run(t, server, ['set', 'T', key, 'f=1']), 2, new RegExp(`did you mean '${meant}'`));
});

test('an empty key, or a list of keys, creates no row', async (t) => {
  const rows = { 'PORT|E0': { mtu: '1' }, 'PORT|E4': { mtu: '1' } };
  const server = await serverFor(t, rows);
  failsWith(t, await run(t, server, ['set', 'PORT', '', 'mtu=2']), 2, /the key is empty/);
  failsWith(t, await run(t, server, ['set', 'PORT', 'E0,E4', 'mtu=2']), 2, /looks like a list of keys/);
  t.deepEqual(await server.snapshot(), rows);
  t.is((await run(t, server, ['set', 'QUEUE', 'E0,E4|3', 'f=1'])).status, 0);
});

test('the rights that the manual lists are enough to write', async (t) => {
  const huge = Object.fromEntries(Array.from({ length: 2500 }, (_, n) => [`f${n}`, '1']));
  const server = await serverFor(t, { 'T|a': { f: '1', g: '1' }, 'T|b': { f: '1' }, 'T|huge': huge });
  await server.addUser(...'-@all +select +scan +hgetall +eval +type +hset +hdel +hkeys +del'.split(' '));
  for (const line of ['set T a f=2 --replace', 'set T huge f0=2', 'set T new f=1', 'del T b'])
    t.like(await run(t, server, ['--user', 'u', ...line.split(' ')]), { status: 0, stderr: '' }, line);
  t.deepEqual(await server.snapshot(), {
    'T|a': { f: '2' },
    'T|huge': { ...huge, f0: '2' },
    'T|new': { f: '1' },
  });
});

test('del --all takes a list of tables, as dump does', async (t) => {
  const server = await serverFor(t, { 'A|1': { f: '1' }, 'B|1': { f: '1' }, 'C|1': { f: '1' } });
  t.is((await run(t, server, 'del A,B --all --yes'.split(' '))).status, 0);
  t.deepEqual(await server.snapshot(), { 'C|1': { f: '1' } });
});

test('a slip with a list is refused with the form that works, unless it is forced', async (t) => {
  const rows = { 'ACL|a': { 'ports@': 'x,y' } };
  const server = await serverFor(t, rows);
  for (const line of ['a ports+=z', 'a ports-=x', 'new ports=x,y'])
    failsWith(t, await run(t, server, `set ACL ${line}`.split(' ')), 2, /ports@=A,B; --force/);
  t.deepEqual(await server.snapshot(), rows);
  t.is((await run(t, server, 'set ACL new ports=x,y --force'.split(' '))).status, 0);
});

test('a row that a failure leaves half written is said to be unknown', async (t) => {
  const server = await serverFor(t, { 'T|k': { f: 'old' } });
  await server.db().expire('T|k', 1000);
  await server.addUser('-persist');
  const options = { env: { REDISCLI_AUTH: 'any' }, input: redisDump({ 'T|k': { f: 'new' } }) };
  const load = await run(t, server, '--user u load - --replace'.split(' '), options);
  t.deepEqual([await server.snapshot(), (await server.db().ttl('T|k')) > 0], [{ 'T|k': { f: 'new' } }, true]);
  failsWith(t, load, 3, /outcome of the write is unknown/);
});
