---@meta
-- Generated from protocol/api.json by `./dev generate`. Do not edit.

---@alias worldd.Entity integer

--- What a connection may do.
---@alias worldd.Role "player"|"viewer"|"service"|"admin"

--- The type of each field, by its name.
---@alias worldd.Fields table<string, string>

--- A type's name, or fields; no fields make a tag.
---@alias worldd.TypeOrFields string|worldd.Fields

--- Which of a visitor's callbacks a component takes.
---@alias worldd.Route "unmanaged"|"struct"|"class_new"|"class"|"new"|"unconstrained"

--- The first component that was registered with a type.
---@class worldd.ComponentOfType
---@field type string

--- A component's name or id, or its type's first registration.
---@alias worldd.Component string|integer|worldd.ComponentOfType

--- An entity's components, by name.
---@alias worldd.Values table<string, any>

--- Values in which any field may be left out, or a list of components.
---@alias worldd.NewValues worldd.Values|worldd.Component[]

--- One of the game's commands.
---@alias worldd.CommandName string

--- A command's arguments, by name.
---@alias worldd.CommandArgs table<string, any>

--- A field such as "Health.value", or a scalar component.
---@alias worldd.Path string

--- A path, "-" and a path for descending, or "@distance".
---@alias worldd.Order string

--- A comparison.
---@alias worldd.Operator "="|"!="|"<"|"<="|">"|">="

--- A test of one field.
---@alias worldd.Condition [worldd.Path, worldd.Operator, any]

--- A circle or ball, round either a point or an entity.
---@class worldd.Near
---@field component worldd.Component
---@field radius number
---@field at? number[]
---@field of? worldd.Entity

--- An entity matches if it passes each key that is given.
---@class worldd.QueryTable
---@field all? worldd.Component[] # It has each of these components or tags
---@field any? worldd.Component[] # It has at least one of these
---@field none? worldd.Component[] # It has none of these
---@field where? worldd.Condition[] # It passes each of these tests
---@field near? worldd.Near # It is within this radius

--- An entity, a list of entities or a query.
---@alias worldd.Target worldd.Entity|worldd.Entity[]|worldd.Query

--- An entity and its components.
---@alias worldd.Row [worldd.Entity, worldd.Values]

--- Some of the entities that match.
---@class worldd.Page
---@field tick integer? # Nil if it was read in the middle of a tick
---@field rows worldd.Row[]
---@field next any # For the option `after`; nil on the last page

--- One step of a batch.
---@alias worldd.Op [string, any[]]

--- A child and its name.
---@alias worldd.Child [worldd.Entity, string?]

--- An entity's parent and children.
---@class worldd.Family
---@field parent worldd.Entity?
---@field children worldd.Child[]

--- A component's name or, if there is no such component, whatever was given for it.
---@alias worldd.VisitedComponent worldd.Component

--- What a visitor did with one component.
---@class worldd.VisitResult
---@field component worldd.VisitedComponent
---@field visited boolean
---@field route worldd.Route?
---@field count integer?
---@field result any

--- The old name of each field, by its new one.
---@alias worldd.Renames table<string, string>

--- How stored values are carried over.
---@class worldd.TypeOptions
---@field was? worldd.Renames # Fields to rename
---@field drop? string[] # Fields to discard

--- A retry key makes a request safe to send again.
---@class worldd.RetryOptions
---@field key? string # The same key again gives the first result and does nothing
---@field key_seconds? number # How long the key is kept (600)

--- How a new world starts.
---@class worldd.WorldOptions
---@field game? string # One of the daemon's games; none if left out
---@field args? any # For the game's on_create
---@field tick_rate? integer # Ticks a second, in place of the game's
---@field paused? boolean # Start it paused
---@field temporary? boolean # Keep it in memory only

--- The fields of each type or command.
---@alias worldd.FieldsByName table<string, worldd.Fields>

--- A component, with the options that it was registered with.
---@class worldd.ComponentRow
---@field name string
---@field id integer
---@field type string
---@field tag boolean
---@field route worldd.Route
---@field [string] any

--- How a command was declared.
---@class worldd.CommandOptions
---@field defaults any # Values for arguments that are left out
---@field read_only boolean

--- The options of each command that has any.
---@alias worldd.CommandOptionsByName table<string, worldd.CommandOptions>

--- What a world can hold and do.
---@class worldd.Schema
---@field types worldd.FieldsByName
---@field components worldd.ComponentRow[]
---@field commands worldd.FieldsByName
---@field command_options worldd.CommandOptionsByName

--- Where a world has got to.
---@class worldd.Pong
---@field epoch integer
---@field tick integer
---@field time number
---@field durable_tick integer
---@field paused boolean

--- A connection.
---@class worldd.ClientRow
---@field id integer
---@field identity string?
---@field role worldd.Role
---@field subscriptions integer
---@field unsent_bytes integer

--- A system, and its timings.
---@class worldd.SystemRow
---@field name string
---@field after string[]
---@field cut integer
---@field stage integer?
---@field parallel boolean
---@field threads integer
---@field enabled boolean
---@field runs integer
---@field last_us number
---@field mean_us number
---@field max_us number
---@field errors integer
---@field last_error string?
---@field compiled boolean?

--- What a reload changed.
---@class worldd.Reloaded
---@field changes string[]

--- Each limit, by its name.
---@alias worldd.Limits table<string, integer>

--- Counts, timings and limits.
---@class worldd.Stats
---@field limits worldd.Limits
---@field [string] any

--- A line of a world's log.
---@class worldd.LogLine
---@field n integer
---@field tick integer
---@field level string
---@field text string

--- What the game's code was handling.
---@alias worldd.FailureKind "message"|"timer"|"leave"|"watch"|"parent"|"machine"|"mail"|"returned"

--- Something that the game's code could not handle.
---@class worldd.Failure
---@field id integer
---@field kind worldd.FailureKind
---@field name string
---@field entity worldd.Entity?
---@field payload any
---@field error string
---@field tick integer

--- Some failures, or all.
---@alias worldd.FailureIds integer[]|"all"

--- A query, or several of which one must match.
---@alias worldd.Sight worldd.Query|worldd.Query[]

--- Which players see a component.
---@alias worldd.ReadAccess "all"|"owner"|"group"|"server"

--- Who may set a component.
---@alias worldd.WriteAccess "server"|"owner"

--- When what systems write is saved.
---@alias worldd.SavePolicy "commit"|"snapshot"|"never"

--- The options of `register`.
---@class worldd.RegisterOptions: worldd.TypeOptions
---@field default? any # What a new one holds
---@field schema_id? integer # The same one under a new name renames the component
---@field unique? boolean # At most one entity may hold it
---@field index? string[] # Fields to look up by equality without a scan
---@field offset? string # A child's value is its parent's plus this component
---@field route? worldd.Route # Which of a visitor's callbacks it takes
---@field precision? number # What packed deltas may round its floats to
---@field read? worldd.ReadAccess # Which players see it
---@field write? worldd.WriteAccess # Who may set it
---@field save? worldd.SavePolicy # When what systems write is saved

--- The options of `create`.
---@class worldd.CreateOptions
---@field prefab? string # Start from one of the game's prefabs
---@field parent? worldd.Entity # The parent's id
---@field name? string # Its name under that parent
---@field owner? string # The player who owns it
---@field count? integer # Make this many, and give a list

--- The options of `query`.
---@class worldd.QueryOptions
---@field select? worldd.Component[] # Only these components
---@field order? worldd.Order # What to sort by
---@field limit? integer # At most this many
---@field after? any # Go on from an earlier page's `next`

--- The options of `visit`.
---@class worldd.VisitOptions
---@field target? worldd.Target # The entities that the visitor's handler runs on
---@field args? any # For the visitor
---@field strict? boolean # Fail on a component that cannot be visited

--- The options of `call`.
---@class worldd.CallOptions: worldd.RetryOptions
---@field seq? integer # An input number, which deltas echo

--- The options of `send`.
---@class worldd.SendOptions
---@field seconds? number # Deliver it after this much simulated time
---@field at? number # Deliver it at this Unix time
---@field timer? string # Name it, in place of the entity's pending timer of that name

--- The options of `interact`.
---@class worldd.InteractOptions
---@field using? worldd.NewValues # Run these interactions instead

--- The options of `reload`.
---@class worldd.ReloadOptions
---@field dry_run? boolean # Only list what would change
---@field world_only? boolean # Leave the game's other worlds as they are

--- The options of `snapshot`.
---@class worldd.SnapshotOptions
---@field all? boolean # Save every stored world, as of one moment
---@field replace? boolean # Take the label from the point that has it

--- The options of `logs`.
---@class worldd.LogsOptions
---@field limit? integer # At most this many of the recent lines (100)
---@field after? integer # Only lines after the one with this n

--- The options of `failures`.
---@class worldd.FailuresOptions
---@field limit? integer # At most this many
---@field after? integer # Only those after the one with this id

--- The options of `emit`.
---@class worldd.EmitOptions
---@field to? string # Only to this identity
---@field group? string # Only to this group
---@field entity? worldd.Entity # Only to those who can see this entity

--- The methods that a game and a test both have.
---@class worldd.Methods
local Methods = {}

---@class worldd.World
local World = {}

---@class worldd.Client
local Client = {}

--- Define a type, or migrate one.
---@param name string # The type's name
---@param fields worldd.Fields # The type of each field
---@param opts? worldd.TypeOptions
function Client:define_type(name, fields, opts) end

--- Register a component or tag, or migrate one.
---@param name string # The component's name
---@param type worldd.TypeOrFields # A type's name, or fields; no fields make a tag
---@param opts? worldd.RegisterOptions
---@return integer # The component's id
function Client:register(name, type, opts) end

--- Remove a component that no entity holds.
---@param component worldd.Component # Its name or id
function Client:unregister(component) end

--- List the types, components and commands.
---@return worldd.Schema
function Client:schema() end

--- Create an entity, or many.
---@param values worldd.NewValues # Its components
---@param opts? worldd.CreateOptions
---@return worldd.Entity
function Methods:create(values, opts) end

--- Add components that are missing, never overwriting.
---@param target worldd.Target # The entities to change
---@param values worldd.NewValues # The components to add
---@return integer # How many entities changed
function Methods:add(target, values) end

--- Add or overwrite components.
---@param target worldd.Target # The entities to change
---@param values worldd.NewValues # The new values; fields that are left out stay as they are
---@return integer # How many entities it reached
function Methods:set(target, values) end

--- Remove components.
---@param target worldd.Target # The entities to change
---@param components worldd.Component[] # The components to remove
---@return integer # How many entities changed
function Methods:remove(target, components) end

--- Destroy entities and their descendants.
---@param target worldd.Target # The entities to destroy
---@return integer # How many entities died, counting descendants
function Methods:destroy(target) end

--- Read an entity's components.
---@param entity worldd.Entity # An entity's id
---@param components? worldd.Component[] # Only these components
---@return worldd.Values # Copies of the values that it has
function Methods:get(entity, components) end

--- Ask whether an entity is alive and has all of these.
---@param entity worldd.Entity # An entity's id
---@param components worldd.Component[] # The components that it must have
---@return boolean
function Methods:has(entity, components) end

--- List the entities that match.
---@param query worldd.Query # What they must match
---@param opts? worldd.QueryOptions
---@return worldd.Page
function Methods:query(query, opts) end

--- Count the entities that match.
---@param query worldd.Query # What they must match
---@return integer
function Methods:count(query) end

--- Run several methods, all or nothing.
---@param ops worldd.Op[] # Each method and its arguments
---@param opts? worldd.RetryOptions
---@return any[] # Each op's result
function Client:batch(ops, opts) end

--- Fail unless an entity has these values.
---@param entity worldd.Entity # An entity's id
---@param values worldd.NewValues # The components and fields that it must have
function Client:expect(entity, values) end

--- Make an entity the child of another.
---@param child worldd.Entity # The child's id
---@param parent worldd.Entity # The parent's id
---@param name? string # The child's name under that parent
function Methods:attach(child, parent, name) end

--- Take an entity from its parent.
---@param child worldd.Entity # The child's id
function Methods:detach(child) end

--- Show an entity's parent and children.
---@param entity worldd.Entity # An entity's id
---@return worldd.Family
function Methods:family(entity) end

--- Hand components to a visitor.
---@param visitor string # describe, stats, reset, or one of the game's
---@param components worldd.Component[] # The components to visit
---@param opts? worldd.VisitOptions
---@return worldd.VisitResult[]
function Methods:visit(visitor, components, opts) end

--- Run one of the game's commands.
---@param command worldd.CommandName # The command's name
---@param args? worldd.CommandArgs # The command's arguments
---@param opts? worldd.CallOptions
---@return any # What the command returns
function Client:call(command, args, opts) end

--- Send an entity a message, now or later.
---@param entity worldd.Entity # An entity's id
---@param message string # The message's name
---@param payload? any # What the message carries
---@param opts? worldd.SendOptions
function Methods:send(entity, message, payload, opts) end

--- Cancel a named timer.
---@param entity worldd.Entity # An entity's id
---@param timer string # The timer's name
---@return boolean # Whether it was pending
function Methods:cancel(entity, timer) end

--- Run the interactions that an entity holds.
---@param interactor worldd.Entity # The entity that acts
---@param interacted worldd.Entity? # The entity that holds the interactions
---@param opts? worldd.InteractOptions
---@return integer # How many interactions ran
function Methods:interact(interactor, interacted, opts) end

--- Show the tick, the time and what is on disk.
---@return worldd.Pong
function Client:ping() end

--- List the systems in tick order, with timings.
---@return worldd.SystemRow[]
function Client:systems() end

--- Switch a system on or off.
---@param name string # The system's name
---@param on boolean # Whether it runs: true or false
function Client:enable_system(name, on) end

--- Read the game again, in all its worlds or in none.
---@param opts? worldd.ReloadOptions
---@return worldd.Reloaded
function Client:reload(opts) end

--- Show counts, timings and limits.
---@return worldd.Stats
function Client:stats() end

--- Show a digest of every entity and value.
---@return string
function Client:hash() end

--- Save the whole world now.
---@param label? string # Keep it under this label, for fork, restore and diff
---@param opts? worldd.SnapshotOptions
---@return integer # The tick that it saved
function Client:snapshot(label, opts) end

--- Stop keeping a point by its label.
---@param label string # The kept point's label
function Client:drop_label(label) end

--- List who is connected.
---@return worldd.ClientRow[]
function Client:clients() end

--- Close someone's connections.
---@param identity string # Whose connections
---@param reason? string # What they are told
---@return integer # How many connections it closed
function Methods:kick(identity, reason) end

--- Show the world's recent log lines.
---@param opts? worldd.LogsOptions
---@return worldd.LogLine[]
function Client:logs(opts) end

--- List what the game's code could not handle.
---@param opts? worldd.FailuresOptions
---@return worldd.Failure[]
function Client:failures(opts) end

--- Hand failures to the game again.
---@param ids worldd.FailureIds # Which failures
---@return integer # How many the game has now handled; the others stay, with their new error
function Client:retry_failures(ids) end

--- Discard failures.
---@param ids worldd.FailureIds # Which failures
---@return integer # How many it discarded
function Client:drop_failures(ids) end

--- Start another world.
---@param name string # The new world's name
---@param opts? worldd.WorldOptions
function World:create_world(name, opts) end

--- Send clients an event.
---@param name string # The event's name
---@param payload? any # What the event carries
---@param opts? worldd.EmitOptions
function World:emit(name, payload, opts) end

--- Set all that a player may see besides their own entities.
---@param identity string # The player
---@param query worldd.Sight # What they see
function World:set_sight(identity, query) end

--- Set the groups that a player is in.
---@param identity string # The player
---@param names string[] # The groups
function World:set_groups(identity, names) end

--- Run a command in another world: exactly once, and in the order posted.
---@param world string # The other world
---@param command string # One of its game's commands
---@param args? any # The command's arguments
function World:post(world, command, args) end

--- Drop this world, which must be temporary, once its mail has gone.
function World:close() end

--- Drop a player's sight and groups, after which they see everything.
---@param identity string # The player
function World:forget_player(identity) end
