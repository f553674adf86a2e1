import test from 'ava';
import fc from 'fast-check';
import { SEEDED } from '../support/arbitraries.js';
import { failsWith, fileWith, run, shell } from '../support/cli.js';
import { serverFor } from '../support/server.js';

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
