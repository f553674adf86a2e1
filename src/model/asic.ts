/** ASIC_DB keeps every SAI object in this one table, under `TYPE:id`. */
export const ASIC_TABLE = 'ASIC_STATE';
export const OBJECT_TYPE_PREFIX = 'SAI_OBJECT_TYPE_';

/** `SAI_OBJECT_TYPE_PORT`, for a row of ASIC_STATE. */
export function objectTypeOf(table: string, key: string): string | undefined {
  if (table !== ASIC_TABLE || !key.startsWith(OBJECT_TYPE_PREFIX)) return undefined;
  const end = key.indexOf(':');
  return end < 0 ? undefined : key.slice(0, end);
}

/** `SAI_PORT_ATTR_`, with which every attribute of `SAI_OBJECT_TYPE_PORT` begins. */
export function attributePrefix(objectType: string): string {
  return `SAI_${objectType.slice(OBJECT_TYPE_PREFIX.length)}_ATTR_`;
}

/** `MTU` for `SAI_PORT_ATTR_MTU`, and `IF_IN_OCTETS` for `SAI_PORT_STAT_IF_IN_OCTETS`, as people are shown it. Undefined for any other field. */
export function shortAttribute(name: string): string | undefined {
  return name.startsWith('SAI_') ? /^SAI_\w+?_(?:ATTR|STAT)_(.+)/.exec(name)?.[1] : undefined;
}

/** What syncd told orchagent. Only recordings have this table. */
export const NOTIFICATIONS_TABLE = 'NOTIFICATIONS';

export function isNotification(db: string | undefined, table: string): boolean {
  return table === NOTIFICATIONS_TABLE && !!db?.endsWith('ASIC_DB');
}

/** syncd's tables of OIDs, which change with every object and say nothing about it. */
export const OID_MAPS = ['VIDTORID', 'RIDTOVID', 'COLDVIDS', 'HIDDEN', 'LANES'];
