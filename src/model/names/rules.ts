// How SONiC's data proves the name of an OID that COUNTERS_DB's maps lack.
import { sortNaturally } from '../../support/natural-order.js';

/** What a rule may ask. */
export interface Facts {
  /** An attribute of an object, by its short name. */
  attribute(oid: string, name: string): string | undefined;
  /** The objects of a type that point at `oid`. */
  referrers(oid: string, type: string): string[];
  nameOf(oid: string | undefined): string | undefined;
  /** `CPU` or `default`, if the switch says that the object is that. */
  roleOf(oid: string): string | undefined;
  vrfOf(interfaceName: string): string | undefined;
  isMappedPort(name: string): boolean;
}

/** The objects whose attributes give names, by the number of their type. `points` is the attribute that refers to the object named. */
export const NAMING_TYPES: Readonly<
  Record<string, { readonly type: string; readonly points?: string } | undefined>
> = {
  '04': { type: 'NEXT_HOP' },
  '06': { type: 'ROUTER_INTERFACE', points: 'VIRTUAL_ROUTER_ID' },
  '09': { type: 'ACL_COUNTER', points: 'TABLE_ID' },
  '0d': { type: 'HOSTIF', points: 'OBJ_ID' },
  '26': { type: 'VLAN' },
  '2d': { type: 'NEXT_HOP_GROUP_MEMBER', points: 'NEXT_HOP_GROUP_ID' },
  '3a': { type: 'BRIDGE_PORT' },
};

/** The switch's attributes that give an object a role. */
export const ROLES = new Map([
  ['SAI_SWITCH_ATTR_CPU_PORT', 'CPU'],
  ['SAI_SWITCH_ATTR_DEFAULT_VIRTUAL_ROUTER_ID', 'default'],
]);

/** The one name that all who give any agree on. */
function agreed(names: readonly (string | undefined)[]): string | undefined {
  const [first, second] = new Set(names.filter((name) => name !== undefined));
  return second === undefined ? first : undefined;
}

type Rule = (oid: string, facts: Facts) => string | undefined;

/** SAI stores `Ethernet-IB0` as `Ethernet\x2DIB0`. */
const hostInterface: Rule = (oid, facts) =>
  facts
    .attribute(oid, 'NAME')
    ?.replace(/\\x([2-7][\dA-F])/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));

const byHostInterface: Rule = (oid, facts) =>
  agreed(facts.referrers(oid, 'HOSTIF').map((host) => hostInterface(host, facts)));

/** A port whose name the maps have given to another has been replaced. */
const port: Rule = (oid, facts) => {
  const name = byHostInterface(oid, facts);
  return name && !facts.isMappedPort(name) ? name : facts.roleOf(oid);
};

const routerInterface: Rule = (oid, facts) => {
  const parent = facts.nameOf(facts.attribute(oid, 'PORT_ID') ?? facts.attribute(oid, 'VLAN_ID'));
  const vlan = facts.attribute(oid, 'OUTER_VLAN_ID');
  if (vlan) return parent && `${parent}.${vlan}`;
  return facts.attribute(oid, 'TYPE')?.endsWith('SUB_PORT') ? undefined : parent;
};

const virtualRouter: Rule = (oid, facts) =>
  facts.roleOf(oid) ??
  agreed(
    facts
      .referrers(oid, 'ROUTER_INTERFACE')
      .map((member) => facts.nameOf(member))
      .map((name) => name && facts.vrfOf(name)),
  );

/** A name that lacked a next hop would be wrong. */
const nextHopGroup: Rule = (oid, facts) => {
  const hops = facts
    .referrers(oid, 'NEXT_HOP_GROUP_MEMBER')
    .map((member) => facts.nameOf(facts.attribute(member, 'NEXT_HOP_ID')));
  return hops.length > 0 && hops.every((hop) => hop !== undefined)
    ? sortNaturally(hops, String).join()
    : undefined;
};

/** A rule's counter is called `TABLE:RULE`. */
const aclTable: Rule = (oid, facts) =>
  agreed(facts.referrers(oid, 'ACL_COUNTER').map((counter) => facts.nameOf(counter)?.split(':')[0]));

/** By the number of the object's type. */
export const NAME_RULES: Readonly<Record<string, Rule | undefined>> = {
  '01': port,
  '02': byHostInterface,
  '03': virtualRouter,
  '04': (oid, facts) => facts.attribute(oid, 'IP'),
  '05': nextHopGroup,
  '06': routerInterface,
  '07': aclTable,
  '0d': hostInterface,
  '26': (oid, facts) => facts.attribute(oid, 'VLAN_ID')?.replace(/^/, 'Vlan'),
  '3a': (oid, facts) => facts.nameOf(facts.attribute(oid, 'PORT_ID')),
};
