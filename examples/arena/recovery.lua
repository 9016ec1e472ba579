-- Falling and coming back: KnockedOut where it fell, then Defeated, then whole again in its camp.
local wd = require "worldd"
local armies = require "armies"
local field = require "field"

local KNOCKED_OUT_SECONDS, DEFEATED_SECONDS = 2, 2

wd.system("fall", {
  after = { "attack" },
  query = { all = { "Health", "Fighter" }, none = { "KnockedOut", "Defeated" } },
  reads = { "Health", "Fighter" },
  each = function(world, entity, health)
    if health.value <= 0 then
      world:set(entity, { KnockedOut = true, Velocity = { x = 0, y = 0 } })
      world:send(entity, "Defeat", nil, { seconds = KNOCKED_OUT_SECONDS, timer = "recovery" })
    end
  end,
})

wd.on_message("Defeat", function(world, entity)
  world:remove(entity, { "KnockedOut" })
  world:add(entity, { "Defeated" })
  world:send(entity, "Return", nil, { seconds = DEFEATED_SECONDS, timer = "recovery" })
end)

wd.on_message("Return", function(world, entity)
  local fighter = world:get(entity, { "Fighter" }).Fighter
  if world:has(entity, { "Mortal" }) then
    world:destroy(entity) -- and with it its children, such as a knight's sword
    armies.recruit(world, fighter.kind)
    return
  end
  for _, component in ipairs { "Health", "Shield", "Durability", "Mana" } do
    local pool = world:ref(entity, component)
    if pool then
      pool.value = pool.max
    end
  end
  world:set(entity, { Position = field.spawn_point(world, fighter.team) })
  world:remove(entity, { "Defeated" })
end)

wd.system("regain_mana", {
  after = { "attack" },
  every = 20,
  query = { all = { "Mana" }, none = { "KnockedOut", "Defeated" } },
  each = function(world, entity, mana)
    mana.value = math.min(mana.value + 4, mana.max)
  end,
})
