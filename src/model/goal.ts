import type { Change } from './change.js';
import { type Condition, rowMeets } from './condition.js';

/** A key that the user named, on one switch. */
export interface NamedKey {
  readonly host: string | undefined;
  readonly key: string;
}

function nameOf(host: string | undefined, key: string): string {
  return `${host ?? ''} ${key}`;
}

/** Follows whether conditions hold over a changing set of rows, in constant time per change. */
export class Goal {
  readonly #conditions: readonly Condition[];
  readonly #any: boolean;
  readonly #named: Map<string, NamedKey & { rows: number }>;
  /** For each row that exists, whether it meets every condition. */
  readonly #rows = new Map<string, boolean>();
  #meeting = 0;
  #sawDeletion = false;

  constructor(conditions: readonly Condition[], named: readonly NamedKey[], any: boolean) {
    this.#conditions = conditions;
    this.#any = any;
    this.#named = new Map(named.map(({ host, key }) => [nameOf(host, key), { host, key, rows: 0 }]));
  }

  apply(identity: string, { place, key, row }: Change): void {
    const met = this.#rows.get(identity);
    const meets = row && this.#conditions.every((condition) => rowMeets(row, condition));
    if (meets === undefined) this.#rows.delete(identity);
    else this.#rows.set(identity, meets);
    this.#meeting += Number(meets === true) - Number(met === true);
    this.#sawDeletion ||= !row;
    const named = this.#named.size > 0 && this.#named.get(nameOf(place.host, key));
    if (named) named.rows += Number(meets !== undefined) - Number(met !== undefined);
  }

  /** The named keys that have no row. */
  get missing(): NamedKey[] {
    return [...this.#named.values()].filter(({ rows }) => rows === 0);
  }

  get holds(): boolean {
    return this.#conditions.every((condition) => {
      const rows = this.#rows.size;
      if (condition.kind === 'count')
        return condition.atLeast ? rows >= condition.count : rows === condition.count;
      if (condition.kind === 'gone')
        return rows === 0 || (this.#any && (this.#sawDeletion || this.missing.length > 0));
      return this.#any ? this.#meeting > 0 : rows > 0 && this.#meeting === rows && this.missing.length === 0;
    });
  }
}
