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

--- As a target, this query stands for the player's avatar.
---@param identity string
---@return table
local function avatar_of(identity)
  return { all = { "Player" }, where = { { "@owner", "=", identity } } }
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
  world:destroy(avatar_of(identity))
end)

-- A player says only which way to go. How fast is up to the game.
wd.command("walk", {
  args = { x = "f32", y = "f32" },
  run = function(world, args)
    local pace = SPEED / math.max(math.sqrt(args.x ^ 2 + args.y ^ 2), 1)
    local identity = world.caller or world:reject("only a player can walk")
    world:set(avatar_of(identity), { Velocity = { x = args.x * pace, y = args.y * pace } })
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
    local near = { component = "Position", of = coin, radius = REACH }
    local finder = world:query({ all = { "Player" }, near = near }, { order = "@distance", limit = 1 }).rows[1]
    if finder then
      local player = world:ref(finder[1], "Player")
      player.score = player.score + 1
      world:destroy(coin)
      drop_coin(world)
    end
  end,
})
