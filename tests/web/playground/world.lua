-- A game with every kind of value and rule, for the SDK's tests.
local wd = require "worldd"

wd.settings { tick_rate = 20 }

wd.define_type("Vec2", { x = "f32", y = "f32" })
wd.register("Position", "Vec2", { precision = 0.01 })
wd.register("Path", { points = "Vec2[]", box = "f64[2]" }, { precision = 0.25 })
wd.register("Pose", { Z = "u8", at = "Vec2", angles = "f32[3]", name = "string" }, { precision = 0.25 })
wd.register("Health", { value = "i32" })
wd.register("Name", "string", { write = "owner" })
wd.register("Purse", { coins = "u64", debt = "i64" }, { read = "owner" })
wd.register("Plan", "string", { read = "group" })
wd.register("Secret", "string", { read = "server" })
wd.register("Kit", { on = "bool", blob = "bytes", extra = "any", friend = "entity", exact = "f64", small = "f32" })
wd.register("Beacon", {})

local function for_admins(name, run)
  wd.command(name, {
    args = { who = "string", value = "any" },
    roles = { "service" },
    run = function(world, args) run(world, args.who, args.value) end,
  })
end
for_admins("sight", function(world, ...) world:set_sight(...) end)
for_admins("groups", function(world, ...) world:set_groups(...) end)

wd.on_connect(function(world, identity, join)
  if join.args == "rude" then
    world:reject("mind your manners", { strikes = 1 })
  end
  world:emit("welcome", identity, { to = identity })
end)

wd.command("nothing", { run = function() end })

wd.command("hit", {
  args = { target = "entity" },
  run = function(world, args)
    local health = world:ref(args.target, "Health") or world:reject("that cannot be hit", { target = args.target })
    health.value = health.value - 1
    world:emit("hit", health.value)
    return health.value
  end,
})

wd.command("divide", {
  args = { target = "entity", by = "f64" },
  run = function(world, args)
    local position = world:ref(args.target, "Position")
    position.x, position.y = position.x / args.by, position.y / args.by
  end,
})

-- Clients do not know of the wall.
local WALL = 30

wd.command("walk", {
  args = { target = "entity", dx = "f32" },
  run = function(world, args)
    local position = world:ref(args.target, "Position")
    position.x = math.min(position.x + args.dx, WALL)
  end,
})
