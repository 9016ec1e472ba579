---@meta worldd.test
-- What `require "worldd.test"` gives a test, for editors that run the Lua language server. Never run.

--- A connection to the test's world. Its methods are the wire's, and raise where those fail.
---@class worldd.Client: worldd.Methods
local Client = {}

--- Takes the events that this client has been sent since the last time.
---@return { name: string, payload: any, tick: integer }[]
function Client:events() end

function Client:disconnect() end

--- An admin's connection to a new, paused world.
---@class worldd.TestWorld: worldd.Client
local TestWorld = {}

--- Joins as a player, or in another role.
---@param identity string
---@param opts? { role?: "player"|"service"|"viewer"|"admin", args?: table }
---@return worldd.Client
function TestWorld:connect(identity, opts) end

--- The matches, for a `for` loop.
---@param query worldd.Query
---@return fun(): worldd.Entity?
function TestWorld:entities(query) end

--- The match that is closest to the centre of the query's `near`, other than its `of`.
---@param query worldd.Query
---@return worldd.Entity?
function TestWorld:nearest(query) end

--- The holder of a `unique` component.
---@param component worldd.Component
---@return worldd.Entity?
function TestWorld:only(component) end

--- The entity of that owner which has the component; of several, the oldest.
---@param identity string
---@param component worldd.Component
---@return worldd.Entity?
function TestWorld:owned(identity, component) end

--- Runs full ticks. The clock moves with them.
---@param ticks? integer (1)
---@return integer tick
function TestWorld:step(ticks) end

--- Sets what the game sees as `world.now`.
---@param unix_seconds number
function TestWorld:set_clock(unix_seconds) end

--- Call it to declare a test.
---@class worldd.Test
---@overload fun(name: string, body: fun(world: worldd.TestWorld))
local test = {}

--- Compares deeply.
---@param actual any
---@param expected any
---@param tolerance? number by how much numbers may differ
function test.equal(actual, expected, tolerance) end

--- Expects a request in `fn` to fail with this code, and gives its error.
---@param code string such as "rejected" or "forbidden"
---@param fn fun()
---@return { code: string, message: string, data: any, [string]: any }
function test.fails(code, fn) end

return test
