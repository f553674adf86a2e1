// Names for a listing. Each source of names is read at most once, and only when an OID needs it.
import { ASIC_TABLE } from '../../model/asic.js';
import type { Change } from '../../model/change.js';
import { splitKey } from '../../model/key.js';
import { HOST_INTERFACE, isPortOid, NAME_MAPS, namingKeyOf, OidNames } from '../../model/oid-names.js';
import { keyOid, namingDatabases, OID_START } from '../../model/oid.js';
import { type Selection, Selector } from '../../model/selector.js';
import { obtain } from '../../support/collections.js';
import type { Databases } from '../databases.js';
import { orNothing, siblingsOf } from '../siblings.js';
import type { Store } from '../source.js';
import { asicLabel, selectsByName } from './per-asic.js';

/** The names of one ASIC. */
class AsicLookUp {
  readonly names = new OidNames();
  readonly #databases: Databases;
  readonly #store: Store;
  readonly #reads = new Map<string, Promise<void>>();

  constructor(databases: Databases, store: Store) {
    this.#databases = databases;
    this.#store = store;
  }

  async #read(db: string, selection: Selection): Promise<void> {
    for (const store of await siblingsOf(this.#databases, this.#store, [db])) {
      for await (const changes of (store.naming ?? store).list(new Selector(selection, store.ref.separator)))
        for (const change of changes) this.names.learn(change);
    }
  }

  #unnamed(oids: Iterable<string>): string[] {
    return [...oids].filter((oid) => this.names.nameOf(oid) === undefined);
  }

  /** An OID tells its object's key, so this needs no scan. */
  async #readObjects(oids: readonly string[]): Promise<void> {
    const keys = oids.flatMap((oid) => namingKeyOf(oid) ?? []);
    const unread = keys.filter((key) => !this.#reads.has(key));
    if (unread.length > 0) {
      const reading = this.#read(namingDatabases(this.#store.ref).asic, { tables: [ASIC_TABLE], keys: unread });
      for (const key of unread) this.#reads.set(key, reading);
    }
    for (const reading of new Set(keys.map((key) => this.#reads.get(key)))) await reading;
  }

  /** Learns whatever there is to know about these OIDs. */
  async cover(oids: Iterable<string>): Promise<void> {
    const { counters, asic } = namingDatabases(this.#store.ref);
    await obtain(this.#reads, counters, () => this.#read(counters, { match: NAME_MAPS }));
    const unmapped = this.#unnamed(oids);
    await this.#readObjects(unmapped);
    const links = this.#unnamed(unmapped.flatMap((oid) => this.names.linkOf(oid) ?? []));
    await this.#readObjects(links);
    if ([...unmapped, ...links].some(isPortOid))
      await obtain(this.#reads, asic, () =>
        this.#read(asic, { tables: [ASIC_TABLE], keys: [`${HOST_INTERFACE}*`] }),
      );
  }
}

/** Selects rows by name as well as by key, and finds the names of their OIDs. */
export class NameLookUp {
  readonly #databases: Databases;
  readonly #asics = new Map<string, AsicLookUp>();

  constructor(databases: Databases) {
    this.#databases = databases;
  }

  #asicOf(store: Store): AsicLookUp {
    return obtain(this.#asics, asicLabel(store.ref), () => new AsicLookUp(this.#databases, store));
  }

  /** The selector of one store, with the rows that its keys select by name. */
  async selectorOf(store: Store, selection: Selection): Promise<Selector> {
    const { separator } = store.ref;
    const plain = new Selector(selection, separator);
    if (!selectsByName(store.ref, plain)) return plain;
    const tables = plain.tableGlobs.map(({ pattern }) => pattern);
    const withOids = new Selector(
      { tables, exclude: selection.exclude, match: [`*:${OID_START}*`] },
      separator,
    );
    const candidates: [redisKey: string, oid: string][] = [];
    for await (const page of store.keys(withOids)) {
      for (const redisKey of page) {
        const oid = keyOid(splitKey(redisKey, separator).key);
        if (oid) candidates.push([redisKey, oid]);
      }
    }
    if (candidates.length === 0) return plain;
    const { names } = this.#asicOf(store);
    await this.#asicOf(store).cover(new Set(candidates.map(([, oid]) => oid)));
    const aliasesOf = (key: string): string[] => names.aliasesOf(key);
    const anywhere = new Selector(selection, separator, { aliasesOf });
    const redisKeys = candidates.map(([redisKey]) => redisKey).filter((redisKey) => anywhere.matches(redisKey));
    return new Selector(selection, separator, { aliasesOf, redisKeys });
  }

  async *named(store: Store, batches: AsyncIterable<readonly Change[]>): AsyncGenerator<readonly Change[]> {
    const asic = this.#asicOf(store);
    const tried = new Set<string>();
    for await (const changes of batches) {
      const unnamed = new Set<string>();
      for (const change of changes) asic.names.annotate(change, unnamed);
      const untried = [...unnamed].filter((oid) => !tried.has(oid));
      if (untried.length > 0) {
        // Rows are still worth having where their names may not be read.
        await orNothing(asic.cover(untried));
        for (const oid of untried) tried.add(oid);
        for (const change of changes) asic.names.annotate(change);
      }
      yield changes;
    }
  }
}
