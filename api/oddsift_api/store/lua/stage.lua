-- KEYS: staged blob. ARGV: position, chunk.
if redis.call('LLEN', KEYS[1]) == tonumber(ARGV[1]) then  -- A resent chunk counts once.
  redis.call('RPUSH', KEYS[1], ARGV[2])
end
