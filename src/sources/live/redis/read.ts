import { fromBytes } from '../../../support/bytes.js';
import { inChunks } from '../../../support/collections.js';
import { ServerError } from '../../../support/errors.js';
import { fromMap, type Row } from '../../../model/row.js';
import type { Connection, Keyspace } from './connection.js';
import { unlessDenied } from './failures.js';
import { paceOf } from './read-pace.js';
import {
  ABSENT,
  BUDGET,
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

const nulSeen = new WeakSet<Connection>();

/** How many keys one script can take, as learned from the rows read so far. Wide rows make it small. */
export function batchSize(connection: Connection): number {
  return paceOf(connection).batchSize;
}

/** How many batches should be under way at once. It follows the link, so ask before each read. */
export function readWindow(connection: Connection): number {
  return paceOf(connection).window;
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
  const pace = paceOf(keyspace.connection);
  const readings = keys.length > 0 ? await readBatch(keyspace, keys.slice(0, pace.batchSize)) : [];
  while (readings.length < keys.length) {
    const rest = keys.slice(readings.length, readings.length + pace.batchSize * pace.room);
    const parts = Array.from(inChunks(rest, pace.batchSize), (batch) => readRows(keyspace, batch));
    for (const part of await Promise.all(parts)) readings.push(...part);
  }
  return readings;
}

/** Readings for the first of the keys: as many as one script gets to. */
async function readBatch(keyspace: Keyspace, keys: readonly string[]): Promise<Reading[]> {
  const first = await paceOf(keyspace.connection).run(
    async () =>
      (await readByScript(keyspace, keys)) ??
      Promise.all(keys.map((key) => orOtherType(readPlainly(keyspace, key)))),
  );
  const readings: Reading[] = [];
  for (const reading of first)
    readings.push(
      reading === TOO_WIDE ? await orOtherType(readInPages(keyspace, keys[readings.length])) : reading,
    );
  return readings;
}

/** Undefined where scripts are denied. */
async function readByScript(keyspace: Keyspace, keys: readonly string[]): Promise<ScriptReading[] | undefined> {
  const framing = nulSeen.has(keyspace.connection) ? 'json' : 'nul';
  const reply = await runScript<ScriptReply>(keyspace, READ_SCRIPT, keys, framing);
  if (!reply) return undefined;
  const readings = parseReply(reply, framing);
  if (readings) {
    paceOf(keyspace.connection).learnSize(readings.length, reply[2] / BUDGET);
    return readings;
  }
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
