-- KEYS: meta, leases. ARGV: name, token.
if lease(KEYS[2], ARGV[1]) == ARGV[2] then
  call('HDEL', KEYS[2], ARGV[1])
end
return 1
