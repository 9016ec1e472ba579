---@meta worldd.test
-- What `require "worldd.test"` gives a test, for editors that run the Lua language server. Never run.

--- A connection to the test's world. Its methods are the wire's, and raise where those fail.
---@class worldd.Client: worldd.Methods
---@field define_type fun(self: worldd.Client, name: string, fields: worldd.Fields, opts?: worldd.TypeOptions)
---@field register fun(self: worldd.Client, name: string, type: any, opts?: worldd.RegisterOptions): integer
---@field unregister fun(self: worldd.Client, component: worldd.Component)
---@field schema fun(self: worldd.Client): table
---@field batch fun(self: worldd.Client, ops: [string, any[]][], opts?: table): any[]
---@field expect fun(self: worldd.Client, entity: worldd.Entity, values: worldd.Values)
---@field ping fun(self: worldd.Client): { tick: integer, time: number }
---@field systems fun(self: worldd.Client): table[]
---@field enable_system fun(self: worldd.Client, name: string, on: boolean)
---@field reload fun(self: worldd.Client, opts?: { dry_run: boolean }): table
---@field stats fun(self: worldd.Client): table
---@field hash fun(self: worldd.Client): string
---@field snapshot fun(self: worldd.Client, label?: string): integer
---@field drop_label fun(self: worldd.Client, label: string)
---@field clients fun(self: worldd.Client): table[]
---@field logs fun(self: worldd.Client, opts?: table): table
---@field failures fun(self: worldd.Client, opts?: { limit?: integer, after?: integer }): table[]
---@field retry_failures fun(self: worldd.Client, ids: integer[]|"all"): integer
---@field drop_failures fun(self: worldd.Client, ids: integer[]|"all"): integer
local Client = {}

--- Runs one of the game's commands, and gives what it returns.
---@param command string
---@param args? table
---@param opts? { seq?: integer, key?: string, key_seconds?: number }
---@return any
function Client:call(command, args, opts) end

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
---@return { code: string, message: string, data: any }
function test.fails(code, fn) end

return test
