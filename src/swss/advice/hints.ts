// Why a selection may have matched nothing, and the command that works.
import { ASIC_TABLE, OBJECT_TYPE_PREFIX } from '../../model/asic.js';
import { otherSeparator, splitKey } from '../../model/key.js';
import { hasOidKeys, keyOid } from '../../model/oid.js';
import { hasSecretKeys } from '../../model/secrets.js';
import { type Selection, Selector } from '../../model/selector.js';
import { isKeyspaceDriven } from '../../model/staging.js';
import { obtain } from '../../support/collections.js';
import { InputError } from '../../support/errors.js';
import type { Glob } from '../../support/glob.js';
import { nearMiss } from '../../support/near-miss.js';
import { option } from '../../support/option-names.js';
import { grouped, quoted, shellWord } from '../../support/wording.js';
import type { Databases } from '../databases.js';
import { NameLookUp } from '../names/look-up.js';
import { orNothing } from '../siblings.js';
import type { Store } from '../source.js';
import { findElsewhere, hasRows, tableAdvice } from './elsewhere.js';

/** A hint is not worth a walk over a huge database. */
const MAX_PAGES = 20;
const FILE_NAME = /\.(json|jsonl|rec|gz|tgz|tar)(\.\d+)?$|^\.{0,2}\//;

/** The keys in each table, from the start of a scan. */
async function sample(store: Store): Promise<Map<string, string[]>> {
  const tables = new Map<string, string[]>();
  let pages = 0;
  for await (const page of store.keys(new Selector({}, store.ref.separator))) {
    for (const redisKey of page) {
      const { table, key } = splitKey(redisKey, store.ref.separator);
      obtain(tables, table, () => []).push(key);
    }
    if (++pages === MAX_PAGES) break;
  }
  return tables;
}

/** A row that a producer has staged does not exist until its consumer takes it. */
async function stagedHint(store: Store, selector: Selector): Promise<string | undefined> {
  if (isKeyspaceDriven(store.ref)) return undefined;
  const named = selector.exactKeys?.slice(0, 100);
  const rows = named && (await Promise.all(named.map((redisKey) => store.get(`_${redisKey}`))));
  const staged = named?.filter((_, i) => rows?.[i]) ?? (await store.writer?.stagedKeys(selector)) ?? [];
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
  const byName = await new NameLookUp(databases).selectorOf(store, { keys: [pattern] });
  for await (const page of store.keys(byName))
    if (page.some((redisKey) => keyOid(redisKey)))
      return `the first argument selects tables; to select by name in all of them, give: '*' ${shellWord(pattern)}`;
  return undefined;
}

async function findHint(databases: Databases, store: Store, selection: Selection): Promise<string | undefined> {
  const { db, separator } = store.ref;
  const selector = new Selector(selection, separator);
  const staged = await stagedHint(store, selector);
  if (staged !== undefined || selection.tables === undefined) return staged;
  const tables = await sample(store);
  const keys = selector.keyGlobs.filter(({ isLiteral }) => isLiteral).map(({ prefix }) => prefix);
  if (typeof selection.tables === 'string' && keys.length > 0 && keys.every((key) => tables.has(key)))
    return `to select several tables, join them with commas: ${shellWord([selection.tables, ...keys].join(','))}`;

  for (const glob of selector.tableGlobs) {
    const table = glob.prefix;
    const known = glob.isLiteral && tables.get(table);
    if (known) {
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
export async function likeliestStore(
  stores: readonly Store[],
  selection: Selection,
): Promise<Store | undefined> {
  if (stores.length < 2 || selection.tables === undefined) return stores[0];
  const hasTables = async (store: Store): Promise<boolean> => {
    const tables = new Selector(selection, store.ref.separator).tableGlobs.map(({ pattern }) => pattern);
    return hasRows(store, { tables });
  };
  const found = await Promise.all(stores.map((store) => orNothing(hasTables(store))));
  return stores.find((_, i) => found[i]) ?? stores[0];
}

/** A likely reason why a selection missed. A hint that cannot be had is simply left out. */
export async function explainMiss(
  databases: Databases,
  store: Store,
  selection: Selection,
): Promise<string | undefined> {
  return (selection.tables ?? selection.match) === undefined
    ? undefined
    : orNothing(findHint(databases, store, selection));
}
