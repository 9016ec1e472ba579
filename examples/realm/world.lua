-- The realm: a small trading game that spans several worlds, which all run this one game.
--
--   main      the town, where players begin, and where the guilds and the lobby are
--   hills     a second zone with other prices, which traders travel to and from
--   match-N   a temporary world for each duel
--
-- A player joins "main" and calls the commands of the files below. After `travel`, or the event
-- "match", they join the world that it names.
local wd = require "worldd"

-- Here an identity is the name that a player goes by, so all may see who owns what.
wd.settings { tick_rate = 10, public_owners = true }

local market, matches, traders = require "market", require "matches", require "traders"
local zones = require "zones"
require "guilds"
require "travel"

wd.on_create(function(world, args)
  if zones.is_zone(world.name) then
    market.open(world)
  else
    matches.begin(world, args.players)
  end
  if world.name == zones.TOWN then
    matches.open_lobby(world)
    world:create_world(zones.HILLS)
  end
end)

wd.on_join(function(world, identity)
  if world.name == zones.TOWN then
    traders.welcome(world, identity)
  end
end)
