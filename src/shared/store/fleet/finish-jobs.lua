-- Removes finished jobs from a BullMQ queue, as BullMQ does for one job in each call, but only those that the worker
-- still has locked. KEYS[1] is the queue's prefix.

local prefix, token = KEYS[1], ARGV[1]
local active, locks, finished, keys = prefix .. 'active', {}, {}, {}

for index = 2, #ARGV do
  locks[index - 1] = prefix .. ARGV[index] .. ':lock'
end
for index, holder in ipairs(redis.call('MGET', unpack(locks))) do
  local id = ARGV[index + 1]
  if holder == token and redis.call('LREM', active, '-1', id) == 1 then
    finished[#finished + 1] = id
    keys[#keys + 1] = prefix .. id
    keys[#keys + 1] = locks[index]
  end
end
if #finished > 0 then
  redis.call('DEL', unpack(keys))
  redis.call('SREM', prefix .. 'stalled', unpack(finished))
end
