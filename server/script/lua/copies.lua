-- Makes the functions that build the results of `get` and `query` in compiled code.
local ffi = require "ffi"
local layout = require "layout"
local native = require "native"
local new_table = require "table.new"
local parts = require "parts"
local refs = require "refs"

local script, locate = native.script, native.locate
local list, found_at, tick = native.list, native.found_at, native.tick
local list_components, component_ids = native.list_components, native.component_ids

local copies = {}

local MOST_FIELDS = 64
local ID_BYTES = 4

local READER = [[
local ffi, tonumber, text_of, read_value, types = ...
local cast, bytes = ffi.cast, ffi.typeof "uint8_t *"
%s
return function(address)
  local start = cast(bytes, address)
  %s
  return %s
end]]

--- Structs of numbers and text are spelled out, and C copies the rest.
---@param component Component
---@return fun(address: number): any
local function make_reader(component)
  local pointers, lines, types, declared = {}, {}, {}, {}

  local function source_of(part)
    local kind, scalar = part.described.name, layout.scalars[part.described.name]
    if scalar then
      if not declared[kind] then
        declared[kind] = true
        pointers[#pointers + 1] = string.format('local to_%s = ffi.typeof "%s *"', kind, scalar.c_type)
      end
      local name = "v" .. #lines
      local read = string.gsub(scalar.read or "stored", "stored", name)
      lines[#lines + 1] = string.format("local %s = cast(to_%s, start + %d)[0]", name, kind, part.offset)
      return read
    elseif part.kind == "struct" and #lines + #part.described.fields <= MOST_FIELDS then
      local fields = {}
      for i, field in ipairs(part.described.fields) do
        fields[i] = string.format("[%q] = %s", field.name, source_of(parts.fields(part)[field.name]))
      end
      return "{ " .. table.concat(fields, ", ") .. " }"
    end
    types[#types + 1] = part.type
    return string.format("(read_value(types[%d], address + %d))", #types, part.offset)
  end

  local result = component.is_tag and "true" or source_of(parts.whole(component))
  local source = string.format(READER, table.concat(pointers, "\n"), table.concat(lines, "\n"), result)
  return assert(loadstring(source, "=[worldd] copy.lua"))(ffi, tonumber, layout.text_of, native.read_value, types)
end

---@param entity number
---@param component Component
---@return any
local function copy_value(entity, component)
  local address = locate(script, entity, component.id, false)
  if address == 0 then
    return nil
  end
  component.read = component.read or make_reader(component)
  return (component.read(address))
end

---@param components Component[]
---@return fun(entity: number): table
local function make_copier(components)
  local fields = {}
  for i, component in ipairs(components) do
    fields[i] = string.format("[%q] = copy_value(entity, components[%d])", component.name, i)
  end
  local source = "local copy_value, components = ... return function(entity) return { %s } end"
  local chunk = assert(loadstring(string.format(source, table.concat(fields, ", ")), "=[worldd] copy.lua"))
  return chunk(copy_value, components)
end

local MOST_SETS = 64

--- Has a copier for each of the first sets of components that it meets.
---@return fun(entity: number): table
local function make_whole_copier()
  local by_set, set_count = {}, 0

  local function copy_slowly(entity, set, count)
    local components, values = {}, {}
    for i = 1, count do
      components[i] = refs.component(component_ids(script)[i - 1])
      values[components[i].name] = copy_value(entity, components[i])
    end
    if set_count < MOST_SETS then
      by_set[set], set_count = make_copier(components), set_count + 1
    end
    return values
  end

  return function(entity)
    local count = list_components(script, entity)
    local set = count > 0 and ffi.string(component_ids(script), count * ID_BYTES) or ""
    return ((by_set[set] or copy_slowly)(entity, set, count))
  end
end

--- Gives the function that copies these components of an entity, or else all that it has.
---@param components Component[]?
---@return fun(entity: number): table
function copies.copier(components)
  return components and make_copier(components) or make_whole_copier()
end

local PAGER = [[
local call, copy, next_after, list, found_at, script, tick, List, setmetatable, tonumber, new_table = ...
return function()
  local count = list(call)
  local rows, last = setmetatable(new_table(count, 0), List), nil
  %s
    last = found_at(script, i - 1)
    rows[i] = setmetatable({ last, copy(last) }, List)
  end
  return { tick = tonumber(tick[0]), rows = rows, next = found_at(script, count) ~= 0 and next_after(last) or nil }
end]]

--- Gives the function that runs a prepared `query`.
---@param prepared userdata
---@param select Component[]?
---@param order string?
---@param limit number?
---@return fun(): table
function copies.pager(prepared, select, order, limit)
  local call, is_by_distance = ffi.cast("void *", prepared), order == "@distance" or order == "-@distance"

  local function next_after(entity)
    if not order then
      return entity
    elseif is_by_distance then
      return (setmetatable({ entity, native.distance_squared(call, entity) }, native.List))
    end
    return (native.cursor_after(prepared, entity))
  end

  -- A loop would end the trace of the game's own.
  local opening = limit == 1 and "local i = 1 if count > 0 then" or "for i = 1, count do"
  local chunk = assert(loadstring(string.format(PAGER, opening), "=[worldd] page.lua"))
  local copy = copies.copier(select)
  return chunk(call, copy, next_after, list, found_at, script, tick, native.List, setmetatable, tonumber, new_table)
end

return copies
