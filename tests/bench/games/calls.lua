-- Units that each make one kind of call to the world, in a system of that name.
local wd = require "worldd"

local options = wd.json.decode(wd.read "options.json")

wd.define_type("Vec2", { x = "f32", y = "f32" })
wd.define_type("Slot", { item = "u16", n = "u16" })
wd.register("Position", "Vec2")
wd.register("Unit", { team = "u8", friend = "entity" })
wd.register("Health", { value = "i32" })
wd.register("Burning", { ticks = "u8" })
wd.register("Chest", { list = "Slot[]" })
wd.register("Rack", { array = "Slot[200]" })

local owners, total = {}, 0
for i = 1, options.owners do
  owners[i] = "player" .. i
end

wd.on_create(function(world)
  local count, slots = #options.points, {}
  for i = 1, 200 do
    slots[i] = { item = i }
  end
  for i, point in ipairs(options.points) do
    local unit = world:create({
      Position = { x = point[1], y = point[2] },
      Unit = { team = i % 2, friend = i * 7919 % count + 1 },
      Health = { value = 1 },
    }, { owner = owners[i % #owners + 1] })
    assert(unit == i)
  end
  for _ = 1, options.chests do
    world:create { Chest = { list = slots }, Rack = { array = slots } }
  end
end)

wd.command("total", { run = function() return total end })
wd.on_message("Ping", function(_, _, payload) total = total + payload.amount end)

local function for_units(name, system)
  if name == options.call then
    system.query = { all = { "Unit", "Position" } }
    wd.system(name, system)
  end
end

for_units("ref", {
  each = function(world, _, unit)
    local health = world:ref(unit.friend, "Health")
    health.value = health.value + 1
  end,
})

for_units("get", {
  each = function(world, _, unit) total = total + world:get(unit.friend, { "Health" }).Health.value end,
})

for_units("set", {
  each = function(world, _, unit) world:set(unit.friend, { Health = { value = world.tick } }) end,
})

for_units("count", {
  each = function(world, _, _, position)
    total = total + world:count { near = { component = "Position", at = { position.x, position.y }, radius = 20 } }
  end,
})

for_units("query", {
  each = function(world, entity, unit)
    local row = world:query({
      near = { component = "Position", of = entity, radius = 20 },
      where = { { "Unit.team", "!=", unit.team } },
    }, { order = "@distance", limit = 1 }).rows[1]
    total = total + (row and row[1] or 0)
  end,
})

for_units("nearest", {
  each = function(world, entity, unit)
    local enemy = world:nearest {
      near = { component = "Position", of = entity, radius = 20 },
      where = { { "Unit.team", "!=", unit.team } },
    }
    total = total + (enemy or 0)
  end,
})

for_units("each", {
  each = function(world, entity)
    local near = 0
    world:each({
      all = { "Health" },
      near = { component = "Position", of = entity, radius = 20 },
    }, function(_, _, health)
      near = near + health.value
    end)
    total = total + near
  end,
})

for_units("create", {
  each = function(world, _, _, position)
    local spark = world:create { Position = { x = position.x, y = position.y }, Burning = { ticks = 3 } }
    world:destroy(spark)
    total = total + 1
  end,
})

for_units("add", {
  each = function(world, entity)
    world:add(entity, { Burning = { ticks = 3 } })
    world:remove(entity, { "Burning" })
    total = total + 1
  end,
})

for_units("send", {
  each = function(world, _, unit) world:send(unit.friend, "Ping", { amount = unit.team }) end,
})

for_units("owner", {
  each = function(world, entity)
    total = total + world:count { where = { { "@owner", "=", owners[entity % #owners + 1] } } }
  end,
})

for component, field in pairs { Chest = "list", Rack = "array" } do
  local query = { all = { component } }
  if options.call == "read " .. field then
    wd.system(options.call, {
      query = query,
      each = function(world, entity)
        total = total + world:ref(entity, component)[field][entity % 200 + 1].item
      end,
    })
  elseif options.call == "write " .. field then
    wd.system(options.call, {
      query = query,
      each = function(world, entity)
        local slot = world:ref(entity, component)[field][entity % 200 + 1]
        slot.n = slot.n + 1
        total = total + slot.n
      end,
    })
  end
end
