import type { Change } from '../model/change.js';
import type { DatabaseRef } from '../model/database-ref.js';
import { type RowName, splitKey } from '../model/key.js';
import type { Scope } from '../model/scope.js';
import type { NamedRow, Selector } from '../model/selector.js';
import { obtain } from '../support/collections.js';

/** A named row that does not exist. */
export interface AbsentRow extends RowName {
  /** Where it should be, as `leaf1 asic0 CONFIG_DB`, without the parts for which any would do. */
  readonly where: string;
}

interface Expected extends NamedRow {
  readonly where: string;
  rows: number;
}

/**
 * Counts the rows that were named without a wildcard. Each switch, each listed database and namespace,
 * and each listed table must have its own. Under `all` or a table glob, one is enough.
 */
export class NamedRows {
  readonly #scope: Scope;
  readonly #byKey = new Map<string, Expected[]>();

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  #where({ host, namespace, db }: DatabaseRef): string {
    const { databases, namespaces } = this.#scope;
    return [host, namespaces !== 'all' && namespace, databases !== 'all' && db].filter(Boolean).join(' ');
  }

  expect(ref: DatabaseRef, selector: Selector): void {
    const where = this.#where(ref);
    for (const { table, key } of selector.namedRows) {
      const expected = obtain(this.#byKey, key, () => []);
      if (!expected.some((other) => other.where === where && other.table.pattern === table.pattern))
        expected.push({ where, table, key, rows: 0 });
    }
  }

  /** Records that a row has come, with 1, or gone, with -1. */
  count(change: Change, difference: number): void {
    if (this.#byKey.size === 0) return;
    const { ref } = change;
    const { table, key } = change.type ? splitKey(change.table, ref.separator) : change;
    for (const expected of this.#byKey.get(key) ?? []) {
      if (expected.where === this.#where(ref) && expected.table.matches(table)) expected.rows += difference;
    }
  }

  get absent(): AbsentRow[] {
    return [...this.#byKey.values()]
      .flat()
      .filter(({ rows }) => rows === 0)
      .map(({ where, table, key }) => ({ where, table: table.isLiteral ? table.prefix : table.pattern, key }));
  }
}
