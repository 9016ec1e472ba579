-- The arena example with many times its armies, on a field that keeps their density.
local wd = require "worldd"
local field = require "field"

local MUSTERS = wd.json.decode(wd.read("options.json")).musters

field.SIZE = field.SIZE * math.sqrt(MUSTERS)
field.CENTRE = { x = field.SIZE / 2, y = field.SIZE / 2 }
-- Thousands do not fit in a camp. Without one, a team appears anywhere and fights at once.
field.CAMPS = {}

require "example"

local armies = require "armies"
local muster = armies.muster

function armies.muster(world)
  for _ = 1, MUSTERS do
    muster(world)
  end
end
