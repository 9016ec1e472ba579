-- The `world` of a state that may call self:wait, and stand-ins for the refs that it gives. Each use
-- goes to the real thing and into the journal, or in a replay comes from the journal alone.
--
-- It knows no method but by what goes in and out: a function that is passed in is a callback, and
-- one that comes out is an iterator. So a new method of the world needs nothing here.
local check = require "check"
local clear = require "table.clear"
local ffi = require "ffi"
local journal = require "journal"
local plain = require "plain"
local views = require "views"
local world = require "world"

local recording = { world = {} }

local FAILED = -1

--- What each stand-in of the present step stands for; in a replay, true.
---@type table<any, any>
local reals = {}

local List, make_ref, perform

---@param value any
---@return boolean
local function is_list(value)
  return type(value) == "cdata" and ffi.istype(List, value)
end

---@param value any
---@return boolean
function recording.is_stand_in(value)
  local metatable = type(value) == "table" and getmetatable(value)
  return type(metatable) == "table" and rawget(metatable, "@stand_in") or is_list(value)
end

---@param value any
---@return any
local function real_of(value)
  if rawequal(value, recording.world) then
    return world
  elseif not recording.is_stand_in(value) then
    return value
  end
  local real = reals[value]
  if rawequal(real, nil) or rawequal(real, true) and not journal.is_replaying() then
    check.fail "this ref is from a callback that has returned or waited; get it again with world:ref"
  end
  return real
end

--- What the journal keeps of a value that is no data; nil for one that is.
---@param value any
---@return string?
local function shape_of(value)
  if rawequal(value, world) then
    return "world"
  elseif type(value) == "function" then
    return "iterator"
  elseif views.is_view(value) then
    return "list"
  elseif plain.is_ref(value) then
    local fields = getmetatable(value)["@fields"]
    return fields and "{" .. table.concat(fields, " ") or "value"
  end
end

---@param shape string
---@param real any
---@return any
local function stand_in_for(shape, real)
  if shape == "world" then
    return recording.world
  elseif shape == "iterator" then
    local stand_in = make_ref "value"
    reals[stand_in] = real
    return function(...) return perform("next", real_of(stand_in), ...) end
  end
  local stand_in = shape == "list" and List() or make_ref(shape)
  reals[stand_in] = real
  return stand_in
end

--- Records what the world gives a state, and gives that on with stand-ins for all but data.
---@param record Record
---@param signature string
local function give(record, signature, ...)
  local count, values = select("#", ...), { ... }
  local entry = { signature, count, ... }
  for i = 1, count do
    local shape = shape_of(values[i])
    if shape then
      entry.shapes = entry.shapes or {}
      entry.shapes[i], entry[i + 2], values[i] = shape, false, stand_in_for(shape, values[i])
    end
  end
  journal.write(record, entry)
  journal.active = not record.lost and record or nil
  return unpack(values, 1, count)
end

---@param entry table
local function give_again(entry)
  for i, shape in pairs(entry.shapes or {}) do
    entry[i + 2] = stand_in_for(shape, true)
  end
  return unpack(entry, 3, entry[2] + 2)
end

local function leave_callback(...)
  journal.active = nil
  return ...
end

---@param record Record
---@param signature string
---@param ok boolean
local function finish(record, signature, ok, ...)
  if ok then
    return give(record, signature, ...)
  end
  local raised = ...
  journal.write(record, { signature, FAILED, type(raised) == "string" and raised or "error" })
  journal.active = not record.lost and record or nil
  error(raised, 0)
end

---@param record Record
---@param signature string
---@param callback function?
local function replay(record, signature, callback)
  local ok, raised = true, nil
  while ok and callback and journal.peek(record) == "callback" do
    ok, raised = pcall(callback, give_again(journal.read(record, "callback")))
  end
  local entry = journal.read(record, signature)
  if entry[2] == FAILED then
    error(raised or entry[3], 0)
  elseif not ok then
    journal.diverge(record, "an error")
  end
  return give_again(entry)
end

--- Does `operation(...)` for a state.
---@param signature string
---@param operation function
function perform(signature, operation, ...)
  local record, count, args, callback = journal.active, select("#", ...), { ... }, nil
  for i = 1, count do
    local arg = real_of(args[i])
    if record and type(arg) == "function" then
      local fn = arg
      callback, arg = fn, function(...)
        if record.lost then
          return fn(...)
        end
        return leave_callback(fn(give(record, "callback", ...)))
      end
    end
    args[i] = arg
  end
  if not record then
    return operation(unpack(args, 1, count))
  elseif record.offset then
    return replay(record, signature, callback)
  end
  journal.active = nil
  return finish(record, signature, pcall(operation, unpack(args, 1, count)))
end

-- Refs and views.

local function get(from, key) return from[key] end
local function set(into, key, value) into[key] = value end
local function length(of) return #of end
local function equal(a, b) return a == b end

---@param real any
---@return table
local function copy(real)
  return (plain.of(real))
end

local METHODS = {
  __index = function(ref, key) return (perform("read " .. tostring(key), get, ref, key)) end,
  __newindex = function(ref, key, value) perform("write " .. tostring(key), set, ref, key, value) end,
  __len = function(ref) return (perform("length", length, ref)) end,
  __tostring = function(ref) return (perform("tostring", tostring, ref)) end,
  __eq = function(a, b)
    return recording.is_stand_in(a) and recording.is_stand_in(b) and (perform("equal", equal, a, b))
  end,
}

List = ffi.metatype("struct { char __wd_unused; }", METHODS)

--- These are what plain.lua asks of a ref. A stand-in is not itself any part of an entity.
local function copy_of(ref) return (perform("copy", copy, ref)) end
local function nowhere() end

---@type table<string, table>
local metatables = {}

---@param shape string
---@return table
function make_ref(shape)
  if not metatables[shape] then
    local metatable = { ["@stand_in"] = true, ["@plain"] = copy_of, ["@where"] = nowhere }
    metatable["@fields"] = shape ~= "value" and {}
    for name in string.gmatch(shape ~= "value" and shape or "", "[^{ ]+") do
      table.insert(metatable["@fields"], name)
    end
    for key, method in pairs(METHODS) do
      metatable[key] = method
    end
    metatables[shape] = metatable
  end
  return setmetatable({}, metatables[shape])
end

--- What a ref from before a wait is.
recording.EXPIRED = make_ref "value"

--- Has the game's `table.*`, `pairs` and the like take a stand-in for a view.
local function extend_views()
  local extended = { is_view = function(value) return views.is_view(value) or is_list(value) end }
  for name, own in pairs { ["@plain"] = copy_of, ["@where"] = nowhere } do
    extended[name] = function(view)
      return (is_list(view) and own or views[name])(view)
    end
  end
  for _, name in ipairs { "insert", "remove", "sort", "keyed" } do
    extended[name] = function(view, ...)
      if is_list(view) then
        return perform(name, views[name], view, ...)
      end
      return views[name](view, ...)
    end
  end
  plain.views = extended
end

-- The world.

--- The argument that names components, or a message or a command.
local NAMED_BY = { create = 1, ref = 2, get = 2, has = 2, add = 2, set = 2, remove = 2, send = 2, post = 2 }

--- It says what is done to which entity, and leaves out the values. So a reload may change a price
--- that a waiting state has paid, but not what it paid for.
---@param method string
---@param subject any its first argument
---@param second any
---@return string
local function signature_of(method, subject, second)
  local words = {}
  local names = NAMED_BY[method] and ({ subject, second })[NAMED_BY[method]]
  if type(names) == "table" then
    for key, value in pairs(names) do
      words[#words + 1] = type(key) == "string" and key or type(value) == "string" and value or nil
    end
    table.sort(words)
  elseif type(names) == "string" then
    words[1] = names
  end
  if type(subject) == "string" or type(subject) == "number" then
    table.insert(words, 1, subject)
  end
  table.insert(words, 1, method)
  return table.concat(words, " ")
end

for name, method in pairs(world) do
  if name == "service" or name == "reject" then
    recording.world[name] = function(self, ...) return (method(real_of(self), ...)) end
  elseif type(method) == "function" then
    recording.world[name] = function(self, ...) return perform(signature_of(name, ...), world[name], self, ...) end
  end
end

setmetatable(recording.world, {
  __index = function(_, key) return (perform(tostring(key), get, world, key)) end,
  __newindex = function(_, key, value) world[key] = value end,
})

--- Before a state that has a record goes on: the refs of its last step are over.
function recording.begin_step()
  clear(reals)
  if plain.views == views then
    extend_views()
  end
end

return recording
