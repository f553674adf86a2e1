// A typo in a write makes a row that no daemon reads, and looks like a success.
import { splitKey } from '../model/key.js';
import { hasSecretKeys, mention } from '../model/secrets.js';
import { Selector } from '../model/selector.js';
import { inBackground } from '../support/async.js';
import { obtain } from '../support/collections.js';
import { InputError, isFault } from '../support/errors.js';
import { escapeGlob } from '../support/glob.js';
import { nearMiss } from '../support/near-miss.js';
import { option } from '../support/option-names.js';
import { quoted } from '../support/wording.js';
import type { Databases } from './databases.js';
import { findElsewhere, isDefaultDatabase, tableAdvice } from './elsewhere.js';
import type { Store } from './source.js';

/** The tables of a store and the keys of `table`, as far as it takes to find that the table exists. */
async function lookAround(
  store: Store,
  table: string,
  isNeeded: Promise<boolean>,
): Promise<Map<string, string[]>> {
  const tables = new Map<string, string[]>();
  for await (const page of store.keys(new Selector({}, store.ref.separator))) {
    if (!(await isNeeded)) break;
    for (const redisKey of page) {
      const name = splitKey(redisKey, store.ref.separator);
      const keys = obtain(tables, name.table, () => []);
      if (name.table === table) keys.push(name.key);
    }
    if (tables.has(table)) break;
  }
  return tables;
}

async function findMistake(databases: Databases, store: Store, redisKey: string): Promise<string | undefined> {
  const { db, separator } = store.ref;
  const { table, key } = splitKey(redisKey, separator);
  const isNew = inBackground(store.get(redisKey).then((row) => !row));
  // A user who may not scan may still write.
  const tables = await lookAround(store, table, isNew).catch((error: unknown) => {
    if (!isFault(error, 'denied')) throw error;
  });
  if (!(await isNew)) return undefined;
  if (/[*?]|\[.+\]/.test(table + key.replace(/\{.*\}/s, '')) || table.includes(','))
    return `${quoted(mention(redisKey, separator))} looks like a pattern, but is taken literally; ${option('glob')} changes the rows that match`;
  if (!tables) return undefined;

  const keys = tables.get(table);
  if (keys) {
    const twin = hasSecretKeys(table)
      ? undefined
      : keys.find((other) => other.toLowerCase() === key.toLowerCase());
    return twin === undefined || twin === key
      ? undefined
      : `${table} has no row ${quoted(key)}; did you mean ${quoted(twin)}?`;
  }
  const elsewhere =
    isDefaultDatabase(databases, store) &&
    (await findElsewhere(databases, store, { tables: [escapeGlob(table)] }));
  const ways = tableAdvice(elsewhere || undefined, nearMiss(table, tables.keys()));
  return ways && `${db} has no table ${quoted(table)}; ${ways}`;
}

/** Refuses to create a row whose key holds a wildcard, or whose name is a near miss of one that exists. */
export async function refuseJunkRow(databases: Databases, store: Store, redisKey: string): Promise<void> {
  const mistake = await findMistake(databases, store, redisKey);
  if (mistake)
    throw new InputError(
      `${mistake}${mistake.endsWith('?') ? '' : ';'} ${option('force')} creates it as written`,
    );
}
