-- KEYS: meta, leases. ARGV: name, holder, token, microseconds. Returns the token.
local leases, name, holder, token = KEYS[2], ARGV[1], ARGV[2], ARGV[3]
local time = call('TIME')
local now = time[1] * 1000000 + time[2]

local current, expiry, currentHolder = lease(leases, name)
if token ~= '0' and token ~= current then
  return redis.error_reply('TOCSIN_FENCED ' .. name)
elseif token == '0' and current and currentHolder ~= holder and now < tonumber(expiry) then
  return redis.error_reply('TOCSIN_HELD ' .. name)
end

insist() -- nobody could empty a full Redis without a lease
if token == '0' then
  -- The clock keeps tokens rising when Redis has lost its data, and the last
  -- token does when the clock has gone back.
  token = digits(math.max(now, (call('HGET', meta, 'token') or 0) + 1))
  call('HSET', meta, 'version', VERSION, 'token', token)
end
call('HSET', leases, name, token .. ' ' .. digits(now + ARGV[4]) .. ' ' .. holder)
return token
