-- KEYS: index. ARGV: time, id.
return redis.call('ZADD', KEYS[1], 'NX', ARGV[1], ARGV[2])
