-- What a run's owner does with its batches. Each order changes nothing if it comes twice.
-- include ../run
-- include ../usage/timeline

local owner, action = nextArgument(), nextArgument()
local holder, status = unpack(redis.call('HMGET', state, 'owner', 'status'))
if holder ~= owner or isFinal(status) then
  return 'superseded'
end

local requests, answered, replies = key('batchRequests'), key('batchAnswered'), key('batchReplies')
local orders = {}

local function batchedTask(seq)
  local task = decodeOpenTask(seq, redis.call('HGET', open, seq))
  return task and task.worker == BATCHED and task
end

-- Stores a batch's record, and its lines the first time. A run that is being wound up begins no batch.
function orders.save()
  local batch, record, lines = nextArgument(), nextArgument(), nextArgument()
  if lines and redis.call('HGET', state, 'batchStop') ~= '' then
    return 0
  end
  redis.call('HSET', key('batches'), batch, record)
  if lines then
    redis.call('HSET', key('batchLines'), batch, lines)
  end
  return 1
end

function orders.forget()
  local batch = nextArgument()
  redis.call('HDEL', key('batches'), batch)
  return redis.call('HDEL', key('batchLines'), batch)
end

-- Stores replies together with their cost. Returns a 1 for each that its task was still waiting for.
function orders.answer()
  local role, stored = nextArgument(), {}
  noteTimeline()
  while argument < #ARGV do
    local seq, turn, reply, usage = nextArgument(), nextArgument(), nextArgument(), nextArgument()
    local isAwaited = string.match(redis.call('HGET', requests, seq) or '', '^%d+') == turn
    if isAwaited then
      dropRequest(seq)
      redis.call('HSET', replies, seq, (redis.call('HGET', replies, seq) or '') .. reply .. '\n')
      redis.call('SADD', answered, seq)
      for name, amount in pairs(cjson.decode(usage)) do
        count(role, name, amount)
      end
    end
    stored[#stored + 1] = isAwaited and 1 or 0
  end
  return table.concat(stored)
end

-- Lets tasks go on without a reply.
function orders.dismiss()
  while argument < #ARGV do
    local seq = nextArgument()
    if batchedTask(seq) then
      dropRequest(seq)
      redis.call('SADD', answered, seq)
    end
  end
  return 0
end

-- Wakes answered tasks, until so many are awake. Returns them, and how the run's tasks stand.
function orders.wake()
  local openCount, parkedCount = redis.call('HLEN', open), redis.call('HLEN', requests)
  local function awake()
    return openCount - parkedCount - redis.call('SCARD', answered) - redis.call('SCARD', held)
  end
  local woken = {}
  for _, seq in ipairs(redis.call('SPOP', answered, math.max(0, nextArgument() - awake()))) do
    local task = batchedTask(seq)
    if task then
      unbatch(task)
      saveOpenTask(task)
      woken[#woken + 1] = seq
      woken[#woken + 1] = redis.call('HGET', open, seq)
    end
  end
  local mode = redis.call('HMGET', state, 'batchOff', 'batchStop')
  return { woken, mode, openCount, parkedCount, awake() + redis.call('SCARD', answered), redis.call('HLEN', replies) }
end

-- The script has ended, unless the run is being cancelled already; or else another script begins.
function orders.stop()
  if redis.call('HGET', state, 'batchStop') ~= 'cancel' then
    setFields({ batchStop = nextArgument() })
  end
  return 0
end

local reply = orders[action]()
saveCounts()
return reply
