import { type Change, changeOf } from '../../model/change.js';
import type { DatabaseRef } from '../../model/database-ref.js';
import { HOST_INTERFACE, OidNames } from '../../model/oid-names.js';
import { hasOidKeys } from '../../model/oid.js';
import type { Row } from '../../model/row.js';
import { type Selection, Selector } from '../../model/selector.js';
import { obtain } from '../../support/collections.js';
import type { Store } from '../source.js';
import { asicLabel, selectsByName } from './per-asic.js';

/** Names for a recording, from its own objects as they were at each moment, because OIDs are used again. */
export class RecordedNames {
  readonly #annotate: boolean;
  readonly #byAsic = new Map<string, OidNames>();
  readonly #byRef = new Map<DatabaseRef, OidNames>();
  /** What host interfaces have called the ports. A port is deleted after its own, and must still be selected. */
  readonly #formerly = new Map<DatabaseRef, OidNames>();
  /** The latest deletion. It waits for the next row, so that the DEL itself is still selected and shown by name. */
  #deletion: Change | undefined;

  constructor(annotate: boolean) {
    this.#annotate = annotate;
  }

  #namesOf(ref: DatabaseRef): OidNames {
    return obtain(this.#byRef, ref, () => obtain(this.#byAsic, asicLabel(ref), () => new OidNames()));
  }

  selectorOf({ ref }: Store, selection: Selection): Selector {
    const plain = new Selector(selection, ref.separator);
    const aliasesOf = (key: string): string[] => {
      const current = this.#namesOf(ref).aliasesOf(key);
      return current.length > 0 ? current : (this.#formerly.get(ref)?.aliasesOf(key) ?? []);
    };
    return selectsByName(ref, plain) ? new Selector(selection, ref.separator, { aliasesOf }) : plain;
  }

  /** Hears every row that is written, selected or not. */
  learn(ref: DatabaseRef, redisKey: string, row: () => Row | undefined): void {
    if (this.#deletion) this.#namesOf(this.#deletion.ref).learn(this.#deletion);
    this.#deletion = undefined;
    if (redisKey.endsWith('}') || !hasOidKeys(ref)) return;
    const change = changeOf(ref, redisKey, row());
    if (change.row) this.#namesOf(ref).learn(change);
    else this.#deletion = change;
    if (change.row && change.key.startsWith(HOST_INTERFACE))
      obtain(this.#formerly, ref, () => new OidNames()).learn(change);
  }

  /** A database has begun anew. */
  forget(ref: DatabaseRef): void {
    if (hasOidKeys(ref)) this.#namesOf(ref).forget();
    this.#formerly.delete(ref);
  }

  named(change: Change): Change {
    if (this.#annotate) this.#namesOf(change.ref).annotate(change);
    return change;
  }
}
