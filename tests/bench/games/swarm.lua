local wd = require "worldd"

wd.settings { tick_rate = 32 }
wd.native "swarm.so"
wd.register("Position", "Vec2", { save = "snapshot" })
wd.register("Velocity", "Vec2")
