-- What a game declares: checked here, where a mistake still has its line, and handed to game/declare.c.
local check = require "check"
local compiler = require "compiler"
local each = require "each"
local machines = require "machines"
local native = require "native"
local refs = require "refs"
local services = require "services"
local visitors = require "visitors"

local declare = { interface = visitors.interface, bind = visitors.bind, visitor = visitors.visitor }

--- Checks a declaration's name and options, and starts its table for C.
---@param kind string
---@param name any
---@param options any
---@param shape table<string, string>
---@return table
local function begin(kind, name, options, shape)
  check.value(name, "name", "the name of a " .. kind)
  check.options(options, shape, kind .. " '" .. name .. "'")
  return { source = native.where(), name = name }
end

---@param settings table
function declare.settings(settings)
  check.value(settings, "table", "the settings")
  native.declare_settings { settings = settings }
end

function declare.define_type(...)
  native.declare_schema(native.where(), "define_type", ...)
end

--- It has no id until the game is installed, but its name does wherever an id would.
---@return string name
function declare.register(...)
  native.declare_schema(native.where(), "register", ...)
  return (...)
end

---@param name string
---@param options { components: table?, children: table? }
function declare.prefab(name, options)
  local prefab = begin("prefab", name, options, { components = "table?", children = "table?" })
  prefab.prefab = options
  native.declare_prefab(prefab)
end

---@param fn function
---@return fun(world: table, loop: lightuserdata): string? why it is not compiled
local function each_runner(fn)
  local drivers, watch = {}, compiler.new_watch()
  return function(world, loop)
    compiler.listen(watch)
    each.run(fn, world, loop, drivers)
    return watch.report
  end
end

-- As with `each.run`, which it leads to, an attempt to compile it would be blamed on the game.
require("jit").off(each_runner, true)

local SYSTEM = {
  after = "names?",
  query = "table?",
  reads = "list?",
  each = "function?",
  run = "function?",
  load = "function?",
  destroy = "function?",
  every = "count?",
}

---@param name string
---@param options table
function declare.system(name, options)
  local system = begin("system", name, options, SYSTEM)
  if options.each and options.run then
    check.fail("system '%s' has both each and run; make them two systems", name)
  elseif options.each and not options.query then
    check.fail("system '%s' has each, and so needs a query", name)
  end
  system.after, system.every = options.after or {}, options.every
  system.query, system.reads = options.query, options.reads
  system.has_each = options.each ~= nil
  system.run = options.each and each_runner(options.each) or options.run
  system.load, system.destroy = services.declare(name, options.load, options.destroy)
  native.declare_system(system)
end

local WATCHER = {
  after = "names?",
  query = "table",
  added = "function?",
  modified = "function?",
  removed = "function?",
}

---@param name string
---@param options table
function declare.watch(name, options)
  local watcher = begin("watcher", name, options, WATCHER)
  if not (options.added or options.modified or options.removed) then
    check.fail("watcher '%s' needs added, modified or removed", name)
  end
  for key in pairs(WATCHER) do
    watcher[key] = options[key]
  end
  watcher.after = watcher.after or {}
  native.declare_system(watcher)
end

local COMMAND = {
  args = "table?",
  defaults = "table?",
  read_only = "boolean?",
  run = "function",
  roles = "names?",
  rate = "positive?",
}
local ROLES = { player = true, service = true, world = true, admin = true }

---@param name string
---@param options table
function declare.command(name, options)
  local command = begin("command", name, options, COMMAND)
  command.args, command.run, command.rate = options.args or {}, options.run, options.rate
  command.defaults, command.read_only = options.defaults, options.read_only
  for _, role in ipairs(options.roles or { "player" }) do
    if not ROLES[role] then
      check.fail("a command's roles are player, service and world, not '%s'%s", role, check.hint(role, ROLES))
    end
    command["by_" .. role] = true
  end
  native.declare_command(command)
end

local MACHINE = { start = "name", states = "table" }

---@param name string
---@param options { start: string, states: table<string, function> }
function declare.machine(name, options)
  local source = begin("machine", name, options, MACHINE).source
  for state, fn in pairs(options.states) do
    check.value(state, "name", "the key of a state")
    check.value(fn, "function", "state '" .. state .. "'")
  end
  local machine = machines.make(name, options.states, options.start)
  machine.source = source
  native.declare_machine(machine)
end

---@param kind string
---@param name string?
---@param fn any
---@param run function? to call in its place
local function declare_hook(kind, name, fn, run)
  check.value(fn, "function", "the last argument of wd." .. kind)
  native.declare_hook { source = native.where(), kind = kind, name = name, run = run or fn }
end

for _, kind in ipairs { "on_create", "on_connect", "on_join", "on_leave", "on_returned" } do
  declare[kind] = function(fn)
    declare_hook(kind, nil, fn)
  end
end

---@param name string
---@param fn function
function declare.on_message(name, fn)
  check.value(name, "name", "the first argument of wd.on_message")
  declare_hook("on_message", name, fn)
end

local REWRITES = { mail = "function?", messages = "function?" }

---@param name string
---@param fn function
---@param rewrites? { mail: function?, messages: function? }
function declare.migration(name, fn, rewrites)
  check.value(name, "name", "the first argument of wd.migration")
  check.options(rewrites or {}, REWRITES, "migration '" .. name .. "'")
  declare_hook("migration", name, fn)
  for kind, rewrite in pairs(rewrites or {}) do
    -- Returning nothing keeps the payload, so that one forgotten `return` cannot empty the rest.
    declare_hook(kind, name, rewrite, function(_, its_name, payload)
      local new = rewrite(its_name, payload)
      if new == nil then
        return payload
      end
      return new
    end)
  end
end

---@param component string
---@param fn function
function declare.on_parent(component, fn)
  check.value(component, "name", "the first argument of wd.on_parent")
  declare_hook("on_parent", component, fn, function(world, child, parent)
    fn(world, child, refs.get(child, component), refs.get(parent, component))
  end)
end

---@param name string
---@param fields table<string, string>|string
---@param fn function
function declare.interaction(name, fields, fn)
  check.value(name, "name", "the name of an interaction")
  declare.register(name, fields)
  declare_hook("interaction", name, fn)
end

---@param file string
function declare.native(file)
  check.value(file, "name", "the file of a native module")
  native.load_module(file)
end

return declare
