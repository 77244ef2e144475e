-- Asks for a decision on a tool call, puts a task aside until there is one, or records one.
-- include ../run

local order = cjson.decode(nextArgument())
local decisions = key('decisions')
local uid, status, reason, firstLiveSeq = unpack(redis.call('HMGET', state, 'uid', 'status', 'reason', 'firstLiveSeq'))

local function isWanted()
  if isFinal(status) or (order.seq and order.seq < tonumber(firstLiveSeq)) then
    return false
  end
  local task = order.worker and findOpenTask(order.seq, order.fingerprint)
  return not order.worker or (task and task.worker == order.worker)
end

-- Returns the decision, 'pending', or 'unasked' if the caller only wanted to know. A call that is no longer needed gets no approval.
local function ask(request)
  if uid ~= order.uid then
    return 'pending'
  end
  local decision = redis.call('HGET', decisions, order.key)
  if decision or redis.call('HEXISTS', approvals, order.key) == 1 then
    return decision or 'pending'
  end
  if request == '' then
    return 'unasked'
  end
  if isWanted() then
    redis.call('HSET', approvals, order.key, (order.seq or '-') .. ' ' .. order.role .. '\n' .. request)
    count(order.role, 'undecided', 1)
    if order.worker then
      redis.call('HSET', key('asked'), order.seq, (redis.call('HGET', key('asked'), order.seq) or '') .. ' ' .. order.key)
    end
  end
  return 'pending'
end

-- Returns 0 if the task is not held, since one of its calls has been decided meanwhile.
local function hold()
  local task = uid == order.uid and findOpenTask(order.seq, order.fingerprint)
  if not task or task.worker ~= order.worker then
    return 1
  end
  local undecided = true
  for _, approvalKey in ipairs(order.keys) do
    undecided = undecided and redis.call('HEXISTS', approvals, approvalKey) == 1
  end
  release(task)
  if undecided then
    task.worker = HELD
    saveOpenTask(task)
    redis.call('SADD', held, task.seq)
    count(task.role, 'held', 1)
  end
  return undecided and 1 or 0
end

-- Returns 'unknown' or 'decided', or else the run's status and the task that can go on.
local function decide(decision)
  local earlier, approval = redis.call('HGET', decisions, order.key), redis.call('HGET', approvals, order.key)
  if earlier then
    -- Each decision has a nonce, so the same text is the same command, sent again after a reconnection.
    return earlier == decision and { status, {} } or 'decided'
  end
  if not approval then
    return 'unknown'
  end
  redis.call('HSET', decisions, order.key, decision)
  dropApproval(order.key)
  count('', 'decided', 1)

  local seq = askerOf(approval)
  local task = decodeOpenTask(seq, redis.call('HGET', open, seq))
  local woken = {}
  if task and task.worker == HELD then
    unhold(task)
    saveOpenTask(task)
    woken = { seq, redis.call('HGET', open, seq) }
  end
  if order.served and status == 'paused' and reason == 'approval' then
    status = 'queued'
    setFields({ status = status })
    redis.call('HDEL', state, 'reason', 'message', 'waiting')
  end
  return { status, woken }
end

local function attend()
  if uid then
    setFields({ attendedUntil = nowMs() + order.forMs })
  end
end

local reply = ({ ask = ask, hold = hold, decide = decide, attend = attend })[order.action](nextArgument())
saveCounts()
return reply
