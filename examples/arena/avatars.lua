-- The fighter that a player controls.
local wd = require "worldd"
local prefabs = require "prefabs"

local avatars = {}

local HEALING = 6 -- twice a second

wd.register("Player", { name = "string" })
wd.register("Pace", { spent_until = "f64" }, { read = "server" }) -- in world.time

prefabs.fighter("Hero", {
  team = "Player", health = 400, armor = 4, speed = 13,
  weapon = { name = "Blade", damages = "Health", damage = 30, range = 5, seconds = 0.4, mana = 0 },
  with = { Player = {}, Pace = {}, Gold = {} },
})

wd.system("heal_players", {
  after = { "fall" },
  every = 10,
  query = { all = { "Health", "Player" }, none = { "KnockedOut", "Defeated" } },
  reads = { "Player" },
  each = function(world, entity, health)
    health.value = math.min(health.value + HEALING, health.max)
  end,
})

--- The avatar of whoever called this command, which is refused if they have none.
---@param world worldd.World
---@return worldd.Entity
function avatars.of_caller(world)
  return world.caller and world:owned(world.caller, "Player") or world:reject("only a player has an avatar")
end

return avatars
