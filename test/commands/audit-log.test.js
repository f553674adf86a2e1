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
