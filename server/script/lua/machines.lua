-- State machines. The engine keeps their state and wakes them; a state runs here as a coroutine.
-- One that may wait in its middle keeps a record, from which it can be replayed: see journal.lua.
local check = require "check"
local folding = require "folding"
local funcinfo = require("jit.util").funcinfo
local journal = require "journal"
local lists = require "lists"
local native = require "native"
local recording = require "recording"
local waiters = require "waiters"

local shared = native.shared

local machines = {}

--- A state that is running, or suspended in self:wait.
---@class Run
---@field thread thread
---@field self { entity: number, vars: table, message: any, resumed: boolean }
---@field loops integer how many were open when it was resumed
---@field record Record?
---@field anchor Snapshot?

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

--- Gives what the state returns or yields.
---@param run Run
---@param world table? to begin with
local function resume(run, world)
  local record = run.record
  if record then
    recording.begin_step()
    journal.active = not record.lost and record or nil
  end
  run.loops, running = shared.loops, run
  local ok, first, second = coroutine.resume(run.thread, world, run.self)
  running = nil
  if record then
    journal.active = nil
  end
  if not ok then
    error(native.explain(first, run.thread), 0)
  end
  return first, second
end

---@param state function
---@param self table
---@param record Record?
---@return Run
local function new_run(state, self, record)
  return { thread = coroutine.create(state), self = setmetatable(self, self_metatable), loops = 0, record = record }
end

--- Runs the state again, up to the wait that its record ends with.
---@param state function
---@param entity number
---@param saved string
---@return Run
local function replay(state, entity, saved)
  local record = journal.new(saved)
  if journal.peek(record) == "lost" then
    check.fail("%s", journal.read(record, "lost")[2])
  end
  local _, vars, resumed, message = unpack(journal.read(record, "begin"), 1, 4)
  local run = new_run(state, { entity = entity, vars = vars, message = message, resumed = resumed }, record)
  resume(run, recording.world)
  while true do
    if coroutine.status(run.thread) == "dead" then
      journal.diverge(record, "its end")
    end
    journal.read(record, "wait")
    folding.unfold(run)
    if not journal.peek(record) then
      record.offset = nil
      return run
    end
    run.self.message = journal.read(record, "woken")[2]
    resume(run)
  end
end

--- Each marks the states of one machine that may wait.
---@type function[]
local surveys = {}

function machines.finish_loading()
  for _, survey in ipairs(surveys) do
    survey()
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

  ---@type table<integer, boolean>, table<integer, true>
  local may_wait, has_warned = {}, {}

  surveys[#surveys + 1] = function()
    for position, state in ipairs(functions) do
      may_wait[position] = waiters.may_wait(state)
    end
  end

  --- For a state that has just begun to wait.
  ---@param run Run
  ---@param state integer
  ---@return string record
  local function save(run, state)
    if not run.record then
      run.record, may_wait[state] = journal.new(), true
      journal.lose(run.record, "it reached self:wait by code that was not there when the game loaded")
    end
    journal.write(run.record, { "wait" })
    folding.fold(run)
    if run.record.lost and not has_warned[state] then
      has_warned[state] = true
      local words = "the state %s of the machine %s cannot go on after a reload or a restart: %s"
      native.log("warn", string.format(words, names[state], name, run.record.lost))
    end
    return journal.save(run.record)
  end

  --- See wd_machine_step in engine/game.h.
  ---@return table vars, string? record, integer? next, table? wait
  local function step(world, entity, state, vars, message, continuing, resumed)
    local run, first, second = continuing and suspended[entity]
    suspended[entity] = nil
    if run then
      refresh(run.self.vars, vars, {})
      run.self.message = message
      journal.write(run.record, { "woken", message })
      first, second = resume(run)
    else
      local self = { entity = entity, vars = vars, message = message, resumed = resumed or continuing }
      run = new_run(functions[state], self, may_wait[state] and journal.new())
      if run.record then
        journal.write(run.record, { "begin", vars, self.resumed, message })
      end
      first, second = resume(run, run.record and recording.world or world)
    end
    check.value(run.self.vars, "table", "self.vars")
    if coroutine.status(run.thread) == "suspended" then
      suspended[entity] = run
      return run.self.vars, save(run, state), nil, first
    elseif first == nil and second == nil then
      return run.self.vars, nil, nil, nil
    elseif second ~= nil then
      check_wait(second)
    end
    return run.self.vars, nil, position_of(first, functions[state]), second
  end

  local function replay_state(entity, state, saved)
    local ok, run = pcall(replay, functions[state], entity, saved)
    if not ok then
      check.fail("%s; so the state %s cannot go on from its wait: see failures", native.explain(run), names[state])
    end
    suspended[entity] = run
  end

  return { suspended, name = name, states = names, start = position_of(start), step = step, replay = replay_state }
end

return machines
