-- A worker's report on a run: usage, outcomes, tasks handed back, a pause.
-- Returns the run's status and first live task, and a 1 for each outcome that counted.
-- include ../run
-- include ../usage/timeline
-- include ../files/files

local report = cjson.decode(nextArgument())
local uid, status, firstLiveSeq, isBatchRun = unpack(redis.call('HMGET', state, 'uid', 'status', 'firstLiveSeq', 'batchStop'))
if uid ~= report.uid then
  return { 'deleted', 0, '' }
end

local anyCheckpoints = redis.call('EXISTS', checkpoints) == 1
local openTasks, closed = readOpenTasks(7), {}

-- Counts a failure by its code, and by its message's gist. Each keeps its first error.
local function countFailure(role, code, gist, outcome)
  local kind = role .. ':' .. code
  if redis.call('HEXISTS', state, 'example:' .. kind .. ':' .. gist) == 0
    and redis.call('HINCRBY', state, 'gists:' .. kind, 1) > report.mostGists then
    gist = ''
  end
  count(role, 'failed:' .. code, 1)
  count(role, 'cause:' .. code .. ':' .. gist, 1)
  redis.call('HSETNX', state, 'example:' .. kind, outcome)
  redis.call('HSETNX', state, 'example:' .. kind .. ':' .. gist, outcome)
end

local function close(seq, fingerprint, code, gist, outcome, account, footprint)
  local task = openTasks[seq]
  if not task or task.fingerprint ~= fingerprint or (footprint ~= '' and not writeTaskFiles(seq, footprint, 'wrote')) then
    return '0'
  end
  dropDraft(seq)
  if anyCheckpoints then
    forgetLoop(task)
  end
  if isBatchRun then
    forgetBatched(task)
  end
  appendOutcome(task, code == '' and 'done' or 'failed', outcome, task.request, account)
  if code ~= '' then
    countFailure(task.role, code, gist, outcome)
  end
  if task.worker ~= NOBODY then
    count(task.role, 'running', -1)
  end
  openTasks[seq] = nil
  closed[#closed + 1] = seq
  return '1'
end

local function handBack(seq, fingerprint)
  local task = findOpenTask(seq, fingerprint)
  if task and task.worker == report.worker then
    release(task)
  end
end

local function apply()
  noteTimeline()
  for role, usage in pairs(report.usage) do
    for name, amount in pairs(usage) do
      count(role, name, amount)
    end
  end
  local counted = {}
  while argument < #ARGV do
    counted[#counted + 1] = close(nextArgument(), nextArgument(), nextArgument(), nextArgument(), nextArgument(), nextArgument(), nextArgument())
  end
  callWithAll('HDEL', open, closed)
  callWithAll('HDEL', tasks, closed)
  for _, task in ipairs(report.handedBack) do
    handBack(task.seq, task.fingerprint)
  end
  for _, fingerprint in ipairs(report.fellBack or {}) do
    redis.call('SADD', key('fellBack'), fingerprint)
  end
  if report.pause then
    pause(report.pause)
  end
  if report.waiting then
    setFields({ waiting = report.waiting })
  elseif #counted > 0 then
    redis.call('HDEL', state, 'waiting')
  end
  saveCounts()
  return table.concat(counted)
end

-- A command that is sent again after a reconnection has the number of the last one, and gets the same answer.
local number, counted = string.match(redis.call('HGET', key('reports'), report.worker) or '', '(%d+) (%d*)')
if tonumber(number) ~= report.number then
  counted = apply()
  redis.call('HSET', key('reports'), report.worker, report.number .. ' ' .. counted)
end
return { redis.call('HGET', state, 'status'), tonumber(firstLiveSeq), counted }
