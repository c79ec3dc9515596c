-- KEYS: record, log, set of blob names. ARGV: expected revision or '', prefix of the blobs' keys.
local revision = redis.call('HGET', KEYS[1], 'revision')
if not revision or (ARGV[1] ~= '' and ARGV[1] ~= revision) then return 0 end
for _, name in ipairs(redis.call('SMEMBERS', KEYS[3])) do
  redis.call('UNLINK', ARGV[2] .. name)
end
redis.call('UNLINK', KEYS[1], KEYS[2], KEYS[3])
return 1
