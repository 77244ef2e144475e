-- Raises a run's share of the day's money. Returns whether it did.
-- include workflow

local owner, run, capUsd = nextArgument(), nextArgument(), nextArgument()
local stored = redis.call('HGET', key('runs'), run)
if not stored or not isOwner(owner) then
  return 0
end
local record = cjson.decode(stored)
record.capUsd = tonumber(capUsd)
redis.call('HSET', key('runs'), run, cjson.encode(record))
return 1
