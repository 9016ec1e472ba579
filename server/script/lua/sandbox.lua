-- Turns the real globals into those that a game sees. This guards against mistakes; it is no
-- defence against a stranger's code.
local check = require "check"
local guards = require "guards"
local journal = require "journal"
local modules = require "modules"
local native = require "native"
local random = require "random"
local tables = require "tables"
local wide = require "wide"

---@class Sandbox
local sandbox = {
  --- While it is true `pairs` is sorted, so that ids and the order of systems never depend on it.
  loading = false,
}

local globals, tostring = _G, tostring

for _, name in ipairs { "dofile", "gcinfo", "getfenv", "io", "jit", "loadfile", "module", "newproxy", "setfenv" } do
  globals[name] = nil
end
for name, library in pairs {
  debug = require("traceback").library,
  os = require("clock").library,
  package = modules.package,
  utf8 = require "utf8",
} do
  globals[name], modules.loaded[name] = library, library
end
require "chunks"

globals.math.random, globals.math.randomseed = random.random, random.randomseed
globals.string.dump = nil

globals.require, globals.load, globals.loadstring = modules.require, modules.load, modules.load
globals.pcall, globals.xpcall = guards.pcall, guards.xpcall
globals.coroutine.resume, globals.coroutine.wrap = guards.resume, guards.wrap
globals.coroutine.yield = guards.yield
globals.table.pack = function(...) return { n = select("#", ...), ... } end

---@param level string
---@param ... any
function sandbox.log(level, ...)
  local words = { ... }
  for i = 1, select("#", ...) do
    words[i] = tostring(wide.digits(words[i]))
  end
  if not journal.is_replaying() then
    native.log(level, table.concat(words, " "))
  end
  native.checkpoint()
end

---@param value any
---@return string
function globals.tostring(value)
  return (tostring(wide.operand(value)))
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

for name, fn in pairs(tables.globals) do
  globals[name] = fn
end
for name, fn in pairs(tables.table) do
  globals.table[name] = fn
end

--- A state that is replayed must go in the order that it first went in.
function globals.pairs(value)
  local step, state = tables.pairs(value, sandbox.loading or journal.active ~= nil)
  return step, state, nil
end

return sandbox
