---@meta worldd
-- What `require "worldd"` gives a game, for editors that run the Lua language server. Never run.

---@alias worldd.Entity integer
---@alias worldd.Component string|integer|{ type: string } its name, its id, or its type's first registration
---@alias worldd.Values table<string|integer, any> values by component, or a list of components
---@alias worldd.Ref table<string, any> a live value; a scalar component's is `.value`
---@alias worldd.Fields table<string, string> types by field name
---@alias worldd.Target worldd.Entity|worldd.Entity[]|worldd.Query
---@alias worldd.Query worldd.QueryTable|worldd.QueryBuilder
---@alias worldd.Route "unmanaged"|"struct"|"class_new"|"class"|"new"|"unconstrained"

---@class worldd.QueryTable
---@field all? worldd.Component[] it has each of these
---@field any? worldd.Component[] it has at least one
---@field none? worldd.Component[] it has none
---@field where? [string, "="|"!="|"<"|"<="|">"|">=", any][] such as `{ { "Health.value", "<", 50 } }`
---@field near? { component: worldd.Component, radius: number, at?: number[], of?: worldd.Entity }

--- Each call gives a new query and leaves this one as it was.
---@class worldd.QueryBuilder
---@field all fun(self: worldd.QueryBuilder, ...: worldd.Component|worldd.Component[]): worldd.QueryBuilder
---@field any fun(self: worldd.QueryBuilder, ...: worldd.Component|worldd.Component[]): worldd.QueryBuilder
---@field none fun(self: worldd.QueryBuilder, ...: worldd.Component|worldd.Component[]): worldd.QueryBuilder

---@class worldd.Page
---@field rows [worldd.Entity, table<string, any>][]
---@field next any for the option `after`; nil on the last page
---@field tick integer?

---@class worldd.CreateOptions
---@field prefab? string
---@field parent? worldd.Entity
---@field name? string under that parent
---@field owner? string a player's identity
---@field count? integer make this many, and return a list

---@class worldd.QueryOptions
---@field select? worldd.Component[]
---@field order? string such as "Health.value", "-Health.value" or "@distance"
---@field limit? integer
---@field after? any an earlier page's `next`

---@class worldd.VisitOptions
---@field target? worldd.Target
---@field args? any
---@field strict? boolean fail on a component that cannot be visited

---@class worldd.SendOptions
---@field seconds? number deliver it after this much simulated time
---@field at? number deliver it at this Unix time
---@field timer? string a name, in place of any pending timer of that name on the entity

---@class worldd.InteractOptions
---@field using? worldd.Values run these interactions instead

---@class worldd.EmitOptions
---@field to? string only to this identity
---@field group? string only to this group
---@field entity? worldd.Entity only to those who can see it

--- The methods that a game and a test both have.
---@class worldd.Methods
local Methods = {}

---@param values worldd.Values
---@param opts? worldd.CreateOptions
---@return worldd.Entity
function Methods:create(values, opts) end

--- Adds what is missing, and never overwrites.
---@param target worldd.Target
---@param values worldd.Values
---@return integer? changed
function Methods:add(target, values) end

--- Adds or overwrites. Fields that are left out stay as they are.
---@param target worldd.Target
---@param values worldd.Values
---@return integer? reached
function Methods:set(target, values) end

---@param target worldd.Target
---@param components worldd.Component[]
---@return integer? changed
function Methods:remove(target, components) end

--- Destroys their descendants too.
---@param target worldd.Target
---@return integer? died
function Methods:destroy(target) end

--- Copies of its values, by component.
---@param entity worldd.Entity
---@param components? worldd.Component[]
---@return table<string, any>
function Methods:get(entity, components) end

--- Whether it is alive and has them all.
---@param entity worldd.Entity
---@param components worldd.Component[]
---@return boolean
function Methods:has(entity, components) end

---@param query worldd.Query
---@param opts? worldd.QueryOptions
---@return worldd.Page
function Methods:query(query, opts) end

---@param query worldd.Query
---@return integer
function Methods:count(query) end

---@param child worldd.Entity
---@param parent worldd.Entity
---@param name? string
function Methods:attach(child, parent, name) end

---@param child worldd.Entity
function Methods:detach(child) end

---@param entity worldd.Entity
---@return { parent: worldd.Entity?, children: [worldd.Entity, string?][] }
function Methods:family(entity) end

--- Hands each component to a visitor, and each target to the handler that it builds.
---@param visitor string
---@param components worldd.Component[]
---@param opts? worldd.VisitOptions
---@return { component: string, visited: boolean, route: worldd.Route?, count: integer, result: any }[]
function Methods:visit(visitor, components, opts) end

---@param entity worldd.Entity
---@param message string
---@param payload? any
---@param opts? worldd.SendOptions
function Methods:send(entity, message, payload, opts) end

---@param entity worldd.Entity
---@param timer string
---@return boolean was_pending
function Methods:cancel(entity, timer) end

--- Runs the interactions that `interacted` holds, and sends it the message Interact.
---@param interactor worldd.Entity
---@param interacted worldd.Entity?
---@param opts? worldd.InteractOptions
---@return integer ran
function Methods:interact(interactor, interacted, opts) end

---@param identity string
---@param reason? string
---@return integer closed
function Methods:kick(identity, reason) end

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
---@param entity worldd.Entity
---@param component worldd.Component
---@return worldd.Ref
function World:ref(entity, component) end

--- Calls `fn` for each match, with a ref for each data component in `all`.
---@param query worldd.Query
---@param fn fun(world: worldd.World, entity: worldd.Entity, ...: worldd.Ref)
function World:each(query, fn) end

--- In [0, 1), from a generator that is saved with the world.
---@return number
function World:random() end

--- Ends and undoes this call. It never returns, so it can stand after `or`.
---@param message string
---@param data? any
---@return any
function World:reject(message, data) end

--- Sends clients an event.
---@param name string
---@param payload? any
---@param opts? worldd.EmitOptions
function World:emit(name, payload, opts) end

--- Sets all that a player may see besides their own entities.
---@param identity string
---@param query worldd.Query|worldd.Query[]
function World:set_sight(identity, query) end

---@param identity string
---@param names string[]
function World:set_groups(identity, names) end

--- Drops a player's sight and groups, which are otherwise kept for good. They then see everything.
---@param identity string
function World:forget_player(identity) end

--- Starts another world, once this tick is on disk. It runs this game, unless `game` names another.
---@param name string
---@param opts? { game?: string, args?: any, tick_rate?: integer, paused?: boolean, temporary?: boolean }
function World:create_world(name, opts) end

--- Drops this world, which must be temporary, once its mail has gone.
function World:close() end

--- Runs a command in another world: exactly once, and in the order posted.
---@param world string
---@param command string
---@param args? table
function World:post(world, command, args) end

--- What that system's `load` returned.
---@param name string
---@return any
function World:service(name) end

---@class worldd.Settings
---@field tick_rate? integer ticks a second (30)
---@field leave_after_seconds? number without a connection, before on_leave (30)
---@field public_owners? boolean whether players see the @owner of entities that are not theirs (false)

---@class worldd.TypeOptions
---@field was? table<string, string> old field names, by their new ones
---@field drop? string[] fields whose stored values may go

---@class worldd.RegisterOptions: worldd.TypeOptions
---@field default? any
---@field schema_id? integer the same one under a new name renames the component
---@field unique? boolean at most one entity may hold it
---@field index? string[] fields to look up by equality without a scan
---@field offset? worldd.Component a child's value is its parent's plus this
---@field route? worldd.Route
---@field precision? number the step to which packed deltas may round its floats
---@field read? "all"|"owner"|"group"|"server"
---@field write? "server"|"owner"
---@field save? "commit"|"snapshot"|"never"

---@class worldd.Prefab
---@field components? worldd.Values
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
---@field resumed boolean this state was suspended, and starts again after a restart or reload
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
