"""Chains of timers and of waits keep time."""

import pytest

CLOCKS = """
    wd.settings { tick_rate = 30 }
    local rings = 0
    wd.command("rings", { run = function() return rings end })
    wd.on_message("Ring", function(world, entity, options)
      rings = rings + 1
      world:send(entity, "Ring", options, options)
    end)
    wd.machine("Clock", {
      start = "Returns",
      states = {
        Returns = function()
          rings = rings + 1
          return "Returns", { seconds = 0.25 }
        end,
        Waits = function(_, self)
          while true do
            rings = rings + 1
            self:wait { message = "Never", seconds = 0.25 }
          end
        end,
      },
    })
"""


@pytest.mark.parametrize(
    "options, rings",
    [
        ({"seconds": 0.25, "timer": "bell"}, 2400),
        ({"seconds": 0.25}, 2400),
        ({"seconds": 0.04}, 15000),
        ({"seconds": 0.001}, 18000),
    ],
)
def test_a_timer_that_sets_itself_again_does_not_drift(play, options, rings):
    game = play(CLOCKS)
    game.send(game.create({}), "Ring", options, options)
    game.step(9001)
    before = game.call("rings")
    game.restart()
    game.step(8999)
    assert before + game.call("rings") == rings


@pytest.mark.parametrize("state", ["Returns", "Waits"])
def test_a_machines_waits_do_not_drift(play, state):
    game = play(CLOCKS)
    game.create({"@machine": {"name": "Clock", "state": state}})
    game.step(18000)
    assert game.call("rings") == 2400


def test_a_timer_set_by_a_plain_message_counts_from_its_arrival(play):
    game = play(CLOCKS)
    game.send(game.create({}), "Ring", {"seconds": 1})
    game.step(30)
    assert game.call("rings") == 1
    game.step()
    assert game.call("rings") == 2
