import type { Change } from '../../model/change.js';
import { type Condition, rowMeets } from '../../model/condition.js';
import type { NamedRows } from '../named-rows.js';

/** Follows whether conditions hold over a changing set of rows, in constant time per change. */
export class Goal {
  readonly #conditions: readonly Condition[];
  readonly #any: boolean;
  readonly #named: NamedRows;
  /** For each row that exists, whether it meets every condition. */
  readonly #rows = new Map<string, boolean>();
  #meeting = 0;
  #sawDeletion = false;

  constructor(conditions: readonly Condition[], named: NamedRows, any: boolean) {
    this.#conditions = conditions;
    this.#any = any;
    this.#named = named;
  }

  apply(identity: string, { row }: Change): void {
    const met = this.#rows.get(identity);
    const meets = row && this.#conditions.every((condition) => rowMeets(row, condition));
    if (meets === undefined) this.#rows.delete(identity);
    else this.#rows.set(identity, meets);
    this.#meeting += Number(meets === true) - Number(met === true);
    this.#sawDeletion ||= !row;
  }

  get holds(): boolean {
    return this.#conditions.every((condition) => {
      const rows = this.#rows.size;
      if (condition.kind === 'count') return condition.holds(rows);
      if (condition.kind === 'gone')
        return rows === 0 || (this.#any && (this.#sawDeletion || this.#named.absent.length > 0));
      return this.#any
        ? this.#meeting > 0
        : rows > 0 && this.#meeting === rows && this.#named.absent.length === 0;
    });
  }
}
