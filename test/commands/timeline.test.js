// Several databases on one terminal.
import test from 'ava';
import { fileWith, onTerminal, run } from '../support/cli.js';
import { asicRoute } from '../support/files.js';

const tuple = (seconds, db, table, key, fields) =>
  `${JSON.stringify({ time: `2027-01-04T11:40:${seconds}.000Z`, db, table, key, op: 'SET', fields, cause: 'event' })}\n`;

const LOG = [
  tuple(10, 'APPL_DB', 'ROUTE_TABLE', '10.0.0.0/24', { nexthop: '192.0.2.1' }),
  tuple(26, 'ASIC_DB', 'VIDTORID', '', { 'oid:0x1': 'oid:0x2' }),
  tuple(26, 'ASIC_DB', 'RIDTOVID', '', { 'oid:0x2': 'oid:0x1' }),
  tuple(26, 'ASIC_DB', 'ASIC_STATE', asicRoute('10.0.0.0/24'), { SAI_ROUTE_ENTRY_ATTR_PACKET_ACTION: 'DROP' }),
  tuple(27, 'COUNTERS_DB', 'COUNTERS', 'oid:0x1000000000002', { SAI_PORT_STAT_IF_IN_OCTETS: '5' }),
  tuple(28, 'CONFIG_DB', 'VLAN', 'Vlan10', { vlanid: '10' }),
].join('');

test('a timeline fits 120 columns, counts from its first change, and says what it leaves out', async (t) => {
  const line = `swssctl --from ${fileWith(t, LOG)} watch`;
  const { screen } = await onTerminal(t, undefined, line, { columns: 120, env: { TZ: 'UTC' } }).done;
  t.is(
    screen,
    `-- 2027-01-04 --
11:40:10.000  +0.000s  APPL_DB      SET  ROUTE_TABLE  10.0.0.0/24  nexthop=192.0.2.1
11:40:26.000 +16.000s  -- VIDTORID and RIDTOVID are left out; name them to see them --
11:40:26.000 +16.000s  ASIC_DB      SET  ASIC_STATE
    ${asicRoute('10.0.0.0/24')}
    PACKET_ACTION=DROP
11:40:27.000 +17.000s  COUNTERS_DB  SET  COUNTERS     oid:0x1000000000002  IF_IN_OCTETS=5
11:40:28.000 +18.000s  CONFIG_DB    SET  VLAN         Vlan10  vlanid=10
`,
  );
});

test('the OID maps are shown when they are named, and always to a program', async (t) => {
  const watch = (...args) => run(t, undefined, ['--from', fileWith(t, LOG), 'watch', ...args]);
  t.regex((await watch('VIDTORID', '-o', 'pretty')).stdout, /SET +VIDTORID/);
  t.is((await watch()).lines.length, 6);
});
