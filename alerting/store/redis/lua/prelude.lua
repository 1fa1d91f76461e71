-- Every script starts here. KEYS[1] is the namespace's own hash.
local VERSION = '1'
local call, meta = redis.call, KEYS[1]

local found = call('HGET', meta, 'version')
if found and found ~= VERSION then
  return redis.error_reply('TOCSIN_VERSION ' .. found)
end

-- Once a script has written anything, Redis lets it go on past maxmemory. So the
-- first write decides for all: stamp is refused when memory is short, and after
-- insist nothing is.
local function stamp() return redis.pcall('HSET', meta, 'version', VERSION) end
local function insist() call('HDEL', meta, '') end

-- Lua would write a large number with an exponent.
local function digits(n) return string.format('%.0f', n) end

-- lease returns a lease's token, expiry and holder, or nothing.
local function lease(leases, name)
  return string.match(call('HGET', leases, name) or '', '^(%d+) (%d+) (.*)$')
end

