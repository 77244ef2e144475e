-- Unless the run has been deleted meanwhile, since this would bring its key back.
if redis.call('EXISTS', KEYS[1]) == 1 then
  redis.call('HSET', KEYS[1], 'questions', ARGV[1])
end
