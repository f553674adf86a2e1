// swss.rec, what orchagent received: `TABLE:key|SET|field:value|...` and `TABLE:key|DEL`. Nothing is escaped.
import type { Request } from './operation.js';

export const SWSS_START = 'recording started';

/** A line does not name its database. Of the tables with `|`, orchagent follows these outside CONFIG_DB. */
const DATABASE_OF = new Map([
  ['BFD_SESSION_TABLE', 'STATE_DB'],
  ['HW_MUX_CABLE_TABLE', 'STATE_DB'],
  ['TRANSCEIVER_INFO', 'STATE_DB'],
  ['VNET_MONITOR_TABLE', 'STATE_DB'],
  ['SYSTEM_INTERFACE', 'CHASSIS_APP_DB'],
  ['SYSTEM_LAG_MEMBER_TABLE', 'CHASSIS_APP_DB'],
  ['SYSTEM_LAG_TABLE', 'CHASSIS_APP_DB'],
  ['SYSTEM_NEIGH', 'CHASSIS_APP_DB'],
]);

export const SWSS_DATABASES = ['APPL_DB', 'CONFIG_DB', ...new Set(DATABASE_OF.values())];

const HEAD = /^(([\w-]+)([:|])[^]*?)\|(SET|DEL)(?:\||$)/;
/** `description:to leaf2|port 3: spare` has one field: SONiC's field names hold no spaces. */
const FIELD_NAME = /^\S*$/;

/** Undefined if the text is not understood. */
export function parseSwss(text: string): Request | undefined {
  const head = HEAD.exec(text);
  if (!head) return undefined;
  const [{ length }, redisKey, table, separator, op] = head;
  const db = separator === ':' ? 'APPL_DB' : (DATABASE_OF.get(table) ?? 'CONFIG_DB');
  const fields: string[] = [];
  for (const part of length < text.length ? text.slice(length).split('|') : []) {
    const colon = part.indexOf(':');
    const name = part.slice(0, colon);
    if (colon >= 0 && (fields.length === 0 || FIELD_NAME.test(name))) fields.push(name, part.slice(colon + 1));
    else if (fields.length > 0) fields[fields.length - 1] += `|${part}`;
    else return undefined;
  }
  // A producer sends some fields, but a subscriber to keyspace events reads the whole row.
  return { db, redisKey, kind: op === 'DEL' ? 'delete' : separator === ':' ? 'merge' : 'replace', fields };
}
