import { HOST_NAMESPACE } from '../../model/catalog.js';
import { type Change, identityOf, redisKeyOf } from '../../model/change.js';
import { type DatabaseRef, refLabel } from '../../model/database-ref.js';
import { type RowName, splitKey } from '../../model/key.js';
import type { Scope } from '../../model/scope.js';
import type { NamedRow, Selector } from '../../model/selector.js';
import { obtain } from '../../support/collections.js';
import { escapeGlob, Glob } from '../../support/glob.js';

/** A named row that does not exist. */
export interface AbsentRow extends RowName {
  /** Where it should be, as `leaf1 asic0 CONFIG_DB`, without the parts for which any would do. */
  readonly where: string;
}

interface Expected extends NamedRow {
  readonly where: string;
  /** Only this database will do. */
  readonly ref?: DatabaseRef;
  rows: number;
}

/**
 * Counts the rows that were named without a wildcard. Each switch, each listed database and namespace,
 * and each listed table must have its own. Under `all` or a table glob, one is enough.
 */
export class NamedRows {
  readonly #scope: Scope;
  readonly #byKey = new Map<string, Expected[]>();
  readonly #selectors = new Map<DatabaseRef, Selector>();
  /** A row is counted out under the names that it was counted in with, whatever it is called by then. */
  readonly #counted = new Map<string, { readonly aliases: readonly string[]; count: number }>();

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  #where({ host, namespace, db }: DatabaseRef): string {
    const { databases, namespaces } = this.#scope;
    return [host, namespaces !== 'all' && namespace, databases !== 'all' && db].filter(Boolean).join(' ');
  }

  expect(ref: DatabaseRef, selector: Selector): void {
    const where = this.#where(ref);
    this.#selectors.set(ref, selector);
    for (const { table, key } of selector.namedRows) {
      const expected = obtain(this.#byKey, key, () => []);
      if (!expected.some((other) => other.where === where && other.table.pattern === table.pattern))
        expected.push({ where, table, key, rows: 0 });
    }
  }

  /** A string speaks for its own namespace, as CONFIG_DB_INITIALIZED does, so each must have it. */
  expectInEachNamespace(string: Change): void {
    if (this.#scope.namespaces !== 'all') return;
    for (const ref of this.#selectors.keys()) {
      const { table, key } = splitKey(redisKeyOf(string), ref.separator);
      const expected = obtain(this.#byKey, key, () => []);
      if (
        ref.db !== string.ref.db ||
        expected.some((other) => other.ref === ref && other.table.prefix === table)
      )
        continue;
      const where = refLabel({ ...ref, namespace: ref.namespace ?? HOST_NAMESPACE });
      expected.push({ where, ref, table: new Glob(escapeGlob(table)), key, rows: 0 });
    }
  }

  #aliasesOf(change: Change, difference: number): readonly string[] {
    const current = this.#selectors.get(change.ref)?.aliasesOf(change.key) ?? [];
    if (current.length === 0 && this.#counted.size === 0) return current;
    const identity = identityOf(change);
    const counted = obtain(this.#counted, identity, () => ({ aliases: current, count: 0 }));
    if ((counted.count += difference) === 0) this.#counted.delete(identity);
    return counted.aliases;
  }

  /** Records that a row has come, with 1, or gone, with -1. */
  count(change: Change, difference: number): void {
    if (this.#byKey.size === 0) return;
    const { ref } = change;
    const { table, key } = change.type ? splitKey(change.table, ref.separator) : change;
    const spellings = [key, ...this.#aliasesOf(change, difference)];
    for (const expected of spellings.flatMap((spelling) => this.#byKey.get(spelling) ?? [])) {
      const isHere = expected.ref ? expected.ref === ref : expected.where === this.#where(ref);
      if (isHere && expected.table.matches(table)) expected.rows += difference;
    }
  }

  get absent(): AbsentRow[] {
    return [...this.#byKey.values()]
      .flat()
      .filter(({ rows }) => rows === 0)
      .map(({ where, table, key }) => ({ where, table: table.isLiteral ? table.prefix : table.pattern, key }));
  }
}
