-- wd.query(): queries that are built up by calls, each of which leaves the old one as it was.
local check = require "check"
local native = require "native"

---@class Query
---@field ["@terms"] { all: any[], any: any[]?, none: any[]? }
local Query = {}

local metatable = {
  __index = function(_, key)
    return Query[key] or check.fail("a query has the methods all, any and none, not '%s'", tostring(key))
  end,
  ["@plain"] = function(query) return query["@terms"] end,
}

---@param list any[]
---@param terms any[]
local function append(list, terms)
  table.move(terms, 1, #terms, #list + 1, list)
end

for _, key in ipairs { "all", "any", "none" } do
  ---@param self Query
  ---@param ... any components, or lists of them
  ---@return Query
  Query[key] = function(self, ...)
    if getmetatable(self) ~= metatable then
      check.fail("write query:%s(...), with a colon", key)
    end
    local old, list = self["@terms"], setmetatable({}, native.List)
    append(list, old[key] or {})
    for i = 1, select("#", ...) do
      local term = select(i, ...)
      if term == nil then
        check.fail("argument %d of query:%s is nil", i, key)
      end
      append(list, type(term) == "table" and term.type == nil and term or { term })
    end
    local terms = { all = old.all, any = old.any, none = old.none }
    terms[key] = list
    return setmetatable({ ["@terms"] = terms }, metatable)
  end
end

--- It matches everything. It is never an empty table, which as a target would match nothing.
---@return Query
return function()
  return setmetatable({ ["@terms"] = { all = setmetatable({}, native.List) } }, metatable)
end
