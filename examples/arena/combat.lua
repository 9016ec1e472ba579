-- The rules of a fight, which are the same for bots and players.
local damage = require "damage"
local field = require "field"

local combat = { BOUNTY_GOLD = 10 }

---@param world worldd.World
---@param entity worldd.Entity?
---@param component string
---@return boolean
local function holds(world, entity, component)
  local defence = world:ref(entity, component)
  return defence ~= nil and defence.value > 0
end

--- A fighter has no Health from the blow that fells it until it is back in its camp.
---@param world worldd.World
---@param entity worldd.Entity?
---@return boolean
function combat.is_standing(world, entity)
  return holds(world, entity, "Health") and world:ref(entity, "Position") ~= nil
end

--- The closest standing fighter of another team.
---@param world worldd.World
---@param fighter worldd.Entity
---@param radius number
---@return worldd.Entity?
function combat.nearest_enemy(world, fighter, radius)
  return world:nearest {
    all = { "Health" },
    none = { "KnockedOut", "Defeated" },
    where = { { "Fighter.team", "!=", world:ref(fighter, "Fighter").team } },
    near = { component = "Position", of = fighter, radius = radius },
  }
end

--- A weapon hits the component that it names at full force, and Health if nothing is left of that.
--- Armor softens a blow to Health, and a Shield or Durability that still holds halves it.
---@param world worldd.World
---@param weapon Weapon
---@param victim worldd.Entity
---@return string component, integer amount
local function aim(world, weapon, victim)
  if weapon.damages ~= "Health" and holds(world, victim, weapon.damages) then
    return weapon.damages, weapon.damage
  end
  local armor = world:ref(victim, "Armor")
  local amount = weapon.damage - (armor and armor.value or 0)
  if holds(world, victim, "Shield") or holds(world, victim, "Durability") then
    amount = math.floor(amount / 2)
  end
  return "Health", math.max(amount, 1)
end

---@param world worldd.World
---@param entity worldd.Entity
---@param component string
---@param name string of the field
---@param amount integer
local function credit(world, entity, component, name, amount)
  local account = world:ref(entity, component)
  if account then
    account[name] = account[name] + amount
  end
end

---@param world worldd.World
---@param attacker worldd.Entity
---@return boolean paid
local function pay_for_blow(world, attacker)
  local weapon, mana = world:ref(attacker, "Weapon"), world:ref(attacker, "Mana")
  local cooldown = world:ref(attacker, "AttackCooldown")
  if world.time < cooldown.ready_at or weapon.mana > (mana and mana.value or 0) then
    return false
  end
  cooldown.ready_at = world.time + weapon.seconds
  credit(world, attacker, "Mana", "value", -weapon.mana)
  return true
end

--- Strikes a blow if both stand, the victim is in range, and the attacker is ready and has the mana.
---@param world worldd.World
---@param attacker worldd.Entity
---@param victim worldd.Entity?
---@return boolean struck
function combat.strike(world, attacker, victim)
  if not (victim and combat.is_standing(world, attacker) and combat.is_standing(world, victim)) then
    return false
  end
  local weapon = world:ref(attacker, "Weapon")
  local distance = field.distance(world:ref(attacker, "Position"), world:ref(victim, "Position"))
  if distance > weapon.range or not pay_for_blow(world, attacker) then
    return false
  end
  local component, amount = aim(world, weapon, victim)
  damage[component](world:ref(victim, component), amount)
  world:set(attacker, { LastBlow = { victim = victim, tick = world.tick % 2 ^ 32, amount = amount } })
  if world:ref(victim, "Health").value == 0 then
    credit(world, attacker, "Score", "kills", 1)
    credit(world, attacker, "Gold", "value", combat.BOUNTY_GOLD)
    credit(world, victim, "Score", "falls", 1)
  end
  return true
end

return combat
