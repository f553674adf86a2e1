import type { Glob } from '../support/glob.js';
import type { Change } from './change.js';
import type { DatabaseRef } from './database-ref.js';

export const OID_START = 'oid:0x';
export const NULL_OID = 'oid:0x0';

function isHexDigit(code: number): boolean {
  return (code >= 0x30 && code <= 0x39) || (code >= 0x61 && code <= 0x66);
}

export function oidsIn(text: string): string[] {
  const oids: string[] = [];
  for (let at = text.indexOf(OID_START), end; at >= 0; at = text.indexOf(OID_START, end)) {
    for (end = at + OID_START.length; isHexDigit(text.charCodeAt(end)); ) end++;
    oids.push(text.slice(at, end));
  }
  return oids;
}

export function hasOids({ key, row, prev }: Change): boolean {
  const hasOne = (text: string): boolean => text.includes(OID_START);
  return hasOne(key) || !!row?.some(hasOne) || !!prev?.some(hasOne);
}

/** The OID of the object that a row is about. A JSON key only refers to other objects. */
export function keyOid(key: string): string | undefined {
  return /(?:^|:)(oid:0x[0-9a-f]+)(?::|$)/.exec(key)?.[1];
}

/** The databases that name a database's OIDs. A gearbox has its own. */
export function namingDatabases({ db }: DatabaseRef): { counters: string; asic: string } {
  const prefix = db.startsWith('GB_') ? 'GB_' : '';
  return { counters: `${prefix}COUNTERS_DB`, asic: `${prefix}ASIC_DB` };
}

export function hasOidKeys({ db }: DatabaseRef): boolean {
  return /^(GB_)?(COUNTERS|ASIC|FLEX_COUNTER|PFC_WD)_DB$/.test(db);
}

/** Whether a user may mean names by this key glob. Most that are typed for these databases cannot be. */
export function mayBeName({ pattern }: Glob): boolean {
  return !/^\**$|oid:|[{"]|^SAI_OBJECT_TYPE_[^:]*(:\**)?$/.test(pattern);
}
