-- Run with: worldd --game . --test
local test = require "worldd.test"

test("a player who walks to a coin picks it up", function(world)
  world:destroy { all = { "Coin" } }
  local coin = world:create { Coin = true, Position = { x = 13, y = 10 } }
  local alice = world:connect("alice")

  alice:call("walk", { x = 1, y = 0 })
  world:step(7)

  local avatar = world:query({ all = { "Player" } }).rows[1][2]
  test.equal(avatar.Player, { name = "alice", score = 1 })
  test.equal(world:has(coin, { "Coin" }), false)
end)
