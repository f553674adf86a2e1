import { DEFAULT_DATABASE, findDatabase, HOST_NAMESPACE, unknownDatabase } from '../../model/catalog.js';
import type { Choice, Scope } from '../../model/scope.js';
import { groupBy, obtain } from '../../support/collections.js';
import { InputError, isFault, ServerError } from '../../support/errors.js';
import { option } from '../../support/option-names.js';
import type { LeftOut } from '../../swss/source.js';
import type { Prompts, SwitchOptions } from '../options.js';
import { type Address, parseServerUrl, type ServerUrl } from './address.js';
import type { LiveCatalog, LiveEntry } from './database-config.js';
import { LiveStore } from './live-store.js';
import { localMachine, type Machine } from './machine.js';
import { Namespaces } from './namespaces.js';
import { Connection } from './redis/connection.js';
import type { Instance } from './redis/instance.js';

/** Linux cuts a longer path without a word, and would connect to some other socket. */
const MAX_SOCKET_PATH = 107;

/** One switch: turns the names of databases and namespaces into databases. */
export class Switch {
  readonly host: string | undefined;
  readonly #options: SwitchOptions;
  readonly #url: ServerUrl | undefined;
  readonly #address: Address | undefined;
  readonly #machine: Machine;
  readonly #namespaces: Namespaces;
  readonly #instances = new Map<string, Instance>();
  readonly #databases = new Map<string, LiveStore>();

  private constructor(options: SwitchOptions, machine: Machine, host?: string) {
    if (options.socket !== undefined && options.url !== undefined)
      throw new InputError(`give ${option('socket')} or ${option('url')}, not both`);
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
    if (options.ssh === undefined) return new Switch(options, localMachine(options.signal));
    const { SshMachine } = await import('./ssh/ssh-machine.js');
    return new Switch(options, new SshMachine(options.ssh, { prompts, signal: options.signal }), host);
  }

  /** The database that the URL names, or CONFIG_DB. */
  get defaultDatabase(): string {
    return this.#url?.db ?? DEFAULT_DATABASE;
  }

  async catalog(namespace = HOST_NAMESPACE): Promise<LiveCatalog> {
    if (this.#address && namespace !== HOST_NAMESPACE) {
      throw new InputError(
        `the namespace ${namespace} has its own server, so it cannot go with a socket or a URL; use ${option('dbConfig')}`,
      );
    }
    const catalog = await this.#namespaces.catalog(namespace);
    if (!catalog) throw new InputError(await this.#namespaces.missingFile(namespace));
    return catalog;
  }

  async namespaces(choice: Choice, leftOut: LeftOut): Promise<readonly string[]> {
    if (choice !== 'all') return choice ?? [HOST_NAMESPACE];
    const present: string[] = [];
    const names = await this.#namespaces.names();
    const catalogs = await Promise.all(names.map((name) => this.#namespaces.catalog(name)));
    for (const [i, name] of names.entries()) {
      if (catalogs[i]) present.push(name);
      else leftOut(`${await this.#namespaces.missingFile(name)}; skipping it`);
    }
    if (present.length === 0) throw new InputError('no namespace has a database_config.json');
    return present;
  }

  /** A database with two names, or shared by namespaces, comes once. */
  async select(scope: Scope, leftOut: LeftOut): Promise<LiveStore[]> {
    const namespaces = await this.namespaces(scope.namespaces, leftOut);
    const catalogs = await Promise.all(namespaces.map((namespace) => this.catalog(namespace)));
    const names = scope.databases === 'all' ? undefined : (scope.databases ?? [this.defaultDatabase]);
    const unknown = names?.find((name) => !catalogs.some((catalog) => findDatabase(catalog, name)));
    if (unknown !== undefined) throw unknownDatabase(catalogs[0], unknown);

    const found = catalogs.flatMap((catalog, i) => {
      const entries = names?.flatMap((name) => findDatabase(catalog, name) ?? []) ?? withoutOldNames(catalog);
      return entries.map((entry) => this.#storeFor(entry, namespaces[i], catalog));
    });
    const distinct = found.filter(
      (database, i) =>
        i ===
        found.findIndex(({ instance, ref }) => instance === database.instance && ref.id === database.ref.id),
    );
    return names ? distinct : this.#existing(distinct, leftOut);
  }

  /** The list may name more databases than a server has, and servers that this model of switch lacks. */
  async #existing(databases: readonly LiveStore[], leftOut: LeftOut): Promise<LiveStore[]> {
    const existing = new Set<LiveStore>();
    const failures: [LiveStore[], ServerError][] = [];
    const groups = [...groupBy(databases, (database) => database.instance)];
    const probes = await Promise.allSettled(groups.map(([instance, group]) => this.#probe(instance, group)));
    for (const [i, probe] of probes.entries()) {
      if (probe.status === 'fulfilled') for (const database of probe.value) existing.add(database);
      else if (isFault(probe.reason, 'unreachable')) failures.push([groups[i][1], probe.reason]);
      else throw probe.reason;
    }
    if (existing.size === 0)
      throw failures[0]?.[1] ?? new ServerError('refused', 'the server has none of the listed databases');
    for (const [group, error] of failures)
      leftOut(`${error.text}; skipping ${group.map(({ ref }) => ref.db).join(', ')}`, error);
    return databases.filter((database) => existing.has(database));
  }

  /** Those of its databases that the server has. */
  async #probe(instance: Instance, databases: readonly LiveStore[]): Promise<LiveStore[]> {
    let selecting!: Promise<PromiseSettledResult<unknown>[]>;
    const connection = await Connection.open(instance, 'probe', this.#options.signal, {
      onSent(early) {
        selecting = Promise.allSettled(databases.map(({ ref }) => early.call('SELECT', ref.id)));
      },
    });
    const selects = await selecting;
    connection.close();
    return databases.filter(
      (_, i) => selects[i].status === 'fulfilled' || !isFault(selects[i].reason, 'refused'),
    );
  }

  #storeFor(entry: LiveEntry, namespace: string, catalog: LiveCatalog): LiveStore {
    const { separator } = this.#options;
    return obtain(this.#databases, `${namespace} ${entry.name}`, () => {
      const ref = {
        db: entry.name,
        id: entry.id,
        separator: separator ?? entry.separator,
        namespace: namespace === HOST_NAMESPACE ? undefined : namespace,
        host: this.host,
      };
      return new LiveStore(
        ref,
        this.#instanceAt(this.#address ? [this.#address] : entry.addresses),
        separator === undefined ? catalog : catalog.map((other) => ({ ...other, separator })),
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

  /** Closes the stores' connections until they are next needed. */
  async rest(): Promise<void> {
    await Promise.all(Array.from(this.#databases.values(), (store) => store.disconnect()));
  }

  async close(): Promise<void> {
    await Promise.all([this.#machine.close(), this.rest()]);
  }
}

/** Of two names for one database, the later is the current one. */
function withoutOldNames(catalog: LiveCatalog): LiveEntry[] {
  return [...new Map(catalog.map((entry) => [JSON.stringify([entry.id, entry.addresses]), entry])).values()];
}
