import fc from 'fast-check';
import { fromBytes } from '../../dist/lib/support/bytes.js';

export const SEEDED = { seed: 20_270_104, numRuns: 300 };

const AWKWARD = [
  '',
  'a',
  'a@',
  'a@@',
  '@',
  'NULL',
  'NULL@',
  '0',
  '10',
  '2',
  '__proto__',
  'base64',
  'base64:YQ==',
  'a,b',
  ',',
  '"\'\n\t\\',
  '\\udc80',
  '\0',
  '\x1b[2J\x7f\u009b',
  '\ufeff',
  '\ufffd',
  'é😀',
  'a|b:c',
  '*',
];

/** Any bytes as text, leaning on those that have broken codecs before. */
export const anyText = fc.oneof(
  { weight: 3, arbitrary: fc.constantFrom(...AWKWARD) },
  fc.string({ unit: 'binary', maxLength: 4 }),
  fc.uint8Array({ maxLength: 6 }).map(fromBytes),
);

export const anyRow = fc
  .uniqueArray(fc.tuple(anyText, anyText), { minLength: 1, maxLength: 6, selector: ([name]) => name })
  .map((pairs) => pairs.flat());
