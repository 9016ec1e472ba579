-- Travel between the zones. The trader is destroyed here and posted there in one call. Mail is saved
-- with that call's tick and runs exactly once, so no crash can lose a pack or double it.
local wd = require "worldd"
local traders = require "traders"
local zones = require "zones"

wd.command("travel", {
  args = { to = "string" },
  run = function(world, args)
    if args.to == world.name or not zones.is_zone(args.to) then
      world:reject("no road leads there")
    end
    local trader = traders.find(world, world.caller)
    world:post(args.to, "arrive", { identity = world.caller, pack = world:get(trader).Pack })
    world:destroy(trader)
  end,
})

wd.command("arrive", {
  args = { identity = "string", pack = "Goods" },
  roles = { "world" },
  run = function(world, args)
    traders.place(world, args.identity, args.pack)
  end,
})

-- If the other zone has been dropped, the trader comes back with all that they carried.
wd.on_returned(function(world, command, args, error)
  if command == "arrive" then
    traders.place(world, args.identity, args.pack)
    world:emit("turned_back", error.message, { to = args.identity })
  end
end)
