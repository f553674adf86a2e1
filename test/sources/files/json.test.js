import test from 'ava';
import fc from 'fast-check';
import { PlainJson } from '../../../dist/lib/sources/files/json/json-plain.js';
import { parseValue } from '../../../dist/lib/sources/files/json/json.js';
import { JsonObject, PackedObject } from '../../../dist/lib/support/json-value.js';
import { anyText, SEEDED } from '../../support/arbitraries.js';

function comparable(value) {
  if (value instanceof PackedObject) return { members: value.packed.split('\0') };
  if (value instanceof JsonObject)
    return { members: value.names.flatMap((name, i) => [name, comparable(value.values[i])]) };
  return Array.isArray(value) ? value.map(comparable) : value;
}

const word = fc.oneof(
  { weight: 5, arbitrary: fc.constantFrom('a', 'b', 'c', 'd', '', 'quite a long value') },
  anyText,
);
const string = word.map((text) => JSON.stringify(text));
const space = fc.constantFrom('', '', ' ', '\r\n\t');
const objectOf = (value) =>
  fc
    .array(fc.tuple(space, string, space, fc.constant(':'), space, value, space), { maxLength: 5 })
    .map((members) => `{${members.map((member) => member.join('')).join()}}`);
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(string, fc.constantFrom('1.0', '-0', '1e3', '18446744073709551615', 'true', 'false', 'null')),
    objectOf(string),
    objectOf(tie('json')),
    fc.array(tie('json'), { maxLength: 3 }).map((items) => `[${items.join()}]`),
  ),
}));
const damage = fc.option(fc.tuple(fc.nat(), fc.constantFrom(...Buffer.from('",:{}[]\\\n\0 0.-x'), 0xff)));

test('whatever the quick parser accepts, the full one reads the same', (t) => {
  const seen = { accepted: 0, packed: 0 };
  const property = fc.property(json, damage, (text, change) => {
    const bytes = Buffer.from(`${text} `);
    if (change) bytes[change[0] % bytes.length] = change[1];
    const plain = new PlainJson(bytes);
    const value = plain.parse(0, 1, true);
    if (value === undefined) return;
    seen.accepted++;
    if (value instanceof PackedObject) seen.packed++;
    const taken = bytes.subarray(0, plain.at);
    t.notThrows(() => JSON.parse(taken.toString()));
    t.deepEqual(comparable(value), comparable(parseValue(taken, 1, false, () => t.fail('a name is repeated'))));
    t.is(plain.line, taken.toString().split('\n').length);
  });
  fc.assert(property, { ...SEEDED, numRuns: 4000 });
  t.true(seen.accepted > 1000 && seen.packed > 5, JSON.stringify(seen));
});
