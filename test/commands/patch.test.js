import test from 'ava';
import fc from 'fast-check';
import jsonPatch from 'fast-json-patch';
import { SEEDED } from '../support/arbitraries.js';
import { failsWith, fileWith, run } from '../support/cli.js';
import { bundleWith, redisDump } from '../support/files.js';
import { serverFor } from '../support/server.js';
import { multiAsicSwitch } from '../support/switch.js';

const plain = { noNullPrototype: true };
const name = fc.constantFrom('a', '10', 'Vlan1|192.0.2.1/24', 'x~1y', '-');
const row = fc.dictionary(name, fc.oneof(name, fc.array(name, { minLength: 1, maxLength: 2 })), {
  maxKeys: 3,
  ...plain,
});
const config = fc.dictionary(
  fc.constantFrom('T', 'U', 'V'),
  fc.dictionary(name, row, { minKeys: 1, maxKeys: 3, ...plain }),
  plain,
);
const applied = (document, { stdout }) =>
  jsonPatch.applyPatch(structuredClone(document), JSON.parse(stdout), true).newDocument;

test("diff's patch turns A into B under an independent library", async (t) => {
  for (const [a, b] of fc.sample(fc.tuple(config, config), { ...SEEDED, numRuns: 20 }))
    t.deepEqual(
      applied(a, await run(t, undefined, ['diff', fileWith(t, a), fileWith(t, b), '-o', 'patch'])),
      b,
    );
});

test('a table stays if the selection leaves some of its rows', async (t) => {
  const a = { T: { x: { f: '1' }, y: { g: '1' } } };
  for (const { filter, left } of [
    { filter: ['--match', 'T|x'] },
    { filter: ['--field', 'f'], left: { x: {} } },
  ])
    t.deepEqual(
      applied(a, await run(t, undefined, ['diff', fileWith(t, a), fileWith(t, {}), '-o', 'patch', ...filter])),
      { T: { ...left, y: { g: '1' } } },
    );
});

test('a multi-ASIC patch names each namespace', async (t) => {
  const [a, b] = ['1', '2'].map((f) => ({ localhost: { T: { k: { f } } }, asic0: { [`U${f}`]: { k: {} } } }));
  t.deepEqual(applied(a, await run(t, undefined, ['diff', fileWith(t, a), fileWith(t, b), '-o', 'patch'])), b);
});

test("a dry run's patch does what the write does", async (t) => {
  const server = await serverFor(t, {
    'PORT|Ethernet0': { mtu: '9100', 'lanes@': '1,2' },
    'VLAN|Vlan10': { vlanid: '10' },
  });
  const saved = async () => JSON.parse((await run(t, server, ['dump', '-o', 'config'])).stdout);
  for (const line of [
    'set PORT Ethernet0 mtu=1500 lanes=3 fec=rs',
    'set INTERFACE Ethernet0|192.0.2.0/31',
    'del PORT Ethernet0 --field fec',
    'del VLAN Vlan10',
    `load ${fileWith(t, { PORT: { Ethernet4: { mtu: 1 } } })} --prune --yes`,
  ]) {
    const before = await saved();
    const patch = await run(t, server, [...line.split(' '), '--dry-run', '-o', 'patch']);
    t.deepEqual(await saved(), before);
    await run(t, server, line.split(' '));
    t.deepEqual(applied(before, patch), await saved(), line);
  }
});

test('a patch is refused where it could not be applied', async (t) => {
  const server = await serverFor(t);
  failsWith(t, await run(t, server, ['set', 'T', 'k', '-o', 'patch']), 2, /needs --dry-run/);
  failsWith(
    t,
    await run(t, server, ['-d', 'state', 'set', 'T', 'k', '--dry-run', '-o', 'patch']),
    2,
    /is for CONFIG_DB/,
  );
});

test('paths begin with a namespace on a multi-ASIC switch and in its bundles, and nowhere else', async (t) => {
  const pathOf = ({ stdout }) => JSON.parse(stdout)[0].path;
  const set = 'set T k f=1 --dry-run -o patch'.split(' ');
  const { args, options } = await multiAsicSwitch(t);
  t.is(pathOf(await run(t, undefined, [...args, ...set], options)), '/localhost/T');
  t.is(pathOf(await run(t, undefined, [...args, '-n', 'asic0', ...set], options)), '/asic0/T');
  t.is(pathOf(await run(t, await serverFor(t), ['-n', 'localhost', ...set])), '/T');
  for (const [more, path] of [
    [{ 'dump/CONFIG_DB.json.0': '{}' }, '/localhost/T/k/f'],
    [{}, '/T/k/f'],
  ]) {
    const sides = ['1', '2'].map(
      (f) => bundleWith(t, { 'dump/CONFIG_DB.json': redisDump({ 'T|k': { f } }), ...more }).tarball,
    );
    t.is(pathOf(await run(t, undefined, ['diff', ...sides, '-o', 'patch'])), path);
  }
});
