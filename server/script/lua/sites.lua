-- The functions that stand for a game's calls to the world: see vm/sites.h.
--
-- A site begins by making the call as it was written. Once that has worked twice, it gets a *plan*:
-- a function for arguments of just that shape, which has every name resolved, and goes straight to
-- the engine's operation. Arguments of another shape fall through to an older plan, and at last to the
-- call as it was written, which is also what explains a failure.
local jit = require "jit"

local sites = {}

--- Set by plans.lua, in a VM that has a world.
---@type table?
sites.world = nil

---@type fun(site: Site, arguments: any[], fallback: function): function?
sites.make_plan = nil

--- Enough for a helper that is called with each of several names.
local MOST_PLANS = 12

--- While a profile runs, it is put round each plan.
---@type (fun(method: string, plan: function): function)?
local wrapper

---@class Site
---@field receiver string
---@field method string
---@field parameters string as in ", p1, p2"
---@field count integer of parameters
---@field shape string
---@field as_written function?
---@field tries integer

--- The sites of each chunk, by the table that the chunk finds their functions in.
---@type table<table, Site[]>
local by_chunk = setmetatable({}, { __mode = "k" })

---@param site Site
---@return function
local function as_written(site)
  if not site.as_written then
    local names = {}
    for i = 1, site.count do
      names[i] = ", p" .. i
    end
    site.parameters = table.concat(names)
    -- Lua's own errors name the receiver.
    local receiver = string.find(site.receiver, "^p%d+$") and "world" or site.receiver
    local head = string.format("function(%s%s)", receiver, site.parameters)
    local source = string.format("return %s return %s:%s(%s) end", head, receiver, site.method, site.shape)
    site.as_written = assert(loadstring(source, "=[worldd] site.lua"))()
  end
  return site.as_written
end

---@param functions table
---@param number integer
---@param site Site
local function start(functions, number, site)
  local function plan(arguments, ...)
    site.tries = site.tries + 1
    local made = site.tries > 1 and sites.make_plan(site, arguments, functions[number])
    if made then
      functions[number] = wrapper and wrapper(site.method, made) or made
    end
    return ...
  end
  jit.off(plan)

  site.tries = 0
  functions[number] = function(world, ...)
    if world ~= sites.world or site.tries > MOST_PLANS then
      return as_written(site)(world, ...)
    end
    return plan({ ... }, as_written(site)(world, ...))
  end
end

--- What each chunk has in `__wd` beside the functions of its sites.
---@type table<string, function>
local helpers = {}

---@param name string
---@param helper function
function sites.set_helper(name, helper)
  helpers[name] = helper
  for functions in pairs(by_chunk) do
    functions[name] = helper
  end
end

--- Gives the table that a chunk has as `__wd`.
---@param shapes string
---@return table
function sites.link(shapes)
  local functions, listed = {}, {}
  for name, helper in pairs(helpers) do
    functions[name] = helper
  end
  for receiver, method, count, shape in string.gmatch(shapes, "(%S+) (%a+) (%d+) ([^\n]*)\n") do
    listed[#listed + 1] = { receiver = receiver, method = method, count = tonumber(count), shape = shape }
    start(functions, #listed, listed[#listed])
  end
  by_chunk[functions] = listed
  return functions
end

--- The schema has changed.
function sites.forget_plans()
  for functions, listed in pairs(by_chunk) do
    for number, site in ipairs(listed) do
      start(functions, number, site)
    end
  end
end

---@param wrap (fun(method: string, plan: function): function)?
function sites.wrap_plans(wrap)
  wrapper = wrap
  sites.forget_plans()
end

return sites
