-- Two teams fight for ever. node/colyseus_brawl.js has the same rules.
local wd = require "worldd"

local field = wd.json.decode(wd.read("options.json"))
local SIDE, SIGHT = field.side, field.radius
local STEP, REACH, DAMAGE, HEALTH = 0.5, 2, 25, 100
local SECONDS_BETWEEN_BLOWS, SECONDS_DEAD = 0.48, 1

wd.settings { tick_rate = 20 }
wd.register("Position", { x = "f32", y = "f32" })
wd.register("Team", "u8")
wd.register("Health", "u8")
wd.register("Target", { entity = "entity" }, { read = "server" })
wd.register("Fighter", { ready_at = "f64", hits = "u32", respawns = "u32", pace = "f32" }, { read = "server" })
wd.register("Pilot", { dx = "f32", dy = "f32", inputs = "u32" }, { read = "server" })
wd.register("Dead", {})
wd.prefab("Unit", { components = { Health = HEALTH, Target = {}, Fighter = { pace = STEP } } })

local function anywhere(world)
  return { x = world:random() * SIDE, y = world:random() * SIDE }
end

wd.on_create(function(world)
  for number = 1, field.entities do
    world:create({ Position = anywhere(world), Team = number % 2 }, { prefab = "Unit" })
  end
end)

-- A player's unit hits like any other, but goes only where it is steered.
wd.on_join(function(world, identity)
  local unit = world:create(
    { Position = anywhere(world), Team = math.random(0, 1), Fighter = { pace = 0 }, Pilot = {} },
    { prefab = "Unit", owner = identity }
  )
  world:set_sight(identity, { near = { component = "Position", of = unit, radius = SIGHT } })
end)

wd.command("steer", {
  args = { dx = "i8", dy = "i8" },
  run = function(world, args)
    local pilot = world:ref(world:owned(world.caller, "Pilot"), "Pilot")
    local scale = STEP / math.max(math.sqrt(args.dx ^ 2 + args.dy ^ 2), 1)
    pilot.dx, pilot.dy, pilot.inputs = args.dx * scale, args.dy * scale, pilot.inputs + 1
  end,
})

wd.system("walk", {
  query = { all = { "Position", "Pilot" }, none = { "Dead" } },
  reads = { "Pilot" },
  each = function(_, _, position, pilot)
    position.x = math.min(math.max(position.x + pilot.dx, 0), SIDE)
    position.y = math.min(math.max(position.y + pilot.dy, 0), SIDE)
  end,
})

local function hit(world, fighter, enemy)
  local health = world:ref(enemy, "Health")
  if health.value > 0 then
    fighter.ready_at, fighter.hits = world.time + SECONDS_BETWEEN_BLOWS, fighter.hits + 1
    health.value = health.value - DAMAGE
    if health.value == 0 then
      world:add(enemy, { "Dead" })
      world:send(enemy, "Respawn", nil, { seconds = SECONDS_DEAD })
    end
  end
end

wd.system("fight", {
  query = { all = { "Position", "Fighter", "Target" }, none = { "Dead" } },
  reads = { "Target" },
  each = function(world, _, position, fighter, target)
    local enemy = target.entity
    if not enemy then
      return
    end
    local there = world:ref(enemy, "Position")
    local dx, dy = there.x - position.x, there.y - position.y
    local distance = math.sqrt(dx * dx + dy * dy)
    if distance > REACH then
      position.x = position.x + dx / distance * fighter.pace
      position.y = position.y + dy / distance * fighter.pace
    elseif world.time >= fighter.ready_at then
      hit(world, fighter, enemy)
    end
  end,
})

wd.system("aim", {
  query = { all = { "Target", "Team" }, none = { "Dead" } },
  reads = { "Team" },
  each = function(world, unit, target, team)
    target.entity = world:nearest {
      none = { "Dead" },
      where = { { "Team", "!=", team.value } },
      near = { component = "Position", of = unit, radius = SIGHT },
    }
  end,
})

wd.on_message("Respawn", function(world, unit)
  local fighter = world:ref(unit, "Fighter")
  fighter.respawns = fighter.respawns + 1
  world:set(unit, { Position = anywhere(world), Health = HEALTH })
  world:ref(unit, "Target").entity = nil
  world:remove(unit, { "Dead" })
end)
