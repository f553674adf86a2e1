import { PLACEHOLDER } from '../model/row.js';
import type { Keyspace } from './connection.js';
import { toScriptData } from './script-data.js';

/**
 * A verb, a key and its arguments. HSET, DEL, SADD and PEXPIRE are Redis's own. The others are:
 * - PUT key fields: HSET, then HDEL of every other field. A DEL first would make daemons tear the object down.
 * - HDEL key names: leaves the placeholder if no field would remain.
 * - PUBLISH channel message: only if a SADD since the last PUBLISH added a member.
 */
export type Step = readonly [
  verb: 'HSET' | 'PUT' | 'HDEL' | 'DEL' | 'SADD' | 'PEXPIRE' | 'PUBLISH',
  ...string[],
];

// Redis never rolls back, so every type and, where the server can tell, every right is checked first.
const WRITE_SCRIPT = `
local steps, call, allowed = cjson.decode(ARGV[1]), redis.call, redis.acl_check_cmd
local found, unrestricted = {}, {}

local function may(verb, key)
  if verb == 'HSET' then return allowed(verb, key, '', '') end
  if verb == 'DEL' then return allowed(verb, key) end
  return allowed(verb, key, '0')
end
local function permits(verb, key)
  -- A user who may touch a key that nobody would name has no key rules, which spares a check per row.
  if unrestricted[verb] == nil then unrestricted[verb] = not allowed or may(verb, '\\1\\254') or false end
  return unrestricted[verb] or may(verb, key)
end

-- When many new rows go in, one call shows that there is no type to check.
local keys = {}
for i = 1, #steps do keys[i] = steps[i][2] end
local allNew = #keys > 8 and #keys < 4000 and redis.pcall('EXISTS', unpack(keys)) == 0

for i = 1, #steps do
  local verb, key = steps[i][1], keys[i]
  if verb ~= 'PUBLISH' and not allNew then
    local kind = found[key] or call('TYPE', key).ok
    found[key] = kind
    if kind ~= 'none' and kind ~= (verb == 'SADD' and 'set' or 'hash') then return {'type', key, kind} end
  end
  if verb == 'PUT' or verb == 'HDEL' then
    if not permits('HSET', key) then return {'denied', key, 'HSET'} end
    if found[key] == 'hash' and not permits('HDEL', key) then return {'denied', key, 'HDEL'} end
  elseif not permits(verb, key) then return {'denied', key, verb} end
end

local added, done = 0, 0
-- unpack fails at 8,000 values.
local function send(verb, key, list, first)
  for from = first, #list, 4000 do call(verb, key, unpack(list, from, math.min(from + 3999, #list))) end
end
local function keepOnly(key, step)
  local wanted, extra = {}, {}
  for j = 3, #step, 2 do wanted[step[j]] = true end
  for _, name in ipairs(call('HKEYS', key)) do
    if not wanted[name] then extra[#extra + 1] = name end
  end
  send('HDEL', key, extra, 1)
end
local function removeFields(key, step)
  local doomed = {}
  for j = 3, #step do
    if call('HEXISTS', key, step[j]) == 1 then doomed[#doomed + 1] = step[j] end
  end
  if #doomed > 0 and #doomed == call('HLEN', key) then call('HSET', key, '${PLACEHOLDER}', '${PLACEHOLDER}') end
  send('HDEL', key, doomed, 1)
end

local ok, failure = pcall(function()
  for i = 1, #steps do
    local step = steps[i]
    local verb, key = step[1], step[2]
    if verb == 'PUT' or verb == 'HSET' then
      if #step < 4000 then call('HSET', unpack(step, 2)) else send('HSET', key, step, 3) end
      if verb == 'PUT' and found[key] == 'hash' and call('HLEN', key) * 2 + 2 > #step then keepOnly(key, step) end
      found[key] = 'hash'
    elseif verb == 'HDEL' then removeFields(key, step)
    elseif verb == 'SADD' then added = added + call(unpack(step))
    elseif verb ~= 'PUBLISH' then call(unpack(step))
    elseif added > 0 then
      call(unpack(step))
      added = 0
    end
    done = i
  end
end)
if ok then return {'done'} end
return {'failed', tostring(done), type(failure) == 'table' and failure.err or tostring(failure)}`;

export type WriteOutcome =
  | { readonly status: 'done' }
  /** Nothing was written. `detail` is the type that was found, or the command that was denied. */
  | { readonly status: 'type' | 'denied'; readonly key: Buffer; readonly detail: string }
  | { readonly status: 'failed'; readonly stepsDone: number; readonly reason: string };

/** Prepared apart from sending, so that the next batch can be made while the server runs this one. */
export function encodeSteps(steps: readonly Step[]): Buffer {
  return toScriptData(steps);
}

/** Runs the steps atomically, once. A `lost` error means that the outcome is unknown. */
export async function runSteps({ connection }: Keyspace, encoded: Buffer): Promise<WriteOutcome> {
  const [status, subject, detail] = await connection.call<Buffer[]>('EVAL', WRITE_SCRIPT, 0, encoded);
  const name = String(status);
  if (name === 'done') return { status: name };
  if (name === 'type' || name === 'denied') return { status: name, key: subject, detail: String(detail) };
  return { status: 'failed', stepsDone: Number(String(subject)), reason: String(detail) };
}
