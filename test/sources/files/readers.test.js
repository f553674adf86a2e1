import test from 'ava';
import fc from 'fast-check';
import { changeOf } from '../../../dist/lib/model/change.js';
import { rejoined } from '../../../dist/lib/sources/files/json/input.js';
import { looksSame, sameRow, unpackRow } from '../../../dist/lib/model/row.js';
import { FRAGMENT } from '../../../dist/lib/model/tuple/fragment.js';
import { configFormat } from '../../../dist/lib/output/config.js';
import { jsonlFormat } from '../../../dist/lib/output/jsonl.js';
import { redisDumpFormat } from '../../../dist/lib/output/redis-dump.js';
import { anyRow, anyText, SEEDED } from '../../support/arbitraries.js';
import { readText } from '../../support/files.js';

async function rowsOf(text, options, separator = '|') {
  const { sections } = await readText(text, options);
  const rows = sections.flatMap((section) =>
    section.rows.map((row) => rejoined(row, section.separator, separator)),
  );
  return rows.map(({ redisKey, kind, fields }) => [redisKey, kind, unpackRow(fields)]);
}

const fieldsOf = async (text, options) => (await rowsOf(text, options))[0][2];

const ODD_TABLES = [
  'T',
  'T|',
  'U|x|',
  'V:',
  'V:x|',
  'port|',
  'asic0|',
  'localhost:',
  'op',
  'fields',
  'a-b:c|',
  '',
];
const ODD_ROWS = [
  ['base64', 'YQ=='],
  ['type', 'hash', 'value', 'x'],
  ['type', 'string', 'value', 'x'],
  ['op', 'SET'],
];

const roundTrips = test.macro(async (t, makeFormat, raw) => {
  const refs = fc.constantFrom(
    { db: 'CONFIG_DB', id: 4, separator: '|' },
    { db: 'APPL_DB', id: 0, separator: ':' },
  );
  const keys = fc.oneof(anyText, fc.constantFrom('', 'type', 'value'));
  const redisKey = fc.tuple(fc.constantFrom(...ODD_TABLES), keys).map((parts) => parts.join(''));
  const rows = fc.uniqueArray(fc.tuple(redisKey, fc.oneof(anyRow, fc.constantFrom(...ODD_ROWS))), {
    selector: ([key]) => key,
    maxLength: 4,
  });
  const property = fc.asyncProperty(refs, rows, async (ref, written) => {
    const format = makeFormat({ raw });
    const text =
      format.add(written.map(([key, row]) => changeOf(ref, key, row))) + [...(format.end?.() ?? [])].join('');
    t.notRegex(text.replaceAll('\n', ''), /\p{Cc}/u);
    const readBack = new Map((await rowsOf(text, ref, ref.separator)).map(([key, , fields]) => [key, fields]));
    t.is(readBack.size, written.length, text);
    for (const [key, row] of written) t.true((raw ? sameRow : looksSame)(readBack.get(key), row), text);
  });
  await fc.assert(property, { ...SEEDED, numRuns: 1000 });
});

test('any rows survive as tuples', roundTrips, jsonlFormat, false);
test('any rows survive as raw tuples, placeholder and all', roundTrips, jsonlFormat, true);
test('any rows survive as a config_db.json', roundTrips, configFormat, false);
test('any rows survive as a raw config_db.json', roundTrips, configFormat, true);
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
  test(`${format} is known by its shape, however it was saved`, async (t) => {
    t.is((await readText(text)).format, format);
    t.deepEqual(await fieldsOf(text), ['10', 'a', '2', 'b']);
    for (const saved of [
      `\ufeff${text}`,
      text.replaceAll('\n', '\r\n'),
      `\n\n${text.replaceAll('\n', ' \n\t\n')}`,
      text.trimEnd(),
    ]) {
      t.deepEqual(await rowsOf(saved), await rowsOf(text));
    }
  });

  test(`${format} cut anywhere inside a value is refused with a line`, async (t) => {
    const whole = format === 'tuples' ? text.split('\n')[0] : text.trimEnd();
    for (let length = 1; length < whole.length; length++)
      await t.throwsAsync(readText(whole.slice(0, length)), { message: /^in.json: line \d+: invalid JSON/ });
  });
}

test('tuples may be pretty-printed or in an array, as jq prints them', async (t) => {
  const tuples = [
    { table: 'T', key: 'a', op: 'SET', fields: { f: ['x'] } },
    { table: 'T', key: 'b', op: 'DEL' },
  ];
  const expected = [
    ['T|a', 'replace', ['f@', 'x']],
    ['T|b', 'delete', []],
  ];
  t.deepEqual(await rowsOf(tuples.map((tuple) => JSON.stringify(tuple, null, 2)).join('\n')), expected);
  t.deepEqual(await rowsOf(JSON.stringify(tuples)), expected);
});

test('numbers keep their digits, and booleans are spelled as SONiC does', async (t) => {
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
  t.deepEqual(await fieldsOf(`{"T":{"k":${fields}}}`), expected);
  t.deepEqual(await fieldsOf(`{"table":"T","key":"k","op":"SET","fields":${fields}}`), expected);
});

test('a name repeated with the same value is one field', async (t) => {
  t.deepEqual(await fieldsOf('{"T":{"k":{"a":"1","a":"1","b":"2"}}}'), ['a', '1', 'b', '2']);
});

test('a hash without a separator is a flat file, except for CONFIG_DB', async (t) => {
  t.is(
    (await readText('{"COUNTERS_PORT_NAME_MAP": {"Ethernet0": "oid:0x1"}}', { db: 'counters' })).format,
    'flat',
  );
  await t.throwsAsync(readText('{"PORT": {"Ethernet0": "up"}}'), {
    message: /a row of 'PORT' must be an object/,
  });
});

const refuses = test.macro((t, text, message) =>
  t.throwsAsync(readText(text), { name: 'InputError', message }),
);

test('a trailing comma is refused', refuses, '{"T":{\n"k":{"a":"1",}}}', /line 2: invalid JSON/);
test(
  'a name repeated among very many is refused',
  refuses,
  `{${Array.from({ length: 20_000 }, (_, n) => `"T|${n % 19_999}":{"f":${n}}`)}}`,
  /'T\|0' is also/,
);
test(
  'an entry without its type is refused',
  refuses,
  '{"T|a":{"type":"hash","value":{}},"T|b":{"value":{"f":"1"}}}',
  /needs a Redis "type"/,
);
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
test('a comma in a list item is joined, as SONiC does', async (t) =>
  t.deepEqual(await fieldsOf('{"T":{"k":{"a":["1,2","3"]}}}'), ['a@', '1,2,3']));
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
  `{"T":[${`[${'[],'.repeat(10_000)}[]],`.repeat(500)}[]]}`,
  /limit of 5,000,000 objects/,
);
test('Latin-1 is refused', refuses, Buffer.from('{"T":\n{"k":{"a":"\xe9"}}}', 'latin1'), /line 2: not UTF-8/);
test('UTF-16 is refused', refuses, Buffer.from('\ufeff{}', 'utf16le'), /line 1: not UTF-8/);

test('a JSON Patch is named', refuses, '[{"op":"add","path":"/VLAN","value":{}}]', /JSON Patch.*apply-patch/);
test(
  'YANG JSON is named',
  refuses,
  '{"sonic-vlan:sonic-vlan":{"sonic-vlan:VLAN":{"VLAN_LIST":[{"name":"Vlan10"}]}}}',
  /YANG/,
);
test('YAML is named', refuses, '# ports\nPORT:\n  Ethernet0:\n    mtu: 9100\n', /YAML/);
test('a minigraph is named', refuses, '<?xml version="1.0"?>\n<DeviceMiniGraph/>\n', /XML/);
test(
  'a file of which nothing is understood is refused',
  refuses,
  '{"name":"x","port":{"a":{}}}',
  /no row was understood/,
);
test(
  'a doubtful partial is refused',
  refuses,
  '{"table":"T","key":"k","op":"SET","fields":{},"partial":"true"}',
  /"partial"/,
);

test('a flat file may hold entries of a redis-dump', async (t) => {
  const text =
    '{"T|a":{"f":"1"},"T|b":{"type":"hash","value":{"g":"2"},"ttl":-0.001},"T|c":{"type":"x","value":"y"}}';
  t.deepEqual(await rowsOf(text), [
    ['T|a', 'merge', ['f', '1']],
    ['T|b', 'merge', ['g', '2']],
    ['T|c', 'merge', ['type', 'x', 'value', 'y']],
  ]);
});

/** Rows enough that the table, and all around it, is parsed member by member. */
const many = (member) => Array.from({ length: 6000 }, (_, n) => member(n)).join(',\n');
const FILLER = many((n) => `"filler${n}": {"f": "${n}"}`);

for (const [size, filler] of [
  ['small', '"x": {}'],
  ['large', FILLER],
]) {
  test(`in a ${size} file, the last of a repeated name wins for a reader`, async (t) => {
    const text = `{"U": {"gone": {}}, "T": {"k": {"a": "1", "b": "1"},\n"k": {"a": "2"}, ${filler}}, "U": {"kept": {}}}`;
    const notes = [];
    const rows = await rowsOf(text, { repeats: 'last-wins', notice: (note) => notes.push(note) });
    t.deepEqual(rows.slice(0, 2), [
      ['U|kept', 'merge', []],
      ['T|k', 'merge', ['a', '2']],
    ]);
    t.regex(notes.join('\n'), /^in.json: line 2: 'k' is also on line 1.*last one wins.*2 names/);
    await t.throwsAsync(readText(text), { message: /line 2: 'k' is also on line 1.*keep one/ });
  });

  test(`no error in a ${size} file quotes a secret`, async (t) => {
    for (const text of [
      `{"SNMP_COMMUNITY": {"s3cret": {"TYPE": "RO"}, "s3cret": {"TYPE": "RW"}, ${filler}}}`,
      `{"asic0": {"SNMP_COMMUNITY": {"s3cret": {"TYPE": "RO"}, "s3cret": {"TYPE": "RW"}, ${filler}}}}`,
      `{"SNMP_COMMUNITY|s3cret": {"TYPE": "RO"}, "SNMP_COMMUNITY|s3cret": {"TYPE": "RW"}, ${filler}}`,
      `{"T|k": {"f": "1"}, "SNMP_COMMUNITY": {"s3cret": {"TYPE": "RO"}}, ${filler}}`,
      `{"SNMP_COMMUNITY": {"s3cret": "RO", ${filler}}}`,
      `{"SNMP_COMMUNITY|s3cret": {"f": "1", "TYPE": {"a": "b"}}, ${filler}}`,
      `[{"SNMP_COMMUNITY|s3cret": 1, "OP": "SET"}]`,
      `{"TACPLUS": {"global": {"passkey": s3cret}, ${filler}}}`,
    ])
      t.notRegex((await t.throwsAsync(readText(text), { name: 'InputError' })).message, /s3cret/);
  });
}

const LARGE = {
  config: `{"T": {${many((n) => `"${n}": {"f": "${n}"}`)}}}`,
  'multi-asic': `{"asic0": {"T": {${many((n) => `"${n}": {"f": ${n}}`)}}}}`,
  flat: `{${many((n) => `"T|${n}": {"f": "${n}"}`)}}`,
  'redis-dump': `{${many((n) => `"T|${n}": {"ttl": -0.001, "type": "hash", "value": {"f": "${n}"}}`)}}`,
  swssconfig: `[${many((n) => `{"T|${n}": {"f": "${n}"}, "OP": "SET"}`)}]`,
  tuples: `[${many((n) => `{"table": "T", "key": "${n}", "op": "SET", "fields": {"f": "${n}"}}`)}]`,
};

for (const [format, text] of Object.entries(LARGE)) {
  test(`a large ${format} file reads the same in chunks of any size`, async (t) => {
    const expected = Array.from({ length: 6000 }, (_, n) => `T|${n} f,${n}`);
    for (const [saved, chunkSize] of [
      [text, 1e6],
      [text, 997],
      [text.replaceAll('\n', ''), 4099],
    ]) {
      t.is((await readText(saved, { chunkSize })).format, format);
      t.deepEqual(
        (await rowsOf(saved, { chunkSize })).map(([key, , fields]) => `${key} ${fields}`),
        expected,
      );
    }
  });

  test(`a large ${format} file is refused exactly when its syntax is damaged`, async (t) => {
    const damage = fc.tuple(
      fc.nat(text.length - 1),
      fc.constantFrom('', ',', ':', '"', '}', ']', '{', '\0', undefined),
    );
    for (const [at, put] of fc.sample(damage, { ...SEEDED, numRuns: 25 })) {
      const damaged = put === undefined ? text.slice(0, at + 1) : text.slice(0, at) + put + text.slice(at + 1);
      const error = await readText(damaged, { chunkSize: 30_000 }).then(
        () => undefined,
        (thrown) => thrown,
      );
      if (isJson(damaged)) t.notRegex(error?.message ?? '', /invalid JSON/);
      else t.regex(error?.message ?? '', /^in.json: line \d+: /);
    }
  });

  test(`a large ${format} file that ends in a fragment  is refused`, async (t) => {
    const cut = `${text.slice(0, text.lastIndexOf(',\n'))}${FRAGMENT}`;
    for (const chunkSize of [1e6, 1001])
      await t.throwsAsync(readText(cut, { chunkSize }), {
        message: /line 5999: .*did not finish/,
      });
  });
}

function isJson(text) {
  try {
    return JSON.parse(text) !== undefined;
  } catch {
    return false;
  }
}

test('a row too large to parse at once is still one row', async (t) => {
  const fields = `{${many((n) => `"field${n}": "${n}"`)}}`;
  for (const text of [
    `{"T": {"k": ${fields}}}`,
    `{"T|k": ${fields}}`,
    `{"T|k": {"type": "hash", "value": ${fields}}}`,
    `{"table": "T", "key": "k", "op": "SET", "fields": ${fields}, "prev": ${fields}}`,
    `[{"T|k": ${fields}, "OP": "SET"}]`,
  ])
    t.deepEqual(
      (await rowsOf(text)).map(([key, , row]) => [key, row.length, row.at(-1)]),
      [['T|k', 12_000, '5999']],
    );
});

test('an error in a large file has its own line', async (t) => {
  await t.throwsAsync(readText(`{"T": {${FILLER},\n"k": {\n"a": "1",\n"b": {}}}}`), {
    message: /line 6003: the field 'b'/,
  });
});
