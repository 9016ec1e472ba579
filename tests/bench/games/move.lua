local wd = require "worldd"

-- A power of two, so that no position is rounded.
wd.settings { tick_rate = 32 }
wd.define_type("Vec2", { x = "f32", y = "f32" })
wd.register("Position", "Vec2", { save = "snapshot" })
wd.register("Velocity", "Vec2")

wd.system("move", {
  query = { all = { "Position", "Velocity" } },
  reads = { "Velocity" },
  each = function(world, _, position, velocity)
    position.x = position.x + velocity.x * world.dt
    position.y = position.y + velocity.y * world.dt
  end,
})
