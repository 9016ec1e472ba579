-- Keeps the record of a state that loops round self:wait short.
--
-- Two waits at the same place in the code differ only in the values of the coroutine's locals. So
-- a snapshot of those is taken at one wait, the anchor. When the state comes to that place again,
-- all entries since are replaced by one, which lists the changes. A replay runs to the anchor, and
-- makes them. Locals go by name, so a reload may add some, or move their lines.
local check = require "check"
local ffi = require "ffi"
local journal = require "journal"
local lists = require "lists"
local native = require "native"
local plain = require "plain"
local recording = require "recording"

local is_games = require("traceback").is_games

local folding = {}

--- A short record is left as it is, and an anchor that has been of no use for long is replaced.
local ANCHOR_AFTER_BYTES, FOLD_AFTER_BYTES, PATIENCE_BYTES = 128, 1024, 4096
local MOST_ITEMS = 20000

--- Stands for an object's metatable among its items.
local METATABLE = "\0metatable"

--- The coroutine's locals, a table or a function, with what it held.
---@class Node
---@field object any
---@field path string by which it was first reached
---@field items table
---@field keys any[] in order

---@class Snapshot
---@field nodes Node[] the first is the locals
---@field by_object table<any, Node>
---@field slots table<string, [integer, integer]> each local's level and index
---@field is_partial boolean? something in it may change unseen
---@field bytes integer? of the record, if it is the anchor
---@field fold_at integer?
---@field site string?

--- The levels of the game's frames, outermost first.
---@param thread thread
---@return integer[]
local function frames_of(thread)
  local levels = {}
  for level = 0, math.huge do
    local info = debug.getinfo(thread, level, "S")
    if not info then
      return levels
    elseif is_games(info) then
      table.insert(levels, 1, level)
    end
  end
end

---@param thread thread
---@return table items, table slots
local function locals_of(thread)
  local items, slots = {}, {}
  for depth, level in ipairs(frames_of(thread)) do
    for index = 1, math.huge do
      local name, value = debug.getlocal(thread, level, index)
      if not name then
        break
      end
      local key = depth .. name
      while slots[key] do
        key = key .. "'"
      end
      items[key], slots[key] = value, { level, index }
    end
  end
  return items, slots
end

--- Of the runtime's closures, such as iterators, only counters and coroutines can change.
---@param fn function
---@return table items
local function upvalues_of(fn)
  local items, takes_all = {}, is_games(debug.getinfo(fn, "S"))
  for index = 1, math.huge do
    local name, value = debug.getupvalue(fn, index)
    if not name then
      return items
    elseif string.sub(name, 1, 4) ~= "__wd" and (takes_all or type(value) == "number" or type(value) == "thread") then
      items[name ~= "" and name or index] = value
    end
  end
end

---@param object table
---@return table items
local function contents_of(object)
  local items = { [METATABLE] = debug.getmetatable(object) }
  for key, value in next, object do
    items[key] = value
  end
  return items
end

local function comes_before(a, b)
  if type(a) ~= type(b) then
    return type(a) < type(b)
  end
  return type(a) ~= "boolean" and a < b or a == false and b == true
end

local KEY_TYPES = { string = true, number = true, boolean = true }

---@param value any
---@return boolean
local function is_object(value)
  return type(value) == "table" or type(value) == "function"
end

---@param thread thread
---@return Snapshot
local function take_snapshot(thread)
  local locals, slots = locals_of(thread)
  local snapshot, count = { nodes = {}, by_object = {}, slots = slots }, 0

  local function add(object, path, items)
    local node = { object = object, path = path, items = items, keys = {} }
    snapshot.nodes[#snapshot.nodes + 1], snapshot.by_object[object] = node, node
  end

  add(thread, "", locals)
  add(recording.world, "world", {})
  add(recording.EXPIRED, "ref", {})
  add(native.List, "list", {})
  for _, node in ipairs(snapshot.nodes) do
    for key, value in pairs(node.items) do
      local is_seen = KEY_TYPES[type(value)] or is_object(value) or plain.is_wide(value)
      if recording.is_stand_in(value) then
        node.items[key], is_seen = recording.EXPIRED, true
      end
      node.keys[#node.keys + 1], count = key, count + 1
      if not is_seen or not KEY_TYPES[type(key)] or count > MOST_ITEMS then
        snapshot.is_partial = true
        return snapshot
      end
    end
    table.sort(node.keys, comes_before)
    for _, key in ipairs(node.keys) do
      local value = node.items[key]
      if is_object(value) and not snapshot.by_object[value] then
        -- A class is code. A list's metatable has its length.
        local is_class = key == METATABLE and not lists.is_list(node.object)
        local items = is_class and {} or type(value) == "table" and contents_of(value) or upvalues_of(value)
        add(value, node.path .. "/" .. tostring(key), items)
      end
    end
  end
  return snapshot
end

local uint64, int64 = ffi.typeof "uint64_t", ffi.typeof "int64_t"

--- A change is { object, key, value }. An object is given as { its path in the anchor }, or as
--- { a number } if it is new. Gives nil if a new one is no plain table, and so cannot be made again.
---@param anchor Snapshot
---@param now Snapshot
---@return table[]?
local function changes_since(anchor, now)
  local changes, names = {}, {}
  for number, node in ipairs(now.nodes) do
    local old = anchor.by_object[node.object]
    local is_class = string.sub(node.path, -#METATABLE) == METATABLE and #node.keys == 0
    if not old and (type(node.object) ~= "table" or is_class) then
      return nil
    end
    names[node.object] = { old and old.path or number }
  end
  for _, node in ipairs(now.nodes) do
    local old, name = anchor.by_object[node.object] or { items = {}, keys = {} }, names[node.object]
    for _, key in ipairs(node.keys) do
      local value = node.items[key]
      if not rawequal(value, old.items[key]) then
        local wide = plain.is_wide(value) and { wide = value, is_unsigned = ffi.istype(uint64, value) }
        changes[#changes + 1] = { name, key, wide or names[value] or value }
      end
    end
    for _, key in ipairs(old.keys) do
      changes[#changes + 1] = rawequal(node.items[key], nil) and { name, key } or nil
    end
  end
  return changes
end

---@param fn function
---@param key string|integer
---@param value any
---@return boolean
local function set_upvalue(fn, key, value)
  for index = 1, debug.getinfo(fn, "u").nups do
    if key == index or key == debug.getupvalue(fn, index) then
      return debug.setupvalue(fn, index, value) ~= nil
    end
  end
  return false
end

---@param thread thread
---@param anchor Snapshot
---@param changes table[]
local function apply(thread, anchor, changes)
  local objects = {}
  for _, node in ipairs(anchor.nodes) do
    objects[node.path] = node.object
  end

  local function lacks(name)
    check.fail("its code no longer has '%s', which its loop had changed", string.match(name, "[^/%d].*"))
  end

  local function decode(value)
    if type(value) ~= "table" then
      return value
    elseif value.wide then
      return ffi.cast(value.is_unsigned and uint64 or int64, value.wide)
    end
    objects[value[1]] = objects[value[1]] or type(value[1]) == "number" and {} or lacks(value[1])
    return objects[value[1]]
  end

  for _, change in ipairs(changes) do
    local object, key, value = decode(change[1]), change[2], decode(change[3])
    if type(object) == "thread" then
      local slot = anchor.slots[key] or lacks(key)
      debug.setlocal(thread, slot[1], slot[2], value)
    elseif type(object) == "function" then
      local _ = set_upvalue(object, key, value) or lacks(key)
    elseif key == METATABLE then
      debug.setmetatable(object, value)
    else
      rawset(object, key, value)
    end
  end
end

---@param run Run
---@param snapshot Snapshot
---@param bytes integer
local function set_anchor(run, snapshot, bytes)
  run.anchor, snapshot.bytes, snapshot.fold_at = snapshot, bytes, bytes + FOLD_AFTER_BYTES
  snapshot.site = not snapshot.is_partial and native.site_of(run.thread) or nil
end

--- When a state has begun to wait, and that is in its record.
---@param run Run
function folding.fold(run)
  local record, anchor = run.record, run.anchor
  if record.lost or record.bytes < (anchor and anchor.fold_at or ANCHOR_AFTER_BYTES) then
    return
  end
  if anchor and anchor.site and anchor.site == native.site_of(run.thread) then
    local now = take_snapshot(run.thread)
    local changes = not now.is_partial and changes_since(anchor, now)
    if changes then
      journal.truncate(record, anchor.bytes)
      journal.write(record, { "fold", changes })
      anchor.fold_at = record.bytes + math.max(FOLD_AFTER_BYTES, record.bytes - anchor.bytes)
      return
    end
  end
  if not anchor or record.bytes > anchor.fold_at + PATIENCE_BYTES then
    set_anchor(run, take_snapshot(run.thread), record.bytes)
  end
end

--- When a replay has come to a wait.
---@param run Run
function folding.unfold(run)
  if journal.peek(run.record) == "fold" then
    set_anchor(run, take_snapshot(run.thread), run.record.offset)
    apply(run.thread, run.anchor, journal.read(run.record, "fold")[2])
  end
end

return folding
