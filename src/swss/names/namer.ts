import { ASIC_TABLE } from '../../model/asic.js';
import type { Change } from '../../model/change.js';
import type { DatabaseRef } from '../../model/database-ref.js';
import { INTERFACE_TABLE, NAME_MAPS } from '../../model/names/evidence.js';
import { type NameSource, OidNames } from '../../model/names/oid-names.js';
import { selectsByName } from '../../model/names/selecting.js';
import { asicLabel, namingDatabases, OID_START } from '../../model/oid.js';
import { type KeyNames, type Selection, Selector } from '../../model/selector.js';
import { collect, inBackground } from '../../support/async.js';
import { groupBy, obtain } from '../../support/collections.js';
import { orNothing } from '../../support/errors.js';
import type { Databases } from '../databases.js';
import { sharesServer, siblingsOf } from '../siblings.js';
import type { Store } from '../source.js';

/** The databases that hold a source of names, and its rows in each. */
export function placesOf(
  source: NameSource,
  ref: DatabaseRef,
  globs: readonly string[],
): [db: string, selection: Selection] {
  const { counters, asic } = namingDatabases(ref);
  if (source === 'maps') return [counters, { match: NAME_MAPS }];
  if (source === 'enis') return ['DPU_COUNTERS_DB', { match: NAME_MAPS }];
  if (source === 'vrfs') return ['APPL_DB', { tables: [INTERFACE_TABLE] }];
  if (source === 'roles') return [asic, { match: ['HIDDEN', 'RIDTOVID'] }];
  return [asic, { tables: [ASIC_TABLE], keys: globs }];
}

/** Finds the names of OIDs, and selects rows by them. Each source is read at most once, and only when a name needs it. */
export class Namer {
  protected readonly databases: Databases;
  readonly #names = new Map<string, OidNames>();
  readonly #reads = new Map<string, Promise<void>>();

  constructor(databases: Databases) {
    this.databases = databases;
  }

  namesOf({ ref, names }: Pick<Store, 'ref' | 'names'>): OidNames {
    return names ?? obtain(this.#names, asicLabel(ref), () => new OidNames());
  }

  protected async read(store: Store, [db, selection]: ReturnType<typeof placesOf>): Promise<void> {
    for (const other of await siblingsOf(this.databases, store, [db])) {
      // Most switches list a DPU's server that they lack, and it can take seconds to find that out.
      if (db.startsWith('DPU_') && !sharesServer(store, other)) continue;
      for await (const changes of other.list(new Selector(selection, other.ref.separator)))
        for (const change of changes) this.namesOf(store).learn(change);
    }
  }

  /** Gets the evidence of these sources. Objects that are known by their keys are read together, with no scan. */
  protected async fetch(store: Store, sources: readonly NameSource[]): Promise<void> {
    const idOf = (source: NameSource): string => `${asicLabel(store.ref)} ${source}`;
    const unread = sources.filter((source) => !this.#reads.has(idOf(source)));
    for (const group of groupBy(unread, (source) => source.includes(OID_START) || source).values()) {
      const reading = inBackground(this.read(store, placesOf(group[0], store.ref, group)));
      for (const source of group) this.#reads.set(idOf(source), reading);
    }
    await Promise.all(new Set(sources.map((source) => this.#reads.get(idOf(source)) ?? Promise.resolve())));
  }

  /** Runs `use` until the names that it asks for want no more evidence. */
  async settle<T>(store: Store, use: (names: OidNames) => T): Promise<T> {
    const names = this.namesOf(store);
    for (;;) {
      const result = use(names);
      // They stay wanted while they are read, so that another caller waits for them too.
      const sources = [...names.wanted];
      if (sources.length === 0) return result;
      try {
        await this.fetch(store, sources);
      } finally {
        names.supply(sources);
      }
    }
  }

  /** The selector of one store, with the rows that its keys select by name. */
  async selectorOf(store: Store, selection: Selection): Promise<Selector> {
    const plain = new Selector(selection, store.ref.separator);
    if (!selectsByName(store.ref, plain)) return plain;
    return new Selector(selection, store.ref.separator, await this.keyNamesOf(store, selection, plain));
  }

  protected async keyNamesOf(
    store: Store,
    selection: Selection,
    plain: Selector,
  ): Promise<KeyNames | undefined> {
    const { separator } = store.ref;
    const tables = plain.tableGlobs.map(({ pattern }) => pattern);
    const withOids = new Selector(
      { tables, exclude: selection.exclude, match: [`*:${OID_START}*`] },
      separator,
    );
    const candidates = await collect(store.keys(withOids));
    if (candidates.length === 0) return undefined;
    return this.settle(store, (names) => {
      const aliasesOf = (key: string): string[] => names.aliasesOf(key);
      const anywhere = new Selector(selection, separator, { aliasesOf });
      return { aliasesOf, redisKeys: candidates.filter((redisKey) => anywhere.matches(redisKey)) };
    });
  }

  /** Gives each change the names of its OIDs. Rows are still worth having where their names may not be read. */
  async annotate(store: Store, changes: readonly Change[]): Promise<void> {
    await orNothing(this.settle(store, (names) => changes.forEach((change) => names.annotate(change))));
  }
}
