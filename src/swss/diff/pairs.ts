// Which database of one side of a diff goes with which of the other.
import { HOST_NAMESPACE } from '../../model/catalog.js';
import { type DatabaseRef, refLabel } from '../../model/database-ref.js';
import type { FieldChoice } from '../../model/field-filter.js';
import { isSeveral, onlyName } from '../../model/scope.js';
import { groupBy } from '../../support/collections.js';
import { InputError, type SwssError } from '../../support/errors.js';
import { Database, Databases } from '../databases.js';
import { HeldStore } from '../held-store.js';
import type { SavedStore, Store } from '../source.js';

/** One database on both sides. A side that says nothing about it has none. */
export interface Pair {
  readonly a: Store | undefined;
  readonly b: Store | undefined;
}

function isSaved(store: Store): store is SavedStore {
  return 'namedBy' in store;
}

function nameOf(ref: DatabaseRef, withHost: boolean): string {
  return refLabel(withHost ? ref : { ...ref, host: undefined });
}

/** What the user left open about a switch, the files beside it say. */
async function reachBeside(live: Databases, saved: readonly SavedStore[]): ReturnType<Databases['reach']> {
  const { source, scope, notice } = live;
  if (live instanceof Database || saved.length === 0) return live.reach();
  const distinct = (names: string[]): string[] => [...new Set(names)];
  const isOpen = !scope.databases && saved.some(({ namedBy }) => namedBy);
  const databases = isOpen ? distinct(saved.map(({ ref }) => ref.db)) : scope.databases;
  const namespaces = scope.namespaces ?? distinct(saved.map(({ ref }) => ref.namespace ?? HOST_NAMESPACE));
  const { stores, missed } = await new Databases(source, { databases, namespaces }, notice).reach();
  const names = new Set(saved.map(({ ref }) => nameOf(ref, false)));
  const isWanted = ({ ref }: Store): boolean =>
    stores.length === 1 ||
    isSeveral(scope.namespaces) ||
    isSeveral(scope.databases) ||
    names.has(nameOf(ref, false));
  return { stores: stores.filter(isWanted), missed };
}

/** Files are given the database of the side that is surer of it. */
function alike(a: Store, b: Store): Pair {
  const sureness = (store: Store): number =>
    isSaved(store) ? [undefined, 'others', 'content'].indexOf(store.namedBy) : 3;
  const { ref } = sureness(b) > sureness(a) ? b : a;
  return { a: isSaved(a) ? a.as(ref) : a, b: isSaved(b) ? b.as(ref) : b };
}

/** One database goes with one, unless their own rows say that they are different ones. Among several, they go by name. */
export async function pairUp(
  a: Databases,
  b: Databases,
  filter: FieldChoice,
): Promise<{ pairs: Pair[]; missed: SwssError[] }> {
  const saved = [];
  for (const side of [a, b]) saved.push(side.source.kind === 'files' ? await side.reach() : undefined);
  const files = saved.flatMap((side) => side?.stores ?? []).filter(isSaved);
  const [left, right] = await Promise.all([
    saved[0] ?? reachBeside(a, files),
    saved[1] ?? reachBeside(b, files),
  ]);
  const missed = [...left.missed, ...right.missed];
  const all = [...left.stores, ...right.stores];
  const isChosen = [a, b].every(({ scope }) => onlyName(scope.databases) !== undefined);
  const areOthers =
    all.every((store) => isSaved(store) && store.namedBy === 'content') && all[0]?.ref.db !== all[1]?.ref.db;
  if (left.stores.length === 1 && right.stores.length === 1 && missed.length === 0 && (isChosen || !areOthers))
    return { pairs: [alike(all[0], all[1])], missed };

  const withHost = [left, right].some(({ stores }) => new Set(stores.map(({ ref }) => ref.host)).size > 1);
  if (withHost && all.some(({ ref }) => ref.host === undefined))
    throw new InputError(
      `one side has rows of more than one host, and the other names none; pick one, as with: jq -c 'select(.host == "NAME")'`,
    );
  const pairs: Pair[] = [];
  for (const stores of groupBy(all.keys(), (i) => nameOf(all[i].ref, withHost)).values()) {
    const [first, second] = stores.map((i) => all[i]);
    const isInA = stores[0] < left.stores.length;
    const { source } = isInA ? b : a;
    if (second) pairs.push(alike(first, second));
    else {
      const ref = isInA || withHost ? first.ref : { ...first.ref, host: left.stores[0]?.ref.host };
      // A database that could not be read is not empty.
      const other =
        missed.length > 0
          ? undefined
          : source.kind === 'files'
            ? await source.standIn(ref, filter)
            : new HeldStore(ref);
      pairs.push(isInA ? { a: first, b: other } : { a: other, b: first });
    }
  }
  return { pairs, missed };
}
