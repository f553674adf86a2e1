import { obtain } from '../../support/collections.js';
import { OBJECT_TYPE_PREFIX } from '../asic.js';
import type { Change } from '../change.js';
import { isExtensionOid, keyOid, OID_START, oidsIn, typeNumberOf } from '../oid.js';
import type { Row } from '../row.js';
import { Evidence, INTERFACE_TABLE, namingKeyOf } from './evidence.js';
import { NAME_RULES } from './rules.js';

/** Where evidence is read: one of these, or a glob for keys of ASIC_STATE. `objects` stands for all such globs. */
export type NameSource = 'maps' | 'enis' | 'roles' | 'vrfs' | 'objects' | `SAI_${string}`;

type Names = Change['names'];

/** A watch meets new OIDs without end. */
const MAX_REMEMBERED = 200_000;

/** The names of the OIDs of one ASIC. It does no I/O: a name that needs more evidence leaves a request in `wanted`. */
export class OidNames {
  readonly wanted = new Set<NameSource>();
  /** Each hears of an OID whose name may have changed, or of undefined if any may have. */
  readonly listeners = new Set<(oid: string | undefined) => void>();
  #evidence = new Evidence();
  /** Undefined for a replay, which tells of every row unasked. */
  readonly #supplied: Set<NameSource> | undefined;
  /** A port is deleted after its host interface, and keeps that name until another port takes it. */
  readonly #formerNames = new Map<string, string>();
  readonly #known = new Map<string, string | undefined>();
  /** For each OID, those whose names were made from it. */
  readonly #dependents = new Map<string, Set<string>>();
  /** By the text from its first OID on. Thousands of routes share a few of these. */
  readonly #findings = new Map<string, Names>();

  constructor({ isReplayed = false } = {}) {
    this.#supplied = isReplayed ? undefined : new Set();
  }

  learn(change: Pick<Change, 'table' | 'key' | 'row' | 'partial'>): void {
    if (!this.#supplied && change.key.startsWith(`${OBJECT_TYPE_PREFIX}HOSTIF:`)) this.#keepFormerName(change);
    const affected = this.#evidence.learn(change);
    if (affected === 'all') this.#doubtAll();
    else for (const oid of affected) this.#doubt(oid);
  }

  #keepFormerName({ key, row }: Pick<Change, 'key' | 'row'>): void {
    const host = keyOid(key) ?? '';
    const [port, name] = [this.#evidence.attribute(host, 'OBJ_ID'), this.nameOf(host)];
    if (!row && port && name) this.#formerNames.set(port, name);
    for (const [other, former] of this.#formerNames)
      if (row?.includes(former) && this.#formerNames.delete(other)) this.#doubt(other);
  }

  learnSwitch(attributes: Row): void {
    for (const oid of this.#evidence.learnSwitch(attributes)) this.#doubt(oid);
  }

  /** Says that these sources have been read, or cannot be. */
  supply(sources: Iterable<NameSource>): void {
    for (const source of sources) {
      this.wanted.delete(source);
      this.#supplied?.add(source);
    }
    this.#doubtAll();
  }

  /** The roles are read only once, so they must be read again when the switch may have restarted. */
  withdrawRoles(): void {
    this.#supplied?.delete('roles');
    this.#doubtAll();
  }

  /** OIDs are used again after a restart. */
  forgetAsic(): void {
    const { vrfs } = this.#evidence;
    this.#evidence = new Evidence();
    for (const [name, vrf] of vrfs) this.#evidence.vrfs.set(name, vrf);
    this.#formerNames.clear();
    this.#doubtAll();
  }

  #doubt(oid: string): void {
    const dependents = this.#dependents.get(oid) ?? [];
    this.#dependents.delete(oid);
    if (this.#known.delete(oid)) this.#findings.clear();
    for (const listener of this.listeners) listener(oid);
    for (const dependent of dependents) this.#doubt(dependent);
  }

  #doubtAll(): void {
    for (const memory of [this.#known, this.#dependents, this.#findings]) memory.clear();
    for (const listener of this.listeners) listener(undefined);
  }

  #has(source: NameSource): boolean {
    const supplied = this.#supplied;
    if (!supplied || supplied.has(source) || (source.startsWith('SAI_') && supplied.has('objects')))
      return true;
    this.wanted.add(source);
    return false;
  }

  nameOf(oid: string): string | undefined {
    if (this.#known.has(oid)) return this.#known.get(oid);
    if (this.#known.size > MAX_REMEMBERED && this.#supplied) this.#doubtAll();
    // Objects that point at each other then have no name.
    this.#known.set(oid, undefined);
    const name = this.#work(oid);
    this.#known.set(oid, name);
    return name;
  }

  #work(oid: string): string | undefined {
    if (!this.#has('maps') || (isExtensionOid(oid) && !this.#has('enis'))) return undefined;
    const evidence = this.#evidence;
    if (evidence.mapped.has(oid)) return evidence.mapped.get(oid);
    // Once a source is lacking, later ones are not asked for: they may turn out not to be needed.
    let isLacking = false;
    const has = (source: NameSource): boolean => !(isLacking ||= !this.#has(source));
    const dependOn = (other: string): void => void obtain(this.#dependents, other, () => new Set()).add(oid);
    const name = NAME_RULES[typeNumberOf(oid)]?.(oid, {
      attribute: (object, name) => {
        if (object !== oid) dependOn(object);
        return object !== oid || has(namingKeyOf(oid) as NameSource)
          ? evidence.attribute(object, name)
          : undefined;
      },
      referrers: (target, type) =>
        has(`${OBJECT_TYPE_PREFIX}${type}:*`) ? evidence.referrers(target, type) : [],
      nameOf: (other) => (other === undefined ? other : (dependOn(other), this.nameOf(other))),
      isMappedPort: (name) => evidence.isMappedPort(name),
      roleOf: (object) => (has('roles') ? evidence.roles.get(object) : undefined),
      vrfOf: (name) => (dependOn(INTERFACE_TABLE), has('vrfs') ? evidence.vrfs.get(name) : undefined),
    });
    return isLacking ? undefined : (name ?? this.#formerNames.get(oid));
  }

  /** The ports and mapped objects that have this name. */
  oidsNamed(name: string): string[] {
    if (!this.#has('maps')) return [];
    return [...new Set(this.#evidence.candidates)].filter((oid) => this.nameOf(oid) === name);
  }

  /** The other ways to write a key that has an OID: by its name or its bare OID, with or without what stands around it. */
  aliasesOf(key: string): string[] {
    const oid = keyOid(key);
    if (!oid) return [];
    const name = this.nameOf(oid);
    const at = key.indexOf(oid);
    const suffix = key.slice(at + oid.length);
    const byName = name ? [name, name + suffix, key.slice(0, at) + name + suffix] : [];
    return [...new Set([...byName, oid + suffix, oid.slice('oid:'.length) + suffix])].filter(
      (alias) => alias !== key,
    );
  }

  /** The known names of the OIDs in a text. The map is shared, and must not be changed. */
  namesIn(text: string): Names {
    const at = text.indexOf(OID_START);
    if (at < 0) return undefined;
    const tail = at === 0 ? text : text.slice(at);
    const found = this.#findings.get(tail);
    if (found || this.#findings.has(tail)) return found;
    if (this.#findings.size > MAX_REMEMBERED) this.#findings.clear();
    const named = oidsIn(tail).flatMap((oid) => {
      const name = this.nameOf(oid);
      return name ? [[oid, name] as const] : [];
    });
    const names = named.length > 0 ? new Map(named) : undefined;
    this.#findings.set(tail, names);
    return names;
  }

  /** Gives a change the known names of the OIDs in its key and fields. */
  annotate(change: Change): void {
    let names = this.namesIn(change.key);
    let own: Map<string, string> | undefined;
    for (const row of [change.row, change.prev]) {
      for (const text of row ?? []) {
        const more = this.namesIn(text);
        if (!names || names === more) names = more;
        else if (more) {
          names = own ??= new Map(names);
          for (const [oid, name] of more) own.set(oid, name);
        }
      }
    }
    change.names = names;
  }
}
