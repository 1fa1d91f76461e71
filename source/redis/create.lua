-- Creates the group after an anchor if the stream still holds that very entry. If not,
-- all that came before it is gone too, or this is another stream under the same key.
local id, digest = ARGV[2], ARGV[3]

local start = '0'
if id ~= '' then
  local found, its = anchor(id)
  if found == id and its == digest then start = id end
end
local created = redis.pcall('XGROUP', 'CREATE', stream, group, start, 'MKSTREAM')
if created.err then return created end

-- What was trimmed before the group existed is no loss of the group's.
local info = record(redis.call('XINFO', 'STREAM', stream))
if start == '0' and info['entries-added'] then
  redis.call('XGROUP', 'SETID', stream, group, start, 'ENTRIESREAD', digits(info['entries-added'] - info.length))
end
return created
