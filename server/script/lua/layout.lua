-- Writes the Lua that reads and writes the fields of one type in place. With a field's name and
-- offset as constants, the compiler reduces `position.x` to a single load.
local ffi = require "ffi"
local native = require "native"

---@class Field
---@field name string
---@field offset integer
---@field type lightuserdata

---@class Type
---@field name string
---@field size integer
---@field fields Field[]? of a struct
---@field element lightuserdata? of an array or a list
---@field length integer? of an array

local layout = {}

---@param blob ffi.cdata*
---@return string
function layout.text_of(blob)
  return (ffi.string(native.blob_data(blob), native.blob_size(blob)))
end

---@param c_type string
---@param lowest number
---@param highest number
local function integer(c_type, lowest, highest)
  local range = string.format("value >= %.0f and value <= %.0f", lowest, highest)
  return { c_type = c_type, fits = 'type(value) == "number" and ' .. range .. " and floor(value) == value" }
end

local EXACT = 2 ^ 53 - 1

--- `fits` is true of a value that can be stored as it is; any other goes to the codec, which
--- stores it or says why not. `read` turns `stored` into what Lua sees, and `same` compares them.
---@type table<string, { c_type: string, fits: string?, read: string?, same: string? }>
local scalars = {
  bool = { c_type = "bool", fits = 'type(value) == "boolean"' },
  i8 = integer("int8_t", -2 ^ 7, 2 ^ 7 - 1),
  i16 = integer("int16_t", -2 ^ 15, 2 ^ 15 - 1),
  i32 = integer("int32_t", -2 ^ 31, 2 ^ 31 - 1),
  i64 = integer("int64_t", -EXACT, EXACT),
  u8 = integer("uint8_t", 0, 2 ^ 8 - 1),
  u16 = integer("uint16_t", 0, 2 ^ 16 - 1),
  u32 = integer("uint32_t", 0, 2 ^ 32 - 1),
  u64 = integer("uint64_t", 0, EXACT),
  f32 = { c_type = "float", fits = 'type(value) == "number"' },
  f64 = { c_type = "double", fits = 'type(value) == "number"' },
  entity = integer("int64_t", 0, EXACT),
  string = { c_type = "void *", read = "text_of(stored)" },
}
scalars.f32.same = "stored == tonumber(cast(float, value)) or stored ~= stored and value ~= value"
scalars.f64.same = "stored == value or stored ~= stored and value ~= value"
scalars.bytes = scalars.string
scalars.i64.read = "stored > -2 ^ 53 and stored < 2 ^ 53 and tonumber(stored) or stored"
scalars.u64.read = "stored < 2 ^ 53 and tonumber(stored) or stored"
scalars.entity.read = "stored ~= 0 and tonumber(stored) or nil"

layout.scalars = scalars

local TEMPLATE = [[
local shared, slow, ffi, floor, type, tonumber, text_of = ...
local cast, bytes, float = ffi.cast, ffi.typeof "uint8_t *", ffi.typeof "float"
local rows = ffi.typeof "uint8_t (*)[$stride]"
$pointers
return function(self, key)
  if self["@stamp"] < shared.epoch and slow.refresh(self, false) then return self[key] end
  $reads
  return (slow.read(self, key))
end, function(self, key, value)
  if self["@stamp"] < shared.epoch and slow.refresh(self, false) then self[key] = value return end
  $writes
  slow.write(self, key, value)
end]]

local PLACE = [=[cast(to_$kind, cast(bytes, cast(rows, self["@address"]) + self["@row"]) + $offset)[0]]=]

local READ = [[if key == "$name" then local stored = $place return $read end]]

-- Asking to write a value marks it as changed, which an equal one must not.
local WRITE = [[if key == "$name" and $fits then
  if self["@stamp"] <= shared.epoch then
    local stored = $place
    if $same then return end
    slow.refresh(self, true)
  end
  $place = $new return
end]]

---@param template string
---@param values table<string, string|number>
---@return string
local function fill(template, values)
  return (string.gsub(template, "%$(%a+)", values))
end

--- The chunk takes the names in the template's first line, and gives `__index` and `__newindex`.
---@param fields { name: string, offset: integer, type_name: string }[]
---@param stride integer the size of the component that they are part of
---@param read_only boolean
---@return string
function layout.source(fields, stride, read_only)
  local pointers, reads, writes = {}, {}, {}
  for _, field in ipairs(fields) do
    local kind, scalar = field.type_name, scalars[field.type_name]
    if scalar then
      if not pointers[kind] then
        pointers[kind] = true
        pointers[#pointers + 1] = string.format('local to_%s = ffi.typeof "%s *"', kind, scalar.c_type)
      end
      local place = fill(PLACE, { kind = kind, offset = field.offset })
      local values = { name = field.name, place = place, read = scalar.read or "stored" }
      reads[#reads + 1] = fill(READ, values)
      if scalar.fits and not read_only then
        values.fits, values.same, values.new = scalar.fits, scalar.same or "stored == value", "value"
        writes[#writes + 1] = fill(WRITE, values)
        if kind == "entity" then
          values.fits, values.same, values.new = "value == nil", "stored == 0", "0"
          writes[#writes + 1] = fill(WRITE, values)
        end
      end
    end
  end
  return fill(TEMPLATE, {
    stride = stride,
    pointers = table.concat(pointers, "\n"),
    reads = table.concat(reads, "\n"),
    writes = table.concat(writes, "\n"),
  })
end

return layout
