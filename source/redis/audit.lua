-- Finds entries that left the stream before the group read them, and moves the group's
-- books past them, so that only one replica counts each. See type findings for the rest.
local thorough, server, witness, balanced = ARGV[2] == '1', ARGV[3], ARGV[4], ARGV[5] == '1'

local info, books = record(redis.call('XINFO', 'STREAM', stream)), nil
for _, reply in ipairs(redis.call('XINFO', 'GROUPS', stream)) do
  if reply[2] == group then books = record(reply) end
end
if not books then return redis.error_reply('NOGROUP the consumer group is gone') end

local last, read = books['last-delivered-id'], books['entries-read']
local newest, added = info['last-generated-id'], info['entries-added']
local first = info['first-entry'] and info['first-entry'][1]
local caughtUp = not before(last, newest)
local overtaken = not caughtUp and (not first or before(last, first))

local function setBooks(id, count)
  if count then
    redis.call('XGROUP', 'SETID', stream, group, id, 'ENTRIESREAD', digits(count))
  else
    redis.call('XGROUP', 'SETID', stream, group, id)
  end
  last, read = id, count
end

-- Redis 7.0 neither replicates entries-read nor appends it to its file, so the figure
-- is void on another server, and on one that started after the last delivered entry.
if thorough or overtaken or (caughtUp and added and read ~= added) then
  local about = redis.pcall('INFO', 'server')
  if type(about) ~= 'string' then about = 'run_id:unknown uptime_in_seconds:0' end
  local current = about:match('run_id:(%w+)')
  if current ~= server then
    local now = tonumber(about:match('server_time_usec:(%d+)') or 0) / 1000
    local started = now - (about:match('uptime_in_seconds:(%d+)') + 1) * 1000
    local sound = server == '' and now > 0 and (last == '0-0' or tonumber(last:match('%d+')) >= started)
    if read and not sound then setBooks(last, nil) end
    server, witness, balanced = current, '', false
  end
end

local lost, certainty = 0, 'exact'
if caughtUp then
  if added and read ~= added then
    if balanced and read and read < added then lost = added - read end
    if last == newest then setBooks(last, added) end
  end
  balanced = last == newest
elseif overtaken and read then
  lost = math.max(0, added - info.length - read)
  if lost > 0 then setBooks(last, read + lost) end
elseif overtaken then
  if not first then witness = newest end
  if witness ~= '' and before(last, witness) and (not first or before(witness, first)) then
    lost, certainty = 1, 'at least'
    setBooks(witness, nil)
  elseif last ~= '0-0' then
    certainty = 'unknown'
  end
end
if witness == '' or not before(last, witness) or (first and before(witness, first)) then
  witness = caughtUp and '' or (overtaken and first) or newest
end

local id, digest = '', ''
if thorough then
  local oldestPending = redis.call('XPENDING', stream, group, '-', '+', 1)[1]
  local bound = oldestPending and not before(last, oldestPending[1]) and '(' .. oldestPending[1]
  id, digest = anchor(bound or last)
end
return {'lost', digits(lost), 'certainty', certainty, 'server', server, 'witness', witness,
  'balanced', balanced and '1' or '0', 'anchor', id, 'digest', digest}
