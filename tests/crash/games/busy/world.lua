-- A little of everything that a game does, with a population that stays the same size.
local wd = require "worldd"

local SIDE = 1000

wd.settings { tick_rate = 20, leave_after_seconds = 1 }
wd.define_type("Vec2", { x = "f32", y = "f32" })
wd.register("Offset", "Vec2")
wd.register("Position", "Vec2", { offset = "Offset" })
wd.register("Velocity", "Vec2")
wd.register("Name", "string", { index = { "value" } })
wd.register("Diary", "any")
wd.register("Mortal", {})
wd.register("Tally", { sent = "u32", received = "u32" }, { unique = true })

wd.prefab("Torch", { components = { Position = {}, Offset = { x = 1 } } })
wd.prefab("Walker", { components = { Position = {}, Velocity = {} }, children = { torch = "Torch" } })

local function walker(world, owner)
  return world:create({
    Position = { x = world:random() * SIDE, y = world:random() * SIDE },
    Velocity = { x = world:random() * 40 - 20, y = world:random() * 40 - 20 },
  }, { prefab = "Walker", owner = owner })
end

local function tally(world)
  return world:ref(world:query({ all = { "Tally" } }).rows[1][1], "Tally")
end

wd.on_create(function(world)
  world:create({ Tally = {} })
  for _ = 1, world.name == "main" and 2000 or 100 do
    walker(world)
  end
end)

wd.system("move", {
  query = wd.query():all("Position", "Velocity"),
  reads = { "Velocity" },
  each = function(world, _, position, velocity)
    position.x = (position.x + velocity.x * world.dt) % SIDE
    position.y = (position.y + velocity.y * world.dt) % SIDE
  end,
})

wd.machine("Life", {
  start = "Young",
  states = {
    Young = function(world, self)
      self:wait { seconds = world:random() }
      return "Old", { message = "Never", seconds = 0.5 }
    end,
    Old = function(world, self)
      world:emit("aged", self.entity, { entity = self.entity })
      self:wait { message = "Never" }
    end,
  },
})

wd.system("breed", {
  run = function(world)
    for i = 1, 3 do
      local born = walker(world)
      world:set(born, {
        Mortal = true,
        Name = "born " .. world.tick .. "." .. i,
        Diary = { string.rep("x", math.floor(world:random() * 300)) },
        ["@machine"] = { name = "Life" },
      })
      world:send(born, "Die", nil, { seconds = 3 * world:random() })
      world:send(born, "Die", nil, { seconds = 86400, timer = "at the latest" })
    end
  end,
})

wd.on_message("Die", function(world, entity)
  world:destroy(entity)
end)

wd.watch("mourn", {
  query = wd.query():all("Mortal"),
  removed = function(world, entity)
    world:emit("died", entity, { group = "mourners" })
  end,
})

wd.on_join(function(world, identity)
  local avatar = walker(world, identity)
  world:set_sight(identity, { near = { component = "Position", of = avatar, radius = 100 } })
  world:set_groups(identity, { "mourners", identity })
end)

wd.on_leave(function(world, identity)
  world:destroy { where = { { "@owner", "=", identity } } }
  world:forget_player(identity)
end)

wd.command("write", {
  args = { to = "string" },
  rate = 100,
  run = function(world, args)
    local counts = tally(world)
    counts.sent = counts.sent + 1
    world:post(args.to, "letter")
    return counts.sent
  end,
})

local function receive(world)
  local counts = tally(world)
  counts.received = counts.received + 1
end

wd.command("letter", { roles = { "world" }, run = receive })
wd.on_returned(receive)
