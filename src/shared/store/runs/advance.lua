-- Every write of a run's owner: all of it, or none of it if the owner is no longer entitled.
-- Returns 'superseded', or the time, status, budget and counts, which of the tasks need a job, and the withdrawn ones.
-- include run
-- include files/files
-- include tasks/row-tasks

local write = cjson.decode(nextArgument())
local owner, writes, status = unpack(redis.call('HMGET', state, 'owner', 'ownerWrites', 'status'))
local withdrawn = {}

-- Takes the next stored success with this fingerprint, each only once. Returns it and what it once cost, which an
-- offer states in a first line that begins with $.
local function takeReusable(fingerprint)
  local reusable = key('reusable')
  local taken, offered = string.match(redis.call('HGET', reusable, fingerprint) or '', '(%d+) (%d+)')
  if taken == offered then
    return nil
  end
  local field = fingerprint .. ' ' .. taken
  local value = redis.call('HGET', reusable, field)
  redis.call('HDEL', reusable, field)
  redis.call('HSET', reusable, fingerprint, (taken + 1) .. ' ' .. offered)
  local usd, start = string.match(value or '', '^%$(%S+)\n()')
  return usd and string.sub(value, start) or value, usd
end

local function closeDistilled(task, answer, request)
  appendOutcome(task, 'distilled', answer, request, '')
  count(task.role, 'distilled', 1)
  count(task.role, 'distillSavedUsd', write.answerUsd[task.role])
  local row = rowOf(request)
  if row then
    redis.call('SETBIT', key('distilledRows'), row, 1)
  end
end

local function saveGuesses()
  for _, guess in ipairs(write.guesses or {}) do
    if guess[2] == '' then
      redis.call('HDEL', key('guesses'), guess[1])
    else
      redis.call('HSET', key('guesses'), guess[1], guess[2])
    end
  end
end

local function openTasks()
  local reusing = write.taskCount > 0 and redis.call('EXISTS', key('reusable')) == 1
  local opened, requests = {}, {}
  for index = 1, write.taskCount do
    local task = { seq = nextArgument(), fingerprint = nextArgument(), role = nextArgument(), deaths = 0, worker = NOBODY }
    local request = nextArgument()
    noteRowTask(task.seq, request)
    local offer, savedUsd
    if reusing then
      offer, savedUsd = takeReusable(task.fingerprint)
    end
    local value = offer and reuseWithFiles(task.seq, offer)
    if value then
      appendOutcome(task, 'reused', value, request, savedUsd or '')
      count(task.role, 'reused', 1)
      count(task.role, 'reuseSavedUsd', tonumber(savedUsd or 0))
    elseif write.answers and write.answers[index] ~= '' then
      closeDistilled(task, write.answers[index], request)
    else
      local at = #opened + 1
      opened[at], opened[at + 1] = task.seq, encodeOpenTask(task)
      requests[at], requests[at + 1] = task.seq, request
    end
  end
  callWithAll('HSET', open, opened)
  callWithAll('HSET', tasks, requests)
end

local function apply()
  setFields(write.fields)
  for role, issued in pairs(write.issued) do
    count(role, 'issued', issued)
  end
  if write.charged then
    count('', 'charged', write.charged)
  end
  openTasks()
  saveRowTasks()
  saveGuesses()
  if write.clearResults then
    redis.call('UNLINK', key('results'))
  end
  local results = {}
  for index = 1, write.resultCount * 2 do
    results[index] = nextArgument()
  end
  callWithAll('HSET', key('results'), results)
  for _ = 1, write.entryCount do
    redis.call('XADD', journal, '*', 'e', nextArgument())
  end
  if write.checkpoints then
    redis.call('HSET', key('shelves'), write.checkpoints.name, write.checkpoints.text)
  end
  if write.pause then
    pause(write.pause)
  end
  if write.withdraw then
    withdrawn = withdrawTasks()
  end
  if write.fields.status then
    setFields({ finishedAt = nowMs() })
  end
  -- The main agent's scripts offer their own successes there too, which a retry may want.
  if write.fields.status == 'completed' and redis.call('HEXISTS', state, 'scripts') == 0 then
    redis.call('UNLINK', key('reusable'))
  end
  saveCounts()
end

if owner ~= write.owner then
  return 'superseded'
end
-- A command that is sent again after a reconnection has the number of the last one, and changes nothing.
if tonumber(writes) ~= write.number then
  -- A missing write of the owner's, or a missing entry that its script has seen, means that Redis lost data.
  if tonumber(writes) ~= write.number - 1 or (write.seen and #redis.call('XRANGE', journal, write.seen, write.seen) == 0) then
    return 'superseded'
  end
  setFields({ ownerWrites = write.number, leaseUntil = nowMs() + write.leaseMs })
  if not isFinal(status) then
    apply()
  end
end

local seqs, stillOpen = {}, {}
for index = 1, write.taskCount do
  seqs[index] = ARGV[index * 4 - 2]
end
for index, task in ipairs(readAll(open, seqs)) do
  stillOpen[index] = task and '1' or '0'
end
local current = redis.call('HMGET', state, 'status', 'budget')
return { nowMs(), current[1], current[2], redis.call('HGETALL', key('counts')), table.concat(stillOpen), withdrawn }
