// What a side does not know is neither absent nor true, so it gives no deletion and no value.
import test from 'ava';
import { failsWith, fileWith, run, shell, watching } from '../support/cli.js';
import { bundleWith, recording, redisDump } from '../support/files.js';
import { serverFor } from '../support/server.js';

const PORTS = { 'PORT|a': { mtu: '9100', speed: '1' }, 'PORT|b': { mtu: '1500', speed: '1' } };
const saved = async (t, server, line) => fileWith(t, (await run(t, server, line.split(' '))).stdout);

test('an empty filtered side removes only its field', async (t) => {
  const server = await serverFor(t, PORTS);
  const before = await saved(t, server, 'dump --field fec');
  await server.db().hset('PORT|a', 'fec', 'rs');
  await shell(t, server, `swssctl dump | swssctl diff - ${before} --field fec | swssctl load -`).done;
  t.deepEqual(await server.snapshot(), PORTS);
});

test('a field that came is found beside a side that ignored another', async (t) => {
  const server = await serverFor(t, PORTS);
  const before = await saved(t, server, 'dump --ignore-field mtu');
  await server.db().hset('PORT|a', 'fec', 'rs', 'mtu', '1');
  t.is((await run(t, server, ['diff', before, '--ignore-field', 'mtu'])).status, 1);
  await shell(t, server, `swssctl dump | swssctl diff - ${before} --ignore-field mtu | swssctl load -`).done;
  t.deepEqual(await server.snapshot(), { ...PORTS, 'PORT|a': { mtu: '1', speed: '1' } });
});

test('a patch replaces no table or row that a filter may have left out', async (t) => {
  const server = await serverFor(t, { ...PORTS, 'VLAN|Vlan10': { vlanid: '10' } });
  const filtered = await saved(t, server, 'dump --field mtu');
  await server.db().hset('VLAN|Vlan10', 'mtu', '9000');
  t.deepEqual(JSON.parse((await run(t, server, ['diff', filtered, '--field', 'mtu', '-o', 'patch'])).stdout), [
    { op: 'add', path: '/VLAN/Vlan10/mtu', value: '9000' },
  ]);
});

const SECRETS = {
  'TACPLUS|global': { passkey: 'real', timeout: '5' },
  'SNMP_COMMUNITY|public': { TYPE: 'RO' },
};
const scrubbed = (t) =>
  bundleWith(t, { 'dump/CONFIG_DB.json': redisDump({ 'TACPLUS|global': { passkey: '****', timeout: '9' } }) })
    .tarball;

test("a bundle's masks are no values, and its communities are not absent", async (t) => {
  const server = await serverFor(t, SECRETS);
  const now = await saved(t, server, 'dump -o config');
  const patch = await run(t, undefined, ['diff', now, scrubbed(t), '-o', 'patch']);
  t.deepEqual(JSON.parse(patch.stdout), [{ op: 'replace', path: '/TACPLUS/global/timeout', value: '9' }]);
  t.regex(patch.stderr, /2 rows could not be compared/);
  await shell(t, server, `swssctl diff ${now} ${scrubbed(t)} | swssctl load -`).done;
  t.deepEqual(await server.snapshot(), { ...SECRETS, 'TACPLUS|global': { passkey: 'real', timeout: '9' } });
});

test('a redacted dump does not differ from its switch', async (t) => {
  const server = await serverFor(t, SECRETS);
  t.like(await run(t, server, ['diff', await saved(t, server, 'dump --redact')]), { status: 0, stdout: '' });
});

test('a bundle restores without deleting the communities that it drops', async (t) => {
  const server = await serverFor(t, { ...PORTS, 'SNMP_COMMUNITY|public': { TYPE: 'RO' } });
  const { tarball } = bundleWith(t, { 'dump/CONFIG_DB.json': redisDump({ 'PORT|a': PORTS['PORT|a'] }) });
  await run(t, server, ['load', tarball, '--exact', '--yes']);
  t.deepEqual((await server.db().keys('*')).sort(), ['PORT|a', 'SNMP_COMMUNITY|public']);
});

test('a log that has lost its first listing does not know the rows that stood still', async (t) => {
  const server = await serverFor(t, PORTS);
  const watch = await watching(t, server);
  const listing = watch.stdout;
  await server.db().hset('PORT|a', 'mtu', '1');
  await watch.sees('"mtu":"1"');
  const [older, rotated] = [listing, watch.stdout.slice(listing.length)].map((text) => fileWith(t, text));
  const now = await saved(t, server, 'dump');
  t.like(await run(t, undefined, ['diff', now, rotated]), { status: 0, stdout: '' });
  t.regex((await run(t, undefined, ['--from', rotated, 'dump'])).stderr, /only the rows that changed/);
  t.like(await run(t, undefined, ['--from', rotated, '--from', older, 'dump']), {
    stderr: '',
    lines: { length: 2 },
  });
  for (const flag of ['--prune', '--exact'])
    failsWith(t, await run(t, server, ['load', rotated, flag, '--yes']), 2, /holds changes/);
});

for (const flag of ['--prune', '--exact']) {
  test(`${flag} needs an input that shows that it is whole`, async (t) => {
    const tuples = await saved(t, await serverFor(t, { 'PORT|a': PORTS['PORT|a'] }), 'dump');
    for (const [feed, status] of [
      [`cat ${tuples} | swssctl load -`, 2],
      [`swssctl load <(cat ${tuples})`, 2],
      [`jq -s . ${tuples} | head -c -3 | swssctl load -`, 2],
      [`swssctl load ${tuples}`, 0],
      [`swssctl load - < ${tuples}`, 0],
      [`jq -s . ${tuples} | swssctl load -`, 0],
      [`swssctl --from ${tuples} dump -o config | swssctl load -`, 0],
    ]) {
      const server = await serverFor(t, PORTS);
      const loaded = await shell(t, server, `${feed} ${flag} --yes`).done;
      t.deepEqual([loaded.status, await server.db().dbsize()], [status, status ? 2 : 1], feed);
    }
  });
}

test('--exact restores a dump: later tables and fields go, and strings stay', async (t) => {
  for (const format of ['jsonl', 'config', 'redis-dump']) {
    const server = await serverFor(t, PORTS);
    const before = await saved(t, server, `dump -o ${format}`);
    await server
      .db()
      .multi()
      .hset('PORT|a', 'fec', 'rs')
      .del('PORT|b')
      .hset('NEW|k', 'f', 1)
      .set('READY', 1)
      .exec();
    failsWith(t, await run(t, server, ['load', before, '--exact']), 2, /would delete 1 row.*--yes/);
    t.is((await run(t, server, ['load', before, '--exact', '--yes'])).status, 0);
    t.deepEqual([await server.snapshot(), await server.db().get('READY')], [PORTS, '1']);
  }
});

test('--exact refuses an input that is empty or partial', async (t) => {
  const server = await serverFor(t, PORTS);
  for (const [path, cause] of [
    [fileWith(t, ''), /has no rows/],
    [fileWith(t, {}), /has no rows/],
    ['/dev/null', /has no rows|not a regular file/],
    [await saved(t, server, 'dump --field mtu'), /partial/],
    [fileWith(t, recording('1 PORT|a|SET|mtu:1')), /holds changes/],
  ])
    failsWith(t, await run(t, server, ['load', path, '--exact', '--yes']), 2, cause);
  t.deepEqual(await server.snapshot(), PORTS);
});

test("load's selection narrows what is written and what is deleted", async (t) => {
  const [old, input] = [{ f: 'old' }, fileWith(t, { T: { a: { f: 'new' } }, U: { a: { f: 'new' } } })];
  for (const [line, left] of [
    ['--exact --table T', 'T|a=new U|a=old U|b=old V|b=old'],
    ['--exact --exclude T', 'T|a=old T|b=old U|a=new'],
    ['--exact --match T|b', 'T|a=old U|a=old U|b=old V|b=old'],
    ['--prune --table U,V', 'T|a=old T|b=old U|a=new V|b=old'],
    ['--match U|*', 'T|a=old T|b=old U|a=new U|b=old V|b=old'],
  ]) {
    const server = await serverFor(t, { 'T|a': old, 'T|b': old, 'U|a': old, 'U|b': old, 'V|b': old });
    await run(t, server, ['load', input, '--yes', ...line.split(' ')]);
    const rows = Object.entries(await server.snapshot()).map(([key, { f }]) => `${key}=${f}`);
    t.is(rows.sort().join(' '), left, line);
  }
});

test('a tuple with "error" is skipped, and counted', async (t) => {
  const input = JSON.stringify({ table: 'T', key: 'k', op: 'SET', fields: { f: '1' }, error: 'mine' });
  for (const follow of [[], ['--follow']]) {
    const server = await serverFor(t);
    t.regex((await run(t, server, ['load', '-', ...follow], { input })).stderr, /skipped 1 tuple with "error"/);
    t.deepEqual(await server.snapshot(), {});
  }
});
