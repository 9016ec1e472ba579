-- Values that stand for plain data: refs and queries (tables whose metatable has "@plain"), views,
-- and 64-bit integers (cdata).
local ffi = require "ffi"
local native = require "native"

local begins_with = require("lists").begins_with

local plain = {}

local int64, uint64 = ffi.typeof "int64_t", ffi.typeof "uint64_t"

--- The module views.lua, in a VM that has a world.
---@type table?
plain.views = nil

---@param value any
---@return boolean
function plain.is_view(value)
  return type(value) == "cdata" and plain.views ~= nil and plain.views.is_view(value)
end

---@param value any
---@param key "@plain"|"@where"
---@return function?
local function method_of(value, key)
  local methods = type(value) == "table" and getmetatable(value) or plain.is_view(value) and plain.views
  return type(methods) == "table" and rawget(methods, key) or nil
end

--- Whether it is a ref or a view.
---@param value any
---@return boolean
function plain.is_ref(value)
  return method_of(value, "@where") ~= nil
end

--- Whether it is a ref or a view to just this part of this entity.
---@param value any
---@param entity number?
---@param component Component?
---@param path any[]?
---@return boolean
function plain.is_at(value, entity, component, path)
  local where = entity and method_of(value, "@where")
  if not where then
    return false
  end
  local its_entity, its_component, its_path = where(value)
  return its_entity == entity and its_component == component and #its_path == #path and begins_with(its_path, path)
end

---@param value any
---@return boolean
function plain.is_wide(value)
  return type(value) == "cdata" and (ffi.istype(int64, value) or ffi.istype(uint64, value))
end

--- A copy of what it stands for, or else the value itself.
---@param value any
---@return any
function plain.of(value)
  local copy = method_of(value, "@plain")
  if copy then
    return copy(value)
  elseif type(value) == "cdata" and not plain.is_wide(value) then
    native.fail "a complex number cannot be stored or sent"
  end
  return value
end

---@param value any
---@return any copy
---@return boolean? is_unsigned nil unless the copy is a 64-bit integer
function native.plain(value)
  value = plain.of(value)
  if plain.is_wide(value) then
    return value, ffi.istype(uint64, value)
  end
  return value, nil
end

---@param high number the upper 32 bits
---@param low number
---@param is_unsigned boolean
---@return ffi.cdata*
function native.wide(high, low, is_unsigned)
  local bits = uint64(high) * 2 ^ 32 + low
  return is_unsigned and bits or ffi.cast(int64, bits)
end

return plain
