import type { GlobalFlags } from '../../invocation/flags.js';
import type { Context } from '../../invocation/invocation.js';
import { openDatabases } from '../../invocation/opening.js';
import { joinKey, splitKey } from '../../model/key.js';
import { PLACEHOLDER, toMap } from '../../model/row.js';
import { hasSecretKeys } from '../../model/secrets.js';
import { Selector } from '../../model/selector.js';
import { escapeGlob } from '../../support/glob.js';
import type { Databases } from '../../swss/databases.js';

const DEADLINE_MS = 500;
const SSH_DEADLINE_MS = 2000;
const MAX_NAMES = 2000;

export type LiveQuery =
  | { readonly kind: 'databases' | 'namespaces' }
  | { readonly kind: 'tables'; readonly prefix: string }
  | { readonly kind: 'keys'; readonly table: string; readonly prefix: string }
  | { readonly kind: 'fields'; readonly table: string; readonly key: string };

async function gather(query: LiveQuery, databases: Databases, names: Set<string>): Promise<void> {
  const { source } = databases;
  if (query.kind === 'namespaces' || query.kind === 'databases') {
    for (const name of await source.choices(query.kind)) names.add(name);
  }
  if (query.kind !== 'tables' && query.kind !== 'keys' && query.kind !== 'fields') return;

  for (const store of await source.stores(databases.scope, () => {})) {
    const { separator } = store.ref;
    if (query.kind === 'fields') {
      for (const name of toMap((await store.get(joinKey(query.table, query.key, separator))) ?? []).keys())
        if (name !== PLACEHOLDER) names.add(name);
      continue;
    }
    const glob = `${escapeGlob(query.prefix)}*`;
    const selection = query.kind === 'keys' ? { tables: query.table, keys: [glob] } : { tables: [glob] };
    for await (const page of store.keys(new Selector(selection, separator))) {
      for (const { table, key } of page.map((redisKey) => splitKey(redisKey, separator))) {
        if (query.kind === 'tables') names.add(table);
        else if (!hasSecretKeys(table)) names.add(key);
      }
      if (names.size >= MAX_NAMES) return;
    }
  }
}

/** The names found before the deadline. A prompt must never hang, so any failure just gives fewer. */
export async function liveNames(query: LiveQuery, flags: GlobalFlags, context: Context): Promise<string[]> {
  const names = new Set<string>();
  const deadline = new AbortController();
  const cleanups: (() => Promise<void> | void)[] = [];
  let timer: NodeJS.Timeout | undefined;
  const lookUp = async (): Promise<void> => {
    const call = {
      ...context,
      flags,
      interrupt: deadline.signal,
      defer: (cleanup: () => Promise<void> | void) => void cleanups.push(cleanup),
    };
    await gather(query, await openDatabases(call, 'never'), names);
  };
  await Promise.race([
    lookUp().catch(() => {}),
    new Promise((resolve) => (timer = setTimeout(resolve, flags.ssh ? SSH_DEADLINE_MS : DEADLINE_MS))),
  ]);
  clearTimeout(timer);
  deadline.abort();
  for (const cleanup of cleanups) await cleanup();
  return [...names];
}
