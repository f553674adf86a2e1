import type { FieldsInput } from '../../model/tuple/tuple.js';

type Tables = Record<string, Record<string, FieldsInput>>;

const PORTS = [
  ['Ethernet0', 'server-1', 'up'],
  ['Ethernet4', 'server-2', 'up'],
  ['Ethernet8', 'spare', 'down'],
  ['Ethernet12', 'uplink', 'up'],
] as const;

function perPort(fields: (description: string, status: string) => FieldsInput): Record<string, FieldsInput> {
  return Object.fromEntries(PORTS.map(([name, description, status]) => [name, fields(description, status)]));
}

/** A small made-up switch, by database. Its addresses are from the ranges kept for documentation. */
export const SAMPLE_SWITCH: Record<string, Tables> = {
  CONFIG_DB: {
    DEVICE_METADATA: { localhost: { hostname: 'leaf1', type: 'ToRRouter' } },
    PORT: perPort((description, status) => ({ admin_status: status, description, mtu: 9100, speed: 100_000 })),
    TACPLUS_SERVER: { '198.51.100.7': { passkey: 'not-a-real-secret', priority: 1 } },
    VLAN: { Vlan10: { vlanid: 10, dhcp_servers: ['198.51.100.1'] }, Vlan20: { vlanid: 20 } },
    VLAN_INTERFACE: { Vlan10: {}, 'Vlan10|192.0.2.1/25': {} },
    VLAN_MEMBER: {
      'Vlan10|Ethernet0': { tagging_mode: 'untagged' },
      'Vlan10|Ethernet4': { tagging_mode: 'tagged' },
    },
  },
  APPL_DB: { PORT_TABLE: perPort((_, status) => ({ admin_status: status, mtu: 9100, oper_status: status })) },
  STATE_DB: { PORT_TABLE: perPort((_, status) => ({ netdev_oper_status: status, state: 'ok' })) },
};
