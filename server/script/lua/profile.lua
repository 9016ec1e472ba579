-- Where a profile's samples are taken: see game/profile.h.
local jit = require "jit"
local native = require "native"
local sites = require "sites"
local world = require "world"

local script, is_due, refuel = native.script, native.sample_is_due, native.refuel

--- It is prime, so that it does not keep falling on one step of a loop.
local STEPS_BETWEEN_CHECKS = 23

---@param method string what has been running; "" for the game's own code
local function sample(method, ...)
  if is_due(script) ~= 0 then
    native.sample(native.where(), method)
  end
  return ...
end

---@return integer steps
local function refuel_and_sample()
  sample ""
  refuel()
  return STEPS_BETWEEN_CHECKS
end

---@param name string
---@param method function
---@return function
local function timed(name, method)
  return function(...)
    sample ""
    return sample(name, method(...))
  end
end

---@type table<string, function>
local untimed = {}

---@param on boolean
return function(on)
  for name, method in pairs(world) do
    if type(method) == "function" then
      untimed[name] = on and method or untimed[name]
      world[name] = on and timed(name, method) or untimed[name]
    end
  end
  sites.wrap_plans(on and timed or nil)
  sites.set_helper("refuel", on and refuel_and_sample or refuel)
  jit.flush()
end
