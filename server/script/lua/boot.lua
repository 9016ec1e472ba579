-- Runs first in a new VM. The runtime's modules get their own copy of the globals and libraries,
-- so that sandbox.lua can take from the real ones, and nothing that a game changes reaches them.
--
-- Their hot paths write `return (f(x))`, because a trace may hold only a few tail calls.
local native = ...

local runtime = {}
for name, value in pairs(_G) do
  runtime[name] = value
end
for _, library in ipairs { "coroutine", "math", "string", "table" } do
  runtime[library] = {}
  for name, value in pairs(_G[library]) do
    runtime[library][name] = value
  end
end

local modules = { native = native }
for _, name in ipairs { "bit", "ffi", "jit", "jit.util", "table.clear", "table.new" } do
  modules[name] = require(name)
end

local setfenv = setfenv

---@param name string one of LuaJIT's libraries above, "native", or a file of this folder
---@return any
function runtime.require(name)
  if modules[name] == nil then
    modules[name] = setfenv(native.load_embedded(name), runtime)() or true
  end
  return modules[name]
end

native.import = runtime.require
native.ffi = modules.ffi

-- With the defaults, a hundred systems fill the compiler's memory and it starts again and again.
-- Each tail call in a loop counts against `loopunroll`. A branch that grows hot before its loop does
-- unrolls that loop until it is too long, which takes tens of milliseconds at each try. So a branch
-- waits twice as long as a loop's 56 turns, and has more tries than four before it is given up.
require("jit.opt").start(
  "maxtrace=16000", "maxmcode=65536", "maxside=200", "maxrecord=8000", "maxsnap=1000", "loopunroll=100",
  "hotexit=120", "tryside=12"
)
