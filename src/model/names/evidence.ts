// The rows of one ASIC that bear on names.
import { obtain } from '../../support/collections.js';
import { GlobSet } from '../../support/glob.js';
import { ASIC_TABLE, OBJECT_TYPE_PREFIX } from '../asic.js';
import type { Change } from '../change.js';
import type { DatabaseRef } from '../database-ref.js';
import { isAsicDatabase, NULL_OID, OID_START, typeNumberOf } from '../oid.js';
import { type Row, storedValue, toMap } from '../row.js';
import { NAMING_TYPES, ROLES } from './rules.js';

/** The rows of COUNTERS_DB that map names to OIDs. */
export const NAME_MAPS = ['COUNTERS_*_NAME_MAP', 'ACL_COUNTER_RULE_MAP'];
const nameMaps = new GlobSet(NAME_MAPS);
export const INTERFACE_TABLE = 'INTF_TABLE';

/** The key in ASIC_STATE of the object itself, if its attributes can give a name. */
export function namingKeyOf(oid: string): string | undefined {
  const naming = NAMING_TYPES[typeNumberOf(oid)];
  return naming && `${OBJECT_TYPE_PREFIX}${naming.type}:${oid}`;
}

export class Evidence {
  readonly #maps = new Map<string, Row>();
  #mapped: Map<string, string | undefined> | undefined;
  readonly #objects = new Map<string, Row>();
  readonly #referrers = new Map<string, Set<string>>();
  /** syncd keeps the switch's own objects in HIDDEN, under the ASIC's real ids. */
  readonly #syncdMaps = new Map<string, Row>();
  readonly roles = new Map<string, string>();
  readonly vrfs = new Map<string, string>();

  /** Takes note of a row, or of its deletion. Gives the OIDs whose names may change with it, or `all`. */
  learn({ table, key, row, partial }: Pick<Change, 'table' | 'key' | 'row' | 'partial'>): string[] | 'all' {
    if (table === ASIC_TABLE) return this.#learnObject(key, row);
    if (table === INTERFACE_TABLE && !key.includes(':')) {
      const named = row && (storedValue(row, 'vrf_name') || storedValue(row, 'vnet_name'));
      const vrf = named || (row && !partial ? 'default' : undefined);
      if (vrf === this.vrfs.get(key)) return [];
      put(this.vrfs, key, vrf);
      return [INTERFACE_TABLE];
    }
    if (key !== '') return [];
    if (table === 'HIDDEN' || table === 'RIDTOVID') return this.#learnSyncdMap(table, row);
    if (!nameMaps.matches(table)) return [];
    put(this.#maps, table, row);
    this.#mapped = undefined;
    return 'all';
  }

  #learnObject(key: string, row: Row | undefined): string[] {
    const oid = key.slice(key.indexOf(':') + 1);
    if (!oid.startsWith(OID_START) || namingKeyOf(oid) !== key) return [];
    const before = this.#targetOf(oid);
    put(this.#objects, oid, row);
    const after = this.#targetOf(oid);
    if (before && this.#referrers.get(before)?.delete(oid) && this.#referrers.get(before)?.size === 0)
      this.#referrers.delete(before);
    if (after) obtain(this.#referrers, after, () => new Set()).add(oid);
    return [oid, before, after].filter((other) => other !== undefined);
  }

  #targetOf(oid: string): string | undefined {
    const points = NAMING_TYPES[typeNumberOf(oid)]?.points;
    return points && this.attribute(oid, points);
  }

  #learnSyncdMap(table: string, row: Row | undefined): string[] {
    put(this.#syncdMaps, table, row);
    const [hidden, virtual] = ['HIDDEN', 'RIDTOVID'].map((name) => this.#syncdMaps.get(name) ?? []);
    const former = [...this.roles.keys()];
    this.roles.clear();
    const virtualIdOf = (name: string): string =>
      storedValue(virtual, storedValue(hidden, name) ?? '') ?? NULL_OID;
    return [...former, ...this.learnSwitch([...ROLES.keys()].flatMap((name) => [name, virtualIdOf(name)]))];
  }

  /** Takes note of the switch's attributes, and gives the OIDs that got a role. */
  learnSwitch(attributes: Row): string[] {
    for (const [name, role] of ROLES) {
      const oid = storedValue(attributes, name) ?? NULL_OID;
      if (oid !== NULL_OID) this.roles.set(oid, role);
    }
    return [...this.roles.keys()];
  }

  /** By OID, the name in the maps. An OID that is given two different names has none. */
  get mapped(): ReadonlyMap<string, string | undefined> {
    if (this.#mapped) return this.#mapped;
    const names = (this.#mapped = new Map<string, string | undefined>());
    for (const row of this.#maps.values()) {
      for (const [name, oid] of toMap(row))
        if (name !== '' && oid !== NULL_OID)
          names.set(oid, names.has(oid) && names.get(oid) !== name ? undefined : name);
    }
    return names;
  }

  isMappedPort(name: string): boolean {
    return storedValue(this.#maps.get('COUNTERS_PORT_NAME_MAP') ?? [], name) !== undefined;
  }

  attribute(oid: string, name: string): string | undefined {
    const row = this.#objects.get(oid);
    return row && storedValue(row, `SAI_${NAMING_TYPES[typeNumberOf(oid)]?.type}_ATTR_${name}`);
  }

  referrers(oid: string, type: string): string[] {
    return [...(this.#referrers.get(oid) ?? [])].filter(
      (other) => NAMING_TYPES[typeNumberOf(other)]?.type === type,
    );
  }

  /** The OIDs that a host interface or a map names. */
  get candidates(): string[] {
    return [...this.mapped.keys(), ...this.#referrers.keys()];
  }
}

function put<Value>(map: Map<string, Value>, key: string, value: Value | undefined): void {
  if (value === undefined) map.delete(key);
  else map.set(key, value);
}

/** A quick test that spares most rows the work of `learn`. */
export function givesNames(ref: DatabaseRef, redisKey: string): boolean {
  if (redisKey.endsWith('}')) return false;
  if (ref.db === 'APPL_DB') return redisKey.startsWith(INTERFACE_TABLE);
  return isAsicDatabase(ref) || (redisKey.endsWith('_MAP') && ref.db.endsWith('COUNTERS_DB'));
}
