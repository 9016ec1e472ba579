-- The game that the engine runs. model_game.c says again, in the model's terms, what it does.
local wd = require "worldd"

local SLOW, FAST, LOSSY, BROKEN = 0, 1, 2, 3
local edition = require "edition"

wd.settings { tick_rate = 16, leave_after_seconds = 0.5 }

wd.define_type("Vec2", { x = "f32", y = "f32" })
wd.register("Offset", "Vec2")
wd.register("Position", "Vec2", { offset = "Offset" })
wd.register("Velocity", "Vec2", { write = "owner", precision = 0.5 })
wd.register("Cell", { x = "i16", y = "i16", z = "i16" }, { read = "group" })
wd.register("Health", { value = "i32" }, { default = { value = 100 } })
wd.register("Gold", "u32", { read = "owner" })
wd.register("Mirror", "u32")
wd.register("Team", "u8", { index = { "value" } })
wd.register("Glow", "u8", { read = "server", save = "never", default = 9 })
wd.register("Crown", {}, { unique = true })
wd.register("Poisoned", {})
wd.register("Frozen", {}, { read = "owner" })

if edition == SLOW then
  wd.register("Stock", { count = "u16", label = "string" }, { was = { label = "title" }, drop = { "weight" } })
elseif edition == FAST then
  wd.register("Stock", { count = "u16", title = "string", weight = "f64" },
    { was = { title = "label" }, default = { weight = 2 }, read = "all" })
  wd.migration("weigh", function(world)
    world:each({ all = { "Stock" } }, function(_, _, stock) stock.weight = stock.count end)
  end)
elseif edition == LOSSY then
  wd.register("Stock", { count = "u8" })
elseif edition == BROKEN then
  wd.register("Stray", "u8")
  error("this edition does not load")
end

wd.prefab("Torch", { components = { Position = {}, Offset = { x = 1 } } })
wd.prefab("Scout", { components = { Position = {}, Health = { value = 5 } }, children = { torch = "Torch" } })

local speed = edition == FAST and 2 or 1

local function moved(from, velocity)
  local to = from + velocity * speed
  return math.abs(to) > 24 and 0 or to
end

wd.system("move", {
  query = { all = { "Position", "Velocity" }, none = { "Frozen" } },
  reads = { "Velocity" },
  each = function(_, _, position, velocity)
    position.x, position.y = moved(position.x, velocity.x), moved(position.y, velocity.y)
  end,
})

wd.system("reap", {
  query = { all = { "Health" }, where = { { "Health.value", "<=", 0 } } },
  each = function(world, entity) world:destroy(entity) end,
})

wd.system("poison", {
  after = { "reap" },
  query = { all = { "Health", "Poisoned" } },
  each = function(world, entity, health)
    health.value = health.value - 1
    if health.value % 4 == 0 then
      world:remove(entity, { "Poisoned" })
    end
    assert(not world:has(entity, { "Crown" }), "the crowned cannot be poisoned")
  end,
})

wd.system("thaw", {
  every = 8,
  run = function(world)
    local thawed = world:remove({ all = { "Frozen" } }, { "Frozen" })
    world:emit("thawed", thawed)
    assert(thawed % 2 == 0, "they thaw only in pairs")
  end,
})

local function reflect(world, entity)
  local values = world:has(entity, wd.list()) and world:get(entity, { "Gold" })
  if values and values.Gold then
    world:set(entity, { Mirror = values.Gold })
  elseif values then
    world:remove(entity, { "Mirror" })
  end
end

wd.watch("reflect", { query = { all = { "Gold" } }, added = reflect, modified = reflect, removed = reflect })

wd.system("catch_up", {
  load = function(world)
    for _, row in ipairs(world:query({ any = { "Gold", "Mirror" } }, { select = { "Gold" } }).rows) do
      reflect(world, row[1])
    end
  end,
})

wd.on_parent("Team", function(_, _, team, parents_team) team.value = parents_team.value end)

wd.on_join(function(world, identity) world:emit("joined", identity) end)
wd.on_leave(function(world, identity) world:set_groups(identity, wd.list()) end)

wd.on_message("Heal", function(world, entity, payload)
  local health = world:ref(entity, "Health")
  if health then
    health.value = (health.value * 3 + payload.amount) % 100
  end
  world:emit("healed", entity)
  assert(payload.amount ~= 7, "seven is unlucky")
end)

wd.on_message("Echo", function(world, entity, payload) world:send(entity, "Heal", payload) end)

wd.machine("Blink", {
  start = "Dark",
  states = {
    Dark = function(_, self)
      self.vars.blinks = (self.vars.blinks or 0) + 1
      return "Lit", { message = "Poke", seconds = 0.25 }
    end,
    Lit = function(world, self)
      world:set(self.entity, { Glow = self.message and self.message.amount or 0 })
      assert(not world:has(self.entity, { "Poisoned" }), "the poisoned cannot glow")
      if (self.vars.blinks or 0) < 3 then
        return "Dark", { ticks = 2 }
      end
    end,
  },
})

wd.machine("Fuse", {
  start = "Burn",
  states = {
    Burn = function(world, self)
      self:wait { ticks = 5 }
      world:destroy(self.entity)
    end,
  },
})

wd.command("pay", {
  args = { from = "entity", to = "entity", amount = "u8" },
  roles = { "player", "service" },
  run = function(world, args)
    local function purse(entity)
      return entity and world:ref(entity, "Gold") or world:reject("no purse")
    end
    local from = purse(args.from)
    if from.value < args.amount then
      world:reject("too poor", { has = from.value })
    end
    from.value = from.value - args.amount
    world:emit("paid", args.amount, { to = world.caller })
    local to = purse(args.to)
    to.value = to.value + args.amount
    return to.value
  end,
})

wd.command("spawn", {
  args = { x = "f32", y = "f32", fails = "bool" },
  defaults = { fails = false },
  run = function(world, args)
    local scout = world:create({ Position = { x = args.x, y = args.y }, Velocity = {}, Gold = 20 },
      { prefab = "Scout", owner = world.caller })
    world:send(scout, "Heal", { amount = 1 }, { seconds = 0.25 })
    world:emit("spawned", scout, { group = "reds" })
    assert(not args.fails, "as asked")
    return { scout, world:family(scout).children[1][1] }
  end,
})

-- Changes of structure in a loop, which apply at once.
wd.command("crown", {
  args = { team = "u8" },
  roles = { "service" },
  run = function(world, args)
    local reached = 0
    world:each({ all = { "Team" }, where = { { "Team", "=", args.team } } }, function(_, entity, team)
      team.value = (args.team + 1) % 256
      world:remove(entity, { "Cell" })
      world:set(entity, { Cell = { z = 1 }, Crown = true })
      reached = reached + 1
    end)
    return reached
  end,
})

wd.command("look", {
  args = { who = "string", sight = "any" },
  run = function(world, args) world:set_sight(args.who, args.sight) end,
})

wd.command("enrol", {
  args = { who = "string", groups = "string[]" },
  roles = { "player", "service" },
  run = function(world, args) world:set_groups(args.who, args.groups) end,
})
