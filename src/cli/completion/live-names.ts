import type { Context } from '../../commands/shared/context.js';
import type { GlobalOptions } from '../../commands/shared/options.js';
import { Targets } from '../../commands/shared/targets.js';
import { escapeGlob } from '../../model/glob.js';
import { joinKey, splitKey } from '../../model/key.js';
import { PLACEHOLDER } from '../../model/row.js';
import { hasSecretKeys } from '../../model/secrets.js';
import { Selector } from '../../model/selector.js';
import { readRows, rowOf } from '../../redis/read.js';
import { listRowKeys } from '../../swss/listing.js';
import type { Switch } from '../../targets/switch.js';

const DEADLINE_MS = 500;
const SSH_DEADLINE_MS = 2000;
const MAX_NAMES = 2000;

export type LiveQuery =
  | { readonly kind: 'databases' | 'namespaces' }
  | { readonly kind: 'tables'; readonly prefix: string }
  | { readonly kind: 'keys'; readonly table: string; readonly prefix: string }
  | { readonly kind: 'fields'; readonly table: string; readonly key: string };

async function gather(
  query: LiveQuery,
  device: Switch,
  options: GlobalOptions,
  names: Set<string>,
): Promise<void> {
  if (query.kind === 'namespaces') {
    for (const name of await device.namespaces('all', () => {})) names.add(name);
  } else if (query.kind === 'databases') {
    for (const { name } of await device.catalog()) names.add(name);
  }
  if (query.kind !== 'tables' && query.kind !== 'keys' && query.kind !== 'fields') return;

  for (const database of await device.select(options.db, options.namespace, () => {})) {
    const { separator } = database;
    if (query.kind === 'fields') {
      const [reading] = await readRows(await database.keyspace(), [joinKey(query.table, query.key, separator)]);
      for (const [i, name] of (rowOf(reading) ?? []).entries())
        if (i % 2 === 0 && name !== PLACEHOLDER) names.add(name);
      continue;
    }
    const glob = `${escapeGlob(query.prefix)}*`;
    const selector =
      query.kind === 'keys'
        ? Selector.parse([query.table, glob], separator)
        : Selector.of([glob], [], separator);
    for await (const page of listRowKeys(database, selector)) {
      for (const { table, key } of page.map((redisKey) => splitKey(redisKey, separator))) {
        if (query.kind === 'tables') names.add(table);
        else if (!hasSecretKeys(table)) names.add(key);
      }
      if (names.size >= MAX_NAMES) return;
    }
  }
}

/** The names found before the deadline. A prompt must never hang, so any failure just gives fewer. */
export async function liveNames(query: LiveQuery, options: GlobalOptions, context: Context): Promise<string[]> {
  const names = new Set<string>();
  const deadline = new AbortController();
  const cleanups: (() => Promise<void> | void)[] = [];
  let timer: NodeJS.Timeout | undefined;
  const lookUp = async (): Promise<void> => {
    const call = {
      ...context,
      options,
      signal: deadline.signal,
      defer: (cleanup: () => Promise<void> | void) => void cleanups.push(cleanup),
    };
    await gather(query, (await Targets.open(call, 'never')).switches[0], options, names);
  };
  await Promise.race([
    lookUp().catch(() => {}),
    new Promise((resolve) => (timer = setTimeout(resolve, options.ssh ? SSH_DEADLINE_MS : DEADLINE_MS))),
  ]);
  clearTimeout(timer);
  deadline.abort();
  for (const cleanup of cleanups) await cleanup();
  return [...names];
}
