import { InputError } from '../support/errors.js';
import { option } from '../support/option-names.js';
import { quoted } from '../support/wording.js';

/** What the multi-ASIC file calls the switch's own databases. */
export const HOST_NAMESPACE = 'localhost';
export const DEFAULT_DATABASE = 'CONFIG_DB';

export interface CatalogEntry {
  readonly name: string;
  readonly id: number;
  readonly separator: string;
}

/** The databases of one namespace. */
export type Catalog = readonly CatalogEntry[];

export const BUILT_IN_CATALOG: Catalog = (
  [
    ['APPL', 0, ':'],
    ['ASIC', 1, ':'],
    ['COUNTERS', 2, ':'],
    ['LOGLEVEL', 3, ':'],
    ['CONFIG', 4, '|'],
    ['PFC_WD', 5, ':'],
    ['FLEX_COUNTER', 5, ':'],
    ['STATE', 6, '|'],
    ['SNMP_OVERLAY', 7, '|'],
    ['RESTAPI', 8, '|'],
    ['GB_ASIC', 9, ':'],
    ['GB_COUNTERS', 10, ':'],
    ['GB_FLEX_COUNTER', 11, ':'],
    ['CHASSIS_APP', 12, '|'],
    ['CHASSIS_STATE', 13, '|'],
    ['APPL_STATE', 14, ':'],
    ['DPU_APPL', 15, ':'],
    ['DPU_APPL_STATE', 16, '|'],
    ['DPU_STATE', 17, '|'],
    ['DPU_COUNTERS', 18, ':'],
    ['EVENT', 19, '|'],
    ['BMP_STATE', 20, '|'],
  ] as const
).map(([name, id, separator]) => ({ name: `${name}_DB`, id, separator }));

/** By name in any case with `_DB` optional, or by id. Of two names for one id, the later is the current one. */
export function findDatabase<Entry extends CatalogEntry>(
  catalog: readonly Entry[],
  nameOrId: string,
): Entry | undefined {
  if (/^\d{1,9}$/.test(nameOrId)) {
    const id = Number(nameOrId);
    const listed = catalog.findLast((entry) => entry.id === id);
    if (listed) return listed;
    // An id that is not listed is on CONFIG_DB's server.
    return { ...(findDatabase(catalog, DEFAULT_DATABASE) ?? catalog[0]), name: String(id), id, separator: ':' };
  }
  const wanted = nameOrId.toUpperCase();
  return (
    catalog.find(({ name }) => name.toUpperCase() === wanted) ??
    catalog.find(({ name }) => name.toUpperCase() === `${wanted}_DB`)
  );
}

export function unknownDatabase(catalog: Catalog, name: string): InputError {
  const known = catalog.map((entry) => entry.name).join(', ');
  return new InputError(`unknown database ${quoted(name)}; give ${option('db')} an id or one of ${known}`);
}
