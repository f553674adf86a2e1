import test from 'ava';
import fc from 'fast-check';
import { escapeGlob, Glob } from '../../dist/lib/support/glob.js';
import { Selector } from '../../dist/lib/model/selector.js';
import { anyText, SEEDED } from '../support/arbitraries.js';
import { serverFor } from '../support/server.js';

const parse = ([tables, ...keys], separator) => new Selector({ tables, keys }, separator);
const textOf = (...units) => fc.string({ unit: fc.constantFrom(...units), minLength: 1, maxLength: 6 });

test('globs match what Redis matches', async (t) => {
  const redis = (await serverFor(t)).db();
  const keys = [...new Set(fc.sample(textOf('a', 'b', 'c', '*', '-', ']', '\\', '/', '^'), SEEDED)), 'é'];
  await redis.mset(keys.flatMap((key) => [key, 1]));
  const property = fc.asyncProperty(
    textOf('a', 'b', '*', '*', '?', '[', ']', '^', '-', '\\', '/'),
    async (pattern) => {
      const glob = new Glob(pattern);
      t.deepEqual(keys.filter((key) => glob.matches(key)).sort(), (await redis.keys(pattern)).sort(), pattern);
    },
  );
  await fc.assert(property, { ...SEEDED, numRuns: 1500 });
});

test('escaped text matches only itself', (t) => {
  fc.assert(
    fc.property(anyText, anyText, (a, b) => void t.is(new Glob(escapeGlob(a)).matches(b), a === b)),
    SEEDED,
  );
});

test('a pattern that would hang an old server never reaches it', (t) => {
  const selector = parse(['T', `${'*a'.repeat(50)}b`], '|');
  t.false(selector.matches(`T|${'a'.repeat(5000)}`));
  t.is(selector.scanPattern, 'T|*ab');
});

test("the server's patterns cover each selected key exactly once", (t) => {
  const globs = fc.array(textOf('a', 'b', '*', '?'), { minLength: 1, maxLength: 4 });
  const keys = fc.sample(textOf('a', 'b', '|'), { ...SEEDED, numRuns: 100 });
  const property = fc.property(globs, globs, (tables, names) => {
    const selector = new Selector({ tables, keys: names }, '|');
    const patterns = selector.eventPatterns.map((pattern) => new Glob(pattern));
    t.true(patterns.length <= 8);
    for (const key of keys.filter((candidate) => selector.matches(candidate))) {
      t.true(new Glob(selector.scanPattern).matches(key));
      t.is(patterns.filter((pattern) => pattern.matches(key)).length, 1);
    }
  });
  fc.assert(property, SEEDED);
});

test('a table glob does not reach into the key', (t) => {
  t.false(parse(['*', 'Ethernet0'], '|').matches('VLAN_MEMBER|Vlan10|Ethernet0'));
  t.false(parse(['PORT'], '|').matches('PORTCHANNEL|1'));
});

test('pasted keys keep their commas and need no scan', (t) => {
  t.deepEqual(parse(['A:{"a":1,"b":2}', 'B:x'], ':').exactKeys, ['A:{"a":1,"b":2}', 'B:x']);
  t.throws(() => parse(['VLAN_MEMBER|Vlan10', 'Ethernet0'], '|'), { message: /whole Redis key/ });
});

test('staged rows are selected only by name', (t) => {
  t.false(parse([], ':').matches('_ROUTE_TABLE:a'));
  t.true(parse(['_ROUTE_TABLE'], ':').matches('_ROUTE_TABLE:a'));
});

test("the server's patterns are as narrow as the selection", (t) => {
  for (const [selection, patterns] of [
    [{ tables: '*', keys: ['Ethernet0'] }, ['*|Ethernet0']],
    [{ tables: '*', keys: ['Ethernet0', 'Ethernet4'] }, ['*|Ethernet0', '*|Ethernet4']],
    [{ tables: '*', keys: ['Ethernet*'] }, ['*|Ethernet*']],
    [{ tables: 'PORT' }, ['PORT|*', 'PORT']],
    [{ tables: '*_TABLE' }, ['*_TABLE*']],
    [{ match: ['*Loopback*'] }, ['*Loopback*']],
    [{ tables: 'A,B', keys: Array.from({ length: 20 }, (_, n) => `k${n}`) }, ['A|k*', 'B|k*']],
  ])
    t.deepEqual(new Selector(selection, '|').eventPatterns, patterns);
});

test('--match and --exclude narrow a selection, and the server still sees each key once', (t) => {
  const globs = fc.array(textOf('a', 'b', '*', '?', '|'), { minLength: 1, maxLength: 3 });
  const keys = fc.sample(textOf('a', 'b', '|'), { ...SEEDED, numRuns: 100 });
  const property = fc.property(globs, (match) => {
    const selector = new Selector({ match, exclude: ['bb*'] }, '|');
    for (const key of keys) {
      t.is(selector.matches(key), match.some((glob) => new Glob(glob).matches(key)) && !key.startsWith('bb'));
      if (selector.matches(key))
        t.is(selector.eventPatterns.filter((glob) => new Glob(glob).matches(key)).length, 1);
    }
  });
  fc.assert(property, SEEDED);
});
