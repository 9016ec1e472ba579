-- The ways in which Lua catches errors, changed so that none can catch the end of a call (a
-- rejection, or a budget that ran out), and none leaves a loop over the world open.
local native = require "native"
local traceback = require "traceback"

local shared, vm, needs_review = native.shared, native.vm, native.needs_review
local pcall, type, sub = pcall, type, string.sub
local create, resume, yield = coroutine.create, coroutine.resume, coroutine.yield

local guards = {}

local STEPS_BETWEEN_CHECKS = #native.flags

--- Called by the code that vm/fuel.c injects.
---@return integer steps
function native.refuel()
  if needs_review(vm) ~= 0 then
    native.checkpoint()
  end
  return STEPS_BETWEEN_CHECKS
end

function native.pass(...)
  return ...
end

---@param loops integer how many were open before the protected call
---@param ok boolean
local function settle(loops, ok, ...)
  if not ok then
    local raised = ...
    if shared.stopped ~= 0 or type(raised) == "string" and sub(raised, -14) == "stack overflow" then
      native.caught(raised)
    end
    if shared.loops > loops then
      native.end_loops(loops)
    end
  end
  return ok, ...
end

function guards.pcall(fn, ...)
  return settle(shared.loops, pcall(fn, ...))
end

local function handle(handler, ok, ...)
  if ok then
    return ok, ...
  end
  local _, result = guards.pcall(handler, (...))
  traceback.forget()
  return false, result
end

--- The handler runs after the stack has unwound, where it cannot catch the end of the call. So the
--- stack is noted first, for `debug.traceback`.
function guards.xpcall(fn, handler, ...)
  if type(handler) ~= "function" then
    native.fail "bad argument #2 to 'xpcall' (function expected)"
  end
  return handle(handler, settle(shared.loops, xpcall(fn, traceback.note, ...)))
end

--- How many loops were open when each of the game's own coroutines was last resumed.
---@type table<thread, integer>
local loops_at_resume = setmetatable({}, { __mode = "k" })

function guards.resume(thread, ...)
  if type(thread) ~= "thread" then
    native.fail "bad argument #1 to 'resume' (coroutine expected)"
  end
  native.refuel() -- each coroutine within another takes C stack
  if coroutine.status(thread) == "suspended" then
    loops_at_resume[thread] = shared.loops
  end
  return settle(shared.loops, resume(thread, ...))
end

local function unwrap(ok, ...)
  if not ok then
    error((...), 0)
  end
  return ...
end

---@param fn function
---@return function
function guards.wrap(fn)
  local thread = create(fn)
  return function(...)
    return unwrap(guards.resume(thread, ...))
  end
end

function guards.yield(...)
  local loops = loops_at_resume[coroutine.running() or false]
  if not loops then
    native.fail "coroutine.yield needs a coroutine of the game's own; a state waits with self:wait"
  elseif loops ~= shared.loops then
    native.fail "a coroutine cannot yield inside world:each"
  end
  return yield(...)
end

return guards
