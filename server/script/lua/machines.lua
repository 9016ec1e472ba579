-- State machines. The engine keeps their state and wakes them; a state runs here as a coroutine.
local check = require "check"
local funcinfo = require("jit.util").funcinfo
local lists = require "lists"
local native = require "native"

local shared = native.shared

local machines = {}

--- A state that is running, or suspended in self:wait.
---@class Run
---@field thread thread
---@field self { entity: number, vars: table, message: any, resumed: boolean }
---@field loops integer how many were open when it was resumed

---@type Run?
local running

local WAIT = { ticks = "number?", seconds = "number?", message = "name?", on = "number?" }

---@param wait any
local function check_wait(wait)
  local known = type(wait) == "table"
  for key, value in pairs(known and wait or WAIT) do
    known = known and WAIT[key] and type(value) == (key == "message" and "string" or "number")
  end
  if not known then
    check.options(wait, WAIT, "a wait")
  elseif not (wait.ticks or wait.seconds or wait.message) then
    check.fail "a wait needs ticks, seconds or a message"
  end
end

local Self = {}

---@param wait table
---@return any message
function Self:wait(wait)
  if not running or self ~= running.self or coroutine.running() ~= running.thread then
    check.fail "self:wait works only in the machine's own state, and with a colon"
  elseif shared.loops ~= running.loops then
    check.fail "a state cannot wait inside world:each"
  end
  check_wait(wait)
  coroutine.yield(wait)
  return self.message
end

local self_metatable = { __index = Self }

--- Makes `old` equal to `new` in place: a state may hold on to `self.vars`, or a table in it, while
--- it waits.
---@param old table
---@param new table
---@param seen table<table, true>
local function refresh(old, new, seen)
  seen[old] = true
  for key in pairs(old) do
    if new[key] == nil then
      old[key] = nil
    end
  end
  for key, value in pairs(new) do
    local kept = rawget(old, key)
    local metatable = type(kept) == "table" and getmetatable(kept)
    if type(value) == "table" and (metatable == nil or lists.is_list(kept)) and not seen[kept] then
      refresh(setmetatable(kept, getmetatable(value)), value, seen)
    else
      old[key] = value
    end
  end
end

---@param name string
---@param states table<string, function>
---@param start string
---@return table declaration for C, less its source
function machines.make(name, states, start)
  local names, functions, positions = check.sorted_keys(states), {}, {}
  for position, state in ipairs(names) do
    functions[position], positions[state] = states[state], position
  end

  ---@type table<number, Run>
  local suspended = {}

  ---@param state any
  ---@param returned_by function? whose frame is gone, so that its first line must do
  ---@return integer
  local function position_of(state, returned_by)
    if not positions[state] then
      local place = returned_by and funcinfo(returned_by).loc or native.where()
      check.fail("%s: machine '%s' has no state '%s'%s", place, name, tostring(state), check.hint(state, positions))
    end
    return positions[state]
  end

  --- See wd_machine_step in engine/game.h.
  ---@return table vars, boolean suspended, integer? next, table? wait
  local function step(world, entity, state, vars, message, continuing, resumed)
    local run, ok, first, second = continuing and suspended[entity]
    suspended[entity] = nil
    if run then
      refresh(run.self.vars, vars, {})
      run.self.message, run.loops, running = message, shared.loops, run
      ok, first, second = coroutine.resume(run.thread)
    else
      local self = { entity = entity, vars = vars, message = message, resumed = resumed or continuing }
      run = { thread = coroutine.create(functions[state]), self = self, loops = shared.loops }
      running = run
      ok, first, second = coroutine.resume(run.thread, world, setmetatable(self, self_metatable))
    end
    running = nil
    if not ok then
      error(native.explain(first, run.thread), 0)
    end
    check.value(run.self.vars, "table", "self.vars")
    if coroutine.status(run.thread) == "suspended" then
      suspended[entity] = run
      return run.self.vars, true, nil, first
    elseif first == nil and second == nil then
      return run.self.vars, false, nil, nil
    elseif second ~= nil then
      check_wait(second)
    end
    return run.self.vars, false, position_of(first, functions[state]), second
  end

  return { suspended, name = name, states = names, start = position_of(start), step = step }
end

return machines
