// database_config.json and database_global.json.
import { posix } from 'node:path';
import { BUILT_IN_CATALOG, type CatalogEntry, HOST_NAMESPACE } from '../../model/catalog.js';
import { InputError, messageOf } from '../../support/errors.js';
import { quoted } from '../../support/wording.js';
import { type Address, DEFAULT_PORT } from './address.js';

export interface LiveEntry extends CatalogEntry {
  /** The ways to its Redis instance, best first. */
  readonly addresses: readonly Address[];
}

export type LiveCatalog = readonly LiveEntry[];

/** For a machine without a database_config.json. */
export const DEFAULT_CATALOG: LiveCatalog = BUILT_IN_CATALOG.map((entry) => ({
  ...entry,
  addresses: [{ host: '127.0.0.1', port: DEFAULT_PORT }],
}));

/** A database_global.json gives the path of each namespace's own file. */
export type DatabaseConfig =
  { readonly catalog: LiveCatalog } | { readonly includes: ReadonlyMap<string, string> };

type Members = Record<string, unknown>;

function isObject(value: unknown): value is Members {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function text(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

function wholeNumber(value: unknown): number | undefined {
  return (typeof value === 'number' || typeof value === 'string') && /^\d{1,9}$/.test(String(value))
    ? Number(value)
    : undefined;
}

export function parseDatabaseConfig(bytes: Uint8Array, path: string): DatabaseConfig {
  try {
    const root: unknown = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes));
    if (isObject(root) && Array.isArray(root.INCLUDES)) return { includes: readIncludes(root.INCLUDES, path) };
    if (isObject(root) && isObject(root.DATABASES) && isObject(root.INSTANCES)) {
      return { catalog: readCatalog(root.DATABASES, root.INSTANCES) };
    }
    throw new Error('it needs DATABASES and INSTANCES, or INCLUDES');
  } catch (error) {
    throw new InputError(
      `${path} is not a valid database_config.json or database_global.json: ${messageOf(error)}`,
    );
  }
}

function readIncludes(items: readonly unknown[], path: string): Map<string, string> {
  const includes = new Map<string, string>();
  for (const item of items) {
    const include = isObject(item) && text(item.include);
    if (!include) throw new Error('an entry of INCLUDES has no "include"');
    const name = [text(item.namespace), text(item.container_name)].filter(Boolean).join('-') || HOST_NAMESPACE;
    if (includes.has(name)) throw new Error(`the namespace ${quoted(name)} is included twice`);
    includes.set(name, posix.isAbsolute(include) ? include : posix.join(posix.dirname(path), include));
  }
  return includes;
}

function readCatalog(databases: Members, instances: Members): LiveCatalog {
  const catalog = Object.entries(databases).map(([name, entry]) => {
    const id = isObject(entry) ? wholeNumber(entry.id) : undefined;
    const separator = isObject(entry) && text(entry.separator);
    if (!separator || id === undefined) throw new Error(`${quoted(name)} needs an "id" and a "separator"`);
    const instance = instances[text(entry.instance) ?? ''];
    if (!isObject(instance)) throw new Error(`the "instance" of ${quoted(name)} is not in INSTANCES`);
    return { name, id, separator, addresses: readAddresses(instance) };
  });
  if (catalog.length === 0) throw new Error('DATABASES is empty');
  return catalog;
}

function readAddresses(instance: Members): Address[] {
  const path = text(instance.unix_socket_path);
  const host = text(instance.hostname);
  const port = wholeNumber(instance.port);
  if (port !== undefined && port > 0xffff) throw new Error(`${port} is not a port`);
  return [...(path ? [{ path }] : []), ...(host && port ? [{ host, port }] : [])];
}
