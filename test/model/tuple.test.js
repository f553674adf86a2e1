import test from 'ava';
import fc from 'fast-check';
import { asStringChange, changeOf } from '../../dist/lib/model/change.js';
import { tupleLines } from '../../dist/lib/model/tuple/line.js';
import { readTuple } from '../../dist/lib/model/tuple/read.js';
import { toTuple } from '../../dist/lib/model/tuple/tuple.js';
import { unpackRow } from '../../dist/lib/model/row.js';
import { JsonStream } from '../../dist/lib/sources/files/json/json-stream.js';
import { fromBase64, fromMemberName } from '../../dist/lib/support/bytes.js';
import { anyRow, anyText, SEEDED } from '../support/arbitraries.js';

const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });

const anyChange = fc
  .record({
    ref: fc.record({
      db: fc.constantFrom('CONFIG_DB', '40'),
      separator: fc.constant('|'),
      host: maybe(fc.constant('leaf1')),
      namespace: maybe(fc.constant('asic0')),
    }),
    redisKey: fc.tuple(anyText, anyText).map((parts) => parts.join('|')),
    row: maybe(anyRow),
    prev: maybe(anyRow),
    when: fc.constantFrom(
      {},
      { time: 1_799_062_824_123 },
      { time: 1_799_062_824_123, recordedTime: '2027-01-04T11:40:24.123456' },
    ),
    cause: maybe(fc.constantFrom('initial', 'event', 'resync')),
    partial: maybe(fc.constant(true)),
    error: maybe(fc.constant('SAI_STATUS_TABLE_FULL')),
    isString: fc.boolean(),
  })
  .map(({ ref, redisKey, row, prev, when, isString, ...marks }) => {
    const change = { ...changeOf(ref, redisKey, row, prev), ...when, ...marks };
    return isString ? asStringChange({ ...change, row: row && ['value', row[1]] }) : change;
  });

function readBack(text) {
  const read = [];
  const stream = new JsonStream({ onDocument: (value, line) => read.push(readTuple(value, line)) });
  stream.push(Buffer.from(text));
  stream.finish();
  const [{ row, prev, ...saved }] = read;
  const unpacked = (packed) => (packed === undefined ? packed : unpackRow(packed));
  return { ...saved, ref: saved, row: unpacked(row), prev: unpacked(prev) };
}

/** What a program that uses JSON.parse makes of a line. */
function parsed(line) {
  const text = (value) => (value.base64 === undefined ? value : fromBase64(value.base64));
  const fields = (object) =>
    Object.fromEntries(Object.entries(object).map(([name, value]) => [fromMemberName(name), text(value)]));
  const { time, ...tuple } = JSON.parse(line);
  return {
    ...tuple,
    ...(time &&
      (time.endsWith('Z') ? { time: Date.parse(time) } : { time: Date.parse(`${time}Z`), recordedTime: time })),
    table: text(tuple.table),
    key: text(tuple.key),
    fields: fields(tuple.fields),
    ...(tuple.prev && { prev: fields(tuple.prev) }),
  };
}

test('the object, the line and the reader agree on every tuple', (t) => {
  const property = fc.property(anyChange, fc.boolean(), (change, raw) => {
    const line = tupleLines(raw)(change);
    t.deepEqual(parsed(line), toTuple(change, raw));
    t.deepEqual(toTuple(readBack(line), raw), toTuple(change, raw));
    t.is(tupleLines(raw)(readBack(line)), line);
  });
  fc.assert(property, SEEDED);
});

test("a library's tuple that was saved with JSON.stringify keeps its time", (t) => {
  for (const when of [
    { time: 1_799_062_824_123 },
    { time: 1_799_062_824_123, recordedTime: '2027-01-04T11:40:24.123456' },
  ]) {
    const tuple = { db: 'APPL_DB', table: 'T', key: 'k', op: 'DEL', fields: {}, ...when };
    t.deepEqual(toTuple(readBack(JSON.stringify(tuple)), false), tuple);
  }
});
