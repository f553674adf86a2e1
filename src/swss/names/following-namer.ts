import { OBJECT_TYPE_PREFIX } from '../../model/asic.js';
import type { Change } from '../../model/change.js';
import type { DatabaseRef } from '../../model/database-ref.js';
import type { NameSource } from '../../model/names/oid-names.js';
import { NAMING_TYPES } from '../../model/names/rules.js';
import { isAsicDatabase, keyOid } from '../../model/oid.js';
import type { KeyNames, Selection, Selector } from '../../model/selector.js';
import { within } from '../../support/async.js';
import { obtain } from '../../support/collections.js';
import { orNothing } from '../../support/errors.js';
import { GlobSet } from '../../support/glob.js';
import type { Databases } from '../databases.js';
import type { Store } from '../source.js';
import { NameFeed } from './name-feed.js';
import { Namer, placesOf } from './namer.js';

/** Changes wait this long for names, and then go without. */
const NAMES_PATIENCE_MS = 3000;
/** Keys that never get a name come and go without end on a busy ASIC. */
const MAX_REMEMBERED_KEYS = 200_000;
const NAMING_OBJECTS = Object.values(NAMING_TYPES).map((naming) => `${OBJECT_TYPE_PREFIX}${naming?.type}:*`);

/** The keys with an OID that one store's selector has been asked about, and whether a name selected each. */
interface JudgedKeys {
  readonly store: Store;
  readonly keys: Map<string, boolean>;
  isWanted(key: string): boolean;
}

/** Names for a live watch. Their sources are followed too, so they stay right through a breakout or a restart. */
export class FollowingNamer extends Namer {
  readonly #relist: () => void;
  readonly #feeds = new Map<string, NameFeed>();
  readonly #judged = new Map<DatabaseRef, JudgedKeys>();
  readonly #stores = new Set<Store>();
  readonly #forgetCloser: () => void;
  #isClosed = false;
  #revising: Promise<void> | undefined;

  /** `relist` is called when the names have come to select other rows. */
  constructor(databases: Databases, relist: () => void) {
    super(databases);
    this.#relist = relist;
    this.#forgetCloser = databases.beforeClose(() => this.close());
  }

  #feedOf(source: NameSource, ref: DatabaseRef): NameFeed {
    const [db, selection] = placesOf(source, ref, NAMING_OBJECTS);
    const learn = (change: Change): void => this.namesOf({ ref: change.ref }).learn(change);
    const feed = obtain(
      this.#feeds,
      db,
      () => new NameFeed(this.databases, db, selection, learn, () => this.#revise()),
    );
    if (this.#isClosed) feed.close();
    return feed;
  }

  /** RIDTOVID changes with every object, and a DPU's server may be missing, so those two are only read. */
  protected override async fetch(store: Store, sources: readonly NameSource[]): Promise<void> {
    this.#stores.add(store);
    const kinds = new Set(sources.map((source) => (source.startsWith('SAI_') ? 'objects' : source)));
    const get = (source: NameSource): Promise<void> =>
      source === 'roles' || source === 'enis'
        ? this.read(store, placesOf(source, store.ref, []))
        : this.#feedOf(source, store.ref).listed(store.ref.host);
    await Promise.all(Array.from(kinds, get));
    this.namesOf(store).supply(kinds);
  }

  /** It waits for the likely sources, or the first listing would miss rows. */
  protected override async keyNamesOf(store: Store, _: Selection, plain: Selector): Promise<KeyNames> {
    await this.fetch(store, isAsicDatabase(store.ref) ? ['maps', 'objects', 'roles'] : ['maps']);
    const names = this.namesOf(store);
    const wanted = new GlobSet(plain.keyGlobs.map(({ pattern }) => pattern));
    const isWanted = (key: string): boolean => names.aliasesOf(key).some((alias) => wanted.matches(alias));
    const { keys } = obtain(this.#judged, store.ref, () => ({ store, keys: new Map(), isWanted }));
    return {
      aliasesOf: (key) => {
        if (!keys.has(key) && keyOid(key)) keys.set(key, isWanted(key));
        if (names.wanted.size > 0) this.#fetchWanted();
        return names.aliasesOf(key);
      },
    };
  }

  /** Lists again if the latest names select other keys than before. */
  #revise(): void {
    let differs = false;
    for (const judged of this.#judged.values()) {
      const { keys } = judged;
      const changed = [...keys].filter(([key, was]) => judged.isWanted(key) !== was);
      for (const [key, was] of changed) keys.set(key, !was);
      differs ||= changed.length > 0 || keys.size > MAX_REMEMBERED_KEYS;
      if (keys.size > MAX_REMEMBERED_KEYS) keys.clear();
    }
    if (differs) this.#relist();
    this.#fetchWanted();
  }

  #fetchWanted(): void {
    if (this.#revising || this.#isClosed) return;
    const lacking = [...this.#judged.values()].find(({ store }) => this.namesOf(store).wanted.size > 0);
    if (!lacking) return;
    this.#revising = orNothing(this.settle(lacking.store, () => {})).then(() => {
      this.#revising = undefined;
      this.#revise();
    });
  }

  /** Whether names select rows. */
  get selects(): boolean {
    return this.#judged.size > 0;
  }

  /** Resolves once every earlier change of a name has had its effect on the selection. */
  async catchUp(): Promise<void> {
    await Promise.all(Array.from(this.#feeds.values(), (feed) => feed.catchUp()));
    await this.#revising;
  }

  /** A switch may have restarted. */
  onGap(host: string | undefined): void {
    for (const store of this.#stores) if (store.ref.host === host) this.namesOf(store).withdrawRoles();
  }

  override async annotate(store: Store, changes: readonly Change[]): Promise<void> {
    if (changes.length === 0) return;
    const { host } = store.ref;
    const isNews = changes.some(({ cause }) => cause !== 'initial');
    const refresh = async (feed: NameFeed): Promise<void> => {
      await feed.listed(host);
      if (isNews) await feed.catchUp();
    };
    const naming = async (): Promise<void> => {
      await Promise.all(Array.from(this.#feeds.values(), refresh));
      await this.settle(store, (names) => changes.forEach((change) => names.annotate(change)));
    };
    await within(NAMES_PATIENCE_MS, orNothing(naming()));
  }

  close(): void {
    this.#isClosed = true;
    this.#forgetCloser();
    for (const feed of this.#feeds.values()) feed.close();
  }
}
