-- The module that a game requires as "worldd".
local check = require "check"
local native = require "native"
local sandbox = require "sandbox"

local wd = {}

---@type table<string, true>
local components = {}

for name, value in pairs(require "common") do
  wd[name] = value
end

for name, declare in pairs(require "declare") do
  wd[name] = function(...)
    if not sandbox.loading then
      check.fail("wd.%s works only while the game is loading", name)
    end
    local result = declare(...)
    if (name == "register" or name == "interaction") and type((...)) == "string" then
      components[...] = true
    end
    return result
  end
end

setmetatable(wd, {
  __index = function(_, key)
    check.fail("worldd has no '%s'%s", tostring(key), check.hint(key, wd))
  end,
})

require("modules").loaded.worldd = wd
require("clock").use_world(native.now, native.time)
sandbox.loading = true

function native.finish_loading()
  require("visitors").finish_loading()
  require("machines").finish_loading()
  require("chunks").check_globals(components)
  local draw, script = native.draw, native.script
  sandbox.loading = false
  require("random").use_world(function() return (draw(script)) end)
end

return wd
