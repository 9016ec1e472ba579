-- Listens to the JIT compiler, to tell an author why a system's loop runs slowly, and to keep it
-- from giving up on a function that loops need.
local funcinfo = require("jit.util").funcinfo
local jit = require "jit"
local native = require "native"
local traceinfo = require("jit.util").traceinfo
local vmdef = require "vmdef"

local compiler = {}

--- The compiler gives up for passing reasons too, and then succeeds.
local FAILURES_BEFORE_REPORT = 4
local MOST_DISCARDS = 6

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

--- Whether the trace that is being recorded branches off another.
local is_side_trace = false

--- Whether each trace, or else the one that it branches off, starts in the game's code or in a loop's
--- driver. What fails in any other is the runtime's affair.
---@type table<integer, boolean>
local is_games = {}

---@param fn function
---@return boolean
local function runs_game(fn)
  local source = funcinfo(fn).source or ""
  return source == "=[worldd] driver.lua" or string.find(source, "=[worldd]", 1, true) ~= 1
end

--- A side trace that enters a loop before that is compiled unrolls it, and so grows too long whatever
--- the code. It is tried again later.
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
  elseif string.find(text, "too long$") or string.find(text, "^too many") then
    return not is_side_trace and text or nil
  elseif string.find(text, "^NYI: unsupported") then
    local name = type(detail) == "function" and vmdef.ffnames[funcinfo(detail).ffid] or ""
    return string.format(text, name)
  end
end

local function note_abort(fn, position, code, detail)
  if not current or current.report or current.serial ~= native.shared.serial then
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

--- The function that is being compiled by itself, rather than as part of a loop.
---@type function?
local alone

---@type table<function, integer>
local discards = setmetatable({}, { __mode = "k" })

--- A loop does not inline a function whose own machine code stops short of its return. The runtime's
--- do that only on a rare path, such as the first use of a component, so they get further tries.
---@param fn function
---@param trace integer
local function discard_if_unlucky(fn, trace)
  local ending, count = traceinfo(trace).linktype, discards[fn] or 0
  local is_runtimes = string.find(funcinfo(fn).source or "", "=[worldd]", 1, true) == 1
  if is_runtimes and (ending == "stitch" or ending == "interpreter") and count < MOST_DISCARDS then
    discards[fn] = count + 1
    jit.flush(trace)
  end
end

local function on_trace(event, trace, fn, position, code, detail)
  if event == "start" then
    is_side_trace = code ~= nil
    is_games[trace] = is_side_trace and is_games[code] or not is_side_trace and runs_game(fn)
    alone = position == 0 and not is_side_trace and fn or nil
  elseif event == "stop" and alone then
    discard_if_unlucky(alone, trace)
  elseif event == "abort" then
    -- A function that ends in `return math.min(a, b)` cannot be compiled alone. After some tries
    -- LuaJIT would blacklist it, and so every loop that calls it, where it compiles well.
    if alone and vmdef.traceerr[code] == "leaving loop in root trace" then
      jit.on(alone)
    end
    if is_games[trace] then
      note_abort(fn, position, code, detail)
    end
  end
end

jit.attach(on_trace, "trace")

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
