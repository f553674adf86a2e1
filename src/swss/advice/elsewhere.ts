// Most empty answers come from looking in CONFIG_DB for a table of another database.
import { BUILT_IN_CATALOG, DEFAULT_DATABASE } from '../../model/catalog.js';
import { otherSeparator, splitKey } from '../../model/key.js';
import { selectsByName } from '../../model/names/selecting.js';
import { mention } from '../../model/secrets.js';
import { type Selection, Selector } from '../../model/selector.js';
import { collect } from '../../support/async.js';
import { InputError, orNothing } from '../../support/errors.js';
import { escapeGlob } from '../../support/glob.js';
import { option } from '../../support/option-names.js';
import { quoted } from '../../support/wording.js';
import type { Databases } from '../databases.js';
import { Namer } from '../names/namer.js';
import { sharesServer, siblingsOf } from '../siblings.js';
import type { Store } from '../source.js';

const USUAL_DATABASES = ['CONFIG_DB', 'APPL_DB', 'STATE_DB', 'COUNTERS_DB', 'ASIC_DB'];
/** The likeliest first. Of two names for one database, the later is the current one. */
const ALL_DATABASES = [
  ...new Set([...USUAL_DATABASES, ...new Map(BUILT_IN_CATALOG.map(({ id, name }) => [id, name])).values()]),
];

/** Whether the store is CONFIG_DB only because no database was named. */
export function isDefaultDatabase({ scope }: Databases, { ref }: Store): boolean {
  return scope.databases === undefined && ref.db === DEFAULT_DATABASE;
}

export function hasRows(store: Store, selection: Selection): Promise<boolean> {
  return selectsAny(store, new Selector(selection, store.ref.separator));
}

async function selectsAny(store: Store, selector: Selector): Promise<boolean> {
  const named = selector.exactKeys;
  if (named) return (await Promise.all(named.map((redisKey) => store.get(redisKey)))).some(Boolean);
  for await (const page of store.keys(selector)) if (page.length > 0) return true;
  return false;
}

async function hasNamedString(store: Store, selector: Selector): Promise<boolean> {
  const tables = selector.tableGlobs.filter(({ isLiteral }) => isLiteral).map(({ prefix }) => prefix);
  const named = (selector.exactKeys ?? tables).filter((redisKey) => selector.matches(redisKey));
  const exactly = new Selector({ match: named.map(escapeGlob) }, store.ref.separator);
  return named.length > 0 && (await collect(store.list(exactly))).length > 0;
}

async function hasRowsOrString(store: Store, selector: Selector): Promise<boolean> {
  const found = await Promise.all([selectsAny(store, selector), orNothing(hasNamedString(store, selector))]);
  return found.includes(true);
}

/** The name of another database that has selected rows. */
export async function findElsewhere(
  databases: Databases,
  store: Store,
  selection: Selection,
): Promise<string | undefined> {
  // Most switches list servers that they lack, such as the chassis's, and it can take seconds to find that out.
  const others = (await siblingsOf(databases, store, ALL_DATABASES)).filter(
    (other) =>
      other.ref.db !== store.ref.db && (sharesServer(store, other) || USUAL_DATABASES.includes(other.ref.db)),
  );
  const namer = new Namer(databases);
  const hasThem = async (other: Store): Promise<boolean> => {
    const plain = new Selector(selection, other.ref.separator);
    // Side by side, to save a round trip.
    const [byKey, widened] = await Promise.all([
      hasRowsOrString(other, plain),
      selectsByName(other.ref, plain) && namer.selectorOf(other, selection),
    ]);
    if (byKey) return true;
    return !!widened && widened.scanPattern !== plain.scanPattern && selectsAny(other, widened);
  };
  const found = await Promise.all(others.map((other) => orNothing(hasThem(other))));
  return others.find((_, i) => found[i])?.ref.db;
}

export function tableAdvice(elsewhere: string | undefined, similar: string | undefined): string | undefined {
  const ways = [
    elsewhere && `${elsewhere} has it: give ${option('db', elsewhere)}`,
    similar && `did you mean ${quoted(similar)}?`,
  ];
  return ways.filter(Boolean).join('; or ') || undefined;
}

/** A whole key that was pasted with another database's separator names no row, although the row is there. */
async function refusePastedKey(store: Store, { tables }: Selection): Promise<void> {
  const { db, separator } = store.ref;
  if (typeof tables !== 'string' || splitKey(tables, separator).table.indexOf(otherSeparator(separator)) < 1)
    return;
  const respelled = tables.replace(otherSeparator(separator), separator);
  if (await hasRows(store, { tables: respelled }))
    throw new InputError(
      `${db} separates table and key with '${separator}'; write ${quoted(mention(respelled, separator))}`,
    );
}

/**
 * For a selection that found nothing. If no database was named, CONFIG_DB lacks a table, and another
 * database has the rows, then "absent" would be a false answer. A glob may match another database's tables by
 * chance, so it counts only with `byGlobs`.
 */
export async function refuseFalseAbsence(
  databases: Databases,
  store: Store,
  selection: Selection,
  byGlobs: boolean,
): Promise<void> {
  await refusePastedKey(store, selection);
  // Files of several databases were all looked at.
  if (
    !isDefaultDatabase(databases, store) ||
    (await databases.reach()).stores.some(({ ref }) => ref.db !== store.ref.db)
  )
    return;
  const { portable } = new Selector(selection, store.ref.separator);
  const refuse = async (what: string, own: Selection, wanted: Selection): Promise<void> => {
    const isHere = await hasRowsOrString(store, new Selector(own, store.ref.separator));
    const elsewhere = !isHere && (await findElsewhere(databases, store, wanted));
    if (elsewhere) throw new InputError(`${store.ref.db} has no ${what}; ${tableAdvice(elsewhere, undefined)}`);
  };
  if (selection.match) return refuse('such key', selection, portable[0]);
  const checks = portable.flatMap((part) =>
    new Selector(part, store.ref.separator).tableGlobs.map(async ({ pattern, prefix, isLiteral }) => {
      if (!isLiteral && !byGlobs) return;
      if (pattern === '*') return part.keys && refuse('such key', part, part);
      // A whole key of another database is one table here, and must be split there.
      const tables = part.tables === pattern ? pattern : [pattern];
      return refuse(
        `table ${quoted(isLiteral ? prefix : pattern)}`,
        { tables: [pattern] },
        { ...part, tables },
      );
    }),
  );
  await Promise.all(checks);
}

/** For tables that have no rows. If their keys are split by the other separator, the database is the wrong one. */
export async function refuseOtherSeparator(store: Store, tables: readonly string[]): Promise<void> {
  const { db, separator } = store.ref;
  const other = otherSeparator(separator);
  if (await hasRows(store, { match: tables.map((table) => `${table}${other}*`), exclude: [`*${separator}*`] }))
    throw new InputError(
      `the keys of those tables are split by '${other}', but ${db} uses '${separator}'; check ${option('db')}`,
    );
}

/** `Ethernet0,Ethernet8` is one key that no row has, and so would pass for gone. */
export async function refuseListOfKeys(
  databases: Databases,
  store: Store,
  selection: Selection,
): Promise<void> {
  const { tableGlobs, keyGlobs } = new Selector(selection, store.ref.separator);
  const tables = tableGlobs.map(({ pattern }) => pattern);
  const namer = new Namer(databases);
  const check = async (part: 'keys' | 'match', pattern: string, way: string): Promise<void> => {
    if (!/^[^{]*,/.test(pattern)) return;
    const [isOne, isSeveral] = await Promise.all(
      [[pattern], pattern.split(',').filter(Boolean)].map(
        async (globs) =>
          globs.length > 0 && selectsAny(store, await namer.selectorOf(store, { tables, [part]: globs })),
      ),
    );
    if (isSeveral && !isOne)
      throw new InputError(`${quoted(pattern)} looks like a list of keys, but is taken as one; ${way}`);
  };
  for (const { pattern } of keyGlobs) await check('keys', pattern, 'put spaces between keys');
  for (const pattern of selection.match ?? []) await check('match', pattern, `repeat ${option('match')}`);
}
