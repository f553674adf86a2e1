import test from 'ava';
import { parseCondition } from '../../dist/lib/model/condition.js';
import { failsWith, run } from '../support/cli.js';
import { seed, serverFor } from '../support/server.js';

const ROWS = {
  'PORT|Ethernet0': { mtu: '9100', 'lanes@': '1,2' },
  'PORT|Ethernet4': { mtu: '1500', 'lanes@': '5,6' },
  'INTERFACE|Ethernet4': { NULL: 'NULL' },
  'LOOPBACK_INTERFACE|Loopback0|192.0.2.1/32': { NULL: 'NULL' },
};

test('--match, --exclude and --where pick rows', async (t) => {
  const server = await serverFor(t, ROWS);
  for (const [line, keys] of [
    ['--match *Loopback*', ['LOOPBACK_INTERFACE|Loopback0|192.0.2.1/32']],
    ['--match *4 --match PORT|Ethernet0', ['INTERFACE|Ethernet4', 'PORT|Ethernet0', 'PORT|Ethernet4']],
    ['PORT --match *4', ['PORT|Ethernet4']],
    ['--exclude PORT,L*', ['INTERFACE|Ethernet4']],
    ['--where mtu>=9000', ['PORT|Ethernet0']],
    ['--where lanes~6 --where mtu!=9100 --field lanes', ['PORT|Ethernet4']],
  ])
    t.deepEqual(
      (await run(t, server, ['dump', '--sort', ...line.split(' ')])).ops,
      keys.map((key) => `SET ${key}`),
      line,
    );
  failsWith(t, await run(t, server, ['dump', '--where', 'mtu']), 2, /not a condition/);
});

test('numbers are compared exactly, however long', (t) => {
  for (const [condition, value, holds] of [
    ['f>18446744073709551614', '18446744073709551615', true],
    ['f<18446744073709551615', '18446744073709551615', false],
    ['f<=0.5', '5e-1', true],
    ['f>1e3', '1000.01', true],
    ['f<10', '9', true],
    ['f>-1', '0', true],
    ['f<10', 'N/A', false],
    ['f>=0', '', false],
  ])
    t.is(parseCondition(condition).holds(['f', value]), holds, `${value} ${condition}`);
  t.deepEqual(
    [1, 2, 3].map((count) => parseCondition('count<=2').holds(count)),
    [true, true, false],
  );
});

test('a named row is its database, its table and its key', async (t) => {
  const server = await serverFor(t, ROWS);
  for (const [line, status] of [
    ['PORT|Ethernet0 INTERFACE|Ethernet0', 1],
    ['PORT,INTERFACE Ethernet0', 1],
    ['PORT,INTERFACE Ethernet4', 0],
    ['* Ethernet0', 0],
    ['-d config,state PORT Ethernet0', 1],
    ['-d all PORT Ethernet0', 0],
  ])
    t.is((await run(t, server, ['dump', ...line.split(' ')])).status, status, line);
});

test('what a user of redis-cli types gets the command that works', async (t) => {
  const server = await serverFor(t, ROWS);
  await seed(server, { 'ASIC_STATE:SAI_OBJECT_TYPE_PORT:oid:0x1': { f: 1 } }, 1);
  for (const [line, advice] of [
    ['dump *Loopback*', "--match '*Loopback*'"],
    ['dump Loopback0', "--match '*Loopback0*'"],
    ['-d asic dump SAI_OBJECT_TYPE_PORT', "ASIC_STATE 'SAI_OBJECT_TYPE_PORT:*'"],
    ['-d asic dump ASIC_STATE SAI_OBJECT_TYPE_PORT', "'SAI_OBJECT_TYPE_PORT:*'"],
    ['dump config_db.json', '--from config_db.json'],
  ])
    t.true((await run(t, server, line.split(' '))).stderr.includes(advice), line);
});

test('with several databases, a hint comes from the one that has the table', async (t) => {
  const server = await serverFor(t, ROWS);
  await seed(server, { 'PORT_TABLE:Ethernet0': { mtu: '9100' } }, 0);
  const { stderr } = await run(t, server, ['-d', 'config,appl', 'dump', 'PORT_TABLE', 'ethernet0']);
  t.regex(stderr, /did you mean the key .Ethernet0/);
});

test('an attribute can be given by the short name that people are shown', async (t) => {
  const server = await serverFor(t);
  const port = (n) => `ASIC_STATE:SAI_OBJECT_TYPE_PORT:oid:0x100000000000${n}`;
  const attributes = (mtu) => ({ SAI_PORT_ATTR_MTU: mtu, SAI_PORT_ATTR_ADMIN_STATE: 'true' });
  await seed(server, { [port(1)]: attributes('1500'), [port(2)]: attributes('9100') }, 1);
  const asic = (line) => run(t, server, ['-d', 'asic', ...line.split(' ')]);
  t.deepEqual(
    (await asic('dump --where MTU>9000 --field MTU')).tuples.map(({ fields }) => fields),
    [{ SAI_PORT_ATTR_MTU: '9100' }],
  );
  t.is((await asic('dump --value MTU')).stdout, '1500\n9100\n');
  t.is((await asic('wait ASIC_STATE --for ADMIN_STATE!=true --timeout 0')).status, 124);
  t.is((await asic('wait ASIC_STATE --for ADMIN_STATE=true --timeout 0')).status, 0);
  await seed(server, { 'COUNTERS:oid:0x15': { SAI_QUEUE_ATTR_PAUSE_STATUS: 'false' } }, 1);
  t.is((await asic('wait COUNTERS --for PAUSE_STATUS!=false --timeout 0')).status, 124);
});

test("a staged row is pointed out for --match, and a port's name is not taken for a table", async (t) => {
  const server = await serverFor(t);
  await seed(server, { '_ROUTE_TABLE:9.9.9.0/24': { nexthop: 'a' } }, 0);
  const counters = { COUNTERS_PORT_NAME_MAP: { Ethernet0: 'oid:0x1' }, 'COUNTERS:oid:0x1': { n: '1' } };
  await seed(server, counters, 2);
  t.regex((await run(t, server, ['-d', 'all', 'dump', '--match', '*9.9.9.0/24*'])).stderr, /only staged/);
  t.regex((await run(t, server, ['-d', 'counters', 'dump', 'Ethernet0'])).stderr, /give: '\*' Ethernet0/);
});
