import { fromBytes } from '../model/bytes.js';
import { ServerError } from '../model/errors.js';
import { fromMap, type Row } from '../model/row.js';
import type { Keyspace } from './connection.js';
import { unlessDenied } from './failures.js';
import { scanFields } from './scan.js';
import { fromScriptData, toScriptData } from './script-data.js';

/** How many keys to give `readRows` at a time. */
export const READ_BATCH = 500;

const ABSENT = 0;
export const OTHER_TYPE = 1;
const TOO_WIDE = 2;
export type Reading = Row | typeof ABSENT | typeof OTHER_TYPE;
type FirstReading = Reading | typeof TOO_WIDE;

/** A hash with more fields, such as VIDTORID, is read in pages. */
const MAX_FIELDS = 2000;
/** A script stops after this many bytes, with each field's overhead counted in: about 2 ms. */
const SCRIPT_BUDGET = 300_000;
const FIELD_OVERHEAD = 64;

const READ_SCRIPT = `
local keys, rows, spent, try = cjson.decode(ARGV[1]), {}, 0, redis.pcall
for i = 1, #keys do
  local size = try('HLEN', keys[i])
  if size == 0 then rows[i] = ${ABSENT}
  elseif type(size) ~= 'number' then
    if not string.find(size.err, 'WRONGTYPE', 1, true) then return size end
    rows[i] = ${OTHER_TYPE}
  elseif size > ${MAX_FIELDS} then rows[i] = ${TOO_WIDE}
  else
    local row = try('HGETALL', keys[i])
    if #row == 0 then
      if row.err then return row end
      row = ${ABSENT}
    else
      spent = spent + size * ${FIELD_OVERHEAD}
      for j = 2, #row, 2 do spent = spent + #row[j] end
    end
    rows[i] = row
    if spent > ${SCRIPT_BUDGET} then break end
  end
end
return cjson.encode(rows)`;

const TTL_SCRIPT = `
local ttls = {}
for i, key in ipairs(cjson.decode(ARGV[1])) do ttls[i] = redis.call('PTTL', key) end
return ttls`;

export function rowOf(reading: Reading): Row | undefined {
  return typeof reading === 'number' ? undefined : reading;
}

/** What each key holds. Only an empty reply or WRONGTYPE means no row: any other failure is thrown. */
export async function readRows(keyspace: Keyspace, keys: readonly string[]): Promise<Reading[]> {
  const readings: Reading[] = [];
  let size = READ_BATCH;
  while (readings.length < keys.length) {
    const batch = keys.slice(readings.length, readings.length + size);
    const reply = await runScript<Buffer>(keyspace, READ_SCRIPT, batch);
    const first = reply
      ? (fromScriptData(reply) as FirstReading[])
      : await Promise.all(batch.map((key) => orOtherType(readPlainly(keyspace, key))));
    for (const reading of first) {
      readings.push(
        reading === TOO_WIDE ? await orOtherType(readInPages(keyspace, keys[readings.length])) : reading,
      );
    }
    size = Math.min(READ_BATCH, first.length * 2);
  }
  return readings;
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
): Promise<Reply | undefined> {
  if (!connection.scripting) return undefined;
  const reply = await unlessDenied(connection.read<Reply>(id, 'EVAL', script, 0, toScriptData(keys)));
  if (reply === undefined) connection.scripting = false;
  return reply;
}

async function readPlainly({ connection, id }: Keyspace, key: string): Promise<FirstReading> {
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

async function orOtherType<T>(reading: Promise<T>): Promise<T | typeof OTHER_TYPE> {
  try {
    return await reading;
  } catch (error) {
    if (error instanceof ServerError && error.message.includes(': WRONGTYPE ')) return OTHER_TYPE;
    throw error;
  }
}
