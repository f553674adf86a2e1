// Why a selection may have matched nothing.
import { obtain } from '../../model/collections.js';
import { ServerError } from '../../model/errors.js';
import { Glob, splitList } from '../../model/glob.js';
import { parseRowNames, splitKey } from '../../model/key.js';
import { nearMiss } from '../../model/near-miss.js';
import { hasSecretKeys, mention } from '../../model/secrets.js';
import { Selector } from '../../model/selector.js';
import { quoted, shellWord } from '../../model/wording.js';
import { readType } from '../../redis/read.js';
import type { Database } from '../../swss/database.js';
import { listRowKeys } from '../../swss/listing.js';
import type { Switch } from '../../targets/switch.js';

/** A hint is not worth a walk over a huge database. */
const MAX_PAGES = 20;
const USUAL_DATABASES = ['CONFIG_DB', 'APPL_DB', 'STATE_DB'];

/** The keys in each table, from the start of a scan. */
async function sample(database: Database, selector: Selector): Promise<Map<string, string[]>> {
  const tables = new Map<string, string[]>();
  let pages = 0;
  for await (const page of listRowKeys(database, selector)) {
    for (const redisKey of page) {
      const { table, key } = splitKey(redisKey, database.separator);
      obtain(tables, table, () => []).push(key);
    }
    if (++pages === MAX_PAGES) break;
  }
  return tables;
}

async function otherTypeHint(database: Database, selector: Selector): Promise<string | undefined> {
  for (const redisKey of selector.exactKeys?.slice(0, 10) ?? []) {
    const type = await readType(await database.keyspace(), redisKey);
    if (type !== 'none' && type !== 'hash')
      return `${quoted(mention(redisKey, database.separator))} is a Redis ${type}, not a row`;
  }
  return undefined;
}

async function elsewhereHint(device: Switch, database: Database, table: string): Promise<string | undefined> {
  const catalog = await device.catalog(database.place.namespace);
  for (const { name } of catalog.filter(
    (entry) => USUAL_DATABASES.includes(entry.name) && entry.name !== database.name,
  )) {
    const other = await device.database(name, database.place.namespace);
    if (other.instance !== database.instance) continue;
    if ((await sample(other, Selector.ofTables([table], other.separator))).size > 0)
      return `${name} has it: give -d ${name}`;
  }
  return undefined;
}

async function findHint(
  device: Switch,
  database: Database,
  [first, ...rest]: readonly string[],
): Promise<string | undefined> {
  const { separator } = database;
  const wrongType = await otherTypeHint(database, Selector.parse([first, ...rest], separator));
  if (wrongType) return wrongType;
  const pasted = first.includes(separator) ? parseRowNames(first, rest, separator) : undefined;
  const keys = pasted?.map(({ key }) => key) ?? rest;
  const tables = await sample(database, Selector.parse([], separator));

  if (!pasted && keys.length > 0 && keys.every((key) => tables.has(key))) {
    return `to select several tables, join them with commas: ${shellWord([first, ...keys].join(','))}`;
  }
  for (const table of splitList(pasted?.[0].table ?? first).filter((name) => new Glob(name).isLiteral)) {
    const known = tables.get(table);
    if (known) {
      const key = hasSecretKeys(table)
        ? undefined
        : keys
            .slice(0, 10)
            .map((name) => nearMiss(name, known))
            .find(Boolean);
      if (key) return `did you mean the key ${quoted(key)}?`;
      continue;
    }
    const similar = nearMiss(table, tables.keys());
    const ways = [
      await elsewhereHint(device, database, table),
      similar && `did you mean ${quoted(similar)}?`,
    ].filter(Boolean);
    if (ways.length > 0) return `${database.name} has no table ${quoted(table)}; ${ways.join('; or ')}`;
    const otherSeparator = separator === '|' ? ':' : '|';
    if (table.includes(otherSeparator))
      return `${database.name} separates table and key with ${quoted(separator)}; check -d`;
  }
  return undefined;
}

/** A likely reason why `[TABLES [KEY...]]` matched nothing. A hint that cannot be had is simply left out. */
export async function nearMissHint(
  device: Switch,
  database: Database,
  args: readonly string[],
): Promise<string | undefined> {
  if (args.length === 0) return undefined;
  try {
    return await findHint(device, database, args);
  } catch (error) {
    if (error instanceof ServerError) return undefined;
    throw error;
  }
}
