-- Movers with values of their own. The benchmarks switch these systems on and off.
local wd = require "worldd"

-- A power of two, so that no position is rounded.
wd.settings { tick_rate = 32 }
wd.define_type("Vec2", { x = "f32", y = "f32" })
wd.register("Position", "Vec2", { save = "snapshot" })
wd.register("Velocity", "Vec2")

-- crowd.py has the same formulas.
wd.system("place", {
  query = { all = { "Position" } },
  each = function(_, entity, position)
    position.x, position.y = entity % 1000 + 0.25, entity % 997 + 0.5
  end,
})

wd.system("aim", {
  query = { all = { "Velocity" } },
  each = function(_, entity, velocity)
    velocity.x, velocity.y = entity % 7 + 0.5, entity % 5 - 4.5
  end,
})

wd.system("move", {
  query = { all = { "Position", "Velocity" } },
  reads = { "Velocity" },
  each = function(world, _, position, velocity)
    position.x = position.x + velocity.x * world.dt
    position.y = position.y + velocity.y * world.dt
  end,
})
