import { type Change, redisKeyOf, type Timed } from '../../model/change.js';
import { selectsByName } from '../../model/names/selecting.js';
import { keyOid } from '../../model/oid.js';
import { type Selection, Selector } from '../../model/selector.js';
import { obtain } from '../../support/collections.js';
import type { FileStore } from './file-store.js';

/** The selected rows of one store during a replay. A name may come to a row, or leave it, while the row stands still. */
export class ChosenRows {
  readonly store: FileStore;
  readonly selector: Selector;
  /** When names select: for each OID, whether each of its rows is selected. */
  readonly #byOid: Map<string, Map<string, boolean>> | undefined;
  readonly #due = new Set<string>();

  constructor(store: FileStore, selection: Selection) {
    const { ref, names } = store;
    this.store = store;
    this.selector = new Selector(selection, ref.separator);
    if (!names || !selectsByName(ref, this.selector)) return;
    const byOid = (this.#byOid = new Map());
    this.selector = new Selector(selection, ref.separator, { aliasesOf: (key) => names.aliasesOf(key) });
    names.listeners.add((renamed) => {
      for (const oid of renamed ? [renamed] : byOid.keys()) if (byOid.has(oid)) this.#due.add(oid);
    });
    for (const redisKey of store.rows.keys()) this.mayWant(redisKey);
    this.review({ time: undefined });
  }

  /** Whether a row that is about to be written may be selected afterwards. */
  mayWant(redisKey: string): boolean {
    const oid = this.#byOid && keyOid(redisKey);
    if (!this.#byOid || !oid) return this.selector.matches(redisKey);
    const rows = obtain(this.#byOid, oid, () => new Map<string, boolean>());
    if (!rows.has(redisKey)) rows.set(redisKey, false);
    this.#due.add(oid);
    return true;
  }

  /** Whether a change that `mayWant` has let through is selected. */
  takes(change: Change): boolean {
    const rows = this.#byOid?.get(keyOid(change.key) ?? '');
    if (!rows) return true;
    const redisKey = redisKeyOf(change);
    const isSelected = this.selector.matches(redisKey);
    if (isSelected && !change.error) rows.set(redisKey, !!change.row);
    return isSelected;
  }

  /** The rows that have come to be selected, or have ceased to be, with no change of their own to say so. */
  review(when: Timed): Change[] {
    const changes: Change[] = [];
    const { store } = this;
    for (const oid of this.#due) {
      const rows = this.#byOid?.get(oid) ?? new Map<string, boolean>();
      for (const [redisKey, wasSelected] of rows) {
        const isSelected = store.has(redisKey) && this.selector.matches(redisKey);
        if (store.has(redisKey)) rows.set(redisKey, isSelected);
        else rows.delete(redisKey);
        if (isSelected === wasSelected) continue;
        changes.push(
          isSelected
            ? store.resync(redisKey, undefined, true, when)
            : { ...store.resync(redisKey, store.rowAt(redisKey), false, when), isLetGo: true },
        );
      }
      if (rows.size === 0) this.#byOid?.delete(oid);
    }
    this.#due.clear();
    return changes;
  }

  get hasNews(): boolean {
    return this.#due.size > 0;
  }
}
