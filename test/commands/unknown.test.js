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
  t.regex((await run(t, undefined, ['--from', rotated, 'dump'])).stderr, /rows may be missing/);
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

test('a database that a filter left empty loses only the field, and `all` looks at it', async (t) => {
  for (const field of ['fec', 'fec,mtu']) {
    const server = await serverFor(t, PORTS);
    await server.db(0).hset('PORT_TABLE:a', 'up', '1');
    const before = await saved(t, server, `-d all dump --field ${field}`);
    await server.db(0).hset('PORT_TABLE:a', 'fec', 'rs');
    const live = await run(t, server, ['-d', 'all', 'diff', before, '--field', field]);
    t.deepEqual([live.status, live.tuples.map(({ fields }) => fields)], [1, [{ fec: 'rs' }]]);
    await shell(t, server, `swssctl -d all dump | swssctl diff - ${before} --field ${field} | swssctl load -`)
      .done;
    t.deepEqual([await server.db(0).hgetall('PORT_TABLE:a'), await server.snapshot()], [{ up: '1' }, PORTS]);
  }
});

test('`all` names the databases with rows that a bundle says nothing about', async (t) => {
  const server = await serverFor(t, PORTS);
  await server.db(6).hset('T|k', 'f', '1');
  const { folder } = bundleWith(t, { 'dump/CONFIG_DB.json': redisDump(PORTS) });
  const { stdout, stderr } = await run(t, server, ['-d', 'all', 'diff', folder]);
  t.deepEqual(
    [stdout, stderr],
    ['', 'swssctl: STATE_DB was not compared, because one side says nothing about it\n'],
  );
});

test('a filtered log of changes takes no field from a row that it never saw', async (t) => {
  const server = await serverFor(t, PORTS);
  const watch = await watching(t, server, ['--field', 'mtu', '--no-initial']);
  await server.db().hset('PORT|a', 'mtu', '1');
  await watch.until(({ lines }) => lines.length === 2);
  const [log, now] = [fileWith(t, (await watch.stop()).stdout), await saved(t, server, 'dump')];
  const { stdout, stderr } = await run(t, undefined, ['diff', now, log, '--field', 'mtu']);
  t.is(stdout, '');
  t.regex(stderr, /1 row could not be compared/);
});

test('--exact refuses an input that has no rows for one of its databases', async (t) => {
  const server = await serverFor(t, PORTS);
  await server.db(6).hset('T|k', 'f', '1');
  const { stdout } = await run(t, server, ['dump']);
  const input = fileWith(t, `${stdout}{"db":"STATE_DB","table":"T","key":"other","op":"DEL"}\n`);
  failsWith(t, await run(t, server, ['load', input, '--exact', '--yes']), 2, /no rows for STATE_DB/);
  t.is(await server.db(6).dbsize(), 1);
});

test('what an input skips is not deleted for being absent', async (t) => {
  const rows = { ...PORTS, 'lower|k': { f: '1' } };
  const server = await serverFor(t, rows);
  const { tuples, stdout } = await run(t, server, ['dump']);
  const noted = tuples.map((tuple) => JSON.stringify(tuple.key === 'b' ? { ...tuple, error: 'mine' } : tuple));
  const config = { PORT: { a: PORTS['PORT|a'], b: PORTS['PORT|b'] }, lower: { k: { f: '1' } } };
  for (const input of [fileWith(t, noted.join('\n')), fileWith(t, config)]) {
    t.is((await run(t, server, ['load', input, '--exact', '--yes'])).status, 0);
    t.deepEqual(await server.snapshot(), rows);
    const difference = await run(t, undefined, ['diff', fileWith(t, stdout), input]);
    t.is(difference.stdout, '');
    t.regex(difference.stderr, /skipped 1 /);
  }
});

test("a bundle's dump is known as one however its path is written", async (t) => {
  const server = await serverFor(t, { ...PORTS, 'SNMP_COMMUNITY|public': { TYPE: 'RO' } });
  const cwd = `${bundleWith(t, { 'dump/CONFIG_DB.json': redisDump(PORTS) }).folder}/dump`;
  t.is((await run(t, server, 'load CONFIG_DB.json --exact --yes'.split(' '), { cwd })).status, 0);
  t.is(await server.db().dbsize(), 3);
});

test('a mask stops only the load that selects its row, and keeps the communities unknown', async (t) => {
  const server = await serverFor(t, { ...PORTS, ...SECRETS });
  const redacted = await saved(t, server, 'dump --redact');
  const scrubbedCopy = await saved(t, server, 'dump --redact --exclude SNMP_COMMUNITY');
  const load = (path, line) => run(t, server, ['load', path, '--yes', ...line.split(' ')]);
  for (const [path, line] of [
    [redacted, '--exact --table PORT'],
    [redacted, '--follow --table PORT'],
    [scrubbedCopy, '--exact --exclude TACPLUS'],
  ]) {
    await server.db().hset('PORT|a', 'mtu', '1');
    t.is((await load(path, line)).status, 0);
    t.deepEqual(await server.snapshot(), { ...PORTS, ...SECRETS });
  }
  t.is((await load(redacted, '--exact --match SNMP_COMMUNITY|pub*')).status, 0);
  failsWith(t, await load(redacted, '--table TACPLUS'), 2, /passkey .* is masked/);
  t.deepEqual(await server.snapshot(), { ...PORTS, ...SECRETS });
});

test('a load that selects none of its rows says so', async (t) => {
  const server = await serverFor(t, PORTS);
  const { stderr } = await run(t, server, ['load', await saved(t, server, 'dump'), '--table', 'port']);
  t.regex(stderr, /no row of the input is selected; did you mean 'PORT'\?/);
});
