-- What the code that vm/fuel.c, vm/globals.c and vm/concat.c put into a game calls, and what is
-- known of the game's globals.
local check = require "check"
local native = require "native"
local sites = require "sites"
local waiters = require "waiters"
local wide = require "wide"

local chunks = {}

--- Globals that may be nil: those that the game assigns, and those of other versions of Lua, which
--- libraries look for in every way.
---@type table<string, true>
local defined = {}
for name in string.gmatch(
  "_ENV arg bit32 dofile gcinfo getfenv io jit loadfile module newproxy rawlen setfenv warn", "%S+"
) do
  defined[name] = true
end

---@type table<string, true>
local tested = {}

--- Of the files that have loaded, until they are checked.
---@type { name: string, place: string, locals: table<string, true> }[]?
local uses = {}

---@type table<string, true>
local components = {}

---@param name string
---@param locals table<string, true>
---@return string words to end a message, or "" if it is like nothing
local function advice_for(name, locals)
  if components[name] then
    return string.format('; a component is named in quotes, as "%s"', name)
  elseif locals[name] then
    return "; the local of that name is not in scope here"
  end
  local hint = #name > 2 and check.hint(name, locals) or ""
  return (hint == "" and #name > 2) and check.hint(name, components) or hint
end

local MESSAGE = "nothing defines the global '%s'%s"

sites.set_helper("refuel", native.refuel)
sites.set_helper("pass", native.pass)
sites.set_helper("digits", wide.operand)

--- For a global that is false or nil. A chunk with an environment of its own may do as it likes.
---@param name string
---@param value false?
---@return false?
local function unset(name, value)
  if value == nil and not defined[name] and getfenv(2) == _G then
    local advice = advice_for(name, {})
    error(string.format(MESSAGE, name, advice ~= "" and advice or check.hint(name, defined)), 2)
  end
  return value
end

sites.set_helper("unset", unset)

--- Called for each chunk that has been rewritten and compiled.
---@param chunk function
---@param source string "@" and a file's path, or "=" and a name
---@param notes string see vm/globals.h
---@param shapes string see vm/sites.h
---@return function
function native.link(chunk, source, notes, shapes)
  local locals, seen = {}, {}
  for kind, name, line in string.gmatch(notes, "(%S+) (%S+) (%d+)") do
    if kind == "assigned" then
      defined[name] = true
    elseif kind == "local" then
      locals[name] = string.sub(name, 1, 4) ~= "__wd" or nil
    elseif uses and kind == "tested" then
      tested[name] = true
    elseif uses and not seen[name] and string.sub(source, 1, 1) == "@" then
      seen[name] = true
      uses[#uses + 1] = { name = name, place = string.sub(source, 2) .. ":" .. line, locals = locals }
    end
  end
  waiters.note_chunk(chunk)
  return chunk(native.flags, sites.link(shapes))
end

--- Once the game has loaded: refuses it if it uses a global that looks like a slip. Any other may
--- be in a part of a library that never runs.
---@param declared table<string, true> the game's components
function chunks.check_globals(declared)
  components = declared
  for _, use in ipairs(uses) do
    local name = use.name
    if not defined[name] and not tested[name] and rawget(_G, name) == nil then
      local advice = advice_for(name, use.locals)
      if advice ~= "" then
        check.fail("%s: " .. MESSAGE, use.place, name, advice)
      end
    end
  end
  uses = nil
end

return chunks
