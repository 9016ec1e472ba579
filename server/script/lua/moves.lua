-- Makes a ref to a struct or a list follow it, as a Lua variable follows a table.
--
-- Without this, `slots[1], slots[2] = slots[2], slots[1]` would double one item and lose the other.
-- So each write through a ref that replaces such a part, or moves it along its list, is noted until
-- the call ends. A ref that is behind on these notes reads them before it is next used. It learns its
-- new path or, if its part is no longer stored, gets a copy of what that was.
local lists = require "lists"
local native = require "native"

local shared = native.shared

---@class Move
---@field number number its place among all moves
---@field component Component
---@field path any[]
---@field old any? what was at the path before it was replaced; or else
---@field new_index (fun(index: integer): integer)? where each item of the list at the path went

local moves = {}

---@type table<number, Move[]>
local by_entity = {}

---@param entity number
---@param move Move
local function note(entity, move)
  shared.moves, shared.untidy = shared.moves + 1, 1
  move.number = shared.moves
  by_entity[entity] = by_entity[entity] or {}
  table.insert(by_entity[entity], move)
end

---@param entity number
---@param component Component
---@param path any[]
---@param old any
function moves.note_replaced(entity, component, path, old)
  if type(old) == "table" then
    note(entity, { component = component, path = path, old = old })
  end
end

---@param entity number
---@param component Component
---@param path any[]
---@param new_index fun(index: integer): integer
function moves.note_reordered(entity, component, path, new_index)
  note(entity, { component = component, path = path, new_index = new_index })
end

---@param entity number
---@param seen number the count of moves when a ref last looked
---@return boolean
function moves.any_since(entity, seen)
  local noted = by_entity[entity]
  return noted ~= nil and noted[#noted].number > seen
end

--- Mends the path in place. Gives the part's old value if it is no longer stored.
---@param entity number
---@param component Component
---@param path any[]
---@param seen number
---@return table?
function moves.follow(entity, component, path, seen)
  local noted = by_entity[entity]
  local first = #noted
  while first > 1 and noted[first - 1].number > seen do
    first = first - 1
  end
  for i = first, #noted do
    local move = noted[i]
    local next_key = #move.path + 1
    if move.component == component and lists.begins_with(path, move.path) then
      if move.old then
        local old = move.old
        for at = next_key, #path do
          old = type(old) == "table" and old[path[at]]
        end
        return type(old) == "table" and old or {}
      elseif type(path[next_key]) == "number" then
        path[next_key] = move.new_index(path[next_key])
      end
    end
  end
end

function moves.forget()
  by_entity = {}
end

return moves
