import { fromBytes } from '../model/bytes.js';
import { ServerError } from '../model/errors.js';
import { fromMap, type Row } from '../model/row.js';
import type { Connection, Keyspace } from './connection.js';
import { unlessDenied } from './failures.js';
import { scanFields } from './scan.js';
import { fromScriptData, toScriptData } from './script-data.js';

/** Keys to a script. Redis sends a client 64 KB at a turn, so larger replies would queue behind later reads. */
const MAX_BATCH = 250;
const FIRST_BATCH = 128;
const batchSizes = new WeakMap<Connection, number>();

/** How many keys one script can take, as learned from the rows read so far. Wide rows make it small. */
export function batchSize(connection: Connection): number {
  return batchSizes.get(connection) ?? FIRST_BATCH;
}

// The common codes in a script's reply are booleans, because cjson is slow to print a number.
const ABSENT = false;
export const OTHER_TYPE = 1;
const TOO_WIDE = 2;
export type Reading = Row | typeof ABSENT | typeof OTHER_TYPE;
type FirstReading = Reading | typeof TOO_WIDE;

/** A hash with more fields, such as VIDTORID, is read in pages. */
const MAX_FIELDS = 2000;
/** A script stops after this many bytes, with each field's overhead counted in: about 2 ms. */
const SCRIPT_BUDGET = 300_000;
const FIELD_OVERHEAD = 64;

/** In a script's reply: a row with the names of the one before it, followed by its values. That halves the reply. */
const SAME_NAMES = true;

const READ_SCRIPT = `
local keys, try, type = cjson.decode(ARGV[1]), redis.pcall, type
local reply, n, last, spent = {}, 0, {}, 0
for i = 1, #keys do
  local size = try('HLEN', keys[i])
  n = n + 1
  if size == 0 then
    -- New rows of a load and the rows of a flush are all absent, which one call can show.
    if i == 1 and #keys > 8 and try('EXISTS', unpack(keys)) == 0 then
      return '[' .. string.rep('${ABSENT},', #keys - 1) .. '${ABSENT}]'
    end
    reply[n] = ${ABSENT}
  elseif type(size) ~= 'number' then
    if not string.find(size.err, 'WRONGTYPE', 1, true) then return size end
    reply[n] = ${OTHER_TYPE}
  elseif size > ${MAX_FIELDS} then reply[n] = ${TOO_WIDE}
  else
    local row = try('HGETALL', keys[i])
    local length = #row
    if length == 0 and row.err then return row end
    local same = length == #last
    for j = 2, length, 2 do
      spent = spent + #row[j] + ${FIELD_OVERHEAD}
      same = same and row[j - 1] == last[j - 1]
    end
    if length == 0 then reply[n] = ${ABSENT}
    elseif same then
      reply[n] = ${SAME_NAMES}
      for j = 2, length, 2 do
        n = n + 1
        reply[n] = row[j]
      end
    else reply[n], last = row, row end
    if spent > ${SCRIPT_BUDGET} then break end
  end
end
return cjson.encode(reply)`;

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
    const reply = await runScript<Buffer>(keyspace, READ_SCRIPT, batch);
    const first = reply
      ? expand(reply)
      : await Promise.all(batch.map((key) => orOtherType(readPlainly(keyspace, key))));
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

function expand(reply: Buffer): FirstReading[] {
  const items = fromScriptData(reply) as (FirstReading | typeof SAME_NAMES | string)[];
  const readings: FirstReading[] = [];
  let last: Row = [];
  for (let at = 0; at < items.length; ) {
    const item = items[at++] as FirstReading | typeof SAME_NAMES;
    if (item === SAME_NAMES) {
      const row = last.slice();
      for (let i = 1; i < row.length; i += 2) row[i] = items[at++] as string;
      readings.push(row);
    } else {
      if (typeof item === 'object') last = item;
      readings.push(item);
    }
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
