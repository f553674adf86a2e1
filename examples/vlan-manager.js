// A small vlanmgrd: follows CONFIG_DB's VLAN table and hands each VLAN to orchagent through APPL_DB.
// Usage: node vlan-manager.js, with SWSSCTL_URL set unless it runs on the switch.
import { connect, ProducerStateTable, SubscriberStateTable } from 'swssctl';

const url = process.env.SWSSCTL_URL;
const configDb = await connect({ url, db: 'CONFIG_DB' });
const applDb = await connect({ url, db: 'APPL_DB' });

const stop = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());

const vlans = new SubscriberStateTable(configDb, 'VLAN', { signal: stop.signal, onNotice: console.error });
const vlanTable = new ProducerStateTable(applDb, 'VLAN_TABLE');

try {
  for await (const { key, op, fields } of vlans) {
    if (op === 'DEL') await vlanTable.del(key);
    else await vlanTable.set(key, { admin_status: fields.admin_status ?? 'up', mtu: fields.mtu ?? '9100' });
  }
} finally {
  await Promise.all([configDb.close(), applDb.close()]);
}
