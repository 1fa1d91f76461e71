-- What audit.lua, create.lua and lag.lua share.
local stream, group = KEYS[1], ARGV[1]

local function record(reply)
  local fields = {}
  for i = 1, #reply, 2 do fields[reply[i]] = reply[i + 1] end
  return fields
end

-- Lua, and some servers, would write a large round number with an exponent.
local function digits(n) return string.format('%.0f', n) end

-- Compares IDs as padded text, since Lua's numbers are too short for them.
local function before(a, b)
  local function pad(id)
    return (id:gsub('%d+', function(n) return ('0'):rep(20 - #n) .. n end))
  end
  return pad(a) < pad(b)
end

-- Returns the ID and digest of the newest entry up to bound, or two empty strings.
local function anchor(bound)
  if bound == '0-0' then return '', '' end -- Redis takes it for no bound, and walks the whole stream
  local entry = redis.call('XREVRANGE', stream, bound, '-', 'COUNT', 1)[1]
  if not entry then return '', '' end
  return entry[1], redis.sha1hex(table.concat(entry[2], '\0'))
end

