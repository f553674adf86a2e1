// `--from`, `load` and `diff` find the same rows in each kind of file, whatever `-d` and `-n` say.
import test from 'ava';
import { failsWith, fileWith, run } from '../../support/cli.js';
import { bundleWith, recording, redisDump } from '../../support/files.js';
import { multiAsicSwitch } from '../../support/switch.js';

const ROW = { f: '1' };
const tuples = (...places) =>
  places
    .map(([db, key, more]) => `${JSON.stringify({ db, table: 'T', key, op: 'SET', fields: ROW, ...more })}\n`)
    .join('');
const dumpOf = (redisKey) => redisDump({ [redisKey]: ROW });
const BUNDLE = {
  'dump/CONFIG_DB.json': dumpOf('T|c'),
  'dump/APPL_DB.json': dumpOf('T:a'),
  'dump/CONFIG_DB.json.0': dumpOf('T|n'),
};

const SCOPES = [[], ['-d', 'appl'], ['-d', 'config'], ['-n', 'asic0']];
const REFUSED = 'refused';

/** One `-d` or `-n` moves tuples for `load` and `diff`. `--from` only picks, so it finds nothing there. */
const moved = (rows) => ({ from: REFUSED, load: rows, diff: rows });
/** Without a server, the database is guessed from the keys. `load` never guesses. */
const guessed = (rows) => ({ from: rows, load: REFUSED, diff: rows });
/** Keys that the chosen database does not split. */
const UNSPLIT = { from: 'CONFIG_DB', load: 'CONFIG_DB', diff: REFUSED };

/** For each kind, how to make it, and its rows under each of SCOPES. */
const KINDS = {
  'a config_db.json': [
    (t) => fileWith(t, { T: { c: ROW } }),
    ['CONFIG_DB c', 'APPL_DB c', 'CONFIG_DB c', 'asic0 CONFIG_DB c'],
  ],
  'a multi-ASIC config_db.json': [
    (t) => fileWith(t, { localhost: { T: { c: ROW } }, asic0: { T: { n: ROW } } }),
    [
      'CONFIG_DB c, asic0 CONFIG_DB n',
      'APPL_DB c, asic0 APPL_DB n',
      'CONFIG_DB c, asic0 CONFIG_DB n',
      'asic0 CONFIG_DB n',
    ],
  ],
  'a redis-dump with a telling name': [
    (t) => fileWith(t, dumpOf('T:a'), 'APPL_DB.json'),
    ['APPL_DB a', 'APPL_DB a', UNSPLIT, 'asic0 APPL_DB a'],
  ],
  'a flat file': [
    (t) => fileWith(t, { 'T:a': ROW }),
    [guessed('APPL_DB a'), 'APPL_DB a', UNSPLIT, guessed('asic0 APPL_DB a')],
  ],
  'tuples of one database': [
    (t) => fileWith(t, tuples(['APPL_DB', 'a'])),
    ['APPL_DB a', 'APPL_DB a', moved('CONFIG_DB a'), moved('asic0 APPL_DB a')],
  ],
  'tuples of two databases': [
    (t) => fileWith(t, tuples(['APPL_DB', 'a'], ['CONFIG_DB', 'c'])),
    ['APPL_DB a, CONFIG_DB c', 'APPL_DB a', 'CONFIG_DB c', moved('asic0 APPL_DB a, asic0 CONFIG_DB c')],
  ],
  'tuples of two namespaces': [
    (t) => fileWith(t, tuples(['CONFIG_DB', 'c'], ['CONFIG_DB', 'n', { namespace: 'asic0' }])),
    [
      'CONFIG_DB c, asic0 CONFIG_DB n',
      moved('APPL_DB c, asic0 APPL_DB n'),
      'CONFIG_DB c, asic0 CONFIG_DB n',
      'asic0 CONFIG_DB n',
    ],
  ],
  'a recording': [
    (t) => fileWith(t, recording('1 recording started', '2 T:a|SET|f:1', '3 T|c|SET|f:1')),
    ['APPL_DB a, CONFIG_DB c', 'APPL_DB a', 'CONFIG_DB c', REFUSED],
  ],
  'an unpacked bundle': [
    (t) => bundleWith(t, BUNDLE).folder,
    ['CONFIG_DB c', 'APPL_DB a', 'CONFIG_DB c', 'asic0 CONFIG_DB n'],
  ],
  'a packed bundle': [
    (t) => bundleWith(t, BUNDLE).tarball,
    ['CONFIG_DB c', 'APPL_DB a', 'CONFIG_DB c', 'asic0 CONFIG_DB n'],
  ],
  'a folder of files named after databases': [
    (t) =>
      bundleWith(t, { 'appl_db.json': dumpOf('T:a'), 'config_db.json': JSON.stringify({ T: { c: ROW } }) })
        .folder,
    ['APPL_DB a, CONFIG_DB c', 'APPL_DB a', 'CONFIG_DB c', REFUSED],
  ],
};

function rowsOf(result) {
  if (result.status === 2) return REFUSED;
  const rows = result.tuples.map(({ namespace, db, key }) => [namespace, db, key].filter(Boolean).join(' '));
  return rows.sort((a, b) => (a < b ? -1 : 1)).join(', ');
}

for (const [kind, [make, expected]] of Object.entries(KINDS)) {
  test.serial(`${kind} is read alike by every command`, async (t) => {
    const [path, empty, { args, options }] = [make(t), fileWith(t, ''), await multiAsicSwitch(t)];
    for (const [i, scope] of SCOPES.entries()) {
      const [from, load, diff, withItself] = await Promise.all([
        run(t, undefined, [...scope, '--from', path, 'dump']),
        run(t, undefined, [...scope, ...args, 'load', path, '--dry-run'], options),
        run(t, undefined, [...scope, 'diff', empty, path]),
        run(t, undefined, [...scope, 'diff', path, path]),
      ]);
      const rows = expected[i];
      const wanted = typeof rows === 'string' ? { from: rows, load: rows, diff: rows } : rows;
      t.deepEqual({ from: rowsOf(from), load: rowsOf(load), diff: rowsOf(diff) }, wanted, scope.join(' '));
      t.is(withItself.status, wanted.diff === REFUSED ? 2 : 0);
      for (const { stderr } of rows === UNSPLIT ? [from, load, diff] : []) t.regex(stderr, /keys split by ':'/);
    }
  });
}

test('two switches in one file compare with themselves, and are never loaded into one', async (t) => {
  const path = fileWith(
    t,
    tuples(['CONFIG_DB', 'a', { host: 'leaf1' }], ['CONFIG_DB', 'b', { host: 'leaf2' }]),
  );
  const { args, options } = await multiAsicSwitch(t);
  t.is((await run(t, undefined, ['diff', path, path])).status, 0);
  failsWith(t, await run(t, undefined, [...args, 'load', path], options), 2, /more than one host/);
});

test('a followed stream never merges namespaces', async (t) => {
  const { args, options, servers } = await multiAsicSwitch(t);
  const input = tuples(['CONFIG_DB', 'n', { namespace: 'asic0' }], ['CONFIG_DB', 'c']);
  const { status, stderr } = await run(t, undefined, [...args, '-n', 'asic0', 'load', '--follow', '-'], {
    ...options,
    input,
  });
  t.regex(stderr, /more than one namespace/);
  t.deepEqual([status, await servers.asic0.db().keys('T|*')], [2, ['T|n']]);
});

test('every command takes a moment of a recording, and none before it began', async (t) => {
  const path = fileWith(t, recording('1 recording started', '2 T|c|SET|f:1', '3 T|c|SET|f:2'));
  const { args, options } = await multiAsicSwitch(t);
  for (const command of [
    ['--from', path, 'dump'],
    [...args, 'load', path, '--dry-run'],
    ['diff', fileWith(t, ''), path],
  ]) {
    const until = (time) => run(t, undefined, [...command, '--until', `2027-01-04 11:${time}`], options);
    t.like((await until('40:02')).tuples, [{ fields: ROW }]);
    const { status, stderr } = await until('39');
    t.regex(stderr, /--until is before .* began: .* from 2027-01-04 11:40:01.000000 to 2027-01-04 11:40:03/);
    t.is(status, 2);
  }
});
