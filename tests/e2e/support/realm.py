"""A game whose commands let a test do what only games can, and ways to call them."""

REALM = """
    local wd = require "worldd"
    wd.settings { tick_rate = 10, leave_after_seconds = 1 }
    wd.register("Position", { x = "f32", y = "f32" })
    wd.register("Health", { value = "i32" })
    wd.register("Name", "string", { write = "owner" })
    wd.register("Purse", { coins = "u64" }, { read = "owner", index = { "coins" } })
    wd.register("Plan", "string", { read = "group" })
    wd.register("Secret", "string", { read = "server" })
    wd.register("Trap", { x = "f32", y = "f32" }, { read = "owner" })
    wd.register("Spy", {}, { read = "owner" })
    wd.register("Beacon", {})
    wd.register("Target", "entity")

    local function admin_command(name, run)
      wd.command(name, {
        args = { a = "any", b = "any", c = "any" },
        roles = { "service" },
        run = function(world, args) return run(world, args.a, args.b, args.c) end,
      })
    end
    admin_command("sight", function(w, who, query) w:set_sight(who, query) end)
    admin_command("groups", function(w, who, names) w:set_groups(who, names) end)
    admin_command("forget", function(w, who) w:forget_player(who) end)
    admin_command("emit", function(w, ...) w:emit(...) end)

    wd.command("whoami", {
      roles = { "player", "service" },
      run = function(world) return { caller = world.caller, seq = world.seq } end,
    })
    wd.command("refuse", { run = function(world) world:reject("no") end })
    wd.command("hit", {
      args = { target = "entity", others = "entity[]" },
      defaults = { others = {} },
      run = function(world, args)
        local health = args.target and world:ref(args.target, "Health")
        if health then health.value = health.value - 1 end
      end,
    })
"""


def set_sight(admin, identity, query):
    admin.call("sight", {"a": identity, "b": query})


def set_groups(admin, identity, names):
    admin.call("groups", {"a": identity, "b": names})


def emit(admin, name, payload=None, **audience):
    admin.call("emit", {"a": name, "b": payload, "c": audience or None})
