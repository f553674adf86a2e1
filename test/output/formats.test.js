import { execFileSync } from 'node:child_process';
import test from 'ava';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { toBytes } from '../../dist/lib/support/bytes.js';
import { changeOf } from '../../dist/lib/model/change.js';
import { escapeText } from '../../dist/lib/support/escape.js';
import { drawGrid } from '../../dist/lib/output/grid.js';
import { prettyFormat } from '../../dist/lib/output/pretty.js';
import { PLAIN_STYLE as style } from '../../dist/lib/output/style.js';
import { tableFormat } from '../../dist/lib/output/table.js';
import { tsvFormat } from '../../dist/lib/output/tsv.js';
import { anyRow, anyText, SEEDED } from '../support/arbitraries.js';

const place = { db: 'CONFIG_DB', id: 4, separator: '|' };

function render(makeFormat, changes, options = {}) {
  const format = makeFormat({ style, ...options });
  return format.add(changes) + [...(format.end?.() ?? [])].join('');
}

test('no control character or stray byte gets through a text format', (t) => {
  const property = fc.property(anyText, anyRow, anyRow, fc.boolean(), (key, row, prev, showsChanges) => {
    const changes = [changeOf(place, key, row, prev)];
    for (const format of [prettyFormat, tableFormat]) {
      t.notRegex(
        render(format, changes, { showsChanges }).replaceAll('\n', ''),
        /[\p{Cc}\p{Surrogate}\p{Bidi_Control}]/u,
      );
    }
    t.is(render(prettyFormat, changes).split('\n').length, 2);
    for (const line of render(tsvFormat, changes).slice(0, -1).split('\n')) t.is(line.split('\t').length, 6);
  });
  fc.assert(property, SEEDED);
});

test('printf %b gives back the bytes of an escaped cell', (t) => {
  const texts = fc.sample(anyText, SEEDED);
  const printed = execFileSync('bash', ['-c', 'printf %b "$@"', 'bash', ...texts.map(escapeText)]);
  t.deepEqual(printed, Buffer.concat(texts.map(toBytes)));
});

test('a grid fits its width and keeps every character', (t) => {
  const cell = fc.string({ unit: fc.constantFrom('a', 'b', ',', '日', 'é', '😀'), maxLength: 80 });
  const property = fc.property(cell, cell, fc.integer({ min: 20, max: 100 }), (a, b, columns) => {
    const lines = [...drawGrid({ head: ['x', 'y'], rows: [[a, b]] }, style, columns)]
      .join('')
      .trimEnd()
      .split('\n');
    t.is(new Set(lines.map((line) => stringWidth(line))).size, 1);
    t.true(stringWidth(lines[0]) <= columns);
    const column = (i) =>
      lines
        .slice(3, -1)
        .map((line) => line.split('│')[i].trim())
        .join('');
    t.deepEqual([column(1), column(2)], [a, b]);
  });
  fc.assert(property, SEEDED);
});

test('a pretty line shows only what changed', (t) => {
  const before = ['mtu', '9100', 'same', 'x', 'members@', 'a,b', 'order@', 'a,b', 'fec', 'rs'];
  const after = [
    'mtu',
    '1500',
    'same',
    'x',
    'members@',
    'b,c',
    'order@',
    'b,a',
    'description',
    'to spine',
    'NULL',
    'NULL',
  ];
  t.is(
    render(prettyFormat, [changeOf(place, 'PORT|Ethernet0', after, before)]),
    'SET  PORT  Ethernet0  mtu 9100 -> 1500  members +c -a  order a,b -> b,a  +description="to spine"  -fec=rs\n',
  );
});

test('a table too wide for a column per field gets a line per field', (t) => {
  const row = Array.from({ length: 12 }, (_, i) => [`field_${i}`, 'v']).flat();
  t.regex(render(tableFormat, [changeOf(place, 'T|k', row)], { columns: 200 }), /│ key │ field_0 │ field_1 │/);
  t.regex(render(tableFormat, [changeOf(place, 'T|k', row)], { columns: 60 }), /│ key │ field +│ value │/);
});
