-- One tenant's counts, changed atomically. local.py applies the same rules in memory.
-- KEYS: starts of recent requests; leases of one kind, scored by expiry; the day's tokens.
-- ARGV: the verb, the lease's id, then the verb's numbers. A negative limit is no limit.
local starts, leases, tokens = KEYS[1], KEYS[2], KEYS[3]
local verb, id = ARGV[1], ARGV[2]
local WINDOW, LEASE, TWO_DAYS = 60000, 10000, 172800000

-- The server's clock, so that the replicas' clocks need not agree.
local clock = redis.call("TIME")
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local function hold()
  redis.call("ZADD", leases, now + LEASE, id)
  redis.call("PEXPIRE", leases, LEASE)
end

local function held()
  redis.call("ZREMRANGEBYSCORE", leases, "-inf", now)
  return redis.call("ZCARD", leases)
end

local function charge(amount)
  local total = redis.call("INCRBY", tokens, string.format("%d", amount))
  redis.call("PEXPIRE", tokens, TWO_DAYS)
  return total
end

if verb == "admit" then
  local rate, slots = tonumber(ARGV[3]), tonumber(ARGV[4])
  redis.call("ZREMRANGEBYSCORE", starts, "-inf", now - WINDOW)
  if rate >= 0 and redis.call("ZCARD", starts) >= rate then
    local oldest = rate > 0 and redis.call("ZRANGE", starts, -rate, -rate, "WITHSCORES")[2] or now
    return { "RATE_LIMIT", oldest + WINDOW - now }
  end
  if held() >= slots and slots >= 0 then
    return { "CONCURRENCY_LIMIT", 0 }
  end
  redis.call("ZADD", starts, now, id)
  redis.call("PEXPIRE", starts, WINDOW)
  hold()
  return { "", 0 }
elseif verb == "reserve" then -- Returns the charge, or -1 for "wait", and the day's total.
  local limit, least, most = tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5])
  local total = tonumber(redis.call("GET", tokens) or 0)
  local left = limit < 0 and most or limit - total
  if held() > 0 and left < most then
    return { -1, total }
  elseif left < least then
    return { 0, total }
  end
  hold()
  return { math.min(left, most), charge(math.min(left, most)) }
elseif verb == "release" then
  redis.call("ZREM", leases, id)
  return tonumber(ARGV[3]) ~= 0 and charge(tonumber(ARGV[3])) or 0
elseif verb == "renew" then -- Takes any number of ids.
  for place = 2, #ARGV do
    id = ARGV[place]
    hold()
  end
elseif verb == "look" then
  local recent = redis.call("ZCOUNT", starts, "(" .. string.format("%d", now - WINDOW), "+inf")
  return { recent, held(), tonumber(redis.call("GET", tokens) or 0) }
end
