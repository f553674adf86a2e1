import { isDeepStrictEqual } from 'node:util';
import test from 'ava';
import { ROOT, shell } from '../support/cli.js';
import { serverFor, until } from '../support/server.js';
import { childrenOf } from '../support/sshd.js';
import { consumerOf } from '../support/switch.js';

const managesVlans = test.macro(async (t, command) => {
  const server = await serverFor(t, { 'VLAN|Vlan10': { vlanid: 10 } });
  const consumer = await consumerOf(server, 'VLAN_TABLE');
  const manager = shell(t, server, `exec ${command}`, { cwd: ROOT });
  const becomes = (rows) =>
    until(
      async () => (await consumer.pop()) && isDeepStrictEqual(await server.snapshot(0), rows),
      () => manager.stderr,
    );
  try {
    await becomes({ 'VLAN_TABLE:Vlan10': { admin_status: 'up', mtu: '9100' } });
    await server.db().multi().hset('VLAN|Vlan20', 'mtu', 1500).del('VLAN|Vlan10').exec();
    await becomes({ 'VLAN_TABLE:Vlan20': { admin_status: 'up', mtu: '1500' } });
    await server.db().flushdb();
    await becomes({});
  } finally {
    // The first stage of the pipeline, or else the program itself.
    process.kill(childrenOf(manager.child.pid)[0] ?? manager.child.pid);
  }
  t.true([0, 143].includes((await manager.done).status));
});

test('the library example manages VLANs', managesVlans, 'node examples/vlan-manager.js');
test('the pipeline example manages VLANs', managesVlans, 'examples/vlan-manager.sh');
