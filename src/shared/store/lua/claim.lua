-- A worker claims the tasks of its jobs. Returns the run's uid, then for each task false, or its deaths and request.
-- include run

-- After this many dead workers a task must run alone. The count goes one higher while it does.
local SUSPECT = 2

local worker = nextArgument()
local uid, status, firstLiveSeq = unpack(redis.call('HMGET', state, 'uid', 'status', 'firstLiveSeq'))
local reply = { uid }

local function claim(seq, fingerprint, alone)
  local task = status == 'running' and tonumber(seq) >= tonumber(firstLiveSeq) and findOpenTask(seq, fingerprint)
  if not task then
    return false
  end
  if task.worker == NOBODY then
    count(task.role, 'running', 1)
  elseif task.worker ~= worker and task.deaths ~= SUSPECT then
    task.deaths = task.deaths + 1
  end
  if alone then
    task.deaths = SUSPECT + 1
  end
  task.worker = worker
  saveOpenTask(task)
  return { task.deaths, redis.call('HGET', tasks, seq) }
end

while argument < #ARGV do
  reply[#reply + 1] = claim(nextArgument(), nextArgument(), nextArgument() == 'alone')
end
saveCounts()
return reply
