-- One decision on one bucket: package refill's Take, in the server's doubles.
--
-- An amount of tokens is the time it takes to refill: whole microseconds, and
-- a part of one counted in 1/parts. Both stay below 2^53 and so are exact.
-- Numbers travel packed, because Lua prints only 14 digits.
--
-- KEYS[1]  the bucket: "tg1:", then token, tokenPart, parts, at, debt, debtPart
-- ARGV[1]  the request, below; room is the most debt that leaves space for it
-- ARGV[2]  only in tests: the time, in place of the server's
local cost, costPart, room, roomPart, token, tokenPart, parts = struct.unpack('<ddddddd', ARGV[1])

local now = ARGV[2]
if now then
  now = tonumber(now)
else
  local time = redis.call('TIME')
  now = time[1] * 1e6 + time[2]
end

local debt, debtPart = 0, 0
local value = redis.call('GET', KEYS[1])
if value then
  local version, oldToken, oldTokenPart, oldParts, at
  if #value == 52 then
    version, oldToken, oldTokenPart, oldParts, at, debt, debtPart = struct.unpack('<c4dddddd', value)
  end
  if version ~= 'tg1:' then
    return redis.error_reply('WRONGTYPE the key holds a value that is not a tokengate bucket of format 1')
  end

  if now > at then -- a step back counts as no time
    debt = debt - (now - at)
    if debt < 0 then
      debt, debtPart = 0, 0
    end
  end

  if oldToken ~= token or oldTokenPart ~= tokenPart or oldParts ~= parts then
    -- Another rate wrote this: owe the same tokens at ours. The last factor
    -- outweighs all the rounding before it, so the debt never shrinks.
    local tokens = (debt + debtPart / oldParts) / (oldToken + oldTokenPart / oldParts)
    local owed = tokens * (token + tokenPart / parts) * (1 + 2 ^ -49)
    if owed > 2 ^ 52 then -- too deep to store, so let the other rate pay it down
      return struct.pack('<Bdd', 0, 2 ^ 52, 0)
    end
    debt = math.floor(owed)
    debtPart = math.ceil((owed - debt) * parts)
    if debtPart == parts then
      debt, debtPart = debt + 1, 0
    end
  end
end

local served = 0
if debt < room or debt == room and debtPart <= roomPart then
  served, debt, debtPart = 1, debt + cost, debtPart + costPart
  if debtPart >= parts then
    debt, debtPart = debt + 1, debtPart - parts
  end
end

-- A refusal writes too, so that refill goes on from a clock that stepped back.
if debt > 0 or debtPart > 0 then
  local full = now + debt + 1000 -- so that cutting it to milliseconds rounds up
  redis.call('SET', KEYS[1], struct.pack('<c4dddddd', 'tg1:', token, tokenPart, parts, now, debt, debtPart),
    'PXAT', string.format('%d', (full - full % 1000) / 1000))
elseif value then
  redis.call('DEL', KEYS[1])
end
return struct.pack('<Bdd', served, debt, debtPart)
