import { gzipSync } from 'node:zlib';
import test from 'ava';
import fc from 'fast-check';
import { open, SubscriberStateTable } from 'swssctl';
import { readSeries } from '../../../dist/lib/sources/files/recording/timeline.js';
import { SEEDED } from '../../support/arbitraries.js';
import { failsWith, fileWith, run, shell, start } from '../../support/cli.js';
import { brief, bundleWith, fileOf, from, recording } from '../../support/files.js';
import { serverFor } from '../../support/server.js';

const ROUTE = 'SAI_OBJECT_TYPE_ROUTE_ENTRY';
const SWSS = recording(
  '1 recording started',
  '2 ROUTE_TABLE:2001:db8::/64|SET|nexthop:fc00::2|ifname:Ethernet0|weight:',
  '3 BUFFER_PG|Ethernet0|3-4|SET|profile:lossless|ports@:a,b',
  '4.25 ROUTE_TABLE:2001:db8::/64|SET|nexthop:fc00::3',
  '5 BUFFER_PG|Ethernet0|3-4|SET|profile:lossy',
  '6 BFD_SESSION_TABLE|default|10.0.0.1|SET|state:Up',
  '7 ROUTE_TABLE:2001:db8::/64|DEL',
);

const secondsOf = ({ tuples }) => tuples.map(({ time, op, table }) => (table ? Number(time.slice(17)) : op));

test('watch gives a tuple for each operation of a swss.rec, in every database', async (t) => {
  const { status, tuples, stderr } = await from(t, SWSS, 'watch');
  const at = (seconds, tuple) => ({
    time: `2027-01-04T11:40:0${seconds.toFixed(6)}`,
    op: 'SET',
    cause: 'event',
    ...tuple,
  });
  const route = { db: 'APPL_DB', table: 'ROUTE_TABLE', key: '2001:db8::/64' };
  const buffer = { db: 'CONFIG_DB', table: 'BUFFER_PG', key: 'Ethernet0|3-4' };
  const first = { nexthop: 'fc00::2', ifname: 'Ethernet0', weight: '' };
  const lossless = { profile: 'lossless', ports: ['a', 'b'] };
  t.deepEqual(tuples, [
    at(2, { ...route, fields: first }),
    at(3, { ...buffer, fields: lossless }),
    at(4.25, { ...route, fields: { nexthop: 'fc00::3' }, prev: first }),
    at(5, { ...buffer, fields: { profile: 'lossy' }, prev: lossless }),
    at(6, { db: 'STATE_DB', table: 'BFD_SESSION_TABLE', key: 'default|10.0.0.1', fields: { state: 'Up' } }),
    at(7, { ...route, op: 'DEL', fields: {}, prev: { nexthop: 'fc00::3' } }),
  ]);
  t.deepEqual([status, stderr], [0, '']);
  t.deepEqual(secondsOf(await from(t, SWSS, '-d', 'config', 'watch', '--markers')), ['SYNCED', 3, 5]);
  failsWith(t, await from(t, SWSS, '-d', 'asic', 'watch'), 2, /has no ASIC_DB; it has APPL_DB/);
});

test('a row that began before the recording is partial until it is deleted', async (t) => {
  const lines = recording('1 T:k|SET|a:1', '2 T:k|SET|b:2', '3 T:j|DEL', '4 T:j|SET|a:1', '4 T:j|SET|a:1');
  const [partial, whole] = [
    ['SET', 'k', { a: '1', b: '2' }, true],
    ['SET', 'j', { a: '1' }],
  ];
  t.deepEqual(brief(await from(t, lines, 'watch')), [
    ['SET', 'k', { a: '1' }, true],
    partial,
    ['DEL', 'j', {}],
    whole,
    whole,
  ]);
  t.deepEqual(brief(await from(t, lines, 'dump')), [partial, whole]);
});

test('a window includes both ends, and dump gives the rows at its end', async (t) => {
  const window = ['--since', '2027-01-04 11:40:04.25', '--until', '2027-01-04.11:40:06.000000'];
  const watched = await from(t, SWSS, 'watch', ...window);
  t.deepEqual(secondsOf(watched), [4.25, 5, 6]);
  t.is(watched.tuples[0].prev.nexthop, 'fc00::2');
  const nexthopAt = async (time) =>
    (await from(t, SWSS, 'dump', 'ROUTE_TABLE', '--until', time)).tuples.map(({ fields }) => fields.nexthop);
  t.deepEqual(await nexthopAt('2027-01-04T11:40:04'), ['fc00::2']);
  t.deepEqual(await nexthopAt('2027-01-04 11:40:04.250000'), ['fc00::3']);
  t.deepEqual(await nexthopAt('2027-01-04 11:41'), []);
  t.deepEqual((await from(t, SWSS, 'tables', '--since', '2027-01-04 11:40:06')).tuples, [
    { db: 'STATE_DB', table: 'BFD_SESSION_TABLE', rows: 1 },
  ]);
  for (const time of ['11:40', '2027-02-30', 'yesterday'])
    failsWith(t, await from(t, SWSS, 'dump', '--until', time), 2, /--until: .* is not a time/);
  failsWith(t, await from(t, { T: { k: {} } }, 'dump', '--until', '2027-01-04'), 2, /need a recording/);
  failsWith(t, await run(t, undefined, ['dump', '--since', '2027-01-04']), 2, /give --from/);
});

test('a failed SAI request has its status and changes no row, in bulk too', async (t) => {
  const lines = recording(
    `1 C|${ROUTE}||{"dest":"a"}|SAI_X=1||{"dest":"b"}|SAI_X=2||{"dest":"c"}|`,
    '2 n|port_state_change|[]|',
    '3 E|SAI_STATUS_FAILURE||SAI_STATUS_SUCCESS|SAI_STATUS_TABLE_FULL|SAI_STATUS_SUCCESS',
    `4 s|${ROUTE}:{"dest":"a"}|SAI_Y=b|c`,
    `5 r|${ROUTE}:{"dest":"a"}`,
    '6 E|SAI_STATUS_OBJECT_IN_USE',
    `7 g|${ROUTE}:{"dest":"a"}|SAI_Z=0`,
    '8 G|SAI_STATUS_SUCCESS|SAI_Z=1',
    `9 R|${ROUTE}||{"dest":"c"}`,
    '10 s|SAI_OBJECT_TYPE_PORT:oid:0x1|SAI_MTU=9100|',
  );
  const [a, b, c] = ['a', 'b', 'c'].map((dest) => `${ROUTE}:{"dest":"${dest}"}`);
  const [kept, port] = [
    ['SET', a, { SAI_X: '1', SAI_Y: 'b|c' }],
    ['SET', 'SAI_OBJECT_TYPE_PORT:oid:0x1', { SAI_MTU: '9100' }, true],
  ];
  const watched = await from(t, lines, 'watch');
  t.deepEqual(brief(watched), [
    ['SET', a, { SAI_X: '1' }],
    ['SET', b, { SAI_X: '2' }, 'SAI_STATUS_TABLE_FULL'],
    ['SET', c, {}],
    ['SET', 'port_state_change', {}],
    kept,
    ['DEL', a, {}, 'SAI_STATUS_OBJECT_IN_USE'],
    ['DEL', c, {}],
    port,
  ]);
  t.is(watched.stderr, '');
  for (const saved of [lines, watched.stdout])
    t.deepEqual(brief(await from(t, saved, 'dump', 'ASIC_STATE')), [kept, port]);
  t.is((await from(t, watched.stdout, 'watch')).stdout, watched.stdout);
});

test('a named row may be in any database of a recording', async (t) => {
  t.like(await from(t, SWSS, 'dump', 'BUFFER_PG', 'Ethernet0|3-4'), { status: 0, stderr: '' });
  failsWith(t, await from(t, SWSS, 'dump', 'BUFFER_PG', 'x'), 1, /no row 'x' in BUFFER_PG/);
});

test('a recording is replayed on top of a file of rows', async (t) => {
  const base = ['--from', fileWith(t, { 'T:k': { a: '0', b: '0' } }, 'APPL_DB.json')];
  const lines = recording('1 recording started', '2 T:k|SET|a:1');
  t.deepEqual(brief(await from(t, lines, ...base, 'dump')), [['SET', 'k', { a: '1', b: '0' }]]);
});

test('a restart is a GAP and a note, and the rows begin anew', async (t) => {
  const lines = recording('1 T:old|SET|a:1', '2 recording started', '3 T:new|SET|a:1');
  const watched = await from(t, lines, 'watch', '--markers');
  t.deepEqual(secondsOf(watched), ['SYNCED', 1, 'GAP', 2, 'SYNCED', 3]);
  t.like(watched.tuples[3], { op: 'DEL', key: 'old', prev: { a: '1' }, cause: 'resync' });
  t.regex(watched.stderr, /saved: orchagent started again at 2027-01-04T11:40:02/);
  for (const saved of [lines, watched.stdout])
    t.deepEqual(brief(await from(t, saved, 'dump')), [['SET', 'new', { a: '1' }]]);
  t.regex(
    (await from(t, lines, 'watch', '-o', 'pretty')).lines[2],
    /02\.000000 +\+1\.000s {2}-- 1 row from before the restart is forgotten --$/,
  );
});

test("a bundle's recordings and rotations merge by time, and each keeps its order when the clock steps back", async (t) => {
  const set = (seconds) => `${seconds} T:k|SET|at:${seconds}`;
  const ask = (seconds) => `${seconds} s|${ROUTE}:k|SAI_AT=${seconds}`;
  const { folder, tarball } = bundleWith(t, {
    'dump/APPL_DB.json': '{}',
    'log/swss.rec.gz': gzipSync(recording(set(9), set(6), set(10))),
    'log/swss.rec.2.gz': gzipSync(recording(set(3))),
    'log/swss.rec.10.gz': gzipSync(recording(set(1))),
    'log/sairedis.rec.1': recording(ask(2), ask(3)),
    'log/sairedis.rec': recording('3.1 E|SAI_STATUS_FAILURE', ask(8), ask(11)),
    'log/responsepublisher.rec': recording(set(50)),
  });
  for (const path of [folder, tarball]) {
    const watched = await run(t, undefined, ['--from', path, 'watch']);
    t.deepEqual(secondsOf(watched), [1, 2, 3, 3, 8, 9, 6, 10, 11]);
    t.deepEqual(
      watched.tuples.slice(2, 4).map(({ db, error }) => [db, error]),
      [
        ['APPL_DB', undefined],
        ['ASIC_DB', 'SAI_STATUS_FAILURE'],
      ],
    );
  }
  const several = ['swss.rec.gz', 'sairedis.rec.1', 'swss.rec.10.gz'].flatMap((name) => [
    '--from',
    `${folder}/log/${name}`,
  ]);
  t.deepEqual(secondsOf(await run(t, undefined, [...several, 'watch'])), [1, 2, 3, 9, 6, 10]);
  const then = await run(t, undefined, [
    '--from',
    tarball,
    '-d',
    'appl',
    'dump',
    '--until',
    '2027-01-04 11:40:05',
  ]);
  t.deepEqual(brief(then), [['SET', 'k', { at: '3' }, true]]);
});

test('a broken rotation costs only itself, and the status says so', async (t) => {
  const { tarball } = bundleWith(t, {
    'log/swss.asic0.rec.1.gz': gzipSync(SWSS).subarray(0, 20),
    'log/swss.asic0.rec.gz': gzipSync(recording('9 T:k|SET|a:1')),
  });
  for (const command of ['watch', 'dump']) {
    const { status, stderr, tuples } = await run(t, undefined, ['--from', tarball, command]);
    t.not(status, 0);
    t.regex(stderr, /swss.asic0.rec.1.gz: the gzip data ends too soon/);
    t.deepEqual(
      tuples.map(({ namespace, key }) => [namespace, key]),
      [['asic0', 'k']],
    );
  }
});

test('a pipe is shown line by line, and a failure that comes late takes its request back', async (t) => {
  const watch = start(t, undefined, ['--from', '-', 'watch']);
  const lines = [`1 c|${ROUTE}:k|SAI_X=1`, '2 E|SAI_STATUS_TABLE_FULL', `3 c|${ROUTE}:k|SAI_X=2`, '4 T:k|DEL'];
  for (const [i, line] of lines.entries()) {
    watch.type(recording(line));
    await watch.until(() => watch.lines.length === (i === 0 ? 1 : i + 2));
  }
  t.deepEqual(
    watch.tuples.map(({ op, cause, error, prev }) => [op, error ?? cause, prev]),
    [
      ['SET', 'event', undefined],
      ['SET', 'SAI_STATUS_TABLE_FULL', undefined],
      ['DEL', 'resync', { SAI_X: '1' }],
      ['SET', 'event', undefined],
      ['DEL', 'event', undefined],
    ],
  );
  t.is((await watch.stop()).status, 130);
  t.is((await start(t, undefined, ['--from', '-', 'watch', '--timeout', '100ms']).done).status, 0);
});

test('MACsec keys are masked, and never quoted from a damaged line', async (t) => {
  const lines = recording(
    '1 MACSEC_EGRESS_SA_TABLE:Ethernet0:1:0|SET|sak:5ec2e7|auth_key:5ec2e7|salt:5ec2e7',
    '2 c|SAI_OBJECT_TYPE_MACSEC_SA:oid:0x5c1|SAI_MACSEC_SA_ATTR_SAK=5ec2e7|SAI_MACSEC_SA_ATTR_SALT=5ec2e7',
    'sak:5ec2e7',
  );
  const { stdout, stderr } = await from(t, lines, 'watch', '-o', 'pretty');
  t.is(stdout.split('****').length, 6);
  t.regex(stderr, /skipped 1 line .* line 3/);
  t.notRegex(stdout + stderr, /5ec2e7/);
});

test('a recording loads and compares as its last rows, and a partial one merges', async (t) => {
  const path = fileWith(
    t,
    recording('1 T:k|SET|a:1', '2 T:k|SET|a:2', '3 T:gone|DEL', '4 U|k|SET|f:1'),
    'swss.rec',
  );
  for (const follow of [[], ['--follow']]) {
    const server = await serverFor(t);
    await server.db(0).hset('T:k', 'kept', 1);
    await server.db(0).hset('T:gone', 'f', 1);
    t.is((await run(t, server, ['diff', path])).status, 1);
    t.is((await run(t, server, ['-d', 'appl', 'load', path, ...follow])).status, 0);
    t.deepEqual([await server.snapshot(0), await server.snapshot(4)], [{ 'T:k': { kept: '1', a: '2' } }, {}]);
    t.is((await run(t, server, ['-d', 'appl', 'diff', path])).status, 0);
  }
});

test('a recording of one database makes a config file, and one of several is refused', async (t) => {
  t.deepEqual(JSON.parse((await from(t, recording('1 T|k|SET|a:1'), 'dump', '-o', 'config')).stdout), {
    T: { k: { a: '1' } },
  });
  failsWith(t, await from(t, SWSS, 'dump', '-o', 'config'), 2, /one database/);
});

test('a reader that leaves ends the watch', async (t) => {
  const { status, lines } = await shell(
    t,
    undefined,
    `yes '${recording('1 T:k|DEL').trim()}' | swssctl --from - watch | head -1; exit \${PIPESTATUS[1]}`,
  ).done;
  t.deepEqual([status, lines.length], [0, 1]);
});

test('the library follows a recording to its end', async (t) => {
  const databases = await open({ from: fileWith(t, SWSS, 'swss.rec'), since: '2027-01-04T11:40:04' });
  const times = [];
  for await (const { recordedTime, time } of new SubscriberStateTable(databases, 'ROUTE_TABLE'))
    times.push([recordedTime, time]);
  await databases.close();
  t.deepEqual(times, [
    ['2027-01-04T11:40:04.250000', Date.UTC(2027, 0, 4, 11, 40, 4, 250)],
    ['2027-01-04T11:40:07.000000', Date.UTC(2027, 0, 4, 11, 40, 7)],
  ]);
});

const value = fc.constantFrom('', '1', 'a|b', 'x:y=z', 'to leaf2|port 3: spare', 'SET', 'é');
const anyLine = fc.oneof(
  fc.tuple(fc.constantFrom('T:a', 'T:fc00::/64', 'U|a|b', 'U|SETTING'), value, value).map(([key, a, b]) => ({
    text: `${key}|SET|a:${a}|b:${b}`,
    read: [key, ['a', a, 'b', b]],
  })),
  fc.constant({ text: 'T:a|DEL', read: ['T:a', []] }),
  value.map((a) => ({
    text: `c|${ROUTE}:{"dest":"::/0"}|SAI_A=${a}`,
    read: [`ASIC_STATE:${ROUTE}:{"dest":"::/0"}`, ['SAI_A', a]],
  })),
);
/** Each gives what is left of a line, given a place in it. */
const DAMAGES = {
  'lost its start': (line, at) => line.slice(at),
  'cut by a crash': (line, at) => line.slice(0, at),
  'cut, then NULs': (line, at) => line.slice(0, at) + '\0'.repeat(at * 9),
  'NULs in the middle': (line, at) => `${line.slice(0, at)}\0\0\0${line.slice(at)}`,
};
const anyDamage = fc.option(fc.tuple(fc.constantFrom(...Object.keys(DAMAGES)), fc.nat()), { freq: 2 });

test('damage costs only the damaged lines, which are noted and never misread', async (t) => {
  const lines = fc.array(fc.tuple(anyLine, anyDamage), { minLength: 1, maxLength: 8 });
  const property = fc.asyncProperty(lines, fc.integer({ min: 1, max: 300 }), async (given, chunkSize) => {
    const expected = [['T:first', []]];
    let [text, first] = [recording('0 T:first|DEL'), undefined];
    for (const [{ text: body, read }, damage] of given) {
      const line = recording(`1 ${body}`);
      // What follows a cut line directly must start with a time, or no reader could tell.
      const harm = damage && text.endsWith('\n') ? damage : undefined;
      if (harm) first ??= text.split('\n').length;
      else expected.push(read);
      text += harm ? DAMAGES[harm[0]](line, 1 + (harm[1] % (line.length - 2))) : line;
    }
    const [notes, found] = [[], []];
    for await (const entries of readSeries([fileOf(text, 'x.rec', chunkSize)], {
      notice: (note) => notes.push(note),
    }))
      found.push(...entries.map(({ request }) => [request.redisKey, request.fields]));
    t.deepEqual(found, expected, text);
    t.deepEqual(
      notes.map((note) => Number(/first at line (\d+)$/.exec(note)[1])),
      first ? [first] : [],
      text,
    );
  });
  await fc.assert(property, SEEDED);
});

test('a recording whose lines end in CR alone is refused, not read as one cut line', async (t) => {
  for (const end of ['', '\n'])
    failsWith(
      t,
      await from(t, SWSS.replaceAll('\n', '\r') + end, 'dump', '-o', 'tsv'),
      2,
      /lines end in CR alone/,
    );
});

const OBJECT = 'SAI_OBJECT_TYPE_';
const PORT = `${OBJECT}PORT:oid:0x1000000000002`;
const HOSTIF = `${OBJECT}HOSTIF:oid:0xd000000000001`;
const hosting = (name) =>
  `1 c|${HOSTIF}|SAI_HOSTIF_ATTR_OBJ_ID=oid:0x1000000000002|SAI_HOSTIF_ATTR_NAME=${name}`;

test('a name that was given before --since still selects, with its escapes undone', async (t) => {
  const saved = recording(hosting(String.raw`Ethernet\x2DIB0`), `5 s|${PORT}|SAI_PORT_ATTR_MTU=1500`);
  const args = ['dump', 'ASIC_STATE', 'Ethernet-IB0', '--since', '2027-01-04 11:40:03', '--names'];
  t.deepEqual(
    (await from(t, saved, ...args)).tuples.map(({ key, names }) => [key, names]),
    [[PORT, { 'oid:0x1000000000002': 'Ethernet-IB0' }]],
  );
});

test('a port that is deleted after its host interface is still selected by name', async (t) => {
  const saved = recording(hosting('Ethernet0'), `2 r|${HOSTIF}`, `3 r|${PORT}`);
  const { tuples } = await from(t, saved, 'watch', 'ASIC_STATE', 'Ethernet0');
  t.like(tuples.at(-1), { op: 'DEL', key: PORT });
});

test('a failed set shows the attribute that failed, and a failed view its status', async (t) => {
  const saved = recording(
    `1 c|${PORT}|SAI_PORT_ATTR_MTU=9100|SAI_PORT_ATTR_SPEED=1`,
    `2 s|${PORT}|SAI_PORT_ATTR_SPEED=400000`,
    '3 E|SAI_STATUS_FAILURE',
    '4 a|APPLY_VIEW',
    '5 A|SAI_STATUS_TABLE_FULL',
  );
  const { stdout, stderr } = await from(t, saved, 'watch', '-o', 'pretty');
  t.regex(stdout, /SET failed: SAI_STATUS_FAILURE +SPEED 1 -> 400000\n$/);
  t.regex(stderr, /change of view failed at .*:05.*SAI_STATUS_TABLE_FULL/);
  t.notRegex((await from(t, saved, 'watch', '--field', 'MTU')).stdout, /error/);
});

test('--debounce moves no row past a restart', async (t) => {
  const saved = recording('1 T:a|SET|f:1', '2 recording started', '3 T:b|SET|f:1');
  const { tuples } = await from(t, saved, 'watch', '--debounce', '5s', '--markers');
  t.deepEqual(
    tuples.map(({ op, key }) => key ?? op),
    ['SYNCED', 'a', 'GAP', 'a', 'SYNCED', 'b'],
  );
});

test('a watch of a recording that selected nothing says why', async (t) => {
  const saved = recording(`1 c|${PORT}|SAI_PORT_ATTR_MTU=9100`);
  t.regex((await from(t, saved, 'watch', `${OBJECT}PORT`)).stderr, /nothing matches: SAI objects are rows of/);
  const { tarball } = bundleWith(t, { 'log/sairedis.rec': saved, 'dump/APPL_DB.json': '{}' });
  failsWith(t, await run(t, undefined, ['--from', tarball, '-d', 'appl', 'watch']), 2, /the recorded part of/);
});
