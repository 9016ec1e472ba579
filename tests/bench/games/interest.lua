local wd = require "worldd"

local SIDE = 1000

wd.settings { tick_rate = 20 }
wd.define_type("Vec2", { x = "f32", y = "f32" })
wd.register("Position", "Vec2", { precision = wd.json.decode(wd.read("options.json")).precision })
wd.register("Step", "Vec2", { read = "server" })

wd.system("move", {
  query = { all = { "Position", "Step" } },
  each = function(_, _, position, step)
    local x, y = position.x + step.x, position.y + step.y
    position.x, position.y = x, y
    if x < 0 or x > SIDE then step.x = -step.x end
    if y < 0 or y > SIDE then step.y = -step.y end
  end,
})
