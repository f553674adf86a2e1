// Each way of writing, as the real consumers take it.
import { once } from 'node:events';
import test from 'ava';
import { failsWith, fileWith } from '../support/cli.js';
import { until } from '../support/server.js';
import { Lab, RELEASES } from './lab.js';
import { addFeatures, configure } from './scenario.js';

const nextHopOf = async (lab, prefix) =>
  (await lab.objects(`"${prefix}"`))[0]?.SAI_ROUTE_ENTRY_ATTR_NEXT_HOP_ID;
const isGroup = (oid) => oid?.startsWith('oid:0x5');

async function configured(t, release, env) {
  const lab = await Lab.start(t, release, env);
  await configure(lab);
  return lab;
}

for (const release of RELEASES) {
  test.serial(`${release}: a write to a stalled orchagent does not bring a dead link up`, async (t) => {
    const lab = await Lab.start(t, release);
    await lab.signal('orchagent', 'SIGSTOP');
    const listener = lab.db(3);
    await listener.subscribe('NOTIFICATIONS');
    await Promise.all([once(listener, 'message'), lab.cable(6, 'down')]);
    await lab.must('-d appl set PORT_TABLE Ethernet20 mtu=1500');
    await lab.signal('orchagent', 'SIGCONT');
    await until(async () => (await lab.objects('_PORT:')).some((port) => port.SAI_PORT_ATTR_MTU === '1522'));
    await lab.quiet();
    t.like(await lab.db('APPL_DB').hgetall('PORT_TABLE:Ethernet20'), { mtu: '1500', oper_status: 'down' });
  });

  test.serial(
    `${release}: a change to a row of each common table reaches the ASIC, and no other field moves`,
    async (t) => {
      const lab = await configured(t, release);
      await addFeatures(lab);
      await lab.quiet();
      for (const [table, key, field, value, attribute, programmed] of [
        ['PORT_TABLE', 'Ethernet24', 'mtu', '2000', 'SAI_PORT_ATTR_MTU', '2022'],
        ['VLAN_TABLE', 'Vlan10', 'mtu', '3000', 'SAI_ROUTER_INTERFACE_ATTR_MTU', '3000'],
        [
          'LAG_MEMBER_TABLE',
          'PortChannel1:Ethernet16',
          'status',
          'disabled',
          'SAI_LAG_MEMBER_ATTR_EGRESS_DISABLE',
          'true',
        ],
        [
          'INTF_TABLE',
          'Ethernet8',
          'mac_addr',
          '02:00:00:00:00:08',
          'SAI_ROUTER_INTERFACE_ATTR_SRC_MAC_ADDRESS',
          '02:00:00:00:00:08',
        ],
        [
          'NEIGH_TABLE',
          'Ethernet4:10.0.4.1',
          'neigh',
          '02:00:00:00:00:04',
          'SAI_NEIGHBOR_ENTRY_ATTR_DST_MAC_ADDRESS',
          '02:00:00:00:00:04',
        ],
        [
          'BUFFER_PROFILE_TABLE',
          'egress_lossy_profile',
          'dynamic_th',
          '5',
          'SAI_BUFFER_PROFILE_ATTR_SHARED_DYNAMIC_TH',
          '5',
        ],
        ['COPP_TABLE', 'queue4_group1', 'queue', '6', 'SAI_HOSTIF_TRAP_GROUP_ATTR_QUEUE', '6'],
      ]) {
        const before = await lab.db('APPL_DB').hgetall(`${table}:${key}`);
        await lab.must(`-d appl set ${table} ${key} ${field}=${value}`);
        await until(
          async () => (await lab.objects('')).some((object) => object[attribute] === programmed),
          () => table,
        );
        t.deepEqual(await lab.db('APPL_DB').hgetall(`${table}:${key}`), { ...before, [field]: value });
      }
    },
  );

  test.serial(`${release}: routes are loaded with lists, repaired, trimmed and deleted`, async (t) => {
    const lab = await configured(t, release);
    const fields = { nexthop: ['10.0.4.1', '10.0.8.1'], ifname: ['Ethernet4', 'Ethernet8'] };
    await lab.must(
      `-d appl load ${fileWith(t, { table: 'ROUTE_TABLE', key: '198.18.1.0/24', op: 'SET', fields })}`,
    );
    await until(async () => isGroup(await nextHopOf(lab, '198.18.1.0/24')));

    await lab
      .db('APPL_DB')
      .hset('ROUTE_TABLE:198.18.2.0/24', 'nexthop@', fields.nexthop.join(), 'ifname@', 'x');
    await lab.must('-d appl set ROUTE_TABLE 198.18.2.0/24 ifname=Ethernet4,Ethernet8');
    await until(async () => isGroup(await nextHopOf(lab, '198.18.2.0/24')));

    await lab.must('-d appl set ROUTE_TABLE 198.18.3.0/24 nexthop=10.0.4.1 ifname=Ethernet4 blackhole=true');
    await until(async () => (await lab.objects('"198.18.3.0/24"')).length > 0);
    await lab.must('-d appl del ROUTE_TABLE 198.18.3.0/24 --field blackhole');
    await until(async () => (await nextHopOf(lab, '198.18.3.0/24'))?.startsWith('oid:0x4'));

    await lab.must('-d appl del ROUTE_TABLE --all --yes');
    await lab.quiet();
    t.deepEqual([await lab.objects('"198.18.'), await lab.rows('APPL_DB', '*ROUTE_TABLE*')], [[], {}]);
  });

  test.serial(`${release}: a plain write to PFC_WD_TABLE reaches orchagent`, async (t) => {
    const lab = await configured(t, release);
    await lab.must(
      '-d appl set PFC_WD_TABLE Ethernet4 3=storm',
      '-d appl set STATIC_ROUTE default:192.0.2.0/24 nexthop=10.0.4.1',
    );
    const { tuples } = await lab.swssctl(`--from ${(await lab.bundle()).folder} watch PFC_WD_TABLE`);
    t.like(tuples, [{ key: 'Ethernet4', fields: { 3: 'storm' } }]);
  });

  test.serial(`${release}: a typo and a dead orchagent are named`, async (t) => {
    const lab = await Lab.start(t, release);
    const route = '192.0.2.0/24 blackhole=true';
    failsWith(t, await lab.swssctl(`-d appl set ROUTE_TABL ${route}`), 2, /did you mean 'ROUTE_TABLE'/);
    failsWith(t, await lab.swssctl('-d dpu_appl set DASH_VNET_TABLE Vnet1 vni=1'), 2, /ZMQ/);
    await lab.control('down', 'orchagent');
    await until(async () => (await lab.db('APPL_DB').pubsub('CHANNELS', 'ROUTE_TABLE*')).length === 0);
    failsWith(t, await lab.swssctl(`-d appl set ROUTE_TABLE ${route}`), 2, /orchagent, may be down/);
  });
}

for (const release of RELEASES.filter((name) => name >= '202511')) {
  test.serial(`${release}: routes that travel over ZMQ are refused, also after one was staged`, async (t) => {
    const lab = await Lab.start(t, release, { ORCH_ARGS: '-q tcp://127.0.0.1' });
    await lab.must('set DEVICE_METADATA localhost orch_northbond_route_zmq_enabled=true');
    await lab.control('restart-swss');
    await lab.ready();
    await lab.must('-d appl set ROUTE_TABLE 192.0.2.0/24 blackhole=true --via producer');
    failsWith(t, await lab.swssctl('-d appl set ROUTE_TABLE 198.18.0.0/24 blackhole=true'), 2, /ZMQ/);
    await lab.quiet();
    t.deepEqual(await lab.objects('"192.0.2.0/24"'), []);
  });
}
