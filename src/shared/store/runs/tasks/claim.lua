-- A worker claims the tasks of its jobs. Returns the run's uid and whether it has a cost cap,
-- then for each task false, or its deaths, request and checkpoint.
-- include ../run

local worker, knownFormat = nextArgument(), tonumber(nextArgument())
if tonumber(redis.call('HGET', state, 'format') or 0) > knownFormat then
  return redis.error_reply('A run is stored in a newer format than this worker reads. Upgrade Taskyard on this worker.')
end
local uid, status, firstLiveSeq = unpack(redis.call('HMGET', state, 'uid', 'status', 'firstLiveSeq'))
local capped = cjson.decode(redis.call('HGET', state, 'budget') or '{}').maxCostUsd
local reply = { uid, capped and 1 or 0 }

local anyCheckpoints = redis.call('EXISTS', checkpoints) == 1
local openTasks, claimed = readOpenTasks(3), {}

-- The checkpoint, and then its parts.
local function checkpointOf(seq)
  local texts, text = {}, redis.call('HGET', checkpoints, seq)
  while text do
    texts[#texts + 1] = text
    text = redis.call('HGET', checkpoints, seq .. ' ' .. #texts)
  end
  return #texts > 0 and texts
end

local function claim(seq, fingerprint, alone)
  local task = openTasks[seq]
  if not task or task.fingerprint ~= fingerprint or task.worker == HELD or task.worker == BATCHED then
    return false
  end
  if status ~= 'running' or tonumber(seq) < tonumber(firstLiveSeq) then
    -- Its job was delivered again, so the run must not wait for a reply from the worker that had it.
    release(task)
    return false
  end
  if task.worker == NOBODY then
    count(task.role, 'running', 1)
  elseif task.worker ~= worker and task.deaths ~= ISOLATE_AFTER then
    task.deaths = task.deaths + 1
  end
  if alone then
    task.deaths = ISOLATE_AFTER + 1
  end
  task.worker = worker
  claimed[#claimed + 1] = seq
  claimed[#claimed + 1] = encodeOpenTask(task)
  return { task.deaths, task.request, anyCheckpoints and checkpointOf(seq) }
end

while argument < #ARGV do
  reply[#reply + 1] = claim(nextArgument(), nextArgument(), nextArgument() == 'alone')
end
callWithAll('HSET', open, claimed)
saveCounts()
return reply
