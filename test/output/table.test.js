import test from 'ava';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { PLAIN_STYLE } from '../../dist/lib/output/style.js';
import { Column, fit } from '../../dist/lib/output/table/column.js';
import { drawLargeGrid, drawOrdinaryGrid } from '../../dist/lib/output/table/grid.js';
import { tableFormat } from '../../dist/lib/output/table/table.js';
import { SEEDED } from '../support/arbitraries.js';
import { ASIC, COLOURS, CONFIG, COUNTERS, change, linesOf, recordedAt, render } from './render.js';

/** The lines of a table, with its frame left out and `|` between cells. */
const table = (changes, options) =>
  linesOf(render(tableFormat, changes, options))
    .filter((line) => !/^[┌├└]/.test(line))
    .map((line) =>
      line[0] === '│'
        ? line
            .split('│')
            .slice(1, -1)
            .map((cell) => cell.trim())
            .join('|')
        : line,
    );

const textOf = (units, maxLength) => fc.string({ unit: fc.constantFrom(...units), maxLength, size: 'max' });
const count = (text, part) => text.split(part).length - 1;

test('a large grid has the very text that cli-table3 draws', (t) => {
  const text = textOf(['a', 'bb', ',', ' ', 'oid:0x15000000000481'], 8);
  const column = fc.tuple(text, fc.array(text, { minLength: 4, maxLength: 4 }), fc.boolean());
  const sections = fc.constantFrom([[0, 1, 2, 3]], [[0], [1, 2], [3]], [[2]]);
  const property = fc.property(
    fc.array(column, { minLength: 1, maxLength: 4 }),
    sections,
    fc.integer({ min: 30, max: 160 }),
    fc.constantFrom(PLAIN_STYLE, COLOURS),
    (parts, sections, room, style) => {
      const columns = parts.map((part) => new Column(...part));
      const grid = { columns, widths: fit(columns, room), sections };
      t.is([...drawLargeGrid(grid, style)].join(''), drawOrdinaryGrid(grid, style));
    },
  );
  fc.assert(property, SEEDED);
});

test('no line is wider than the terminal, and a grid keeps every character in order', (t) => {
  const text = textOf(['a', 'b', ',', '日', 'é', '😀'], 80);
  const property = fc.property(text, text, fc.integer({ min: 12, max: 100 }), (a, b, room) => {
    const columns = [new Column('x', [a]), new Column('y', [b])];
    const lines = linesOf(
      [...drawLargeGrid({ columns, widths: fit(columns, room), sections: [[0]] }, PLAIN_STYLE)].join(''),
    );
    t.is(new Set(lines.map((line) => stringWidth(line))).size, 1);
    t.true(stringWidth(lines[0]) <= room);
    const read = (i) =>
      lines
        .slice(3, -1)
        .map((line) => line.split('│')[i].trim())
        .join('');
    t.deepEqual([read(1), read(2)], [a, b]);
  });
  fc.assert(property, SEEDED);
});

test('in any layout, every line fits and every value appears once', (t) => {
  // Each value is a run of a character of its own, so it can be counted however it is wrapped.
  const shape = fc.array(fc.array(fc.option(fc.integer({ min: 1, max: 60 })), { maxLength: 40, size: 'max' }), {
    minLength: 1,
    maxLength: 5,
  });
  const property = fc.property(
    shape,
    fc.integer({ min: 1, max: 70 }),
    fc.integer({ min: 30, max: 200 }),
    fc.boolean(),
    (rows, keyLength, columns, showsChanges) => {
      const valueOf = (r, f) => String.fromCodePoint(0x4e00 + r * 100 + f);
      const changes = rows.map((lengths, r) => {
        const fields = lengths.flatMap((length, f) =>
          length ? [[`f${f}`, valueOf(r, f).repeat(length)]] : [],
        );
        return change(CONFIG, `T|${'ABCDF'[r].repeat(keyLength)}`, Object.fromEntries(fields));
      });
      const text = render(tableFormat, changes, { columns, showsChanges });
      t.deepEqual(
        linesOf(text).filter((line) => stringWidth(line) > columns),
        [],
      );
      t.deepEqual(
        rows.map((lengths, r) => lengths.map((_, f) => count(text, valueOf(r, f)) || null)),
        rows,
      );
      for (const r of rows.keys()) t.true(count(text, 'ABCDF'[r]) >= keyLength);
    },
  );
  fc.assert(property, { ...SEEDED, numRuns: 150 });
});

test('OIDs and addresses are never broken at 80 columns or more', (t) => {
  const whole = fc.constantFrom(
    'oid:0x15000000000481',
    '2001:db8:aaaa:bbbb:cccc:dddd:eeee:ffff/128',
    '198.51.100.128/25',
    '00:00:5e:00:53:01',
  );
  const value = fc
    .tuple(textOf(['x', 'y=', '"'], 40), whole, textOf(['"', 'z'], 40))
    .map(([before, atom, after]) => ({ atom, text: `${before}=${atom}"${after}` }));
  const rows = fc.array(fc.array(value, { minLength: 1, maxLength: 5 }), { minLength: 1, maxLength: 4 });
  const property = fc.property(rows, fc.integer({ min: 80, max: 160 }), (rows, columns) => {
    const changes = rows.map((values, r) =>
      change(
        CONFIG,
        `T|${r}${values[0].text}`,
        Object.fromEntries(values.map(({ text }, f) => [`f${f}`, `${r}${text}`])),
      ),
    );
    const text = render(tableFormat, changes, { columns });
    for (const { atom } of rows.flat())
      t.true(count(text, atom) >= rows.flat().filter((other) => other.atom === atom).length, text);
    for (const piece of ['oid:', '2001:db8', '198.51'])
      t.is(
        count(text, piece),
        text
          .match(/oid:0x15000000000481|2001:db8:\S{29}\/128|198\.51\.100\.128\/25/g)
          ?.filter((atom) => atom.startsWith(piece)).length ?? 0,
        text,
      );
  });
  fc.assert(property, SEEDED);
});

const ports = (length) =>
  Array.from({ length }, (_, i) =>
    change(CONFIG, `PORT|Ethernet${i}`, {
      alias: `etp${i}`,
      description: `server-${i}`,
      index: `${i}`,
      mtu: '9100',
      speed: `${i}000`,
    }),
  );

test('columns that do not fit go into bands, and a constant one is stated once', (t) => {
  t.deepEqual(table(ports(2), { columns: 44 }), [
    'PORT (2 rows)',
    'in every row:  mtu=9100',
    'key|alias|description|index',
    'Ethernet0|etp0|server-0|0',
    'Ethernet1|etp1|server-1|1',
    'key|speed',
    'Ethernet0|0000',
    'Ethernet1|1000',
  ]);
  t.is(table(ports(2), { columns: 80 })[1], 'key|alias|description|index|mtu|speed');
});

test('a band leaves out rows that it has nothing of, but a row without fields is still shown', (t) => {
  const rows = [
    ...ports(2),
    change(CONFIG, 'PORT|Ethernet2', { speed: '1' }),
    change(CONFIG, 'PORT|Ethernet3', {}),
  ];
  t.deepEqual(
    table(rows, { columns: 44 })
      .slice(1)
      .map((line) => line.split('|')[0]),
    ['key', 'Ethernet0', 'Ethernet1', 'Ethernet3', 'key', 'Ethernet0', 'Ethernet1', 'Ethernet2'],
  );
});

test("a long table's bands take turns", (t) => {
  const lines = table(ports(200), { columns: 46 });
  const found = [...lines.keys()].filter((i) => lines[i].startsWith('Ethernet120|'));
  t.deepEqual([found.length, found[1] - found[0]], [2, 51]);
});

test('chosen fields are columns in the order given', (t) => {
  t.is(
    table(ports(2), { fields: ['speed', 'mtu', '[di]*', 'alias'] })[1],
    'key|speed|mtu|description|index|alias',
  );
});

test('only truly wide rows get a line for each field, with a rule between rows', (t) => {
  const rows = (width) =>
    [1, 2, 3].map((n) =>
      change(
        CONFIG,
        `T|k${n}`,
        Object.fromEntries(Array.from({ length: width }, (_, i) => [`field_${i}`, `${n}`])),
      ),
    );
  t.regex(table(rows(20), { columns: 80 })[1], /^key\|field_0\|field_1\|/);
  t.deepEqual(table(rows(60), { columns: 80 }).slice(1, 4), ['key|field|value', 'k1|field_0|1', '|field_1|1']);
  t.is(count(render(tableFormat, rows(60), { columns: 80 }), '├'), 3);
});

test('ASIC_STATE is grouped by object type, with names and without the attribute prefix', (t) => {
  const names = { 'oid:0x1a': 'Ethernet4', 'oid:0x1b': 'Ethernet0' };
  const object = (key, fields) => change(ASIC, `ASIC_STATE:SAI_OBJECT_TYPE_${key}`, fields, { names });
  const objects = [
    ...['1a', '20', '1f', '1b'].map((id) => object(`PORT:oid:0x${id}`, { SAI_PORT_ATTR_MTU: id })),
    object('NEIGHBOR_ENTRY:{"ip":"2001:db8::1","rif":"oid:0x1b"}', {
      SAI_NEIGHBOR_ENTRY_ATTR_TO: '2:oid:0x1a,oid:0x9',
    }),
  ];
  t.deepEqual(table(objects), [
    'ASIC_STATE SAI_OBJECT_TYPE_NEIGHBOR_ENTRY (1 row)',
    'ip|rif|TO',
    '2001:db8::1|oid:0x1b (Ethernet0)|2:oid:0x1a (Ethernet4),oid:0x9',
    '',
    'ASIC_STATE SAI_OBJECT_TYPE_PORT (4 rows)',
    'key|MTU',
    'oid:0x1b (Ethernet0)|1b',
    'oid:0x1a (Ethernet4)|1a',
    'oid:0x1f|1f',
    'oid:0x20|20',
  ]);
});

test('counters of ports and of queues get a grid each', (t) => {
  const rows = [
    change(COUNTERS, 'COUNTERS:oid:0x1000000000002', { P: '1' }),
    change(COUNTERS, 'COUNTERS:oid:0x15000000000002', { Q: '2' }),
  ];
  t.deepEqual(
    table(rows).filter((line) => !line.startsWith('oid')),
    ['COUNTERS (1 of 2 rows)', 'key|P', '', 'COUNTERS (1 of 2 rows)', 'key|Q'],
  );
});

test('recorded times, failures, partial rows and strings are shown', (t) => {
  const time = '2027-01-04T11:40:24.123456';
  const rows = [
    change(CONFIG, 'T|a', { f: '1' }, { ...recordedAt(time), partial: true }),
    change(CONFIG, 'T|b', { f: '2' }, { error: 'FULL' }),
  ];
  t.deepEqual(table(rows).slice(1), ['key|f|(time)|(partial)|(failed)', `a|1|${time}|yes|`, 'b|2|||FULL']);
  t.deepEqual(table(rows, { showsChanges: true }).slice(2), [
    'a|SET|f||1',
    `||(time)||${time}`,
    '||(partial)||yes',
    'b|SET|f||2',
    '||(failed)||FULL',
  ]);
  t.deepEqual(table([change(CONFIG, 'READY', { value: '1' }, { type: 'string' })]), [
    'READY (string)',
    'value',
    '1',
  ]);
});

test('a huge value is written in small pieces, and does not pad the other rows to its width', (t) => {
  const format = tableFormat({ style: PLAIN_STYLE });
  format.add([change(CONFIG, 'T|a', { f: 'x'.repeat(200_000) }), change(CONFIG, 'T|b', { f: '1' })]);
  const pieces = [...format.end()];
  t.true(pieces.every((piece) => piece.length < 2000));
  t.is(count(pieces.join(''), 'x'), 200_000);
});
