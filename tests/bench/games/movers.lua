local wd = require "worldd"

local field = wd.json.decode(wd.read("options.json"))
local SIDE, STEP = field.side, 0.5

wd.settings { tick_rate = 20 }
wd.define_type("Vec2", { x = "f32", y = "f32" })
wd.register("Position", "Vec2", { precision = field.precision, save = field.save })
wd.register("Step", "Vec2", { read = "server", save = field.save })

wd.on_create(function(world)
  local seed = 1
  local function draw()
    seed = seed * 48271 % 2147483647
    return seed / 2147483647
  end
  world:create({ "Position", "Step" }, { count = field.entities })
  world:each({ all = { "Position", "Step" } }, function(_, _, position, step)
    local heading = draw() * 2 * math.pi
    position.x = draw() * SIDE
    position.y = draw() * SIDE
    step.x, step.y = math.cos(heading) * STEP, math.sin(heading) * STEP
  end)
end)

wd.system("move", {
  query = { all = { "Position", "Step" } },
  each = function(_, _, position, step)
    position.x, position.y = position.x + step.x, position.y + step.y
    if position.x < 0 or position.x > SIDE then step.x = -step.x end
    if position.y < 0 or position.y > SIDE then step.y = -step.y end
  end,
})

if field.commands then
  wd.command("wave", { run = function() end })
  wd.command("think", {
    run = function(world)
      for _ = 1, 6 do
        world:query { all = { "Position" } }
      end
    end,
  })
end
