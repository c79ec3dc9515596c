-- KEYS: staged blob. ARGV: position, chunk, seconds to keep it if no commit takes it.
if redis.call('LLEN', KEYS[1]) == tonumber(ARGV[1]) then  -- A resent chunk counts once.
  redis.call('RPUSH', KEYS[1], ARGV[2])
  redis.call('EXPIRE', KEYS[1], ARGV[3])
end
