// One short script that reads a few fields of many rows, so that they are all of the same moment.
import type { Row } from '../../../model/row.js';
import { Glob } from '../../../support/glob.js';
import type { Connection } from './connection.js';
import { unlessDenied } from './failures.js';
import { MAX_FIELDS } from './read-script.js';
import { fromScriptData, toScriptData } from './script-data.js';

/** These keep the script near 10 ms. Past any of them it gives up. */
export const MAX_SNAPSHOT_KEYS = 4000;
const MAX_SCANNED_KEYS = 10_000;
const MAX_BYTES = 1_000_000;
/** Looking at a field's name takes as long as copying this many bytes. */
const NAME_COST = 64;

const SNAPSHOT_SCRIPT = `
local parts, fields, pieces = cjson.decode(ARGV[1]), cjson.decode(ARGV[2]), cjson.decode(ARGV[3])
local call, scanned, count, bytes, reply = redis.call, 0, 0, 0, {}
-- A SAI attribute may have been given by its short name.
local function addAttribute(item, key, short)
  if not string.find(short, '^%u[%u%d_]*$') or string.find(short, '^SAI_') then return end
  if call('HLEN', key) > ${MAX_FIELDS} then return end
  for _, name in ipairs(call('HKEYS', key)) do
    bytes = bytes + ${NAME_COST}
    if (string.match(name, '^SAI_[%w_]-_ATTR_(.+)') or string.match(name, '^SAI_[%w_]-_STAT_(.+)')) == short then
      item[#item + 1], item[#item + 2] = name, call('HGET', key, name)
    end
  end
end
for _, part in ipairs(parts) do
  if not part.keys then
    call('SELECT', part.id)
    scanned = scanned + call('DBSIZE')
    if scanned > ${MAX_SCANNED_KEYS} then return false end
    local cursor, keys = '0', {}
    repeat
      local page = call('SCAN', cursor, 'MATCH', part.pattern, 'COUNT', 1000)
      cursor = page[1]
      for _, key in ipairs(page[2]) do keys[#keys + 1] = key end
    until cursor == '0' or #keys > ${MAX_SNAPSHOT_KEYS}
    part.keys = keys
  end
  count = count + #part.keys
  if count > ${MAX_SNAPSHOT_KEYS} then return false end
end
for p, part in ipairs(parts) do
  call('SELECT', part.id)
  local found = {}
  for i, key in ipairs(part.keys) do
    local item, values = {key, 'hash'}, #fields > 0 and redis.pcall('HMGET', key, unpack(fields)) or {}
    if values.err and not string.find(values.err, 'WRONGTYPE', 1, true) then return values end
    for j, value in ipairs(values) do
      if value then item[#item + 1], item[#item + 2], bytes = fields[j], value, bytes + #value
      else addAttribute(item, key, fields[j]) end
    end
    if #pieces > 0 and not values.err then
      if call('HLEN', key) > ${MAX_FIELDS} then return false end
      local row = call('HGETALL', key)
      for j = 1, #row, 2 do
        bytes = bytes + ${NAME_COST} + #row[j + 1]
        for _, piece in ipairs(pieces) do
          if string.find(row[j], piece, 1, true) then item[#item + 1], item[#item + 2] = row[j], row[j + 1] break end
        end
      end
    end
    if #item == 2 then item[2] = call('TYPE', key).ok end
    if item[2] == 'string' then
      bytes = bytes + call('STRLEN', key)
      if bytes <= ${MAX_BYTES} then item[3], item[4] = 'value', call('GET', key) end
    end
    if bytes > ${MAX_BYTES} then return false end
    found[i] = item
  end
  reply[p] = #found > 0 and cjson.encode(found) or '[]'
end
return reply`;

/** The given keys of database `id`, or without them, those that match the pattern. */
export interface SnapshotRequest {
  readonly id: number;
  readonly pattern: string;
  readonly keys: readonly string[] | undefined;
}

/** `type` is as TYPE gives it. A hash has those of the wanted fields that exist, and a string has `value`. */
export type SnapshotItem = [redisKey: string, type: string, ...row: Row];

/** The items of each request. Undefined if there is too much to read, or the script is denied. */
export async function readSnapshot(
  connection: Connection,
  requests: readonly SnapshotRequest[],
  fields: readonly string[],
): Promise<SnapshotItem[][] | undefined> {
  // A glob is matched by the caller, among the fields that hold its longest piece.
  const pieces = fields
    .map((field) => new Glob(field))
    .flatMap((glob) => (glob.isLiteral ? [] : glob.longestRun));
  const args = [requests, fields, pieces].map(toScriptData);
  const reply = await unlessDenied(connection.call<Buffer[] | null>('EVAL', SNAPSHOT_SCRIPT, 0, ...args));
  return reply?.map((items) => fromScriptData(items) as SnapshotItem[]);
}
