-- The parts of a component's value, and where they lie: what refs.lua and views.lua share.
--
-- A Part comes from the type alone, as `Bag.slots[].tags` does. A Place is one array, list or `any`
-- among the items of others, as `Bag.slots[3].tags` is. Neither belongs to an entity.
local check = require "check"
local native = require "native"

local shared, script = native.shared, native.script
local is_current, locate, locate_item = native.is_current, native.locate, native.locate_item

---@class Component
---@field id integer
---@field name string
---@field type lightuserdata
---@field size integer
---@field is_tag boolean
---@field is_unique boolean
---@field read (fun(address: number): any)? see copies.lua
---@field holders userdata? the prepared queries of `world:only` and `world:owned`
---@field owned userdata?
---@field metatable table? of its refs
---@field read_only_metatable table?

---@class Part
---@field component Component
---@field root Part the whole value
---@field name string
---@field type lightuserdata
---@field described Type
---@field kind "struct"|"array"|"list"|"any"|"scalar"
---@field offset integer in the innermost item around it, or else in the component's value
---@field keys string[] the fields that lead there
---@field depth integer
---@field in_item boolean
---@field refusal string? why it cannot be written
---@field fields table<string, Part>?
---@field item Part?
---@field place Place? if it is in no item, and so has only one
---@field metatable table? of refs to it

---@class Place
---@field id integer
---@field part Part
---@field outer Place?
---@field index integer? of the item of `outer` that it is in
---@field within any[]? the keys that lead to it, inside an `any`
---@field native userdata
---@field inner table<any, table<any, Place>> by Part and index or, inside an `any`, by true and key

local parts = {}

--- By id, since a view can hold only numbers. Those below zero last for one call from the engine.
---@type table<integer, Place>
local places = {}
local passing_count = 0
parts.places = places

local MOST_IDLE_PLACES = 4096

---@param part Part
---@return Part
local function complete(part)
  local described = native.describe_type(part.type)
  part.described = described
  part.kind = described.fields and "struct"
    or described.length and "array"
    or described.element and "list"
    or described.name == "any" and "any"
    or "scalar"
  return part
end

---@param component Component
---@param refusal string?
---@return Part
function parts.whole(component, refusal)
  local part = { component = component, name = component.name, type = component.type, refusal = refusal }
  part.root, part.offset, part.keys, part.depth, part.in_item = part, 0, {}, 0, false
  return complete(part)
end

---@param outer Part
---@param part table
---@return Part
local function inside(outer, part)
  part.component, part.root, part.refusal, part.depth = outer.component, outer.root, outer.refusal, outer.depth + 1
  return complete(part)
end

---@param list any[]
---@param item any
---@return any[]
local function with(list, item)
  local longer = { unpack(list) }
  longer[#longer + 1] = item
  return longer
end

---@param struct Part
---@return table<string, Part>
function parts.fields(struct)
  if not struct.fields then
    local fields = {}
    for _, field in ipairs(struct.described.fields) do
      fields[field.name] = inside(struct, {
        name = struct.name .. "." .. field.name,
        type = field.type,
        offset = struct.offset + field.offset,
        keys = with(struct.keys, field.name),
        in_item = struct.in_item,
      })
    end
    struct.fields = fields
  end
  return struct.fields
end

---@param list Part an array or a list
---@return Part
function parts.item(list)
  list.item = list.item
    or inside(list, { name = list.name .. "[]", type = list.described.element, offset = 0, keys = {}, in_item = true })
  return list.item
end

--- Gives a place an id that lasts for this call.
---@generic T
---@param place T
---@return T
function parts.register(place)
  passing_count = passing_count + 1
  place.id, places[-passing_count] = -passing_count, place
  if passing_count > MOST_IDLE_PLACES then
    shared.untidy = 1
  end
  return place
end

---@param outer Place?
---@param index integer?
---@param part Part
---@return userdata
local function native_place(outer, index, part)
  return native.new_place(outer and outer.native, index, part.component.id, part.offset, part.depth, part.type)
end

---@param outer Place?
---@param index integer?
---@param part Part
---@return Place
local function new_place(outer, index, part)
  local place = { part = part, outer = outer, index = index, native = native_place(outer, index, part), inner = {} }
  if outer then
    outer.inner[part] = outer.inner[part] or {}
    outer.inner[part][index] = parts.register(place)
  else
    place.id = #places + 1
    part.place, places[place.id] = place, place
  end
  return place
end

---@param outer Place?
---@param index integer?
---@param part Part an array, a list or an `any`
---@return Place
function parts.place(outer, index, part)
  if not outer then
    return part.place or new_place(nil, nil, part)
  end
  local known = outer.inner[part]
  return known and known[index] or new_place(outer, index, part)
end

--- The table under a key of an `any`, or of a table in one.
---@param place Place
---@param key any
---@return Place
function parts.place_within(place, key)
  place.inner[true] = place.inner[true] or {}
  local known = place.inner[true]
  known[key] = known[key]
    or parts.register {
      part = place.part,
      outer = place.outer,
      index = place.index,
      within = with(place.within or {}, key),
      native = place.native,
      inner = {},
    }
  return known[key]
end

--- The keys that lead from the component's value to a part, and on through `within`.
---@param outer Place?
---@param index integer?
---@param part Part
---@param within any[]?
---@return any[]
function parts.path(outer, index, part, within)
  local path = outer and with(parts.path(outer.outer, outer.index, outer.part), index) or {}
  table.move(part.keys, 1, #part.keys, #path + 1, path)
  return within and table.move(within, 1, #within, #path + 1, path) or path
end

--- The place that the first keys of a path lead to.
---@param root Part
---@param path any[]
---@param length integer
---@return Place
function parts.place_at(root, path, length)
  local outer, index, part, at = nil, nil, root, 1
  while at <= length and part.kind ~= "any" do
    if part.kind == "struct" then
      part = parts.fields(part)[path[at]]
    else
      outer, index, part = parts.place(outer, index, part), path[at], parts.item(part)
    end
    at = at + 1
  end
  local place = parts.place(outer, index, part)
  for i = at, length do
    place = parts.place_within(place, path[i])
  end
  return place
end

--- No ref from before this will be used again.
function parts.forget_passing_places()
  for id = -passing_count, -1 do
    places[id] = nil
  end
  for id = 1, passing_count > 0 and #places or 0 do
    places[id].inner = {}
  end
  passing_count = 0
end

-- A ref starts as a table of constants. This file is loaded as bytecode, which forgets a constructor's
-- other keys, and compiled code would then really make the table in order to add them.

--- Its address is good to read in this epoch.
---@param metatable table
---@param address number
---@param entity number
---@return Ref
function parts.new_ref(metatable, address, entity)
  local ref = { ["@address"] = 0, ["@row"] = 0, ["@stamp"] = 0, ["@entity"] = 0, ["@serial"] = 0 }
  ref["@address"], ref["@stamp"], ref["@entity"], ref["@serial"] = address, shared.epoch, entity, shared.serial
  return (setmetatable(ref, metatable))
end

--- The same for what lies inside a value.
---@param metatable table
---@param address number
---@param entity number
---@param serial number
---@param outer Place|false
---@param index integer
---@return Ref
function parts.new_inner_ref(metatable, address, entity, serial, outer, index)
  local ref = {
    ["@address"] = 0, ["@row"] = 0, ["@stamp"] = 0, ["@entity"] = 0, ["@serial"] = 0,
    ["@outer"] = false, ["@index"] = 0, ["@seen"] = 0,
  }
  ref["@address"], ref["@stamp"], ref["@entity"], ref["@serial"] = address, shared.epoch, entity, serial
  ref["@outer"], ref["@index"], ref["@seen"] = outer, index, shared.moves
  return (setmetatable(ref, metatable))
end

---@param serial number of the call that made a ref
function parts.check_current(serial)
  if serial ~= shared.serial and is_current(script, serial) == 0 then
    check.fail "this ref is from a callback that has returned or waited; get it again with world:ref"
  end
end

---@param entity number
---@param part Part
function parts.fail_gone(entity, part)
  if locate(script, entity, part.component.id, false) == 0 then
    check.fail("entity %.0f has died or lost its %s since this ref was made", entity, part.component.name)
  end
  check.fail("entity %.0f has lost this %s since the ref to it was made", entity, part.name)
end

---@param entity number
---@param outer Place?
---@param index integer?
---@param part Part
---@param to_write boolean
---@return number
function parts.address(entity, outer, index, part, to_write)
  local address = outer and locate_item(script, entity, outer.native, index - 1, to_write)
    or locate(script, entity, part.component.id, to_write)
  if address == 0 then
    if to_write then
      native.check_writable("writing " .. part.component.name)
    end
    parts.fail_gone(entity, part)
  end
  return address + part.offset
end

---@param entity number
---@param outer Place?
---@param index integer?
---@param part Part
---@return any copy
function parts.read(entity, outer, index, part)
  return (native.read_value(part.type, parts.address(entity, outer, index, part, false)))
end

---@param part Part
function parts.check_writable(part)
  if part.refusal then
    check.fail("%s cannot be written here: %s", part.name, part.refusal)
  end
end

---@param entity number
---@param outer Place?
---@param index integer?
---@param part Part
---@param value any
---@param keeps_the_rest boolean fields that the value leaves out stay as they are
function parts.write(entity, outer, index, part, value, keeps_the_rest)
  parts.check_writable(part)
  parts.address(entity, outer, index, part, false)
  native.write_value(entity, native_place(outer, index, part), part.name, value, keeps_the_rest)
end

return parts
