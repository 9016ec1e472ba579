-- math.random, math.randomseed and wd.random.
local check = require "check"
local journal = require "journal"
local native = require "native"
local plain = require "plain"

local shared, random_at = native.shared, native.random_at
local floor, type = math.floor, type

local random = {}

---@alias Draw fun(): number gives a number from 0 up to 1

--- Until the game has loaded it is LuaJIT's own, which starts the same on every run.
---@type Draw
local draw_unseeded = math.random

--- By the depth of the call that used math.randomseed.
---@type { serial: number, draw: Draw }[]
local seeded = {}

---@param low number?
---@param high number?
---@param fraction number
---@return number
local function within(low, high, fraction)
  if low == nil then
    return fraction
  elseif high == nil then
    low, high = 1, low
  end
  if type(low) ~= "number" or type(high) ~= "number" or high < low then
    check.fail("math.random needs a range of numbers, not %s to %s", tostring(low), tostring(high))
  end
  return low + floor(fraction * (high - low + 1))
end

--- Its only changing state is a number, which folding.lua can save.
---@param seed any
---@return fun(low: number?, high: number?): number
function random.new(seed)
  if type(seed) ~= "number" and type(seed) ~= "string" and not plain.is_wide(seed) then
    check.fail("a seed must be a number or a string, not %s", type(seed))
  end
  local text = type(seed) == "number" and string.format("%.17g", seed) or tostring(seed)
  local start, count = native.hash_seed(text, #text), 0
  return function(low, high)
    count = count + 1
    return (within(low, high, random_at(start, count)))
  end
end

---@param low number?
---@param high number?
---@return number
function random.random(low, high)
  local own = seeded[shared.depth]
  local draw = own and own.serial == shared.serial and own.draw or draw_unseeded
  return (within(low, high, journal.active and journal.ask("random", draw) or draw()))
end

---@param seed number|string
function random.randomseed(seed)
  if draw_unseeded == math.random and type(seed) == "number" then
    math.randomseed(seed) -- what a game generates as it loads stays the same in every release
    seeded[shared.depth] = { serial = shared.serial, draw = math.random }
  else
    seeded[shared.depth] = { serial = shared.serial, draw = random.new(seed) }
  end
end

---@param draw Draw from the world's generator
function random.use_world(draw)
  draw_unseeded = draw
end

return random
