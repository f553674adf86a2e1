// Which database, namespace and host the rows of a file belong to. Nothing else decides that.
import {
  BUILT_IN_CATALOG,
  DEFAULT_DATABASE,
  findDatabase,
  HOST_NAMESPACE,
  unknownDatabase,
} from '../../model/catalog.js';
import { type DatabaseRef, refLabel } from '../../model/database-ref.js';
import { type Choice, isSeveral, onlyName, type Scope } from '../../model/scope.js';
import type { Origin } from '../../model/tuple/read.js';
import { InputError } from '../../support/errors.js';
import { option } from '../../support/option-names.js';
import type { Notice } from '../../swss/source.js';
import type { Input } from './json/input.js';

/** Where commands differ on purpose. */
export interface Placement {
  /** One `-d` or `-n` moves a file of one database there. Otherwise it only picks. */
  readonly overrules: boolean;
  /** A server takes part. It knows which databases there are, and nothing is guessed for it. */
  readonly hasServer: boolean;
  /** The rows will be written, so a name that is given twice is refused. */
  readonly writes?: boolean;
}

function canonical(db: string): string {
  return findDatabase(BUILT_IN_CATALOG, db)?.name ?? db;
}

/** Without a server, names, ids and separators are SONiC's usual ones. */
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
export function lacking(name: string, scope: Scope, present: readonly Origin[], shown = present): InputError[] {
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
          `${name} has no ${canonical(db)}; it has ${listed(shown.map((origin) => refLabel(refOf(origin))))}`,
        ),
    );
}

/** The separator that most of a file's whole Redis keys have first. */
function usualSeparator(redisKeys: Iterable<string>): string | undefined {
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

/** The likely database of a file that has whole keys split by `:`. */
function guessDatabase(input: Input): string | undefined {
  const keys = input.hasWholeKeys ? input.sections[0].rows.map(({ redisKey }) => redisKey) : [];
  if (usualSeparator(keys) !== ':') return undefined;
  return TELLING_TABLES.find(([start]) => keys.some((key) => key.startsWith(start)))?.[1] ?? 'APPL_DB';
}

/** What the user says of a file. Among several files the scope picks, so it speaks only for those that have no telling name. */
export function chosenFor({ named }: Input, scope: Scope, isAlone: boolean): Origin {
  return isAlone || !named.db ? { db: onlyName(scope.databases), namespace: onlyName(scope.namespaces) } : {};
}

/** The place of the rows of a file that name none. Without a `db`, that is the default database. */
export function fallbackOf(input: Input, chosen: Origin, mayGuess: boolean): Origin {
  const { named } = input;
  // A saved configuration is called config_db.json wherever it is meant to go, so that name says nothing.
  const own = named.db === DEFAULT_DATABASE && !input.isOfBundle ? undefined : named.db;
  const guessed = mayGuess && !named.db && !chosen.db ? guessDatabase(input) : undefined;
  return { db: chosen.db ?? own ?? guessed, namespace: chosen.namespace ?? named.namespace };
}

/** A tuple that names its database and no namespace is the host's own. */
export function originOf({ db, namespace, host }: Origin, { fallback, format }: Input): Origin {
  if (db !== undefined && format === 'tuples') return { db, namespace, host };
  return { db: db ?? fallback.db, namespace: namespace ?? fallback.namespace, host };
}

/** Gives the place to which one `-d` or `-n` moves an origin, if all that the input holds share that part. */
export function mover(
  origins: readonly Origin[],
  inputs: readonly Input[],
  scope: Scope,
): (origin: Origin) => Origin {
  const isPicked = inputs.length !== 1 || inputs[0].isOfBundle || inputs[0].format === 'recording';
  const moved = (part: 'db' | 'namespace', choice: Choice): string | undefined =>
    !isPicked && new Set(origins.map((origin) => refOf(origin)[part])).size === 1
      ? onlyName(choice)
      : undefined;
  if (
    !isPicked &&
    isSeveral(scope.namespaces) &&
    origins.length > 0 &&
    origins.every(({ namespace }) => !namespace) &&
    inputs[0].format !== 'multi-asic'
  )
    throw new InputError(`${inputs[0].name} is for one namespace; give ${option('namespace')} one name`);
  const db = moved('db', scope.databases);
  const namespace = inputs[0]?.format === 'multi-asic' ? undefined : moved('namespace', scope.namespaces);
  return (origin) => ({ db: db ?? origin.db, namespace: namespace ?? origin.namespace, host: origin.host });
}

/** A file of whole Redis keys does not name its database, but its separators can show that the choice is wrong. */
export function checkSeparator(
  name: string,
  redisKeys: Iterable<string>,
  ref: DatabaseRef,
  { scope, notice, isTrusted }: SeparatorCheck,
): void {
  const usual = '|:'.includes(ref.separator) ? usualSeparator(redisKeys) : undefined;
  if (!usual || usual === ref.separator) return;
  const advice = scope.databases
    ? `check ${option('db')}, or give ${option('separator')}`
    : `name its database with ${option('db')}`;
  const message = `${name} has keys split by '${usual}', but ${ref.db} uses '${ref.separator}'; ${advice}`;
  if (!isTrusted) throw new InputError(message);
  notice(message);
}

export interface SeparatorCheck {
  readonly scope: Scope;
  readonly notice: Notice;
  /** The user has chosen the separator, or a server's database. */
  readonly isTrusted: boolean;
}
