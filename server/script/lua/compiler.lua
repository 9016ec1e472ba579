-- Listens to the JIT compiler, to tell an author why a system's loop runs slowly.
local funcinfo = require("jit.util").funcinfo
local native = require "native"
local vmdef = require "vmdef"

local compiler = {}

--- The compiler gives up for passing reasons too, and then succeeds.
local FAILURES_BEFORE_REPORT = 4

local PLAIN_WORDS = {
  FNEW = "it makes a function each time",
  UCLO = "it makes a function each time",
  VARG = "it uses ...",
}

---@class Watch
---@field failures table<string, integer>
---@field report string?
---@field serial number? of the call in which it last ran

---@type Watch?
local current

---@param code integer|string
---@param detail any
---@return string? nil for a reason that is no fault of the code
local function reason_for(code, detail)
  local text = vmdef.traceerr[code] or ""
  if string.find(text, "bytecode", 1, true) then
    local name = string.match(string.sub(vmdef.bcnames, detail * 6 + 1, detail * 6 + 6), "%S*")
    return PLAIN_WORDS[name] or "LuaJIT does not compile the instruction " .. name
  elseif text == "blacklisted" then
    return "it reaches a function or loop that LuaJIT has given up compiling"
  elseif string.find(text, "^NYI: unsupported") or string.find(text, "too long$") or string.find(text, "^too many") then
    local name = type(detail) == "function" and vmdef.ffnames[funcinfo(detail).ffid] or ""
    return string.format(text, name)
  end
end

local function on_trace(event, _, fn, position, code, detail)
  if event ~= "abort" or not current or current.report or current.serial ~= native.shared.serial then
    return
  end
  local reason = reason_for(code, detail)
  if reason then
    local info = funcinfo(fn, position)
    local in_game = string.sub(info.source or "", 1, 1) == "@"
    local report = in_game and info.loc .. ": " .. reason or reason
    current.failures[report] = (current.failures[report] or 0) + 1
    if current.failures[report] == FAILURES_BEFORE_REPORT then
      current.report = report
    end
  end
end

require("jit").attach(on_trace, "trace")

---@return Watch
function compiler.new_watch()
  return { failures = {} }
end

--- What the compiler gives up on during the rest of this call is this watch's.
---@param watch Watch
function compiler.listen(watch)
  current, watch.serial = watch, native.shared.serial
end

return compiler
