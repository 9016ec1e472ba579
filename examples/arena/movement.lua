-- Acceleration changes Velocity, and Velocity changes Position, within the field.
local wd = require "worldd"
local field = require "field"

wd.system("accelerate", {
  after = { "steer" },
  query = { all = { "Velocity", "Acceleration" }, none = { "KnockedOut", "Defeated" } },
  reads = { "Acceleration" },
  each = function(world, entity, velocity, acceleration)
    velocity.x = velocity.x + acceleration.x * world.dt
    velocity.y = velocity.y + acceleration.y * world.dt
  end,
})

wd.system("move", {
  after = { "accelerate" },
  query = { all = { "Position", "Velocity" }, none = { "KnockedOut", "Defeated" } },
  reads = { "Velocity" },
  each = function(world, entity, position, velocity)
    position.x = field.clamp(position.x + velocity.x * world.dt)
    position.y = field.clamp(position.y + velocity.y * world.dt)
  end,
})
