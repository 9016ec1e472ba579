-- The world object. Most methods are the engine's own; those that loops lean on are here, where
-- they are compiled along with the game.
local check = require "check"
local each = require "each"
local ffi = require "ffi"
local native = require "native"
local refs = require "refs"
local services = require "services"

local shared, script = native.shared, native.script
local type = type

local engine = native.methods
local world = { name = native.world_name }
for name, method in pairs(engine) do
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

local has_component = native.has_component

--- Up to three components are spelled out: with no loop and no `#`, their list is never made.
function world:has(entity, components)
  local is_id = type(entity) == "number" and entity >= 1 and entity % 1 == 0
  if self ~= world or not is_id or type(components) ~= "table" or not components[1] or components[4] then
    return engine.has(self, entity, components)
  end
  local first = refs.component(components[1]).id
  local second = components[2] and refs.component(components[2]).id
  local third = components[3] and refs.component(components[3]).id
  return has_component(script, entity, first) ~= 0
    and (not second or has_component(script, entity, second) ~= 0)
    and (not third or has_component(script, entity, third) ~= 0)
end

--- The id of the one tag in `{ "Tag" }` or, if that may do, `{ Tag = true }`.
---@param values table
---@param may_be_map boolean
---@return integer?
local function only_tag(values, may_be_map)
  local key, value = next(values)
  local name = key == 1 and value or may_be_map and value == true and key
  if type(name) == "string" and next(values, key) == nil then
    local component = refs.component(name)
    return component.is_tag and component.id or nil
  end
end

local change_tag = native.change_tag
local NOT_DONE = -2

for name, method in pairs(native.tag_methods) do
  local in_full, takes_map = engine[name], name ~= "remove"
  world[name] = function(self, target, values, surplus)
    if surplus ~= nil then
      return in_full(self, target, values, surplus)
    end
    local tag = self == world and type(target) == "number" and type(values) == "table" and only_tag(values, takes_map)
    local count = tag and change_tag(script, method, target, tag) or NOT_DONE
    if count == NOT_DONE then
      return in_full(self, target, values)
    end
    return count
  end
end

function world:each(query, fn)
  check_receiver(self, "each")
  if type(query) ~= "table" or type(fn) ~= "function" then
    check.fail("world:each takes a query and a function, not a %s and a %s", type(query), type(fn))
  end
  local loops = shared.loops
  each.run(fn, world, native.begin_loop(query))
  native.end_loops(loops)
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

return setmetatable(world, {
  __index = function(_, key)
    return ((properties[key] or refuse_unknown(key))())
  end,
  __newindex = function(_, key)
    check.fail("world.%s cannot be set; what is to last belongs in a component", tostring(key))
  end,
})
