// `watch > config.log`, kept for days and read back.
import test from 'ava';
import { failsWith, fileWith, run, watching } from '../support/cli.js';
import { recording } from '../support/files.js';
import { serverFor } from '../support/server.js';

const TOKYO = { env: { TZ: 'Asia/Tokyo' } };
const line = (time, mtu, cause = 'event') =>
  `${JSON.stringify({ time, db: 'CONFIG_DB', table: 'PORT', key: 'a', op: 'SET', fields: { mtu }, cause })}\n`;
const LOG =
  line('2027-01-04T10:00:00.000Z', '1', 'initial') +
  line('2027-01-04T16:00:00.000Z', '2') +
  line('2027-01-07T16:00:00.300Z', '3');

test('pretty gives the date of each day, and markers have a time', async (t) => {
  const { lines } = await run(
    t,
    undefined,
    ['--from', fileWith(t, LOG), '-d', 'config', 'watch', '-o', 'pretty'],
    TOKYO,
  );
  t.deepEqual(
    lines.map((text) => text.slice(0, 13)),
    ['-- 2027-01-04', '19:00:00.000 ', '-- 2027-01-05', '01:00:00.000 ', '-- 2027-01-08', '01:00:00.300 '],
  );
  const before = Date.now();
  const { time } = (await watching(t, await serverFor(t))).tuples[0];
  t.true(Date.parse(time) >= before && Date.parse(time) <= Date.now());
});

test('a time means what pretty shows, unless it has a zone', async (t) => {
  const path = fileWith(t, LOG);
  for (const [time, mtu] of [
    ['2027-01-05 01:00:00.000', '2'],
    ['2027-01-05 00:59', '1'],
    ['2027-01-04T16:00Z', '2'],
    ['2027-01-04 10:59-05:00', '1'],
    ['2027-01-04T17:00:00+0100', '2'],
  ])
    t.is(
      (await run(t, undefined, ['--from', path, 'dump', '--until', time, '--value', 'mtu'], TOKYO)).stdout,
      `${mtu}\n`,
      time,
    );
  const recorded = ['--from', fileWith(t, recording('1 T|k|SET|f:1')), 'watch', '--since'];
  t.is((await run(t, undefined, [...recorded, '2027-01-04 11:40:01'], TOKYO)).lines.length, 1);
  failsWith(t, await run(t, undefined, [...recorded, '2027-01-04 11:40+09:00']), 2, /a recording has no zone/);
});

test('a log that copytruncate has left with NULs in front reads as a clean one', async (t) => {
  const { stdout } = await run(t, undefined, ['--from', fileWith(t, LOG), 'watch']);
  for (const count of [1, 70_000, 3_000_000])
    t.is((await run(t, undefined, ['--from', fileWith(t, '\0'.repeat(count) + LOG), 'watch'])).stdout, stdout);
});

test('a secret that changed still shows that in a redacted log', async (t) => {
  const server = await serverFor(t, { 'TACPLUS|global': { passkey: 'hunter1' } });
  const watch = await watching(t, server, ['--redact']);
  await server.db().hset('TACPLUS|global', 'passkey', 'hunter2');
  await watch.sees('prev');
  t.notRegex(watch.stdout, /hunter/);
  for (const more of [[], ['--debounce', '1s'], ['--field', 'passkey']]) {
    const { lines } = await run(t, undefined, [
      '--from',
      fileWith(t, watch.stdout),
      'watch',
      '-o',
      'pretty',
      ...more,
    ]);
    t.regex(lines.at(-1), /passkey .* -> \*{4} \(changed\)/);
  }
});

const marker = (time, op) => `${JSON.stringify({ time, op })}\n`;
const dumpOf = (t, text, ...args) =>
  run(t, undefined, ['--from', fileWith(t, text), 'dump', ...args], { env: { TZ: 'Europe/Berlin' } });

test('a log has no rows for a moment at which its watch had lost the server', async (t) => {
  const lost = line('2027-01-04T10:00:00.000Z', '1', 'initial') + marker('2027-01-04T11:00:00.000Z', 'GAP');
  const log =
    lost + line('2027-01-04T12:00:00.000Z', '2', 'resync') + marker('2027-01-04T12:00:00.000Z', 'SYNCED');
  const at = (text, time) => dumpOf(t, text, '--value', 'mtu', '--until', `2027-01-04 ${time}`);
  failsWith(
    t,
    await at(log, '12:30'),
    2,
    /in a gap: .* from 2027-01-04 12:00:00.000 to 2027-01-04 13:00:00.000/,
  );
  failsWith(t, await at(lost, '12:30'), 2, /in a gap: .* from 2027-01-04 12:00:00.000 on/);
  t.is((await at(log, '11:59')).stdout, '1\n');
  t.is((await at(log, '13:00')).stdout, '2\n');
  t.is((await at(lost + line('2027-01-04T12:00:00.000Z', '3', 'initial'), '13:00')).stdout, '3\n');
  t.is((await dumpOf(t, lost, '--value', 'mtu')).stdout, '1\n');
});

test('a listing that comes after --until vouches for nothing', async (t) => {
  const log = line('2027-01-04T10:00:00.000Z', '1') + line('2027-01-04T12:00:00.000Z', '2', 'initial');
  t.regex(
    (await dumpOf(t, log, '--until', '2027-01-04T11:00Z')).stderr,
    /lacks all or part of the first listing/,
  );
});

test('a local time that comes twice is refused, and pretty shows where the clock was set back', async (t) => {
  const log = line('2026-10-25T00:20:00.000Z', '1', 'initial') + line('2026-10-25T01:20:00.000Z', '2');
  const at = (time) => dumpOf(t, log, '--value', 'mtu', '--until', `2026-10-25 ${time}`);
  failsWith(t, await at('02:30'), 2, /comes twice.*add \+02:00 or \+01:00/);
  t.deepEqual([(await at('02:30+02:00')).stdout, (await at('03:00')).stdout], ['1\n', '2\n']);
  const { lines } = await run(t, undefined, ['--from', fileWith(t, log), 'watch', '-o', 'pretty'], {
    env: { TZ: 'Europe/Berlin' },
  });
  t.deepEqual(
    lines.filter((text) => text.startsWith('--')),
    ['-- 2026-10-25 --', '-- 2026-10-25 +01:00 --'],
  );
});

test('the notes that nohup puts among the tuples of a watch are passed over, and no others', async (t) => {
  const note = 'swssctl: connection lost; retrying\n';
  t.is((await dumpOf(t, LOG.replace('\n', `\n${note}`) + note, '--value', 'mtu')).stdout, '3\n');
  failsWith(t, await dumpOf(t, note + LOG), 2, /line 1: this is a message from stderr/);
  t.is((await dumpOf(t, LOG.replaceAll(/"time":"[^"]+",/g, '') + note)).status, 2);
});

test('a row that has left the filter of a log is no longer among its rows', async (t) => {
  const partial = (text, more = '') => text.replace('"cause"', `"partial":true,${more}"cause"`);
  const log =
    partial(line('2027-01-04T10:00:00.000Z', '1', 'initial')) +
    partial(line('2027-01-04T11:00:00.000Z', '1'), '"left":true,');
  t.is((await dumpOf(t, log)).stdout, '');
  const server = await serverFor(t);
  await run(t, server, ['load', fileWith(t, log)]);
  t.deepEqual(await server.snapshot(), {});
});

test('a changed secret outlasts --debounce in a replay', async (t) => {
  const change = (mtu, passkey) => ({
    time: '2027-01-04T10:00:00.000Z',
    db: 'CONFIG_DB',
    table: 'T',
    key: 'a',
    op: 'SET',
    fields: { mtu: '2', passkey: '****' },
    prev: { mtu, passkey },
    cause: 'event',
  });
  const log = fileWith(t, [change('1', '****'), change('2', '**** (old)')]);
  const { tuples } = await run(t, undefined, ['--from', log, 'watch', '--debounce', '1s']);
  t.deepEqual(
    tuples.map(({ prev }) => prev),
    [{ mtu: '1', passkey: '**** (old)' }],
  );
});

test('--during says that later effects are unseen when --timeout ends its wait', async (t) => {
  const { status, stderr } = await run(
    t,
    await serverFor(t),
    'watch --during true --debounce 1m --timeout 5s'.split(' '),
  );
  t.regex(stderr, /stopped at --timeout, so later effects are not shown/);
  t.is(status, 0);
});

test('a name that moves after --since takes along the rows that a log wrote before, on top of a dump', async (t) => {
  const [old, current] = ['oid:0x1000000000002', 'oid:0x1000000000003'];
  const tuple = (hour, table, key, fields) => ({
    time: `2027-01-04T${hour}:00:00.000Z`,
    db: 'COUNTERS_DB',
    table,
    key,
    op: 'SET',
    fields,
    cause: hour === 10 ? 'initial' : 'event',
  });
  const log = fileWith(t, [
    tuple(10, 'COUNTERS_PORT_NAME_MAP', '', { Ethernet0: old }),
    tuple(10, 'COUNTERS', old, { n: '0' }),
    tuple(10, 'COUNTERS', current, { n: '1' }),
    tuple(12, 'COUNTERS_PORT_NAME_MAP', '', { Ethernet0: current }),
  ]);
  const base = fileWith(t, { 'RATES:PORT': { n: '0' } }, 'COUNTERS_DB.json');
  const { ops } = await run(t, undefined, [
    '--from',
    base,
    '--from',
    log,
    'watch',
    'COUNTERS',
    'Ethernet0',
    '--since',
    '2027-01-04T11:00Z',
  ]);
  t.deepEqual(ops.sort(), [`DEL COUNTERS|${old}`, `SET COUNTERS|${current}`]);
});
