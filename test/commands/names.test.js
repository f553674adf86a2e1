import test from 'ava';
import { failsWith, fileWith, run, start, watching } from '../support/cli.js';
import { fill, seed, serverFor, until } from '../support/server.js';
import { at, databaseConfig, multiAsicSwitch } from '../support/switch.js';

const [PORT0, PORT4, UNMAPPED, CPU] = ['2', '3', '4', '1'].map((n) => `oid:0x100000000000${n}`);
const [QUEUE, RIF, HOP, BRIDGE_PORT, VLAN, SVI] = [
  '15000000000010',
  '6000000000020',
  '4000000000030',
  '3a000000000040',
  '26000000000050',
  '6000000000060',
].map((hex) => `oid:0x${hex}`);
const object = (type, id) => `ASIC_STATE:SAI_OBJECT_TYPE_${type}:${id}`;
const ROUTE = '{"dest":"192.0.2.0/24","vr":"oid:0x3000000000022"}';

const COUNTERS = {
  COUNTERS_PORT_NAME_MAP: { Ethernet0: PORT0, Ethernet4: PORT4 },
  COUNTERS_QUEUE_NAME_MAP: { 'Ethernet0:3': QUEUE },
  COUNTERS_LAG_NAME_MAP: { '': '' },
  [`COUNTERS:${PORT0}`]: { octets: '10' },
  [`COUNTERS:${PORT4}`]: { octets: '40' },
  [`COUNTERS:${QUEUE}`]: { dropped: '3' },
  [`RATES:${PORT0}:PORT`]: { INIT_DONE: 'DONE' },
};
const ASIC = {
  [object('PORT', PORT0)]: { SAI_PORT_ATTR_MTU: '9122' },
  [object('HOSTIF', 'oid:0xd000000000070')]: {
    SAI_HOSTIF_ATTR_OBJ_ID: UNMAPPED,
    SAI_HOSTIF_ATTR_NAME: 'Ethernet8',
  },
  [object('ROUTER_INTERFACE', RIF)]: { SAI_ROUTER_INTERFACE_ATTR_PORT_ID: PORT4 },
  [object('ROUTER_INTERFACE', SVI)]: { SAI_ROUTER_INTERFACE_ATTR_VLAN_ID: VLAN },
  [object('VLAN', VLAN)]: { SAI_VLAN_ATTR_VLAN_ID: '10' },
  [object('BRIDGE_PORT', BRIDGE_PORT)]: { SAI_BRIDGE_PORT_ATTR_PORT_ID: UNMAPPED },
  [object('NEXT_HOP', HOP)]: {
    SAI_NEXT_HOP_ATTR_IP: '198.51.100.1',
    SAI_NEXT_HOP_ATTR_ROUTER_INTERFACE_ID: RIF,
  },
  [object('ROUTE_ENTRY', ROUTE)]: { hop: HOP, others: `5:${RIF},${SVI},${BRIDGE_PORT},${CPU},oid:0x0` },
};
const ROUTE_NAMES = { [HOP]: '198.51.100.1', [RIF]: 'Ethernet4', [SVI]: 'Vlan10', [BRIDGE_PORT]: 'Ethernet8' };

async function switchWithOids(t) {
  const server = await serverFor(t, { 'PORT|Ethernet0': { mtu: '9100' } });
  await Promise.all([seed(server, COUNTERS, 2), seed(server, ASIC, 1)]);
  return server;
}

test('a name works wherever a reader takes a key, and a write stays literal', async (t) => {
  const server = await switchWithOids(t);
  const swssctl = (line) => run(t, server, line.split(' '));
  for (const [line, ops] of [
    ['-d counters dump COUNTERS Ethernet0', [`SET COUNTERS|${PORT0}`]],
    ['-d counters dump COUNTERS:Ethernet0:*', [`SET COUNTERS|${QUEUE}`]],
    ['-d counters dump RATES Ethernet0:PORT', [`SET RATES|${PORT0}:PORT`]],
    ['-d counters watch COUNTERS Ethernet[4-9] --timeout 0', [`SET COUNTERS|${PORT4}`]],
    ['-d asic dump ASIC_STATE 198.51.100.*', [`SET ASIC_STATE|SAI_OBJECT_TYPE_NEXT_HOP:${HOP}`]],
    [
      '-d all dump * Ethernet0 --sort',
      [
        `SET ASIC_STATE|SAI_OBJECT_TYPE_PORT:${PORT0}`,
        'SET PORT|Ethernet0',
        `SET COUNTERS|${PORT0}`,
        `SET RATES|${PORT0}:PORT`,
      ],
    ],
  ]) {
    const result = await swssctl(line);
    t.deepEqual([result.ops, result.status, result.stdout.includes('names')], [ops, 0, false], line);
  }
  failsWith(t, await swssctl('-d counters dump COUNTERS Ethernet12'), 1, /no row 'Ethernet12'/);
  t.is((await swssctl('-d counters wait COUNTERS Ethernet4 --for octets>=40 --timeout 0')).status, 0);
  t.is((await swssctl('-d counters wait COUNTERS Ethernet4 --for gone --timeout 0')).status, 124);
  t.is((await swssctl('-d counters del COUNTERS Ethernet0')).status, 1);
  t.deepEqual(await server.snapshot(2), COUNTERS);
});

test('--names follows objects to their ports, and leaves unknown OIDs and the row as they are', async (t) => {
  const server = await switchWithOids(t);
  for (const command of [['dump'], ['watch', '--timeout', '0']]) {
    const [{ key, fields, names }] = (
      await run(t, server, ['-d', 'asic', ...command, '--match', '*ROUTE_ENTRY*', '--names'])
    ).tuples;
    t.deepEqual(
      [`ASIC_STATE:${key}`, fields, names],
      [object('ROUTE_ENTRY', ROUTE), ASIC[object('ROUTE_ENTRY', ROUTE)], ROUTE_NAMES],
    );
  }
});

test('an OID that the maps give two names has none', async (t) => {
  const server = await switchWithOids(t);
  await server.db(2).hset('COUNTERS_PORT_NAME_MAP', 'Ethernet12', PORT4);
  t.is(
    (await run(t, server, ['-d', 'counters', 'dump', 'COUNTERS', PORT4, '--names'])).tuples[0].names,
    undefined,
  );
});

test('a watch by name follows a breakout and a restart', async (t) => {
  const server = await switchWithOids(t);
  const watch = await watching(t, server, ['-d', 'counters', 'COUNTERS', 'Ethernet0', '--names']);
  const counters = server.db(2);
  const shows = (text) =>
    watch.until(({ tuples }) =>
      tuples.some(({ op, key, fields, names }) => `${op} ${key} ${fields?.octets} ${names?.[key]}` === text),
    );

  await counters.hdel('COUNTERS_PORT_NAME_MAP', 'Ethernet0');
  await shows(`DEL ${PORT0} undefined undefined`);
  t.is(watch.tuples.at(-1).cause, 'resync');
  await counters
    .multi()
    .hset(`COUNTERS:${PORT0}`, 'octets', 40)
    .hset(`COUNTERS:${UNMAPPED}`, 'octets', 12)
    .exec();
  await counters.hset('COUNTERS_PORT_NAME_MAP', 'Ethernet0', UNMAPPED);
  await shows(`SET ${UNMAPPED} 12 Ethernet0`);

  // The restart gives the two ports each other's OIDs.
  await counters
    .multi()
    .flushdb()
    .hset('COUNTERS_PORT_NAME_MAP', 'Ethernet0', PORT4, 'Ethernet4', UNMAPPED)
    .hset(`COUNTERS:${PORT4}`, 'octets', 13)
    .exec();
  await shows(`SET ${PORT4} 13 Ethernet0`);
  await counters
    .multi()
    .hset(`COUNTERS:${UNMAPPED}`, 'octets', 41)
    .hset(`COUNTERS:${PORT4}`, 'octets', 14)
    .exec();
  await shows(`SET ${PORT4} 14 Ethernet0`);
  t.false((await watch.stop()).tuples.some(({ fields }) => ['40', '41'].includes(fields?.octets)));
});

test('a name that changes together with its row is never the old one', async (t) => {
  const server = await switchWithOids(t);
  const watch = await watching(t, server, ['-d', 'counters', 'COUNTERS', PORT0, '--names']);
  for (let n = 0; n < 30; n++) {
    await server
      .db(2)
      .multi()
      .hset(`COUNTERS:${PORT0}`, 'octets', `n${n}.`)
      .del('COUNTERS_PORT_NAME_MAP')
      .hset('COUNTERS_PORT_NAME_MAP', `n${n}.`, PORT0)
      .exec();
    await watch.sees(`"octets":"n${n}."`);
  }
  const changes = (await watch.stop()).tuples.filter(({ prev }) => prev);
  t.deepEqual(
    changes.map(({ names }) => names?.[PORT0]),
    changes.map(({ fields }) => fields.octets),
  );
});

test('each namespace has its own names', async (t) => {
  const { servers, args, options } = await multiAsicSwitch(t);
  for (const name of ['localhost', 'asic0'])
    await seed(
      servers[name],
      { COUNTERS_PORT_NAME_MAP: { [`${name}-port`]: PORT0 }, [`COUNTERS:${PORT0}`]: { f: 1 } },
      2,
    );
  for (const command of [['dump'], ['watch', '--timeout', '0']]) {
    const { tuples } = await run(
      t,
      undefined,
      [...args, '-n', 'localhost,asic0', '-d', 'counters', ...command, 'COUNTERS', '--names'],
      options,
    );
    t.deepEqual(tuples.map(({ namespace = 'localhost', names }) => `${namespace} ${names[PORT0]}`).sort(), [
      'asic0 asic0-port',
      'localhost localhost-port',
    ]);
  }
});

test('a read that meets no OID pays nothing, and changes cost no scan', async (t) => {
  const server = await switchWithOids(t);
  await fill(server, 'ASIC_STATE:other', 5000, { id: 1 });
  const scans = async () => (await server.calls()).scan ?? 0;
  await run(t, server, ['dump', 'PORT', 'Ethernet0', '--names']);
  t.is(await scans(), 0);
  const watch = await watching(t, server, ['-d', 'asic', '--match', '*ROUTE_ENTRY*', '--names']);
  const before = await scans();
  for (let n = 1; n <= 5; n++) {
    const hop = `${HOP.slice(0, -1)}${n}`;
    await seed(
      server,
      {
        [object('NEXT_HOP', hop)]: { SAI_NEXT_HOP_ATTR_IP: `203.0.113.${n}` },
        [object('ROUTE_ENTRY', ROUTE)]: { hop },
      },
      1,
    );
    await watch.sees(`"${hop}":"203.0.113.${n}"`);
  }
  t.is(await scans(), before);
});

test('a recording is named from its own objects, as they were at each moment', async (t) => {
  const hostif = (name) =>
    `c|SAI_OBJECT_TYPE_HOSTIF:oid:0xd000000000070|SAI_HOSTIF_ATTR_OBJ_ID=${PORT0}|SAI_HOSTIF_ATTR_NAME=${name}`;
  const mtu = (value) => `s|SAI_OBJECT_TYPE_PORT:${PORT0}|SAI_PORT_ATTR_MTU=${value}`;
  const lines = [
    'a|INIT_VIEW',
    mtu(1),
    hostif('Ethernet0'),
    mtu(2),
    'a|INIT_VIEW',
    mtu(3),
    hostif('Ethernet4'),
    mtu(4),
    `r|SAI_OBJECT_TYPE_HOSTIF:oid:0xd000000000070`,
  ];
  const file = fileWith(
    t,
    lines.map((line, n) => `2027-01-04.11:40:0${n}.000000|${line}\n`).join(''),
    'sairedis.rec',
  );
  const seen = async (...args) =>
    (await run(t, undefined, ['--from', file, '--names', ...args])).tuples.map(
      ({ op, fields, names }) => `${fields.SAI_PORT_ATTR_MTU ?? op} ${names?.[PORT0]}`,
    );
  t.deepEqual(await seen('watch', '--match', '*TYPE_PORT*'), [
    '1 undefined',
    '2 Ethernet0',
    'DEL Ethernet0',
    '3 undefined',
    '4 Ethernet4',
  ]);
  t.deepEqual(await seen('watch', 'ASIC_STATE', 'Ethernet4', '--since', '2027-01-04 11:40:07'), [
    '4 Ethernet4',
    'DEL Ethernet4',
  ]);
  t.deepEqual(
    await seen('dump', 'ASIC_STATE', 'SAI_OBJECT_TYPE_PORT:Ethernet0', '--until', '2027-01-04 11:40:03'),
    ['2 Ethernet0'],
  );
});

test('without -d, a name that another database knows is no absence', async (t) => {
  const server = await switchWithOids(t);
  for (const line of [
    'dump COUNTERS Ethernet0',
    'wait COUNTERS Ethernet0 --for gone',
    'wait PORT,COUNTERS Ethernet4 --for gone',
    'wait PORT|x COUNTERS|Ethernet4 --for gone',
  ])
    failsWith(t, await run(t, server, line.split(' ')), 2, /give -d COUNTERS_DB/);
});

for (const [what, lose] of Object.entries({
  'is lost': (server) => server.crash(),
  'refuses to be read': (server) =>
    server.db().multi().config('SET', 'requirepass', 'new').client('KILL', 'TYPE', 'pubsub').exec(),
})) {
  test(`a watch gives no names while their server ${what}`, async (t) => {
    const [main, counters] = [await serverFor(t), await serverFor(t)];
    await seed(counters, COUNTERS, 2);
    await seed(main, { [object('PORT', PORT0)]: { n: '0' } }, 1);
    const config = fileWith(t, databaseConfig(at(main), { COUNTERS_DB: at(counters) }));
    const watch = await watching(t, undefined, ['--db-config', config, '-d', 'asic', '--names'], {
      env: { SWSSCTL_URL: undefined },
    });
    t.deepEqual(watch.tuples[0].names, { [PORT0]: 'Ethernet0' });
    await lose(counters);
    for (const n of [1, 2]) {
      await main.db(1).hset(object('PORT', PORT0), 'n', n);
      await watch.sees(`"n":"${n}"`);
      t.is(watch.tuples.at(-1).names, undefined);
    }
  });
}

test("the switch's own objects are named anew after a restart", async (t) => {
  const server = await serverFor(t);
  const startWith = (cpu) =>
    server
      .db(1)
      .multi()
      .flushdb()
      .hset('HIDDEN', 'SAI_SWITCH_ATTR_CPU_PORT', 'oid:0x100000001')
      .hset('RIDTOVID', 'oid:0x100000001', cpu)
      .hset(object('PORT', cpu), 'n', cpu)
      .exec();
  await startWith(CPU);
  const watch = await watching(t, server, ['-d', 'asic', 'ASIC_STATE', '--names']);
  await startWith(PORT0);
  await watch.synced(2);
  t.deepEqual(
    watch.tuples.filter(({ op }) => op === 'SET').map(({ names }) => names),
    [{ [CPU]: 'CPU' }, { [PORT0]: 'CPU' }],
  );
});

test('pubsub subscribe names the OIDs of a notification', async (t) => {
  const server = await switchWithOids(t);
  const subscriber = start(t, server, 'pubsub subscribe NOTIFICATIONS --count 1 -o pretty'.split(' '));
  const message = JSON.stringify(['port_state_change', JSON.stringify([{ port_id: PORT4 }])]);
  await until(() => server.db().publish('NOTIFICATIONS', message));
  t.true((await subscriber.done).stdout.includes(`${PORT4} (Ethernet4)`));
});

test('groups, sub-ports, routers and ACL tables are named where the data proves it', async (t) => {
  const server = await switchWithOids(t);
  const [group, half, other, subPort, router, table, counter] = [
    '5000000000001',
    '5000000000002',
    '4000000000031',
    '6000000000061',
    '3000000000023',
    '7000000000001',
    '9000000000001',
  ].map((hex) => `oid:0x${hex}`);
  const member = (n, of, hop) => ({
    [object('NEXT_HOP_GROUP_MEMBER', `oid:0x2d00000000000${n}`)]: {
      SAI_NEXT_HOP_GROUP_MEMBER_ATTR_NEXT_HOP_GROUP_ID: of,
      SAI_NEXT_HOP_GROUP_MEMBER_ATTR_NEXT_HOP_ID: hop,
    },
  });
  await seed(server, { ACL_COUNTER_RULE_MAP: { 'DATAACL:RULE_1': counter } }, 2);
  await seed(server, { 'INTF_TABLE:Ethernet0.10': { vrf_name: 'Vrf_red' } }, 0);
  await seed(
    server,
    {
      [object('NEXT_HOP', other)]: { SAI_NEXT_HOP_ATTR_IP: '198.51.100.10' },
      ...member(1, group, other),
      ...member(2, group, HOP),
      ...member(3, half, HOP),
      ...member(4, half, 'oid:0x4000000000099'),
      [object('ROUTER_INTERFACE', subPort)]: {
        SAI_ROUTER_INTERFACE_ATTR_PORT_ID: PORT0,
        SAI_ROUTER_INTERFACE_ATTR_OUTER_VLAN_ID: '10',
        SAI_ROUTER_INTERFACE_ATTR_VIRTUAL_ROUTER_ID: router,
      },
      [object('ACL_COUNTER', counter)]: { SAI_ACL_COUNTER_ATTR_TABLE_ID: table },
      'T:k': { all: [group, half, subPort, router, table].join() },
    },
    1,
  );
  t.deepEqual((await run(t, server, '-d asic dump T --names'.split(' '))).tuples[0].names, {
    [group]: '198.51.100.1,198.51.100.10',
    [subPort]: 'Ethernet0.10',
    [router]: 'Vrf_red',
    [table]: 'DATAACL',
  });
});

test("an ENI is named by its DPU's counters", async (t) => {
  const [server, eni] = [await serverFor(t), 'oid:0x7008000000022'];
  await seed(server, { COUNTERS_ENI_NAME_MAP: { eni0: eni }, [`COUNTERS:${eni}`]: { n: '1' } }, 18);
  t.deepEqual((await run(t, server, '-d dpu_counters dump COUNTERS eni0 --names'.split(' '))).tuples[0].names, {
    [eni]: 'eni0',
  });
});

test('a bare OID selects its object, and a name without a row is explained', async (t) => {
  const server = await switchWithOids(t);
  for (const args of [['ASIC_STATE', RIF], [RIF], [RIF.slice(4)]])
    t.deepEqual((await run(t, server, ['-d', 'asic', 'dump', ...args])).ops, [
      `SET ASIC_STATE|SAI_OBJECT_TYPE_ROUTER_INTERFACE:${RIF}`,
    ]);
  failsWith(
    t,
    await run(t, server, '-d counters dump RATES Ethernet4'.split(' ')),
    1,
    /'Ethernet4' is oid:0x1000000000003, which has no row in RATES/,
  );
});
