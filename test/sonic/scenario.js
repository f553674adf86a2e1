// An operator's day, in steps that the tests put together.
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../support/server.js';
import { scriptPath } from './lab.js';

export const MAC = '52:54:00:aa:bb:01';

/** A VLAN, two routed ports with neighbours, an ECMP route and an ACL. */
export async function configure(lab) {
  await lab.must(
    'set VLAN Vlan10 vlanid=10',
    'set VLAN_MEMBER Vlan10|Ethernet0 tagging_mode=untagged',
    'set VLAN_INTERFACE Vlan10',
    'set VLAN_INTERFACE Vlan10|192.168.10.1/24',
    ...[4, 8].flatMap((n) => [`set INTERFACE Ethernet${n}`, `set INTERFACE Ethernet${n}|10.0.${n}.0/31`]),
    'set ACL_TABLE DATAACL type=L3 stage=ingress ports@=Ethernet4,Ethernet8',
    'set ACL_RULE DATAACL|RULE_1 PRIORITY=9999 SRC_IP=198.51.100.0/24 PACKET_ACTION=DROP',
  );
  await lab.quiet();
  for (const n of [4, 8])
    await lab.inside(`ip neigh replace 10.0.${n}.1 lladdr 00:00:0a:00:0${n}:01 dev Ethernet${n}`);
  await lab.must('-d appl set ROUTE_TABLE 203.0.113.0/24 nexthop=10.0.4.1,10.0.8.1 ifname=Ethernet4,Ethernet8');
  await lab.quiet();
}

/** Buffers, QoS, counters, a VRF and a LAG; a route that loses a field, and one that waits for its neighbour. */
export async function addFeatures(lab) {
  await lab.must(
    `load ${scriptPath('features.json')}`,
    '-d appl set LAG_TABLE PortChannel1 admin_status=up mtu=9100 oper_status=up',
    '-d appl set LAG_MEMBER_TABLE PortChannel1:Ethernet16 status=enabled',
    '-d appl set ROUTE_TABLE 198.18.0.0/24 blackhole=true',
  );
  await lab.quiet();
  await lab.inside('ip neigh replace 10.0.12.1 lladdr 00:00:0a:00:0c:01 dev Ethernet12');
  await lab.must(
    '-d appl set ROUTE_TABLE Vrf_red:203.0.113.0/24 nexthop=10.0.12.1 ifname=Ethernet12',
    '-d appl set ROUTE_TABLE 198.18.0.0/24 nexthop=10.0.4.1 ifname=Ethernet4 --replace',
    '-d appl set ROUTE_TABLE 198.18.5.0/24 nexthop=192.168.10.9 ifname=Vlan10',
  );
}

export async function learn(lab, mac = MAC) {
  await lab.control('in', scriptPath('frame.py'), 'peer1', mac);
  await until(async () => (await lab.objects(mac.toUpperCase())).length > 0);
}

/** Pulls the cable of Ethernet20, and puts it back. */
export async function flap(lab) {
  for (const state of ['down', 'up']) {
    await lab.cable(6, state);
    await until(async () => (await lab.db('APPL_DB').hget('PORT_TABLE:Ethernet20', 'oper_status')) === state);
  }
}

export async function restartWarm(lab) {
  // orchagent does not reconcile while a task is pending.
  await lab.must(
    '-d appl del ROUTE_TABLE 198.18.5.0/24',
    '-d state set WARM_RESTART_ENABLE_TABLE swss enable=true',
  );
  await lab.quiet();
  await lab.control('down', 'orchagent');
  await sleep(1000);
  await lab.control('up', 'orchagent');
  await lab.must('-d state wait WARM_RESTART_TABLE orchagent --for state=reconciled --timeout 60s');
}

export async function restartCold(lab) {
  await lab.control('restart-swss');
  await lab.ready();
}
