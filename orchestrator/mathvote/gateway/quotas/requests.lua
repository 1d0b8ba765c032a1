-- One tenant's requests, counted atomically. local.py applies the same rules in memory.
-- KEYS: the starts of recent requests; the leases of those in flight, scored by expiry.
-- ARGV: the verb, the lease's id, then the verb's numbers. A negative limit is no limit.
-- Both keys are sets of ids, so each verb is safe to repeat.
local starts, leases = KEYS[1], KEYS[2]
local verb, id = ARGV[1], ARGV[2]
local WINDOW, LEASE = 60000, 10000

-- The server's clock, so that the replicas' clocks need not agree.
local clock = redis.call("TIME")
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local function hold(lease)
  redis.call("ZADD", leases, now + LEASE, lease)
  redis.call("PEXPIRE", leases, LEASE)
end

local function held()
  redis.call("ZREMRANGEBYSCORE", leases, "-inf", now)
  return redis.call("ZCARD", leases)
end

if verb == "admit" then
  local rate, slots = tonumber(ARGV[3]), tonumber(ARGV[4])
  redis.call("ZREMRANGEBYSCORE", starts, "-inf", now - WINDOW)
  if redis.call("ZSCORE", starts, id) then
    return { "", 0 }
  end
  if rate >= 0 and redis.call("ZCARD", starts) >= rate then
    local oldest = rate > 0 and redis.call("ZRANGE", starts, -rate, -rate, "WITHSCORES")[2] or now
    return { "RATE_LIMIT", oldest + WINDOW - now }
  end
  if held() >= slots and slots >= 0 then
    return { "CONCURRENCY_LIMIT", 0 }
  end
  redis.call("ZADD", starts, now, id)
  redis.call("PEXPIRE", starts, WINDOW)
  hold(id)
  return { "", 0 }
elseif verb == "release" then
  return redis.call("ZREM", leases, id)
elseif verb == "renew" then -- Takes any number of ids, and returns how many leases there are.
  for place = 2, #ARGV do
    hold(ARGV[place])
  end
  return held()
elseif verb == "look" then
  return { redis.call("ZCOUNT", starts, "(" .. string.format("%d", now - WINDOW), "+inf"), held() }
end
