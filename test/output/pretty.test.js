import { stripVTControlCharacters } from 'node:util';
import test from 'ava';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { prettyFormat } from '../../dist/lib/output/pretty.js';
import { SEEDED } from '../support/arbitraries.js';
import { ASIC, COLOURS, CONFIG, COUNTERS, change, linesOf, recordedAt, render } from './render.js';

const pretty = (changes, options) => linesOf(render(prettyFormat, [changes].flat(), options));

test('a line shows only what changed', (t) => {
  const prev = { mtu: '9100', same: 'x', 'members@': 'a,b', 'order@': 'a,b', fec: 'rs' };
  const row = {
    mtu: '1500',
    same: 'x',
    'members@': 'b,c',
    'order@': 'b,a',
    description: 'to spine',
    NULL: 'NULL',
  };
  t.deepEqual(pretty(change(CONFIG, 'PORT|Ethernet0', row, { prev })), [
    'SET  PORT  Ethernet0  mtu 9100 -> 1500  members +c -a  order a,b -> b,a  +description="to spine"  -fec=rs',
  ]);
});

test('on a terminal it wraps between fields, under the first', (t) => {
  const row = { admin_status: 'up', description: 'to spine', mtu: '9100', speed: '100000' };
  t.deepEqual(pretty(change(CONFIG, 'PORT|Ethernet0', row), { columns: 54 }), [
    'SET  PORT  Ethernet0  admin_status=up',
    '                      description="to spine" mtu=9100',
    '                      speed=100000',
  ]);
});

test('wrapped lines fit, and lose nothing', (t) => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', ',', ' ', '日', 'oid:0x1'), maxLength: 40 });
  const row = fc.option(fc.dictionary(text, text, { maxKeys: 8 }), { nil: undefined });
  const property = fc.property(
    text,
    row,
    row,
    fc.integer({ min: 20, max: 160 }),
    fc.boolean(),
    (key, fields, prev, columns, labelled) => {
      const item = change(CONFIG, `T|${key}`, fields, {
        prev,
        names: { 'oid:0x1': 'Ethernet0' },
        time: 0,
        cause: 'resync',
      });
      const lines = pretty(item, { columns, labelled, style: COLOURS }).slice(1).map(stripVTControlCharacters);
      t.true(lines.every((line) => stringWidth(line) <= columns));
      t.true(lines.slice(1).every((line) => line.startsWith('    ')));
      t.is(lines.join('').replaceAll(' ', ''), pretty(item, { labelled })[1].replaceAll(' ', ''));
    },
  );
  fc.assert(property, SEEDED);
});

test("a counter shows its exact increase, and a setting's number does not", (t) => {
  const prev = { SAI_PORT_STAT_A: '18446744073709551000', SAI_PORT_STAT_B: '7', rate: '0.5' };
  const row = { SAI_PORT_STAT_A: '18446744073709551615', SAI_PORT_STAT_B: '0', rate: '1.5' };
  t.deepEqual(pretty(change(COUNTERS, 'COUNTERS:k', row, { prev })), [
    'SET  COUNTERS  k  SAI_PORT_STAT_A 18446744073709551000 -> 18446744073709551615 (+615)  SAI_PORT_STAT_B 7 -> 0 (-7)  rate 0.5 -> 1.5',
  ]);
});

test('up is never red, and down is never green', (t) => {
  const states = [{ s: 'up' }, { s: 'down' }, {}, undefined];
  const changes = states.flatMap((row) => states.map((prev) => change(CONFIG, 'T|k', row, { prev })));
  const painted = (code) => {
    const spans = pretty(changes, { style: COLOURS }).join('').split(`\x1b[${code}m`).slice(1);
    return new Set(spans.flatMap((span) => span.split('\x1b[39m')[0].match(/up|down/) ?? []));
  };
  t.deepEqual([painted(31), painted(32)], [new Set(['down']), new Set(['up'])]);
});

test('names stand beside OIDs, and attributes lose their prefix unless raw', (t) => {
  const names = { 'oid:0x6': 'Ethernet0', 'oid:0x4': '192.0.2.1' };
  const key = 'SAI_OBJECT_TYPE_ROUTE_ENTRY:{"rif":"oid:0x6","vr":"oid:0x66"}';
  const route = change(ASIC, `ASIC_STATE:${key}`, { SAI_ROUTE_ENTRY_ATTR_NEXT_HOP_ID: 'oid:0x4' }, { names });
  t.deepEqual(pretty(route), [
    'SET  ASIC_STATE  SAI_OBJECT_TYPE_ROUTE_ENTRY:{"rif":"oid:0x6 (Ethernet0)","vr":"oid:0x66"}  NEXT_HOP_ID=oid:0x4 (192.0.2.1)',
  ]);
  t.regex(pretty(route, { raw: true })[0], / SAI_ROUTE_ENTRY_ATTR_NEXT_HOP_ID=/);
  t.deepEqual(pretty(change(COUNTERS, 'RATES:oid:0x6:PORT', undefined, { names })), [
    'DEL  RATES  oid:0x6:PORT (Ethernet0)',
  ]);
});

test("a recording's times, failures and partial rows are shown as they are", (t) => {
  t.deepEqual(
    pretty([
      change(ASIC, 'T:k', { a: '1' }, { ...recordedAt('2027-01-04T23:59:59.000001'), partial: true }),
      change(
        ASIC,
        'T:k',
        { a: '2' },
        { ...recordedAt('2027-01-04T23:59:59.999999'), prev: { a: '1' }, error: 'FULL' },
      ),
      change(ASIC, 'T:k', undefined, {
        ...recordedAt('2027-01-05T00:00:00.000002'),
        prev: { a: '1' },
        error: 'IN_USE',
      }),
    ]),
    [
      '-- 2027-01-04 --',
      '23:59:59.000001  SET  T  k  a=1  (partial)',
      '23:59:59.999999  ERR  T  k  SET failed: FULL  a 1 -> 2',
      '-- 2027-01-05 --',
      '00:00:00.000002  ERR  T  k  DEL failed: IN_USE',
    ],
  );
});

test('a string says so, and chosen fields come in the order given', (t) => {
  t.regex(
    pretty(change(CONFIG, 'READY', { value: '1' }, { type: 'string' }))[0],
    /^SET {2}READY +value=1 {2}\(string\)$/,
  );
  const row = change(CONFIG, 'T|k', { a: '1', 'b@': '2', c: '3' }, { partial: true });
  t.deepEqual(pretty(row, { fields: ['c', 'b', '*'], isFiltered: true }), ['SET  T  k  c=3 b=2 a=1']);
});
