-- Players walk about a field and pick up coins.
local wd = require "worldd"

local SIZE, SPEED, REACH, COINS = 20, 6, 1, 5

wd.settings { tick_rate = 20 }

wd.define_type("Vec2", { x = "f32", y = "f32" })
wd.register("Position", "Vec2")
wd.register("Velocity", "Vec2")
wd.register("Player", { name = "string", score = "u32" })
wd.register("Coin", {})

---@param world worldd.World
local function drop_coin(world)
  world:create { Coin = true, Position = { x = world:random() * SIZE, y = world:random() * SIZE } }
end

---@param world worldd.World
---@return worldd.Entity
local function callers_avatar(world)
  return world.caller and world:owned(world.caller, "Player") or world:reject("only a player has an avatar")
end

wd.on_create(function(world)
  for _ = 1, COINS do
    drop_coin(world)
  end
end)

wd.on_join(function(world, identity)
  local centre = { x = SIZE / 2, y = SIZE / 2 }
  world:create({ Player = { name = identity }, Position = centre, Velocity = {} }, { owner = identity })
end)

wd.on_leave(function(world, identity)
  world:destroy { where = { { "@owner", "=", identity } } }
end)

-- A player says only which way to go. How fast is up to the game.
wd.command("walk", {
  args = { x = "f32", y = "f32" },
  run = function(world, args)
    local pace = SPEED / math.max(math.sqrt(args.x ^ 2 + args.y ^ 2), 1)
    world:set(callers_avatar(world), { Velocity = { x = args.x * pace, y = args.y * pace } })
  end,
})

wd.system("move", {
  query = { all = { "Position", "Velocity" } },
  each = function(world, entity, position, velocity)
    position.x = math.min(math.max(position.x + velocity.x * world.dt, 0), SIZE)
    position.y = math.min(math.max(position.y + velocity.y * world.dt, 0), SIZE)
  end,
})

wd.system("collect", {
  after = { "move" },
  query = { all = { "Coin" } },
  each = function(world, coin)
    local finder = world:nearest { all = { "Player" }, near = { component = "Position", of = coin, radius = REACH } }
    if finder then
      local player = world:ref(finder, "Player")
      player.score = player.score + 1
      world:destroy(coin)
      drop_coin(world)
    end
  end,
})
