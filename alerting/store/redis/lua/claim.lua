-- KEYS: meta, keys. ARGV: an owner and a lifetime for each. Returns a store.Answer for each.
local GRANTED, BUSY, DUPLICATE = 0, 1, 2
local answers = {}
for i = 1, #KEYS - 1 do
  local key, mine, lifetime = KEYS[i + 1], '?' .. ARGV[2 * i - 1], ARGV[2 * i]
  local state = call('GET', key)
  if state == '1' then
    answers[i] = DUPLICATE
  elseif state and state ~= mine then
    answers[i] = BUSY
  else
    answers[i] = GRANTED
    if lifetime ~= '0' then
      call('SET', key, mine, 'PX', lifetime)
    elseif state then
      call('DEL', key)
    end
  end
end
return answers
