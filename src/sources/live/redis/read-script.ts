// One script that reads many rows, and how to read its reply.
import { fromBytes } from '../../../support/bytes.js';
import type { Row } from '../../../model/row.js';
import { compact, fromScriptData } from './script-data.js';

export const ABSENT = 'absent';
export const OTHER_TYPE = 'other';
export const TOO_WIDE = 'wide';
export type ScriptReading = Row | typeof ABSENT | typeof OTHER_TYPE | typeof TOO_WIDE;

/** A hash with more fields, such as VIDTORID, is left to be read in pages. */
export const MAX_FIELDS = 2000;
/** The script stops after this many bytes, with each field's overhead counted in: about 2 ms. */
export const BUDGET = 300_000;
const FIELD_OVERHEAD = 64;

/** Leads the values of a row that has the names of the one before it, which halves a reply. */
const SAME_NAMES = '';

/**
 * HRANDFIELD gives a hash whole if it has no more fields than are asked for. That is one bounded call in place of HLEN
 * and HGETALL, and an eighth less of the server's time. Asking for few keeps the waste on a wider hash small.
 */
export const SAMPLE_FIELDS = 256;

// The reply is a list of strings and its length. Any other row is led by its number of strings.
// Joining with NUL is much quicker to take apart than JSON, which is kept for data that holds a NUL.
// Only Redis 7 can say that a command is allowed without logging a denial.
export const READ_SCRIPT = compact(`
local keys, try = cjson.decode(ARGV[1]), redis.pcall
local function may(...)
  local known, allowed = pcall(redis.acl_check_cmd, ...)
  return known and allowed
end
local function readBySize(key)
  local size = try('HLEN', key)
  if type(size) ~= 'number' then return size end
  return size == 0 and {} or size <= ${MAX_FIELDS} and try('HGETALL', key)
end
local isBulk = #keys > 8
local samples = isBulk and may('HGETALL', keys[1]) and may('HRANDFIELD', keys[1])
local reply, n, last, spent = {}, 0, {}, 0
for i = 1, #keys do
  local row = samples and try('HRANDFIELD', keys[i], '${SAMPLE_FIELDS + 1}', 'WITHVALUES')
  if not row or #row > ${2 * SAMPLE_FIELDS} then samples, row = false, readBySize(keys[i]) end
  n = n + 1
  local length, lead = row and #row, n
  if not row then reply[n] = '${TOO_WIDE}'
  elseif length > 0 then
    local same = length == #last
    reply[n] = '${SAME_NAMES}'
    for j = 2, length, 2 do
      local value = row[j]
      n = n + 1
      reply[n], spent = value, spent + #value
      if row[j - 1] ~= last[j - 1] then same = false end
    end
    if not same then
      reply[lead], last, n = string.format('%d', length), row, lead + length
      for j = 1, length do reply[lead + j] = row[j] end
    end
    spent = spent + length * ${FIELD_OVERHEAD / 2}
    if spent > ${BUDGET} then break end
  elseif row.err then
    if not string.find(row.err, 'WRONGTYPE', 1, true) then return row end
    reply[n] = '${OTHER_TYPE}'
  else
    reply[n] = '${ABSENT}'
    -- New rows of a load and the rows of a flush are all absent, which one call can show.
    if i == 1 and isBulk and try('EXISTS', unpack(keys)) == 0 then
      n = #keys
      for j = 2, n do reply[j] = '${ABSENT}' end
      break
    end
  end
end
return {n, ARGV[2] == 'json' and cjson.encode(reply) or table.concat(reply, '\\0'), spent}`);

export type Framing = 'nul' | 'json';
export type ScriptReply = [length: number, strings: Buffer, spent: number];

/** A reading for each key that the script got to, or undefined if a NUL in the data broke the framing. */
export function parseReply([length, strings]: ScriptReply, framing: Framing): ScriptReading[] | undefined {
  const items = framing === 'json' ? (fromScriptData(strings) as string[]) : fromBytes(strings).split('\0');
  if (items.length !== length) return undefined;
  const readings: ScriptReading[] = [];
  let last: Row = [];
  for (let at = 0; at < length; ) {
    const lead = items[at++];
    if (lead === SAME_NAMES) {
      const row = last.slice();
      for (let i = 1; i < row.length; i += 2) row[i] = items[at++];
      readings.push(row);
    } else if (lead === ABSENT || lead === OTHER_TYPE || lead === TOO_WIDE) readings.push(lead);
    else readings.push((last = items.slice(at, (at += Number(lead)))));
  }
  return readings;
}
