-- Pauses, resumes or cancels a run, from any process. Returns its status before, and the withdrawn tasks.
-- include run

local order = cjson.decode(nextArgument())
local status = redis.call('HGET', state, 'status')
local withdrawn = {}

if isFinal(status) then
  return { status, withdrawn }
end

if order.action == 'pause' then
  pause(order.pause)
elseif order.action == 'resume' then
  setFields({ budget = order.budget })
  if status == 'paused' then
    setFields({ status = 'queued' })
    redis.call('HDEL', state, 'reason', 'message', 'waiting')
  end
else
  setFields({ status = 'cancelled', finishedAt = nowMs() })
  redis.call('HDEL', state, 'reason', 'message', 'waiting')
  withdrawn = withdrawTasks()
end
return { status, withdrawn }
