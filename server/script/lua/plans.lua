-- The plan of each method: what may vary from call to call, and how its result is made.
-- See sites.lua, and game/operations.c for the functions that the plans call.
local Plan = require "plan"
local copies = require "copies"
local each = require "each"
local ffi = require "ffi"
local layout = require "layout"
local native = require "native"
local parts = require "parts"
local refs = require "refs"
local sites = require "sites"

local varying = Plan.varying

--- Reads the arguments once, and gives the name of the result, and the result.
---@param plan Plan
---@return string, userdata
local function prepare(plan)
  local call, values = native.new_call(), {}
  for i, node in pairs(plan.arguments) do
    values[i] = node.value
  end
  values[2] = plan.site.method ~= "each" and values[2] or nil
  native.prepare(call, plan.site.method, unpack(values, 1, table.maxn(values)))
  plan:keep(call)
  return plan:keep(ffi.cast("void *", call)), call
end

---@param node Node?
---@param key any
---@return Node?
local function field(node, key)
  return node and node.fields and node.fields[key]
end

--- Ends the plan with an operation that gives a number, or fails with one below zero.
---@param plan Plan
---@param operation string
---@param arguments string[]
---@param result string what to return, given `result`
local function finish(plan, operation, arguments, result)
  plan:add("local result = %s(%s)", plan:keep(native[operation]), table.concat(arguments, ", "))
  plan:add("if result >= 0 then return %s end", result)
end

-- Values

---@param plan Plan
---@param call string
---@param node Node
---@param part Part
---@param address number
local function bind_value(plan, call, node, part, address)
  local scalar, given = layout.scalars[part.described.name], type(node.value)
  if node.fields and part.kind == "struct" then
    for name, inner in pairs(parts.fields(part)) do
      if node.fields[name] then
        bind_value(plan, call, node.fields[name], inner, address + inner.offset - part.offset)
      end
    end
  elseif node.fields and part.kind == "array" then
    local item = parts.item(part)
    for i, inner in pairs(node.fields) do
      bind_value(plan, call, inner, item, address + (i - 1) * item.described.size)
    end
  elseif node.code and scalar and scalar.fits and (given == "number" or given == "boolean") then
    local code = varying(node, given)
    plan:ensure("%s", (string.gsub(scalar.fits, "value", code)))
    plan:add("%s[0] = %s", plan:keep(ffi.cast(scalar.c_type .. " *", address)), code)
  elseif node.code and scalar and given == "string" then
    local code, bind, place = varying(node, given), plan:keep(native.bind_text), plan:keep(ffi.cast("void *", address))
    plan:ensure("%s(%s, %s, %s, %s, #%s) ~= 0", bind, call, place, part.described.name == "string", code, code)
  end
end

--- The engine fills in `@machine` from its own fields, so none of those may vary.
---@param plan Plan
---@param values Node?
---@return string call
local function bind_values(plan, values)
  local call, prepared = prepare(plan)
  for key, node in pairs(values and values.fields or {}) do
    if type(key) == "string" and key ~= "@machine" and key ~= "@parent" then
      local component = refs.component(key)
      bind_value(plan, call, node, parts.whole(component), native.value_address(prepared, component.id))
    end
  end
  return call
end

-- Queries

--- A plan for `each` has a loop in it, and so is often interpreted, where a call through the FFI is slow.
--- These are then compiled by themselves.
---@type table<string, function>
local binders = {}
for name, parameters in pairs {
  bind_number_operand = "call, index, number",
  bind_text_operand = "call, index, text, size",
  bind_near_at = "call, radius, x, y, z",
  bind_near_of = "call, radius, entity",
} do
  local source = string.format("local bind = ... return function(%s) return (bind(%s)) end", parameters, parameters)
  binders[name] = assert(loadstring(source, "=[worldd] bind.lua"))(native[name])
end

--- Only a field of a number or text has an operand that can be bound. Any other is part of the shape.
---@param plan Plan
---@param call string
---@param prepared userdata
---@param index integer
---@param operand Node?
local function bind_operand(plan, call, prepared, index, operand)
  local value = operand and operand.code and operand.value
  if type(value) == "number" and native.bind_number_operand(prepared, index, value) ~= 0 then
    plan:ensure("%s(%s, %d, %s) ~= 0", plan:keep(binders.bind_number_operand), call, index, varying(operand, "number"))
  elseif type(value) == "string" and native.bind_text_operand(prepared, index, value, #value) ~= 0 then
    local code = varying(operand, "string")
    plan:ensure("%s(%s, %d, %s, #%s) ~= 0", plan:keep(binders.bind_text_operand), call, index, code, code)
  end
end

---@param plan Plan
---@param call string
---@param near Node
local function bind_near(plan, call, near)
  local radius, at = varying(field(near, "radius"), "number"), field(near, "at")
  if at then
    local x, y = varying(field(at, 1), "number"), varying(field(at, 2), "number")
    local z = field(at, 3) and varying(field(at, 3), "number") or "0"
    plan:ensure("%s(%s, %s, %s, %s, %s) ~= 0", plan:keep(binders.bind_near_at), call, radius, x, y, z)
  else
    local of = varying(field(near, "of"), "number")
    plan:ensure("%s(%s, %s, %s) ~= 0", plan:keep(binders.bind_near_of), call, radius, of)
  end
end

---@param plan Plan
---@return string call, userdata prepared
local function bind_query(plan)
  local query = plan.arguments[1]
  local call, prepared = prepare(plan)
  for i, condition in pairs(field(query, "where") and query.fields.where.fields or {}) do
    bind_operand(plan, call, prepared, i - 1, field(condition, 3))
  end
  if field(query, "near") then
    bind_near(plan, call, query.fields.near)
  end
  return call, prepared
end

---@param node Node? a list of components, or just one
---@return Component[]?
local function components_in(node)
  if not node then
    return nil
  end
  local components = {}
  for i, item in ipairs(node.fields and Plan.items(node) or { node }) do
    Plan.require(not item.fields)
    components[i] = refs.component(item.value)
  end
  return components
end

-- Payloads

---@param plan Plan
---@param call string
---@param bytes string
local function pack_raw(plan, call, bytes)
  plan:add("%s(%s, %q, %d)", plan:keep(native.pack_raw), call, bytes, #bytes)
end

local SMALL_MAP, SMALL_LIST, MOST_IN_SMALL = 0x80, 0x90, 15

--- In the one form that wd_decode_any gives. Bytes that are known gather in `known`.
---@param plan Plan
---@param call string
---@param node Node
---@param known string
---@return string known
local function pack(plan, call, node, known)
  if node.fields then
    local items, entries = Plan.items(node), {}
    for key, item in pairs(node.fields) do
      entries[items and key or #entries + 1] = { key = items and "" or native.pack(key), item = item }
    end
    if not items then
      table.sort(entries, function(a, b) return a.key < b.key end)
    end
    Plan.require(#entries <= MOST_IN_SMALL)
    known = known .. string.char((items and SMALL_LIST or SMALL_MAP) + #entries)
    for _, entry in ipairs(entries) do
      known = pack(plan, call, entry.item, known .. entry.key)
    end
    return known
  elseif not node.code then
    return known .. native.pack(node.value)
  end
  local given = type(node.value)
  local code = varying(node, given)
  if known ~= "" then
    pack_raw(plan, call, known)
  end
  if given == "number" then
    plan:add("%s(%s, %s)", plan:keep(native.pack_number), call, code)
  elseif given == "string" then
    plan:add("%s(%s, %s, #%s)", plan:keep(native.pack_text), call, code, code)
  else
    Plan.require(given == "boolean")
    local yes, no = native.pack(true), native.pack(false)
    plan:add("%s(%s, %s and %q or %q, 1)", plan:keep(native.pack_raw), call, code, yes, no)
  end
  return ""
end

-- The methods

---@type table<string, fun(plan: Plan, first: Node?, second: Node?, third: Node?, fourth: Node?)>
local methods = {}

function methods.has(plan, entity)
  finish(plan, "has", { (prepare(plan)), varying(entity, "number") }, "result == 1")
end

function methods.get(plan, entity, components)
  local code, copy = varying(entity, "number"), copies.copier(components_in(components))
  plan:ensure("%s(%s, %s) ~= 0", plan:keep(native.exists), plan:keep(native.script), code)
  plan:add("return (%s(%s))", plan:keep(copy), code)
end

function methods.count(plan)
  finish(plan, "count", { (bind_query(plan)) }, "result")
end

function methods.nearest(plan)
  finish(plan, "nearest", { (bind_query(plan)) }, "result > 0 and result or nil")
end

--- A cursor is good for one page, so a call that has one is not worth a plan.
function methods.query(plan, _, options)
  Plan.require(not field(options, "after"))
  local _, prepared = bind_query(plan)
  local given = options and options.value or {}
  local page = copies.pager(prepared, components_in(field(options, "select")), given.order, given.limit)
  plan:add("return (%s())", plan:keep(page))
end

function methods.each(plan, query, fn)
  local has_batches = not field(query, "near") and not field(field(query, "where"), 1)
  local call, loop = bind_query(plan), each.looper(components_in(field(query, "all")) or {}, has_batches)
  plan:add("%s(%s, world, %s) return", plan:keep(loop), varying(fn, "function"), call)
end

function methods.entities(plan)
  local _, prepared = bind_query(plan)
  plan:add("return %s(%s)", plan:keep(each.entities), plan:keep(prepared))
end

function methods.create(plan, values, options)
  Plan.require(not field(options, "count"))
  local parent, owner = field(options, "parent"), field(options, "owner")
  local parent_code = parent and varying(parent, "number") or "0"
  local owner_code = owner and string.format("%s, #%s", varying(owner, "string"), varying(owner, "string")) or "nil, 0"
  finish(plan, "create", { bind_values(plan, values), parent_code, owner_code }, "result")
end

for _, name in ipairs { "add", "set" } do
  methods[name] = function(plan, target, values)
    local entity = varying(target, "number")
    finish(plan, name, { bind_values(plan, values), entity }, "result")
  end
end

function methods.remove(plan, target)
  finish(plan, "remove", { (prepare(plan)), varying(target, "number") }, "result")
end

function methods.destroy(plan, target)
  finish(plan, "destroy", { plan:keep(native.script), varying(target, "number") }, "result")
end

function methods.send(plan, entity, _, payload, options)
  local call, seconds = prepare(plan), field(options, "seconds") or field(options, "at")
  local known = payload and pack(plan, call, payload, "") or ""
  if known ~= "" then
    pack_raw(plan, call, known)
  end
  finish(plan, "send", { call, varying(entity, "number"), seconds and varying(seconds, "number") or "0" }, "nil")
end

---@param site Site
---@param arguments any[]
---@param fallback function
---@return function
local function make_plan(site, arguments, fallback)
  local plan = Plan.new(site, arguments)
  methods[site.method](plan, unpack(plan.arguments, 1, 4))
  return plan:compile(sites.world, fallback)
end

--- Reading the arguments again can fail, as when the call has destroyed the entity that they name.
function sites.make_plan(site, arguments, fallback)
  local ok, plan = pcall(make_plan, site, arguments, fallback)
  if not ok and plan ~= Plan.REFUSED and string.find(plan, "^%[worldd%]") then
    error(plan, 0)
  end
  native.checkpoint()
  return ok and plan or nil
end

-- None of this runs often enough to be worth compiling.
require("jit").off(true, true)
