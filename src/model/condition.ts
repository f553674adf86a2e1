import { InputError } from './errors.js';
import { fieldText } from './fields.js';
import type { Row } from './row.js';
import { quoted } from './wording.js';

/** A `--for` or `--fail-on` of `wait`. */
export type Condition =
  | { readonly text: string; readonly kind: 'exists' | 'gone' }
  | { readonly text: string; readonly kind: 'count'; readonly count: number; readonly atLeast: boolean }
  | {
      readonly text: string;
      readonly kind: 'field';
      readonly name: string;
      readonly value: string;
      readonly equal: boolean;
    };

export function parseCondition(text: string): Condition {
  if (text === 'exists' || text === 'gone') return { text, kind: text };
  const count = /^count(>?)=(\d+)$/.exec(text);
  if (count) return { text, kind: 'count', count: Number(count[2]), atLeast: count[1] === '>' };
  const field = /^([^=]+?)(!?)=(.*)$/s.exec(text);
  // `mtu>=9000` and `mtu==9100` would otherwise wait for ever on a field or a value that nobody meant.
  if (!field || /[<>]$/.test(field[1]) || field[3].startsWith('=')) {
    throw new InputError(
      `${quoted(text)} is not a condition; use exists, gone, FIELD=VALUE, FIELD!=VALUE, count=N or count>=N`,
    );
  }
  return { text, kind: 'field', name: field[1], value: field[3], equal: field[2] === '' };
}

/** Whether one row meets a condition. Conditions about the set of rows are met by every row. */
export function rowMeets(row: Row, condition: Condition): boolean {
  return condition.kind !== 'field' || (fieldText(row, condition.name) === condition.value) === condition.equal;
}
