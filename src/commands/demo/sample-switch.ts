// A small made-up switch. Its addresses are from the ranges kept for documentation.
import type { FieldsInput } from '../../model/tuple/tuple.js';

type Rows = Record<string, FieldsInput>;

/** Bits 48 to 55 of an OID are its SAI object type. */
function oid(type: number, index: number): string {
  return `oid:0x${type.toString(16)}${index.toString(16).padStart(12, '0')}`;
}

const PORTS = (
  [
    ['server-1', 'up', 48_211_907, 0],
    ['server-2', 'up', 9_730_554, 0],
    ['spare', 'down', 0, 0],
    ['uplink', 'up', 57_902_113, 1742],
  ] as const
).map(([description, status, packets, drops], i) => ({
  name: `Ethernet${i * 4}`,
  index: i + 1,
  lanes: [1, 2, 3, 4].map((lane) => i * 4 + lane).join(),
  description,
  status,
  packets,
  drops,
  id: oid(0x1, i + 2),
  hostif: oid(0xd, 0x101 + i),
}));
type Port = (typeof PORTS)[number];

/** Each port's default queue, and its lossless one. */
const QUEUES = PORTS.flatMap((port) =>
  [0, 3].map((queue) => ({
    name: `${port.name}:${queue}`,
    id: oid(0x15, port.index * 0x10 + queue),
    packets: Math.floor(port.packets * (queue === 0 ? 0.75 : 0.125)),
    drops: queue === 0 ? port.drops : 0,
  })),
);

const UPLINK = PORTS[3];
const [SWITCH, ROUTER, INTERFACE, NEXT_HOP] = [oid(0x21, 0), oid(0x3, 0x22), oid(0x6, 0x201), oid(0x4, 0x301)];
const [SUBNET, GATEWAY, PREFIX] = ['192.0.2.129/31', '192.0.2.128', '203.0.113.0/24'];

function perPort(fields: (port: Port) => FieldsInput, key = (port: Port) => port.name): Rows {
  return Object.fromEntries(PORTS.map((port) => [key(port), fields(port)]));
}

function nameMap(objects: readonly { name: string; id: string }[]): Rows {
  return { '': Object.fromEntries(objects.map(({ name, id }) => [name, id])) };
}

function portSettings({ status, index, description, lanes }: Port): FieldsInput {
  return { admin_status: status, alias: `etp${index}`, description, index, lanes, mtu: 9100, speed: 100_000 };
}

function portCounters({ packets, drops }: Port): FieldsInput {
  const sent = Math.floor(packets * 0.875);
  return {
    SAI_PORT_STAT_IF_IN_OCTETS: packets * 812,
    SAI_PORT_STAT_IF_IN_UCAST_PKTS: packets,
    SAI_PORT_STAT_IF_IN_DISCARDS: 0,
    SAI_PORT_STAT_IF_IN_ERRORS: 0,
    SAI_PORT_STAT_IF_OUT_OCTETS: sent * 790,
    SAI_PORT_STAT_IF_OUT_UCAST_PKTS: sent,
    SAI_PORT_STAT_IF_OUT_DISCARDS: drops,
    SAI_PORT_STAT_IF_OUT_ERRORS: 0,
  };
}

const ASIC_STATE: Rows = {
  ...perPort(
    ({ status }) => ({
      SAI_PORT_ATTR_ADMIN_STATE: String(status === 'up'),
      SAI_PORT_ATTR_MTU: 9122,
      SAI_PORT_ATTR_SPEED: 100_000,
    }),
    ({ id }) => `SAI_OBJECT_TYPE_PORT:${id}`,
  ),
  ...perPort(
    ({ name, id, status }) => ({
      SAI_HOSTIF_ATTR_TYPE: 'SAI_HOSTIF_TYPE_NETDEV',
      SAI_HOSTIF_ATTR_OBJ_ID: id,
      SAI_HOSTIF_ATTR_NAME: name,
      SAI_HOSTIF_ATTR_OPER_STATUS: String(status === 'up'),
    }),
    ({ hostif }) => `SAI_OBJECT_TYPE_HOSTIF:${hostif}`,
  ),
  [`SAI_OBJECT_TYPE_ROUTER_INTERFACE:${INTERFACE}`]: {
    SAI_ROUTER_INTERFACE_ATTR_VIRTUAL_ROUTER_ID: ROUTER,
    SAI_ROUTER_INTERFACE_ATTR_TYPE: 'SAI_ROUTER_INTERFACE_TYPE_PORT',
    SAI_ROUTER_INTERFACE_ATTR_PORT_ID: UPLINK.id,
    SAI_ROUTER_INTERFACE_ATTR_MTU: 9100,
  },
  [`SAI_OBJECT_TYPE_NEXT_HOP:${NEXT_HOP}`]: {
    SAI_NEXT_HOP_ATTR_TYPE: 'SAI_NEXT_HOP_TYPE_IP',
    SAI_NEXT_HOP_ATTR_IP: GATEWAY,
    SAI_NEXT_HOP_ATTR_ROUTER_INTERFACE_ID: INTERFACE,
  },
  [`SAI_OBJECT_TYPE_ROUTE_ENTRY:${JSON.stringify({ dest: PREFIX, switch_id: SWITCH, vr: ROUTER })}`]: {
    SAI_ROUTE_ENTRY_ATTR_NEXT_HOP_ID: NEXT_HOP,
  },
};

/** The rows of each table of each database. */
const DATABASES: Record<string, Record<string, Rows>> = {
  CONFIG_DB: {
    DEVICE_METADATA: { localhost: { hostname: 'leaf1', type: 'ToRRouter' } },
    INTERFACE: { [UPLINK.name]: {}, [`${UPLINK.name}|${SUBNET}`]: {} },
    PORT: perPort(portSettings),
    TACPLUS_SERVER: { '198.51.100.7': { passkey: 'not-a-real-secret', priority: 1 } },
    VLAN: { Vlan10: { vlanid: 10, dhcp_servers: ['198.51.100.1'] }, Vlan20: { vlanid: 20 } },
    VLAN_INTERFACE: { Vlan10: {}, 'Vlan10|192.0.2.1/25': {} },
    VLAN_MEMBER: {
      'Vlan10|Ethernet0': { tagging_mode: 'untagged' },
      'Vlan10|Ethernet4': { tagging_mode: 'tagged' },
    },
  },
  APPL_DB: {
    PORT_TABLE: perPort((port) => ({ ...portSettings(port), oper_status: port.status })),
    ROUTE_TABLE: { [PREFIX]: { nexthop: GATEWAY, ifname: UPLINK.name, protocol: 'bgp' } },
  },
  STATE_DB: { PORT_TABLE: perPort(({ status }) => ({ netdev_oper_status: status, state: 'ok' })) },
  ASIC_DB: { ASIC_STATE },
  COUNTERS_DB: {
    COUNTERS_PORT_NAME_MAP: nameMap(PORTS),
    COUNTERS_QUEUE_NAME_MAP: nameMap(QUEUES),
    COUNTERS: {
      ...perPort(portCounters, ({ id }) => id),
      ...Object.fromEntries(
        QUEUES.map(({ id, packets, drops }) => [
          id,
          { SAI_QUEUE_STAT_PACKETS: packets, SAI_QUEUE_STAT_DROPPED_PACKETS: drops },
        ]),
      ),
    },
  },
};

export function sampleTuples(): object[] {
  const rows = Object.entries(DATABASES).flatMap(([db, tables]) =>
    Object.entries(tables).flatMap(([table, keys]) =>
      Object.entries(keys).map(([key, fields]) => ({ db, table, key, op: 'SET', fields })),
    ),
  );
  // The string that `config reload` sets last, and that scripts wait for.
  const fields = { value: '1' };
  return [
    ...rows,
    { db: 'CONFIG_DB', table: 'CONFIG_DB_INITIALIZED', key: '', op: 'SET', type: 'string', fields },
  ];
}
