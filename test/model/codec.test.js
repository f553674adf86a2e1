import test from 'ava';
import fc from 'fast-check';
import { fromBase64, fromBytes, fromMemberName, toBytes, toMemberName } from '../../dist/lib/support/bytes.js';
import { decodeRow, encodeField } from '../../dist/lib/model/fields.js';
import { joinKey, splitKey } from '../../dist/lib/model/key.js';
import { compareRows, packRow, sameRow, unpackRow, withoutPlaceholder } from '../../dist/lib/model/row.js';
import { anyRow, anyText, SEEDED } from '../support/arbitraries.js';

const holds = test.macro((t, arbitrary, check) =>
  fc.assert(
    fc.property(arbitrary, (value) => void check(t, value)),
    SEEDED,
  ),
);

const nearlyUtf8 = fc.array(
  fc.constantFrom(0, 0x41, 0x80, 0x8f, 0x90, 0xa0, 0xb2, 0xbf, 0xc0, 0xc2, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xff),
);

test('any bytes survive as a string', holds, nearlyUtf8, (t, bytes) =>
  t.deepEqual([...toBytes(fromBytes(Uint8Array.from(bytes)))], bytes),
);

test('UTF-8 beside a stray byte is still text', holds, fc.string({ unit: 'binary' }), (t, text) =>
  t.is(fromBytes(Buffer.concat([Buffer.from(text), Buffer.from([0xff])])), `${text}\udcff`),
);

test('any name survives as a JSON member name', holds, anyText, (t, name) => {
  t.true(toMemberName(name).isWellFormed());
  t.is(fromMemberName(toMemberName(name)), name);
});

test('decoding a row loses no field and repeats no name', holds, anyRow, (t, row) => {
  const decoded = decodeRow(row);
  const encoded = { fields: [] };
  for (let i = 0; i < decoded.length; i += 2) encodeField(encoded, decoded[i], decoded[i + 1]);
  t.deepEqual(encoded.fields, withoutPlaceholder(row));
  t.is(new Set(decoded.filter((_, i) => i % 2 === 0)).size, decoded.length / 2);
});

test('a packed row unpacks to itself', holds, anyRow, (t, row) => t.deepEqual(unpackRow(packRow(row)), row));

test(
  'a split key joins to itself',
  holds,
  fc.string({ unit: fc.constantFrom('a', '|', ':') }),
  (t, redisKey) => {
    const { table, key } = splitKey(redisKey, '|');
    t.is(joinKey(table, key, '|'), redisKey);
  },
);

test('a key is split once, at the first separator', (t) => {
  t.deepEqual(splitKey('NEIGH_TABLE:Vlan2:2000:1::1', ':'), { table: 'NEIGH_TABLE', key: 'Vlan2:2000:1::1' });
  t.deepEqual(splitKey('COUNTERS_PORT_NAME_MAP', ':'), { table: 'COUNTERS_PORT_NAME_MAP', key: '' });
});

test('lists are decoded and the placeholder is hidden', (t) => {
  t.deepEqual(decodeRow(['NULL', 'NULL', 'members@', 'a,b', 'empty@', '']), [
    'members',
    ['a', 'b'],
    'empty',
    [''],
  ]);
  t.deepEqual(decodeRow(['members', 'x', 'members@', 'a,b']), ['members', 'x', 'members@', 'a,b']);
  t.deepEqual(decodeRow(['NULL', 'real']), ['NULL', 'real']);
});

test('broken base64 is refused', (t) => {
  t.throws(() => fromBase64('not base64!'), { message: /base64/ });
});

test('rows are compared whatever the order of their fields', (t) => {
  t.true(sameRow(['a', '1', 'b', '2'], ['b', '2', 'a', '1']));
  t.false(sameRow(['a', '1', 'b', '2'], ['b', '1', 'a', '2']));
  t.deepEqual(compareRows(['a', '1', 'b', '2'], ['b', '3']), [
    { name: 'b', before: '2', after: '3' },
    { name: 'a', before: '1', after: undefined },
  ]);
});

test('a long value with stray bytes keeps the text that lies across its pieces', (t) => {
  for (let lead = 0; lead < 4; lead++) {
    const text = 'a'.repeat(lead) + '😀'.repeat(20_000);
    t.true(fromBytes(Buffer.concat([Buffer.from(text), Buffer.from([0x80, 0xff])])) === `${text}\udc80\udcff`);
  }
});
