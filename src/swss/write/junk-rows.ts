// A typo in a write makes a row that no daemon reads, and looks like a success.
import { DEFAULT_DATABASE } from '../../model/catalog.js';
import { isListName } from '../../model/fields.js';
import { joinKey, splitKey } from '../../model/key.js';
import { type Row, storedValue, toMap } from '../../model/row.js';
import { hasSecretKeys, mention } from '../../model/secrets.js';
import { Selector } from '../../model/selector.js';
import { inBackground } from '../../support/async.js';
import { groupBy } from '../../support/collections.js';
import { InputError, isFault, orNothing } from '../../support/errors.js';
import { escapeGlob } from '../../support/glob.js';
import { nearMiss } from '../../support/near-miss.js';
import { option } from '../../support/option-names.js';
import { quoted } from '../../support/wording.js';
import { findElsewhere, isDefaultDatabase, tableAdvice } from '../advice/elsewhere.js';
import { sampleKeys } from '../advice/sample.js';
import type { Databases } from '../databases.js';
import type { Store } from '../source.js';

const SAMPLED_ROWS = 20;
const WORD = /[a-z]+/gi;

/** `ethernet8` as `Ethernet8`, if that is how other keys of the table spell the word. */
function respelled(key: string, others: readonly string[]): string {
  const words = others.flatMap((other) => other.match(WORD) ?? []);
  const spellings = new Map(words.map((word) => [word.toLowerCase(), word]));
  return key.replace(WORD, (word) => spellings.get(word.toLowerCase()) ?? word);
}

/** The first few rows of a table, if `fields` may be lists there. A user who may not scan gets none. */
async function sampleRows(store: Store, table: string, fields: Row): Promise<Row[]> {
  if (store.ref.db !== DEFAULT_DATABASE || fields.length === 0) return [];
  const read = async (): Promise<Row[]> => {
    const selector = new Selector({ tables: [escapeGlob(table)], keys: ['?*'] }, store.ref.separator);
    for await (const page of store.keys(selector)) {
      if (page.length > 0)
        return Promise.all(page.slice(0, SAMPLED_ROWS).map(async (other) => (await store.get(other)) ?? []));
    }
    return [];
  };
  return (await orNothing(read())) ?? [];
}

/** A plain value where the table's rows have a list would be read as one item. */
async function findListMistake(
  table: string,
  before: Row,
  fields: Row,
  others: Promise<Row[]>,
): Promise<string | undefined> {
  const [own, given] = [toMap(before), toMap(fields)];
  const unsure = [...given.keys()].filter(
    (name) => !isListName(name) && !own.has(name) && !own.has(`${name}@`) && !given.has(`${name}@`),
  );
  if (unsure.length === 0) return undefined;
  const rows = await others;
  const isIn = (name: string): boolean => rows.some((row) => storedValue(row, name) !== undefined);
  const list = unsure.find((name) => isIn(`${name}@`) && !isIn(name));
  return list && `${quoted(list)} is a list in the other rows of ${table}, so write ${list}@=A,B`;
}

async function findMistake(
  databases: Databases,
  store: Store,
  redisKey: string,
  fields: Row,
): Promise<string | undefined> {
  const { db, separator } = store.ref;
  const { table, key } = splitKey(redisKey, separator);
  const firstStored = async (...others: string[]): Promise<string | undefined> => {
    const isStored = async (other: string): Promise<boolean> =>
      other !== key && !!(await orNothing(store.get(joinKey(table, other, separator))));
    const found = await Promise.all(others.map(isStored));
    return others.find((_, i) => found[i]);
  };
  const stored = inBackground(store.get(redisKey));
  const others = inBackground(sampleRows(store, table, fields));
  // Only the start of a large database is scanned, so the likely keys are asked for by name.
  const usualTwin = inBackground(firstStored(key.toLowerCase(), key.toUpperCase()));
  const firstOfList = inBackground(firstStored(key.split(',')[0]));
  // A user who may not scan may still write.
  const isDone = async (found: ReadonlyMap<string, unknown>): Promise<boolean> =>
    !!(await stored) || found.has(table);
  const tables = await sampleKeys(store, isDone).catch((error: unknown) => {
    if (!isFault(error, 'denied')) throw error;
  });
  const before = await stored;
  const asList = await findListMistake(table, before ?? [], fields, others);
  if (before || asList) return asList;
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

function refuse(mistake: string): never {
  throw new InputError(
    `${mistake}${mistake.endsWith('?') ? '' : ';'} ${option('force')} creates it as written`,
  );
}

/** Refuses to create a row whose key holds a wildcard or is a near miss of another, or to store a list of `fields` as a string. */
export async function refuseJunkRow(
  databases: Databases,
  store: Store,
  redisKey: string,
  fields: Row,
): Promise<void> {
  const mistake = await findMistake(databases, store, redisKey, fields);
  if (mistake) refuse(mistake);
}

/** The same for the rows that a glob has matched. They are read only if a row without the list would be a mistake. */
export async function refuseListAsString(
  store: Store,
  redisKeys: readonly string[],
  fields: Row,
): Promise<void> {
  const check = async ([table, keys]: [string, string[]]): Promise<void> => {
    const others = sampleRows(store, table, fields);
    if (!(await findListMistake(table, [], fields, others))) return;
    for (const row of await Promise.all(keys.map((redisKey) => store.get(redisKey)))) {
      const mistake = await findListMistake(table, row ?? [], fields, others);
      if (mistake) refuse(mistake);
    }
  };
  await Promise.all(
    Array.from(
      groupBy(redisKeys, (redisKey) => splitKey(redisKey, store.ref.separator).table),
      check,
    ),
  );
}

/** `servers+=x` would make the field `servers+`. */
export function refuseJunkFields(fields: Row): void {
  const name = fields.find((text, i) => i % 2 === 0 && /.[-+]@?$/.test(text));
  if (name !== undefined)
    refuse(
      `${quoted(`${name}=`)} does not edit a list, but makes the field ${quoted(name)}; give the whole list, as ${name.replace(/[-+@]+$/, '')}@=A,B`,
    );
}
