import { execFileSync } from 'node:child_process';
import test from 'ava';
import fc from 'fast-check';
import { changeOf } from '../../dist/lib/model/change.js';
import { keysFormat, valuesFormat } from '../../dist/lib/output/bare.js';
import { prettyFormat } from '../../dist/lib/output/pretty.js';
import { tableFormat } from '../../dist/lib/output/table/table.js';
import { tsvFormat } from '../../dist/lib/output/tsv.js';
import { toBytes } from '../../dist/lib/support/bytes.js';
import { escapeText } from '../../dist/lib/support/escape.js';
import { anyRow, anyText, SEEDED } from '../support/arbitraries.js';
import { ASIC, CONFIG, change, linesOf, render } from './render.js';

test('no control character or stray byte gets through a text format', (t) => {
  const width = fc.constantFrom(undefined, 40);
  const property = fc.property(
    anyText,
    anyText,
    anyRow,
    anyRow,
    fc.boolean(),
    width,
    (key, name, row, prev, showsChanges, columns) => {
      const changes = [changeOf(CONFIG, key, row, prev)];
      const named = {
        ...changeOf(CONFIG, `T|oid:0x1${key}`, row, prev),
        key: 'oid:0x1',
        names: new Map([['oid:0x1', name]]),
      };
      for (const format of [prettyFormat, tableFormat, keysFormat]) {
        t.notRegex(
          render(format, [...changes, named, { ...named, error: name }], { showsChanges, columns }).replaceAll(
            /[\n\t]/g,
            '',
          ),
          /[\p{Cc}\p{Surrogate}\p{Bidi_Control}]/u,
        );
      }
      t.is(linesOf(render(prettyFormat, changes)).length, 1);
      t.is(linesOf(render(keysFormat, changes)).length, 1);
      for (const line of linesOf(render(tsvFormat, changes))) t.is(line.split('\t').length, 6);
    },
  );
  fc.assert(property, SEEDED);
});

test('printf %b gives back the bytes of an escaped cell', (t) => {
  const texts = fc.sample(anyText, SEEDED);
  const printed = execFileSync('bash', ['-c', 'printf %b "$@"', 'bash', ...texts.map(escapeText)]);
  t.deepEqual(printed, Buffer.concat(texts.map(toBytes)));
});

test('tsv does not pass a failed request off as a change', (t) => {
  const failed = [{ a: '1', b: '2' }, undefined].map((row) => change(ASIC, 'T:k', row, { error: 'FULL' }));
  t.deepEqual(linesOf(render(tsvFormat, failed)), [
    'ASIC_DB\tT\tk\tERROR\tSET\tFULL',
    'ASIC_DB\tT\tk\tERROR\tDEL\tFULL',
  ]);
});

test('names follow the exact columns of tsv, keys and values', (t) => {
  const names = { 'oid:0x1': 'Ethernet0', 'oid:0x2': 'Vlan10' };
  const changes = [change(ASIC, 'T:oid:0x1', { mtu: '9100', to: 'oid:0x2' }, { names })];
  t.deepEqual(linesOf(render(tsvFormat, changes)), [
    'ASIC_DB\tT\toid:0x1\tSET\tmtu\t9100\tEthernet0',
    'ASIC_DB\tT\toid:0x1\tSET\tto\toid:0x2\tEthernet0\tVlan10',
  ]);
  t.is(render(keysFormat, changes), 'oid:0x1\tEthernet0\n');
  t.is(render(valuesFormat, changes, { fields: ['to'] }), 'oid:0x2\tEthernet0\tVlan10\n');
});
