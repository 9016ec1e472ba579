-- Writes the function of one plan: see sites.lua. It first tests that the arguments have the shape
-- of those that it was made from. Then come the lines that plans.lua gives it for the method.
--
-- Whatever the method does not take as varying must be the very value that it was then.
local lists = require "lists"
local native = require "native"

--- An argument, or something in one.
---@class Node
---@field value any as it was when the plan was made
---@field code string? the variable that holds it; nil if the source spells it out
---@field fields table<any, Node>? of a table
---@field varies boolean?

---@class Plan
---@field site Site
---@field arguments Node[]
---@field leaves Node[] those with `code` that are not tables
---@field tests string[]
---@field lines string[]
---@field kept any[]
---@field node_count integer
local Plan = {}
Plan.__index = Plan

local MOST_NODES = 48

--- Raised for arguments that no plan can serve.
Plan.REFUSED = {}

---@param condition any
function Plan.require(condition)
  if not condition then
    error(Plan.REFUSED)
  end
end

--- Gives the name under which the function has this value.
---@param value any
---@return string
function Plan:keep(value)
  self.kept[#self.kept + 1] = value
  return "k" .. #self.kept
end

---@param value string|number|boolean
---@return string
function Plan.spell(value)
  Plan.require(value == value and value ~= math.huge and value ~= -math.huge)
  if type(value) == "string" then
    return string.format("%q", value)
  end
  return type(value) == "number" and string.format("(%.17g)", value) or tostring(value)
end

local MISS = "if not (%s) then goto miss end"

---@param condition string
---@param ... any
function Plan:test(condition, ...)
  self.tests[#self.tests + 1] = string.format(MISS, string.format(condition, ...))
end

---@param line string
---@param ... any
function Plan:add(line, ...)
  self.lines[#self.lines + 1] = string.format(line, ...)
end

--- Adds a line that must succeed for the plan to go on.
---@param condition string
---@param ... any
function Plan:ensure(condition, ...)
  self:add(MISS, string.format(condition, ...))
end

--- A table that the game built is taken apart like a literal, and tested for having no other keys.
---@param code string
---@param value table
---@return Node
function Plan:unfold(code, value)
  local metatable = getmetatable(value)
  self:test("getmetatable(%s) == %s", code, metatable and self:keep(metatable) or "nil")
  if metatable and rawget(value, "@terms") then
    return self:variable(code .. '["@terms"]', value["@terms"])
  end
  Plan.require(metatable == nil or metatable == native.List)
  local fields, last_key = {}, "nil"
  for key, item in pairs(value) do
    Plan.require(type(key) == "string" or type(key) == "number")
    fields[key] = self:variable(string.format("%s[%s]", code, Plan.spell(key)), item)
    last_key = string.format("(next(%s, %s))", code, last_key)
  end
  self:test("next(%s, %s) == nil", code, last_key)
  return { value = value, fields = fields }
end

---@param expression string
---@param value any
---@return Node?
function Plan:variable(expression, value)
  self.node_count = self.node_count + 1
  Plan.require(self.node_count <= MOST_NODES)
  local code = "v" .. self.node_count
  self.tests[#self.tests + 1] = string.format("local %s = %s", code, expression)
  self:test("type(%s) == %q", code, type(value))
  if type(value) == "table" then
    return self:unfold(code, value)
  elseif value ~= nil then
    self.leaves[#self.leaves + 1] = { value = value, code = code }
    return self.leaves[#self.leaves]
  end
end

---@param marked any what the shape gives if each parameter is a function that gives its name
---@param value any what it gives for the real ones
---@return Node?
function Plan:node(marked, value)
  if type(marked) == "function" then
    return self:variable(marked(), value)
  elseif type(marked) ~= "table" then
    return { value = value }
  end
  local fields = {}
  for key, item in pairs(marked) do
    fields[key] = self:node(item, value[key])
  end
  return { value = value, fields = fields }
end

---@param site Site
---@param given any[] the values of its parameters
---@return Plan
function Plan.new(site, given)
  local self = setmetatable({ site = site, leaves = {}, tests = {}, lines = {}, kept = {}, node_count = 0 }, Plan)
  local shape = assert(loadstring(string.format("local _%s = ... return { %s }", site.parameters, site.shape)))
  local markers = {}
  for i = 1, site.count do
    markers[i] = function() return "p" .. i end
  end
  self.arguments = self:node(shape(nil, unpack(markers)), shape(nil, unpack(given, 1, site.count))).fields
  return self
end

--- Gives the code for a value of this type, which may differ from call to call.
---@param node Node?
---@param of_type string
---@return string
function Plan.varying(node, of_type)
  Plan.require(node and type(node.value) == of_type)
  node.varies = true
  return node.code or Plan.spell(node.value)
end

--- Gives a table's items, if it would be sent as a list.
---@param node Node
---@return Node[]?
function Plan.items(node)
  local count = 0
  for _ in pairs(node.fields) do
    count = count + 1
  end
  for i = 1, count do
    if not node.fields[i] then
      Plan.require(not lists.is_list(node.value))
      return nil
    end
  end
  return (count > 0 or lists.is_list(node.value)) and node.fields or nil
end

local TEMPLATE = [[
local the_world, fallback, kept, type, next, getmetatable, floor = ...
%s
return function(world%s)
  if world == the_world then
    %s
    %s
  end
  ::miss::
  return fallback(world%s)
end]]

---@param world table
---@param fallback function
---@return function
function Plan:compile(world, fallback)
  for _, leaf in ipairs(self.leaves) do
    if not leaf.varies then
      Plan.require(type(leaf.value) == "string" or type(leaf.value) == "number" or type(leaf.value) == "boolean")
      self:test("%s == %s", leaf.code, Plan.spell(leaf.value))
    end
  end
  local kept, parameters = {}, self.site.parameters
  for i = 1, #self.kept do
    kept[i] = string.format("local k%d = kept[%d]", i, i)
  end
  local tests, lines = table.concat(self.tests, "\n"), table.concat(self.lines, "\n")
  local source = string.format(TEMPLATE, table.concat(kept, " "), parameters, tests, lines, parameters)
  local chunk = loadstring(source, "=[worldd] plan.lua")
  Plan.require(chunk)
  -- The function has only a pointer to the prepared call, so its environment keeps that alive.
  return setfenv(chunk, self.kept)(world, fallback, self.kept, type, next, getmetatable, math.floor)
end

-- None of this runs often enough to be worth compiling.
require("jit").off(true, true)

return Plan
