import { ASIC_TABLE } from '../../model/asic.js';
import { type DatabaseRef, refLabel } from '../../model/database-ref.js';
import { hasOidKeys, mayBeName, namingDatabases } from '../../model/oid.js';
import type { Selector } from '../../model/selector.js';

/** Each switch, namespace and gearbox has OIDs of its own. */
export function asicLabel(ref: DatabaseRef): string {
  return refLabel({ ...ref, db: namingDatabases(ref).asic });
}

/** Whether the selection may pick rows of this database by their names. */
export function selectsByName(ref: DatabaseRef, selector: Selector): boolean {
  if (!hasOidKeys(ref) || !selector.keyGlobs.some(mayBeName)) return false;
  return ref.db !== namingDatabases(ref).asic || selector.coversTable(ASIC_TABLE);
}
