// swss.rec, what orchagent received: `TABLE:key|SET|field:value|...` and `TABLE:key|DEL`. Nothing is escaped.
import { withoutRepeats } from '../../../model/row.js';
import { consumerStateOf } from '../../../model/staging.js';
import type { RowRequest } from './operation.js';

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

const TABLE = /[\w-]+[:|]/y;
const OP = /\|(?:SET|DEL)(?![^|])/g;

/** DASH tables hold raw protobuf here, which no line can carry. */
const BINARY_FIELD = '|pb:';

/** Where the raw bytes of a line begin, or -1. Its table begins at `start`. */
export function binaryStart(line: string, start = 0): number {
  const at = line.startsWith('DASH_', start) ? line.indexOf(BINARY_FIELD) : -1;
  return at < 0 ? at : at + BINARY_FIELD.length;
}

/** The name of a recording that looks like swss.rec, if this line is one of its own. */
export function lookalikeOf(text: string): string | undefined {
  if (text.endsWith(' |') && /\| (\+{4}|-{4}) \|$/.test(text)) return 'retry.rec';
  return text.startsWith('APPL_') && /^\w+_RESPONSE_CHANNEL:/.test(text) ? 'responsepublisher.rec' : undefined;
}

/** Undefined if the text is not understood. */
export function parseSwss(whole: string): RowRequest | undefined {
  const binaryAt = binaryStart(whole);
  const text = binaryAt < 0 ? whole : whole.slice(0, binaryAt - BINARY_FIELD.length);
  TABLE.lastIndex = 0;
  if (!TABLE.test(text)) return undefined;
  OP.lastIndex = TABLE.lastIndex;
  if (!OP.test(text)) return undefined;
  const fields: string[] = [];
  for (let start = OP.lastIndex + 1, end = 0; start < text.length; start = end + 1) {
    end = text.indexOf('|', start);
    if (end < 0) end = text.length;
    const part = text.slice(start, end);
    const colon = part.indexOf(':');
    // `description:to leaf2|port 3: spare` has one field, since SONiC's field names hold no spaces.
    if (colon >= 0 && (fields.length === 0 || part.lastIndexOf(' ', colon) < 0))
      fields.push(part.slice(0, colon), part.slice(colon + 1));
    else if (fields.length > 0) fields[fields.length - 1] += `|${part}`;
    else return undefined;
  }
  // A copy: the key is held for long, and a slice would keep the whole chunk in memory.
  const redisKey = ` ${text.slice(0, OP.lastIndex - 4)}`.slice(1);
  const isProduced = text[TABLE.lastIndex - 1] === ':';
  const table = text.slice(0, TABLE.lastIndex - 1);

  const db = isProduced ? 'APPL_DB' : (DATABASE_OF.get(table) ?? 'CONFIG_DB');
  // A producer sends some fields, except of a route. A subscriber to keyspace events reads the whole row.
  const kind =
    text[OP.lastIndex - 1] === 'L' ? 'delete' : isProduced && table !== 'ROUTE_TABLE' ? 'merge' : 'replace';
  const isPartial = binaryAt >= 0 || (isProduced && consumerStateOf(table) !== undefined) || undefined;
  return { db, redisKey, kind, fields: withoutRepeats(fields), isPartial };
}
