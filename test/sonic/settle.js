// Usage: [SYNC=0] node test/sonic/settle.js
// Measures the pauses between the effects of one change, for `watch --during`.
import { setTimeout as sleep } from 'node:timers/promises';
import { watching } from '../support/cli.js';
import { Lab, RELEASES } from './lab.js';
import { addFeatures, configure } from './scenario.js';

const CHANGES = [
  'set VLAN Vlan20 vlanid=20',
  'set VLAN_MEMBER Vlan20|Ethernet20 tagging_mode=tagged',
  'set VLAN_INTERFACE Vlan20',
  'set VLAN_INTERFACE Vlan20|192.168.20.1/24',
  'set PORT Ethernet8 mtu=1500',
  'set PORT Ethernet8 admin_status=down',
  'set PORT Ethernet8 admin_status=up',
  'set PORT Ethernet28 speed=10000',
  'set VRF Vrf_blue',
  'set ACL_RULE DATAACL|RULE_2 PRIORITY=9998 SRC_IP=192.0.2.0/24 PACKET_ACTION=DROP',
  '-d appl set ROUTE_TABLE 198.19.0.0/24 nexthop=10.0.4.1 ifname=Ethernet4',
  'del VLAN_INTERFACE Vlan20|192.168.20.1/24',
  'del VLAN_INTERFACE Vlan20',
];
const OBSERVED_MS = 4100;
/** These are written on timers, whatever was changed. */
const POLLED = 'COUNTERS,RATES,*_STATS,*WATERMARKS';

async function measure(release) {
  const teardowns = [];
  const t = { teardown: (work) => teardowns.unshift(work) };
  try {
    const lab = await Lab.start(t, release);
    await configure(lab);
    await addFeatures(lab);
    await lab.must('set CRM Config polling_interval=3000');
    const watch = await watching(t, lab, ['-d', 'all', '--no-initial', '--exclude', POLLED]);
    await sleep(2 * OBSERVED_MS);
    for (const change of CHANGES) {
      const earlier = watch.lines.length;
      await lab.must(change);
      await sleep(OBSERVED_MS);
      const effects = watch.tuples.slice(earlier).filter(({ db }) => db);
      const pauses = effects.map(({ time }, i) => Date.parse(time) - Date.parse(effects[i - 1]?.time ?? time));
      const { db, table } = effects[pauses.indexOf(Math.max(...pauses))];
      console.log(`${release}  ${String(Math.max(...pauses)).padStart(5)} ms before ${db} ${table}: ${change}`);
    }
  } finally {
    for (const work of teardowns) await work();
  }
}

for (const release of RELEASES) await measure(release);
