import test from 'ava';
import fc from 'fast-check';
import { SeenStrings } from '../../../dist/lib/support/seen-strings.js';

test('a key that a scan repeats is given once, as a Set would have it', (t) => {
  // The first two have the same hash, and the third is a stray byte.
  const key = fc.oneof(fc.constantFrom('costarring', 'liquid', '\udc80', ''), fc.nat(3000).map(String));
  const pages = fc.array(fc.array(key, { maxLength: 800, size: 'max' }), { maxLength: 8 });
  fc.assert(
    fc.property(pages, (given) => {
      const seen = new SeenStrings();
      t.deepEqual(
        given.flatMap((page) => seen.fresh(page)),
        [...new Set(given.flat())],
      );
    }),
    { seed: 1, numRuns: 50 },
  );
});
