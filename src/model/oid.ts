import type { Change } from './change.js';
import { type DatabaseRef, refLabel } from './database-ref.js';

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

/** An OID's 64 bits as 16 hex digits: its switch, its object type, its context and its index. */
function digitsOf(oid: string): string {
  return oid.slice(OID_START.length).padStart(16, '0');
}

/** The number of its SAI object type, in hex. */
export function typeNumberOf(oid: string): string {
  return digitsOf(oid).slice(-14, -12);
}

/** Whether its type is one of SAI's extensions, as DASH's are. Newer releases flag those in bit 39. */
export function isExtensionOid(oid: string): boolean {
  return typeNumberOf(oid) >= '60' || digitsOf(oid).slice(-10, -9) >= '8';
}

/** The database of the object that a key is about. The gearbox has the context 1. */
export function asicDatabaseOf(key: string): string {
  const at = key.indexOf(OID_START);
  let end = at + OID_START.length;
  while (at >= 0 && isHexDigit(key.charCodeAt(end))) end++;
  return at >= 0 && end - at >= OID_START.length + 13 && key.startsWith('01', end - 12)
    ? 'GB_ASIC_DB'
    : 'ASIC_DB';
}

/** The databases that name a database's OIDs. A gearbox has its own. */
export function namingDatabases({ db }: DatabaseRef): { counters: string; asic: string } {
  const prefix = db.startsWith('GB_') ? 'GB_' : '';
  return { counters: `${prefix}COUNTERS_DB`, asic: `${prefix}ASIC_DB` };
}

/** Each switch, namespace and gearbox has OIDs of its own. */
export function asicLabel(ref: DatabaseRef): string {
  return refLabel({ ...ref, db: namingDatabases(ref).asic });
}

export function isAsicDatabase({ db }: { readonly db: string }): boolean {
  return db === 'ASIC_DB' || db === 'GB_ASIC_DB';
}

export function hasOidKeys({ db }: DatabaseRef): boolean {
  return /^(GB_|DPU_)?(COUNTERS|ASIC|FLEX_COUNTER|PFC_WD)_DB$/.test(db);
}

/** As syslog gives one. */
export function isBareOid(text: string): boolean {
  return /^(oid:)?0x[\da-f]{13,16}$/.test(text);
}
