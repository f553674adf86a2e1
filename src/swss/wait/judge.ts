import { asStringChange, type Change, changeOf, redisKeyOf } from '../../model/change.js';
import type { Condition } from '../../model/condition.js';
import type { DatabaseRef } from '../../model/database-ref.js';
import { FieldCensus } from '../../model/field-census.js';
import { fieldsMeantBy } from '../../model/field-filter.js';
import type { Row } from '../../model/row.js';
import { obtain } from '../../support/collections.js';
import type { RowAtMoment } from '../source.js';
import type { AbsentRow, NamedRows } from '../tables/named-rows.js';
import { type Bound, FAILING, type Goal, NOT_MEETING, ROWS, SELECTED, type Tally } from './goal.js';

/** A larger row may have been read in pieces, and so proves nothing by itself. */
const MAX_WHOLE_ROW = 2 * 1000;

/** How a wait ends: the goal is met, or this condition of `failOn` held. */
export type Verdict = 'met' | Condition;

interface JudgedRow {
  /** Only the fields that the conditions name. */
  readonly row: Row;
  readonly type: Change['type'];
  readonly tally: Tally;
}

/** Keeps the tally of a changing set of rows, in constant time for each change. */
export class Judge {
  readonly census: FieldCensus;
  readonly #goal: Goal;
  readonly #named: NamedRows;
  readonly #isOneKey: boolean;
  readonly #rows = new Map<DatabaseRef, Map<string, JudgedRow>>();
  readonly #tally: number[];
  readonly #now: Bound;
  readonly #meant: ((row: Row) => Row)[];
  #sawDeletion = false;
  #sawLargeRow = false;

  /** `isOneKey`: nothing but one Redis key is selected. */
  constructor(goal: Goal, named: NamedRows, isOneKey: boolean) {
    this.#goal = goal;
    this.census = new FieldCensus(goal.namedFields);
    this.#named = named;
    this.#meant = goal.fieldNames.map(fieldsMeantBy);
    this.#isOneKey = isOneKey;
    this.#tally = [...goal.nothing];
    this.#now = { tally: this.#tally, hasNamedRows: () => named.absent.length === 0 };
  }

  #rowsOf(ref: DatabaseRef): Map<string, JudgedRow> {
    return obtain(this.#rows, ref, () => new Map<string, JudgedRow>());
  }

  apply(change: Change): void {
    const { row } = change;
    this.#notice(change, row);
    const left = this.#put(change, row);
    this.#sawDeletion ||= !change.isLetGo && (left || (!row && !this.#goal.isFiltered));
    this.#sawLargeRow ||= row !== undefined && row.length > MAX_WHOLE_ROW;
  }

  /** What a row shows about the others, whatever becomes of it. A moment gives a string as a bare key with a `value`. */
  #notice(change: Change, row: Row | undefined): void {
    this.census.count(row);
    if (row && (change.type || (change.key === '' && row[0] === 'value')))
      this.#named.expectInEachNamespace(change);
  }

  /** A field that no row has had is more likely a typo than a state. */
  #restsOnUnseenField({ tally }: Bound): boolean {
    return tally[SELECTED] > 0 && !this.#goal.vitalFields.every((name) => this.census.hasSeen(name));
  }

  /** Says whether the row has left the set. */
  #put(change: Change, row: Row | undefined): boolean {
    const goal = this.#goal;
    const [rows, redisKey] = [this.#rowsOf(change.ref), redisKeyOf(change)];
    const [before, tally] = [rows.get(redisKey)?.tally ?? goal.nothing, goal.tallyOf(row)];
    for (let i = 0; i < tally.length; i++) this.#tally[i] += tally[i] - before[i];

    this.#named.count(change, tally[ROWS] - before[ROWS]);
    if (row)
      rows.set(redisKey, {
        row: tally[ROWS] ? this.#meant.flatMap((fieldsOf) => fieldsOf(row)) : [],
        type: change.type,
        tally,
      });
    else rows.delete(redisKey);
    return tally[ROWS] < before[ROWS];
  }

  #verdictBetween(least: Bound, most: Bound): Verdict | undefined {
    const [goal, sawDeletion] = [this.#goal, this.#sawDeletion];
    const failure = goal.failure(least, most, sawDeletion);
    if (failure || goal.mayFail(least, most, sawDeletion)) return failure;
    return goal.isMet(least, most, sawDeletion) && !this.#restsOnUnseenField(most) ? 'met' : undefined;
  }

  /** By the rows as they were last read, which is not all at one moment. */
  get apparentVerdict(): Verdict | undefined {
    return this.#verdictBetween(this.#now, this.#now);
  }

  /** Whether the apparent verdict rests on a single read. */
  get isAlwaysSure(): boolean {
    return this.#isOneKey && !this.#sawLargeRow;
  }

  /** A verdict that a single read proves. */
  get sureVerdict(): Verdict | undefined {
    if (this.isAlwaysSure) return this.apparentVerdict;
    if (this.#sawLargeRow && this.#goal.namedFields.length > 1) return undefined;
    const failure = this.#goal.failureByOneRow(this.#now, this.#sawDeletion);
    const isMet =
      this.#goal.isMetByOneRow(this.#now, this.#sawDeletion) && !this.#restsOnUnseenField(this.#now);
    return failure ?? (isMet ? 'met' : undefined);
  }

  /** The verdict that holds whichever of their states the rows were in. */
  verdictAt(rows: readonly RowAtMoment[]): Verdict | undefined {
    const goal = this.#goal;
    for (const { name, states } of rows)
      for (const state of states) if (state !== 'unknown') this.#notice(name, state);
    const possible = rows.map(({ name, states }) => ({
      name,
      now: this.#rowsOf(name.ref).get(redisKeyOf(name))?.tally ?? goal.nothing,
      tallies: states.flatMap((state) =>
        state === 'unknown' ? goal.talliesOfUnknownRow : [goal.tallyOf(state)],
      ),
    }));
    const boundBy = (pick: (...counts: number[]) => number): Bound => {
      const differences = possible.map(({ now, tallies }) =>
        now.map((count, i) => pick(...tallies.map((tally) => tally[i])) - count),
      );
      const countNamed = (sign: number): void => {
        for (const [i, { name }] of possible.entries()) this.#named.count(name, sign * differences[i][ROWS]);
      };
      countNamed(1);
      const hasNamedRows = this.#now.hasNamedRows();
      countNamed(-1);
      const tally = this.#tally.map((count, i) => differences.reduce((sum, row) => sum + row[i], count));
      return { tally, hasNamedRows: () => hasNamedRows };
    };
    return this.#verdictBetween(boundBy(Math.min), boundBy(Math.max));
  }

  /** Takes the rows of the moment at which the wait ends. */
  endAt(rows: readonly RowAtMoment[]): void {
    for (const { name, states } of rows)
      if (states.length === 1 && states[0] !== 'unknown') this.#put(name, states[0]);
  }

  /** Whether no row is selected, or a named one is absent. */
  get isMissingRows(): boolean {
    return this.#tally[SELECTED] === 0 || this.absent.length > 0;
  }

  get rowCount(): number {
    return this.#tally[ROWS];
  }

  get absent(): AbsentRow[] {
    return this.#named.absent;
  }

  /** The rows that meet `failure`, or without one, that stand in the way. If there are none, all rows. */
  culprits(failure: Condition | undefined): Change[] {
    const place = failure ? FAILING + this.#goal.failOn.indexOf(failure) : NOT_MEETING;
    const culprits: Change[] = [];
    for (const [ref, rows] of this.#rows) {
      for (const [redisKey, { row, type, tally }] of rows) {
        if (!tally[this.#tally[place] > 0 ? place : ROWS]) continue;
        const change = changeOf(ref, redisKey, row);
        culprits.push(type ? asStringChange(change) : change);
      }
    }
    return culprits;
  }
}
