-- KEYS: meta, data, ids. ARGV: after, limit, page bytes. Returns ID, data, ID, data...
local reply, room, from = {}, tonumber(ARGV[3]), '(' .. ARGV[1]
for _, id in ipairs(call('ZRANGEBYLEX', KEYS[3], from, '+', 'LIMIT', 0, ARGV[2])) do
  local data = call('HGET', KEYS[2], id)
  if not data then
    return redis.error_reply('TOCSIN_DAMAGED a table lists a record that is gone, as happens when Redis evicts keys')
  end
  reply[#reply + 1] = id
  reply[#reply + 1] = data
  room = room - #data
  if room < 0 then break end
end
return reply
