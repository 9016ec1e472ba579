-- math.random, math.randomseed and wd.random.
local check = require "check"
local ffi = require "ffi"
local native = require "native"
local plain = require "plain"

local shared, next_random = native.shared, native.next_random
local floor, type = math.floor, type

local random = {}

---@alias Draw fun(): number gives a number from 0 up to 1

--- Until the game has loaded it is LuaJIT's own, which starts the same on every run.
---@type Draw
local draw_unseeded = math.random

--- By the depth of the call that used math.randomseed.
---@type { serial: number, draw: Draw }[]
local seeded = {}

---@param seed any
---@return Draw
local function make_draw(seed)
  if type(seed) ~= "number" and type(seed) ~= "string" and not plain.is_wide(seed) then
    check.fail("a seed must be a number or a string, not %s", type(seed))
  end
  local text = type(seed) == "number" and string.format("%.17g", seed) or tostring(seed)
  local state = ffi.new("uint64_t[1]", native.hash_seed(text, #text))
  return function() return (next_random(state)) end
end

---@param draw Draw
---@param low number?
---@param high number?
---@return number
local function within(draw, low, high)
  if low == nil then
    return (draw())
  elseif high == nil then
    low, high = 1, low
  end
  if type(low) ~= "number" or type(high) ~= "number" or high < low then
    check.fail("math.random needs a range of numbers, not %s to %s", tostring(low), tostring(high))
  end
  return low + floor(draw() * (high - low + 1))
end

--- Set by journal.lua, to stand between a state and the world's generator.
---@type (fun(draw: Draw): number)?
random.intercept = nil

---@type Draw
local function draw_in_call()
  local own = seeded[shared.depth]
  local draw = own and own.serial == shared.serial and own.draw or draw_unseeded
  if random.intercept then
    return (random.intercept(draw))
  end
  return (draw())
end

---@param low number?
---@param high number?
---@return number
function random.random(low, high)
  return (within(draw_in_call, low, high))
end

---@param seed number|string
function random.randomseed(seed)
  if draw_unseeded == math.random and type(seed) == "number" then
    math.randomseed(seed) -- what a game generates as it loads stays the same in every release
    seeded[shared.depth] = { serial = shared.serial, draw = math.random }
  else
    seeded[shared.depth] = { serial = shared.serial, draw = make_draw(seed) }
  end
end

---@param seed number|string
---@return fun(low: number?, high: number?): number
function random.new(seed)
  local draw = make_draw(seed)
  return function(low, high) return (within(draw, low, high)) end
end

---@param draw Draw from the world's generator
function random.use_world(draw)
  draw_unseeded = draw
end

return random
