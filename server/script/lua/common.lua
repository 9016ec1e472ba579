-- The part of the module `worldd` that needs no world: queries, lists, generators, JSON, files and the log.
local check = require "check"
local lists = require "lists"
local native = require "native"
local plain = require "plain"
local sandbox = require "sandbox"

local common = {
  query = require "query",
  random = require("random").new,
  json = {},
}

--- Marks a table as a list, so that it is one even when it is empty.
---@param items any[]?
---@return any[]
function common.list(items)
  if lists.is_list(items) or plain.is_ref(items) then
    return items
  end
  check.value(items, "table?", "the argument of wd.list")
  return setmetatable(items or {}, native.List)
end

--- The path of each text that `wd.read` has given, by a key that does not keep the text in memory.
---@type table<string, string>
local paths = {}

---@param text string
---@return string
local function key_of(text)
  return string.format("%p %d", text, #text)
end

---@param text string
---@return any
function common.json.decode(text)
  check.value(text, "string", "the JSON to decode")
  return native.json_decode(text, paths[key_of(text)])
end

---@param value any
---@return string
function common.json.encode(value)
  return native.json_encode(value)
end

---@param path string
---@return string
function common.read(path)
  check.value(path, "name", "the path to read")
  if not native.is_loading() then
    check.fail "wd.read works only while the game is loading: read the file at the top of a Lua file, or in a load"
  end
  local text = native.read_file(path)
  paths[key_of(text)] = path
  return text
end

local LEVELS = { debug = true, info = true, warn = true, error = true }

---@param level "debug"|"info"|"warn"|"error"
---@param ... any
function common.log(level, ...)
  if not LEVELS[level] then
    check.fail("wd.log begins with debug, info, warn or error, not '%s'%s", tostring(level), check.hint(level, LEVELS))
  end
  sandbox.log(level, ...)
end

return common
