// Skipping the lines that cannot matter never changes an answer. SEARCH_RUNS and SEARCH_SEED give another run.
import { deepStrictEqual } from 'node:assert';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import fc from 'fast-check';
import { failed, mentions, open, SubscriberStateTable, Table } from 'swssctl';
import { Search } from '../../../dist/lib/sources/files/recording/search.js';
import { Sieve } from '../../../dist/lib/sources/files/recording/sieve.js';
import { folderFor } from '../../support/cli.js';
import { asicRoute, fdbEvent, recording, SWITCH } from '../../support/files.js';

const RUNS = Number(process.env.SEARCH_RUNS ?? 400);
const one = fc.constantFrom;
const prefix = one('10.1.7.0/24', '10.1.70.0/24', '10.2.0.0/16', '2001:db8::/64');
const port = one('oid:0x1000000000002', 'oid:0x1000000000003');
const hop = one('oid:0x4000000000001', 'oid:0x4000000000002');
const status = one('SAI_STATUS_FAILURE', 'SAI_STATUS_SUCCESS', 'SAI_STATUS_TABLE_FULL');
const routeId = (dest) => asicRoute(dest).slice(asicRoute(dest).indexOf('{'));
const to = (oid) => `|SAI_ROUTE_ENTRY_ATTR_NEXT_HOP_ID=${oid}`;
const made = (parts, textOf) => fc.tuple(...parts).map((values) => textOf(...values));

const sairedisLine = fc.oneof(
  made([one('c', 's'), prefix, hop], (op, dest, oid) => `${op}|${asicRoute(dest)}${to(oid)}`),
  made([prefix], (dest) => `r|${asicRoute(dest)}`),
  made(
    [one('C', 'S', 'R'), prefix, prefix, hop],
    (op, a, b, oid) =>
      `${op}|SAI_OBJECT_TYPE_ROUTE_ENTRY${[a, b].map((dest) => `||${routeId(dest)}${op === 'R' ? '' : to(oid)}`).join('')}`,
  ),
  made(
    [hop, one('192.0.2.1', '192.0.2.2')],
    (oid, ip) => `c|SAI_OBJECT_TYPE_NEXT_HOP:${oid}|SAI_NEXT_HOP_ATTR_IP=${ip}`,
  ),
  made([hop], (oid) => `C|SAI_OBJECT_TYPE_NEXT_HOP||${oid}|SAI_NEXT_HOP_ATTR_IP=192.0.2.3`),
  made(
    [port],
    (oid) =>
      `c|SAI_OBJECT_TYPE_HOSTIF:oid:0xd000000000001|SAI_HOSTIF_ATTR_OBJ_ID=${oid}|SAI_HOSTIF_ATTR_NAME=Ethernet0`,
  ),
  made(
    [one('s', 'g'), port, one(1, 2)],
    (op, oid, mtu) => `${op}|SAI_OBJECT_TYPE_PORT:${oid}|SAI_PORT_ATTR_MTU=${mtu}`,
  ),
  made([status], (overall) => `E|${overall}`),
  made([status, status], (a, b) => `E|SAI_STATUS_FAILURE||${a}|${b}`),
  made([one('G', 'A'), status], (letter, answer) => `${letter}|${answer}`),
  made([port], (oid) => `n|port_state_change|[{"port_id":"${oid}","port_state":"DOWN"}]|`),
  made([one('LEARNED', 'LEARNED', 'AGED', 'FLUSHED'), one('AA', 'BB')], (event, mac) =>
    fdbEvent(event, mac, 'oid:0x26000000000001'),
  ),
  one(
    'a|INIT_VIEW',
    'a|APPLY_VIEW',
    '#|logrotate',
    `g|SAI_OBJECT_TYPE_SWITCH:${SWITCH}|SAI_SWITCH_ATTR_CPU_PORT=oid:0x0`,
  ),
  made([port], (oid) => `G|SAI_STATUS_SUCCESS|SAI_SWITCH_ATTR_CPU_PORT=${oid}`),
);
const swssLine = fc.oneof(
  made([prefix, one('192.0.2.1', '10.1.7.0/24')], (dest, via) => `ROUTE_TABLE:${dest}|SET|nexthop:${via}`),
  made([prefix], (dest) => `ROUTE_TABLE:${dest}|DEL`),
  made(
    [one('Ethernet0', 'Ethernet4'), one('mtu', 'fec')],
    (name, field) => `PORT_TABLE:${name}|SET|${field}:1`,
  ),
  one(
    'ACL_RULE|DATA|10.1.7.0/24|SET|a:1',
    'INTF_TABLE:Ethernet0|SET|vrf_name:Vrf1',
    'DASH_VNET_TABLE:v|SET|pb:\n\x01 10.1.7.0/24',
    'recording started',
    'PORT_TABLE:Ethernet8|SET|lanes:1|oper_status:up',
    'FDB_TABLE:10.1.7.0/24|SET|port:Ethernet0|type:dynamic',
  ),
);

/** A line is whole, or cut and followed by a break, by NULs or at once by the next. The clock may step back. */
const linesOf = (text) =>
  fc.array(
    fc.record({
      text,
      seconds: one(0, 0.5, 1, -3),
      damage: fc.oneof(
        { weight: 7, arbitrary: fc.constant(undefined) },
        { weight: 1, arbitrary: fc.tuple(fc.nat(120), one('', '\n', '\0\0\0')) },
      ),
    }),
    { minLength: 5, maxLength: 30 },
  );

/** Only the start of a recording is always parsed. */
const filler = (line) => recording(`1 ${line}${'0'.repeat(70_000)}`, `1 ${line}`);
const FILLERS = {
  'swss.rec': filler('OTHER:k|SET|f:'),
  'sairedis.rec': filler('c|SAI_OBJECT_TYPE_OTHER:{}|SAI_X='),
};

function textOf(lines, stepsBack) {
  let now = 20;
  return lines
    .map(({ text, seconds, damage }) => {
      const whole = recording(
        `${(now = Math.max(2, now + (stepsBack ? seconds : Math.abs(seconds) / 3)))} ${text}`,
      );
      return damage ? whole.slice(0, Math.min(damage[0], whole.length - 1)) + damage[1] : whole;
    })
    .join('');
}

/** A next hop that is made in bulk names a route. Chance seldom finds that. */
const BULK_NAME = [
  [],
  [
    `r|${asicRoute('other')}`,
    'C|SAI_OBJECT_TYPE_NEXT_HOP||oid:0x4000000000001|SAI_NEXT_HOP_ATTR_IP=192.0.2.3',
    `c|${asicRoute('10.1.7.0/24')}${to('oid:0x4000000000001')}`,
  ].map((text) => ({ text, seconds: 0 })),
  { selection: { match: ['*10.1.7.0/24*'] }, names: true },
];

const question = fc.record({
  selection: fc.oneof(
    fc.constant({}),
    one(
      { match: ['*10.1.7.0/24*'] },
      { match: ['*ROUTE_ENTRY:{"dest":"10.1.7*', '*Ethernet4'] },
      { tables: 'ROUTE_TABLE', keys: ['10.1.7.0/24'] },
      { tables: 'ROUTE_TABLE:2001:db8::/64' },
      { tables: 'PORT_TABLE' },
      { tables: 'NOTIFICATIONS' },
      { tables: 'ASIC_STATE', keys: ['*FDB*AA*'] },
      { tables: 'ASIC_STATE', keys: ['192.0.2.*'] },
      { keys: ['Ethernet0'] },
      { keys: ['CPU'] },
    ),
  ),
  names: fc.boolean(),
  text: one(
    undefined,
    '10.1.7.0/24',
    '192.0.2.1',
    '192.0.2.3/32',
    'Ethernet0',
    'CPU',
    '2001:DB8::/64',
    'DOWN',
    'oid:0x4000000000002',
    'AA',
  ),
  stepsBack: fc.boolean(),
  onlyFailed: one(false, false, true),
  window: one({}, {}, { since: '2027-01-04 11:40:21' }, { until: '2027-01-04 11:40:23' }),
});

async function answers(folder, { selection, names, text, onlyFailed, window, stepsBack }) {
  const sources = () => open({ from: folder, ...window });
  const [items, rows] = [[], []];
  const onMarker = (marker) => items.push(marker);
  const filters = text ? [mentions(text)] : [];
  const stages = onlyFailed ? [...filters, failed()] : filters;
  for await (const tuple of new SubscriberStateTable(await sources(), selection, { names, stages, onMarker }))
    items.push(tuple);
  for await (const tuple of new Table(await sources(), selection, { names }).tuples(...filters))
    rows.push(JSON.stringify(tuple));
  // Where a clock steps back, only the order within each recording is defined.
  const places = stepsBack ? ['ASIC_DB', 'APPL_DB', 'CONFIG_DB', undefined] : [];
  return { items: items.sort((a, b) => places.indexOf(a.db) - places.indexOf(b.db)), rows: rows.sort() };
}

/** Gives what `work` does while a method is replaced. */
async function withMethod({ prototype }, name, replacement, work) {
  const original = prototype[name];
  prototype[name] = replacement(original);
  return work().finally(() => (prototype[name] = original));
}

test('a search gives the tuples, markers and rows of the full replay', async (t) => {
  const folder = folderFor(t);
  let [skippedBytes, found] = [0, 0];
  const counting = (sift) =>
    function (run) {
      const kept = sift.call(this, run);
      skippedBytes += run.length - kept.length;
      return kept;
    };
  const property = fc.asyncProperty(
    linesOf(swssLine),
    linesOf(sairedisLine),
    question,
    async (swss, sairedis, asked) => {
      for (const [name, lines] of [
        ['swss.rec', swss],
        ['sairedis.rec', sairedis],
      ])
        writeFileSync(join(folder, name), FILLERS[name] + textOf(lines, asked.stepsBack));
      const full = await withMethod(
        Search,
        'sieveFor',
        () => () => undefined,
        () => answers(folder, asked),
      );
      deepStrictEqual(await withMethod(Sieve, 'sift', counting, () => answers(folder, asked)), full);
      found += full.rows.length;
    },
  );
  await fc.assert(property, {
    seed: Number(process.env.SEARCH_SEED ?? 20),
    numRuns: RUNS,
    examples: [BULK_NAME],
  });
  t.true(skippedBytes > RUNS * 100 && found > RUNS / 2);
});
