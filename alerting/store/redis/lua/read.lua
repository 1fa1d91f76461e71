-- KEYS: meta, a key. ARGV: the command that reads it.
return call(ARGV[1], KEYS[2])
