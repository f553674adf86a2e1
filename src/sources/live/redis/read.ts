import { fromBytes } from '../../../support/bytes.js';
import { ServerError } from '../../../support/errors.js';
import { fromMap, type Row } from '../../../model/row.js';
import type { Connection, Keyspace } from './connection.js';
import { unlessDenied } from './failures.js';
import {
  ABSENT,
  MAX_FIELDS,
  OTHER_TYPE,
  parseReply,
  READ_SCRIPT,
  type ScriptReading,
  type ScriptReply,
  TOO_WIDE,
} from './read-script.js';
import { scanFields } from './scan.js';
import { toScriptData } from './script-data.js';

/** Keys to a script. Redis sends a client 64 KB at a turn, so larger replies would queue behind later reads. */
const MAX_BATCH = 250;
const FIRST_BATCH = 128;
const batchSizes = new WeakMap<Connection, number>();
const nulSeen = new WeakSet<Connection>();

/** How many keys one script can take, as learned from the rows read so far. Wide rows make it small. */
export function batchSize(connection: Connection): number {
  return batchSizes.get(connection) ?? FIRST_BATCH;
}

export type Reading = Exclude<ScriptReading, typeof TOO_WIDE>;

const TTL_SCRIPT = `
local ttls = {}
for i, key in ipairs(cjson.decode(ARGV[1])) do ttls[i] = redis.call('PTTL', key) end
return ttls`;

export function rowOf(reading: Reading): Row | undefined {
  return typeof reading === 'object' ? reading : undefined;
}

/** What each key holds. Only an empty reply or WRONGTYPE means no row: any other failure is thrown. */
export async function readRows(keyspace: Keyspace, keys: readonly string[]): Promise<Reading[]> {
  const readings: Reading[] = [];
  const { connection } = keyspace;
  while (readings.length < keys.length) {
    const size = batchSize(connection);
    const batch = keys.slice(readings.length, readings.length + size);
    const first =
      (await readByScript(keyspace, batch)) ??
      (await Promise.all(batch.map((key) => orOtherType(readPlainly(keyspace, key)))));
    if (first.length < batch.length) batchSizes.set(connection, first.length);
    else if (batch.length === size) batchSizes.set(connection, Math.min(MAX_BATCH, Math.ceil(size * 1.5)));
    for (const reading of first) {
      readings.push(
        reading === TOO_WIDE ? await orOtherType(readInPages(keyspace, keys[readings.length])) : reading,
      );
    }
  }
  return readings;
}

/** Undefined where scripts are denied. */
async function readByScript(keyspace: Keyspace, keys: readonly string[]): Promise<ScriptReading[] | undefined> {
  const framing = nulSeen.has(keyspace.connection) ? 'json' : 'nul';
  const reply = await runScript<ScriptReply>(keyspace, READ_SCRIPT, keys, framing);
  const readings = reply && parseReply(reply, framing);
  if (!reply || readings) return readings;
  if (framing === 'json') throw new Error('the read script gave a reply of the wrong length');
  nulSeen.add(keyspace.connection);
  return readByScript(keyspace, keys);
}

/** Milliseconds left for each key; negative without an expiry. */
export async function readTtls(keyspace: Keyspace, keys: readonly string[]): Promise<number[]> {
  const { connection, id } = keyspace;
  const ttls = await runScript<number[]>(keyspace, TTL_SCRIPT, keys);
  return ttls ?? Promise.all(keys.map((key) => connection.read<number>(id, 'PTTL', key)));
}

export async function readType({ connection, id }: Keyspace, key: string): Promise<string> {
  return String(await connection.read<Buffer>(id, 'TYPE', key));
}

async function runScript<Reply>(
  { connection, id }: Keyspace,
  script: string,
  keys: readonly string[],
  ...args: string[]
): Promise<Reply | undefined> {
  if (!connection.scripting) return undefined;
  const reply = await unlessDenied(connection.read<Reply>(id, 'EVAL', script, 0, toScriptData(keys), ...args));
  if (reply === undefined) connection.scripting = false;
  return reply;
}

async function readPlainly({ connection, id }: Keyspace, key: string): Promise<ScriptReading> {
  const size = await unlessDenied(connection.read<number>(id, 'HLEN', key));
  if (size === 0) return ABSENT;
  if (size !== undefined && size > MAX_FIELDS) return TOO_WIDE;
  const row = await connection.read<Buffer[]>(id, 'HGETALL', key);
  return row.length === 0 ? ABSENT : row.map(fromBytes);
}

async function readInPages(keyspace: Keyspace, key: string): Promise<Reading> {
  const fields = new Map<string, string>();
  for await (const page of scanFields(keyspace, key)) {
    for (let i = 0; i < page.length; i += 2) fields.set(page[i], page[i + 1]);
  }
  return fields.size === 0 ? ABSENT : fromMap(fields);
}

export async function orOtherType<T>(reading: Promise<T>): Promise<T | typeof OTHER_TYPE> {
  try {
    return await reading;
  } catch (error) {
    if (error instanceof ServerError && error.code === 'WRONGTYPE') return OTHER_TYPE;
    throw error;
  }
}
