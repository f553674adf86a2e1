// The script that reads, judges and writes each row in one step, so that no other writer comes between.
//
// An edit is [how, key, field, value, ...]. `how` is its kind, or an object with the kind and whatever
// else it needs. The script must give an edit the meaning that `applyEdit` gives it.
import { PLACEHOLDER } from '../../../model/row.js';
import { DEL_SET, KEY_SET } from '../../../model/staging.js';
import { MAX_FIELDS } from '../redis/read-script.js';
import { compact } from '../redis/script-data.js';

/** The script answers with one of these for each edit. */
export const Letter = {
  created: 'c',
  changed: 'm',
  changedPart: 'p',
  rebuilt: 'r',
  deleted: 'd',
  deletedAbsent: 'x',
  unchanged: 'u',
  absent: 'a',
} as const;

/** Stands for the `how` of the edit before, which is slow to decode for each row. */
export const AS_BEFORE = 0;

const CHECKS = `
local edits, call, allowed = cjson.decode(ARGV[1]), redis.call, redis.acl_check_cmd
local raw, withRows = ARGV[2] == '1', ARGV[3] == '1'
local plain = {merge = {kind = 'merge'}, replace = {kind = 'replace'}, delete = {kind = 'delete'}}
local unrestricted, found, sizes, keys = {}, {}, {}, {}

local function may(verb, key)
  if verb == 'HSET' then return allowed(verb, key, '', '') end
  if verb == 'DEL' or verb == 'PERSIST' then return allowed(verb, key) end
  return allowed(verb, key, '0')
end
local function needRight(verb, key)
  -- A user who may touch a key that nobody would name has no key rules, which spares a check per row.
  if unrestricted[verb] == nil then unrestricted[verb] = not allowed or may(verb, '\\1\\254') or false end
  if not (unrestricted[verb] or may(verb, key)) then error({refusal = 'denied', key = key, detail = verb}) end
end
local function needType(key, wanted)
  local kind = found[key]
  if not kind then
    local size = wanted == 'hash' and redis.pcall('HLEN', key)
    if type(size) == 'number' then kind, sizes[key] = size == 0 and 'none' or 'hash', size
    else kind = call('TYPE', key).ok end
    found[key] = kind
  end
  if kind ~= 'none' and kind ~= wanted then error({refusal = 'type', key = key, detail = kind}) end
end

-- When many new rows go in, a few calls show that there is nothing to read.
for i = 1, #edits do keys[i] = edits[i][2] end
local allNew = #keys > 8
for from = 1, #keys, 4000 do
  allNew = allNew and redis.pcall('EXISTS', unpack(keys, from, math.min(from + 3999, #keys))) == 0
end

-- Redis never rolls back, so every type and, where the server can tell, every right is checked first.
local function check(how, key)
  if not allNew then needType(key, how.type or 'hash') end
  if how.table then
    local staging = '_' .. key
    needType(staging, 'hash')
    needRight('HSET', staging)
    needRight('DEL', staging)
    if how.isChecked then return end
    how.isChecked = true
    for _, set in ipairs({how.table .. '${KEY_SET}', how.table .. '${DEL_SET}'}) do
      needType(set, 'set')
      needRight('SADD', set)
    end
    needRight('PUBLISH', how.channel)
  elseif how.kind == 'delete' then
    needRight('DEL', key)
    found[key] = 'none'
  elseif how.type then needRight('SET', key)
  else
    if not unrestricted.HSET then needRight('HSET', key) end
    if found[key] == 'hash' and (how.kind == 'replace' or how.remove) then needRight('HDEL', key) end
    if how.ttl and how.ttl ~= '0' then needRight('PEXPIRE', key) end
  end
end`;

const JUDGING = `
local function twin(name)
  return string.byte(name, -1) == 64 and string.sub(name, 1, -2) or name .. '@'
end

-- The names that a merge takes away, unless it gives them too.
local function displaced(how, edit)
  local names = {}
  for _, name in ipairs(how.remove or {}) do
    names[#names + 1] = name
    if string.byte(name, -1) ~= 64 then names[#names + 1] = twin(name) end
  end
  if how.style ~= 'exact' then
    for j = 3, #edit, 2 do names[#names + 1] = twin(edit[j]) end
  end
  return names
end

-- Whether the edit changes the row, the names that must go, and the fields that stay as they are.
local function judge(how, edit, before, partial)
  -- Most rows of a load come back as they were dumped.
  if #edit == #before + 2 and #before > 0 and not how.remove and not how.table and not how.style then
    local j = 1
    while j <= #before and before[j] == edit[j + 2] do j = j + 1 end
    if j > #before then return false, {} end
  end
  local old, given, doomed, differs = {}, {}, {}, false
  for j = 1, #before, 2 do old[before[j]] = before[j + 1] end
  for j = 3, #edit, 2 do given[edit[j]] = true end
  if how.style == 'keep-lists' then
    local typed = given
    given = {}
    for j = 3, #edit, 2 do
      if old[edit[j] .. '@'] and not typed[edit[j] .. '@'] then edit[j] = edit[j] .. '@' end
      given[edit[j]] = true
    end
  end
  local candidates, step = before, 2
  if how.kind ~= 'replace' then candidates, step = displaced(how, edit), 1 end
  local seen = {}
  for _, name in ipairs(how.kind == 'replace' and how.consumerState or {}) do seen[name] = true end
  for j = 1, #candidates, step do
    local name = candidates[j]
    if old[name] and not given[name] and not seen[name] then seen[name], doomed[#doomed + 1] = true, name end
  end
  for j = 1, how.style == 'no-lists' and #before or 0, 2 do
    local list = before[j]
    if string.byte(list, -1) == 64 and how.kind ~= 'replace' and not seen[list] then
      local name = twin(list)
      doomed[#doomed + 1] = list
      if seen[name] or not old[name] then edit[#edit + 1], edit[#edit + 2] = name, before[j + 1] end
    end
  end
  if #edit == 2 and #doomed * 2 == #before and not partial then
    edit[3], edit[4] = '${PLACEHOLDER}', '${PLACEHOLDER}'
    for j = #doomed, 1, -1 do
      if doomed[j] == '${PLACEHOLDER}' then table.remove(doomed, j) end
    end
  end
  for j = 3, #edit, 2 do
    differs = differs or old[edit[j]] ~= edit[j + 1]
    old[edit[j]] = nil
  end
  local losesField = false
  for _, name in ipairs(doomed) do
    losesField = losesField or name ~= '${PLACEHOLDER}' or old[name] ~= '${PLACEHOLDER}'
    old[name] = nil
  end
  -- The placeholder alone is not worth a rebuild, and no replacement is about it unless it is raw.
  local losesPlaceholder = #doomed > 0 and not how.table and (raw or how.kind ~= 'replace')
  return differs or losesField or losesPlaceholder, doomed, old, losesField
end`;

const WRITING = `
local wrote, fieldsMet = false, 0
local function write(...)
  local reply = call(...)
  wrote = true
  return reply
end
-- unpack fails at 8,000 values.
local function send(verb, key, list, first)
  if #list < 4000 and #list >= first then
    call(verb, key, unpack(list, first))
    wrote = true
    return
  end
  for from = first, #list, 4000 do write(verb, key, unpack(list, from, math.min(from + 3999, #list))) end
end

local function writeString(how, key, edit)
  local value = call('GET', key)
  if how.kind == 'delete' and not value then return '${Letter.absent}' end
  if value == edit[4] then return '${Letter.unchanged}' end
  if how.kind == 'delete' then write('DEL', key) return '${Letter.deleted}', {'value', value} end
  write('SET', key, edit[4])
  return value and '${Letter.changed}' or '${Letter.created}', value and {'value', value}
end

-- Of a huge row, a merge reads only what it touches.
local function readTouched(how, key, edit)
  local names, before, seen = displaced(how, edit), {}, {}
  for j = 3, #edit, 2 do names[#names + 1] = edit[j] end
  for _, name in ipairs(names) do
    local value = not seen[name] and call('HGET', key, name)
    seen[name] = true
    if value then before[#before + 1], before[#before + 2] = name, value end
  end
  return before
end

local function writeRow(how, key, edit)
  local size = sizes[key]
  if size == nil and allNew then size = 0 end
  size, sizes[key] = size or redis.pcall('HLEN', key), false
  if type(size) ~= 'number' then size = #call('HKEYS', key) end
  fieldsMet = fieldsMet + size
  local letter, before = '${Letter.created}', nil
  if size == 0 then
    if how.kind == 'delete' or how.ifExists then return '${Letter.absent}' end
    if #edit == 2 then edit[3], edit[4] = '${PLACEHOLDER}', '${PLACEHOLDER}' end
    send('HSET', key, edit, 3)
  elseif how.kind == 'delete' then
    before = withRows and call('HGETALL', key)
    write('DEL', key)
    return '${Letter.deleted}', before
  else
    local partial = how.kind ~= 'replace' and size > ${MAX_FIELDS} + 2 * #(how.remove or {})
    partial = partial and type(redis.pcall('HGET', key, '')) ~= 'table'
    before = partial and readTouched(how, key, edit) or call('HGETALL', key)
    if partial then fieldsMet = fieldsMet - size + #edit end
    local changes, doomed = judge(how, edit, before, partial)
    if how.ttl and not changes then changes = (call('PTTL', key) < 0) == (how.ttl ~= '0') end
    if not changes then return '${Letter.unchanged}' end
    if #doomed > 0 then needRight('HDEL', key) end
    -- A DEL first would make the switch's daemons tear the object down.
    send('HSET', key, edit, 3)
    send('HDEL', key, doomed, 1)
    letter = partial and '${Letter.changedPart}' or '${Letter.changed}'
    if how.ttl == '0' and call('PTTL', key) >= 0 then write('PERSIST', key) end
  end
  if how.ttl and how.ttl ~= '0' then write('PEXPIRE', key, how.ttl) end
  return letter, before
end

-- The row as it will be once the consumer has taken what is staged.
local function readPending(how, key, staging, member)
  local isGone = allNew or sizes[key] == 0 or call('SISMEMBER', how.table .. '${DEL_SET}', member) == 1
  local row = isGone and {} or call('HGETALL', key)
  if sizes[staging] == 0 then return row end
  local staged, at = call('HGETALL', staging), {}
  if #staged == 0 then return row end
  for j = 1, #row, 2 do at[row[j]] = j end
  for j = 1, #staged, 2 do
    local slot = at[staged[j]] or #row + 1
    row[slot], row[slot + 1] = staged[j], staged[j + 1]
  end
  return row
end

local listened = {}
local function ring(how)
  write('PUBLISH', how.channel, 'G')
  if not how.oldChannel then return end
  if listened[how.table] == nil then listened[how.table] = redis.pcall('PUBSUB', 'NUMSUB', how.oldChannel)[2] ~= 0 end
  if listened[how.table] then redis.pcall('PUBLISH', how.oldChannel, 'G') end
end

local function produce(how, key, edit)
  local staging, member = '_' .. key, string.sub(key, #how.table + #how.separator + 1)
  local before = readPending(how, key, staging, member)
  sizes[staging] = false
  fieldsMet = fieldsMet + #before / 2
  local exists, deletes = #before > 0, how.kind == 'delete'
  local letter, kept, rebuilds = exists and '${Letter.deleted}' or '${Letter.deletedAbsent}', nil, false
  if not exists and (how.ifExists or (deletes and not how.always)) then return '${Letter.absent}' end
  if not deletes and not exists and #edit > 2 then letter = '${Letter.created}'
  elseif not deletes then
    local changes, doomed
    changes, doomed, kept, rebuilds = judge(how, edit, before)
    if not changes and not how.always then return '${Letter.unchanged}' end
    -- A rebuilt row would lose the consumer's own state.
    if rebuilds and how.consumerState then
      needRight('HDEL', key)
      send('HDEL', key, doomed, 1)
      send('HDEL', staging, doomed, 1)
      rebuilds = false
    end
    for _, name in ipairs(how.consumerState or {}) do kept[name] = nil end
    letter = rebuilds and '${Letter.rebuilt}' or exists and '${Letter.changed}' or '${Letter.created}'
  end
  local added = write('SADD', how.table .. '${KEY_SET}', member)
  if deletes or rebuilds then
    added = added + write('SADD', how.table .. '${DEL_SET}', member)
    write('DEL', staging)
  end
  if not deletes then
    -- A consumer takes the staged fields for the whole row, and no fields for a deletion.
    if how.style ~= 'exact' or rebuilds or #edit == 2 then
      for j = 1, #before, 2 do
        if kept[before[j]] then edit[#edit + 1], edit[#edit + 2] = before[j], before[j + 1] end
      end
    end
    if #edit == 2 then edit[3], edit[4] = '${PLACEHOLDER}', '${PLACEHOLDER}' end
    send('HSET', staging, edit, 3)
  end
  if added > 0 or (how.always and how.style ~= 'exact') then ring(how) end
  return letter, exists and before
end`;

const MAIN = `
local letters, befores, at = {}, {}, 0
local function guarded(work)
  local how
  for i = 1, #edits do
    local edit = edits[i]
    at, wrote = i, false
    if edit[1] ~= ${AS_BEFORE} then how = plain[edit[1]] or edit[1] end
    work(how, edit[2], edit)
  end
end
local ok, failure = pcall(guarded, check)
if ok then
  ok, failure = pcall(guarded, function(how, key, edit)
    local letter, before = (how.type and writeString or how.table and produce or writeRow)(how, key, edit)
    letters[at] = letter
    if withRows then befores[at] = before or false end
  end)
end
local reply = {table.concat(letters), withRows and cjson.encode(befores) or '', fieldsMet}
if ok then return reply end
if type(failure) ~= 'table' then failure = {err = tostring(failure)} end
reply[4] = cjson.encode({wrote = wrote, refusal = failure.refusal, key = failure.key, detail = failure.detail or failure.err})
return reply`;

export const WRITE_SCRIPT = compact([CHECKS, JUDGING, WRITING, MAIN].join('\n'));
