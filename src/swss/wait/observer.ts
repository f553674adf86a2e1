import { type Change, identityOf } from '../../model/change.js';
import { type Condition, rowMeets } from '../../model/condition.js';
import { refLabel } from '../../model/database-ref.js';
import { fieldText } from '../../model/fields.js';
import type { Masker } from '../../model/secrets.js';
import { sortIntoTables } from '../../model/table-order.js';
import { counted, grouped } from '../../support/wording.js';
import type { NamedRows } from '../named-rows.js';
import { Goal } from './goal.js';

const MAX_SHOWN = 10;

/** Folds changes into the answer of `wait`, and can say what it last saw. */
export class Observer {
  readonly #conditions: readonly Condition[];
  readonly #goal: Goal;
  readonly #named: NamedRows;
  readonly #failures: readonly [Condition, Goal][];
  readonly #fieldNames: readonly string[];
  /** Only the fields that the conditions name are kept. */
  readonly #rows = new Map<string, Change>();

  constructor(conditions: readonly Condition[], failOn: readonly Condition[], any: boolean, named: NamedRows) {
    this.#named = named;
    this.#conditions = conditions;
    this.#goal = new Goal(conditions, named, any);
    this.#failures = failOn.map((condition) => [condition, new Goal([condition], named, true)]);
    this.#fieldNames = [
      ...new Set(
        [...conditions, ...failOn].flatMap((condition) => (condition.kind === 'field' ? condition.name : [])),
      ),
    ];
  }

  apply(change: Change): void {
    const identity = identityOf(change);
    this.#named.count(change, Number(!!change.row) - Number(this.#rows.has(identity)));
    this.#goal.apply(identity, change);
    for (const [, goal] of this.#failures) goal.apply(identity, change);
    const { row } = change;
    if (!row) return void this.#rows.delete(identity);
    const kept = this.#fieldNames.flatMap((name) => {
      const value = fieldText(row, name);
      return value === undefined ? [] : [name, value];
    });
    this.#rows.set(identity, { ...change, row: kept, prev: undefined });
  }

  get met(): boolean {
    return this.#goal.holds;
  }

  get failedOn(): Condition | undefined {
    return this.#failures.find(([, goal]) => goal.holds)?.[0];
  }

  /** A line for each of the first few rows that stand in the way, or that meet `failedOn`. */
  lastSeen(masker: Masker | undefined, labelled: boolean): string[] {
    const { failedOn } = this;
    const stands = ({ row = [] }: Change): boolean =>
      failedOn ? rowMeets(row, failedOn) : !this.#conditions.every((condition) => rowMeets(row, condition));
    const all = [...this.#rows.values()];
    const culprits = all.filter(stands);
    const shown = sortIntoTables(culprits.length > 0 ? culprits : all).flat();
    const describe = (seen: Change): string => {
      const { ref, table, key, row = [] } = masker?.change(seen) ?? seen;
      const fields = this.#fieldNames.map((name) =>
        fieldText(row, name) === undefined ? `no ${name}` : `${name}=${fieldText(row, name)}`,
      );
      return `${labelled ? `${refLabel(ref)} ` : ''}${table} ${key}: ${fields.join(' ') || 'exists'}`;
    };
    const absent = this.#named.absent.map(
      (row) =>
        `${labelled && row.where ? `${row.where} ` : ''}${row.table} ${masker?.key(row) ?? row.key}: absent`,
    );
    const lines = [...absent.slice(0, MAX_SHOWN), ...shown.slice(0, MAX_SHOWN).map(describe)];
    const more = absent.length + shown.length - lines.length;
    return [
      `last saw ${counted(all.length, 'row')}`,
      ...lines.map((line) => `  ${line}`),
      ...(more > 0 ? [`  and ${grouped(more)} more`] : []),
    ];
  }
}
