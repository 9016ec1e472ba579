-- A 64-bit integer becomes text as any other number does: its digits, with no LL or ULL.
local plain = require "plain"

local is_wide = plain.is_wide

--- Every cdata shares it. The compiler takes it for constant, so it is changed before any code runs.
local metatable = debug.getmetatable(require("ffi").new "int64_t")
local concatenate, show = metatable.__concat, metatable.__tostring

---@param value any
---@return string
local function digits_of(value)
  return (string.gsub(show(value), "U?LL$", ""))
end

function metatable.__tostring(value)
  return is_wide(value) and digits_of(value) or show(value)
end

function metatable.__concat(left, right)
  if is_wide(left) or is_wide(right) then
    return (is_wide(left) and digits_of(left) or left) .. (is_wide(right) and digits_of(right) or right)
  end
  return concatenate(left, right)
end
