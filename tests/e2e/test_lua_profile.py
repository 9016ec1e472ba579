"""The method profile, and its verb."""

from support import fails, wait_until

BUSY = """
    local function spin(steps)
      local sum = 0
      for i = 1, steps do sum = sum + math.sin(i) end -- spins
      return sum
    end
    wd.system("busy", { -- declared
      run = function(world)
        Sum = spin(200000)
        for _ = 1, 20 do
          Count = world:count { where = { { "Health.value", ">", 1 } } } -- counts
        end
      end,
    })
    wd.on_create(function(world) world:create({ "Health" }, { count = 50000 }) end)
"""


def test_the_time_goes_to_the_lines_and_calls_that_take_it(play):
    game = play(BUSY)
    assert game.profile() is None
    game.profile({"seconds": 60})
    game.step(30)
    profile = game.profile()
    assert (profile["running"], profile["ticks"]) == (True, 30)
    top = {(row["line"] + ":", row["call"]) for row in profile["rows"][:2]}
    assert top == {(game.line("spins"), None), (game.line("counts"), "count")}
    assert profile["rows"][0]["within"] + ":" == game.line("declared")
    game.reload()
    assert game.profile() is None


def test_it_ends_by_itself_and_leaves_the_world_object_as_it_was(play):
    game = play(BUSY)
    game.run("Before = world.count")
    game.profile({"seconds": 60})
    assert game.run("return world.count ~= Before and world:count {}") == 50000
    game.profile({"seconds": 0.01})
    wait_until(lambda: not game.profile()["running"])
    game.step()
    assert game.profile()["rows"] == []
    assert game.run("return world.count == Before")


def test_it_is_for_admins_and_needs_a_game(game, client):
    with fails("forbidden"):
        game.daemon.join("vi", "viewer").profile()
    with fails("not_found", "no game"):
        client.profile({"seconds": 1})


def test_worldctl_shows_it(play):
    game = play(BUSY)
    assert "paused" in game.daemon.ctl("profile", "--seconds", "0.1").stderr
    game.resume()
    shown = game.daemon.ctl("profile", "--seconds", "1").stdout
    assert "ms a tick" in shown and game.line("spins")[:-1] in shown
