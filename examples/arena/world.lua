-- The arena: five peoples fight over one field for ever, and players join in from a browser.
local wd = require "worldd"

wd.settings { tick_rate = 20 }

require "components"
require "prefabs"
require "bots"
require "movement"
require "recovery"

local armies, chest, shop = require "armies", require "chest", require "shop"

wd.on_create(function(world)
  armies.muster(world)
  chest.place(world)
  shop.place(world)
end)

require "players"
