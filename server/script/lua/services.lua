-- What each system's `load` returned.
local check = require "check"

local services = {}

---@type table<string, { loaded: boolean, service: any }>
local by_system = {}

--- Gives the functions that load and destroy the system.
---@param name string
---@param load (fun(world: table): any)?
---@param destroy fun(world: table, service: any)?
---@return fun(world: table), fun(world: table)
function services.declare(name, load, destroy)
  local entry = { loaded = false }
  by_system[name] = entry
  return function(world)
    entry.service = load and load(world)
    entry.loaded = true
  end, function(world)
    entry.loaded = false
    if destroy then
      destroy(world, entry.service)
    end
  end
end

---@param name string
---@return any
function services.get(name)
  local entry = by_system[name]
  if not entry then
    check.fail("there is no Lua system '%s'%s", tostring(name), check.hint(name, by_system))
  elseif not entry.loaded then
    check.fail("system '%s' is not loaded now; name it in this system's after", name)
  end
  return entry.service
end

return services
