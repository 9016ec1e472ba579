-- Turns the real globals into those that a game sees. This guards against mistakes; it is no
-- defence against a stranger's code.
local check = require "check"
local guards = require "guards"
local modules = require "modules"
local native = require "native"
local plain = require "plain"

---@class Sandbox
local sandbox = {
  --- While it is true `pairs` is sorted, so that ids and the order of systems never depend on it.
  loading = false,
  --- Gives a number in [0, 1). LuaJIT's own starts the same on every run.
  draw = math.random,
}

local globals = _G

for _, name in ipairs {
  "debug", "dofile", "gcinfo", "getfenv", "io", "jit", "loadfile", "module", "newproxy", "os", "package", "setfenv",
} do
  globals[name] = nil
end
globals.string.dump = nil

globals.require, globals.load, globals.loadstring = modules.require, modules.load, modules.load
globals.pcall, globals.xpcall = guards.pcall, guards.xpcall
globals.coroutine.resume, globals.coroutine.wrap = guards.resume, guards.wrap
globals.coroutine.yield = guards.yield
globals.table.pack = function(...) return { n = select("#", ...), ... } end
globals.table.unpack = unpack

---@param level string
---@param ... any
function sandbox.log(level, ...)
  local words = { ... }
  for i = 1, select("#", ...) do
    words[i] = tostring(words[i])
  end
  native.log(level, table.concat(words, " "))
  native.checkpoint()
end

function globals.print(...)
  sandbox.log("info", ...)
end

---@param option string?
---@return number?
function globals.collectgarbage(option)
  if option == "count" then
    return collectgarbage "count"
  elseif option ~= nil and option ~= "collect" then
    check.fail 'collectgarbage takes only "collect" or "count"'
  end
  collectgarbage()
  native.checkpoint()
  return 0
end

---@param text string
---@param count integer
---@param separator string?
---@return string
function globals.string.rep(text, count, separator)
  local bytes = (#tostring(text) + #tostring(separator or "")) * (tonumber(count) or 0)
  if bytes > 65536 then
    native.afford(bytes)
  end
  return (string.rep(text, count, separator))
end

--- LuaJIT's own runs a loop that nothing can stop, over as many positions as it is told.
---@param from any[]
---@param first integer
---@param last integer
---@param at integer
---@param to any[]?
---@return any[]
function globals.table.move(from, first, last, at, to)
  native.afford(8 * math.min((tonumber(last) or 0) - (tonumber(first) or 0), 2 ^ 53))
  return (table.move(from, first, last, at, to))
end

--- So does this, from the end of the list down to the position.
---@param list any[]
function globals.table.insert(list, ...)
  if select("#", ...) == 2 and (tonumber((...)) or 1) < 0 then
    check.fail("bad argument #2 to 'insert' (position out of bounds)")
  end
  table.insert(list, ...)
end

--- One step of a loop, which may take as long as very many.
---@param list any[]
---@param before (fun(a: any, b: any): boolean)?
function globals.table.sort(list, before)
  check.value(list, "table", "what is sorted")
  table.sort(list, before)
  native.checkpoint()
end

---@param value any
---@param name string
---@return table
local function to_table(value, name)
  value = plain.of(value)
  if type(value) ~= "table" then
    check.fail("bad argument #1 to '%s' (table expected, got %s)", name, type(value))
  end
  return value
end

local function comes_before(a, b)
  if type(a) ~= type(b) then
    return type(a) < type(b)
  end
  return (type(a) == "string" or type(a) == "number") and a < b
end

---@param map table
---@return function
local function sorted_pairs(map)
  local keys, position = {}, 0
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys, comes_before)
  return function()
    repeat
      position = position + 1
    until position > #keys or rawget(map, keys[position]) ~= nil
    if position <= #keys then
      return keys[position], rawget(map, keys[position])
    end
  end
end

function globals.pairs(value)
  value = to_table(value, "pairs")
  return sandbox.loading and sorted_pairs(value) or next, value, nil
end

function globals.ipairs(value)
  return ipairs(to_table(value, "ipairs"))
end

---@param low number?
---@param high number?
---@return number
function globals.math.random(low, high)
  if low == nil then
    return (sandbox.draw())
  elseif high == nil then
    low, high = 1, low
  end
  if type(low) ~= "number" or type(high) ~= "number" or high < low then
    check.fail("math.random needs a range of numbers, not %s to %s", tostring(low), tostring(high))
  end
  return low + math.floor(sandbox.draw() * (high - low + 1))
end

--- A world's generator is seeded when the world is made, and only then.
---@param seed number
function globals.math.randomseed(seed)
  math.randomseed(seed)
end

return sandbox
