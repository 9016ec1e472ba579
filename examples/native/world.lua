-- Lua and C in one graph: burn (Lua), then cool (C), then go_out (Lua).
local wd = require "worldd"

wd.settings { tick_rate = 10 }
wd.native "heat.so"
wd.register("Burning", { degrees_a_second = "f32" })

wd.system("burn", {
  query = { all = { "Heat", "Burning" } },
  each = function(world, entity, heat, burning)
    heat.degrees = heat.degrees + burning.degrees_a_second * world.dt
  end,
})

wd.system("go_out", {
  after = { "cool" },
  query = { all = { "Heat", "Burning" } },
  each = function(world, entity, heat)
    if heat.degrees < 100 then
      world:remove(entity, { "Burning" })
    end
  end,
})
