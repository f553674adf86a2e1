import type { GlobalFlags } from '../../invocation/flags.js';
import type { Context } from '../../invocation/invocation.js';
import { openDatabases } from '../../invocation/opening.js';
import { splitKey } from '../../model/key.js';
import { toMap, withoutPlaceholder } from '../../model/row.js';
import { hasSecretKeys } from '../../model/secrets.js';
import { type Selection, Selector } from '../../model/selector.js';
import { escapeGlob } from '../../support/glob.js';
import type { Databases } from '../../swss/databases.js';
import type { Store } from '../../swss/source.js';

const DEADLINE_MS = 500;
const SSH_DEADLINE_MS = 2000;
const MAX_NAMES = 2000;

export type LiveQuery =
  | { readonly kind: 'databases' | 'namespaces' }
  | { readonly kind: 'tables' | 'redisKeys'; readonly prefix: string }
  | { readonly kind: 'keys'; readonly table: string; readonly prefix: string }
  | { readonly kind: 'fields'; readonly tables: string; readonly keys: readonly string[] };

/** The fields of the first rows that are selected. */
async function gatherFields(store: Store, selection: Selection, names: Set<string>): Promise<void> {
  for await (const changes of store.list(new Selector(selection, store.ref.separator), {})) {
    for (const { row = [] } of changes)
      for (const name of toMap(withoutPlaceholder(row)).keys()) names.add(name);
    if (names.size > 0) return;
  }
}

async function gatherKeys(
  store: Store,
  query: Extract<LiveQuery, { prefix: string }>,
  names: Set<string>,
): Promise<void> {
  const { separator } = store.ref;
  const globs = [`${escapeGlob(query.prefix)}*`];
  const selection =
    query.kind === 'keys'
      ? { tables: query.table, keys: globs }
      : query.kind === 'tables'
        ? { tables: globs }
        : { match: globs };
  for await (const page of store.keys(new Selector(selection, separator))) {
    for (const redisKey of page) {
      const { table, key } = splitKey(redisKey, separator);
      if (query.kind === 'tables') names.add(table);
      else if (!hasSecretKeys(table)) names.add(query.kind === 'keys' ? key : redisKey);
    }
    if (names.size >= MAX_NAMES) return;
  }
}

async function gather(query: LiveQuery, { source, scope }: Databases, names: Set<string>): Promise<void> {
  if (query.kind === 'fields' || 'prefix' in query) {
    for (const store of await source.stores(scope, () => {}))
      await (query.kind === 'fields' ? gatherFields(store, query, names) : gatherKeys(store, query, names));
  } else for (const name of await source.choices(query.kind)) names.add(name);
}

/** The names found before the deadline. A prompt must never hang, so any failure just gives fewer. */
export async function liveNames(query: LiveQuery, flags: GlobalFlags, context: Context): Promise<string[]> {
  // Standard input is the keyboard here.
  if (flags.from?.includes('-')) return [];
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
    await gather(query, await openDatabases(call, { prompts: 'never' }), names);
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
