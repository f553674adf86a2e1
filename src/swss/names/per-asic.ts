import { ASIC_TABLE } from '../../model/asic.js';
import { isMarker, type StreamItem } from '../../model/change.js';
import { type DatabaseRef, refLabel } from '../../model/database-ref.js';
import { forEachOid, hasOidKeys, mayBeName, namingDatabases } from '../../model/oid.js';
import type { Selector } from '../../model/selector.js';
import { obtain } from '../../support/collections.js';

/** Each switch, namespace and gearbox has OIDs of its own. */
export function asicLabel(ref: DatabaseRef): string {
  return refLabel({ ...ref, db: namingDatabases(ref).asic });
}

/** Whether the selection may pick rows of this database by their names. */
export function selectsByName(ref: DatabaseRef, selector: Selector): boolean {
  if (!hasOidKeys(ref) || !selector.keyGlobs.some(mayBeName)) return false;
  return ref.db !== namingDatabases(ref).asic || selector.coversTable(ASIC_TABLE);
}

/** The OIDs in each database's changes. Empty, and cheap, if there is none. */
export function oidsByDatabase(items: readonly StreamItem[]): Map<DatabaseRef, Set<string>> {
  const found = new Map<DatabaseRef, Set<string>>();
  for (const item of items) {
    if (isMarker(item)) continue;
    let oids: Set<string> | undefined;
    forEachOid(item, (oid) => (oids ??= obtain(found, item.ref, () => new Set())).add(oid));
  }
  return found;
}
