-- Removes every trace of one run from a BullMQ queue, also the jobs that are locked, which BullMQ itself won't remove.
-- KEYS[1] is the queue's prefix, and ARGV[1] is how the ids of the run's jobs start.

local prefix, idStart = KEYS[1], ARGV[1]

for _, list in ipairs({ 'wait', 'active' }) do
  for _, id in ipairs(redis.call('LRANGE', prefix .. list, 0, -1)) do
    if string.sub(id, 1, #idStart) == idStart then
      redis.call('LREM', prefix .. list, 0, id)
      redis.call('SREM', prefix .. 'stalled', id)
      redis.call('DEL', prefix .. id, prefix .. id .. ':lock')
    end
  end
end
-- Nothing reads the events, which name jobs.
redis.call('DEL', prefix .. 'events')
