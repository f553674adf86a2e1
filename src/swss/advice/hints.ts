// Why a selection may have matched nothing, and the command that works.
import { ASIC_TABLE, OBJECT_TYPE_PREFIX } from '../../model/asic.js';
import { otherSeparator } from '../../model/key.js';
import { hasOidKeys, keyOid, OID_START } from '../../model/oid.js';
import { hasSecretKeys } from '../../model/secrets.js';
import { type Selection, Selector } from '../../model/selector.js';
import { isKeyspaceDriven } from '../../model/staging.js';
import { InputError, orNothing } from '../../support/errors.js';
import type { Glob } from '../../support/glob.js';
import { nearMiss } from '../../support/near-miss.js';
import { option } from '../../support/option-names.js';
import { grouped, quoted, shellWord } from '../../support/wording.js';
import type { Databases } from '../databases.js';
import { Namer } from '../names/namer.js';
import { isServer, type Store } from '../source.js';
import { findElsewhere, hasRows, refuseFalseAbsence, tableAdvice } from './elsewhere.js';
import { sampleKeys } from './sample.js';

const FILE_NAME = /\.(json|jsonl|rec|gz|tgz|tar)(\.\d+)?$|^\.{0,2}\//;

/** A row that a producer has staged does not exist until its consumer takes it. */
async function stagedHint(store: Store, selector: Selector): Promise<string | undefined> {
  if (isKeyspaceDriven(store.ref)) return undefined;
  const named = selector.exactKeys?.slice(0, 100);
  const rows = named && (await Promise.all(named.map((redisKey) => store.get(`_${redisKey}`))));
  const staged =
    named?.filter((_, i) => rows?.[i]) ?? (isServer(store) ? await store.writer.stagedKeys(selector) : []);
  if (staged.length === 0) return undefined;
  const more = staged.length > 1 ? ` and ${grouped(staged.length - 1)} more are` : ' is';
  return `${quoted(staged[0])}${more} only staged: no consumer has taken ${staged.length > 1 ? 'them' : 'it'} yet`;
}

/** `redis-cli keys` users type a glob of whole keys where the table goes. */
async function wholeKeyHint(store: Store, { pattern, isLiteral }: Glob): Promise<string | undefined> {
  const match = isLiteral ? `*${pattern}*` : pattern;
  if (pattern === '*' || !(await hasRows(store, { match: [match] }))) return undefined;
  if (pattern.startsWith(OBJECT_TYPE_PREFIX) && isLiteral)
    return `SAI objects are rows of ${ASIC_TABLE}; select them with: ${ASIC_TABLE} ${shellWord(`${pattern}:*`)}`;
  return `the first argument selects tables, and none is called ${quoted(pattern)}; to search whole keys, give ${option('match', shellWord(match))}`;
}

/** A port's name is no table either. */
async function nameHint(databases: Databases, store: Store, { pattern }: Glob): Promise<string | undefined> {
  if (!hasOidKeys(store.ref)) return undefined;
  const byName = await new Namer(databases).selectorOf(store, { keys: [pattern] });
  for await (const page of store.keys(byName))
    if (page.some((redisKey) => keyOid(redisKey)))
      return `the first argument selects tables; to select by name in all of them, give: '*' ${shellWord(pattern)}`;
  return undefined;
}

/** The maps can name an object that a table has no row for. */
async function rowlessHint(
  databases: Databases,
  store: Store,
  table: string,
  name: string,
): Promise<string | undefined> {
  if (!hasOidKeys(store.ref) || name.includes(OID_START)) return undefined;
  const oids = await new Namer(databases).settle(store, (names) => names.oidsNamed(name));
  if (oids.length === 0) return undefined;
  return `${quoted(name)} is ${oids.join(' and ')}, which ${oids.length > 1 ? 'have' : 'has'} no row in ${table}`;
}

async function findHint(databases: Databases, store: Store, selection: Selection): Promise<string | undefined> {
  const { db, separator } = store.ref;
  const selector = new Selector(selection, separator);
  const staged = await stagedHint(store, selector);
  if (staged !== undefined || selection.tables === undefined) return staged;
  const tables = await sampleKeys(store);
  const keys = selector.keyGlobs.filter(({ isLiteral }) => isLiteral).map(({ prefix }) => prefix);
  if (typeof selection.tables === 'string' && keys.length > 0 && keys.every((key) => tables.has(key)))
    return `to select several tables, join them with commas: ${shellWord([selection.tables, ...keys].join(','))}`;

  for (const glob of selector.tableGlobs) {
    const table = glob.prefix;
    const known = glob.isLiteral && tables.get(table);
    if (known) {
      const rowless = keys.length === 1 && (await rowlessHint(databases, store, table, keys[0]));
      if (rowless) return rowless;
      const key = hasSecretKeys(table)
        ? undefined
        : keys
            .slice(0, 10)
            .map((name) => nearMiss(name, known))
            .find(Boolean);
      if (key) return `did you mean the key ${quoted(key)}?`;
      const type =
        table === ASIC_TABLE && keys.find((name) => name.startsWith(OBJECT_TYPE_PREFIX) && !name.includes(':'));
      if (type) return `to select every object of that type, give the key ${shellWord(`${type}:*`)}`;
      continue;
    }
    if (glob.isLiteral) {
      const elsewhere = await findElsewhere(databases, store, { tables: [glob.pattern] });
      const ways = tableAdvice(elsewhere, nearMiss(table, tables.keys()));
      if (ways) return `${db} has no table ${quoted(table)}; ${ways}`;
      if (table.includes(otherSeparator(separator)))
        return `${db} separates table and key with ${quoted(separator)}; check ${option('db')}`;
    } else if ([...tables.keys()].some((name) => glob.matches(name))) continue;
    const hint = (await nameHint(databases, store, glob)) ?? (await wholeKeyHint(store, glob));
    if (hint) return hint;
  }
  return undefined;
}

/** Refuses a file's name where a table's belongs. */
export function refuseFileName(tables: string | undefined): void {
  if (tables !== undefined && FILE_NAME.test(tables) && !/[|:]/.test(tables))
    throw new InputError(
      `${quoted(tables)} looks like a file, not a table; to read it, give ${option('from', shellWord(tables))}`,
    );
}

/** Where a miss is best explained: in a store that has the tables. */
async function likeliestStore(stores: readonly Store[], selection: Selection): Promise<Store | undefined> {
  if (stores.length < 2 || selection.tables === undefined) return stores[0];
  const hasTables = async (store: Store): Promise<boolean> => {
    const tables = new Selector(selection, store.ref.separator).tableGlobs.map(({ pattern }) => pattern);
    return hasRows(store, { tables });
  };
  const found = await Promise.all(stores.map((store) => orNothing(hasTables(store))));
  return stores.find((_, i) => found[i]) ?? stores[0];
}

export interface MissOptions {
  /** The stores that were read, if not those of the scope. */
  readonly stores?: readonly Store[];
  /** Set if "absent" would be taken for an answer. With `globs`, a table's glob is checked as its name is. */
  readonly doubtsAbsence?: 'names' | 'globs' | false;
}

/**
 * Runs after a selection has missed, and gives a likely reason. A hint that cannot be had is simply left out.
 * With `doubtsAbsence` it rejects if the rows are there, and only the selection is wrong.
 */
export async function explainMiss(
  databases: Databases,
  selection: Selection,
  options: MissOptions = {},
): Promise<string | undefined> {
  const { doubtsAbsence } = options;
  const stores = options.stores ?? (await orNothing(databases.reach()))?.stores ?? [];
  const hint = async (): Promise<string | undefined> => {
    const store =
      (selection.tables ?? selection.match) !== undefined && (await likeliestStore(stores, selection));
    return store ? orNothing(findHint(databases, store, selection)) : undefined;
  };
  // Side by side, to save round trips.
  const refusals = doubtsAbsence
    ? stores.map((store) => refuseFalseAbsence(databases, store, selection, doubtsAbsence === 'globs'))
    : [];
  const [found] = await Promise.all([hint(), ...refusals]);
  const { source } = databases;
  return [found, source.kind === 'files' && source.otherPart].filter(Boolean).join('; ') || undefined;
}
