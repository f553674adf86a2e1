// A typo in a write makes a row that no daemon reads, and looks like a success.
import { joinKey, splitKey } from '../../model/key.js';
import { hasSecretKeys, mention } from '../../model/secrets.js';
import { Selector } from '../../model/selector.js';
import { inBackground } from '../../support/async.js';
import { obtain } from '../../support/collections.js';
import { InputError, isFault } from '../../support/errors.js';
import { escapeGlob } from '../../support/glob.js';
import { nearMiss } from '../../support/near-miss.js';
import { option } from '../../support/option-names.js';
import { quoted } from '../../support/wording.js';
import { findElsewhere, isDefaultDatabase, tableAdvice } from '../advice/elsewhere.js';
import type { Databases } from '../databases.js';
import { orNothing } from '../siblings.js';
import type { Store } from '../source.js';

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

const WORD = /[a-z]+/gi;

/** `ethernet8` as `Ethernet8`, if that is how other keys of the table spell the word. */
function respelled(key: string, others: readonly string[]): string {
  const words = others.flatMap((other) => other.match(WORD) ?? []);
  const spellings = new Map(words.map((word) => [word.toLowerCase(), word]));
  return key.replace(WORD, (word) => spellings.get(word.toLowerCase()) ?? word);
}

async function findMistake(databases: Databases, store: Store, redisKey: string): Promise<string | undefined> {
  const { db, separator } = store.ref;
  const { table, key } = splitKey(redisKey, separator);
  const firstStored = async (...others: string[]): Promise<string | undefined> => {
    const isStored = async (other: string): Promise<boolean> =>
      other !== key && !!(await orNothing(store.get(joinKey(table, other, separator))));
    const stored = await Promise.all(others.map(isStored));
    return others.find((_, i) => stored[i]);
  };
  const isNew = inBackground(store.get(redisKey).then((row) => !row));
  // Only the start of a large database is scanned, so the likely keys are asked for by name.
  const usualTwin = inBackground(firstStored(key.toLowerCase(), key.toUpperCase()));
  const firstOfList = inBackground(firstStored(key.split(',')[0]));
  // A user who may not scan may still write.
  const tables = await lookAround(store, table, isNew).catch((error: unknown) => {
    if (!isFault(error, 'denied')) throw error;
  });
  if (!(await isNew)) return undefined;
  const shown = quoted(mention(redisKey, separator));
  if (/[*?]|\[.+\]/.test(table + key.replace(/\{.*\}/s, '')) || table.includes(','))
    return `${shown} looks like a pattern, but is taken literally; ${option('glob')} changes the rows that match`;
  if (await firstOfList) return `${shown} looks like a list of keys, but is taken as one`;
  if (!tables) return undefined;

  const keys = tables.get(table);
  if (keys && key === '') return `the key is empty, but the other rows of ${table} have one`;
  if (keys && hasSecretKeys(table)) return undefined;
  if (keys) {
    const twin =
      keys.find((other) => other !== key && other.toLowerCase() === key.toLowerCase()) ??
      (await usualTwin) ??
      (await firstStored(respelled(key, keys)));
    return twin && `${table} has no row ${quoted(key)}; did you mean ${quoted(twin)}?`;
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
