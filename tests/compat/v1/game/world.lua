-- The game of the fixtures beside it. Like them, it never changes.
local wd = require "worldd"

wd.settings { tick_rate = 10, leave_after_seconds = 1 }

wd.define_type("Vec2", { x = "f32", y = "f32" })
wd.register("Offset", "Vec2")
wd.register("Position", "Vec2", { offset = "Offset", precision = 0.25 })
wd.register("Velocity", "Vec2", { write = "owner" })
wd.register("Purse", { coins = "u64" }, { default = { coins = 5 }, read = "owner", index = { "coins" } })
wd.register("Plan", "string", { read = "group" })
wd.register("Note", "string", { schema_id = 7 })
wd.register("Scratch", "u8", { save = "never" })
wd.register("Crown", {}, { unique = true })

wd.prefab("Torch", { components = { Position = {}, Offset = { x = 1 } } })
wd.prefab("Scout", { components = { Position = {}, Purse = {} }, children = { torch = "Torch" } })

wd.migration("nothing", function(world) world:create { Note = "migrated again" } end)

wd.system("move", {
  query = { all = { "Position", "Velocity" } },
  each = function(world, _, position, velocity) position.x = position.x + velocity.x * world.dt end,
})
wd.system("off", { run = function() end })

wd.on_join(function(world, identity)
  world:set_sight(identity, { near = { component = "Position", at = { 0, 0 }, radius = 100 } })
  world:set_groups(identity, { "reds" })
end)
wd.on_leave(function(world, identity) world:create { Note = identity .. " left" } end)
wd.on_message("Ring", function(world, _, text) world:create { Note = text } end)

wd.command("note", {
  args = { text = "string" },
  roles = { "player", "world" },
  run = function(world, args)
    world:emit("noted", args.text)
    return world:create { Note = args.text }
  end,
})
wd.command("post", { run = function(world) world:post("other", "note", { text = "by mail" }) end })
wd.command("roll", { run = function(world) return world:random() end })

wd.machine("Door", {
  start = "Shut",
  states = {
    Shut = function() return "Open", { message = "Knock" } end,
    Open = function(_, self)
      self.vars.opened = self.vars.opened + 1
      return "Shut", { ticks = 5 }
    end,
  },
})
