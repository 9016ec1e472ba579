-- Values that stand for plain data: refs and queries (tables whose metatable has "@plain"), views
-- of arrays, and 64-bit integers (cdata).
local ffi = require "ffi"
local native = require "native"

local plain = {}

local int64, uint64 = ffi.typeof "int64_t", ffi.typeof "uint64_t"

--- Set by refs.lua.
---@type fun(view: ffi.cdata*): table
plain.copy_view = nil

---@param value any
---@return boolean
function plain.is_wide(value)
  return type(value) == "cdata" and (ffi.istype(int64, value) or ffi.istype(uint64, value))
end

--- A copy of what it stands for, or else the value itself.
---@param value any
---@return any
function plain.of(value)
  if type(value) == "table" then
    local metatable = getmetatable(value)
    local copy = type(metatable) == "table" and rawget(metatable, "@plain")
    if copy then
      return copy(value)
    end
  elseif type(value) == "cdata" and not plain.is_wide(value) then
    if not plain.copy_view then
      native.fail "a complex number cannot be stored or sent"
    end
    return plain.copy_view(value)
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
