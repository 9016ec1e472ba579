-- Lists that are plain Lua tables. A table cannot end in nil, so a list that came with nils in it has
-- its length in its metatable, under "@length". Any other list has zero there.
local native = require "native"

local lists = {}

---@param list table
---@return integer? nil if it is not marked as a list
local function kept_length(list)
  local metatable = getmetatable(list)
  return type(metatable) == "table" and rawget(metatable, "@length") or nil
end

---@param value any
---@return boolean
function lists.is_list(value)
  return type(value) == "table" and kept_length(value) ~= nil
end

---@param value any
---@return boolean
function lists.has_nils(value)
  return type(value) == "table" and (kept_length(value) or 0) > 0
end

---@param list table
---@return integer
function lists.length(list)
  local length = kept_length(list) or 0
  if length == 0 then
    return #list
  end
  while list[length + 1] ~= nil do
    length = length + 1
  end
  return length
end

---@param list table
---@param length integer
---@return table
function lists.set_length(list, length)
  return (setmetatable(list, length > 0 and { ["@length"] = length } or native.List))
end

---@param list table
---@param position integer from 1 to one past the end
---@param value any
function lists.insert(list, position, value)
  local length = lists.length(list)
  table.move(list, position, length, position + 1)
  list[position] = value
  lists.set_length(list, length + 1)
end

---@param list table
---@param position integer of an item
---@return any
function lists.remove(list, position)
  local length, item = lists.length(list), list[position]
  table.move(list, position + 1, length + 1, position)
  lists.set_length(list, length - 1)
  return item
end

---@param list any[]
---@param start any[]
---@return boolean
function lists.begins_with(list, start)
  for i = 1, #start do
    if list[i] ~= start[i] then
      return false
    end
  end
  return true
end

return lists
