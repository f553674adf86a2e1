import { type Condition, parseCondition, parseFieldCondition, rowMeets } from '../../model/condition.js';
import type { Row } from '../../model/row.js';
import { obtain } from '../../support/collections.js';
import { InputError } from '../../support/errors.js';
import { option } from '../../support/option-names.js';

export interface GoalOptions {
  /** Conditions that must all hold, such as `exists`, `gone`, `oper_status=up` or `count>=2`. */
  readonly for: string | readonly string[];
  /** Conditions that end the wait as soon as one holds for any row. They win over `for`. */
  readonly failOn?: string | readonly string[];
  /** Only rows that meet these field conditions are judged. */
  readonly where?: string | readonly string[];
  /** One row is enough. */
  readonly any?: boolean;
}

/** The places of a tally. One for each condition of `failOn` follows: the rows that meet it. */
export const ROWS = 0;
const MEETING = 1;
export const NOT_MEETING = 2;
/** With the rows that `where` leaves out. */
export const SELECTED = 3;
export const FAILING = 4;

/** Counts over the judged rows. A single row's tally holds only 0 and 1. */
export type Tally = readonly number[];

/** A bound on the state of the rows. */
export interface Bound {
  readonly tally: Tally;
  /** Whether the rows that were named without a wildcard are all there. */
  hasNamedRows(): boolean;
}

/** The conditions of a wait, as tests of a tally. */
export class Goal {
  readonly failOn: readonly Condition[];
  readonly isFiltered: boolean;
  /** The fields that the conditions name. The next two lists have those of the filter too. */
  readonly fieldNames: readonly string[];
  readonly storedFields: readonly string[];
  readonly namedFields: readonly string[];
  /** The fields whose absence from every row would pass for success. */
  readonly vitalFields: readonly string[];
  /** The tally of no rows. */
  readonly nothing: Tally;
  readonly #conditions: readonly Condition[];
  readonly #where: readonly Condition[];
  readonly #any: boolean;
  /** Rows share the few tallies that there are. */
  readonly #tallies = new Map<string, Tally>();
  #latest: Tally = [];

  constructor({ for: wanted, failOn = [], where = [], any = false }: GoalOptions) {
    this.#conditions = [wanted ?? []].flat().map(parseCondition);
    this.failOn = [failOn].flat().map(parseCondition);
    this.#where = [where].flat().map(parseFieldCondition);
    this.#any = any;
    const kinds = new Set(this.#conditions.map(({ kind }) => kind));
    if (kinds.size === 0) throw new InputError(`give ${option('for')} a condition to wait for`);
    if (!any && kinds.has('gone') && (kinds.has('exists') || kinds.has('field')))
      throw new InputError(`${option('for', 'gone')} cannot hold together with a condition that needs the row`);
    const namesIn = (conditions: readonly Condition[]): string[] => [
      ...new Set(conditions.flatMap((condition) => (condition.kind === 'field' ? condition.name : []))),
    ];
    this.isFiltered = this.#where.length > 0;
    this.fieldNames = namesIn([...this.#conditions, ...this.failOn]);
    this.storedFields = [...this.fieldNames, ...namesIn(this.#where)].flatMap((name) => [name, `${name}@`]);
    this.vitalFields = namesIn([
      ...this.#where,
      ...this.#conditions.filter((one) => one.kind === 'field' && one.holdsIfMissing),
    ]);
    this.namedFields = [...new Set([...this.fieldNames, ...this.vitalFields])];
    this.nothing = Array.from({ length: FAILING + this.failOn.length }, () => 0);
  }

  tallyOf(row: Row | undefined): Tally {
    if (!row) return this.nothing;
    const meets = (condition: Condition): boolean => rowMeets(row, condition);
    const isJudged = this.#where.every(meets);
    const isMeeting = isJudged && this.#conditions.every(meets);
    const flags = [isJudged, isMeeting, isJudged && !isMeeting, true];
    for (const condition of this.failOn) flags.push(isJudged && meets(condition));
    // Neighbours are mostly alike.
    if (flags.every((flag, i) => this.#latest[i] === Number(flag))) return this.#latest;
    return (this.#latest = obtain(this.#tallies, flags.join(), () => flags.map(Number)));
  }

  /** The least and the most that a row with unknown fields can add. */
  get talliesOfUnknownRow(): Tally[] {
    if (this.storedFields.length === 0) return [this.tallyOf([])];
    const least = this.nothing.with(SELECTED, 1).with(ROWS, Number(!this.isFiltered));
    const needsFields = this.#conditions.some(({ kind }) => kind === 'field');
    const most = this.nothing.map(() => 1);
    return needsFields ? [least, most] : [least.with(MEETING, least[ROWS]), most.with(NOT_MEETING, 0)];
  }

  /** Whether it holds for every state between the bounds. */
  isMet(least: Bound, most: Bound, sawDeletion: boolean): boolean {
    return this.#conditions.every((condition) => {
      if (condition.kind === 'count') return countsBetween(least, most).every(condition.holds);
      if (condition.kind === 'gone') return this.#any ? isOneGone(most, sawDeletion) : most.tally[ROWS] === 0;
      if (this.#any) return least.tally[MEETING] > 0;
      return least.tally[ROWS] > 0 && most.tally[NOT_MEETING] === 0 && least.hasNamedRows();
    });
  }

  get isMetByNothing(): boolean {
    const empty = { tally: this.nothing, hasNamedRows: () => false };
    return this.isMet(empty, empty, false);
  }

  /** Whether one read of one row is proof enough, whatever the others hold. */
  isMetByOneRow({ tally }: Bound, sawDeletion: boolean): boolean {
    if (!this.#any || this.failOn.length > 0) return false;
    if (this.#conditions.every(({ kind }) => kind === 'gone')) return sawDeletion;
    return this.#conditions.every(({ kind }) => kind === 'field' || kind === 'exists') && tally[MEETING] > 0;
  }

  /** The first of `failOn` that holds for every state between the bounds. */
  failure(least: Bound, most: Bound, sawDeletion: boolean): Condition | undefined {
    return this.failOn.find((condition, i) => {
      if (condition.kind === 'count') return countsBetween(least, most).every(condition.holds);
      return condition.kind === 'gone' ? isOneGone(most, sawDeletion) : least.tally[FAILING + i] > 0;
    });
  }

  failureByOneRow({ tally }: Bound, sawDeletion: boolean): Condition | undefined {
    return this.failOn.find(({ kind }, i) =>
      kind === 'gone' ? sawDeletion : kind !== 'count' && tally[FAILING + i] > 0,
    );
  }

  /** Whether one of `failOn` holds for some state between the bounds. */
  mayFail(least: Bound, most: Bound, sawDeletion: boolean): boolean {
    return this.failOn.some((condition, i) => {
      if (condition.kind === 'gone') return isOneGone(least, sawDeletion);
      if (condition.kind === 'count') return countsBetween(least, most).some(condition.holds);
      return most.tally[FAILING + i] > 0;
    });
  }
}

function countsBetween({ tally: least }: Bound, { tally: most }: Bound): number[] {
  return Array.from({ length: most[ROWS] - least[ROWS] + 1 }, (_, i) => least[ROWS] + i);
}

function isOneGone(bound: Bound, sawDeletion: boolean): boolean {
  return sawDeletion || bound.tally[ROWS] === 0 || !bound.hasNamedRows();
}
