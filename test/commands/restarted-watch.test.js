// `watch >> log`, started again after rows have gone.
import { appendFileSync, readFileSync } from 'node:fs';
import test from 'ava';
import fc from 'fast-check';
import { open, SubscriberStateTable, Table } from 'swssctl';
import { SEEDED } from '../support/arbitraries.js';
import { failsWith, fileWith, replay, run, shell } from '../support/cli.js';
import { linkTo } from '../support/link.js';
import { serverFor } from '../support/server.js';

const ROWS = { 'PORT|a': { mtu: '1' }, 'PORT|b': { mtu: '2' }, 'VLAN|v': { vlanid: '3' } };
const MANY_ROWS = Object.fromEntries(
  Array.from({ length: 20_000 }, (_, n) => [`T|${n}`, { f: 'x'.repeat(100) }]),
);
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

test('a watch that appends marks its start, so no earlier row need be listed again', async (t) => {
  for (const now of [{}, { 'PORT|c': { mtu: '4' } }, { 'ACL|x': { f: '1' } }]) {
    const [server, log] = [await serverFor(t, ROWS), fileWith(t, '')];
    const append = () => shell(t, server, `swssctl watch --timeout 0 >> ${log}`).done;
    await append();
    t.false(readFileSync(log, 'utf8').includes('GAP'));
    await server.db().flushdb();
    for (const [redisKey, fields] of Object.entries(now)) await server.db().hset(redisKey, fields);
    await append();
    t.regex(
      readFileSync(log, 'utf8').split('\n')[3],
      /^\{"time":"[^"]+","db":"CONFIG_DB","op":"GAP","tables":\["\*"\],"start":true\}$/,
    );
    t.deepEqual(replay((await dumped(t, log)).tuples), now);
    const target = await serverFor(t);
    await run(t, target, ['load', log]);
    t.deepEqual(await target.snapshot(), now);
  }
});

const appended = (t, server, log, args = '') =>
  shell(t, server, `swssctl watch --timeout 0 ${args} >> ${log}`).done;

test('a start concerns only the database and the tables of its watch', async (t) => {
  const [server, log] = [await serverFor(t, ROWS), fileWith(t, '')];
  await server.db(6).hset('PORT|state', 'f', '1');
  for (const args of ['-d state PORT', 'VLAN', 'PORT']) await appended(t, server, log, args);
  await server.db().del('PORT|b');
  await appended(t, server, log, "'PO*'");
  t.deepEqual((await dumped(t, log)).ops.sort(), ['SET PORT|a', 'SET PORT|state', 'SET VLAN|v']);
});

test('what happened while the watch was down is replayed as changes', async (t) => {
  const [server, log] = [await serverFor(t, ROWS), fileWith(t, '')];
  await appended(t, server, log);
  await server.db().multi().del('VLAN|v').hset('PORT|b', 'mtu', '5').hset('ACL|new', 'f', '1').exec();
  await appended(t, server, log);
  const { tuples } = await run(t, undefined, ['--from', log, 'watch', '--no-initial']);
  t.deepEqual(
    tuples.map(({ key, op, prev, cause }) => [key, op, prev, cause]).sort(([a], [b]) => a.localeCompare(b)),
    [
      ['b', 'SET', { mtu: '2' }, 'resync'],
      ['new', 'SET', undefined, 'resync'],
      ['v', 'DEL', { vlanid: '3' }, 'resync'],
    ],
  );
});

test('another filter, or another numbering of masks, is no change, and leaves no stale field', async (t) => {
  const rows = { 'PORT|a': { mtu: '1', fec: 'rs' }, 'SNMP_COMMUNITY|x': { mtu: '1' } };
  const [server, log] = [await serverFor(t, rows), fileWith(t, '')];
  await appended(t, server, log, '--field mtu,fec --redact');
  await server
    .db()
    .multi()
    .hdel('PORT|a', 'fec')
    .del('SNMP_COMMUNITY|x')
    .hset('SNMP_COMMUNITY|y', 'mtu', '2')
    .exec();
  await appended(t, server, log, '--field mtu --redact');
  t.deepEqual((await run(t, undefined, ['--from', log, 'watch', '--no-initial'])).ops, []);
  t.deepEqual(replay((await dumped(t, log)).tuples)['PORT|a'], { mtu: '1' });
  const target = await serverFor(t);
  await run(t, target, ['load', log, '--table', 'PORT']);
  t.deepEqual(await target.snapshot(), { 'PORT|a': { mtu: '1' } });
});

test('a tuple that a crash has cut anywhere does not spoil the runs after it', async (t) => {
  const server = await serverFor(t, ROWS);
  const [first, line] = [await listing(t, server), (await listing(t, server, 'PORT', 'a')).trimEnd()];
  for (const rest of [
    '{',
    line.slice(0, 20),
    line.slice(0, line.indexOf('{', 1)),
    line.slice(0, -1),
    `${line.slice(0, 50)}\0\0`,
  ]) {
    const log = fileWith(t, first + rest);
    await appended(t, server, log);
    const { tuples, stderr } = await dumped(t, log);
    t.deepEqual(replay(tuples), ROWS);
    t.regex(stderr, /line 4: skipped a tuple that was cut short/);
    appendFileSync(log, `${rest}\n`);
    t.is((await dumped(t, log)).status, 2);
  }
});

test('a watch that ends amid its listing says so, and its log deletes nothing until a later run is whole', async (t) => {
  const [server, log] = [await serverFor(t, MANY_ROWS), fileWith(t, '')];
  const link = await linkTo(t, server, { bitsPerSecond: 1e6 });
  const watch = shell(t, link, `exec swssctl watch > ${log}`);
  await watch.until(() => readFileSync(log).length > 0);
  t.regex((await watch.stop('SIGTERM')).stderr, /ended amid its first listing/);
  failsWith(t, await run(t, server, ['load', log, '--exact', '--yes']), 2, /not all the rows/);
  t.regex((await dumped(t, log)).stderr, /lacks all or part of the first listing/);
  t.is((await run(t, undefined, ['diff', fileWith(t, await listing(t, server)), log])).stdout, '');
  t.is((await appended(t, server, log)).stderr, '');
  t.is((await run(t, server, ['load', log, '--exact', '--yes'])).status, 0);
  t.is(await server.db().dbsize(), 20_000);
});

test('a watch that ends before its first row does not pass for an empty database', async (t) => {
  const [server, log] = [await serverFor(t, MANY_ROWS), fileWith(t, '')];
  const link = await linkTo(t, server, { bitsPerSecond: 1e6 });
  const watch = shell(t, link, `exec swssctl watch --where f=y > ${log}`);
  await watch.until(() => link.bytesDown > 20_000);
  t.regex((await watch.stop('SIGTERM')).stderr, /ended amid its first listing/);
  t.is((await run(t, undefined, ['diff', fileWith(t, ROWS), log])).status, 2);
});

test('a replay closes the first listing before a start, and shows only the starts of its databases', async (t) => {
  const [server, log] = [await serverFor(t, ROWS), fileWith(t, '')];
  for (const args of ['VLAN', '-d config,state VLAN']) await appended(t, server, log, args);
  const { ops } = await run(t, undefined, ['--from', log, '-d', 'config', 'watch', '--markers']);
  t.deepEqual(ops, ['SET VLAN|v', 'SYNCED', 'GAP', 'SET VLAN|v']);
});

test('a row that outlasts a restart is not deleted in the replay, and other formats get no mark', async (t) => {
  const [server, log, text] = [await serverFor(t, ROWS), fileWith(t, ''), fileWith(t, 'x\n')];
  const twice = `swssctl watch --timeout 0 >> ${log}; `.repeat(2);
  await shell(t, server, `${twice} swssctl watch --timeout 0 -o tsv >> ${text}`).done;
  const { tuples, stderr } = await run(t, undefined, ['--from', log, 'watch']);
  t.deepEqual([tuples.map(({ op }) => op), stderr], [Array(6).fill('SET'), '']);
  t.false(readFileSync(text, 'utf8').includes('GAP'));
});

test('with markers, a run that lists no rows is known in a pipe and in a file of its own', async (t) => {
  const server = await serverFor(t, ROWS);
  const first = await listing(t, server, '--markers');
  await server.db().flushdb();
  const second = await listing(t, server, '--markers');
  for (const paths of [[fileWith(t, first + second)], [fileWith(t, first), fileWith(t, second)]])
    t.deepEqual((await dumped(t, ...paths)).tuples, []);
  const resync = `${second.replace('SYNCED', 'GAP')}${second}`;
  t.deepEqual(replay((await dumped(t, fileWith(t, first + resync))).tuples), ROWS);
});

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

for (const isMarked of [false, true])
  test(`at the end of each ${isMarked ? 'marked ' : ''}run, the log has the rows of that run`, async (t) => {
    const key = fc.constantFrom('a', 'b', 'c', 'd');
    const kept = isMarked ? [] : ['kept'];
    const oneRun = fc.record({
      listed: fc
        .uniqueArray(key)
        .chain((keys) => fc.shuffledSubarray([...keys, ...kept], { minLength: keys.length + kept.length })),
      events: fc.array(fc.tuple(key, fc.boolean()), { maxLength: 3 }),
      eventsAt: fc.nat(5),
    });
    const runsOfLog = fc.array(oneRun, { minLength: 1, maxLength: 4 });
    const property = fc.asyncProperty(runsOfLog, fc.boolean(), async (runs, clockFalls) => {
      const stepsBack = isMarked && clockFalls;
      const timeAt = (n, seconds) =>
        new Date(Date.UTC(2027, 0, 4, stepsBack ? -n : n, 0, seconds)).toISOString();
      const markOf = (n) =>
        isMarked && n > 0
          ? [{ time: timeAt(n, -1), db: 'CONFIG_DB', op: 'GAP', tables: ['*'], start: true }]
          : [];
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
          .flatMap((tuples, n) => [...markOf(n), ...tuples])
          .map((tuple) => JSON.stringify(tuple))
          .join('\n'),
      );
      for (const [n, tuples] of stepsBack ? [] : written.entries()) {
        if (written.slice(0, n + 1).flat().length === 0) continue;
        const databases = await open({ from, until: timeAt(n, 30) });
        const rows = [...(await new Table(databases, 'T').dump())].map(([name, fields]) => [
          `T|${name}`,
          fields,
        ]);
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
