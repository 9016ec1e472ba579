-- The library `debug`, as a game has it: where its own code is, and no way to reach into that.
local native = require "native"

local getinfo, shared = debug.getinfo, native.shared

local MOST_FRAMES = 40

local traceback = { library = {} }

---@param info debuginfo
---@return boolean
function traceback.is_games(info)
  return info.what ~= "C" and string.sub(info.source, 1, 9) ~= "=[worldd]"
end

--- The game's frames, innermost first.
---@param thread thread
---@return debuginfo[]
local function frames_of(thread)
  local frames = {}
  for level = 0, 4 * MOST_FRAMES do
    local info = getinfo(thread, level, "nSl")
    if not info or #frames == MOST_FRAMES then
      break
    end
    frames[#frames + 1] = traceback.is_games(info) and info or nil
  end
  return frames
end

--- Those of the error whose handler `xpcall` is running.
---@type { serial: number, frames: debuginfo[] }?
local raised

--- A message handler.
function traceback.note(value)
  if shared.stopped == 0 then
    raised = { serial = shared.serial, frames = frames_of(coroutine.running()) }
  end
  return value
end

function traceback.forget()
  raised = nil
end

---@return any
function traceback.library.traceback(...)
  local has_thread = type((...)) == "thread"
  local message, level = select(has_thread and 2 or 1, ...)
  if message ~= nil and type(message) ~= "string" and type(message) ~= "number" then
    return message
  end
  local in_handler = not has_thread and raised and raised.serial == shared.serial
  local frames = in_handler and raised.frames or frames_of(has_thread and ... or coroutine.running())
  local lines = { (message and message .. "\n" or "") .. "stack traceback:" }
  for i = in_handler and 1 or math.max(tonumber(level) or 1, 1), #frames do
    local info = frames[i]
    local name = info.name and "'" .. info.name .. "'" or "<" .. info.short_src .. ":" .. info.linedefined .. ">"
    lines[#lines + 1] = string.format("%s:%d: in function %s", info.short_src, info.currentline, name)
  end
  return table.concat(lines, "\n\t")
end

--- It gives names and lines, and never the function.
---@param what integer|function a level, or a function
---@return debuginfo?
function traceback.library.getinfo(what)
  if type(what) == "function" then
    return getinfo(what, "Su")
  end
  return frames_of(coroutine.running())[what]
end

return traceback
