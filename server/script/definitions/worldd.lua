---@meta worldd
-- What `require "worldd"` gives a game, for editors that run the Lua language server. Never run.
-- The world's methods, and their types, are in worldd_methods.lua.

---@alias worldd.Ref table<string, any> a live value; a scalar component's is `.value`
---@alias worldd.Query worldd.QueryTable|worldd.QueryBuilder

--- Each call gives a new query and leaves this one as it was.
---@class worldd.QueryBuilder
---@field all fun(self: worldd.QueryBuilder, ...: worldd.Component|worldd.Component[]): worldd.QueryBuilder
---@field any fun(self: worldd.QueryBuilder, ...: worldd.Component|worldd.Component[]): worldd.QueryBuilder
---@field none fun(self: worldd.QueryBuilder, ...: worldd.Component|worldd.Component[]): worldd.QueryBuilder

---@class worldd.World: worldd.Methods
---@field dt number simulated seconds in a tick, or in the period of a system with `every`
---@field tick integer
---@field time number simulated seconds
---@field now number Unix seconds
---@field name string
---@field caller string? in a command, who called it
---@field seq integer? in a command, the call's input number
local World = {}

--- The live value, or nil if it has none. It lasts until the callback returns or waits.
---@param entity worldd.Entity?
---@param component worldd.Component
---@return worldd.Ref
function World:ref(entity, component) end

--- Calls `fn` for each match, with a ref for each data component in `all`.
---@param query worldd.Query
---@param fn fun(world: worldd.World, entity: worldd.Entity, ...: worldd.Ref)
function World:each(query, fn) end

--- The matches, for a `for` loop.
---@param query worldd.Query
---@return fun(): worldd.Entity?
function World:entities(query) end

--- The match that is closest to the centre of the query's `near`, other than its `of`.
---@param query worldd.Query
---@return worldd.Entity?
function World:nearest(query) end

--- The holder of a `unique` component.
---@param component worldd.Component
---@return worldd.Entity?
function World:only(component) end

--- The entity of that owner which has the component; of several, the oldest.
---@param identity string
---@param component worldd.Component
---@return worldd.Entity?
function World:owned(identity, component) end

--- In [0, 1), from a generator that is saved with the world.
---@return number
function World:random() end

--- Ends and undoes this call. It never returns, so it can stand after `or`.
---@param message string
---@param data? any
---@return any
function World:reject(message, data) end

--- What that system's `load` returned.
---@param name string
---@return any
function World:service(name) end

---@class worldd.Settings
---@field tick_rate? integer ticks a second (30)
---@field leave_after_seconds? number without a connection, before on_leave (30)
---@field public_owners? boolean whether players see the @owner of entities that are not theirs (false)

---@class worldd.Prefab
---@field components? worldd.NewValues
---@field children? table<string, string> prefabs, by the child's name

---@class worldd.System
---@field after? string[] the systems that load and run first
---@field query? worldd.Query
---@field reads? worldd.Component[] those of `all` that `each` only reads
---@field each? fun(world: worldd.World, entity: worldd.Entity, ...: worldd.Ref)
---@field run? fun(world: worldd.World)
---@field load? fun(world: worldd.World): any
---@field destroy? fun(world: worldd.World, service: any)
---@field every? integer a period in ticks

---@class worldd.Watcher
---@field after? string[]
---@field query worldd.Query
---@field added? fun(world: worldd.World, entity: worldd.Entity)
---@field modified? fun(world: worldd.World, entity: worldd.Entity)
---@field removed? fun(world: worldd.World, entity: worldd.Entity)

---@class worldd.Command
---@field args? worldd.Fields
---@field defaults? table<string, any> values for arguments that are left out
---@field read_only? boolean it is answered between ticks, and any write in it is an error
---@field run fun(world: worldd.World, args: table<string, any>): any
---@field roles? ("player"|"service"|"world")[] who may call it besides admins (players)
---@field rate? number a player's calls a second

---@class worldd.Registration
---@field name string
---@field id integer
---@field type string
---@field fields worldd.Fields
---@field route worldd.Route
---@field methods table<string, function> for a visitor with an interface

--- Returns a handler `function(entity, ref)` for the targets, or else a result.
---@alias worldd.Visit fun(world: worldd.World, component: worldd.Registration, args: any): any

---@class worldd.Visitor
---@field interface? string visit only types that are bound to it
---@field hooks? boolean run only the callback of the exact route
---@field unmanaged? worldd.Visit
---@field struct? worldd.Visit
---@field class_new? worldd.Visit
---@field class? worldd.Visit
---@field new? worldd.Visit
---@field unconstrained? worldd.Visit

---@class worldd.Wait
---@field ticks? integer
---@field seconds? number with `message`, a time-out
---@field message? string
---@field on? worldd.Entity whose message, if not the machine's own entity's

---@class worldd.Self
---@field entity worldd.Entity
---@field vars table saved with the world
---@field message any the payload that ended the last wait; nil after a time-out
---@field resumed boolean this state is starting over, after it failed or could not be replayed
---@field wait fun(self: worldd.Self, wait: worldd.Wait): any

---@class worldd.Machine
---@field start string
---@field states table<string, fun(world: worldd.World, self: worldd.Self): string?, worldd.Wait?>

---@class worldd
local wd = {}

---@param settings worldd.Settings
function wd.settings(settings) end

---@param name string
---@param fields worldd.Fields
---@param opts? worldd.TypeOptions
function wd.define_type(name, fields, opts) end

---@param name string
---@param type string|worldd.Fields a type's name, or fields; no fields make a tag
---@param opts? worldd.RegisterOptions
---@return string name
function wd.register(name, type, opts) end

---@param name string
---@param prefab worldd.Prefab
function wd.prefab(name, prefab) end

---@param name string
---@param system worldd.System
function wd.system(name, system) end

---@param name string
---@param watcher worldd.Watcher
function wd.watch(name, watcher) end

---@param name string
---@param command worldd.Command
function wd.command(name, command) end

---@param name string
---@param machine worldd.Machine
function wd.machine(name, machine) end

--- Runs once in a world's life.
---@param fn fun(world: worldd.World, args: table)
function wd.on_create(fn) end

--- For what was written before a migration. Each returns the new payload, or nil to keep it.
---@class worldd.Rewrites
---@field mail? fun(command: string, args: table): table?
---@field messages? fun(name: string, payload: any): any

--- Runs once on each stored world: after fields are added, and before any are dropped.
---@param name string
---@param fn fun(world: worldd.World)
---@param rewrites? worldd.Rewrites
function wd.migration(name, fn, rewrites) end

--- Runs for each connection of a player, which `world:reject` refuses.
---@param fn fun(world: worldd.World, identity: string, given: { args: any, claims: table? })
function wd.on_connect(fn) end

---@param fn fun(world: worldd.World, identity: string)
function wd.on_join(fn) end

---@param fn fun(world: worldd.World, identity: string)
function wd.on_leave(fn) end

---@alias worldd.Refusal { code: string, message: string, data: any }

--- Runs for mail that was refused, or that had no world to go to.
---@param fn fun(world: worldd.World, command: string, args: table?, error: worldd.Refusal)
function wd.on_returned(fn) end

---@param name string
---@param fn fun(world: worldd.World, entity: worldd.Entity, payload: any)
function wd.on_message(name, fn) end

--- Runs when a child is attached or its parent's value changes.
---@param component string
---@param fn fun(world: worldd.World, child: worldd.Entity, ref: worldd.Ref, parent_ref: worldd.Ref)
function wd.on_parent(component, fn) end

--- Registers a component that acts when its entity is interacted with.
---@param name string
---@param fields worldd.Fields
---@param fn fun(world: worldd.World, config: table, interactor: worldd.Entity, interacted: worldd.Entity?)
function wd.interaction(name, fields, fn) end

---@param name string
---@param methods string[]
function wd.interface(name, methods) end

--- Covers every registration of the type.
---@param type string
---@param interface string
---@param methods table<string, function>
function wd.bind(type, interface, methods) end

---@param name string
---@param visitor worldd.Visitor
function wd.visitor(name, visitor) end

--- Loads a native module from the game's folder.
---@param file string
function wd.native(file) end

--- A query that matches everything, to build on.
---@return worldd.QueryBuilder
function wd.query() end

--- Marks a table as a list, so that it is one even when it is empty.
---@generic T
---@param items? T[]
---@return T[]
function wd.list(items) end

--- A file in the game's folder; only while loading, which includes `load`, `on_create` and migrations.
---@param path string
---@return string
function wd.read(path) end

---@param level "debug"|"info"|"warn"|"error"
---@param ... any
function wd.log(level, ...) end

--- A generator of its own, which is called like `math.random`.
---@param seed number|string
---@return fun(low?: number, high?: number): number
function wd.random(seed) end

---@class worldd.Json
---@field decode fun(text: string): any
---@field encode fun(value: any): string
wd.json = {}

return wd
