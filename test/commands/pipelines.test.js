// Pipelines as an operator types them. None may change more than it names.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { failsWith, fileWith, folderFor, onTerminal, run, shell, start } from '../support/cli.js';
import { linkTo } from '../support/link.js';
import { fill, seed, serverFor, until } from '../support/server.js';

const PORTS = { 'PORT|Ethernet0': { mtu: '9100', fec: 'rs' }, 'PORT|Ethernet4': { fec: 'none' } };
const tuple = (key, fields, extra = {}) =>
  `${JSON.stringify({ table: 'T', key, op: fields ? 'SET' : 'DEL', fields, ...extra })}\n`;
const many = (count, make) => Array.from({ length: count }, (_, n) => make(n)).join('');

test('filtered tuples are partial, and load merges them', async (t) => {
  for (const flags of ['', '--follow', '--replace']) {
    const server = await serverFor(t, PORTS);
    await shell(
      t,
      server,
      `swssctl dump PORT --field mtu | jq -c '.fields.mtu="1500"' | swssctl load ${flags} -`,
    ).done;
    t.deepEqual(await server.snapshot(), { ...PORTS, 'PORT|Ethernet0': { mtu: '1500', fec: 'rs' } }, flags);
  }
});

test('a partial tuple removes only what was in prev, and never prunes', async (t) => {
  const server = await serverFor(t, {
    'T|a': { gone: '1', 'list@': 'x', kept: '1', other: '1' },
    'T|b': { f: '1' },
  });
  const input = tuple('a', { kept: '2' }, { partial: true, prev: { gone: '1', kept: '1', list: ['x'] } });
  failsWith(t, await run(t, server, ['load', fileWith(t, input), '--prune', '--yes']), 2, /partial.*--prune/);
  await run(t, server, ['load', '-'], { input });
  t.deepEqual(await server.snapshot(), { 'T|a': { kept: '2', other: '1' }, 'T|b': { f: '1' } });
});

for (const format of ['jsonl', 'config', 'redis-dump']) {
  test(`a ${format} dump whose link drops ends in a fragment, which load and diff refuse`, async (t) => {
    const server = await serverFor(t);
    await fill(server, 'T|', 20_000);
    const link = await linkTo(t, server, { bitsPerSecond: 2e6, window: 4096 });
    const dump = start(t, link, ['dump', '-o', format]);
    await until(() => link.bytesDown > 150_000);
    link.cut();
    t.is((await dump.done).status, 3);
    t.false(dump.stdout.endsWith('\n'));
    if (format === 'jsonl') t.true(dump.tuples.every(({ op }) => op === 'SET'));
    for (const args of [
      ['load', '--prune', '--yes', '-'],
      ['diff', '-'],
    ])
      failsWith(t, await run(t, server, args, { input: dump.stdout }), 2, /did not finish/);
    t.regex(dump.stderr, /connection.* was lost/);
    t.is(await server.db().dbsize(), 20_000);
  });

  test(`a ${format} dump that fails before its first row is no empty dump`, async (t) => {
    const { stdout, stderr, lines } = await run(t, undefined, ['dump', '-o', format]);
    t.regex(stderr, /no such socket/);
    t.deepEqual(lines, []);
    failsWith(t, await run(t, await serverFor(t), ['load', '-'], { input: stdout }), 2, /did not finish/);
  });
}

for (const signal of ['SIGINT', 'SIGKILL']) {
  test(`a dump that gets ${signal} does not pass for a whole one`, async (t) => {
    const server = await serverFor(t);
    await fill(server, 'T|', 20_000);
    const dump = start(t, await linkTo(t, server, { bitsPerSecond: 1e6, window: 4096 }), ['dump']);
    await dump.sees('SET');
    await dump.stop(signal);
    t.is((await run(t, server, ['load', '--prune', '--yes', '-'], { input: dump.stdout })).status, 2);
    t.is(await server.db().dbsize(), 20_000);
  });
}

test('a load that deletes more than 10 rows needs confirming, but not a stream or an swssconfig list', async (t) => {
  const server = await serverFor(t);
  await fill(server, 'T|', 11);
  await fill(server, 'T:', 11, { id: 0 });
  const deletions = (count) => many(count, (n) => tuple(String(n)));
  const undo = await shell(t, server, `swssctl dump | swssctl diff - ${fileWith(t, '{}')} | swssctl load -`)
    .done;
  t.regex(undo.stderr, /would delete 11 rows.*--yes/);
  failsWith(t, await run(t, server, ['load', '-'], { input: '{"T":null}' }), 2, /would delete 11 rows/);
  t.is(await server.db().dbsize(), 11);
  t.is((await run(t, server, ['load', '-'], { input: deletions(10) + tuple('absent') })).status, 0);
  await fill(server, 'T|', 11);
  t.is((await run(t, server, ['load', '--follow', '-'], { input: deletions(11) })).status, 0);
  await run(t, server, [
    'load',
    fileWith(
      t,
      Array.from({ length: 11 }, (_, n) => ({ [`T:${n}`]: {}, OP: 'DEL' })),
    ),
  ]);
  t.deepEqual([await server.db().dbsize(), await server.db(0).dbsize()], [0, 0]);
});

test('with its input in a pipe, load asks on the terminal', async (t) => {
  const server = await serverFor(t);
  await fill(server, 'T|', 12);
  for (const [answer, left] of [
    ['n\n', 12],
    ['y\n', 0],
  ]) {
    const terminal = onTerminal(t, server, `echo '{"T":null}' | swssctl load -`);
    await terminal.sees('Delete 12 rows from CONFIG_DB');
    terminal.type(answer);
    await terminal.done;
    t.is(await server.db().dbsize(), left);
  }
});

test('two loads at once over a slow link never mix', async (t) => {
  const server = await serverFor(t);
  const link = await linkTo(t, server, { roundTripMs: 300 });
  const files = ['1', '2'].map((f) => fileWith(t, tuple('a', { f }) + tuple('b', { f })));
  // Each file finds one of its rows already right.
  await seed(server, { 'T|a': { f: '1' }, 'T|b': { f: '2' } });
  const loads = await Promise.all(files.map((file) => run(t, link, ['load', file, '-o', 'jsonl'])));
  const rows = await server.snapshot();
  t.deepEqual(rows['T|a'], rows['T|b']);
  t.deepEqual(loads.map(({ lines }) => lines.length).sort(), [1, 2]);
});

test('--follow writes every line before a key of another type, and none after it', async (t) => {
  const server = await serverFor(t);
  await server.db().set('T|2500', 'text');
  const link = await linkTo(t, server, { roundTripMs: 20 });
  const { status, stderr } = await run(t, link, [
    'load',
    '--follow',
    fileWith(
      t,
      many(4000, (n) => tuple(String(n), { f: 'v' })),
    ),
  ]);
  t.is(status, 2);
  t.regex(stderr, /2,500 created[^]*'T\|2500' in CONFIG_DB is a Redis string.*earlier tuples were written/);
  t.is(await server.db().dbsize(), 2501);
});

test('a closed pipe does not stop a write', async (t) => {
  const cwd = folderFor(t);
  writeFileSync(
    join(cwd, 'big'),
    many(30_000, (n) => tuple(String(n), { f: 'v' })),
  );
  for (const flag of ['--follow', '']) {
    const server = await serverFor(t);
    const { status } = await shell(t, server, `set -o pipefail; swssctl load ${flag} big -o jsonl | head -1`, {
      cwd,
    }).done;
    t.deepEqual([status, await server.db().dbsize()], [0, 30_000]);
  }
});

test('--replace takes the expiry of a redis-dump, none included, and a merge keeps the old one', async (t) => {
  const server = await serverFor(t, { 'T|same': { f: '1' }, 'T|other': { f: '0' }, 'T|gains': { f: '1' } });
  const entry = (ttl) => ({ type: 'hash', value: { f: '1' }, ttl });
  const file = fileWith(t, { 'T|same': entry(-0.001), 'T|other': entry(-0.001), 'T|gains': entry(500) });
  const expires = () =>
    Promise.all(['same', 'other', 'gains'].map(async (key) => (await server.db().ttl(`T|${key}`)) > 0));
  for (const key of ['T|same', 'T|other']) await server.db().expire(key, 100);
  await run(t, server, ['load', file]);
  t.deepEqual(await expires(), [true, true, true]);
  t.is((await run(t, server, ['load', file, '--replace', '--dry-run'])).lines.length, 2);
  await run(t, server, ['load', file, '--replace']);
  t.deepEqual(await expires(), [false, false, true]);
});

test('a string that was dumped is loaded as a string, and never over a row', async (t) => {
  const [source, target] = [await serverFor(t), await serverFor(t)];
  await source.db().set('CONFIG_DB_INITIALIZED', '1');
  const { stdout: input } = await run(t, source, ['dump', 'CONFIG_DB_INITIALIZED']);
  await run(t, target, ['load', '-'], { input });
  t.is(await target.db().get('CONFIG_DB_INITIALIZED'), '1');
  await target.db().multi().del('CONFIG_DB_INITIALIZED').hset('CONFIG_DB_INITIALIZED', 'f', 1).exec();
  failsWith(t, await run(t, target, ['load', '-'], { input }), 2, /is a row/);
});

test('a dump or a diff with a bad option does not pass for an empty one', async (t) => {
  const server = await serverFor(t);
  for (const line of ['dump --bogus', 'dump --where mtu', '-o yaml dump', 'dump -o patch', 'diff --bogus']) {
    const { status, stderr } = await shell(t, server, `swssctl ${line} 2>/dev/null | swssctl load -`).done;
    t.is(status, 2, line);
    t.regex(stderr, /did not finish/);
  }
  for (const line of ['dump --value mtu --bogus', '-o keys dump --bogus', 'set --bogus'])
    t.is((await run(t, server, line.split(' '))).stdout, '', line);
});

test('a failed dump leaves nothing that a script could take for data', async (t) => {
  const server = await serverFor(t, { 'PORT|Ethernet0': { mtu: '9100' } });
  await seed(server, { 'PORT_TABLE:Ethernet0': { mtu: '9100' } }, 0);
  for (const format of ['--value mtu', '-o keys', '-o tsv', '-o pretty'])
    t.like(await run(t, server, `dump PORT --where a==b ${format}`.split(' ')), { status: 2, stdout: '' });
  const { status, stdout } = await run(t, server, ['dump', 'PORT_TABLE', 'Ethernet0']);
  t.deepEqual([status, stdout], [2, '{"incomplete":"...']);
});
