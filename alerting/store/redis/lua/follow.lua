-- Chooses a job's namespace. This script alone has no prelude, as it is in none.
-- KEYS: the pointers. ARGV: '1' to leave pointers, a fallback, then the readers.
-- Returns the choice, then any other namespaces that the readers point to.
local votes, found = {}, {}
for i = 3, #ARGV do
  local namespace = redis.call('HGET', KEYS[1], ARGV[i])
  if namespace then
    if not votes[namespace] then found[#found + 1] = namespace end
    votes[namespace] = (votes[namespace] or 0) + 1
  end
end

-- The order of the readers must not matter.
table.sort(found, function(a, b)
  if votes[a] ~= votes[b] then return votes[a] > votes[b] end
  return a < b
end)
found[1] = found[1] or ARGV[2]

if ARGV[1] == '1' then
  redis.call('HDEL', KEYS[1], '') -- after a write, a full Redis lets the script go on
  for i = 3, #ARGV do redis.call('HSETNX', KEYS[1], ARGV[i], found[1]) end
end
return found
