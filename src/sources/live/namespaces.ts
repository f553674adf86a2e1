import { posix } from 'node:path';
import { HOST_NAMESPACE } from '../../model/catalog.js';
import { obtain } from '../../support/collections.js';
import { InputError } from '../../support/errors.js';
import { option } from '../../support/option-names.js';
import { quoted } from '../../support/wording.js';
import type { Address } from './address.js';
import {
  type DatabaseConfig,
  DEFAULT_CATALOG,
  type LiveCatalog,
  parseDatabaseConfig,
} from './database-config.js';
import type { Machine } from './machine.js';

const SWITCH_CONFIG = '/var/run/redis/sonic-db/database_config.json';

/** The namespaces of one switch and the databases in each. A file is read only when it is needed. */
export class Namespaces {
  readonly #machine: Machine;
  readonly #given: string | undefined;
  readonly #files = new Map<string, Promise<DatabaseConfig | undefined>>();

  constructor(machine: Machine, given: string | undefined) {
    this.#machine = machine;
    this.#given = given;
  }

  /** A failure is not remembered, since the switch may come back. */
  #read(path: string): Promise<DatabaseConfig | undefined> {
    return obtain(this.#files, path, () =>
      this.#load(path).catch((error: unknown) => {
        this.#files.delete(path);
        throw error;
      }),
    );
  }

  async #load(path: string): Promise<DatabaseConfig | undefined> {
    const bytes = await this.#machine.readFile(path);
    if (!bytes && path === this.#given)
      throw new InputError(`${option('dbConfig')}: there is no file ${quoted(path)}`);
    return bytes && parseDatabaseConfig(bytes, path);
  }

  async #includes(): Promise<ReadonlyMap<string, string>> {
    const path = this.#given ?? SWITCH_CONFIG;
    const first = await this.#read(path);
    const global =
      first && 'includes' in first
        ? first
        : await this.#read(posix.join(posix.dirname(path), 'database_global.json'));
    return global && 'includes' in global ? global.includes : new Map();
  }

  async names(): Promise<string[]> {
    const first = await this.#read(this.#given ?? SWITCH_CONFIG);
    const included = (await this.#includes()).keys();
    return [...new Set(first && 'includes' in first ? included : [HOST_NAMESPACE, ...included])];
  }

  /** Undefined for a namespace that is listed but has no file, as when a DPU is not fitted. */
  async catalog(namespace: string): Promise<LiveCatalog | undefined> {
    const first = await this.#read(this.#given ?? SWITCH_CONFIG);
    if (namespace === HOST_NAMESPACE && !(first && 'includes' in first))
      return first?.catalog ?? DEFAULT_CATALOG;
    const path = (await this.#includes()).get(namespace);
    if (path === undefined) {
      throw new InputError(
        `unknown namespace ${quoted(namespace)}; the known ones are ${(await this.names()).join(', ')}`,
      );
    }
    const config = await this.#read(path);
    if (config && 'includes' in config)
      throw new InputError(`${path} is included, but is not a database_config.json`);
    return config && (namespace === HOST_NAMESPACE ? config.catalog : this.#withoutHostPorts(config.catalog));
  }

  async missingFile(namespace: string): Promise<string> {
    return `the namespace ${namespace} is listed, but its file ${(await this.#includes()).get(namespace)} is missing`;
  }

  /** A namespace has its own loopback. From outside it, the same port would reach the host's Redis. */
  async #withoutHostPorts(catalog: LiveCatalog): Promise<LiveCatalog> {
    const host = (await this.names()).includes(HOST_NAMESPACE) ? await this.catalog(HOST_NAMESPACE) : undefined;
    const taken = new Set((host ?? DEFAULT_CATALOG).flatMap(({ addresses }) => addresses.map(loopbackPort)));
    const isOwn = (address: Address): boolean =>
      loopbackPort(address) === undefined || !taken.has(loopbackPort(address));
    return catalog.map((entry) => ({ ...entry, addresses: entry.addresses.filter(isOwn) }));
  }
}

function loopbackPort(address: Address): number | undefined {
  return 'host' in address && /^(127\.|localhost$|::1$)/.test(address.host) ? address.port : undefined;
}
