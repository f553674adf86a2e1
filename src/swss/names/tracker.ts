// Names for a live watch. Their sources are followed too, so they stay right through a breakout or a restart.
import { ASIC_TABLE } from '../../model/asic.js';
import { type Change, isMarker, type StreamItem } from '../../model/change.js';
import type { DatabaseRef } from '../../model/database-ref.js';
import { isPortOid, NAME_MAPS, NAMING_OBJECTS, namingKeyOf, OidNames } from '../../model/oid-names.js';
import { hasOids, keyOid, namingDatabases } from '../../model/oid.js';
import { type KeyNames, type Selection, Selector } from '../../model/selector.js';
import { within } from '../../support/async.js';
import { groupBy, obtain } from '../../support/collections.js';
import { GlobSet } from '../../support/glob.js';
import type { Databases } from '../databases.js';
import { orNothing } from '../siblings.js';
import type { Store } from '../source.js';
import { NameFeed } from './name-feed.js';
import { asicLabel, selectsByName } from './per-asic.js';

/** Changes wait this long for names, and then go without. */
const NAMES_PATIENCE_MS = 3000;
/** Keys that never get a name come and go without end on a busy ASIC. */
const MAX_REMEMBERED_KEYS = 200_000;

type Kind = 'counters' | 'asic';

/** The aliases by which one database's keys were last judged. */
class JudgedKeys implements KeyNames {
  readonly #names: OidNames;
  readonly #wanted: GlobSet;
  readonly #aliases = new Map<string, readonly string[]>();

  constructor(names: OidNames, selector: Selector) {
    this.#names = names;
    this.#wanted = new GlobSet(selector.keyGlobs.map(({ pattern }) => pattern));
  }

  /** A row whose name has been withdrawn stays selected, so that its deletion is still seen. */
  aliasesOf(key: string): readonly string[] {
    if (!keyOid(key)) return [];
    const current = this.#names.aliasesOf(key);
    const aliases = current.length > 0 ? current : (this.#aliases.get(key) ?? []);
    this.#aliases.set(key, aliases);
    return aliases;
  }

  /** After a flush an OID may be another object's, so only a name that still stands selects it. */
  withdraw(): void {
    for (const key of this.#aliases.keys()) this.#aliases.set(key, this.#names.aliasesOf(key));
  }

  /** Whether the latest names select other keys than before. */
  revise(): boolean {
    const isWanted = (aliases: readonly string[]): boolean =>
      aliases.some((alias) => this.#wanted.matches(alias));
    let differs = this.#aliases.size > MAX_REMEMBERED_KEYS;
    if (differs) this.#aliases.clear();
    for (const [key, before] of this.#aliases)
      differs = isWanted(this.aliasesOf(key)) !== isWanted(before) || differs;
    return differs;
  }
}

export class NameTracker {
  readonly #databases: Databases;
  readonly #relist: () => void;
  readonly #names = new Map<string, OidNames>();
  readonly #feeds = new Map<string, NameFeed>();
  readonly #judged = new Map<DatabaseRef, JudgedKeys>();
  #closed = false;

  /** `relist` is called when the names have come to select other rows. */
  constructor(databases: Databases, relist: () => void) {
    this.#databases = databases;
    this.#relist = relist;
  }

  #namesOf(ref: DatabaseRef): OidNames {
    return obtain(this.#names, asicLabel(ref), () => new OidNames());
  }

  #feed(ref: DatabaseRef, kind: Kind): NameFeed {
    const db = namingDatabases(ref)[kind];
    const selection =
      kind === 'counters' ? { match: NAME_MAPS } : { tables: [ASIC_TABLE], keys: NAMING_OBJECTS };
    const learn = (change: Change): void => this.#namesOf(change.ref).learn(change);
    const onNews = (): void => {
      if (Array.from(this.#judged.values(), (keys) => keys.revise()).includes(true)) this.#relist();
    };
    const feed = obtain(this.#feeds, db, () => new NameFeed(this.#databases, db, selection, learn, onNews));
    if (this.#closed) feed.close();
    return feed;
  }

  /** The selector of one store. It waits for the names if it needs them, or the first listing would miss rows. */
  selectorOf({ ref }: Store, selection: Selection): Selector | Promise<Selector> {
    const plain = new Selector(selection, ref.separator);
    return selectsByName(ref, plain) ? this.#selectorByName(ref, selection, plain) : plain;
  }

  async #selectorByName(ref: DatabaseRef, selection: Selection, plain: Selector): Promise<Selector> {
    const kinds =
      ref.db === namingDatabases(ref).asic ? (['counters', 'asic'] as const) : (['counters'] as const);
    await Promise.all(kinds.map((kind) => this.#feed(ref, kind).listed(ref.host)));
    return new Selector(
      selection,
      ref.separator,
      obtain(this.#judged, ref, () => new JudgedKeys(this.#namesOf(ref), plain)),
    );
  }

  /** Brings a source of names up to date, and says whether that worked. */
  async #refresh(ref: DatabaseRef, kind: Kind, isNews: boolean): Promise<boolean> {
    const feed = this.#feed(ref, kind);
    if (!feed.isStale(ref.host) && !isNews) return true;
    const update = orNothing(feed.isStale(ref.host) ? feed.listed(ref.host) : feed.catchUp()).then(() => true);
    return (await within(NAMES_PATIENCE_MS, update)) === true && !feed.isStale(ref.host);
  }

  /** For other databases' rows, ASIC_DB is followed only once the maps have left an OID that it could name. */
  async #annotate(ref: DatabaseRef, changes: readonly Change[]): Promise<void> {
    const names = this.#namesOf(ref);
    const isNews = changes.some(({ cause }) => cause !== 'initial');
    const { asic } = namingDatabases(ref);
    const followsObjects = ref.db === asic || this.#feeds.has(asic);
    const kinds: Kind[] = followsObjects ? ['counters', 'asic'] : ['counters'];
    if ((await Promise.all(kinds.map((kind) => this.#refresh(ref, kind, isNews)))).includes(false)) return;
    const unnamed = followsObjects ? undefined : new Set<string>();
    for (const change of changes) names.annotate(change, unnamed);
    if ([...(unnamed ?? [])].some((oid) => isPortOid(oid) || namingKeyOf(oid))) {
      this.#feed(ref, 'asic');
      await this.#annotate(ref, changes);
    }
  }

  /** Hears each batch. With `annotate`, it gives the changes the names of their OIDs. */
  async hear(items: readonly StreamItem[], annotate: boolean): Promise<void> {
    for (const [{ host }, keys] of this.#judged)
      if (items.some((item) => isMarker(item) && item.marker === 'GAP' && item.host === host)) keys.withdraw();
    if (!annotate) return;
    const withOids = items.filter((item): item is Change => !isMarker(item) && hasOids(item));
    await Promise.all(
      Array.from(
        groupBy(withOids, ({ ref }) => ref),
        ([ref, changes]) => this.#annotate(ref, changes),
      ),
    );
  }

  close(): void {
    this.#closed = true;
    for (const feed of this.#feeds.values()) feed.close();
  }
}
