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
wd.define_type("Slot", { item = "string", n = "u8" })
wd.register("Bag", { slots = "Slot[]", friends = "entity[]" })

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
  assert(payload.amount ~= 7 or world:has(entity, { "Team" }), "seven is unlucky for a loner")
end)

wd.on_message("Echo", function(world, entity, payload) world:send(entity, "Heal", payload) end)

-- Its period is two and a half ticks.
wd.on_message("Ring", function(world, entity, payload)
  world:emit("rang", entity)
  if payload.amount > 0 then
    world:send(entity, "Ring", { amount = payload.amount - 1 }, { seconds = 2.5 / 16, timer = "tock" })
  end
end)

wd.on_message("Interact", function(world, entity, payload) world:emit("touched", { entity, payload.interactor }) end)

wd.interaction("Shrine", { amount = "u8" }, function(world, config, interactor, shrine)
  world:set(interactor, { Health = { value = config.amount + 10 } })
  world:emit("blessed", shrine or 0)
  assert(config.amount ~= 5, "five is too much to ask")
end)

local function callbacks(visitor, ...)
  for _, name in ipairs { ... } do
    visitor[name] = function(_, component, args) return { name, component.name, component.route, args } end
  end
  return visitor
end

wd.visitor("nearest", callbacks({}, "struct", "class", "new"))
wd.visitor("exact", callbacks({ hooks = true }, "unmanaged", "class_new", "unconstrained"))

wd.interface("Markable", { "mark" })
wd.bind("Health", "Markable", { mark = function(health, amount) health.value = amount end })
wd.bind("Vec2", "Markable", { mark = function(vector, amount) vector.x = amount end })

wd.visitor("mark", {
  interface = "Markable",
  unconstrained = function(_, component, amount)
    return function(_, value)
      component.methods.mark(value, amount)
      assert(amount ~= 5, "five leaves no mark")
    end
  end,
})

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

-- It pays once, and knows what it paid, whatever happens while it waits.
wd.machine("Wage", {
  start = "Work",
  states = {
    Work = function(world, self)
      local stock = world:get(self.entity, { "Stock" }).Stock
      local paid = (stock and stock.count or 0) % 1000 + 100
      world:set(self.entity, { Stock = { count = paid } })
      self:wait { ticks = 40 }
      world:set(self.entity, { Stock = { count = paid + 1 } })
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

-- Each turn reads what earlier turns wrote, and changes who matches. It gives the order of turns.
wd.command("brawl", {
  args = { boss = "entity", winner = "entity" },
  run = function(world, args)
    local fighters = { all = { "Team" }, where = { { "Team", "<", 3 } } }
    local turns, kills = wd.list(), 0
    world:each(fighters, function(_, entity, team)
      local rivals = (team.value + 1) % 3
      turns[#turns + 1] = entity
      if world:has(args.boss, { "Health" }) then
        kills = kills + world:destroy(args.boss)
      end
      world:set({ where = { { "Team", "=", rivals } } }, { Team = 4 })
      world:set({ where = { { "Team", "=", 3 } } }, { Team = 0 })
      if world:has(args.winner, wd.list()) then
        world:add(args.winner, { "Frozen", "Gold" })
        world:set(args.winner, { Gold = world:get(args.winner, { "Gold" }).Gold % 1000 + 10 })
      end
    end)
    return { turns = turns, kills = kills, left = world:count(fighters) }
  end,
})

-- Writes deep inside a ref, and then stores a copy, which must change nothing.
wd.command("stash", {
  args = { who = "entity", slot = "u8", n = "u8" },
  defaults = { n = 200 },
  run = function(world, args)
    local bag = world:ref(args.who, "Bag") or world:reject("no bag")
    local slots = bag.slots
    if args.slot > #slots then
      table.insert(slots, 1, { item = "new", n = args.n })
    elseif args.n == 0 then
      table.remove(slots, args.slot)
    else
      local slot = slots[args.slot]
      slots[1], slots[args.slot] = slots[args.slot], slots[1]
      slots[1].n = slot.n + args.n
    end
    world:set(args.who, world:get(args.who, { "Bag" }))
    return { #bag.slots, #bag.friends }
  end,
})

local confidants = { ann = "bob", bob = "ann", root = "cy" }

wd.command("whisper", {
  args = { text = "string" },
  run = function(world, args) world:emit("whispered", args.text, { to = confidants[world.caller] }) end,
})

wd.command("census", {
  args = { writes = "bool" },
  defaults = { writes = false },
  read_only = true,
  run = function(world, args)
    if args.writes then
      world:create({})
    end
    return world:count { all = { "Gold" } }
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
