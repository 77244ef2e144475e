-- What the scripts of a run share. KEYS[1] is the run's state; run-keys.ts describes the other parts.
-- include ../../redis/clock

local state = KEYS[1]
local prefix = string.sub(state, 1, -#'state' - 1)

local function key(part)
  return prefix .. part
end

local journal, open, tasks = key('journal'), key('open'), key('tasks')
local details, outcomeIndex, checkpoints = key('details'), key('index'), key('checkpoints')

local argument = 0
local function nextArgument()
  argument = argument + 1
  return ARGV[argument]
end

-- One command for many values costs far less than one each, but Lua can pass only a few thousand at a time.
local SLICE = 1000

local function callWithAll(command, hash, values)
  for first = 1, #values, SLICE do
    redis.call(command, hash, unpack(values, first, math.min(first + SLICE - 1, #values)))
  end
end

-- What a hash has for each of the fields, with false for a missing one.
local function readAll(hash, fields)
  local values = {}
  for first = 1, #fields, SLICE do
    local some = redis.call('HMGET', hash, unpack(fields, first, math.min(first + SLICE - 1, #fields)))
    for index = 1, #some do
      values[first + index - 1] = some[index]
    end
  end
  return values
end

-- Sums up the time that a run has spent paused since it started.
local function notePause(status)
  local startedAt, pausedAt = unpack(redis.call('HMGET', state, 'startedAt', 'pausedAt'))
  if status == 'paused' and startedAt then
    redis.call('HSETNX', state, 'pausedAt', nowMs())
  elseif pausedAt then
    redis.call('HINCRBY', state, 'pausedMs', nowMs() - pausedAt)
    redis.call('HDEL', state, 'pausedAt')
  end
end

local function setFields(fields)
  if fields.status then
    notePause(fields.status)
  end
  for field, value in pairs(fields) do
    redis.call('HSET', state, field, value)
  end
  -- Servers listen for runs to take. One that hears nothing finds the run a little later.
  if fields.status == 'queued' then
    local namespace, id = string.match(state, '^(.-):run:{(.*)}:state$')
    redis.pcall('PUBLISH', namespace .. ':queued', id)
  end
end

local function isFinal(status)
  return status ~= 'queued' and status ~= 'running' and status ~= 'paused'
end

-- A pause for approval is skipped if a decision has been made since it was asked for, or someone is at a prompt.
local function isNeeded(cause)
  return not cause.decided
    or (cause.decided == redis.call('HLEN', key('decisions')) and tonumber(redis.call('HGET', state, 'attendedUntil') or 0) <= nowMs())
end

local function pause(cause)
  local status = redis.call('HGET', state, 'status')
  if (status == 'queued' or status == 'running') and isNeeded(cause) then
    setFields({ status = 'paused', reason = cause.reason, message = cause.message, cap = cause.cap or '', excused = cause.excused and cjson.encode(cause.excused) })
  end
end

-- Counts are summed here and written once, by saveCounts.
local deltas = {}

local function count(role, name, delta)
  local field = role .. ':' .. name
  deltas[field] = (deltas[field] or 0) + delta
end

local function saveCounts()
  for field, delta in pairs(deltas) do
    if delta ~= 0 then
      redis.call('HINCRBYFLOAT', key('counts'), field, string.format('%.12f', delta))
    end
  end
end

local NOBODY = '-'

local function encodeOpenTask(task)
  return task.fingerprint .. ' ' .. task.role .. ' ' .. task.deaths .. ' ' .. task.worker
end

local function saveOpenTask(task)
  redis.call('HSET', open, task.seq, encodeOpenTask(task))
end

-- After this many dead workers a task must run alone. The count goes one higher while it does.
local ISOLATE_AFTER = 2

-- The task stays open, with no worker on it.
local function release(task)
  if task.worker ~= NOBODY then
    task.worker = NOBODY
    task.deaths = math.min(task.deaths, ISOLATE_AFTER)
    saveOpenTask(task)
    count(task.role, 'running', -1)
  end
end

local function decodeOpenTask(seq, text, request)
  local fingerprint, role, deaths, worker = string.match(text or '', '^(%S+) (%S+) (%d+) (%S+)$')
  return fingerprint
    and { seq = seq, fingerprint = fingerprint, role = role, deaths = tonumber(deaths), worker = worker, request = request }
end

-- The open task of that number, if it is the one that the caller means.
local function findOpenTask(seq, fingerprint)
  local task = decodeOpenTask(seq, redis.call('HGET', open, seq))
  return task and task.fingerprint == fingerprint and task or nil
end

-- The arguments that are left come in groups of `size`, each of which starts with a task's number. Returns those of the
-- tasks that are open, with their requests, by number.
local function readOpenTasks(size)
  local seqs, found = {}, {}
  for index = argument + 1, #ARGV, size do
    seqs[#seqs + 1] = ARGV[index]
  end
  local texts, requests = readAll(open, seqs), readAll(tasks, seqs)
  for index, seq in ipairs(seqs) do
    found[seq] = decodeOpenTask(seq, texts[index], requests[index])
  end
  return found
end

-- Appends a task's outcome, keeps what it asked and how it went under the same id, and indexes that id.
local function appendOutcome(task, kind, outcome, request, account)
  local id = redis.call('XADD', journal, '*', 'e', kind .. ' ' .. task.seq .. ' ' .. task.fingerprint .. '\n' .. outcome)
  local asked = string.sub(request, 1, string.find(request, '\n', 1, true))
  redis.call('XADD', details, id, 'd', task.role .. '\n' .. asked .. account)
  local ms, ordinal = string.match(id, '(%d+)-(%d+)')
  redis.call('SETRANGE', outcomeIndex, task.seq * 9, struct.pack('>I6I3', ms, ordinal))
  count(task.role, kind == 'failed' and 'failed' or 'succeeded', 1)
end

-- include held
-- include batched

-- Cancels every task that has no outcome. Returns the open ones, so that their jobs can be removed.
local function withdrawTasks()
  forgetLoops()
  saveCounts()
  deltas = {}
  local counts = key('counts')
  for _, field in ipairs(redis.call('HKEYS', counts)) do
    local role = string.match(field, '^([^:]+):issued$')
    if role then
      local totals = redis.call('HMGET', counts, field, role .. ':succeeded', role .. ':failed')
      redis.call('HSET', counts, role .. ':cancelled', totals[1] - (totals[2] or 0) - (totals[3] or 0), role .. ':running', 0)
      redis.call('HDEL', counts, role .. ':batched')
    end
  end
  local withdrawn = redis.call('HGETALL', open)
  redis.call('UNLINK', open, tasks, key('drafts'))
  redis.call('UNLINK', key('batchRequests'), key('batchBodies'), key('batchAnswered'), key('batchReplies'))
  return withdrawn
end
