import test from 'ava';
import fc from 'fast-check';
import { parseInput } from '../../../dist/lib/sources/files/read-input.js';
import { changeOf } from '../../../dist/lib/model/change.js';
import { joinKey } from '../../../dist/lib/model/key.js';
import { looksSame, sameRow } from '../../../dist/lib/model/row.js';
import { configFormat } from '../../../dist/lib/output/config.js';
import { jsonlFormat } from '../../../dist/lib/output/jsonl.js';
import { redisDumpFormat } from '../../../dist/lib/output/redis-dump.js';
import { anyRow, anyText, SEEDED } from '../../support/arbitraries.js';

const read = (text, forConfigDb = true) => parseInput('in.json', Buffer.from(text), { forConfigDb });

function rowsOf(text) {
  const rows = read(text).sections.flatMap((section) => section.rows);
  return rows.map(({ table, key, kind, fields }) => [joinKey(table, key, '|'), kind, fields]);
}

const roundTrips = test.macro((t, makeFormat, raw) => {
  const place = { db: 'CONFIG_DB', id: 4, separator: '|' };
  const redisKey = fc.tuple(fc.constantFrom('T', 'T|', 'U|x|', 'V:'), anyText).map((parts) => parts.join(''));
  const rows = fc.uniqueArray(
    fc.tuple(
      redisKey.filter((key) => key.split('|')[0].isWellFormed()),
      anyRow,
    ),
    { selector: ([key]) => key, maxLength: 4 },
  );
  const property = fc.property(rows, (written) => {
    const format = makeFormat({ raw });
    const text =
      format.add(written.map(([key, row]) => changeOf(place, key, row))) + [...(format.end?.() ?? [])].join('');
    t.notRegex(text.replaceAll('\n', ''), /\p{Cc}/u);
    const readBack = new Map(rowsOf(text).map(([key, , fields]) => [key, fields]));
    t.is(readBack.size, written.length);
    for (const [key, row] of written) t.true((raw ? sameRow : looksSame)(readBack.get(key), row), text);
  });
  fc.assert(property, SEEDED);
});

test('any rows survive as tuples', roundTrips, jsonlFormat, false);
test('any rows survive as raw tuples, placeholder and all', roundTrips, jsonlFormat, true);
test('any rows survive as a config_db.json', roundTrips, configFormat, false);
test('any rows survive as a redis-dump', roundTrips, redisDumpFormat, true);

const CLEAN = {
  tuples:
    '{"table":"T","key":"k","op":"SET","fields":{"10":"a","2":"b"}}\n{"op":"SYNCED"}\n{"table":"T","key":"j","op":"DEL"}\n',
  config: '{\n"T": {"k": {"10": "a", "2": "b"},\n"j": null}\n}\n',
  'multi-asic': '{"localhost": {},\n"asic0": {"T": {"k": {"10": "a", "2": "b"}}}}\n',
  'redis-dump': '{"T|k": {"type": "hash", "ttl": -0.001,\n"value": {"10": "a", "2": "b"}}}\n',
  flat: '{"T|k":\n{"10": "a", "2": "b"}}\n',
  swssconfig: '[{"T|k": {"10": "a", "2": "b"},\n"OP": "SET"}]\n',
};

for (const [format, text] of Object.entries(CLEAN)) {
  test(`${format} is known by its shape, however it was saved`, (t) => {
    t.is(read(text).format, format);
    t.deepEqual(rowsOf(text)[0][2], ['10', 'a', '2', 'b']);
    for (const saved of [
      `\ufeff${text}`,
      text.replaceAll('\n', '\r\n'),
      `\n\n${text.replaceAll('\n', ' \n\t\n')}`,
      text.trimEnd(),
    ]) {
      t.deepEqual(rowsOf(saved), rowsOf(text));
    }
  });

  test(`${format} cut anywhere inside a value is refused with a line`, (t) => {
    const whole = format === 'tuples' ? text.split('\n')[0] : text.trimEnd();
    for (let length = 1; length < whole.length; length++)
      t.throws(() => read(whole.slice(0, length)), { message: /^in.json: line \d+: invalid JSON/ });
  });
}

test('tuples may be pretty-printed or in an array, as jq prints them', (t) => {
  const tuples = [
    { table: 'T', key: 'a', op: 'SET', fields: { f: ['x'] } },
    { table: 'T', key: 'b', op: 'DEL' },
  ];
  const expected = [
    ['T|a', 'replace', ['f@', 'x']],
    ['T|b', 'delete', []],
  ];
  t.deepEqual(rowsOf(tuples.map((tuple) => JSON.stringify(tuple, null, 2)).join('\n')), expected);
  t.deepEqual(rowsOf(JSON.stringify(tuples)), expected);
});

test('numbers keep their digits, and booleans are spelled as SONiC does', (t) => {
  const fields = '{"a":1.0,"b":18446744073709551615,"c":true,"d":false,"e":[1,2.50],"f":1e3}';
  const expected = [
    'a',
    '1.0',
    'b',
    '18446744073709551615',
    'c',
    'True',
    'd',
    'False',
    'e@',
    '1,2.50',
    'f',
    '1e3',
  ];
  t.deepEqual(rowsOf(`{"T":{"k":${fields}}}`)[0][2], expected);
  t.deepEqual(rowsOf(`{"table":"T","key":"k","op":"SET","fields":${fields}}`)[0][2], expected);
});

test('a name repeated with the same value is one field', (t) => {
  t.deepEqual(rowsOf('{"T":{"k":{"a":"1","a":"1","b":"2"}}}')[0][2], ['a', '1', 'b', '2']);
});

test('a hash without a separator is a flat file, except for CONFIG_DB', (t) => {
  t.is(read('{"COUNTERS_PORT_NAME_MAP": {"Ethernet0": "oid:0x1"}}', false).format, 'flat');
  t.throws(() => read('{"PORT": {"Ethernet0": "up"}}'), { message: /a row of 'PORT' must be an object/ });
});

const refuses = test.macro((t, text, message) => t.throws(() => read(text), { name: 'InputError', message }));

test('a trailing comma is refused', refuses, '{"T":{\n"k":{"a":"1",}}}', /line 2: invalid JSON/);
test('a comment is refused', refuses, '{\n// x\n"T":{}}', /line 2: .*comments/);
test(
  'a name repeated with another value is refused',
  refuses,
  '{"T":{\n"k":{},\n"k":{"a":"1"}}}',
  /line 3: 'k' is also on line 2/,
);
test(
  'a name repeated in a tuple is refused',
  refuses,
  '{"table":"T","key":"k","op":"SET","fields":{"a":"1","a":"2"}}',
  /'a' is also/,
);
test('a list given twice is refused', refuses, '{"T":{"k":{"a":["1"],"a@":"2"}}}', /twice/);
test('a comma in a list item is joined, as SONiC does', (t) =>
  t.deepEqual(rowsOf('{"T":{"k":{"a":["1,2","3"]}}}')[0][2], ['a@', '1,2,3']));
test('an object as a value is refused', refuses, '{"T":{"k":{"a":{"b":"c"}}}}', /field 'a' must be/);
test(
  'a SET without fields is refused',
  refuses,
  '\n{"table":"T","key":"k","op":"SET"}',
  /line 2: a SET needs "fields"/,
);
test('an unknown op is refused', refuses, '{"table":"T","key":"k","op":"PUT","fields":{}}', /"op"/);
test('half a surrogate pair is refused', refuses, '{"T":{"k":{"a":"\\ud800"}}}', /surrogate/);
test('a second document is refused', refuses, '{"T":{}}\n{"U":{}}', /line 2: more follows/);
test('tables beside namespaces are refused', refuses, '{"asic0":{},"PORT":{}}', /beside namespaces/);
test('deep nesting is refused', refuses, '['.repeat(1_000_000), /limit of 32 levels/);
test(
  'too many objects are refused',
  refuses,
  `[${'null,'.repeat(5_000_001)}null]`,
  /limit of 5,000,000 objects/,
);
test('Latin-1 is refused', refuses, Buffer.from('{"T":\n{"k":{"a":"\xe9"}}}', 'latin1'), /line 2: not UTF-8/);
test('UTF-16 is refused', refuses, Buffer.from('\ufeff{}', 'utf16le'), /line 1: not UTF-8/);
