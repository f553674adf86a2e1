import { InputError } from '../support/errors.js';
import { Glob } from '../support/glob.js';
import { quoted } from '../support/wording.js';
import { fieldsMeantBy, isFieldGlob } from './field-filter.js';
import { isListName } from './fields.js';
import type { Row } from './row.js';

type Comparison = '<' | '<=' | '>' | '>=' | '=' | '<>';

/** A test of one row. */
export interface FieldCondition {
  readonly text: string;
  readonly kind: 'field';
  /** The field, or a glob of fields. */
  readonly name: string;
  readonly holdsIfMissing: boolean;
  /** A field that a partial row lacks is unknown, and meets nothing. */
  readonly holds: (row: Row, isPartial?: boolean) => boolean;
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

/** A test of one stored field. */
function fieldTest(operator: string, operand: string): ((name: string, value: string) => boolean) | undefined {
  if (operator === '=' || operator === '!=') {
    // `mtu==9100` and `mtu=>9100` would otherwise wait for ever on a value that nobody meant.
    if (/^(=|[<>][\d.]+$)/.test(operand)) return undefined;
    return (_, value) => (value === operand) === (operator === '=');
  }
  if (operator === '~') {
    const glob = new Glob(operand);
    return (name, value) => (isListName(name) ? value.split(',') : [value]).some((item) => glob.matches(item));
  }
  const bound = operator === '!~' ? undefined : parseDecimal(operand);
  if (!bound) return undefined;
  return (_, text) => {
    const value = parseDecimal(text);
    return value !== undefined && compares(value, operator as Comparison, bound);
  };
}

function readFieldCondition(text: string): FieldCondition | undefined {
  const [, name, operator, operand] = /^([^=<>~]+?)([!<>]?=|!?~|[<>])(.*)$/s.exec(text) ?? [];
  // `mtu > 9000` would name a field that no row has.
  const test = name && name === name.trim() ? fieldTest(operator, operand) : undefined;
  if (!test) return undefined;
  const meant = fieldsMeantBy(name);
  const holdsIfMissing = operator === '!=' && !isFieldGlob(name);
  const holds = (row: Row, isPartial = false): boolean => {
    const fields = meant(row);
    for (let i = 0; i < fields.length; i += 2) if (test(fields[i], fields[i + 1])) return true;
    return fields.length === 0 && holdsIfMissing && !isPartial;
  };
  return { text, kind: 'field', name, holdsIfMissing, holds };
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
