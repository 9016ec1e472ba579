-- A large integer becomes text as a small one does: its digits, with no exponent, LL or ULL.
local plain = require "plain"

local abs, format, is_wide, type = math.abs, string.format, plain.is_wide, type

--- Every cdata shares it. The compiler takes it for constant, so it is changed before any code runs.
local metatable = debug.getmetatable(require("ffi").new "int64_t")
local concatenate, show = metatable.__concat, metatable.__tostring

local wide = {}

--- The digits of an integer that LuaJIT would show otherwise. Any other value is given back.
---@param value any
---@return any
function wide.digits(value)
  if type(value) == "number" then
    local size = abs(value)
    return size >= 1e14 and size <= 2 ^ 53 and value % 1 == 0 and format("%.0f", value) or value
  end
  return is_wide(value) and (string.gsub(show(value), "U?LL$", "")) or value
end

local digits = wide.digits

function metatable.__tostring(value)
  return is_wide(value) and digits(value) or show(value)
end

function metatable.__concat(left, right)
  if is_wide(left) or is_wide(right) then
    return digits(left) .. digits(right)
  end
  return concatenate(left, right)
end

--- For an operand of `..`. A 64-bit integer is left to the metamethods, in case the other has one.
---@param value any
---@return any
function wide.operand(value)
  return type(value) == "number" and digits(value) or value
end

return wide
