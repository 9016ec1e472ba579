-- Calls a function for each entity of a loop, with refs to its components.
--
-- The compiler ties machine code to the loop that it was recorded in, so each function gets a loop
-- of its own: in a shared one, all but the first would run through a chain of failed guesses.
local ffi = require "ffi"
local native = require "native"
local refs = require "refs"

local each = {}

-- A call to the world ends the batches, and the second loop takes over: see world/walk.h.
local DRIVER = [[
local shared, next_batch, next_entity, refuel, setmetatable, tonumber = ...
return function(fn, world, cursor, metatables)
  local columns, serial = cursor.columns, shared.serial
  while next_batch(cursor) ~= 0 do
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
  while true do
    local entity, epoch = next_entity(cursor), shared.epoch
    if entity == 0 then return end
    $listed
  end
end]]

local BATCHED = [[
cursor.row = row
local entity, epoch = tonumber(entities[row]), shared.epoch
%s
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
local function call_source(ref_count, row, stamp)
  local ref, call = string.gsub(REF, "%$(%a+)", { row = row, stamp = stamp }), { "fn(world, entity" }
  for column = 0, ref_count - 1 do
    call[#call + 1] = string.gsub(ref, "%$n", column)
  end
  return table.concat(call) .. ")"
end

---@param ref_count integer
---@return function
local function make_driver(ref_count)
  local source = string.gsub(DRIVER, "%$(%a+)", {
    batched = string.format(BATCHED, call_source(ref_count, "row", "epoch + columns[$n].writable")),
    listed = call_source(ref_count, "0", "epoch"),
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

--- Runs a loop to its end, and leaves it open.
---@param fn function
---@param world table
---@param loop lightuserdata
---@param drivers function[]? to keep them apart from those of `fn`'s place
function each.run(fn, world, loop, drivers)
  local cursor = ffi.cast(cursor_pointer, loop)
  local count, metatables = cursor.column_count, {}
  for i = 1, count do
    local column = cursor.columns[i - 1]
    metatables[i] = refs.metatable(refs.component(column.component), column.read_only)
  end
  drivers = drivers or drivers_of(fn)
  drivers[count] = drivers[count] or make_driver(count)
  drivers[count](fn, world, cursor, metatables)
end

-- It runs once for a whole loop and cannot be compiled, and an attempt would be blamed on the game.
require("jit").off(each.run)

return each
