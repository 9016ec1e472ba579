-- A small world with some of everything. The seeds name its entities by id.
local wd = require "worldd"

local SECRET = "hush-9f3a"

wd.settings { tick_rate = 10, leave_after_seconds = 0.5 }

wd.define_type("Vec2", { x = "f32", y = "f32" })
wd.register("Offset", "Vec2")
wd.register("Position", "Vec2", { offset = "Offset", precision = 0.25 })
wd.register("Velocity", "Vec2", { write = "owner" })
wd.register("Health", { value = "i32" }, { default = { value = 100 } })
wd.register("Name", "string", { index = { "value" } })
wd.register("Bag", { big = "u64", on = "bool", raw = "bytes", path = "Vec2[]", pair = "i8[2]", who = "entity" })
wd.register("Notes", "any", { write = "owner" })
wd.register("Diary", "string", { read = "owner" })
wd.register("Plan", "f64", { read = "group" })
wd.register("Elf", {})
wd.register("King", {}, { unique = true })

wd.prefab("Torch", { components = { Position = {}, Offset = { x = 1 } } })
wd.prefab("Scout", { components = { Position = {}, Health = {} }, children = { torch = "Torch" } })

wd.on_create(function(world)
  world:create({ Velocity = { x = 2 }, Notes = { a = { 1, 2.5 } } }, { prefab = "Scout", owner = "alice" })
  world:create({ Position = { x = 3 }, Name = "Bo", Diary = SECRET, Elf = true }, { owner = "bob" })
  world:create { Position = { x = 900 }, Name = SECRET, King = true, Health = { value = 5 } }
  world:create { Position = { y = 2 }, ["@machine"] = { name = "Door" }, Shrine = { health = 9 } }
  world:create { ["@machine"] = { name = "Fuse", vars = { left = 2 } }, Plan = 0.5, ["@group"] = "reds" }
  world:create { Bag = { big = 7, raw = "ab", path = { { x = 1 } }, pair = { 1, -1 }, who = 1 }, Elf = true }
  world:create({ Position = {}, Offset = { y = 1 }, Name = "Cy" }, { parent = 2, name = "spark" })
  world:create { Name = "Di" }
  world:send(1, "Wake", { health = 1 }, { seconds = 60, timer = "nap" })
  world:send(3, "Wake", { health = 2 }, { seconds = 0.5 })
  world:send(4, "Wake", { health = 3 }, { at = 1800000000 })
end)

wd.on_join(function(world, identity)
  world:set_sight(identity, { { near = { component = "Position", at = { 0, 0 }, radius = 30 } }, { all = { "Plan" } } })
  world:set_groups(identity, { "reds" })
end)

wd.system("move", {
  query = { all = { "Position", "Velocity" } },
  each = function(world, _, position, velocity) position.x = position.x + velocity.x * world.dt end,
})
wd.system("idle", { run = function() end })

wd.command("heal", {
  args = { target = "entity", amount = "u8", notes = "any" },
  defaults = { amount = 0 },
  run = function(world, args)
    world:set(args.target, { Health = { value = args.amount } })
    world:emit("healed", args.notes, { entity = args.target })
    if args.amount > 100 then
      world:reject("too much", args.notes)
    end
    return args.notes
  end,
})

-- Takes a request through Lua's tables and back.
wd.command("relay", {
  args = { method = "string", args = "any" },
  roles = { "service" },
  run = function(world, args) return world[args.method](world, unpack(args.args, 1, 4)) end,
})

wd.command("mail", { run = function(world) world:post("other", "heal", { amount = 1 }) end })

wd.on_message("Wake", function(world, entity, payload) world:set(entity, { Health = { value = payload.health } }) end)

wd.interaction("Shrine", { health = "i32" }, function(world, config, interactor)
  world:send(interactor, "Wake", { health = config.health })
end)

wd.machine("Door", {
  start = "Shut",
  states = {
    Shut = function() return "Open", { message = "Knock", seconds = 5 } end,
    Open = function() return "Shut", { ticks = 3 } end,
  },
})

wd.machine("Fuse", {
  start = "Burn",
  states = {
    Burn = function(world, self)
      self:wait { seconds = 0.6 }
      world:destroy(self.entity)
    end,
  },
})
