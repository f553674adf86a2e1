// OIDs are handed out anew at a restart. Here each object gets an identity that outlasts that: its name, or else its
// type and fields, with each OID in those replaced in the same way.
import { ASIC_TABLE } from '../../model/asic.js';
import type { OidNames } from '../../model/names/oid-names.js';
import { keyOid, NULL_OID, OID_START, typeNumberOf } from '../../model/oid.js';
import {
  keepFields,
  type PackedRow,
  type Row,
  storedValue,
  toMap,
  unpackRow,
  withoutPlaceholder,
} from '../../model/row.js';
import { groupBy, obtain } from '../../support/collections.js';

/** Each object's own fields are always compared, so this only limits how far a difference shows in those that refer to it. */
const MAX_ROUNDS = 16;
const MAX_REMEMBERED = 100_000;
const GROUP = '05';
const ANY_OID = /oid:0x[\da-f]+/g;

/** The objects of one ASIC. */
export class ObjectSet {
  /** The rows of the objects that have an OID. */
  readonly objects = new Map<string, Row>();
  readonly names: OidNames;
  /** The types whose names both sides know. */
  namedTypes: ReadonlySet<string> = new Set();
  readonly identities = new Map<string, string>();
  /** The next hops of each group, which are all that tells it from another. */
  readonly #hops = new Map<string, string[]>();
  readonly #tails = new Map<string, string>();

  constructor(rows: ReadonlyMap<string, PackedRow>, names: OidNames) {
    this.names = names;
    for (const [redisKey, packed] of rows) {
      const oid = !redisKey.endsWith('}') && redisKey.startsWith(ASIC_TABLE) && keyOid(redisKey);
      if (!oid) continue;
      const row = unpackRow(packed);
      const [group, hop] = ['NEXT_HOP_GROUP_ID', 'NEXT_HOP_ID'].map((name) =>
        storedValue(row, `SAI_NEXT_HOP_GROUP_MEMBER_ATTR_${name}`),
      );
      this.objects.set(oid, row);
      if (group && hop) obtain(this.#hops, group, () => []).push(hop);
    }
  }

  /** Its type, and its name if the other side could know that too. */
  label(oid: string): string {
    const type = typeNumberOf(oid);
    return `<${type} ${(this.namedTypes.has(type) && this.names.nameOf(oid)) || ''}>`;
  }

  /** The text with an identity in place of each OID. */
  neutral(text: string): string {
    const at = text.indexOf(OID_START);
    if (at < 0) return text;
    if (this.#tails.size > MAX_REMEMBERED) this.#tails.clear();
    const tail = text.slice(at);
    const replaced = (): string =>
      tail.replace(ANY_OID, (oid) => (oid === NULL_OID ? oid : (this.identities.get(oid) ?? this.label(oid))));
    return text.slice(0, at) + obtain(this.#tails, tail, replaced);
  }

  /** The fields that say what an object is. A callback's address differs with every start of orchagent. */
  neutralFields(row: Row): Map<string, string> {
    const fields = toMap(keepFields(withoutPlaceholder(row), (name) => !name.endsWith('_NOTIFY')));
    for (const [name, value] of fields) fields.set(name, this.neutral(value));
    return fields;
  }

  neutralRow(row: Row): string {
    return Array.from(this.neutralFields(row), ([name, value]) => `${name}\0${value}`)
      .sort()
      .join('\0');
  }

  describe(oid: string): string {
    const hops = (this.#hops.get(oid) ?? []).map((hop) => this.neutral(hop)).sort();
    return [this.identities.get(oid), this.neutralRow(this.objects.get(oid) ?? []), ...hops].join('\n');
  }

  adopt(identities: Iterable<readonly [string, string]>): void {
    for (const [oid, identity] of identities) this.identities.set(oid, identity);
    this.#tails.clear();
  }
}

/** Gives the objects of two sets identities that are equal where the objects are the same. */
export function identify(sets: readonly ObjectSet[]): void {
  const [typesA, typesB] = sets.map(
    ({ objects, names }) => new Set([...objects.keys()].filter((oid) => names.nameOf(oid)).map(typeNumberOf)),
  );
  const types = new Set([...typesA].filter((type) => typesB.has(type)));
  for (const set of sets) set.namedTypes = types;
  const [inA, inB] = sets.map((set) => groupBy(set.objects.keys(), (oid) => set.label(oid)));
  // A label is enough if it has a name, or is the only one of its type on both sides, as the switch's is.
  const isEnough = (oid: string, label: string): boolean => {
    const counts = [inA, inB].map((labels) => labels.get(label)?.length ?? 0);
    return label.endsWith(' >')
      ? counts.every((count) => count === 1) && typeNumberOf(oid) !== GROUP
      : Math.max(...counts) === 1;
  };
  for (const set of sets) set.adopt(Array.from(set.objects.keys(), (oid) => [oid, set.label(oid)] as const));
  const loose = sets.map((set) => [...set.objects.keys()].filter((oid) => !isEnough(oid, set.label(oid))));
  // Each round tells objects apart by what they refer to. That ends on cycles too, where a recursion would not.
  for (let round = 0, distinct = -1; round < MAX_ROUNDS; round++) {
    const numbers = new Map<string, string>();
    const next = sets.map((set, i) =>
      loose[i].map((oid) => [oid, obtain(numbers, set.describe(oid), () => `<${numbers.size}>`)] as const),
    );
    for (const [i, set] of sets.entries()) set.adopt(next[i]);
    if (numbers.size === distinct) return;
    distinct = numbers.size;
  }
}
