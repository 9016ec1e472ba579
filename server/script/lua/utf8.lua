-- The library `utf8` of Lua 5.3, which LuaJIT lacks.
local check = require "check"

local byte, char, floor = string.byte, string.char, math.floor

local utf8 = { charpattern = "[%z\1-\127\194-\244][\128-\191]*" }

--- By the number of bytes that follow the first.
local LEAD = { [0] = 0, 0xc0, 0xe0, 0xf0 }
local LOWEST = { [0] = 0, 0x80, 0x800, 0x10000 }
local HIGHEST = 0x10ffff

---@param text string
---@param at integer
---@return boolean
local function continues(text, at)
  local value = byte(text, at)
  return value ~= nil and value >= 0x80 and value < 0xc0
end

---@param text string
---@param at integer
---@return integer? point nil if no valid character begins there
---@return integer? next
local function decode(text, at)
  local first = byte(text, at)
  if first < 0x80 then
    return first, at + 1
  end
  local more = first < 0xe0 and 1 or first < 0xf0 and 2 or 3
  local point = first - LEAD[more]
  for position = at + 1, at + more do
    if not continues(text, position) then
      return nil
    end
    point = point * 64 + byte(text, position) - 0x80
  end
  if point >= LOWEST[more] and point <= HIGHEST and (point < 0xd800 or point > 0xdfff) then
    return point, at + more + 1
  end
end

--- A negative position counts from the end.
---@param text string
---@param given integer
---@param lowest integer
---@param highest integer
---@return integer
local function position_in(text, given, lowest, highest)
  local position = given < 0 and math.max(#text + given + 1, 0) or given
  if position < lowest or position > highest then
    check.fail("the position %s is out of bounds", tostring(given))
  end
  return position
end

---@param ... integer
---@return string
function utf8.char(...)
  local parts = { ... }
  for i = 1, select("#", ...) do
    local point = parts[i]
    if type(point) ~= "number" or point < 0 or point > HIGHEST or point % 1 ~= 0 then
      check.fail("bad argument #%d to 'char' (value out of range)", i)
    end
    local more, tail = 0, ""
    while more < 3 and parts[i] >= LOWEST[more + 1] do
      more, tail, point = more + 1, char(0x80 + point % 64) .. tail, floor(point / 64)
    end
    parts[i] = char(LEAD[more] + point) .. tail
  end
  return table.concat(parts)
end

---@param text string
---@param first integer?
---@param last integer?
---@return integer ...
function utf8.codepoint(text, first, last)
  local at = position_in(text, first or 1, 1, math.huge)
  local points, stop = {}, position_in(text, last or at, 0, #text)
  while at <= stop do
    local point, after = decode(text, at)
    points[#points + 1], at = point or check.fail "invalid UTF-8 code", after
  end
  return unpack(points)
end

---@param text string
---@param first integer?
---@param last integer?
---@return integer? count
---@return integer? position of the first byte that is not valid
function utf8.len(text, first, last)
  local at, stop = position_in(text, first or 1, 1, #text + 1), position_in(text, last or -1, 0, #text)
  local count = 0
  while at <= stop do
    local point, after = decode(text, at)
    if not point then
      return nil, at
    end
    count, at = count + 1, after
  end
  return count
end

---@param text string
---@param count integer
---@param from integer?
---@return integer?
function utf8.offset(text, count, from)
  local at = position_in(text, from or count >= 0 and 1 or #text + 1, 1, #text + 1)
  if count == 0 then
    while at > 1 and continues(text, at) do
      at = at - 1
    end
    return at
  elseif continues(text, at) then
    check.fail "initial position is a continuation byte"
  end
  local step = count > 0 and 1 or -1
  for _ = count > 0 and 2 or 1, math.abs(count) do
    repeat
      at = at + step
    until at <= 1 or not continues(text, at)
    if at < 1 or at > #text + 1 then
      return nil
    end
  end
  return at
end

---@param text string
---@param previous integer
---@return integer? position
---@return integer? point
local function next_code(text, previous)
  local at = previous > 0 and select(2, decode(text, previous)) or 1
  if at <= #text then
    return at, decode(text, at) or check.fail "invalid UTF-8 code"
  end
end

---@param text string
function utf8.codes(text)
  check.value(text, "string", "the argument of utf8.codes")
  return next_code, text, 0
end

return utf8
