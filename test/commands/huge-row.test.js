// Many small merges into one row cost what they send, and not what the row holds.
import test from 'ava';
import { open, SubscriberStateTable, where } from 'swssctl';
import { fileWith, run } from '../support/cli.js';
import { recording } from '../support/files.js';
import { serverFor } from '../support/server.js';

const fieldsOf = (count, name) => Object.fromEntries(Array.from({ length: count }, (_, n) => [name + n, '1']));
const [STORED, ADDED] = [fieldsOf(3000, 'f'), fieldsOf(1000, 'g')];
const MERGES = Object.keys(ADDED).map((name) => `2 T:k|SET|${name}:1`);
const RECORDING = recording('0 recording started', `1 T:k|SET|${Object.keys(STORED).join(':1|')}:1`, ...MERGES);

test('a follower reads the row once for many merges, and sends many in a step', async (t) => {
  const server = await serverFor(t);
  const { status, lines } = await run(t, server, ['load', '--follow', fileWith(t, RECORDING), '-o', 'tsv']);
  const calls = await server.calls();
  t.deepEqual([status, lines.length, await server.db(0).hgetall('T:k')], [0, 4000, { ...STORED, ...ADDED }]);
  t.true(calls.eval + (calls.hscan ?? 0) < 100);
});

test('with --since, a follower still writes what the row had before', async (t) => {
  const server = await serverFor(t);
  await run(t, server, ['load', '--follow', fileWith(t, RECORDING), '--since', '2027-01-04 11:40:02']);
  t.deepEqual(await server.db(0).hgetall('T:k'), { ...STORED, ...ADDED });
});

test('a followed dry run shows what the write does, across its batches', async (t) => {
  const server = await serverFor(t, { 'T|k': { ...STORED, 'list@': 'a,b' } });
  const tuple = (key, fields, partial) => JSON.stringify({ table: 'T', key, op: 'SET', fields, partial });
  const merges = [{ f1: '2' }, { f1: '2' }, { f2: null }, { f2: null }, { list: 'c' }, { f2: '3' }];
  const lines = [
    tuple('again', { f: '1' }),
    ...merges.map((fields) => tuple('k', fields, true)),
    ...Array.from({ length: 25_000 }, (_, n) => tuple(`${n}`, { f: '1' })),
    tuple('again', { f: '2' }),
    tuple('k', { f1: '2' }),
  ];
  const args = ['load', '--follow', fileWith(t, lines.join('\n')), '-o', 'jsonl'];
  const foreseen = await run(t, server, [...args, '--dry-run']);
  const done = await run(t, server, args);
  t.regex(done.stderr, /25,001 created, 6 changed, 0 deleted, 2 unchanged/);
  for (const part of [(all) => all.slice(0, 6), (all) => all.slice(-2)])
    t.deepEqual(part(foreseen.tuples), part(done.tuples));
});

test('a replay hands out few huge rows at a time, and none to a reader that only counts', async (t) => {
  const sizesOf = async (options) => {
    const databases = await open({ from: fileWith(t, RECORDING) });
    t.teardown(() => databases.close());
    const sizes = [];
    for await (const items of new SubscriberStateTable(databases, 'T', options).changes())
      sizes.push(items.reduce((sum, { row }) => sum + (row?.length ?? 0) / 2, 0));
    return sizes;
  };
  t.true(Math.max(...(await sizesOf({}))) < 60_000);
  for (const stages of [[], [where('f1=1')]])
    t.true((await sizesOf({ countsOnly: true, stages })).reduce((a, b) => a + b) <= 5000);
  const summary = async (...args) =>
    (await run(t, undefined, ['--from', fileWith(t, RECORDING), 'watch', '--summary', ...args])).tuples[0].sets;
  const filters = [
    [],
    ['--where', 'f1=1'],
    ['--where', 'g99=1'],
    ['--where', 'g99!=1'],
    ['--field', 'g9*'],
    ['--ignore-field', 'g9*'],
    ['--mentions', '1'],
  ];
  t.deepEqual(
    await Promise.all(filters.map((args) => summary(...args))),
    [1001, 1001, 901, 101, 111, 890, 1001],
  );
  const { tuples } = await run(t, undefined, [
    '--from',
    fileWith(t, RECORDING),
    'watch',
    '--field',
    'f1,g999',
    '--where',
    'f2=1',
  ]);
  t.deepEqual(
    tuples.map(({ fields }) => fields),
    [{ f1: '1' }, { f1: '1', g999: '1' }],
  );
});
