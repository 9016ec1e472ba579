-- Calls a function for each entity of a loop, with refs to its components.
--
-- The compiler ties machine code to the loop that it was recorded in, so each function gets a loop
-- of its own: in a shared one, all but the first would run through a chain of failed guesses.
local check = require "check"
local ffi = require "ffi"
local native = require "native"
local refs = require "refs"

local shared, begin_loop = native.shared, native.begin_loop

local each = {}

--- Each is an argument of one call.
local MOST_REFS = 200

-- A call to the world ends the batches, and the second loop takes over: see world/walk.h.
local DRIVER = [[
local shared, next_batch, next_entity, refuel, setmetatable, tonumber = ...

-- Where the loop cannot be compiled this still can, which saves the interpreter its slow FFI calls.
local function next_arguments(cursor, metatables)
  local entity = next_entity(cursor)
  if entity == 0 then return nil end
  local columns, serial, epoch = cursor.columns, shared.serial, shared.epoch
  return entity $listed
end

local function visit(fn, world, entity, ...)
  if not entity then return false end
  fn(world, entity, ...)
  return true
end

return function(fn, world, cursor, metatables)
  local columns, serial = $has_batches and cursor.columns, $has_batches and shared.serial
  while $has_batches and next_batch(cursor) ~= 0 do
    refuel()
    local entities = cursor.entities
    if cursor.dense then
      for row = 0, cursor.count - 1 do
        $batched
      end
    else
      local rows = cursor.rows
      for i = 0, cursor.count - 1 do
        local row = rows[i]
        $batched
      end
    end
  end
  while visit(fn, world, next_arguments(cursor, metatables)) do end
end]]

local BATCHED = [[
cursor.row = row
local entity, epoch = tonumber(entities[row]), shared.epoch
fn(world, entity %s)
if cursor.count == 0 then break end]]

local REF = [[, setmetatable({
  ["@address"] = columns[$n].address,
  ["@row"] = $row,
  ["@stamp"] = $stamp,
  ["@entity"] = entity,
  ["@serial"] = serial,
}, metatables[$n + 1])]]

---@param ref_count integer
---@param row string
---@param stamp string
---@return string
local function refs_source(ref_count, row, stamp)
  local ref, all = string.gsub(REF, "%$(%a+)", { row = row, stamp = stamp }), {}
  for column = 0, ref_count - 1 do
    all[column + 1] = string.gsub(ref, "%$n", column)
  end
  return table.concat(all)
end

---@param ref_count integer
---@param has_batches boolean
---@return function
local function make_driver(ref_count, has_batches)
  if ref_count > MOST_REFS then
    check.fail("each cannot pass more than %d components", MOST_REFS)
  end
  local source = string.gsub(DRIVER, "%$([%a_]+)", {
    has_batches = tostring(has_batches),
    batched = string.format(BATCHED, refs_source(ref_count, "row", "epoch + columns[$n].writable")),
    listed = refs_source(ref_count, "0", "epoch"),
  })
  local chunk = assert(loadstring(source, "=[worldd] driver.lua"))
  return chunk(native.shared, native.next_batch, native.next_entity, native.refuel, setmetatable, tonumber)
end

--- By the number of refs, for each place where a function is written: a closure may be new each time.
---@type table<number, function[]>
local drivers_by_place = {}

---@param fn function
---@return function[]
local function drivers_of(fn)
  local place = native.place_of(fn)
  drivers_by_place[place] = drivers_by_place[place] or {}
  return drivers_by_place[place]
end

local cursor_pointer = ffi.typeof "wd_lua_cursor *"

--- Runs a loop to its end.
---@param fn function
---@param world table
---@param loop lightuserdata|ffi.cdata*
---@param drivers function[]? to keep them apart from those of `fn`'s place
function each.run(fn, world, loop, drivers)
  local cursor = ffi.cast(cursor_pointer, loop)
  local count, metatables = cursor.column_count, {}
  for i = 1, count do
    local column = cursor.columns[i - 1]
    metatables[i] = refs.metatable(refs.component(column.component), column.read_only)
  end
  drivers = drivers or drivers_of(fn)
  drivers[count] = drivers[count] or make_driver(count, true)
  drivers[count](fn, world, cursor, metatables)
end

-- It runs once for a whole loop and cannot be compiled, and an attempt would be blamed on the game.
require("jit").off(each.run)

---@param call ffi.cdata*|userdata
---@return ffi.cdata*
local function begin(call)
  local cursor = begin_loop(call)
  if cursor == nil then
    check.fail("each is nested more than %d deep", shared.loops)
  end
  return cursor
end

--- A prepared call for each depth of loop, since a loop needs its query until it ends.
---@type userdata[]
local calls = {}

--- `world:each`, for a call that has no plan.
---@param fn function
---@param world table
---@param query table
function each.run_query(fn, world, query)
  local call = calls[shared.loops] or native.new_call()
  calls[shared.loops] = call
  native.prepare(call, "each", query)
  each.run(fn, world, begin(call))
end

--- Gives the same for a plan, whose query has these components in `all`.
---@param components Component[]
---@param has_batches boolean false if it has `where` or `near`, and so is listed from the start
---@return fun(fn: function, world: table, call: ffi.cdata*)
function each.looper(components, has_batches)
  local metatables = {}
  for _, component in ipairs(components) do
    metatables[#metatables + 1] = not component.is_tag and refs.metatable(component, false) or nil
  end
  local source = "local driver, begin, metatables = ... "
    .. "return function(fn, world, call) driver(fn, world, begin(call), metatables) end"
  return assert(loadstring(source, "=[worldd] driver.lua"))(make_driver(#metatables, has_batches), begin, metatables)
end

-- `world:entities`. A `for` can be left early without a word, so the collector frees such a walk. One
-- that reaches its end is used again.

local begin_walk, continue_walk = native.begin_walk, native.continue_walk

---@type userdata[]
local spare_walks = {}

---@param state { walk: userdata?, query: userdata }
---@return number?
local function next_listed(state)
  local entity = state.walk and continue_walk(state.walk) or 0
  if entity > 0 then
    return entity
  elseif entity < 0 then
    check.fail "the components have changed since this world:entities began"
  end
  spare_walks[#spare_walks + 1], state.walk = state.walk, nil
  return nil
end

---@param query userdata|table a prepared call, or the query itself
---@return function, table
function each.entities(query)
  local walk = table.remove(spare_walks) or native.new_call()
  if type(query) ~= "userdata" then
    native.prepare(walk, "entities", query)
    query = walk
  end
  begin_walk(walk, query)
  return next_listed, { walk = walk, query = query }
end

return each
