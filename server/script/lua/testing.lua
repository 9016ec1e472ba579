-- The module that a game's tests require as "worldd.test".
local check = require "check"
local clients = require "test_clients"
local guards = require "guards"
local modules = require "modules"
local native = require "native"
local sandbox = require "sandbox"

local test, bodies, names = {}, {}, {}
local running = false

native.test_names = names

---@param number integer
function native.run_test(number)
  running = true
  bodies[number](clients.begin())
end

---@param value any
---@return string
local function show(value)
  local ok, json = guards.pcall(native.json_encode, value)
  return value ~= nil and ok and json or tostring(value)
end

--- Says where two values first differ, if they do.
---@param actual any
---@param expected any
---@param tolerance number
---@param path string
---@return string?
local function difference(actual, expected, tolerance, path)
  if type(actual) == "table" and type(expected) == "table" then
    for _, side in ipairs { expected, actual } do
      for key in _G.pairs(side) do
        local step = type(key) == "string" and "." .. key or "[" .. tostring(key) .. "]"
        local found = (side == expected or expected[key] == nil)
          and difference(actual[key], expected[key], tolerance, path .. step)
        if found then
          return found
        end
      end
    end
    return nil
  end
  local numbers = type(actual) == "number" and type(expected) == "number"
  if actual == expected or numbers and math.abs(actual - expected) <= tolerance then
    return nil
  end
  return string.format("expected %s, but got %s%s", show(expected), show(actual), path == "" and "" or " at " .. path)
end

function test.equal(actual, expected, tolerance)
  check.value(tolerance, "number?", "the tolerance")
  local found = difference(actual, expected, tolerance or 0, "")
  if found then
    check.fail("%s", found)
  end
end

function test.fails(code, fn)
  check.value(code, "name", "the code that is expected")
  check.value(fn, "function", "what is to fail")
  local ok, raised = guards.pcall(fn)
  local refusal = clients.last_refusal
  if ok then
    check.fail("expected a request to fail with %s, but none did", code)
  elseif not refusal or refusal.raised ~= raised then
    error(raised, 0)
  elseif refusal.error.code ~= code then
    check.fail("expected %s, but got %s: %s", code, refusal.error.code, refusal.error.message)
  end
  return refusal.error
end

setmetatable(test, {
  __call = function(_, name, body)
    check.value(name, "name", "the name of a test")
    check.value(body, "function", "a test")
    if running then
      check.fail "a test cannot declare another"
    end
    names[#names + 1], bodies[#bodies + 1] = name, body
  end,
  __index = function(_, key)
    check.fail("worldd.test has no '%s'%s", tostring(key), check.hint(key, test))
  end,
})

-- A test may require the game's files for their data and functions. What they declare is ignored.
local function ignore(name)
  return name -- as wd.register does
end
modules.loaded.worldd = setmetatable(require "common", { __index = function() return ignore end })
modules.loaded["worldd.test"] = test
sandbox.loading = true

return test
