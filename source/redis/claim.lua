-- Moves a page of a consumer's pending entries to an heir, if it is still silent.
-- Returns how many it held and how many moved: from 7.0, XCLAIM drops trimmed ones unreported.
local stream, group, owner, patience, heir, page = KEYS[1], unpack(ARGV)

for _, consumer in ipairs(redis.call('XINFO', 'CONSUMERS', stream, group)) do
  local name, idle = consumer[2], consumer[6]
  if name == owner and idle < tonumber(patience) then return {0, 0} end
end

local held = redis.call('XPENDING', stream, group, '-', '+', page, owner)
if #held == 0 then return {0, 0} end
local claim = {'XCLAIM', stream, group, heir, 0}
for _, entry in ipairs(held) do claim[#claim + 1] = entry[1] end
claim[#claim + 1] = 'JUSTID'
return {#held, #redis.call(unpack(claim))}
