-- Tells which states may call self:wait, so that no other pays for a record. One may if it can
-- reach, through upvalues, globals and tables, a function that has the word `wait` in it.
local funck = require("jit.util").funck

local waiters = {}

--- Each gives functions that cannot be followed from here.
local OPENS_ALL = { service = true, require = true, load = true, loadstring = true, _G = true }

local any_waits = false

--- Calls `visit` with each string in a function, and in those that are written inside it.
---@param fn function|userdata
---@param visit fun(word: string)
local function each_word(fn, visit)
  for index = -1, -math.huge, -1 do
    local constant = funck(fn, index)
    if type(constant) == "string" then
      visit(constant)
    elseif type(constant) == "proto" then
      each_word(constant, visit)
    elseif type(constant) == "nil" then
      return
    end
  end
end

---@param chunk function of the game's
function waiters.note_chunk(chunk)
  each_word(chunk, function(word) any_waits = any_waits or word == "wait" end)
end

--- Functions and tables from which no wait can be reached.
---@type table<any, true>
local harmless = setmetatable({}, { __mode = "k" })

---@param state function
---@return boolean
function waiters.may_wait(state)
  local found, queue, seen = false, {}, {}

  local function reach(value)
    if (type(value) == "function" or type(value) == "table") and not seen[value] and not harmless[value] then
      queue[#queue + 1], seen[value] = value, true
    end
  end

  local function read_word(word)
    found = found or word == "wait" or OPENS_ALL[word] ~= nil
    reach(rawget(_G, word))
  end

  reach(any_waits and state)
  for _, object in ipairs(queue) do
    if type(object) == "table" then
      reach(debug.getmetatable(object))
      for _, value in next, object do
        reach(value)
      end
    elseif string.find(debug.getinfo(object, "S").source, "^=%[") == nil then
      each_word(object, read_word)
      for index = 1, debug.getinfo(object, "u").nups do
        reach((select(2, debug.getupvalue(object, index))))
      end
    end
    if found then
      return true
    end
  end
  for object in pairs(seen) do
    harmless[object] = true
  end
  return false
end

return waiters
