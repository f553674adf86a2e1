// Selecting rows by the names of their OIDs.
import type { Glob } from '../../support/glob.js';
import { ASIC_TABLE, NOTIFICATIONS_TABLE } from '../asic.js';
import type { DatabaseRef } from '../database-ref.js';
import { hasOidKeys, isAsicDatabase, isBareOid } from '../oid.js';
import type { Selector } from '../selector.js';

/** Most keys that are typed for these databases cannot be names. */
const NO_NAME = /^\**$|oid:|[{"]|^SAI_OBJECT_TYPE_[^:]*(:\**)?$/;

/** Whether the selection may pick rows of this database by something other than their keys. */
export function selectsByName(ref: DatabaseRef, selector: Selector): boolean {
  const isAsic = isAsicDatabase(ref);
  const mayBeAlias = ({ pattern }: Glob): boolean => !NO_NAME.test(pattern) || (isAsic && isBareOid(pattern));
  if (!hasOidKeys(ref) || !selector.keyGlobs.some(mayBeAlias)) return false;
  return !isAsic || selector.coversTable(ASIC_TABLE) || selector.coversTable(NOTIFICATIONS_TABLE);
}
