-- KEYS: meta, data. ARGV: page bytes, IDs. Returns the data of as many as fit, '' for none.
local reply, room = {}, tonumber(ARGV[1])
for i = 2, #ARGV do
  reply[i - 1] = call('HGET', KEYS[2], ARGV[i]) or ''
  room = room - #reply[i - 1]
  if room < 0 then break end
end
return reply
