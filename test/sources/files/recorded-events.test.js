// What orchagent's recordings hold besides plain writes.
import test from 'ava';
import { failsWith, fileWith, replay, run, start } from '../../support/cli.js';
import { asicRoute, brief, fdbEntry, fdbEvent, from, recording, SWITCH } from '../../support/files.js';
import { serverFor } from '../../support/server.js';

const PORT = 'oid:0x1000000000007';
const HOSTIF = `c|SAI_OBJECT_TYPE_HOSTIF:oid:0xd000000000001|SAI_HOSTIF_ATTR_OBJ_ID=${PORT}|SAI_HOSTIF_ATTR_NAME=Ethernet20`;
const link = (state, port = PORT) => `n|port_state_change|[{"port_id":"${port}","port_state":"${state}"}]|`;

const [VLAN10, VLAN20] = ['oid:0x26000000000010', 'oid:0x26000000000020'];
const [BRIDGE1, BRIDGE2] = ['oid:0x3a000000000001', 'oid:0x3a000000000002'];
const macsOf = ({ tuples }) => tuples.map(({ op, key }) => `${op} ${/"mac":"(\w+)"/.exec(key)[1]}`);

test("a port's flaps are rows of NOTIFICATIONS, found by its name", async (t) => {
  const lines = recording(
    `1 ${HOSTIF}`,
    `2 ${link('DOWN')}`,
    `3 ${link('DOWN', 'oid:0x1000000000008')}`,
    `4 ${link('UP')}`,
    `5 n|switch_shutdown_request|{"switch_id":"${SWITCH}"}|`,
    '6 n|switch_shutdown_request|',
  );
  t.deepEqual(
    brief(await from(t, lines, 'watch', 'NOTIFICATIONS', 'Ethernet20')),
    ['DOWN', 'UP'].map((state) => ['SET', `port_state_change:${PORT}`, { port_id: PORT, port_state: state }]),
  );
  t.deepEqual(
    (await from(t, lines, 'watch', 'NOTIFICATIONS', 'switch*')).tuples.map(({ db, key }) => `${db} ${key}`),
    [`ASIC_DB switch_shutdown_request:${SWITCH}`, 'ASIC_DB switch_shutdown_request'],
  );
});

test('diff and load pass over NOTIFICATIONS, in a recording and in its saved watch', async (t) => {
  const [quiet, flapping] = [[], [`2 ${link('DOWN')}`]].map((more) => recording(`1 ${HOSTIF}`, ...more));
  for (const input of [flapping, (await from(t, flapping, 'watch')).stdout]) {
    t.like(await run(t, undefined, ['diff', fileWith(t, quiet), '-'], { input }), { status: 0, stdout: '' });
    for (const follow of [[], ['--follow']]) {
      const server = await serverFor(t);
      await run(t, server, ['load', '-', '--via', 'table', ...follow], { input });
      t.deepEqual(Object.keys(await server.snapshot(1)), [
        'ASIC_STATE:SAI_OBJECT_TYPE_HOSTIF:oid:0xd000000000001',
      ]);
    }
  }
});

test('a MAC is learnt, moves and ages', async (t) => {
  const events = [
    fdbEvent('LEARNED', 'A', VLAN10, BRIDGE1),
    fdbEvent('MOVE', 'A', VLAN10, BRIDGE2),
    fdbEvent('AGED', 'A', VLAN10),
  ];
  const key = `SAI_OBJECT_TYPE_FDB_ENTRY:${fdbEntry('A', VLAN10)}`;
  const on = (port) => ({
    SAI_FDB_ENTRY_ATTR_BRIDGE_PORT_ID: port,
    SAI_FDB_ENTRY_ATTR_TYPE: 'SAI_FDB_ENTRY_TYPE_DYNAMIC',
  });
  t.deepEqual(brief(await from(t, recording(...events.map((line) => `1 ${line}`)), 'watch')), [
    ['SET', key, on(BRIDGE1)],
    ['SET', key, on(BRIDGE2)],
    ['DEL', key, {}],
  ]);
});

test('a flush deletes the learnt MACs of its port and VLAN, and no static one', async (t) => {
  const learnt = [
    `1 ${fdbEvent('LEARNED', 'A', VLAN10, BRIDGE1)}`,
    `1 ${fdbEvent('LEARNED', 'B', VLAN10, BRIDGE2)}`,
    `1 ${fdbEvent('LEARNED', 'C', VLAN20, BRIDGE1)}`,
    `1 c|SAI_OBJECT_TYPE_FDB_ENTRY:${fdbEntry('D', VLAN10)}|SAI_FDB_ENTRY_ATTR_TYPE=SAI_FDB_ENTRY_TYPE_STATIC`,
  ];
  for (const [vlan, port, flushed] of [
    ['oid:0x0', undefined, 'ABC'],
    [VLAN10, undefined, 'AB'],
    ['oid:0x0', BRIDGE1, 'AC'],
    [VLAN10, BRIDGE1, 'A'],
  ]) {
    const lines = recording(...learnt, `2 ${fdbEvent('FLUSHED', '0', vlan, port)}`);
    t.deepEqual(
      macsOf(await from(t, lines, 'watch')).slice(4),
      Array.from(flushed, (mac) => `DEL ${mac}`),
    );
  }
});

test('a saved watch lets go of the rows from before a restart, and pretty says so once', async (t) => {
  const lines = recording('1 T:a|SET|f:1', '2 T:b|SET|f:1', '3 recording started', '4 T:b|SET|g:2');
  const watch = await from(t, lines, 'watch', '--markers');
  t.deepEqual(watch.ops, ['SYNCED', 'SET T|a', 'SET T|b', 'GAP', 'DEL T|a', 'DEL T|b', 'SYNCED', 'SET T|b']);
  t.is(watch.tuples[4].cause, 'resync');
  t.deepEqual(brief(await from(t, watch.stdout, 'dump')), [['SET', 'b', { g: '2' }]]);
  const { lines: shown } = await from(t, lines, 'watch', '-o', 'pretty');
  t.deepEqual(
    shown.filter((line) => /DEL|restart/.test(line)).map((line) => line.replace(/.*?--/, '--')),
    ['-- 2 rows from before the restart are forgotten --'],
  );
});

const ROUTE = asicRoute('10.0.0.0/24');
const HOP = 'SAI_ROUTE_ENTRY_ATTR_NEXT_HOP_ID';

for (const [what, request] of [
  ['set', `s|${ROUTE}|${HOP}=oid:0x2`],
  ['remove', `r|${ROUTE}`],
  ['create', `c|${asicRoute('10.9.0.0/24')}|${HOP}=oid:0x2`],
]) {
  const [early, late] = [
    recording(`1 c|${ROUTE}|${HOP}=oid:0x1`, `2 ${request}`),
    recording('3 E|SAI_STATUS_FAILURE'),
  ];
  const untouched = { [`ASIC_STATE:${ROUTE}`]: { [HOP]: 'oid:0x1' } };

  test(`a ${what} whose failure comes late on a pipe is put back`, async (t) => {
    for (const debounce of [[], ['--debounce', '20ms']]) {
      const watch = start(t, undefined, ['--from', '-', 'watch', ...debounce]);
      watch.type(early);
      await watch.until(({ lines }) => lines.length === 2);
      watch.child.stdin.end(late);
      const { tuples } = await watch.done;
      t.deepEqual(
        tuples.slice(2).map(({ error, cause }) => error ?? cause),
        ['SAI_STATUS_FAILURE', 'resync'],
      );
      t.deepEqual(replay((await from(t, watch.stdout, 'dump')).tuples, ':'), untouched);
    }
  });

  test(`load --follow takes back a ${what} whose failure comes late`, async (t) => {
    const server = await serverFor(t);
    const load = start(t, server, ['load', '--follow', '--via', 'table', '-', '-o', 'jsonl']);
    load.type(early);
    await load.until(({ lines }) => lines.length === 2);
    load.child.stdin.end(late);
    t.is((await load.done).status, 0);
    t.deepEqual(await server.snapshot(1), untouched);
  });
}

test("a route's SET is the whole route, and a port's row is always partial", async (t) => {
  const lines = recording(
    '1 recording started',
    '2 ROUTE_TABLE:10.0.0.0/24|SET|blackhole:true',
    '3 ROUTE_TABLE:10.0.0.0/24|SET|nexthop:192.0.2.1',
    '4 PORT_TABLE:Ethernet0|SET|mtu:9100',
    '5 T:k|SET|a:1|a:2',
  );
  const { lines: printed } = await from(t, lines, 'dump', '--sort');
  t.deepEqual(
    printed.map((line) => line.slice(line.indexOf('"fields"'))),
    ['"fields":{"mtu":"9100"},"partial":true}', '"fields":{"nexthop":"192.0.2.1"}}', '"fields":{"a":"2"}}'],
  );
});

test('a recorded list equals the stored one, and is loaded as one', async (t) => {
  const recorded = fileWith(t, recording('1 ACL_TABLE|DATA|SET|ports:Ethernet0,Ethernet4|type:L3'));
  const saved = (...ports) => fileWith(t, { ACL_TABLE: { DATA: { ports, type: 'L3' } } });
  const statusOf = async (...sides) =>
    (await run(t, undefined, ['diff', ...sides, '--table', 'ACL_TABLE'])).status;
  t.is(await statusOf(recorded, saved('Ethernet0', 'Ethernet4')), 0);
  t.is(await statusOf(saved('Ethernet0', 'Ethernet4'), recorded), 0);
  t.is(await statusOf(recorded, saved('Ethernet0')), 1);
  const server = await serverFor(t, { 'ACL_TABLE|DATA': { 'ports@': 'Ethernet8' } });
  await run(t, server, ['load', recorded]);
  t.deepEqual(await server.snapshot(), { 'ACL_TABLE|DATA': { 'ports@': 'Ethernet0,Ethernet4', type: 'L3' } });
});

test('the recordings that only look like swss.rec are refused, by their names and by their lines', async (t) => {
  for (const [name, line] of [
    ['retry.rec', '2 ROUTE_TABLE:10.0.0.0/24|SET|ifname:Ethernet0| ++++ |'],
    [
      'responsepublisher.rec',
      '2 APPL_DB_ROUTE_TABLE_RESPONSE_CHANNEL:10.0.0.0/24|SWSS_RC_SUCCESS|protocol:bgp',
    ],
  ]) {
    const named = fileWith(t, recording('1 recording started'), `${name}.1`);
    failsWith(t, await run(t, undefined, ['--from', named, 'watch']), 2, new RegExp(`is a ${name}`));
    failsWith(t, await from(t, recording('1 recording started', line), 'watch'), 2, new RegExp(`is a ${name}`));
  }
});

test("the gearbox's objects are in GB_ASIC_DB", async (t) => {
  const lines = recording(
    '1 s|SAI_OBJECT_TYPE_PORT:oid:0x1000000000002|SAI_PORT_ATTR_MTU=1',
    '2 c|SAI_OBJECT_TYPE_SWITCH:oid:0x121010000000001|SAI_SWITCH_ATTR_INIT_SWITCH=true',
    '3 s|SAI_OBJECT_TYPE_PORT:oid:0x101010000000002|SAI_PORT_ATTR_MTU=1',
  );
  t.deepEqual(
    (await from(t, lines, 'watch')).tuples.map(({ db }) => db),
    ['ASIC_DB', 'GB_ASIC_DB', 'GB_ASIC_DB'],
  );
});

test("DASH's binary field is left out, whatever its bytes, and the row says that it is partial", async (t) => {
  const lines = recording(
    '1 recording started',
    '2 DASH_VNET_TABLE:a|SET|pb:\n\x10|x:y\n\0\x12',
    '3 DASH_VNET_TABLE:b|SET|pb:\x08\x01',
    '4 T:k|SET|f:1',
  );
  const watch = await from(t, lines, 'watch');
  t.deepEqual(brief(watch), [
    ['SET', 'a', {}, true],
    ['SET', 'b', {}, true],
    ['SET', 'k', { f: '1' }],
  ]);
  t.is(watch.stderr, '');
});

test('a failed dump of the ASIC and a failed poll are called what they are', async (t) => {
  const lines = recording(
    `1 c|${ROUTE}`,
    '2 a|SYNCD_INVOKE_DUMP',
    '2 A|SAI_STATUS_FAILURE',
    '3 p|SAI_OBJECT_TYPE_PORT:oid:0x1000000000002|PORT_COUNTER_ID_LIST=x',
    '3 E|SAI_STATUS_FAILURE',
  );
  const { stderr, tuples } = await from(t, lines, 'watch');
  t.regex(stderr, /^.*the request SYNCD_INVOKE_DUMP failed.*\n.*a request for counters failed.*\n$/);
  t.like(tuples, [{ error: undefined }]);
});

test('a learnt address is left out only at a warm start, and then is not taken for absent', async (t) => {
  const fdb = (seconds, mac, type) => `${seconds} FDB_TABLE:Vlan10:${mac}|SET|port:Ethernet0|type:${type}`;
  const started = (port) =>
    recording(
      '1 recording started',
      `2 PORT_TABLE:Ethernet0|SET|${port}`,
      fdb(3, 'a', 'dynamic'),
      fdb(3, 'b', 'static'),
    ) + recording(fdb(3, 'c', 'dynamic')).replace('11:40', '11:50');
  const keysAfter = async (port) => (await from(t, started(port), 'dump', 'FDB_TABLE', '-o', 'keys')).lines;
  const WARM = 'lanes:1|oper_status:up';
  for (const port of ['lanes:1', 'oper_status:up'])
    t.deepEqual(await keysAfter(port), ['Vlan10:a', 'Vlan10:b', 'Vlan10:c']);
  t.deepEqual(await keysAfter(WARM), ['Vlan10:b', 'Vlan10:c']);
  const sides = ['lanes:1', WARM].map((port) => fileWith(t, started(port), 'swss.rec'));
  const { stdout, stderr } = await run(t, undefined, ['diff', ...sides, '--table', 'FDB_TABLE']);
  t.is(stdout, '');
  t.regex(stderr, /left out the learnt addresses in FDB_TABLE at a warm start/);
});
