-- The players' side of the arena: each has an avatar, sees what is near it, and has a row on the leaderboard.
local wd = require "worldd"
local field = require "field"

require "actions"
require "chat"

local SIGHT = 30 -- public/rules.js draws the fog at this distance
local NAMES = { "Ash", "Briar", "Cinder", "Fern", "Flint", "Hazel", "Juniper", "Onyx", "Rowan", "Sage", "Wren" }

-- An avatar is hidden from those far away, so its score is copied to an entity that all can see.
wd.register("Standing", { name = "string", kills = "u32", falls = "u32" })

wd.on_join(function(world, identity)
  local avatar = world:create({}, { prefab = "Hero", owner = identity })
  world:set(avatar, {
    Player = { name = ("%s %d"):format(NAMES[avatar % #NAMES + 1], avatar % 100) },
    Fighter = { team = "Player " .. avatar },
    Position = field.scatter(world, field.CENTRE, 8),
  })
  world:create({ Standing = {} }, { parent = avatar, name = "standing", owner = identity })
  world:set_sight(identity, {
    { near = { component = "Position", of = avatar, radius = SIGHT } },
    { any = { "Standing", "Shopkeeper", "Chest" } },
  })
end)

wd.on_leave(function(world, identity)
  world:destroy { where = { { "@owner", "=", identity } } }
  world:forget_player(identity)
end)

local function post_score(world, avatar)
  local name, score = world:ref(avatar, "Player").name, world:ref(avatar, "Score")
  for _, child in ipairs(world:family(avatar).children) do
    if child[2] == "standing" then
      world:set(child[1], { Standing = { name = name, kills = score.kills, falls = score.falls } })
    end
  end
end

wd.watch("post_scores", {
  after = { "attack" },
  query = { all = { "Player", "Score" } },
  added = post_score,
  modified = post_score,
})
