"""Messages, timers, interactions and machines, as a client drives them."""

import time

import pytest

from support import fails, wait_until

GAME = """
    local wd = require "worldd"
    wd.settings { tick_rate = 10 }
    wd.register("Heard", { words = "any[]" })
    local function hear(world, entity, word)
      local words = world:get(entity).Heard.words
      words[#words + 1] = word
      world:set(entity, { Heard = { words = words } })
    end
    wd.on_message("Say", hear)
    wd.on_message("Interact", function(world, entity, payload)
      hear(world, entity, payload.interactor)
    end)
    wd.interaction("Greeting", { word = "string" }, function(world, config, interactor)
      hear(world, interactor, config.word)
    end)
    wd.prefab("Coin", { components = { Heard = {} } })
    wd.machine("Door", {
      start = "Shut",
      states = {
        Shut = function() return "Open", { message = "Knock" } end,
        Open = function(world, self)
          self.vars.opened = (self.vars.opened or 0) + 1
          return "Shut", { seconds = 1 }
        end,
      },
    })
"""


@pytest.fixture
def daemon(start):
    return start("--paused", game=GAME)


@pytest.fixture
def ear(client):
    return client.create(["Heard"])


def heard_after(client, ear, ticks):
    client.step(ticks)
    return client.get(ear)["Heard"]["words"]


def test_a_message_waits_for_a_full_tick(client, ear):
    assert client.send(ear, "Say", "hello") is None
    client.send(ear, "Unheard")
    assert client.get(ear) == {"Heard": {"words": []}}
    assert heard_after(client, ear, 1) == ["hello"]
    assert heard_after(client, ear, 5) == ["hello"]


def test_messages_go_by_due_time_and_then_as_sent(client, ear):
    for word, seconds in [("d", 1), ("b", 0.5), ("c", 0.5), ("a", 0)]:
        client.send(ear, "Say", word, seconds=seconds)
    assert heard_after(client, ear, 4) == ["a"]
    assert heard_after(client, ear, 1) == ["a", "b", "c"]
    assert heard_after(client, ear, 4) == ["a", "b", "c"]
    assert heard_after(client, ear, 1) == ["a", "b", "c", "d"]


def test_a_message_may_wait_for_real_time(client, ear):
    client.send(ear, "Say", "never", at=time.time() + 10**6)
    client.send(ear, "Say", "late", at=1)
    due = time.time() + 0.2
    client.send(ear, "Say", "soon", at=due)
    wait_until(lambda: heard_after(client, ear, 1) == ["late", "soon"])
    assert time.time() >= due


def test_a_timers_name_belongs_to_its_entity(client, ear):
    other = client.create(["Heard"])
    for entity, word in [(ear, "old"), (other, "other"), (ear, "new")]:
        client.send(entity, "Say", word, seconds=1, timer="alarm")
    assert client.cancel(other, "alarm") is True
    assert client.cancel(other, "alarm") is False
    assert heard_after(client, ear, 20) == ["new"]
    assert heard_after(client, other, 1) == []
    assert client.cancel(ear, "alarm") is False


def test_a_message_to_an_entity_that_died_reaches_no_successor(client, ear):
    client.send(ear, "Say", "lost", seconds=0.5, timer="alarm")
    client.destroy(ear)
    assert heard_after(client, client.create(["Heard"]), 10) == []


@pytest.mark.parametrize("crash", [True, False])
def test_a_message_comes_once_across_restarts(daemon, client, ear, crash):
    client.send(ear, "Say", "early", seconds=0.2)
    client.send(ear, "Say", "late", seconds=1)
    client.send(ear, "Say", "cancelled", seconds=1, timer="alarm")
    client.snapshot()
    client.cancel(ear, "alarm")
    client.step(5)
    client = daemon.restart(crash=crash)
    assert heard_after(client, ear, 4) == ["early"]
    assert heard_after(client, ear, 1) == ["early", "late"]
    assert heard_after(daemon.restart(crash=crash), ear, 20) == ["early", "late"]


def test_a_senseless_delay_is_refused(client, ear):
    delays = [{"seconds": value} for value in (-1, float("nan"), float("inf"), "1")]
    for delay in [*delays, {"seconds": 1, "at": 1}]:
        (refusal,) = client.pipeline(("send", ear, "Say", "x", delay))
        assert refusal.code in ("bad_request", "bad_value"), delay


def test_interact_runs_what_is_held_and_then_tells_its_holder(client, ear):
    chest = client.create(
        {
            "Heard": {},
            "Greeting": {"word": "creak"},
            "AddChild": {"prefab": "Coin", "name": "loot"},
        }
    )
    assert client.interact(ear, chest) == 2
    assert client.get(ear)["Heard"]["words"] == ["creak"]
    assert [name for _, name in client.family(chest)["children"]] == ["loot"]
    assert heard_after(client, chest, 1) == [ear]


def test_interact_may_use_interactions_that_nobody_holds(client, ear):
    using = {"Greeting": {"word": "hi"}, "AddChild": {"prefab": "Coin"}}
    assert client.interact(ear, None, using=using) == 2
    assert client.get(ear)["Heard"]["words"] == ["hi"]
    assert client.count({}) == 1


def test_setting_the_machine_component_starts_a_machine(daemon, client):
    door = client.create({"@machine": {"name": "Door", "vars": {"opened": 4}}})
    client.step()
    client = daemon.restart(crash=True)
    client.send(door, "Knock")
    client.step()
    assert client.get(door) == {
        "@machine": {"name": "Door", "state": "Open", "vars": {"opened": 5}}
    }
    client.set(door, {"@machine": {"name": "Door", "state": "Open"}})
    client.step()
    assert client.get(door)["@machine"]["vars"] == {"opened": 1}


def test_an_unknown_machine_or_state_is_not_found(client, ear):
    with fails("not_found", "Dorr"):
        client.set(ear, {"@machine": {"name": "Dorr"}})
    with fails("not_found", "Ajar"):
        client.set(ear, {"@machine": {"name": "Door", "state": "Ajar"}})
    assert not client.has(ear, ["@machine"])
