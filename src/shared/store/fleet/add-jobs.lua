-- Adds jobs to a BullMQ queue, each through `addStandardJob`, which is BullMQ's own script. KEYS are that script's.
-- `ends` has a letter for each of the ids that follow it: f for the front of the queue, or b for the back.

local prefix, name, timestamp, ends = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local options = {
  f = cmsgpack.pack({ removeOnComplete = true, lifo = true }),
  b = cmsgpack.pack({ removeOnComplete = true }),
}

-- Nothing reads the two events that BullMQ would log for each job.
local withoutEvents = {
  call = function(command, ...)
    return command ~= 'XADD' and redis.call(command, ...)
  end,
}

for index = 1, #ends do
  local job = cmsgpack.pack({ prefix, ARGV[index + 4], name, timestamp })
  addStandardJob({ job, '{}', options[string.sub(ends, index, index)] }, withoutEvents)
end
