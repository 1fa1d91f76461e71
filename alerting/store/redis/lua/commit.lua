-- Applies a batch. commit.go lays out the keys and arguments.
-- Redis undoes nothing, so all that can fail comes before the first write.
local PAGE = 1000 -- unpack takes fewer than 8,000 values
local leases, sizes = KEYS[2], KEYS[3]

local a, k = 0, 3
local function arg() a = a + 1; return ARGV[a] end
local function count() return tonumber(arg()) end
local function key() k = k + 1; return KEYS[k] end
local function span(n) a = a + n; return a - n + 1, a end

-- Only Redis 7 can say beforehand that an ACL, or rename-command, forbids one of these.
if redis.acl_check_cmd then
  for _, command in ipairs({
    { 'UNLINK' }, { 'DEL' }, { 'PTTL' }, { 'GET' }, { 'SET', '' }, { 'HDEL', '' }, { 'HSTRLEN', '' },
    { 'ZADD', '0', '' }, { 'ZREM', '' }, { 'ZLEXCOUNT', '-', '+' }, { 'ZRANGEBYLEX', '-', '+' },
  }) do
    local known, allowed = pcall(redis.acl_check_cmd, command[1], meta, unpack(command, 2))
    if not (known and allowed) then
      return redis.error_reply('NOPERM the Redis user may not run ' .. command[1])
    end
  end
end

for _ = 1, count() do
  local name = arg()
  if lease(leases, name) ~= arg() then
    return redis.error_reply('TOCSIN_FENCED ' .. name)
  end
end

local function length(t, id) return call('HSTRLEN', t.data, id) end
local function front(t, from, limit)
  return call('ZRANGEBYLEX', t.ids, from, '[' .. t.through, 'LIMIT', 0, limit)
end

local tables = {}
for i = 1, count() do
  local t = { data = key(), ids = key(), name = arg(), added = count(), through = arg() }
  t.firstPut, t.lastPut = span(2 * count())
  t.firstDelete, t.lastDelete = span(count())
  t.bytes = tonumber(string.match(call('HGET', sizes, t.name) or '0 0', ' (%d+)') or '')
  if not t.bytes then return redis.error_reply('TOCSIN_DAMAGED the size of table ' .. t.name) end
  call('HLEN', t.data) -- these two fail on a key of another type
  call('ZCARD', t.ids)
  tables[i] = t
end
local values = {}
for i = 1, count() do
  values[i] = { key = key(), lifetime = arg(), data = arg() }
end
local added = count()

-- frees reports whether the batch deletes or replaces at least so many bytes.
local function frees(want)
  for _, v in ipairs(values) do want = want - call('STRLEN', v.key) end
  for _, t in ipairs(tables) do
    for i = t.firstPut, t.lastPut, 2 do want = want - length(t, ARGV[i]) end
    for i = t.firstDelete, t.lastDelete do want = want - length(t, ARGV[i]) end
    local from = '-'
    while want > 0 and t.through ~= '' do
      local ids = front(t, from, PAGE)
      if #ids == 0 then break end
      for _, id in ipairs(ids) do want = want - length(t, id) end
      from = '(' .. ids[#ids]
    end
  end
  return want <= 0
end

local refusal = stamp()
if type(refusal) == 'table' then
  local full = string.match(refusal.err, 'OOM .*') -- Redis 6.2 puts the script's line first
  if not full then return refusal end
  -- Giving up on a delivery, or taking a snapshot, writes in order to delete.
  if not frees(added * 4 / 5) then return redis.error_reply(full) end
  insist()
end

local function put(t, first, last)
  local members = {}
  for i = first, last, 2 do
    members[i - first + 1], members[i - first + 2] = '0', ARGV[i]
  end
  if call('ZADD', t.ids, unpack(members)) < #members / 2 then
    for i = first, last, 2 do t.bytes = t.bytes - length(t, ARGV[i]) end
  end
  call('HSET', t.data, unpack(ARGV, first, last))
end

local function delete(t, ids, first, last)
  for i = first, last do t.bytes = t.bytes - length(t, ids[i]) end
  call('HDEL', t.data, unpack(ids, first, last))
  call('ZREM', t.ids, unpack(ids, first, last))
end

local function trim(t)
  local n = call('ZLEXCOUNT', t.ids, '-', '[' .. t.through)
  if n == call('ZCARD', t.ids) then
    return call('UNLINK', t.data, t.ids)
  end
  for _ = 1, n, PAGE do
    local ids = front(t, '-', PAGE)
    delete(t, ids, 1, #ids)
  end
end

for _, t in ipairs(tables) do
  for i = t.firstPut, t.lastPut, 2 * PAGE do put(t, i, math.min(i + 2 * PAGE - 1, t.lastPut)) end
  for i = t.firstDelete, t.lastDelete, PAGE do delete(t, ARGV, i, math.min(i + PAGE - 1, t.lastDelete)) end
  if t.through ~= '' then trim(t) end
  local records = call('ZCARD', t.ids)
  if records == 0 then
    call('HDEL', sizes, t.name)
  else
    call('HSET', sizes, t.name, digits(records) .. ' ' .. digits(math.max(0, t.bytes + t.added)))
  end
end

for _, v in ipairs(values) do
  if v.lifetime == '-1' then
    call('UNLINK', v.key)
  elseif v.lifetime == '0' then
    call('SET', v.key, v.data)
  else
    call('SET', v.key, v.data, 'PX', v.lifetime)
  end
end

while k < #KEYS do
  local seen, lifetime = key(), arg()
  local marked = redis.pcall('GET', seen) == '1'
  if lifetime == '0' then
    if not marked then call('DEL', seen) end
  elseif not marked or call('PTTL', seen) < tonumber(lifetime) then
    call('SET', seen, '1', 'PX', lifetime)
  end
end
return 1
