import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import test from 'ava';
import { Header } from 'tar';
import { connect, open, Table } from 'swssctl';
import { failsWith, fileWith, folderFor, run, start } from '../../support/cli.js';
import { bundleWith, recording, redisDump } from '../../support/files.js';
import { serverFor } from '../../support/server.js';

const APPL = redisDump({
  'PORT_TABLE:Ethernet0': { oper_status: 'up' },
  '_PORT_TABLE:Ethernet4': { mtu: '1' },
  PORT_TABLE_KEY_SET: ['Ethernet4'],
});
const BUNDLE = {
  'dump/CONFIG_DB.json': redisDump({ 'PORT|Ethernet0': { mtu: '9100' }, CONFIG_DB_INITIALIZED: '1' }),
  'dump/APPL_DB.json': APPL,
  'dump/STATE_DB.json': redisDump({ 'PORT_TABLE|Ethernet0': { state: 'ok' } }),
  'dump/STATE_DB.json.1': redisDump({ 'PORT_TABLE|Ethernet8': { state: 'ok' } }),
  'dump/COUNTERS_DB_1.json': 'a further snapshot',
  'etc/sonic/config_db.json': '{"PORT": {"saved": {}}}',
  'core/orchagent.core.gz': 'not read',
};

const from = (t, path, ...args) => run(t, undefined, ['--from', path, ...args]);
const places = ({ tuples }) =>
  tuples.map(({ namespace, db, table, key }) => [namespace, db, table, key].filter(Boolean).join(' '));

test('a bundle reads as a switch does, packed, unpacked or piped', async (t) => {
  const { folder, tarball } = bundleWith(t, BUNDLE);
  const all = ['APPL_DB PORT_TABLE Ethernet0', 'CONFIG_DB PORT Ethernet0', 'STATE_DB PORT_TABLE Ethernet0'];
  for (const path of [
    folder,
    tarball,
    join(folder, '..'),
    fileWith(t, gunzipSync(readFileSync(tarball)), 'plain.tar'),
  ])
    t.deepEqual(places(await from(t, path, '-d', 'all', 'dump')), all);
  t.deepEqual(
    places(await run(t, undefined, ['--from', '-', '-d', 'all', 'dump'], { input: readFileSync(tarball) })),
    all,
  );
  t.deepEqual(places(await from(t, tarball, 'dump')), [all[1]]);
  t.deepEqual(places(await from(t, tarball, '-d', 'state', '-n', 'all', 'dump')), [
    all[2],
    'asic1 STATE_DB PORT_TABLE Ethernet8',
  ]);
  t.deepEqual((await from(t, tarball, 'watch', '--markers')).ops, ['SET PORT|Ethernet0', 'SYNCED']);
  t.deepEqual((await from(t, tarball, '-d', 'appl', 'tables')).tuples, [
    { db: 'APPL_DB', table: 'PORT_TABLE', rows: 1, pending: 1 },
  ]);
});

test('what is absent from a bundle is said to be', async (t) => {
  const { tarball } = bundleWith(t, BUNDLE);
  t.is((await from(t, tarball, 'dump', 'PORT', 'Ethernet4')).status, 1);
  failsWith(t, await from(t, tarball, 'dump', 'PORT_TABLE', 'Ethernet0'), 2, /give -d APPL_DB/);
  failsWith(t, await from(t, tarball, '-d', 'asic', 'dump'), 2, /has no ASIC_DB; it has .*APPL_DB/);
  failsWith(t, await from(t, tarball, '-n', 'asic7', 'dump'), 2, /no namespace asic7/);
  failsWith(
    t,
    await from(t, bundleWith(t, { 'log/syslog': '' }).tarball, 'dump'),
    2,
    /an archive with no dump/,
  );
});

test('a string of a redis-dump is read when it is named, and any other type is refused', async (t) => {
  const { folder } = bundleWith(t, BUNDLE);
  t.deepEqual((await from(t, folder, 'dump', 'CONFIG_DB_INITIALIZED')).tuples, [
    {
      db: 'CONFIG_DB',
      table: 'CONFIG_DB_INITIALIZED',
      key: '',
      op: 'SET',
      type: 'string',
      fields: { value: '1' },
    },
  ]);
  failsWith(t, await from(t, folder, '-d', 'appl', 'dump', 'PORT_TABLE_KEY_SET'), 2, /is a Redis set/);
});

test('a broken dump costs only itself', async (t) => {
  for (const broken of ['', `${APPL}\nTraceback (most recent call last):\n`, APPL.slice(0, 90)]) {
    const { tarball } = bundleWith(t, { ...BUNDLE, 'dump/APPL_DB.json': broken });
    t.like(await from(t, tarball, 'dump'), { status: 0, stderr: '' });
    const all = await from(t, tarball, '-d', 'all', 'dump');
    t.deepEqual(places(all), ['CONFIG_DB PORT Ethernet0', 'STATE_DB PORT_TABLE Ethernet0']);
    t.is(all.status, 2);
    t.regex(all.stdout, /\n\{"incomplete":"\.\.\.$/);
    failsWith(t, await from(t, tarball, '-d', 'appl', 'dump'), 2, /dump\/APPL_DB.json/);
  }
});

test('a cut or damaged archive is an error that names it', async (t) => {
  const packed = readFileSync(bundleWith(t, BUNDLE).tarball);
  const plain = gunzipSync(packed);
  const damaged = Buffer.from(plain).fill('x', 512, 600);
  for (const bytes of [
    packed.subarray(0, -9),
    packed.subarray(0, 300),
    plain.subarray(0, 2048),
    plain.subarray(0, 2100),
    damaged,
  ])
    failsWith(
      t,
      await from(t, fileWith(t, bytes, 'cut.tar.gz'), 'dump'),
      2,
      /cannot read .*cut.tar.gz: .*(truncated|damaged)/,
    );
});

test('an archive past the limit is refused at its header', async (t) => {
  const header = new Header({ path: 'core', type: 'File', size: 17 * 1024 ** 3 });
  header.encode();
  failsWith(
    t,
    await from(t, fileWith(t, gzipSync(header.block), 'bomb.tar.gz'), 'tables'),
    2,
    /limit of 16 GiB/,
  );
});

test('a member that is held compressed is read whole', async (t) => {
  const rows = Object.fromEntries(
    Array.from({ length: 40 }, (_, n) => [`T|${n}`, { f: String(n).repeat(600_000) }]),
  );
  const { tarball } = bundleWith(t, { 'dump/CONFIG_DB.json': redisDump(rows) });
  t.deepEqual(
    (await from(t, tarball, 'dump', 'T', '39')).tuples.map(({ fields }) => fields),
    [rows['T|39']],
  );
});

test('a single file needs no -d: its name or its keys give the database', async (t) => {
  const dbOf = async (content, name, ...args) =>
    places(await from(t, fileWith(t, content, name), 'dump', 'PORT*', ...args));
  t.deepEqual(await dbOf(gzipSync(APPL), 'saved.gz'), ['APPL_DB PORT_TABLE Ethernet0']);
  t.deepEqual(await dbOf(APPL, 'leaf1.APPL_STATE_DB.json'), ['APPL_STATE_DB PORT_TABLE Ethernet0']);
  t.deepEqual(await dbOf(APPL, 'APPL_DB.json.2'), ['asic2 APPL_DB PORT_TABLE Ethernet0']);
  t.deepEqual(await dbOf(APPL, 'APPL_DB.json', '-d', '40'), ['40 PORT_TABLE Ethernet0']);
  t.deepEqual(await dbOf({ PORT: { 'a|b': {} } }, 'x.json', '-d', 'appl'), ['APPL_DB PORT a|b']);
  t.deepEqual(
    await dbOf({ localhost: { PORT: { a: {} } }, asic0: { PORT: { b: {} } } }, 'x.json', '-n', 'asic0'),
    ['asic0 CONFIG_DB PORT b'],
  );
});

test('a named row may be in any namespace of a multi-ASIC file, which is written back as one', async (t) => {
  const config = { localhost: { PORT: { a: {} } }, asic0: { PORT: { b: {} } } };
  t.like(await from(t, fileWith(t, config), 'dump', 'PORT', 'b'), { status: 0, stderr: '' });
  t.deepEqual(JSON.parse((await from(t, fileWith(t, config), 'dump', '-o', 'config')).stdout), config);
});

test('saved tuples come back as they were, and -d picks among them', async (t) => {
  const { stdout } = await from(t, bundleWith(t, BUNDLE).folder, '-d', 'all', '-n', 'all', 'dump');
  const path = fileWith(t, stdout);
  t.is((await from(t, path, 'dump')).stdout, stdout);
  t.deepEqual(places(await from(t, path, '-d', 'appl', 'dump')), ['APPL_DB PORT_TABLE Ethernet0']);
  t.deepEqual((await from(t, path, '-d', 'config', 'watch', '--markers')).ops, [
    'SET PORT|Ethernet0',
    'SYNCED',
  ]);
});

test('writers refuse --from, and so does an address', async (t) => {
  const path = fileWith(t, { PORT: { Ethernet0: { mtu: '1' } } });
  for (const args of [
    ['set', 'PORT', 'Ethernet0', 'mtu=2'],
    ['del', 'PORT', 'Ethernet0'],
    ['load', path],
    ['wait', 'PORT', '--for', 'exists'],
    ['pubsub', 'channels'],
  ])
    failsWith(t, await from(t, `${path}.unread`, ...args), 2, /cannot go with --from/);
  failsWith(t, await from(t, path, '-s', '/nonexistent/redis.sock', 'dump'), 2, /--from or -s, not both/);
});

test('the library opens files', async (t) => {
  const { tarball } = bundleWith(t, BUNDLE);
  const [state, all] = [
    await connect({ from: tarball, db: 'state' }),
    await open({ from: tarball, db: 'all' }),
  ];
  t.deepEqual(await new Table(state, 'PORT_TABLE').get('Ethernet0'), { state: 'ok' });
  t.deepEqual(
    (await new Table(all, {}).counts()).map(({ db }) => db),
    ['APPL_DB', 'CONFIG_DB', 'STATE_DB'],
  );
  await t.throwsAsync(new Table(state, 'PORT_TABLE').set('Ethernet0', { state: 'x' }), {
    message: /needs a server/,
  });
  await Promise.all([state.close(), all.close()]);
});

const tuple = (key, more = {}) =>
  `${JSON.stringify({ table: 'T', key, op: 'SET', fields: { f: '1' }, ...more })}\n`;

test("load takes a bundle's database, and a file goes to the database that it is named after", async (t) => {
  const server = await serverFor(t);
  const { folder, tarball } = bundleWith(t, BUNDLE);
  await run(t, server, ['load', `${folder}/dump/STATE_DB.json`]);
  await run(t, server, ['load', tarball]);
  await run(t, server, ['-d', '40', 'load', `${folder}/dump/APPL_DB.json`]);
  const keys = await Promise.all([0, 4, 6, 40].map(async (id) => (await server.db(id).keys('P*')).sort()));
  t.deepEqual(keys, [[], ['PORT|Ethernet0'], ['PORT_TABLE|Ethernet0'], ['PORT_TABLE:Ethernet0']]);
});

test('one -d never takes the databases of a dump into one', async (t) => {
  const server = await serverFor(t);
  const path = fileWith(t, tuple('a', { db: 'CONFIG_DB' }) + tuple('b', { db: 'STATE_DB' }));
  for (const args of [
    ['load', path],
    ['diff', path],
    ['diff', path, path],
  ])
    failsWith(
      t,
      await run(t, server, ['-d', 'appl', ...args]),
      2,
      /has no APPL_DB; it has CONFIG_DB, STATE_DB/,
    );
  t.is(await server.db().dbsize(), 0);
});

test('a failed request loads nothing, and a string loads as a string', async (t) => {
  const server = await serverFor(t, { 'T|kept': { f: '0' } });
  const input =
    tuple('kept', { op: 'DEL', error: 'SAI_STATUS_FAILURE' }) +
    tuple('', { type: 'string', fields: { value: '1' } });
  await run(t, server, ['load', '-'], { input });
  t.deepEqual([await server.db().hgetall('T|kept'), await server.db().get('T')], [{ f: '0' }, '1']);
});

test('--follow writes in input order across databases', async (t) => {
  const input = ['40', '41', '40'].map((db, n) => tuple(String(n), { db })).join('');
  const { tuples } = await run(t, await serverFor(t), ['load', '--follow', '-', '-o', 'jsonl'], { input });
  t.deepEqual(
    tuples.map(({ db, key }) => `${db} ${key}`),
    ['40 0', '41 1', '40 2'],
  );
});

for (const [fault, line, cause] of [
  ['bad JSON', `{"table":\n${tuple('after')}`, /invalid JSON/],
  ['Latin-1', Buffer.from(tuple('\xe9') + tuple('after'), 'latin1'), /not UTF-8/],
  ['a mask', tuple('b', { fields: { passkey: '****' } }) + tuple('after'), /is masked/],
  ['an unknown database', tuple('b', { db: 'NOPE' }) + tuple('after'), /unknown database/],
  ['a fragment', '{"incomplete":"the link dropped', /did not finish/],
]) {
  test(`--follow writes the good lines before ${fault}`, async (t) => {
    const server = await serverFor(t);
    const input = Buffer.concat([Buffer.from(tuple('a')), Buffer.from(line)]);
    const { status, stderr } = await run(t, server, ['load', '--follow', fileWith(t, input)]);
    t.regex(stderr, /: line [23]: /);
    t.regex(stderr, cause);
    t.deepEqual([status, await server.db().keys('*')], [2, ['T|a']]);
  });
}

test('one signal ends a load that waits on a FIFO, and a late writer is waited for', async (t) => {
  const server = await serverFor(t);
  const fifo = join(folderFor(t), 'fifo');
  execFileSync('mkfifo', [fifo]);
  const waiting = async () => {
    const load = start(t, server, ['load', fifo]);
    await load.until(() => execFileSync('ls', ['-l', `/proc/${load.child.pid}/fd`]).includes(fifo));
    return load;
  };
  t.is((await (await waiting()).stop('SIGTERM')).status, 143);
  const load = await waiting();
  execFileSync('tee', [fifo], { input: tuple('a') });
  t.deepEqual([(await load.done).status, await server.db().keys('*')], [0, ['T|a']]);
});

test('an archive reads as its folder does, whatever else it holds', async (t) => {
  const { folder, tarball } = bundleWith(t, {
    'log/swss.rec': recording('1 T:real|SET|f:1'),
    'etc/sonic/swss.rec': recording('2 T:stray|SET|f:1'),
    'etc/sonic/old/dump/APPL_DB.json': redisDump({ 'T:stray': { f: '1' } }),
  });
  for (const path of [folder, tarball])
    for (const command of ['watch', 'dump'])
      t.deepEqual((await run(t, undefined, ['--from', path, command])).ops, ['SET T|real']);
});

test('a FIFO in a bundle is refused, not waited for', async (t) => {
  const { folder } = bundleWith(t, { 'log/swss.rec': recording('1 T:k|SET|f:1') });
  execFileSync('mkfifo', [join(folder, 'log/swss.rec.1')]);
  const watch = await run(t, undefined, ['--from', folder, 'watch']);
  t.regex(watch.stderr, /swss.rec.1 is not a regular file/);
  t.deepEqual([watch.status, watch.ops], [2, ['SET T|k']]);
});

test('a bulk line is replayed piece by piece, in far less memory than its objects take', async (t) => {
  const line = `1 R|SAI_OBJECT_TYPE_ROUTE_ENTRY${'||k'.repeat(1_500_000)}`;
  const env = { NODE_OPTIONS: '--max-old-space-size=96' };
  const summary = await run(t, undefined, ['--from', fileWith(t, recording(line)), 'watch', '--summary'], {
    env,
  });
  t.like(summary.tuples, [{ dels: 1_500_000 }]);
});
