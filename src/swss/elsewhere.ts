// Most empty answers come from looking in CONFIG_DB for a table of another database.
import { DEFAULT_DATABASE } from '../model/catalog.js';
import { type Selection, Selector } from '../model/selector.js';
import { InputError, SwssError } from '../support/errors.js';
import { option } from '../support/option-names.js';
import { quoted } from '../support/wording.js';
import type { Databases } from './databases.js';
import type { Store } from './source.js';

const USUAL_DATABASES = ['CONFIG_DB', 'APPL_DB', 'STATE_DB', 'COUNTERS_DB', 'ASIC_DB'];

/** Whether the store is CONFIG_DB only because no database was named. */
export function isDefaultDatabase({ scope }: Databases, { ref }: Store): boolean {
  return scope.databases === undefined && ref.db === DEFAULT_DATABASE;
}

export async function hasRows(store: Store, selection: Selection): Promise<boolean> {
  const selector = new Selector(selection, store.ref.separator);
  const named = selector.exactKeys;
  if (named) return (await Promise.all(named.map((redisKey) => store.get(redisKey)))).some(Boolean);
  for await (const page of store.keys(selector)) if (page.length > 0) return true;
  return false;
}

/** Other databases of the store's switch and namespace. One that the switch lacks is left out. */
export async function siblingsOf(
  { source }: Databases,
  { ref }: Store,
  names: readonly string[],
): Promise<Store[]> {
  const found = await Promise.all(
    names.map((name) =>
      orNothing(
        source.stores({ databases: [name], namespaces: ref.namespace ? [ref.namespace] : undefined }, () => {}),
      ),
    ),
  );
  return found.flatMap(
    (stores) =>
      stores?.filter((other) => other.ref.host === ref.host && other.ref.namespace === ref.namespace) ?? [],
  );
}

/** What cannot be looked up gives no advice, and no error. */
export async function orNothing<T>(lookUp: Promise<T>): Promise<T | undefined> {
  try {
    return await lookUp;
  } catch (error) {
    if (error instanceof SwssError) return undefined;
    throw error;
  }
}

/** The name of another of the usual databases that has selected rows. */
export async function findElsewhere(
  databases: Databases,
  store: Store,
  selection: Selection,
): Promise<string | undefined> {
  const others = await siblingsOf(
    databases,
    store,
    USUAL_DATABASES.filter((name) => name !== store.ref.db),
  );
  const found = await Promise.all(others.map((other) => orNothing(hasRows(other, selection))));
  return others.find((_, i) => found[i])?.ref.db;
}

export function tableAdvice(elsewhere: string | undefined, similar: string | undefined): string | undefined {
  const ways = [
    elsewhere && `${elsewhere} has it: give ${option('db', elsewhere)}`,
    similar && `did you mean ${quoted(similar)}?`,
  ];
  return ways.filter(Boolean).join('; or ') || undefined;
}

/**
 * For a selection that found nothing. If no database was named, CONFIG_DB lacks the tables, and another
 * database has the rows, then "absent" would be a false answer.
 */
export async function refuseWrongDatabase(
  databases: Databases,
  store: Store,
  selection: Selection,
): Promise<void> {
  if (!isDefaultDatabase(databases, store)) return;
  const selector = new Selector(selection, store.ref.separator);
  const tables = selector.tableGlobs.filter(({ isLiteral }) => isLiteral);
  if (tables.length === 0 && !selection.match) return;
  const own = selection.match ? selection : { tables: tables.map(({ pattern }) => pattern) };
  if (await hasRows(store, own)) return;
  const elsewhere = await findElsewhere(databases, store, selector.portable);
  if (!elsewhere) return;
  const what = selection.match
    ? 'such key'
    : `table ${tables.map(({ prefix }) => quoted(prefix)).join(' or ')}`;
  throw new InputError(`${store.ref.db} has no ${what}; ${tableAdvice(elsewhere, undefined)}`);
}
