-- Removes a consumer if it holds nothing. DELCONSUMER discards pending entries,
-- so nothing may come between the check and the removal.
local stream, group, consumer = KEYS[1], unpack(ARGV)

if #redis.call('XPENDING', stream, group, '-', '+', 1, consumer) > 0 then return 0 end
redis.call('XGROUP', 'DELCONSUMER', stream, group, consumer)
return 1
