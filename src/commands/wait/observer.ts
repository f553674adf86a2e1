import { type Change, identityOf, placeLabel } from '../../model/change.js';
import { type Condition, rowMeets } from '../../model/condition.js';
import { fieldText } from '../../model/fields.js';
import { Goal } from '../../model/goal.js';
import { sortIntoTables } from '../../model/natural-order.js';
import type { Masker } from '../../model/secrets.js';
import { counted, grouped } from '../../model/wording.js';
import type { WaitOptions } from './verb.js';

const MAX_SHOWN = 10;

/** Folds changes into the answer of `wait`, and can say what it last saw. */
export class Observer {
  readonly #conditions: readonly Condition[];
  readonly #goal: Goal;
  readonly #failures: readonly [Condition, Goal][];
  readonly #fieldNames: readonly string[];
  /** Only the fields that the conditions name are kept. */
  readonly #rows = new Map<string, Change>();

  constructor(
    { for: conditions, failOn = [], any = false }: WaitOptions,
    namedKeys: readonly string[],
    hosts: readonly (string | undefined)[],
  ) {
    const named = hosts.flatMap((host) => namedKeys.map((key) => ({ host, key })));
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
  lastSeen(table: string, masker: Masker | undefined, labelled: boolean): string[] {
    const { failedOn } = this;
    const stands = ({ row = [] }: Change): boolean =>
      failedOn ? rowMeets(row, failedOn) : !this.#conditions.every((condition) => rowMeets(row, condition));
    const all = [...this.#rows.values()];
    const culprits = all.filter(stands);
    const shown = sortIntoTables(culprits.length > 0 ? culprits : all).flat();
    const describe = (seen: Change): string => {
      const { place, table, key, row = [] } = masker?.change(seen) ?? seen;
      const fields = this.#fieldNames.map((name) =>
        fieldText(row, name) === undefined ? `no ${name}` : `${name}=${fieldText(row, name)}`,
      );
      return `${labelled ? `${placeLabel(place)} ` : ''}${table} ${key}: ${fields.join(' ') || 'exists'}`;
    };
    const absent = this.#goal.missing.map(
      ({ host, key }) =>
        `${labelled && host ? `${host} ` : ''}${table} ${masker?.key({ table, key }) ?? key}: absent`,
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
