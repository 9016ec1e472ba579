-- The world object. Most methods are the engine's own, and a call that is made often gets a plan that
-- passes them by: see sites.lua.
local check = require "check"
local each = require "each"
local ffi = require "ffi"
local native = require "native"
local refs = require "refs"
local services = require "services"
local sites = require "sites"

local shared, script = native.shared, native.script
local type = type

local world = { name = native.world_name }
for name, method in pairs(native.methods) do
  world[name] = method
end

---@param self any
---@param name string
local function check_receiver(self, name)
  if self ~= world then
    check.fail("write world:%s(...), with a colon", name)
  end
end

function world:ref(entity, component)
  check_receiver(self, "ref")
  return (refs.get(entity, component))
end

function world:each(query, fn)
  check_receiver(self, "each")
  if type(query) ~= "table" or type(fn) ~= "function" then
    check.fail("world:each takes a query and a function, not a %s and a %s", type(query), type(fn))
  end
  each.run_query(fn, world, query)
end

function world:entities(query)
  check_receiver(self, "entities")
  return each.entities(query)
end

local list, found_at, bind_text_operand = native.list, native.found_at, native.bind_text_operand

---@param query table
---@return userdata
local function prepare_first(query)
  local call = native.new_call()
  native.prepare(call, "query", query, { limit = 1 })
  return call
end

function world:only(key)
  check_receiver(self, "only")
  local component = refs.component(key)
  if not component.is_unique then
    check.fail("world:only needs a component that is registered as unique, and %s is not", component.name)
  end
  component.holders = component.holders or prepare_first { all = { component.id } }
  return list(component.holders) > 0 and found_at(script, 0) or nil
end

function world:owned(identity, key)
  check_receiver(self, "owned")
  if type(identity) ~= "string" then
    check.value(identity, "string", "the identity")
  end
  local component = refs.component(key)
  component.owned = component.owned or prepare_first { all = { component.id }, where = { { "@owner", "=", "" } } }
  local is_found = bind_text_operand(component.owned, 0, identity, #identity) ~= 0 and list(component.owned) > 0
  return is_found and found_at(script, 0) or nil
end

local draw = native.draw

function world:random(...)
  check_receiver(self, "random")
  if select("#", ...) > 0 then
    check.fail "world:random takes no arguments; math.random(low, high) draws from the same generator"
  end
  return (draw(script))
end

function world:reject(message, data)
  check_receiver(self, "reject")
  check.value(message, "string?", "the message of world:reject")
  native.reject(message or "rejected", data)
end

function world:service(name)
  check_receiver(self, "service")
  return services.get(name)
end

local time, now, tick = native.time, native.now, native.tick
local caller, caller_bytes, has_seq, seq = native.caller, native.caller_bytes, native.has_seq, native.seq

--- None calls a C function in the usual way. If `__index` were first compiled for one that did, every
--- loop that reads `world.dt` would leave its machine code there.
---@type table<string, fun(): any>
local properties = {
  dt = function() return shared.dt end,
  time = function() return time[0] end,
  now = function() return now[0] end,
  tick = function() return (tonumber(tick[0])) end,
  caller = function() return caller[0] ~= nil and ffi.string(caller[0], caller_bytes[0]) or nil end,
  seq = function() return has_seq[0] and (seq[0] < 2 ^ 53 and tonumber(seq[0]) or native.wide_seq()) or nil end,
}

---@param key any
local function refuse_unknown(key)
  local known = {}
  for _, names in ipairs { world, properties } do
    for name in pairs(names) do
      known[name] = true
    end
  end
  check.fail("the world object has no '%s'%s", tostring(key), check.hint(key, known))
end

sites.world = world
require "plans"

return setmetatable(world, {
  __index = function(_, key)
    return ((properties[key] or refuse_unknown(key))())
  end,
  __newindex = function(_, key)
    check.fail("world.%s cannot be set; what is to last belongs in a component", tostring(key))
  end,
})
