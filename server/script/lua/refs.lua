-- Refs: live values, read and written in place.
--
-- A ref is a small table, which compiled code never really makes. It names a value by entity and
-- component, and remembers where that was last found. `shared.epoch` grows whenever values may have
-- moved, and then the ref looks again; that is also when it learns that its call is over.
local check = require "check"
local ffi = require "ffi"
local layout = require "layout"
local native = require "native"
local plain = require "plain"

local shared, script, locate = native.shared, native.script, native.locate
local setmetatable, type = setmetatable, type

---@class Ref
---@field ["@address"] number
---@field ["@row"] integer how many of the component's values lie between that address and it
---@field ["@stamp"] number the epoch in which the address was good to read, or one more to write too
---@field ["@entity"] number
---@field ["@serial"] number of the call that made it
---@field ["@offset"] number? where it lies in the component's value, if it is only a part of that

---@class Component
---@field id integer
---@field name string
---@field type lightuserdata
---@field size integer
---@field is_tag boolean
---@field metatable table? of its refs
---@field read_only_metatable table?

--- A part of a component's value: the whole, a field, or an item of an array.
---@class Part
---@field component Component
---@field path string
---@field type lightuserdata
---@field refusal string? why it cannot be written

local refs = {}

--- By name and by id.
---@type table<string|integer, Component>
local components = {}

--- What a view's `array` indexes. The parts of an old schema stay out of reach, behind `serial`.
---@type { part: Part, length: integer, item_size: integer, item_metatable: table }[]
local arrays = {}

local KEPT_BY_THE_DAEMON = {
  ["@parent"] = "use world:attach",
  ["@machine"] = "use world:set, or self.vars in a state",
}

local blob_data, blob_size = native.blob_data, native.blob_size

---@param blob ffi.cdata*
---@return string
local function text_of(blob)
  return (ffi.string(blob_data(blob), blob_size(blob)))
end

---@param serial number
local function check_current(serial)
  if native.is_current(script, serial) == 0 then
    check.fail "this ref is from a callback that has returned or waited; get it again with world:ref"
  end
end

---@param component Component
---@param entity number
---@param serial number
---@param to_write boolean
---@return number
local function address_of(component, entity, serial, to_write)
  local address = locate(script, entity, component.id, serial, to_write)
  if address == 0 then
    check_current(serial)
    if to_write then
      native.check_writable("writing " .. component.name)
    end
    check.fail("entity %.0f has died or lost its %s since this ref was made", entity, component.name)
  end
  return address
end

--- Only a cdata can have a length of its own, so an array's ref is one.
local View

---@param part Part
---@param described Type
---@return fun(ref: Ref, offset: integer): any
local function array_reader(part, described)
  local item = { component = part.component, refusal = part.refusal }
  item.path, item.type = part.path .. "[]", described.element
  local index = #arrays + 1
  arrays[index] = {
    part = part,
    length = described.length,
    item_size = described.size / described.length,
    item_metatable = refs.metatable_of(item, true),
  }
  return function(ref, offset)
    return (View(ref["@entity"], ref["@serial"], (rawget(ref, "@offset") or 0) + offset, index))
  end
end

--- For a field that is not a number or text: gives a ref to a struct or array, and else a copy.
---@param part Part
---@return fun(ref: Ref, offset: integer): any
local function reader_of(part)
  local described = native.describe_type(part.type)
  if described.length then
    return array_reader(part, described)
  elseif not described.fields then
    return function(ref, offset)
      return native.read_value(part.type, ref["@address"] + ref["@row"] * part.component.size + offset)
    end
  end
  local metatable = refs.metatable_of(part, false)
  return function(ref, offset)
    return (setmetatable({
      ["@address"] = ref["@address"] + offset,
      ["@row"] = ref["@row"],
      ["@stamp"] = ref["@stamp"],
      ["@entity"] = ref["@entity"],
      ["@serial"] = ref["@serial"],
      ["@offset"] = (rawget(ref, "@offset") or 0) + offset,
    }, metatable))
  end
end

--- What the generated accessors fall back on.
---@param part Part
---@param fields table<string, Part | { offset: integer, read: function? }>
local function slow_paths(part, fields)
  local slow = {}

  local function field_named(key)
    return fields[key] or check.fail("%s has no field '%s'%s", part.path, tostring(key), check.hint(key, fields))
  end

  function slow.refresh(ref, to_write)
    local address = address_of(part.component, ref["@entity"], ref["@serial"], to_write)
    ref["@address"], ref["@row"] = address + (rawget(ref, "@offset") or 0), 0
    ref["@stamp"] = shared.epoch + (to_write and 1 or 0)
  end

  function slow.read(ref, key)
    local field = field_named(key)
    if not field.read then
      field.read = reader_of(field)
    end
    return (field.read(ref, field.offset))
  end

  function slow.write(ref, key, value)
    slow.refresh(ref, false)
    local field = field_named(key)
    if part.refusal then
      check.fail("%s cannot be written here: %s", field.path, part.refusal)
    end
    local offset = (rawget(ref, "@offset") or 0) + field.offset
    native.write_value(ref["@entity"], part.component.id, offset, field.type, field.path, value)
  end

  return slow
end

---@param part Part
---@param as_value boolean treat even a struct as one field called `value`
---@return table
function refs.metatable_of(part, as_value)
  local own_fields = not as_value and native.describe_type(part.type).fields
  local listed = own_fields or { { name = "value", offset = 0, type = part.type } }
  local fields = {}
  for _, field in ipairs(listed) do
    field.type_name = native.describe_type(field.type).name
    field.component, field.refusal = part.component, part.refusal
    field.path = own_fields and part.path .. "." .. field.name or part.path
    fields[field.name] = field
  end
  local slow = slow_paths(part, fields)
  local source = layout.source(listed, part.component.size, part.refusal ~= nil)
  local chunk = assert(loadstring(source, "=[worldd] fields.lua"))
  local index, newindex = chunk(shared, slow, ffi, math.floor, type, tonumber, text_of)
  return {
    __index = index,
    __newindex = newindex,
    __tostring = function(ref)
      return string.format("%s of entity %.0f", part.path, ref["@entity"])
    end,
    ["@plain"] = function(ref)
      slow.refresh(ref, false)
      return native.read_value(part.type, ref["@address"])
    end,
  }
end

---@param view ffi.cdata*
local function array_of(view)
  check_current(view._serial)
  return arrays[view._array]
end

---@param view ffi.cdata*
---@param index any
---@return Ref
local function item_of(view, index)
  local array = array_of(view)
  if type(index) ~= "number" or not (index >= 1 and index <= array.length and math.floor(index) == index) then
    check.fail("%s has the items 1 to %d, not %s", array.part.path, array.length, tostring(index))
  end
  return (setmetatable({
    ["@address"] = 0,
    ["@row"] = 0,
    ["@stamp"] = 0,
    ["@entity"] = view._entity,
    ["@serial"] = view._serial,
    ["@offset"] = view._offset + (index - 1) * array.item_size,
  }, array.item_metatable))
end

View = ffi.metatype("struct { const double _entity, _serial, _offset; const int32_t _array; }", {
  __index = function(view, index) return item_of(view, index).value end,
  __newindex = function(view, index, value) item_of(view, index).value = value end,
  __len = function(view) return array_of(view).length end,
  __tostring = function(view) return string.format("%s of entity %.0f", array_of(view).part.path, view._entity) end,
})

function plain.copy_view(view)
  if ffi.istype(View, view) then
    local part = array_of(view).part
    return native.read_value(part.type, address_of(part.component, view._entity, view._serial, false) + view._offset)
  end
end

---@param key any a name, an id or { type = NAME }
---@return Component
local function look_up(key)
  local id, name, type_of_it, size = native.find_component(key)
  local component = components[id] or { id = id, name = name, type = type_of_it, size = size, is_tag = size == 0 }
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
    local whole = { component = component, path = component.name, type = component.type, refusal = refusal }
    component[slot] = refs.metatable_of(whole, false)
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
  local serial = shared.serial
  local address = locate(script, entity, component.id, serial, false)
  if address == 0 then
    return nil
  elseif component.is_tag then
    return true
  end
  return (setmetatable({
    ["@address"] = address,
    ["@row"] = 0,
    ["@stamp"] = shared.epoch,
    ["@entity"] = entity,
    ["@serial"] = serial,
  }, component.metatable or refs.metatable(component, false)))
end

native.ref = refs.get

--- The schema has changed. Compiled code would only keep finding that its layouts are gone.
function native.forget_layouts()
  local clear = require "table.clear"
  clear(components)
  clear(arrays)
  require("jit").flush()
end

return refs
