import { InputError } from '../support/errors.js';
import { Glob } from '../support/glob.js';
import { quoted } from '../support/wording.js';
import { fieldText, isListName, storedName } from './fields.js';
import type { Row } from './row.js';

type Comparison = '<' | '<=' | '>' | '>=' | '=' | '<>';

/** A test of one row. */
export interface FieldCondition {
  readonly text: string;
  readonly kind: 'field';
  readonly name: string;
  readonly holds: (row: Row) => boolean;
}

export type Condition =
  | FieldCondition
  | { readonly text: string; readonly kind: 'exists' | 'gone' }
  | { readonly text: string; readonly kind: 'count'; readonly holds: (count: number) => boolean };

const FIELD_FORMS = 'FIELD=VALUE, FIELD!=VALUE, FIELD~GLOB, FIELD<N, FIELD<=N, FIELD>N or FIELD>=N';
/** Rates are stored with a fraction, and at times with an exponent. */
const NUMBER = /^([+-]?)(?=\.?\d)(\d{0,400})(?:\.(\d{0,400}))?(?:e([+-]?\d{1,3}))?$/i;

/** `digits` times ten to the `exponent`. A double would round a 64-bit counter. */
interface Decimal {
  readonly digits: bigint;
  readonly exponent: number;
}

function parseDecimal(text: string): Decimal | undefined {
  const parts = NUMBER.exec(text);
  if (!parts) return undefined;
  const [, sign, whole, fraction = '', exponent = '0'] = parts;
  return { digits: BigInt(sign + whole + fraction), exponent: Number(exponent) - fraction.length };
}

function compares(a: Decimal, comparison: Comparison, b: Decimal): boolean {
  const scaled = (n: Decimal, other: Decimal): bigint =>
    n.exponent > other.exponent ? n.digits * 10n ** BigInt(n.exponent - other.exponent) : n.digits;
  const difference = scaled(a, b) - scaled(b, a);
  return comparison.includes(difference === 0n ? '=' : difference < 0n ? '<' : '>');
}

function fieldTest(name: string, operator: string, operand: string): ((row: Row) => boolean) | undefined {
  if (operator === '=' || operator === '!=') {
    // `mtu==9100` and `mtu=>9100` would otherwise wait for ever on a value that nobody meant.
    if (/^(=|[<>][\d.]+$)/.test(operand)) return undefined;
    return (row) => (fieldText(row, name) === operand) === (operator === '=');
  }
  if (operator === '~') {
    const glob = new Glob(operand);
    return (row) => {
      const value = fieldText(row, name);
      if (value === undefined) return false;
      return (isListName(storedName(row, name)) ? value.split(',') : [value]).some((item) =>
        glob.matches(item),
      );
    };
  }
  const bound = operator === '!~' ? undefined : parseDecimal(operand);
  if (!bound) return undefined;
  return (row) => {
    const value = parseDecimal(fieldText(row, name) ?? '');
    return value !== undefined && compares(value, operator as Comparison, bound);
  };
}

function readFieldCondition(text: string): FieldCondition | undefined {
  const [, name, operator, operand] = /^([^=<>~]+?)([!<>]?=|!?~|[<>])(.*)$/s.exec(text) ?? [];
  // `mtu > 9000` would name a field that no row has.
  const holds = name && name === name.trim() ? fieldTest(name, operator, operand) : undefined;
  return holds && { text, kind: 'field', name, holds };
}

export function parseFieldCondition(text: string): FieldCondition {
  const condition = readFieldCondition(text);
  if (!condition) throw new InputError(`${quoted(text)} is not a condition; use ${FIELD_FORMS}`);
  return condition;
}

/** A condition to wait for, which may also be about the set of rows. */
export function parseCondition(text: string): Condition {
  if (text === 'exists' || text === 'gone') return { text, kind: text };
  const count = /^count([<>]=?|!?=)(\d+)$/.exec(text);
  if (count) {
    const bound = { digits: BigInt(count[2]), exponent: 0 };
    const comparison = count[1] === '!=' ? '<>' : (count[1] as Comparison);
    const holds = (rows: number): boolean => compares({ digits: BigInt(rows), exponent: 0 }, comparison, bound);
    return { text, kind: 'count', holds };
  }
  const condition = readFieldCondition(text);
  if (condition) return condition;
  throw new InputError(
    `${quoted(text)} is not a condition; use exists, gone, count=N, count>=N, ${FIELD_FORMS}`,
  );
}

/** Whether one row meets a condition. Conditions about the set of rows are met by every row. */
export function rowMeets(row: Row, condition: Condition): boolean {
  return condition.kind !== 'field' || condition.holds(row);
}
