import { type Address, parseServerUrl, type ServerUrl } from '../model/address.js';
import {
  type Catalog,
  type CatalogEntry,
  DEFAULT_DATABASE,
  findDatabase,
  HOST_NAMESPACE,
  unknownDatabase,
} from '../model/catalog.js';
import { groupBy, obtain } from '../model/collections.js';
import { InputError, isFault, ServerError } from '../model/errors.js';
import { splitList } from '../model/glob.js';
import { Connection } from '../redis/connection.js';
import type { Instance, TlsMaterial } from '../redis/instance.js';
import { Database } from '../swss/database.js';
import { localMachine, type Machine } from './machine.js';
import { Namespaces } from './namespaces.js';
import type { Prompts } from './ssh/ssh-machine.js';

/** Linux cuts a longer path without a word, and would connect to some other socket. */
const MAX_SOCKET_PATH = 107;

export interface SwitchOptions {
  /** A Unix socket. */
  readonly socket?: string;
  /** `redis://`, `rediss://` or `unix://`. */
  readonly url?: string;
  /** A database_config.json or database_global.json. By default the switch's own, if there is one. */
  readonly dbConfig?: string;
  /** `[USER@]HOST`. Addresses and `dbConfig` are then as seen from that host. */
  readonly ssh?: string;
  /** Overrides the database's separator. */
  readonly separator?: string;
  /** An ACL user, unless the URL names one. */
  readonly user?: string;
  /** Used unless the URL holds one. */
  readonly password?: string;
  /** The contents of PEM files, for `rediss://`. */
  readonly tls?: TlsMaterial;
  /** Gives up connecting. */
  readonly signal?: AbortSignal;
}

/** @internal Hears of what `all` had to leave out. `error` is set when that may hide rows. */
export type LeftOut = (message: string, error?: ServerError) => void;

/** @internal One switch: turns the names of databases and namespaces into databases. */
export class Switch {
  readonly host: string | undefined;
  readonly #options: SwitchOptions;
  readonly #url: ServerUrl | undefined;
  readonly #address: Address | undefined;
  readonly #machine: Machine;
  readonly #namespaces: Namespaces;
  readonly #instances = new Map<string, Instance>();
  readonly #databases = new Map<string, Database>();

  private constructor(options: SwitchOptions, machine: Machine, host?: string) {
    if (options.socket !== undefined && options.url !== undefined)
      throw new InputError('give --socket or --url, not both');
    if (options.socket === '') throw new InputError('the socket path is empty');
    this.host = host;
    this.#options = options;
    this.#url = options.url === undefined ? undefined : parseServerUrl(options.url);
    this.#address = options.socket === undefined ? this.#url?.address : { path: options.socket };
    if (this.#address && 'path' in this.#address && Buffer.byteLength(this.#address.path) > MAX_SOCKET_PATH) {
      throw new InputError(
        `a socket path can have at most ${MAX_SOCKET_PATH} bytes; use a relative path or a link`,
      );
    }
    if (options.tls && !(this.#address && 'host' in this.#address && this.#address.tls)) {
      throw new InputError('the TLS options need a rediss:// URL');
    }
    this.#machine = machine;
    this.#namespaces = new Namespaces(machine, options.dbConfig);
  }

  /** Touches nothing yet. `host` is the name that tuples will carry. */
  static async create(
    options: SwitchOptions,
    prompts: Prompts = 'allowed',
    host = options.ssh,
  ): Promise<Switch> {
    if (options.ssh === undefined) return new Switch(options, localMachine);
    const { SshMachine } = await import('./ssh/ssh-machine.js');
    return new Switch(options, new SshMachine(options.ssh, { prompts, signal: options.signal }), host);
  }

  /** The database that the URL names, or CONFIG_DB. */
  get defaultDatabase(): string {
    return this.#url?.db ?? DEFAULT_DATABASE;
  }

  async catalog(namespace = HOST_NAMESPACE): Promise<Catalog> {
    if (this.#address && namespace !== HOST_NAMESPACE) {
      throw new InputError(
        `the namespace ${namespace} has its own server, so it cannot go with --socket, --url or SWSSCTL_URL; use --db-config`,
      );
    }
    const catalog = await this.#namespaces.catalog(namespace);
    if (!catalog) throw new InputError(await this.#namespaces.missingFile(namespace));
    return catalog;
  }

  async database(name = this.defaultDatabase, namespace = HOST_NAMESPACE): Promise<Database> {
    const catalog = await this.catalog(namespace);
    const entry = findDatabase(catalog, name);
    if (!entry) throw unknownDatabase(catalog, name);
    return this.#databaseFor(entry, namespace);
  }

  /** From a comma list or `all`. */
  async namespaces(list: string | undefined, leftOut: LeftOut): Promise<string[]> {
    if (list?.toLowerCase() !== 'all') return [...new Set(splitList(list ?? HOST_NAMESPACE))];
    const present: string[] = [];
    for (const name of await this.#namespaces.names()) {
      if (await this.#namespaces.catalog(name)) present.push(name);
      else leftOut(`${await this.#namespaces.missingFile(name)}; skipping it`);
    }
    if (present.length === 0) throw new InputError('no namespace has a database_config.json');
    return present;
  }

  /** From comma lists or `all`. A database with two names, or shared by namespaces, comes once. */
  async select(
    databaseList: string | undefined,
    namespaceList: string | undefined,
    leftOut: LeftOut,
  ): Promise<Database[]> {
    const all = databaseList?.toLowerCase() === 'all';
    const namespaces = await this.namespaces(namespaceList, leftOut);
    const catalogs = await Promise.all(namespaces.map((namespace) => this.catalog(namespace)));
    const names = all ? undefined : splitList(databaseList ?? this.defaultDatabase);
    const unknown = names?.find((name) => !catalogs.some((catalog) => findDatabase(catalog, name)));
    if (unknown !== undefined) throw unknownDatabase(catalogs[0], unknown);

    const found = catalogs.flatMap((catalog, i) => {
      const entries = names?.flatMap((name) => findDatabase(catalog, name) ?? []) ?? withoutOldNames(catalog);
      return entries.map((entry) => this.#databaseFor(entry, namespaces[i]));
    });
    const distinct = found.filter(
      (database, i) =>
        i === found.findIndex(({ instance, id }) => instance === database.instance && id === database.id),
    );
    return all ? this.#existing(distinct, leftOut) : distinct;
  }

  /** The list may name more databases than a server has, and servers that this model of switch lacks. */
  async #existing(databases: readonly Database[], leftOut: LeftOut): Promise<Database[]> {
    const existing = new Set<Database>();
    const failures: [Database[], ServerError][] = [];
    for (const [instance, group] of groupBy(databases, (database) => database.instance)) {
      try {
        const connection = await Connection.open(instance, 'probe', this.#options.signal);
        const probes = await Promise.allSettled(group.map(({ id }) => connection.call('SELECT', id)));
        connection.close();
        for (const [i, probe] of probes.entries()) {
          if (probe.status === 'fulfilled' || !isFault(probe.reason, 'refused')) existing.add(group[i]);
        }
      } catch (error) {
        if (!isFault(error, 'unreachable')) throw error;
        failures.push([group, error]);
      }
    }
    if (existing.size === 0)
      throw failures[0]?.[1] ?? new ServerError('refused', 'the server has none of the listed databases');
    for (const [group, error] of failures)
      leftOut(`${error.message}; skipping ${group.map(({ name }) => name).join(', ')}`, error);
    return databases.filter((database) => existing.has(database));
  }

  #databaseFor(entry: CatalogEntry, namespace: string): Database {
    return obtain(this.#databases, `${namespace} ${entry.name}`, () => {
      const place = {
        db: entry.name,
        id: entry.id,
        separator: this.#options.separator ?? entry.separator,
        namespace: namespace === HOST_NAMESPACE ? undefined : namespace,
        host: this.host,
      };
      return new Database(
        place,
        this.#instanceAt(this.#address ? [this.#address] : entry.addresses),
        this.#options.signal,
      );
    });
  }

  #instanceAt(addresses: readonly Address[]): Instance {
    return obtain(this.#instances, JSON.stringify(addresses), () => ({
      routes: addresses.map((address) => this.#machine.route(address)),
      user: this.#url?.user ?? this.#options.user,
      password: this.#url?.password ?? this.#options.password,
      tls: this.#options.tls,
    }));
  }

  /** The databases that have been asked for so far. */
  get databases(): Database[] {
    return [...this.#databases.values()];
  }

  /** Closes the tunnel only. */
  disconnect(): Promise<void> {
    return this.#machine.close();
  }

  async close(): Promise<void> {
    await Promise.all([this.disconnect(), ...this.databases.map((database) => database.close())]);
  }
}

/** Of two names for one database, the later is the current one. */
function withoutOldNames(catalog: Catalog): CatalogEntry[] {
  return [...new Map(catalog.map((entry) => [JSON.stringify([entry.id, entry.addresses]), entry])).values()];
}
