// Databases without a server: their names, ids and separators are SONiC's usual ones.
import {
  BUILT_IN_CATALOG,
  DEFAULT_DATABASE,
  findDatabase,
  HOST_NAMESPACE,
  unknownDatabase,
} from '../../model/catalog.js';
import { type DatabaseRef, refLabel } from '../../model/database-ref.js';
import type { Scope } from '../../model/scope.js';
import type { Origin } from '../../model/tuple/read.js';
import { InputError } from '../../support/errors.js';
import { option } from '../../support/option-names.js';
import type { Input } from './json/input.js';

export function canonical(db: string): string {
  return findDatabase(BUILT_IN_CATALOG, db)?.name ?? db;
}

export function refOf({ db = DEFAULT_DATABASE, namespace, host }: Origin, separator?: string): DatabaseRef {
  const entry = findDatabase(BUILT_IN_CATALOG, db) ?? { name: db, id: -1, separator: ':' };
  return {
    db: entry.name,
    id: entry.id,
    separator: separator ?? entry.separator,
    namespace: namespace === HOST_NAMESPACE ? undefined : namespace,
    host,
  };
}

/** A database that the user has named must be a known one. */
export function checkKnown(db: string | undefined): void {
  if (db !== undefined && !findDatabase(BUILT_IN_CATALOG, db)) throw unknownDatabase(BUILT_IN_CATALOG, db);
}

/** What the scope leaves open takes anything. */
export function inScope({ db, namespace }: Origin, { databases, namespaces }: Scope): boolean {
  const wantsDb =
    typeof databases !== 'object' ||
    databases.some((name) => canonical(name) === canonical(db ?? DEFAULT_DATABASE));
  return wantsDb && (typeof namespaces !== 'object' || namespaces.includes(namespace ?? HOST_NAMESPACE));
}

/** An error for each name of the scope that the input lacks. */
export function lacking(name: string, scope: Scope, present: readonly Origin[]): InputError[] {
  const listed = (names: string[]): string => [...new Set(names)].join(', ');
  const namespaces = present.map(({ namespace }) => namespace ?? HOST_NAMESPACE);
  const absent = (typeof scope.namespaces === 'object' ? scope.namespaces : []).filter(
    (namespace) => !namespaces.includes(namespace),
  );
  if (absent.length > 0)
    return [
      new InputError(
        `${name} has no namespace ${listed(absent)}; give ${option('namespace')} one of ${listed(namespaces)}`,
      ),
    ];
  return (typeof scope.databases === 'object' ? scope.databases : [])
    .filter((db) => !present.some((origin) => inScope(origin, { ...scope, databases: [db] })))
    .map(
      (db) =>
        new InputError(
          `${name} has no ${canonical(db)}; it has ${listed(present.map((origin) => refLabel(refOf(origin))))}`,
        ),
    );
}

/** The separator that most of a file's whole Redis keys have first. */
export function usualSeparator(redisKeys: Iterable<string>): string | undefined {
  let lead = 0;
  for (const redisKey of redisKeys) {
    const bar = redisKey.indexOf('|');
    const colon = redisKey.indexOf(':');
    if (bar !== colon) lead += colon < 0 || (bar >= 0 && bar < colon) ? 1 : -1;
  }
  return lead === 0 ? undefined : lead > 0 ? '|' : ':';
}

const TELLING_TABLES = [
  ['ASIC_STATE:', 'ASIC_DB'],
  ['COUNTERS:', 'COUNTERS_DB'],
  ['FLEX_COUNTER_TABLE:', 'FLEX_COUNTER_DB'],
];

/** For reading only: the likely database of a file that has whole keys split by `:`. */
export function guessDatabase(input: Input): string | undefined {
  const keys = input.hasWholeKeys ? input.sections[0].rows.map(({ redisKey }) => redisKey) : [];
  if (usualSeparator(keys) !== ':') return undefined;
  return TELLING_TABLES.find(([start]) => keys.some((key) => key.startsWith(start)))?.[1] ?? 'APPL_DB';
}
