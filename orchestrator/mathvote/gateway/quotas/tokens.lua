-- Stores one replica's tokens for a tenant's day, unless a later version is there already.
-- KEYS: a hash with a field for each replica; the day's count in the first format, a plain number.
-- ARGV: the field, then its version, and the tokens settled, reserved, and reserved but lapsing.
-- Returns the others' tokens, settled and not, and whether any of them has a call in flight.
local spent, first_format = KEYS[1], KEYS[2]
local own, version = ARGV[1], tonumber(ARGV[2])
local LEASE, TWO_DAYS = 10, 172800
local now = tonumber(redis.call("TIME")[1])

local stored = redis.call("HGET", spent, own)
if not stored or tonumber(string.match(stored, "^%d+")) <= version then
  redis.call("HSET", spent, own, table.concat(ARGV, " ", 2) .. string.format(" %d", now))
  redis.call("EXPIRE", spent, TWO_DAYS)
end

local settled, is_busy = 0, 0
local unsettled = math.max(tonumber(redis.call("GET", first_format) or 0), 0)
local fields = redis.call("HGETALL", spent)
for place = 1, #fields, 2 do
  if fields[place] ~= own then
    local used, reserved, lapsing, at = string.match(fields[place + 1], "(%d+) (%d+) (%d+) (%d+)$")
    settled, unsettled = settled + used, unsettled + reserved
    if now < at + LEASE and reserved + lapsing > 0 then
      unsettled, is_busy = unsettled + lapsing, 1
    end
  end
end
return { settled, unsettled, is_busy }
