// What COUNTERS_DB's name maps and a few kinds of ASIC object say about OIDs.
import { GlobSet } from '../support/glob.js';
import { ASIC_TABLE, attributePrefix, OBJECT_TYPE_PREFIX } from './asic.js';
import type { Change } from './change.js';
import { keyOid, NULL_OID, OID_START, oidsIn } from './oid.js';
import { type Row, storedValue } from './row.js';

/** The rows of COUNTERS_DB that map names to OIDs. */
export const NAME_MAPS = ['COUNTERS_*_NAME_MAP', 'ACL_COUNTER_RULE_MAP'];
const nameMaps = new GlobSet(NAME_MAPS);

const PORT = '01';
const LAG = '02';

interface NamingType {
  readonly type: string;
  /** The object's name, or the OID of the object whose name it shares. */
  readonly read: (attribute: (name: string) => string | undefined) => string | undefined;
}

/** SAI stores `Ethernet-IB0` as `Ethernet\x2DIB0`. */
function unescaped(text: string | undefined): string | undefined {
  return text?.replace(/\\x([2-7][\dA-F])/g, (_, code: string) =>
    String.fromCharCode(Number.parseInt(code, 16)),
  );
}

/** By the type's number, which is bits 48 to 55 of an OID. */
const NAMING_TYPES: Record<string, NamingType | undefined> = {
  '04': { type: 'NEXT_HOP', read: (attribute) => attribute('IP') },
  '06': { type: 'ROUTER_INTERFACE', read: (attribute) => attribute('PORT_ID') ?? attribute('VLAN_ID') },
  '0d': { type: 'HOSTIF', read: (attribute) => unescaped(attribute('NAME')) },
  '26': { type: 'VLAN', read: (attribute) => attribute('VLAN_ID')?.replace(/^/, 'Vlan') },
  '3a': { type: 'BRIDGE_PORT', read: (attribute) => attribute('PORT_ID') },
};

/** Globs for the keys of ASIC_STATE that give names. */
export const NAMING_OBJECTS = Object.values(NAMING_TYPES).map(
  (naming) => `${OBJECT_TYPE_PREFIX}${naming?.type}:*`,
);
/** Begins the key of each host interface. */
export const HOST_INTERFACE = `${OBJECT_TYPE_PREFIX}HOSTIF:`;

function typeNumber(oid: string): string {
  return oid.slice(OID_START.length).padStart(16, '0').slice(-14, -12);
}

/** The key in ASIC_STATE of the object itself, if its attributes can name it. */
export function namingKeyOf(oid: string): string | undefined {
  const naming = NAMING_TYPES[typeNumber(oid)];
  return naming && `${OBJECT_TYPE_PREFIX}${naming.type}:${oid}`;
}

/** Whether a host interface can give it a name. */
export function isPortOid(oid: string): boolean {
  return [PORT, LAG].includes(typeNumber(oid));
}

type Names = Change['names'];

/** What is known of the OIDs in some text. */
interface Finding {
  readonly names: Names;
  readonly unnamed: readonly string[];
}

/** A watch meets new OIDs without end. */
const MAX_FINDINGS = 100_000;

/** The names of the OIDs of one ASIC. An OID that is given two different names has none. */
export class OidNames {
  readonly #maps = new Map<string, Row>();
  readonly #objects = new Map<string, string>();
  /** The port and the name of each host interface. */
  readonly #hostInterfaces = new Map<string, Row>();
  #mapped: Map<string, string | undefined> | undefined;
  #hosted: Map<string, string | undefined> | undefined;
  /** By the text from its first OID on. Thousands of routes share a few of these. */
  readonly #findings = new Map<string, Finding>();

  /** Takes note of a row, or of its deletion. Most rows give no name. */
  learn({ table, key, row }: Pick<Change, 'table' | 'key' | 'row'>): void {
    if (table === ASIC_TABLE) return this.#learnObject(key, row);
    if (key !== '' || !nameMaps.matches(table)) return;
    if (row) this.#maps.set(table, row);
    else this.#maps.delete(table);
    this.#mapped = undefined;
    this.#findings.clear();
  }

  #learnObject(key: string, row: Row | undefined): void {
    const oid = key.slice(key.indexOf(':') + 1);
    const naming = oid.startsWith(OID_START) && namingKeyOf(oid) === key && NAMING_TYPES[typeNumber(oid)];
    if (!naming) return;
    this.#findings.clear();
    const attribute = (name: string): string | undefined =>
      row && storedValue(row, attributePrefix(OBJECT_TYPE_PREFIX + naming.type) + name);
    const name = naming.read(attribute);
    if (name) this.#objects.set(oid, name);
    else this.#objects.delete(oid);
    if (naming.type !== 'HOSTIF') return;
    const port = attribute('OBJ_ID');
    if (name && port) this.#hostInterfaces.set(oid, [name, port]);
    else this.#hostInterfaces.delete(oid);
    this.#hosted = undefined;
  }

  /** OIDs are used again after a restart. */
  forget(): void {
    for (const known of [this.#maps, this.#objects, this.#hostInterfaces, this.#findings]) known.clear();
    this.#mapped = this.#hosted = undefined;
  }

  /** The OID whose name this one shares: the port behind a bridge port or a router interface. */
  linkOf(oid: string): string | undefined {
    const link = this.#objects.get(oid);
    return link?.startsWith(OID_START) ? link : undefined;
  }

  nameOf(oid: string): string | undefined {
    const link = this.linkOf(oid);
    return this.#ownName(oid) ?? (link && this.#ownName(link));
  }

  #ownName(oid: string): string | undefined {
    const mapped = (this.#mapped ??= inverted(this.#maps.values()));
    if (mapped.has(oid)) return mapped.get(oid);
    const own = this.#objects.get(oid);
    if (own !== undefined) return own.startsWith(OID_START) ? undefined : own;
    return (this.#hosted ??= inverted(this.#hostInterfaces.values())).get(oid);
  }

  /** The ways to write a key with a name in place of its OID: the name alone, and with what stands around it. */
  aliasesOf(key: string): string[] {
    const oid = keyOid(key);
    const name = oid && this.nameOf(oid);
    if (!oid || !name) return [];
    const at = key.indexOf(oid);
    const suffix = key.slice(at + oid.length);
    return [...new Set([name, name + suffix, key.slice(0, at) + name + suffix])];
  }

  #find(text: string): Finding {
    if (this.#findings.size >= MAX_FINDINGS) this.#findings.clear();
    const oids = oidsIn(text);
    const named = oids.flatMap((oid) => {
      const name = this.nameOf(oid);
      return name ? [[oid, name] as const] : [];
    });
    const finding = {
      names: named.length > 0 ? new Map(named) : undefined,
      unnamed: oids.filter((oid) => !this.nameOf(oid)),
    };
    this.#findings.set(text, finding);
    return finding;
  }

  /** Adds the names of the OIDs in `text`. The maps of `#findings` are shared, so only `own` is ever added to. */
  #add(
    found: { names: Names; own?: Map<string, string> },
    text: string,
    unnamed: Set<string> | undefined,
  ): void {
    const at = text.indexOf(OID_START);
    if (at < 0) return;
    const tail = at === 0 ? text : text.slice(at);
    const finding = this.#findings.get(tail) ?? this.#find(tail);
    if (unnamed) for (const oid of finding.unnamed) unnamed.add(oid);
    if (!found.names || found.names === finding.names) found.names = finding.names;
    else if (finding.names) {
      found.names = found.own ??= new Map(found.names);
      for (const [oid, name] of finding.names) found.own.set(oid, name);
    }
  }

  /** Gives a change the known names of the OIDs in its key and fields, and adds the other OIDs to `unnamed`. */
  annotate(change: Change, unnamed?: Set<string>): void {
    const found = { names: undefined, own: undefined };
    this.#add(found, change.key, unnamed);
    for (const text of change.row ?? []) this.#add(found, text, unnamed);
    for (const text of change.prev ?? []) this.#add(found, text, unnamed);
    change.names = found.names;
  }
}

/** From rows of name and OID to the name of each OID. */
function inverted(rows: Iterable<Row>): Map<string, string | undefined> {
  const names = new Map<string, string | undefined>();
  for (const row of rows) {
    for (let i = 0; i < row.length; i += 2) {
      const [name, oid] = [row[i], row[i + 1]];
      if (name !== '' && oid !== NULL_OID)
        names.set(oid, names.has(oid) && names.get(oid) !== name ? undefined : name);
    }
  }
  return names;
}
