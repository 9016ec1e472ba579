-- What the arena's entities are made of.
local wd = require "worldd"

wd.define_type("Vec2", { x = "f32", y = "f32" })
wd.register("Offset", "Vec2")
-- A child that has an Offset is kept at that distance from its parent.
wd.register("Position", "Vec2", { offset = "Offset", precision = 0.01 })
wd.register("Velocity", "Vec2", { precision = 0.01 })
wd.register("Acceleration", "Vec2", { read = "server" })
wd.register("Destination", "Vec2", { read = "server" })

-- One type, registered twice: whatever is bound to Vitality works on both.
wd.define_type("Vitality", { value = "i32", max = "i32" })
wd.register("Health", "Vitality", { default = { value = 100, max = 100 } })
wd.register("Shield", "Vitality", { default = { value = 40, max = 40 } })
wd.register("Durability", { value = "i32", max = "i32", hardness = "i32" }, {
  default = { value = 60, max = 60, hardness = 2 },
})
wd.register("Armor", { value = "i32" })
wd.register("Mana", { value = "i32", max = "i32" }, { default = { value = 30, max = 30 } })

wd.register("Weapon", {
  name = "string",
  damages = "string", -- the name of a component
  damage = "i32",
  range = "f32",
  seconds = "f32", -- between blows
  mana = "i32", -- for each blow
}, { default = require("weapons").fists })
wd.register("AttackCooldown", { ready_at = "f64" }) -- in world.time
wd.register("Target", { entity = "entity" })
wd.register("LastBlow", { victim = "entity", tick = "u32", amount = "i32" }) -- for clients to draw

wd.register("Fighter", { kind = "string", team = "string", speed = "f32" }, { default = { speed = 6 } })
wd.register("Score", { kills = "u32", falls = "u32" })
wd.register("Gold", { value = "u32" })
wd.register("Item", { kind = "string" })

for _, tag in ipairs {
  "Goblin", "Dwarf", "Elf", "Human", "Golem",
  "Melee", "Ranged", "Recruitable",
  "Bot", -- picks its own fights
  "Mortal", -- does not come back from defeat: another takes its place
  "KnockedOut", "Defeated",
} do
  wd.register(tag, {})
end
