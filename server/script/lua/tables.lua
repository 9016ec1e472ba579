-- The game's functions on tables. They also work on refs and views, which have nothing in them for
-- LuaJIT's own to find, and on lists that have nils in them.
local check = require "check"
local lists = require "lists"
local native = require "native"
local plain = require "plain"
local wide = require "wide"

local getmetatable, is_view, type = getmetatable, plain.is_view, type

local tables = { globals = {}, table = {} }
local globals, library = tables.globals, tables.table

---@param value any
---@return string
function globals.type(value)
  local name = type(value)
  return name == "cdata" and is_view(value) and "table" or name
end

--- A ref to a component that is no struct stands for its `value`.
---@param value any
---@return any
local function unwrapped(value)
  local metatable = type(value) == "table" and getmetatable(value)
  if type(metatable) == "table" and rawget(metatable, "@fields") == false then
    return value.value
  end
  return value
end

--- Gives the list, and its length if LuaJIT's own functions would not know it.
---@param list any
---@param name string of the function that it was passed to
---@return any, integer?
local function open_list(list, name)
  if type(list) == "table" and getmetatable(list) == nil then
    return list, nil
  end
  list = unwrapped(list)
  if is_view(list) then
    return list, #list
  elseif plain.is_ref(list) then
    check.fail("bad argument #1 to '%s' (%s is no list)", name, tostring(list))
  end
  return list, lists.has_nils(list) and lists.length(list) or nil
end

--- A plain table of a view's items, each still a ref or a view if it was one.
---@param view ffi.cdata*
---@param first any
---@param last any
---@return any[]
local function items_of(view, first, last)
  local items = {}
  for i = math.max(tonumber(first) or 1, 1), math.min(tonumber(last) or math.huge, #view) do
    items[i] = view[i]
  end
  return items
end

function globals.unpack(value, first, last)
  local list, length = open_list(value, "unpack")
  return unpack(is_view(list) and items_of(list, first, last) or list, first or 1, last or length)
end

library.unpack = globals.unpack

--- The list itself, or a copy of that part if it has a large integer to spell out.
---@param list table
---@param first number
---@param last number
---@return table
local function with_digits(list, first, last)
  local copy
  for i = first, last do
    local item = rawget(list, i)
    if item == nil then
      break
    end
    local spelt = wide.digits(item)
    if not copy and type(spelt) ~= type(item) then
      copy = {}
      for before = first, i - 1 do
        copy[before] = rawget(list, before)
      end
    end
    if copy then
      copy[i] = spelt
    end
  end
  return copy or list
end

function library.concat(value, separator, first, last)
  local list, length = open_list(value, "concat")
  list = is_view(list) and items_of(list, first, last) or list
  if type(list) == "table" then
    last = last or length or #list
    list = with_digits(list, tonumber(first) or 1, tonumber(last) or 0)
  end
  return (table.concat(list, separator, first, last))
end

function library.getn(value)
  local list, length = open_list(value, "getn")
  return length or #list
end

function library.maxn(value)
  local list = open_list(value, "maxn")
  return (table.maxn(is_view(list) and plain.of(list) or list))
end

---@param position any
---@param last integer
---@return boolean
local function is_position(position, last)
  return type(position) == "number" and position >= 1 and position <= last and position % 1 == 0
end

--- LuaJIT's own runs a loop that nothing can stop, from the end of the list down to the position.
function library.insert(value, ...)
  local list, length = open_list(value, "insert")
  local count, position, item = select("#", ...), ...
  if count == 2 and (length and not is_position(position, length + 1) or (tonumber(position) or 1) < 0) then
    check.fail "bad argument #2 to 'insert' (position out of bounds)"
  elseif not length then
    table.insert(list, ...)
  elseif count == 1 or count == 2 then
    if count == 1 then
      position, item = length + 1, position
    end
    (is_view(list) and plain.views.insert or lists.insert)(list, position, item)
  else
    check.fail "wrong number of arguments to 'insert'"
  end
end

function library.remove(value, position)
  local list, length = open_list(value, "remove")
  if not length then
    return table.remove(list, position)
  elseif is_position(position or length, length) then
    return ((is_view(list) and plain.views.remove or lists.remove)(list, position or length))
  end
end

--- LuaJIT's own runs a loop that nothing can stop, over as many positions as it is told.
function library.move(from, first, last, at, to)
  native.afford(8 * math.min((tonumber(last) or 0) - (tonumber(first) or 0), 2 ^ 53))
  from = open_list(from, "move")
  to = to ~= nil and open_list(to, "move") or from
  local items = is_view(from) and plain.of(from) or from
  if not is_view(to) then
    return (table.move(items, first, last, at, to))
  end
  for i = first, last do
    to[at + i - first] = items[i]
    native.checkpoint()
  end
  return to
end

local function is_less(a, b)
  return a < b
end

--- It is one step of a loop, but may take as long as very many.
function library.sort(value, before)
  local list = open_list(value, "sort")
  if is_view(list) then
    plain.views.sort(list, before or is_less)
  else
    check.value(list, "table", "what is sorted")
    table.sort(list, before)
  end
  native.checkpoint()
end

local function comes_before(a, b)
  if type(a) ~= type(b) then
    return type(a) < type(b)
  end
  return (type(a) == "string" or type(a) == "number") and a < b
end

---@param map table
---@return any[]
local function sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys, comes_before)
  return keys
end

--- Goes through those of the keys that still have a value.
---@param map any
---@param keys any[]
---@param get fun(map: any, key: any): any
---@return fun(): any, any
local function pairs_of(map, keys, get)
  local position = 0
  return function()
    while position < #keys do
      position = position + 1
      local value = get(map, keys[position])
      if value ~= nil then
        return keys[position], value
      end
    end
  end
end

local function index(map, key)
  return map[key]
end

---@param view ffi.cdata*
---@param position integer?
---@return integer?, any
local function next_item(view, position)
  for i = (position or 0) + 1, #view do
    local item = view[i]
    if item ~= nil then
      return i, item
    end
  end
  return nil
end

--- In order; nil for a view whose keys are 1 to its length.
---@param ref any a ref or a view
---@return any[]?
local function keys_of(ref)
  if not is_view(ref) then
    return getmetatable(ref)["@fields"]
  end
  local keyed = plain.views.keyed(ref)
  return keyed and sorted_keys(keyed)
end

---@param value any
---@param name string
---@return any
local function to_table(value, name)
  value = unwrapped(value)
  if not plain.is_ref(value) then
    value = plain.of(value)
    if type(value) ~= "table" then
      check.fail("bad argument #1 to '%s' (table expected, got %s)", name, type(value))
    end
  end
  return value
end

---@param value any
---@param sorted boolean
---@return function, any, nil
function tables.pairs(value, sorted)
  value = to_table(value, "pairs")
  if plain.is_ref(value) then
    local keys = keys_of(value)
    return keys and pairs_of(value, keys, index) or next_item, value, nil
  end
  return sorted and pairs_of(value, sorted_keys(value), rawget) or next, value, nil
end

function globals.next(value, previous)
  value = to_table(value, "next")
  if not plain.is_ref(value) then
    return next(value, previous)
  end
  local keys = keys_of(value)
  if not keys then
    return next_item(value, previous)
  end
  for key, item in pairs_of(value, keys, index) do
    if previous == nil or comes_before(previous, key) then
      return key, item
    end
  end
  return nil
end

local function item_after(view, position)
  local item = view[position + 1]
  if item ~= nil then
    return position + 1, item
  end
end

function globals.ipairs(value)
  value = to_table(value, "ipairs")
  if is_view(value) then
    return item_after, value, 0
  end
  return ipairs(value)
end

for name, iterate in pairs { foreach = tables.pairs, foreachi = globals.ipairs } do
  library[name] = function(value, fn)
    for key, item in iterate(value) do
      local result = fn(key, item)
      if result ~= nil then
        return result
      end
    end
  end
end

return tables
