// A script acts on a status, so nothing that is missing may pass for a yes.
import test from 'ava';
import { failsWith, fileWith, run, start, watching } from '../support/cli.js';
import { from, recording } from '../support/files.js';
import { seed, serverFor, until } from '../support/server.js';
import { multiAsicSwitch, twoSwitches } from '../support/switch.js';

const PORTS = {
  'PORT|Ethernet0': { oper_status: 'up', mtu: '9100', IN_DISCARDS: '0' },
  'PORT|Ethernet8': { oper_status: 'up', mtu: '1500', IN_DISCARDS: '3' },
};

async function twoNamespaces(t, namespaces) {
  const { servers, args, options } = await multiAsicSwitch(t);
  return { servers: [servers.localhost, servers.asic0], args: [...args, '-n', namespaces], options };
}

for (const [what, make, lagging] of [
  ['switch', twoSwitches, 'leaf2'],
  ['listed namespace', (t) => twoNamespaces(t, 'localhost,asic0'), 'asic0'],
]) {
  test(`each ${what} must meet the conditions by itself`, async (t) => {
    const { servers, args, options } = await make(t);
    const wait = (line) => run(t, undefined, [...args, 'wait', ...line.split(' '), '--timeout', '0'], options);
    const prepare = (server) => Promise.all([seed(server, PORTS), server.db().set('READY', 1)]);
    const lines = [
      'READY --for value=1',
      'PORT --for oper_status=up',
      'PORT --for count=2',
      'PORT --for exists --any',
    ];
    await prepare(servers[0]);
    for (const { status, stderr } of await Promise.all(lines.map(wait))) {
      t.regex(stderr, new RegExp(`${lagging}: 0 rows`));
      t.is(status, 124);
    }
    await prepare(servers[1]);
    t.deepEqual(
      (await Promise.all([...lines, 'PORT --for count=4'].map(wait))).map(({ status }) => status),
      [0, 0, 0, 0, 124],
    );
  });

  test(`bare keys and values name their ${what}`, async (t) => {
    const { servers, args, options } = await make(t);
    await seed(servers[1], { 'PORT|Ethernet0': { mtu: '9100' } });
    const dump = async (...more) =>
      (await run(t, undefined, [...args, 'dump', 'PORT', ...more], options)).stdout;
    t.is(await dump('-o', 'keys'), `${lagging}/CONFIG_DB\tEthernet0\n`);
    t.is(await dump('--value', 'mtu'), `${lagging}/CONFIG_DB\t9100\n`);
  });
}

test('under -n all a row may be in any namespace, but a string must hold in each', async (t) => {
  const { servers, args, options } = await multiAsicSwitch(t);
  const wait = (line) =>
    run(t, undefined, [...args, '-n', 'all', 'wait', ...line.split(' '), '--timeout', '0'], options);
  await seed(servers.asic0, PORTS);
  await Promise.all([servers.localhost, servers.dpu0].map((server) => server.db().set('READY', 1)));
  t.is((await wait('PORT Ethernet0 --for oper_status=up')).status, 0);
  const { status, stderr } = await wait('READY --for value=1');
  t.regex(stderr, /asic0 CONFIG_DB READY: absent/);
  t.is(status, 124);
  await servers.asic0.db().set('READY', 1);
  t.is((await wait('READY --for value=1')).status, 0);
});

test('a field that no row has had gives no success, and its near miss is named', async (t) => {
  const server = await serverFor(t, PORTS);
  for (const line of [
    '--for oper_state!=down',
    '--where oper_state=down --for count=0',
    '--where oper_state=down --for gone',
  ]) {
    const { status, stderr } = await run(t, server, ['wait', 'PORT', ...line.split(' '), '--timeout', '0']);
    t.regex(stderr, /no selected row has the field 'oper_state' yet; did you mean 'oper_status'/);
    t.is(status, 124);
  }
  const wait = start(t, server, ['wait', 'PORT', '--for', 'fec!=none']);
  await wait.sees("field 'fec'");
  await server.db().hset('PORT|Ethernet0', 'fec', 'rs');
  t.is((await wait.done).status, 0);
});

test('every reader says when no selected row has a field', async (t) => {
  const server = await serverFor(t, PORTS);
  const saved = fileWith(t, (await run(t, server, ['dump'])).stdout);
  for (const line of [
    'dump --where mut=9100',
    'dump --field mut',
    'watch --where mut=9100 --timeout 0',
    `diff ${saved} --field mut`,
    'wait PORT --for exists --fail-on mut=1',
  ])
    t.regex((await run(t, server, line.split(' '))).stderr, /no selected row has the field 'mut'/, line);
});

test("a condition's field may be a glob", async (t) => {
  const server = await serverFor(t, PORTS);
  const { status, stderr } = await run(t, server, [
    'wait',
    'PORT',
    '--for',
    'exists',
    '--fail-on',
    '*DISCARDS>0',
  ]);
  t.regex(stderr, /Ethernet8: IN_DISCARDS=3/);
  t.is(status, 1);
  t.deepEqual((await run(t, server, ['dump', '--where', '*=1500'])).ops, ['SET PORT|Ethernet8']);
});

test('a list of keys does not pass for one that is gone', async (t) => {
  const server = await serverFor(t, PORTS);
  await seed(
    server,
    {
      COUNTERS_PORT_NAME_MAP: { Ethernet0: 'oid:0x1000000000002' },
      'COUNTERS:oid:0x1000000000002': { n: '0' },
    },
    2,
  );
  for (const words of [
    'wait PORT Ethernet0,Ethernet8 --for gone',
    '-d counters wait COUNTERS Ethernet0,Ethernet8 --for gone',
    'wait --match PORT|Ethernet0,PORT|Ethernet8 --for gone',
    'del PORT Ethernet0,Ethernet8 --missing-ok',
    'del PORT Ethernet0,Ethernet8 --glob --yes',
  ])
    failsWith(t, await run(t, server, words.split(' ')), 2, /list of keys/);
});

test('a list is not stored as a string through a glob either, nor edited with +@=', async (t) => {
  const server = await serverFor(t, { 'ACL|a': { 'ports@': 'x' }, 'ACL|b': { type: 'L3' } });
  failsWith(t, await run(t, server, 'set ACL * ports=x,y --glob --yes'.split(' ')), 2, /write ports@=A,B/);
  failsWith(t, await run(t, server, 'set ACL a ports+@=y'.split(' ')), 2, /whole list, as ports@=A,B/);
  await run(t, server, 'set ACL a* ports=x,y --glob --yes'.split(' '));
  t.deepEqual(await server.snapshot(), { 'ACL|a': { 'ports@': 'x,y' }, 'ACL|b': { type: 'L3' } });
});

test("a failure masks the value of a glob that may mean a secret, and no other glob's", async (t) => {
  const server = await serverFor(t, { 'TACPLUS|global': { passkey: 'hunter2', status: 'down' } });
  const failure = async (condition) =>
    (await run(t, server, ['wait', 'TACPLUS', '--for', 'gone', '--fail-on', condition])).stderr;
  t.regex(await failure('*key=hunter2'), /\*key=\*{4}/);
  t.regex(await failure('*status=down'), /\*status=down/);
});

test('when a name moves to a new OID, only the row that has it now is judged', async (t) => {
  const server = await serverFor(t);
  const [old, current] = ['oid:0x1000000000002', 'oid:0x1000000000003'];
  await seed(
    server,
    {
      COUNTERS_PORT_NAME_MAP: { Ethernet0: old },
      [`COUNTERS:${old}`]: { n: '0' },
      [`COUNTERS:${current}`]: { n: '1' },
    },
    2,
  );
  const wait = start(t, server, '-d counters wait COUNTERS Ethernet0 --for n=1'.split(' '));
  await until(async () => (await server.calls()).ping > 3);
  t.is(wait.status, undefined);
  await server.db(2).hset('COUNTERS_PORT_NAME_MAP', 'Ethernet0', current);
  t.is((await wait.done).status, 0);
});

test("a name that the maps have moved does not come back by the old port's host interface", async (t) => {
  const server = await serverFor(t);
  const [old, current, routed] = ['oid:0x1000000000002', 'oid:0x1000000000003', 'oid:0x6000000000009'];
  const rows = Object.fromEntries([old, current, routed].map((oid) => [`COUNTERS:${oid}`, { n: '0' }]));
  await seed(server, { COUNTERS_PORT_NAME_MAP: { Ethernet0: current }, ...rows }, 2);
  const objects = {
    'ASIC_STATE:SAI_OBJECT_TYPE_HOSTIF:oid:0xd000000000007': {
      SAI_HOSTIF_ATTR_OBJ_ID: old,
      SAI_HOSTIF_ATTR_NAME: 'Ethernet0',
    },
    [`ASIC_STATE:SAI_OBJECT_TYPE_ROUTER_INTERFACE:${routed}`]: { SAI_ROUTER_INTERFACE_ATTR_PORT_ID: current },
  };
  await seed(server, objects, 1);
  const { tuples } = await run(t, server, '-d counters dump COUNTERS Ethernet0 --sort'.split(' '));
  t.deepEqual(
    tuples.map(({ key }) => key),
    [current, routed],
  );
});

test('a row that comes to meet --where is shown, though its chosen field stood still', async (t) => {
  const server = await serverFor(t, { 'PORT|a': { admin_status: 'down', mtu: '9100' } });
  const watch = await watching(t, server, ['--where', 'admin_status=up', '--field', 'mtu']);
  for (const [i, state] of ['up', 'down'].entries()) {
    await server.db().hset('PORT|a', 'admin_status', state);
    await watch.until(({ lines }) => lines.length === i + 2);
  }
  t.deepEqual(
    watch.tuples.slice(1).map(({ fields, left }) => [fields, left]),
    [
      [{ mtu: '9100' }, undefined],
      [{ mtu: '9100' }, true],
    ],
  );
});

test('a mirror loses a field that went while its row did not meet --where', async (t) => {
  const history = ['up:1|a:1|b:1', 'up:0|a:1|b:1', 'up:0|a:1', 'up:1|a:1'].map(
    (fields) => `1 T|k|SET|${fields}`,
  );
  const { stdout } = await from(t, recording(...history), 'watch', '--where', 'up=1', '--ignore-field', 'up');
  const mirror = await serverFor(t);
  await run(t, mirror, ['load', '--follow', '-'], { input: stdout });
  t.deepEqual(await mirror.snapshot(), { 'T|k': { a: '1' } });
});

test('a field that two conditions name is shown once', async (t) => {
  const server = await serverFor(t, { 'PORT|a': { mtu: '9100' } });
  const { stderr } = await run(t, server, ['wait', 'PORT', '--for', 'mtu=1', '--fail-on', 'm*>0']);
  t.regex(stderr, /PORT a: mtu=9100\n/);
});
