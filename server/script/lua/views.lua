-- Views: refs to arrays, lists, and the tables in an `any`. Only a cdata can have a length of its own,
-- so a view is one, and tables.lua makes it pass for a table.
--
-- A view names a Place in an entity. What is done to it depends on the kind of place: see `Kind`.
local check = require "check"
local ffi = require "ffi"
local layout = require "layout"
local lists = require "lists"
local moves = require "moves"
local native = require "native"
local parts = require "parts"
local plain = require "plain"

local shared, script, locate_item, length_of = native.shared, native.script, native.locate_item, native.length_of
local places, floor, setmetatable, type = parts.places, math.floor, setmetatable, type

--- Each takes the view and its place first. Positions have been checked.
---@class Kind
---@field get fun(view: ffi.cdata*, place: Place, key: any): any
---@field set fun(view: ffi.cdata*, place: Place, key: any, value: any)
---@field length fun(view: ffi.cdata*, place: Place): integer
---@field copy fun(view: ffi.cdata*, place: Place): table
---@field insert fun(view: ffi.cdata*, place: Place, position: integer, value: any)
---@field remove fun(view: ffi.cdata*, place: Place, position: integer): any
---@field reorder fun(view: ffi.cdata*, place: Place, items: any[]) stores the same items in a new order

local views = {}

local View

---@param place Place
---@return any[]
local function path_of(place)
  return parts.path(place.outer, place.index, place.part, place.within)
end

---@param view ffi.cdata*
---@param place Place
---@param key any
---@param old any
local function note_replaced(view, place, key, old)
  if type(old) == "table" then
    local path = path_of(place)
    path[#path + 1] = key
    moves.note_replaced(view.__wd_entity, place.part.component, path, old)
  end
end

---@param view ffi.cdata*
---@param place Place
---@param new_index fun(index: integer): integer
local function note_reordered(view, place, new_index)
  if place.part and (place.part.kind == "any" or place.part.item.kind ~= "scalar") then
    moves.note_reordered(view.__wd_entity, place.part.component, path_of(place), new_index)
  end
end

---@param key any
---@param last number
---@return boolean
local function is_position(key, last)
  return type(key) == "number" and key >= 1 and key <= last and floor(key) == key
end

-- Arrays and lists.

---@type Kind
local typed = {}

--- An item that is no struct is its ref's `value`.
---@param view ffi.cdata*
---@param place Place
---@param index any
---@return Ref?
local function item_ref(view, place, index)
  local entity = view.__wd_entity
  local address = is_position(index, 2 ^ 31 - 1) and locate_item(script, entity, place.native, index - 1, false) or 0
  if address == 0 then
    return nil
  end
  return (parts.new_inner_ref(place.part.item.metatable, address, entity, view.__wd_serial, place, index))
end

function typed.length(view, place)
  local length = length_of(script, view.__wd_entity, place.native)
  if length < 0 then
    parts.fail_gone(view.__wd_entity, place.part)
  end
  return length
end

function typed.get(view, place, index)
  local item = item_ref(view, place, index)
  if not item then
    typed.length(view, place)
    return nil
  elseif place.part.item.kind == "struct" then
    return item
  end
  return item.value
end

---@param part Part
local function check_resizable(part)
  parts.check_writable(part)
  if part.kind == "array" then
    check.fail("%s always has %d items: assign to one", part.name, part.described.length)
  end
end

function typed.insert(view, place, position, value)
  check_resizable(place.part)
  native.insert_item(view.__wd_entity, place.native, place.part.item.name, position, value)
end

function typed.remove(view, place, position)
  check_resizable(place.part)
  local item = parts.read(view.__wd_entity, place, position, place.part.item)
  native.remove_item(view.__wd_entity, place.native, place.part.name, position)
  return item
end

--- As in a table, assigning just past the end adds an item, and assigning nil to the last removes it,
--- unless nil is a value of its type.
function typed.set(view, place, index, value)
  local item, part = item_ref(view, place, index), place.part.item
  local holds_nil = part.kind == "any" or part.described.name == "entity"
  local is_list = place.part.kind == "list"
  if item and value == nil and is_list and not holds_nil and index == typed.length(view, place) then
    note_replaced(view, place, index, typed.remove(view, place, index))
  elseif item and part.kind == "scalar" then
    item.value = value
  elseif item then
    views.assign(view.__wd_entity, place, index, part, value)
  elseif is_list and index == typed.length(view, place) + 1 then
    if value ~= nil or holds_nil then
      typed.insert(view, place, index, value)
    end
  else
    check.fail("%s has the items 1 to %d, not %s", place.part.name, typed.length(view, place), tostring(index))
  end
end

function typed.copy(view, place)
  return (parts.read(view.__wd_entity, place.outer, place.index, place.part))
end

function typed.reorder(view, place, items)
  parts.write(view.__wd_entity, place.outer, place.index, place.part, items, false)
end

-- The tables in an `any`. It is stored packed, so a write unpacks, changes and packs the whole.

---@type Kind
local untyped = {}

--- Unpacked values, which nothing may change, by their bytes.
---@type table<string, table>
local unpacked = setmetatable({}, { __mode = "v" })
local last = {}

local blob_pointer = ffi.typeof "void **"

---@param entity number
---@param place Place
---@return any
local function whole_of(entity, place)
  if last.epoch ~= shared.epoch or last.entity ~= entity or last.native ~= place.native then
    local address = parts.address(entity, place.outer, place.index, place.part, false)
    local bytes = layout.text_of(ffi.cast(blob_pointer, address)[0])
    local whole = unpacked[bytes] or native.read_value(place.part.type, address)
    if type(whole) == "table" then
      unpacked[bytes] = whole
    end
    last.epoch, last.entity, last.native, last.whole = shared.epoch, entity, place.native, whole
  end
  return last.whole
end

---@param view ffi.cdata*
---@param place Place
---@param whole any
---@return table
local function table_in(view, place, whole)
  for i = 1, place.within and #place.within or 0 do
    whole = type(whole) == "table" and whole[place.within[i]]
  end
  if type(whole) ~= "table" then
    parts.fail_gone(view.__wd_entity, place.part)
  end
  return whole
end

---@param view ffi.cdata*
---@param place Place
---@return table
local function table_of(view, place)
  return (table_in(view, place, whole_of(view.__wd_entity, place)))
end

---@param value any from inside an `any`
---@return boolean
local function needs_view(value)
  return type(value) == "table" and getmetatable(value) ~= native.Extension
end

---@param value any
---@return any
local function copy_of(value)
  if type(value) ~= "table" then
    return value
  end
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = copy_of(item)
  end
  return (setmetatable(copy, getmetatable(value)))
end

--- Gives what `change` gives.
---@param view ffi.cdata*
---@param place Place
---@param change fun(changed: table): any
---@return any
local function edit(view, place, change)
  local entity = view.__wd_entity
  local whole = parts.read(entity, place.outer, place.index, place.part)
  local result = change(table_in(view, place, whole))
  parts.write(entity, place.outer, place.index, place.part, whole, false)
  return result
end

function untyped.get(view, place, key)
  local value = table_of(view, place)[key]
  if needs_view(value) then
    return (View(view.__wd_entity, view.__wd_serial, shared.moves, parts.place_within(place, key).id))
  end
  return (copy_of(value))
end

function untyped.length(view, place)
  return (lists.length(table_of(view, place)))
end

function untyped.copy(view, place)
  return (copy_of(table_of(view, place)))
end

function untyped.set(view, place, key, value)
  local path = path_of(place)
  path[#path + 1] = key
  if not plain.is_at(value, view.__wd_entity, place.part.component, path) then
    note_replaced(view, place, key, edit(view, place, function(changed)
      local old = changed[key]
      if value == nil and lists.is_list(changed) and key ~= 0 and key == lists.length(changed) then
        lists.remove(changed, key)
      else
        changed[key] = value
      end
      return old
    end))
  end
end

function untyped.insert(view, place, position, value)
  edit(view, place, function(changed) lists.insert(changed, position, value) end)
end

function untyped.remove(view, place, position)
  return (edit(view, place, function(changed) return lists.remove(changed, position) end))
end

function untyped.reorder(view, place, items)
  edit(view, place, function(changed) table.move(items, 1, lists.length(items), 1, changed) end)
end

-- What is no longer stored, and lives on in a plain table: see moves.lua.

---@type Kind
local detached = {
  get = function(_, place, key) return place.old[key] end,
  set = function(_, place, key, value) place.old[key] = value end,
  length = function(_, place) return lists.length(place.old) end,
  copy = function(_, place) return place.old end,
  insert = function(_, place, position, value) lists.insert(place.old, position, value) end,
  remove = function(_, place, position) return lists.remove(place.old, position) end,
  reorder = function(_, place, items) table.move(items, 1, lists.length(items), 1, place.old) end,
}

---@param view ffi.cdata*
local function catch_up(view)
  local place, entity = places[view.__wd_place], view.__wd_entity
  if place.part and moves.any_since(entity, view.__wd_seen) then
    local path = path_of(place)
    local old = moves.follow(entity, place.part.component, path, view.__wd_seen)
    view.__wd_place = (old and parts.register { old = old } or parts.place_at(place.part.root, path, #path)).id
  end
  view.__wd_seen = shared.moves
end

---@param view ffi.cdata*
---@return Kind, Place
local function open(view)
  parts.check_current(view.__wd_serial)
  if view.__wd_seen ~= shared.moves then
    catch_up(view)
  end
  local place = places[view.__wd_place]
  local part = place.part
  return not part and detached or part.kind == "any" and untyped or typed, place
end

---@param view ffi.cdata*
---@param method string of a Kind
---@param key any
---@param value any
---@return any
local function apply(view, method, key, value)
  local kind, place = open(view)
  return (kind[method](view, place, key, value))
end

-- The fields' names keep out of the way of the keys of an `any`.
View = ffi.metatype("struct { const double __wd_entity, __wd_serial; double __wd_seen; int32_t __wd_place; }", {
  __index = function(view, key) return (apply(view, "get", key)) end,
  __newindex = function(view, key, value) apply(view, "set", key, value) end,
  __len = function(view) return (apply(view, "length")) end,
  __eq = function(a, b)
    return views.is_view(a)
      and views.is_view(b)
      and a.__wd_entity == b.__wd_entity
      and select(2, open(a)) == select(2, open(b))
  end,
  __tostring = function(view)
    local part = select(2, open(view)).part
    return string.format("%s of entity %.0f", part and part.name or "a former list", view.__wd_entity)
  end,
})

---@param value any
---@return boolean
function views.is_view(value)
  return type(value) == "cdata" and ffi.istype(View, value)
end

--- What reading an array, a list or an `any` gives.
---@param entity number
---@param serial number
---@param place Place
---@return any
function views.read(entity, serial, place)
  if place.part.kind == "any" then
    local whole = whole_of(entity, place)
    if not needs_view(whole) then
      return (copy_of(whole))
    end
  end
  return (View(entity, serial, shared.moves, place.id))
end

--- Replaces a part that refs may point into.
---@param entity number
---@param outer Place?
---@param index integer?
---@param part Part
---@param value any
function views.assign(entity, outer, index, part, value)
  local path = parts.path(outer, index, part)
  if not plain.is_at(value, entity, part.component, path) then
    local old = parts.read(entity, outer, index, part)
    parts.write(entity, outer, index, part, value, false)
    moves.note_replaced(entity, part.component, path, old)
  end
end

---@param view ffi.cdata*
---@param position integer from 1 to one past the end
---@param value any
function views.insert(view, position, value)
  local kind, place = open(view)
  local is_last = position > kind.length(view, place)
  kind.insert(view, place, position, value)
  if not is_last then
    note_reordered(view, place, function(index) return index >= position and index + 1 or index end)
  end
end

---@param view ffi.cdata*
---@param position integer of an item
---@return any copy
function views.remove(view, position)
  local kind, place = open(view)
  local item = kind.remove(view, place, position)
  if place.part then
    note_replaced(view, place, position, item)
  end
  note_reordered(view, place, function(index) return index > position and index - 1 or index end)
  return item
end

---@param view ffi.cdata*
---@param before fun(a: any, b: any): boolean
function views.sort(view, before)
  local items, order = apply(view, "copy"), {}
  for i = 1, lists.length(items) do
    order[i] = i
  end
  table.sort(order, function(a, b) return before(items[a], items[b]) end)
  local sorted, new_index = lists.set_length({}, #order), {}
  for new, old in ipairs(order) do
    sorted[new], new_index[old] = items[old], new
  end
  local kind, place = open(view)
  kind.reorder(view, place, sorted)
  note_reordered(view, place, function(index) return new_index[index] or index end)
end

--- A table that has the view's keys, if they may be other than 1 to its length.
---@param view ffi.cdata*
---@return table?
function views.keyed(view)
  local kind, place = open(view)
  local keyed = kind == untyped and table_of(view, place) or place.old
  return keyed and not (lists.is_list(keyed) and kind == untyped) and keyed or nil
end

-- These are to a view what its metatable's are to a ref.

views["@plain"] = function(view) return (apply(view, "copy")) end

views["@where"] = function(view)
  local _, place = open(view)
  if place.part then
    return view.__wd_entity, place.part.component, path_of(place)
  end
end

plain.views = views

return views
