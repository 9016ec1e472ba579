-- The connections through which a test reaches its world: see testing/rig.c.
local check = require "check"
local common = require "common"
local native = require "native"
local plain = require "plain"

local RESPONSE = 1

local clients = {
  --- The error of the last request that failed, and the message that was raised for it.
  ---@type { error: table, raised: string }?
  last_refusal = nil,
}

---@class Connection
---@field session integer
---@field events table[]
---@field closing table?

--- Those that are open, by the object that the test holds.
---@type table<table, Connection>
local open = {}

---@param connection Connection
---@return table? response
local function receive(connection)
  local response
  for _, message in ipairs(native.take_messages(connection.session)) do
    if message[1] == RESPONSE then
      response = message
    elseif message[2] == "event" then
      table.insert(connection.events, message[3][1])
    elseif message[2] == "closing" then
      connection.closing = message[3][1]
    end
  end
  return response
end

---@param client any
---@param name string
---@return Connection
local function connection_of(client, name)
  return open[client]
    or check.fail("%s needs a client that is connected; write client:%s(...), with a colon", name, name)
end

---@param refusal { code: string, message: string }
local function raise(refusal)
  local raised = string.format("%s: %s (%s)", native.where(), refusal.message, refusal.code)
  clients.last_refusal = { error = refusal, raised = raised }
  error(raised, 0)
end

---@param client table
---@param method string
---@param ... any
---@return any
local function request(client, method, ...)
  local own, response = connection_of(client, method), nil
  native.request(own.session, method, ...)
  for _, connection in pairs(open) do
    response = receive(connection) or response
  end
  local fault = native.script_error()
  if fault then
    check.fail("%s: %s", native.where(), fault)
  elseif not response or response[3] then
    raise(response and response[3] or own.closing or { code = "overloaded", message = "it was not answered" })
  end
  return response[4]
end

local Client, World = {}, {}

for method, args in pairs(native.wire_methods) do
  local has_target = string.find(args, "^target")
  Client[method] = function(self, ...)
    local first = ...
    -- As in a game: an empty table is no targets, where the wire would take it for all.
    if has_target and type(first) == "table" and next(first) == nil then
      return request(self, method, common.list(), select(2, ...))
    end
    return request(self, method, ...)
  end
end

--- As in a game, a query with no limit gives every row.
function Client:query(query, options)
  local page = request(self, "query", query, options)
  local asked = {}
  for key, value in pairs(options or {}) do
    asked[key] = value
  end
  while page.next and not asked.limit do
    asked.after = page.next
    local more = request(self, "query", query, asked)
    table.move(more.rows, 1, #more.rows, #page.rows + 1, page.rows)
    page.next = more.next
  end
  return page
end

function Client:events()
  local connection = connection_of(self, "events")
  local events = connection.events
  connection.events = common.list()
  return events
end

function Client:disconnect()
  native.disconnect(connection_of(self, "disconnect").session)
  open[self] = nil
end

---@param kind string
---@param ... table<string, function>
---@return table
local function connect(kind, ...)
  local client = {}
  for _, methods in ipairs { ... } do
    for name, method in pairs(methods) do
      client[name] = method
    end
  end
  open[client] = { session = native.connect(), events = common.list() }
  return setmetatable(client, {
    __index = function(_, key)
      check.fail("a test's %s has no '%s'%s", kind, tostring(key), check.hint(key, client))
    end,
  })
end

---@param world table
---@param query table
---@param options table
---@return number[]
local function matches(world, query, options)
  options.select = common.list()
  local entities = {}
  for i, row in ipairs(Client.query(world, query, options).rows) do
    entities[i] = row[1]
  end
  return entities
end

function World:entities(query)
  local entities, position = matches(self, query, {}), 0
  return function()
    position = position + 1
    return entities[position]
  end
end

function World:nearest(query)
  local closest = matches(self, query, { order = "@distance", limit = 2 })
  return closest[closest[1] == plain.of(query).near.of and 2 or 1]
end

function World:only(component)
  local holders = matches(self, { all = { component } }, { limit = 2 })
  if holders[2] then
    check.fail("world:only needs a component that is registered as unique, and %s is not", tostring(component))
  end
  return holders[1]
end

function World:owned(identity, component)
  return matches(self, { all = { component }, where = { { "@owner", "=", identity } } }, { limit = 1 })[1]
end

function World:connect(identity, options)
  connection_of(self, "connect")
  check.value(identity, "name", "the identity")
  options = options or {}
  check.options(options, { role = "name?", args = "table?" }, "the options of connect")
  local client = connect("client", Client)
  request(client, "join", "main", { identity = identity, role = options.role, args = options.args })
  return client
end

--- One at a time, so that the real clocks keep pace with simulated time.
function World:step(ticks)
  connection_of(self, "step")
  check.value(ticks, "count?", "the number of ticks")
  local tick
  for _ = 1, ticks or 1 do
    native.pass_tick()
    tick = request(self, "step")
  end
  return tick
end

function World:set_clock(unix_seconds)
  connection_of(self, "set_clock")
  check.value(unix_seconds, "positive", "the time in Unix seconds")
  native.set_clock(unix_seconds)
end

--- An admin's client of the world that has just been opened.
---@return table
function clients.begin()
  open = {}
  return connect("world", Client, World)
end

return clients
