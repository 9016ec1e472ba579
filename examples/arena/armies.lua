-- Who is on the field.
local field = require "field"

local armies = {}

-- A list and not a map, so that ids and random numbers are handed out in a known order.
local ROSTER = {
  { "Raider", 12 }, { "Slinger", 6 },
  { "Miner", 6 }, { "Guard", 6 },
  { "Archer", 8 }, { "Mage", 5 },
  { "Knight", 7 }, { "Hunter", 5 },
  { "Colossus", 5 },
}

--- Makes one fighter, in its team's camp.
---@param world worldd.World
---@param prefab string
---@return worldd.Entity
function armies.recruit(world, prefab)
  local fighter = world:create({}, { prefab = prefab })
  local spot = field.spawn_point(world, world:ref(fighter, "Fighter").team)
  world:set(fighter, { Position = spot, Destination = spot })
  return fighter
end

---@param world worldd.World
function armies.muster(world)
  for _, entry in ipairs(ROSTER) do
    for _ = 1, entry[2] do
      armies.recruit(world, entry[1])
    end
  end
end

return armies
