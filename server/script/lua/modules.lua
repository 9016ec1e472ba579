-- `require` and `load`, as a game has them.
local check = require "check"
local native = require "native"

local modules = {}

--- What `require` gives without reading a file.
---@type table<string, any>
modules.loaded = {
  _G = _G,
  bit = require "bit",
  coroutine = _G.coroutine,
  math = _G.math,
  string = _G.string,
  table = _G.table,
  ["table.clear"] = require "table.clear",
  ["table.new"] = require "table.new",
}

---@type table<string, fun(name: string): any>
local preload = {}

--- Files are found only in the game's folder, whatever `path` is set to.
modules.package = {
  config = "/\n;\n?\n!\n-\n",
  cpath = "",
  loaded = modules.loaded,
  path = "?.lua;?/init.lua",
  preload = preload,
}

--- By path, so that "a.b" and "a/b" are one module.
---@type table<string, any>
local by_path = {}

--- The file that each running `require` is in, with the call that it belongs to.
---@type table<string, number>
local under_way = {}

---@param name string
---@return string
local function find(name)
  if string.find(name, "..", 1, true) or string.find(name, "^[./]") then
    check.fail("cannot require '%s': name a file in the game's folder, as in \"rules.combat\"", name)
  end
  local stem = string.gsub(name, "%.", "/")
  for _, path in ipairs { stem .. ".lua", stem .. "/init.lua" } do
    if native.has_file(path) then
      return path
    end
  end
  local advice = string.find(name, "%.lua$") and "; leave out \".lua\"" or check.hint(name, modules.loaded)
  check.fail("cannot require '%s': the game's folder has no %s.lua%s", name, stem, advice)
end

--- A module may return its value, or put it in `package.loaded`.
---@param loader fun(name: string): any
---@param name string
---@return any
local function run_loader(loader, name)
  local module = loader(name)
  if module == nil then
    module = modules.loaded[name]
  end
  return module == nil or module
end

---@param name string
---@return any
function modules.require(name)
  check.value(name, "name", "what is required")
  if modules.loaded[name] == nil and preload[name] then
    modules.loaded[name] = run_loader(preload[name], name)
  elseif modules.loaded[name] == nil then
    local path = find(name)
    if by_path[path] == nil then
      if under_way[path] == native.shared.serial then
        check.fail("cannot require '%s': it is still loading, or failed to; do two files require each other?", name)
      end
      under_way[path] = native.shared.serial
      by_path[path] = run_loader(native.load_file(path), name)
    end
    modules.loaded[name] = by_path[path]
  end
  return modules.loaded[name]
end

---@param text string
---@param name string?
---@param environment table?
---@return function?, string?
function modules.load(text, name, _, environment)
  check.value(text, "string", "what is loaded")
  local chunk, message = native.load_text(text, "=" .. string.gsub(name or "(load)", "^[=@]", ""))
  if chunk and environment then
    setfenv(chunk, environment)
  end
  return chunk, message
end

return modules
