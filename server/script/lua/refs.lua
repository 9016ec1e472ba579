-- Refs: live values, read and written in place.
--
-- A ref is a small table, which compiled code never really makes. It names a value by entity and
-- component, and remembers where that was last found. `shared.epoch` grows whenever values may have
-- moved, and then the ref looks again; that is also when it learns that its call is over.
local check = require "check"
local clear = require "table.clear"
local ffi = require "ffi"
local layout = require "layout"
local moves = require "moves"
local native = require "native"
local parts = require "parts"
local plain = require "plain"
local views = require "views"

local shared, script, locate = native.shared, native.script, native.locate
local setmetatable, type = setmetatable, type

---@class Ref
---@field ["@address"] number
---@field ["@row"] integer how many of the component's values lie between that address and it
---@field ["@stamp"] number the epoch in which the address was good to read, or one more to write too
---@field ["@entity"] number
---@field ["@serial"] number of the call that made it
---@field ["@outer"] Place|false? the list that it is in, if it is only a part of the component's value
---@field ["@index"] integer? of its item there
---@field ["@seen"] number? how many moves it has followed: see moves.lua

local refs = {}

--- By name and by id.
---@type table<string|integer, Component>
local components = {}

local KEPT_BY_THE_DAEMON = {
  ["@parent"] = "use world:attach",
  ["@machine"] = "use world:set, or self.vars in a state",
}

--- Marks what was a ref to a struct until that was replaced, and is now a plain table.
local FORMER_REF = {}

local metatable_of

--- Gives whether its part is no longer stored.
---@param ref Ref
---@param part Part
---@return boolean
local function follow_moves(ref, part)
  local outer, entity = ref["@outer"], ref["@entity"]
  if moves.any_since(entity, ref["@seen"]) then
    local path = parts.path(outer, ref["@index"], part)
    local old = moves.follow(entity, part.component, path, ref["@seen"])
    if old then
      clear(setmetatable(ref, FORMER_REF))
      for key, value in pairs(old) do
        ref[key] = value
      end
      return true
    elseif outer then
      local at = #path - #part.keys
      ref["@outer"], ref["@index"] = parts.place_at(part.root, path, at - 1), path[at]
    end
  end
  ref["@seen"] = shared.moves
  return false
end

---@param ref Ref
---@param part Part
---@return Place|false, integer
local function item_of(ref, part)
  if part.in_item then
    return ref["@outer"], ref["@index"]
  end
  return false, 0
end

---@param holder Part
---@param field Part a struct, an array, a list or an `any`
---@return fun(ref: Ref): any
local function reader_of(holder, field)
  if field.kind ~= "struct" then
    if field.kind ~= "any" then
      metatable_of(parts.item(field))
    end
    return function(ref)
      local outer, index = item_of(ref, field)
      return (views.read(ref["@entity"], ref["@serial"], parts.place(outer, index, field)))
    end
  end
  local metatable, offset = metatable_of(field), field.offset - holder.offset
  return function(ref)
    local outer, index = item_of(ref, field)
    local inner = parts.new_inner_ref(metatable, ref["@address"] + offset, ref["@entity"], ref["@serial"], outer, index)
    inner["@row"], inner["@stamp"] = ref["@row"], ref["@stamp"]
    return inner
  end
end

--- What the generated accessors fall back on.
---@param part Part
---@param fields table<string, Part>
local function slow_paths(part, fields)
  local slow, readers = {}, {}
  local may_move = part.depth > 0

  local function field_named(key)
    return fields[key] or check.fail("%s has no field '%s'%s", part.name, tostring(key), check.hint(key, fields))
  end

  --- Gives whether the ref has become a plain table.
  function slow.refresh(ref, to_write)
    parts.check_current(ref["@serial"])
    if may_move and ref["@seen"] ~= shared.moves and follow_moves(ref, part) then
      return true
    end
    local outer, index = item_of(ref, part)
    ref["@address"], ref["@row"] = parts.address(ref["@entity"], outer, index, part, to_write), 0
    ref["@stamp"] = shared.epoch + (to_write and 1 or 0)
    return false
  end

  local function new_reader(key)
    local field = field_named(key)
    readers[key] = field.kind == "scalar" and function() end or reader_of(part, field)
    return readers[key]
  end

  function slow.read(ref, key)
    return ((readers[key] or new_reader(key))(ref))
  end

  --- A table of some fields changes only those, as in `set`. Anything else takes the field's place.
  function slow.write(ref, key, value)
    local field, entity = field_named(key), ref["@entity"]
    local outer, index = item_of(ref, part)
    local is_fixed = field.kind == "struct" or field.kind == "array"
    if field.kind == "scalar" or is_fixed and not plain.is_ref(value) and getmetatable(value) ~= FORMER_REF then
      parts.write(entity, outer, index, field, value, true)
    else
      views.assign(entity, outer, index, field, value)
    end
  end

  return slow
end

--- What is no struct is one field, called `value`.
---@param part Part
---@return table
function metatable_of(part)
  if part.metatable then
    return part.metatable
  end
  local fields = part.kind == "struct" and parts.fields(part) or { value = part }
  local names, listed = check.sorted_keys(fields), {}
  for i, name in ipairs(names) do
    listed[i] = { name = name, offset = fields[name].offset - part.offset, type_name = fields[name].described.name }
  end
  local slow = slow_paths(part, fields)
  local source = layout.source(listed, part.component.size, part.refusal ~= nil)
  local chunk = assert(loadstring(source, "=[worldd] fields.lua"))
  local index, newindex = chunk(shared, slow, ffi, math.floor, type, tonumber, layout.text_of)

  local function where(ref)
    if not slow.refresh(ref, false) then
      local outer, at = item_of(ref, part)
      return ref["@entity"], part.component, parts.path(outer, at, part)
    end
  end

  part.metatable = {
    __index = index,
    __newindex = newindex,
    __eq = part.in_item and function(a, b) return plain.is_at(a, where(b)) end or nil,
    __tostring = function(ref) return string.format("%s of entity %.0f", part.name, ref["@entity"]) end,
    ["@fields"] = part.kind == "struct" and names or false,
    ["@where"] = where,
    ["@plain"] = function(ref)
      return slow.refresh(ref, false) and ref or native.read_value(part.type, ref["@address"])
    end,
  }
  return part.metatable
end

---@param key any a name, an id or { type = NAME }
---@return Component
local function look_up(key)
  local id, name, type_of_it, size, is_unique = native.find_component(key)
  local component = components[id]
    or { id = id, name = name, type = type_of_it, size = size, is_tag = size == 0, is_unique = is_unique }
  components[id], components[name] = component, component
  return component
end

---@param key any a name, an id or { type = NAME }
---@return Component
function refs.component(key)
  return components[key] or look_up(key)
end

---@param component Component
---@param read_only boolean
---@return table
function refs.metatable(component, read_only)
  local slot = read_only and "read_only_metatable" or "metatable"
  if not component[slot] then
    local refusal = read_only and "it is in the system's reads" or KEPT_BY_THE_DAEMON[component.name]
    component[slot] = metatable_of(parts.whole(component, refusal))
  end
  return component[slot]
end

--- A tag's value is true, and no entity has no value.
---@param entity number?
---@param key any
---@return Ref|true|nil
function refs.get(entity, key)
  local component = components[key] or look_up(key)
  if type(entity) ~= "number" then
    check.value(entity, "number?", "an entity")
    return nil
  end
  local address = locate(script, entity, component.id, false)
  if address == 0 then
    return nil
  elseif component.is_tag then
    return true
  end
  return (parts.new_ref(component.metatable or refs.metatable(component, false), address, entity))
end

native.ref = refs.get

--- No call is under way, so no ref from before will be used again.
function native.tidy_refs()
  parts.forget_passing_places()
  moves.forget()
  shared.untidy = 0
end

--- The schema has changed. Compiled code would only keep finding that its layouts are gone.
function native.forget_layouts()
  clear(components)
  native.tidy_refs()
  clear(parts.places)
  require("sites").forget_plans()
  require("jit").flush()
end

return refs
