-- Returns how many entries the group has not read, or -1, and the age of the first. It writes nothing.
local pageSize, maxEntries, maxBytes = 100, 10000, 4 * 1024 * 1024
local firstPlausibleTime = 1e12 -- in 2001

local function answer(events, millis)
  return {'events', digits(events), 'millis', digits(millis)}
end

local length = redis.call('XLEN', stream)
if length == 0 then return answer(0, 0) end
local books = {['last-delivered-id'] = '0-0'}
for _, reply in ipairs(redis.call('XINFO', 'GROUPS', stream)) do
  if reply[2] == group then books = record(reply) end
end
local last = books['last-delivered-id']
local oldest = redis.call('XRANGE', stream, '(' .. last, '+', 'COUNT', 1)[1]
if not oldest then return answer(0, 0) end

local now, added = redis.call('TIME'), tonumber(oldest[1]:match('%d+'))
local age = added < firstPlausibleTime and 0 or math.max(0, now[1] * 1000 + math.floor(now[2] / 1000) - added)
if anchor(last) == '' then return answer(length, age) end

-- A short backlog is counted even where the server has a figure, which a restart can spoil.
local events, bytes, size = 0, 0, 1
while events <= maxEntries and bytes < maxBytes do
  local page = redis.call('XRANGE', stream, '(' .. last, '+', 'COUNT', size)
  events = events + #page
  if #page < size then return answer(events, age) end
  if books.lag and events >= pageSize then break end
  for _, entry in ipairs(page) do
    for _, text in ipairs(entry[2]) do bytes = bytes + #text end
  end
  last, size = page[#page][1], math.min(2 * size, pageSize) -- slowly, in case the entries are large
end
return answer(books.lag and math.max(events, math.min(books.lag, length)) or -1, age)
