// `watch >> log`, started again after rows have gone.
import test from 'ava';
import fc from 'fast-check';
import { open, SubscriberStateTable, Table } from 'swssctl';
import { SEEDED } from '../support/arbitraries.js';
import { fileWith, replay, run } from '../support/cli.js';
import { serverFor } from '../support/server.js';

const ROWS = { 'PORT|a': { mtu: '1' }, 'PORT|b': { mtu: '2' }, 'VLAN|v': { vlanid: '3' } };
const listing = async (t, server, ...args) =>
  (await run(t, server, ['watch', '--timeout', '0', ...args])).stdout;
const dumped = (t, ...paths) => run(t, undefined, [...paths.flatMap((path) => ['--from', path]), 'dump']);

for (const markers of [[], ['--markers']]) {
  test(`a row that went between two runs is in no reading of the log ${markers}`, async (t) => {
    const server = await serverFor(t, ROWS);
    const first = await listing(t, server, ...markers);
    await server.db().del('PORT|b', 'VLAN|v');
    await server.db().hset('PORT|c', 'mtu', '4');
    const second = await listing(t, server, ...markers);
    const [log, now] = [fileWith(t, first + second), await server.snapshot()];
    for (const paths of [[log], [fileWith(t, second), fileWith(t, first)]]) {
      const { tuples, stderr } = await dumped(t, ...paths);
      t.deepEqual(replay(tuples), now);
      t.regex(stderr, /the watch started again at .*; rows that it no longer listed are left out/);
    }
    t.deepEqual(replay((await run(t, undefined, ['--from', log, 'watch'])).tuples), now);
    const target = await serverFor(t);
    await run(t, target, ['load', log]);
    t.deepEqual(await target.snapshot(), now);
    const then = await run(t, undefined, [
      '--from',
      log,
      'dump',
      '--until',
      JSON.parse(first.split('\n')[0]).time,
    ]);
    t.deepEqual([replay(then.tuples), then.stderr], [ROWS, '']);
  });
}

test('a narrower second run deletes nothing, since the other rows are only unknown', async (t) => {
  const server = await serverFor(t, ROWS);
  const log = fileWith(t, (await listing(t, server)) + (await listing(t, server, 'PORT', 'a')));
  t.deepEqual(Object.keys(replay((await dumped(t, log)).tuples)), ['PORT|a']);
  t.is((await run(t, undefined, ['diff', fileWith(t, await listing(t, server)), log])).stdout, '');
  for (const flag of ['--prune', '--exact'])
    t.is((await run(t, server, ['load', log, flag, '--yes'])).status, 0);
  t.deepEqual(await server.snapshot(), ROWS);
});

test('logs of different tables add up, and a table that is listed again after SYNCED does not', async (t) => {
  const server = await serverFor(t, ROWS);
  let text = (await listing(t, server, 'VLAN', '--markers')) + (await listing(t, server, 'PORT', '--markers'));
  t.deepEqual(replay((await dumped(t, fileWith(t, text))).tuples), ROWS);
  await server.db().rename('VLAN|v', 'VLAN|w');
  text += await listing(t, server, 'VLAN', '--markers');
  t.deepEqual(Object.keys(replay((await dumped(t, fileWith(t, text))).tuples)), ['VLAN|w']);
});

test('a listing of many batches has one time', async (t) => {
  const rows = Object.fromEntries(Array.from({ length: 5000 }, (_, n) => [`T|${n}`, { f: '1' }]));
  const { tuples } = await run(t, await serverFor(t, rows), ['watch', '--timeout', '0']);
  t.deepEqual([tuples.length, new Set(tuples.map(({ time }) => time)).size], [5000, 1]);
});

test('at the end of each run, the log has the rows of that run', async (t) => {
  const key = fc.constantFrom('a', 'b', 'c', 'd');
  const oneRun = fc.record({
    listed: fc
      .uniqueArray(key)
      .chain((keys) => fc.shuffledSubarray([...keys, 'kept'], { minLength: keys.length + 1 })),
    events: fc.array(fc.tuple(key, fc.boolean()), { maxLength: 3 }),
    eventsAt: fc.nat(5),
  });
  const property = fc.asyncProperty(fc.array(oneRun, { minLength: 1, maxLength: 4 }), async (runs) => {
    const timeAt = (n, seconds) => new Date(Date.UTC(2027, 0, 4, n, 0, seconds)).toISOString();
    const written = runs.map(({ listed, events, eventsAt }, n) => {
      const tuple = (name, isSet, cause) => ({
        time: timeAt(n, Number(cause === 'event')),
        db: 'CONFIG_DB',
        table: 'T',
        key: name,
        op: isSet ? 'SET' : 'DEL',
        fields: isSet ? { run: `${n}` } : {},
        cause,
      });
      // A row that changes amid the listing comes as an event instead.
      return listed
        .filter((name, i) => i < eventsAt || !events.some(([other]) => other === name))
        .map((name) => tuple(name, true, 'initial'))
        .toSpliced(eventsAt, 0, ...events.map(([name, isSet]) => tuple(name, isSet, 'event')));
    });
    const from = fileWith(
      t,
      written
        .flat()
        .map((tuple) => JSON.stringify(tuple))
        .join('\n'),
    );
    for (const [n, tuples] of written.entries()) {
      const databases = await open({ from, until: timeAt(n, 30) });
      const rows = [...(await new Table(databases, 'T').dump())].map(([name, fields]) => [`T|${name}`, fields]);
      t.deepEqual(Object.fromEntries(rows), replay(tuples));
      await databases.close();
    }
    const databases = await open({ from });
    const replayed = [];
    for await (const tuple of new SubscriberStateTable(databases, 'T')) replayed.push(tuple);
    t.deepEqual(replay(replayed), replay(written.at(-1)));
    await databases.close();
  });
  await fc.assert(property, { ...SEEDED, numRuns: 200 });
});
