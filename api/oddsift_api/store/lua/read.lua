-- KEYS: record, log. ARGV: known revision, first entry, entry after the last, field names...
local revision = redis.call('HGET', KEYS[1], 'revision')
if not revision then return false end
if revision == ARGV[1] then return {revision, {}, {}} end
local entries = {}
if tonumber(ARGV[3]) > tonumber(ARGV[2]) then
  entries = redis.call('LRANGE', KEYS[2], ARGV[2], ARGV[3] - 1)
end
local values = {}
if #ARGV > 3 then values = redis.call('HMGET', KEYS[1], unpack(ARGV, 4)) end
return {revision, values, entries}
