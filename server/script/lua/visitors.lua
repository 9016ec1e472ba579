-- Interfaces, the types that are bound to them, and visitors.
local check = require "check"
local native = require "native"
local refs = require "refs"

local visitors = {}

--- The names of each one's methods, as a set.
---@type table<string, table<string, true>>
local interfaces = {}

--- By the pointer that the engine knows them by.
---@type table<lightuserdata, table<string, function>>
local bound_methods = {}

--- What is checked once all is declared, so that the order of declarations does not matter.
---@type { source: string, interface: string, methods: table? }[]
local uses = {}

---@param name string
---@param methods string[]
function visitors.interface(name, methods)
  check.value(name, "name", "an interface's name")
  check.value(methods, "names", "the methods of interface '" .. name .. "'")
  if interfaces[name] then
    check.fail("interface '%s' is declared twice", name)
  end
  interfaces[name] = {}
  for _, method in ipairs(methods) do
    interfaces[name][method] = true
  end
end

---@param type_name string
---@param interface string
---@param methods table<string, function>
function visitors.bind(type_name, interface, methods)
  check.value(type_name, "name", "the type to bind")
  check.value(interface, "name", "the interface to bind to")
  check.value(methods, "table", "the methods to bind")
  local binding = { source = native.where(), type = type_name, interface = interface, methods = methods }
  bound_methods[native.declare_binding(binding)] = methods
  uses[#uses + 1] = binding
end

--- Kept for as long as the component's layout is.
---@type table<Component, { type: string, fields: { name: string, type: string }[] }>
local outlines = setmetatable({}, { __mode = "k" })

---@param component Component
local function outline_of(component)
  if not outlines[component] then
    local described, fields = native.describe_type(component.type), {}
    for i, field in ipairs(described.fields or { { name = "value", type = component.type } }) do
      fields[i] = { name = field.name, type = native.describe_type(field.type).name }
    end
    outlines[component] = { type = described.name, fields = fields }
  end
  return outlines[component]
end

---@param id integer
---@param route string
---@param methods table?
---@return table
local function describe(id, route, methods)
  local component = refs.component(id)
  local outline, fields = outline_of(component), {}
  for _, field in ipairs(outline.fields) do
    fields[field.name] = field.type
  end
  return { name = component.name, id = id, type = outline.type, fields = fields, route = route, methods = methods }
end

local VISITOR = {
  interface = "name?",
  hooks = "boolean?",
  unmanaged = "function?",
  struct = "function?",
  class = "function?",
  new = "function?",
  class_new = "function?",
  unconstrained = "function?",
}

---@param name string
---@param options table
function visitors.visitor(name, options)
  check.value(name, "name", "a visitor's name")
  check.options(options, VISITOR, "visitor '" .. name .. "'")
  local visitor = { source = native.where(), name = name }
  for key in pairs(VISITOR) do
    visitor[key] = options[key]
  end

  function visitor.visit(world, callback, id, route, binding, args)
    local methods = bound_methods[binding]
    if visitor.interface and not methods then
      check.fail("visitor '%s' cannot call methods that a native module bound", name)
    end
    return (visitor[callback](world, describe(id, route, methods), args))
  end

  native.declare_visitor(visitor)
  if visitor.interface then
    uses[#uses + 1] = { source = visitor.source, interface = visitor.interface }
  end
end

---@param source string
---@param interface string
---@param methods table
local function check_methods(source, interface, methods)
  local wanted = interfaces[interface]
  for name in pairs(methods) do
    if not wanted[name] then
      check.fail("%s: interface '%s' has no method '%s'%s", source, interface, tostring(name), check.hint(name, wanted))
    end
  end
  for _, name in ipairs(check.sorted_keys(wanted)) do
    if type(methods[name]) ~= "function" then
      check.fail("%s: the binding lacks the function '%s' of interface '%s'", source, name, interface)
    end
  end
end

function visitors.finish_loading()
  for _, use in ipairs(uses) do
    if not interfaces[use.interface] then
      check.fail("%s: there is no interface '%s'%s", use.source, use.interface, check.hint(use.interface, interfaces))
    elseif use.methods then
      check_methods(use.source, use.interface, use.methods)
    end
  end
end

return visitors
