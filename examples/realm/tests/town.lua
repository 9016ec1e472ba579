-- Run with: worldd --game examples/realm --test
local test = require "worldd.test"

test("a deal moves goods one way and gold the other, or nothing at all", function(world)
  local alice = world:connect("alice")
  test.equal(alice:call("buy", { good = "iron", count = 10 }), { gold = 50, iron = 10, wool = 0 })
  local refusal = test.fails("rejected", function()
    alice:call("buy", { good = "wool", count = 7 })
  end)
  test.equal(refusal.data, { has = 50, needs = 56 })
  test.equal(alice:call("sell", { good = "iron", count = 4 }), { gold = 70, iron = 6, wool = 0 })
end)

test("a guild keeps its latest notes", function(world)
  local alice = world:connect("alice")
  alice:call("found_guild", { name = "weavers" })
  for number = 1, 51 do
    alice:call("write_note", { text = tostring(number) })
    world:step(10)
  end
  test.equal(alice:count { all = { "Note" } }, 50)
  test.equal(alice:count { where = { { "Note.text", "=", "1" } } }, 0)
end)
