/** ASIC_DB keeps every SAI object in this one table, under `TYPE:id`. */
export const ASIC_TABLE = 'ASIC_STATE';
export const OBJECT_TYPE_PREFIX = 'SAI_OBJECT_TYPE_';

/** `SAI_OBJECT_TYPE_PORT`, for a row of ASIC_STATE. */
export function objectTypeOf(table: string, key: string): string | undefined {
  if (table !== ASIC_TABLE || !key.startsWith(OBJECT_TYPE_PREFIX)) return undefined;
  const end = key.indexOf(':');
  return end < 0 ? undefined : key.slice(0, end);
}
