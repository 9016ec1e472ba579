-- How a bot fights: it picks a target, closes in, and strikes. With nobody in sight it roams.
local wd = require "worldd"
local combat = require "combat"
local field = require "field"

local SIGHT = 16
local TICKS_BETWEEN_LOOKS = 10
local AGILITY = 5 -- how fast a bot reaches the velocity that it wants, in 1/s
local GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))

local DOWN = { "KnockedOut", "Defeated" }

-- The bots take turns to look round, so that no one tick pays for them all.
wd.system("pick_target", {
  query = wd.query():all("Bot", "Target", "Fighter"):none(DOWN),
  reads = { "Fighter" },
  each = function(world, entity, target)
    if (entity + world.tick) % TICKS_BETWEEN_LOOKS == 0 then
      target.entity = combat.nearest_enemy(world, entity, SIGHT)
    end
  end,
})

--- Where to stand to hit the target. Each bot has a side of its own, so that a crowd forms a ring.
---@param entity worldd.Entity
---@param position Point
---@param enemy Point
---@param range number
---@return number x, number y
local function stance(entity, position, enemy, range)
  local bearing = math.atan2(position.y - enemy.y, position.x - enemy.x) + math.sin(entity * GOLDEN_ANGLE) / 2
  return enemy.x + math.cos(bearing) * range * 0.8, enemy.y + math.sin(bearing) * range * 0.8
end

wd.system("plan", {
  after = { "pick_target" },
  query = wd.query():all("Bot", "Destination", "Position", "Target", "Weapon"):none(DOWN),
  reads = { "Position", "Target", "Weapon" },
  each = function(world, entity, destination, position, target, weapon)
    if combat.is_standing(world, target.entity) then
      local x, y = stance(entity, position, world:ref(target.entity, "Position"), weapon.range)
      destination.x, destination.y = field.clamp(x), field.clamp(y)
    elseif field.distance(position, destination) < 2 then
      local spot = field.scatter(world, field.CENTRE, field.SIZE * 0.45)
      destination.x, destination.y = spot.x, spot.y
    end
  end,
})

wd.system("steer", {
  after = { "plan" },
  query = wd.query():all("Bot", "Acceleration", "Velocity", "Position", "Destination", "Fighter"):none(DOWN),
  reads = { "Velocity", "Position", "Destination", "Fighter" },
  each = function(world, entity, acceleration, velocity, position, destination, fighter)
    -- Full speed from afar, and slower over the last step.
    local pace = fighter.speed / math.max(field.distance(position, destination), 1.5)
    acceleration.x = ((destination.x - position.x) * pace - velocity.x) * AGILITY
    acceleration.y = ((destination.y - position.y) * pace - velocity.y) * AGILITY
  end,
})

wd.system("attack", {
  after = { "pick_target", "move" },
  query = wd.query():all("Bot", "Target", "Weapon", "AttackCooldown"):none(DOWN),
  reads = { "Target", "Weapon", "AttackCooldown" },
  each = function(world, entity, target, weapon, cooldown)
    if target.entity and world.time >= cooldown.ready_at then
      combat.strike(world, entity, target.entity)
    end
  end,
})
