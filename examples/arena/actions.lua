-- What a player can do on the field. The client asks, and these decide.
local wd = require "worldd"
local avatars = require "avatars"
local combat = require "combat"
local field = require "field"
local shop = require "shop"

-- public/rules.js has the same step and reach, in order to predict.
local STEP_SECONDS = 0.05
local REACH = 6
-- Steps that the network held up may arrive together, this far behind.
local CATCH_UP_SECONDS = 0.3

--- Each step spends simulated time, and none can be borrowed, so sending faster gains nothing.
---@param world worldd.World
---@param avatar worldd.Entity
---@return boolean paid
local function pay_for_step(world, avatar)
  local pace = world:ref(avatar, "Pace")
  local ends = math.max(pace.spent_until, world.time - CATCH_UP_SECONDS) + STEP_SECONDS
  if ends > world.time + 1e-6 then
    return false
  end
  pace.spent_until = ends
  return true
end

wd.command("move", {
  args = { dx = "i8", dy = "i8" }, -- only the direction counts
  run = function(world, args)
    local avatar = avatars.of_caller(world)
    local length = math.sqrt(args.dx ^ 2 + args.dy ^ 2)
    if length > 0 and combat.is_standing(world, avatar) and pay_for_step(world, avatar) then
      local position = world:ref(avatar, "Position")
      local scale = world:ref(avatar, "Fighter").speed * STEP_SECONDS / length
      position.x = field.clamp(position.x + args.dx * scale)
      position.y = field.clamp(position.y + args.dy * scale)
    end
  end,
})

wd.command("attack", {
  rate = 40,
  run = function(world)
    local avatar = avatars.of_caller(world)
    -- In a crowd, finish one fight before starting another.
    return combat.strike(world, avatar, world:ref(avatar, "LastBlow").victim)
      or combat.strike(world, avatar, combat.nearest_enemy(world, avatar, world:ref(avatar, "Weapon").range))
  end,
})

--- The closest entity within reach that has one of the tags.
---@param world worldd.World
---@param avatar worldd.Entity
---@param tags string[]
---@return worldd.Entity?
local function within_reach(world, avatar, tags)
  if combat.is_standing(world, avatar) then
    return world:nearest { any = tags, near = { component = "Position", of = avatar, radius = REACH } }
  end
end

wd.command("use", {
  rate = 10,
  run = function(world)
    local avatar = avatars.of_caller(world)
    local thing = within_reach(world, avatar, { "Shopkeeper", "Chest" }) or world:reject("There is nothing in reach")
    world:interact(avatar, thing)
  end,
})

---@param name string
---@return Ware?
local function find_ware(name)
  for _, ware in ipairs(shop.WARES) do
    if ware.name == name then
      return ware
    end
  end
end

wd.command("buy", {
  args = { ware = "string" },
  rate = 10,
  run = function(world, args)
    local avatar = avatars.of_caller(world)
    local ware = find_ware(args.ware) or world:reject("The shop has no such thing")
    if not within_reach(world, avatar, { "Shopkeeper" }) then
      world:reject("The shop is too far away")
    end
    local gold = world:ref(avatar, "Gold")
    if gold.value < ware.price then
      world:reject(("That costs %d gold"):format(ware.price))
    end
    gold.value = gold.value - ware.price
    world:set(avatar, ware.gives)
  end,
})
