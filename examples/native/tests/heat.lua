local test = require "worldd.test"

test("a fire is heated in Lua and then cooled in C", function(world)
  local fire = world:create { Heat = { degrees = 190 }, Burning = { degrees_a_second = 100 } }
  world:step()
  test.equal(world:get(fire).Heat.degrees, 200 * 0.95, 0.001)
end)

test("a player stokes what has Heat", function(world)
  local alice = world:connect("alice")
  test.equal(alice:call("stoke", { target = world:create { "Heat" }, degrees = 30 }), 30)
  test.fails("rejected", function()
    alice:call("stoke", { target = world:create {}, degrees = 30 })
  end)
end)

test("a quenched fire goes out", function(world)
  local fire = world:create { Heat = { degrees = 500 }, Burning = {} }
  world:visit("quench", { "Heat", "Burning" }, { target = fire, args = 20 })
  world:step()
  test.equal(world:get(fire), { Heat = { degrees = 19, loss = 0.5 } }, 0.001)
end)
