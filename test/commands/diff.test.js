import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import test from 'ava';
import fc from 'fast-check';
import { diff as diffOf, open } from 'swssctl';
import { SEEDED } from '../support/arbitraries.js';
import { failsWith, fileWith, folderFor, run, shell } from '../support/cli.js';
import { bundleWith, recording, redisDump } from '../support/files.js';
import { seed, serverFor } from '../support/server.js';
import { Sshd } from '../support/sshd.js';
import { at, databaseConfig } from '../support/switch.js';

const SAVED = {
  PORT: { Ethernet0: { mtu: 9100, fec: 'rs' }, Ethernet4: {} },
  VLAN: { Vlan10: { members: ['a', 'b'] } },
};
const LIVE = {
  'PORT|Ethernet0': { mtu: '1500', fec: 'none' },
  'PORT|Ethernet4': { NULL: 'NULL' },
  'VLAN|Vlan20': { vlanid: '20' },
};

test('a file is compared with the live database, field by field', async (t) => {
  const server = await serverFor(t, LIVE);
  await server.db().mset('CONFIG_DB_UPDATED', 1, 'X|y', 1);
  const { status, lines } = await run(t, server, ['diff', fileWith(t, SAVED), '-o', 'pretty']);
  t.is(status, 1);
  t.deepEqual(lines, [
    'SET  PORT  Ethernet0  mtu 9100 -> 1500  fec rs -> none',
    'DEL  VLAN  Vlan10     was members=a,b',
    'SET  VLAN  Vlan20     vlanid=20',
  ]);
});

test('the same rows in different formats do not differ, and need no server', async (t) => {
  const server = await serverFor(t, { ...LIVE, 'VLAN|Vlan10': { NULL: 'NULL', 'members@': 'a,b' } });
  const files = [];
  for (const format of ['jsonl', 'config', 'redis-dump'])
    files.push(fileWith(t, (await run(t, server, ['dump', '-o', format])).stdout));
  for (const [a, b] of [
    [0, 1],
    [1, 2],
    [2, 0],
  ])
    t.like(await run(t, undefined, ['diff', files[a], files[b]]), { status: 0, stdout: '', stderr: '' });
});

test('filters narrow the comparison, and never make load drop a field', async (t) => {
  const server = await serverFor(t, LIVE);
  const diff = (...args) => run(t, server, ['diff', fileWith(t, SAVED), ...args]);
  t.deepEqual(
    (await diff('--field', 'mtu')).tuples.map(({ fields }) => fields),
    [{ fec: 'rs', mtu: '1500' }],
  );
  t.is((await diff('--table', 'P*', '--ignore-field', 'mtu,fec')).status, 0);
});

test('loading a diff turns A into B', async (t) => {
  const server = await serverFor(t);
  const name = fc.constantFrom('a', 'b', '10', '2');
  const row = fc.dictionary(name, fc.oneof(name, fc.array(name, { minLength: 1 })));
  const config = fc.dictionary(fc.constantFrom('T', 'U', 'V'), fc.dictionary(name, row, { minKeys: 1 }), {
    minKeys: 1,
  });
  for (const [a, b] of fc.sample(fc.tuple(config, config), { ...SEEDED, numRuns: 5 })) {
    await server.db().flushdb();
    const files = [fileWith(t, a), fileWith(t, b)];
    const { stdout } = await shell(
      t,
      server,
      `swssctl load ${files[0]}; swssctl diff ${files.join(' ')} | swssctl load -; swssctl dump -o config`,
    ).done;
    t.deepEqual(JSON.parse(stdout), structuredClone(b));
  }
});

test('a broken file is an error, not a difference', async (t) => {
  failsWith(
    t,
    await run(t, undefined, ['diff', fileWith(t, '{}'), fileWith(t, '{"T":', 'b.json')]),
    2,
    /b.json: line 1/,
  );
  failsWith(t, await run(t, undefined, ['diff', '-', '-']), 2, /only one/);
});

const lines = (...tuples) =>
  tuples.map((tuple) => `${JSON.stringify({ table: 'PORT', op: 'SET', ...tuple })}\n`).join('');
const diffFiles = (t, a, b, ...args) => run(t, undefined, ['diff', fileWith(t, a), fileWith(t, b), ...args]);

test('two APPL_DB dumps that differ never pass for equal', async (t) => {
  const [a, b] = ['up', 'down'].map((status) => redisDump({ 'PORT_TABLE:Ethernet0': { status } }));
  const table = ['--table', 'PORT_TABLE'];
  t.deepEqual(
    (await diffFiles(t, a, b, ...table)).tuples.map(({ db, key }) => [db, key]),
    [['APPL_DB', 'Ethernet0']],
  );
  failsWith(t, await diffFiles(t, a, b, ...table, '-d', 'config'), 2, /split by ':'/);
  const named = [fileWith(t, a, 'APPL_DB.json'), fileWith(t, b, 'APPL_STATE_DB.json')];
  t.deepEqual((await run(t, undefined, ['diff', ...named])).ops, ['SET PORT_TABLE|Ethernet0']);
  const bundles = [a, b].map(
    (appl) => bundleWith(t, { 'dump/APPL_DB.json': appl, 'dump/CONFIG_DB.json': '{}' }).tarball,
  );
  failsWith(t, await run(t, undefined, ['diff', ...bundles, ...table]), 2, /APPL_DB has it: give -d APPL_DB/);
});

test('bundles are compared database by database, and a broken dump costs only itself', async (t) => {
  const bundle = (f, more) =>
    bundleWith(t, {
      'dump/APPL_DB.json': redisDump({ 'T:k': { f } }),
      'dump/STATE_DB.json': redisDump({ 'T|k': { f } }),
      ...more,
    });
  const diff = (b) => run(t, undefined, ['-d', 'all', 'diff', bundle('1').tarball, b.folder]);
  t.like(await diff(bundle('1')), { status: 0, stdout: '', stderr: '' });
  t.deepEqual(
    (await diff(bundle('2'))).tuples.map(({ db }) => db),
    ['APPL_DB', 'STATE_DB'],
  );
  const broken = await diff(bundle('2', { 'dump/APPL_DB.json': '{' }));
  t.deepEqual([broken.status, broken.tuples.map(({ db }) => db)], [2, ['STATE_DB']]);
  t.regex(broken.stdout, /\n\{"incomplete":"[^"]+$/);
});

test('a partial tuple stands only for its own fields', async (t) => {
  const whole = lines({ key: 'a', fields: { mtu: '1', fec: 'rs' } });
  const partial = (fields, prev) => lines({ key: 'a', fields, prev, partial: true });
  const changed = async (a, b) =>
    (await diffFiles(t, a, b)).tuples.map((tuple) => [tuple.fields, tuple.partial]);
  t.deepEqual(await changed(whole, partial({ mtu: '1' })), []);
  t.deepEqual(await changed(partial({ mtu: '1' }), whole), []);
  t.deepEqual(await changed(whole, partial({ mtu: '2' })), [[{ fec: 'rs', mtu: '2' }, undefined]]);
  t.deepEqual(await changed(whole, partial({}, { mtu: '1' })), [[{ fec: 'rs' }, undefined]]);
  t.deepEqual(await changed(partial({ mtu: '2' }), whole), [[{ mtu: '1' }, true]]);
  t.deepEqual(await changed(partial({ speed: '2' }), whole), [[{}, true]]);
});

test('a string tuple is compared with the live string', async (t) => {
  const server = await serverFor(t);
  await server.db().set('READY', '1');
  const saved = (value) => fileWith(t, lines({ table: 'READY', key: '', type: 'string', fields: { value } }));
  t.is((await run(t, server, ['diff', saved('1')])).status, 0);
  t.deepEqual(
    (await run(t, server, ['diff', saved('0')])).tuples.map(({ type, fields }) => [type, fields]),
    [['string', { value: '1' }]],
  );
});

test('a diff that fails ends in a fragment, which load refuses', async (t) => {
  const server = await serverFor(t);
  const { status, stderr } = await shell(t, server, 'swssctl diff /nonexistent.json | swssctl load -').done;
  t.is(status, 2);
  t.regex(stderr, /cannot read \/nonexistent.json/);
  t.regex(stderr, /did not finish/);
});

test('a closed pipe does not hide a difference', async (t) => {
  const many = fileWith(
    t,
    lines(...Array.from({ length: 20_000 }, (_, n) => ({ key: String(n), fields: {} }))),
  );
  for (const reader of ['head -1', 'true'])
    t.is(
      (await shell(t, undefined, `swssctl diff /dev/null ${many} | ${reader}; exit \${PIPESTATUS[0]}`).done)
        .status,
      1,
    );
});

test('diff needs exactly two sides', async (t) => {
  failsWith(t, await run(t, undefined, ['diff']), 2, /two sides/);
});

test('the library compares any two sources, and leaves them as they were', async (t) => {
  const server = await serverFor(t, LIVE);
  const [saved, live] = [await open({ from: fileWith(t, SAVED) }), await open({ socket: server.socket })];
  t.teardown(() => Promise.all([saved.close(), live.close()]));
  const ops = async (a, b) => (await diffOf(a, b, { tables: ['VLAN'] })).map(({ op, key }) => `${op} ${key}`);
  t.deepEqual(await ops(saved, live), ['DEL Vlan10', 'SET Vlan20']);
  t.deepEqual(await ops(live, saved), ['SET Vlan10', 'DEL Vlan20']);
  t.deepEqual(await diffOf(saved, saved), []);
});

test('a patch adds to a table whose other rows are the same on both sides', async (t) => {
  const { stdout } = await diffFiles(
    t,
    { T: { same: {} } },
    { T: { same: {}, new: { f: '1' } } },
    '-o',
    'patch',
  );
  t.deepEqual(JSON.parse(stdout), [{ op: 'add', path: '/T/new', value: { f: '1' } }]);
});

test('two switches are compared', async (t) => {
  // Each login finds its own database config under one relative path.
  const switchWith = async (rows) => {
    const home = dirname(fileWith(t, databaseConfig(at(await serverFor(t, rows))), 'db.json'));
    const sshd = await Sshd.start({ settings: { ForceCommand: `cd ${home} && eval "$SSH_ORIGINAL_COMMAND"` } });
    t.teardown(() => sshd.stop());
    return `exec ${sshd.folder}/bin/ssh "$@"`;
  };
  const [leaf1, leaf2] = [
    await switchWith(LIVE),
    await switchWith({ ...LIVE, 'VLAN|Vlan20': { vlanid: '21' } }),
  ];
  const bin = folderFor(t);
  writeFileSync(join(bin, 'ssh'), `#!/bin/sh\ncase " $* " in *" leaf2 "*) ${leaf2};; *) ${leaf1};; esac\n`, {
    mode: 0o755,
  });
  const diff = (host, ...args) =>
    run(t, undefined, ['--ssh', 'leaf1', '--ssh', host, '--db-config', 'db.json', 'diff', ...args], {
      env: { PATH: `${bin}:${process.env.PATH}` },
    });
  const { status, tuples } = await diff('leaf2', '-d', 'all');
  t.deepEqual(
    [status, tuples.map(({ host, prev, fields }) => [host, prev, fields])],
    [1, [['leaf1', { vlanid: '20' }, { vlanid: '21' }]]],
  );
  t.is((await diff('leaf2', '--table', 'PORT')).status, 0);
  t.is((await diff('down')).status, 3);
});

test('a -d whose separator the keys lack is refused with the two ways out', async (t) => {
  const [a, b] = ['1', '2'].map((f) => fileWith(t, JSON.stringify({ 'T:k': { f } })));
  failsWith(t, await run(t, undefined, ['-d', 'config', 'diff', a, b]), 2, /check -d, or give --separator/);
  t.is((await run(t, undefined, ['-d', 'config', '--separator', ':', 'diff', a, b])).status, 1);
});

test('a row that --field left out is neither deleted nor overwritten', async (t) => {
  const rows = { 'PORT|E0': { mtu: '9000' }, 'PORT|E4': { mtu: '1', fec: 'rs' }, 'VLAN|10': { id: '10' } };
  const server = await serverFor(t, rows);
  const saved = fileWith(t, JSON.stringify({ PORT: { E0: { mtu: '1' }, E4: { fec: 'rs' } } }));
  for (const [flags, status, message] of [
    ['', 2, /lacks '.*', which its filter may have left out; give the same --field or --ignore-field /],
    ['--field fec', 0, /no rows to load/],
  ])
    for (const script of [
      `swssctl dump --field fec >fec; swssctl dump | swssctl diff - fec ${flags} | swssctl load -`,
      `swssctl dump PORT --field fec | swssctl diff - ${saved} ${flags} | swssctl load -`,
    ]) {
      const result = await shell(t, server, script, { cwd: folderFor(t) }).done;
      t.is(result.status, status);
      t.regex(result.stderr, message);
      t.deepEqual(await server.snapshot(), rows);
    }
});

test('a new row is found beside partial ones, whatever its fields', async (t) => {
  const before = lines({ key: 'a', fields: { mtu: '1' }, partial: true });
  const keys = async (...args) => (await diffFiles(t, ...args)).tuples.map(({ op, key }) => `${op} ${key}`);
  const [whole, partial] = [undefined, true].map((mark) =>
    lines({ key: 'b', fields: { id: '1' }, partial: mark }),
  );
  t.deepEqual(await keys(before, before + partial), ['SET b']);
  t.deepEqual(await keys(before, before + whole, '--field', 'mtu,id'), ['SET b']);
  t.deepEqual(await keys(before + whole, before, '--ignore-field', 'x'), ['DEL b']);
  const recorded = ['1 T:a|SET|f:1', '2 T:b|SET|f:1'];
  t.deepEqual(await keys(recording(...recorded), recording(...recorded, '3 T:b|DEL')), ['DEL b']);
});

test('a row that --field left out still differs in the fields that were shown', async (t) => {
  const filtered = lines({ key: 'a', fields: { fec: 'rs' }, partial: true });
  const whole = lines({ key: 'a', fields: { fec: 'rs' } }, { key: 'b', fields: { fec: 'fc', mtu: '1' } });
  const changed = async (a, b) =>
    (await diffFiles(t, a, b)).tuples.map(({ op, fields, prev, partial }) => [op, fields, prev, partial]);
  t.deepEqual(await changed(filtered, whole), [['SET', { fec: 'fc' }, undefined, true]]);
  t.deepEqual(await changed(whole, filtered), [['SET', {}, { fec: 'fc' }, true]]);
  const mixed = filtered + lines({ key: 'c', fields: { id: '1' } });
  t.deepEqual((await changed(whole, mixed))[0], ['DEL', {}, { fec: 'fc', mtu: '1' }, undefined]);
});

test('tables whose keys have the other separator are never found equal', async (t) => {
  const [a, b] = ['1', '2'].map((f) => fileWith(t, JSON.stringify({ 'T:k': { f } })));
  for (const [server, from] of [
    [undefined, ['--from', b]],
    [await serverFor(t), []],
  ]) {
    const { status, stderr } = await run(t, server, [...from, '-d', 'config', 'diff', a, '--table', 'T']);
    t.is(status, 2);
    t.regex(stderr, /split by ':', but CONFIG_DB uses/);
  }
});

test('databases with different separators are compared by table and key', async (t) => {
  const server = await serverFor(t, { 'T|a': { f: '1' }, 'T|b': { f: '1' } });
  await seed(server, { 'T:a': { f: '1' }, 'T:b': { f: '2' } }, 40);
  const [config, mirror] = await Promise.all([4, 40].map((db) => open({ socket: server.socket, db })));
  t.teardown(() => Promise.all([config.close(), mirror.close()]));
  t.deepEqual(
    (await diffOf(config, mirror)).map(({ op, table, key }) => [op, table, key]),
    [['SET', 'T', 'b']],
  );
});

test('a field that comes or goes is found between dumps that had the same filter', async (t) => {
  const [few, more] = [{ mtu: '1' }, { mtu: '1', fec: 'rs' }];
  const [partial, whole] = [true, undefined].map(
    (mark) => (fields) => lines({ key: 'a', fields, partial: mark }),
  );
  const changed = async (...args) => (await diffFiles(t, ...args)).tuples.map(({ fields }) => fields);
  t.deepEqual(await changed(partial(few), partial(more)), [more]);
  failsWith(
    t,
    await diffFiles(t, partial(more), partial(few)),
    2,
    /lacks 'fec' of 'PORT\|a'.*give the same --field/,
  );
  t.deepEqual(await changed(partial(more), partial(few), '--field', 'mtu,fec'), [few]);
  t.deepEqual(await changed(partial(few), whole(more), '--ignore-field', 'x'), [more]);
  t.deepEqual(await changed(whole(more), partial(few), '--field', 'mtu,fec'), [few]);
  t.deepEqual(await changed(whole(more), partial(few), '--ignore-field', 'x'), [few]);
});

test('a table that neither side has gets its hint', async (t) => {
  const path = fileWith(t, { PORT: { a: { f: '1' } } });
  t.regex(
    (await run(t, undefined, ['diff', path, path, '--table', 'port'])).stderr,
    /either side: .*did you mean 'PORT'/,
  );
});
