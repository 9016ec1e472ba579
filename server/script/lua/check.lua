-- Checks of what a game passes in. Each fails with the game's file and line.
local native = require "native"

local check = {}

---@param format string
---@param ... any
function check.fail(format, ...)
  native.fail(string.format(format, ...))
end

---@param map table<string, any>
---@return string[]
function check.sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

--- Words to end a message about a key that `known` lacks.
---@param wrong any
---@param known table<string, any>
---@return string
function check.hint(wrong, known)
  return native.hint(tostring(wrong), check.sorted_keys(known))
end

---@param value any
---@return string
local function describe(value)
  if type(value) == "string" then
    return string.format("%q", string.sub(value, 1, 60))
  end
  return (value == nil or type(value) == "number") and tostring(value) or "a " .. type(value)
end

---@param value any
---@return boolean
local function is_name(value)
  return type(value) == "string" and value ~= "" and not string.find(value, "\0", 1, true)
end

---@param value any
---@param is_item fun(item: any): boolean
---@return boolean
local function is_list_of(value, is_item)
  if type(value) ~= "table" then
    return false
  end
  local count = 0
  for _ in pairs(value) do
    count = count + 1
    if not is_item(value[count]) then
      return false
    end
  end
  return true
end

--- Besides Lua's own types: what each kind is called, and its test.
---@type table<string, { [1]: string, [2]: fun(value: any): boolean }>
local kinds = {
  name = { "a name", is_name },
  names = { 'a list of names, such as { "a", "b" }', function(value) return is_list_of(value, is_name) end },
  list = { "a list", function(value) return is_list_of(value, function(item) return item ~= nil end) end },
  count = {
    "a whole number from 1 up",
    function(value) return type(value) == "number" and value >= 1 and value < 2 ^ 53 and value % 1 == 0 end,
  },
  positive = {
    "a number above 0",
    function(value) return type(value) == "number" and value > 0 and value < math.huge end,
  },
}

---@param value any
---@param kind string a Lua type or one of `kinds`, with a "?" if nil will do
---@param what string
function check.value(value, kind, what)
  if string.byte(kind, -1) == string.byte "?" then
    if value == nil then
      return
    end
    kind = string.sub(kind, 1, -2)
  end
  local special = kinds[kind]
  if special and not special[2](value) or not special and type(value) ~= kind then
    check.fail("%s must be %s, not %s", what, special and special[1] or "a " .. kind, describe(value))
  end
end

---@param options any
---@param shape table<string, string> the kind of each key
---@param what string
function check.options(options, shape, what)
  check.value(options, "table", what)
  for key in pairs(options) do
    if not shape[key] then
      local known = table.concat(check.sorted_keys(shape), " ")
      check.fail("unknown key '%s' in %s (known: %s)%s", tostring(key), what, known, check.hint(key, shape))
    end
  end
  for _, key in ipairs(check.sorted_keys(shape)) do
    check.value(options[key], shape[key], key .. " in " .. what)
  end
end

return check
