"""Pausing, stepping, and the methods that look into a world."""

import re

import pytest

from support import fails, register_basics, wait_until

DIAMOND_GAME = """
    local wd = require "worldd"
    wd.register("Trail", { text = "string" })
    local function declare(name, after)
      wd.system(name, {
        after = after,
        query = { all = { "Trail" } },
        load = function() print("load " .. name) end,
        destroy = function() print("destroy " .. name) end,
        each = function(world, entity, trail)
          trail.text = trail.text .. name .. " "
        end,
      })
    end
    declare("fourth", { "second", "third" })
    declare("third")
    declare("second", { "first" })
    declare("first")
"""
ORDER = ["first", "second", "third", "fourth"]


def game_systems(client):
    return [row for row in client.systems() if not row["name"].startswith("@")]


def one_ticks_trail(client):
    entity = client.create(["Trail"])
    client.step()
    return client.get(entity)["Trail"]["text"].split()


def test_step_runs_ticks_of_a_fixed_length(start):
    client = start("--paused", "--tick-rate", 8).connect()
    before = client.ping()
    assert before.keys() >= {"epoch", "tick", "time", "durable_tick", "paused"}
    assert client.step() == before["tick"] + 1
    assert client.step(15) == before["tick"] + 16
    after = client.ping()
    assert (after["time"], after["paused"]) == (2, True)
    assert after["tick"] == after["durable_tick"] == before["tick"] + 16


def test_step_takes_only_a_whole_positive_number(client):
    for refusal in client.pipeline(*[("step", n) for n in (-1, 1.5, "1", [1])]):
        assert refusal.code in ("bad_request", "bad_value")
    assert client.ping()["time"] == 0


def test_pause_stops_time_and_resume_starts_it(start):
    client = start("--tick-rate", 200).connect()
    with fails("conflict"):
        client.step()
    tick = client.pause()
    stopped = client.ping()
    assert (stopped["tick"], stopped["paused"]) == (tick, True)
    client.pause()
    assert client.ping()["time"] == stopped["time"]
    client.resume()
    wait_until(lambda: client.ping()["time"] > stopped["time"])
    assert client.ping()["paused"] is False


def test_a_pause_survives_a_restart_but_the_flag_does_not(daemon, client):
    client.create({})
    daemon.flags = []
    client = daemon.restart()
    assert client.ping()["paused"] is False
    client.pause()
    assert daemon.restart(crash=True).ping()["paused"] is True


def test_other_clients_are_served_during_a_long_step(start):
    game = """
        local wd = require "worldd"
        wd.system("toil", { run = function(w) for _ = 1, 1e5 do w:random() end end })
    """
    daemon = start("--paused", game=game)
    stepper, bystander = daemon.connect(), daemon.connect()
    stepper.begin("step", 10**6)
    wait_until(lambda: bystander.ping()["time"] > 0)
    assert bystander.has(bystander.create({}), [])
    assert bystander.ping()["tick"] < 10**6


def test_systems_load_and_tick_in_order_and_are_destroyed_in_reverse(start):
    daemon = start("--paused", game=DIAMOND_GAME)
    client = daemon.connect()
    assert one_ticks_trail(client) == ORDER
    rows = game_systems(client)
    assert [(row["name"], row["after"], row["cut"]) for row in rows] == [
        ("first", [], 0),
        ("second", ["first"], 1),
        ("third", [], 0),
        ("fourth", ["second", "third"], 2),
    ]
    for row in rows:
        assert (row["enabled"], row["runs"], row["errors"]) == (True, 1, 0)
        assert row["max_us"] >= row["last_us"] >= 0 and row["last_error"] is None
    daemon.stop()
    assert re.findall(r"(load|destroy) (first|second|third|fourth)", daemon.log) == [
        *[("load", name) for name in ORDER],
        *[("destroy", name) for name in reversed(ORDER)],
    ]


def test_a_disabled_system_stays_off_across_a_restart(start):
    daemon = start("--paused", game=DIAMOND_GAME)
    client = daemon.connect()
    with fails("not_found", "secnod", "second"):
        client.enable_system("secnod", False)
    client.enable_system("second", False)
    client = daemon.restart(crash=True)
    assert [row["enabled"] for row in game_systems(client)] == [True, False, True, True]
    assert one_ticks_trail(client) == ["first", "third", "fourth"]
    client.enable_system("second", True)
    assert one_ticks_trail(client) == ORDER


def test_the_hash_tells_apart_any_difference_in_entities_and_values(world):
    a, b = world.create({"Shield": 1, "Name": "x"}, count=2)
    hashes = [world.hash()]
    assert re.fullmatch("[0-9a-f]{16,}", hashes[0])
    for write in [
        ("set", a, {"Shield": 2}),
        ("batch", [["set", [a, {"Shield": 1}]], ["set", [b, {"Shield": 2}]]]),
        ("set", a, {"Name": "y"}),
        ("add", a, ["Elf"]),
        ("add", a, ["Notes"]),
        ("attach", b, a),
        ("create", {}),
    ]:
        world.request(*write)
        hashes.append(world.hash())
    assert len(set(hashes)) == len(hashes)


def test_the_hash_does_not_depend_on_how_the_world_came_to_be(start):
    direct, winding = (register_basics(start("--paused").connect()) for _ in range(2))
    values = {"Name": "x", "Elf": True, "Notes": {"a": 1, "b": 2}}
    direct.create(values, count=3)
    winding.register("Unused", "u8")
    for entity in reversed(winding.create(["Position", "Dwarf"], count=3)):
        winding.set(entity, {**values, "Notes": {"b": 2, "a": 1}})
        winding.remove(entity, ["Position", "Dwarf"])
    winding.step(3)
    assert winding.hash() == direct.hash()


def test_snapshot_gives_the_tick_that_it_saved(client):
    client.step(5)
    assert client.snapshot() == client.ping()["durable_tick"] == client.ping()["tick"]


def test_logs_gives_the_latest_lines_or_those_after_one(start):
    game = """
        local wd = require "worldd"
        wd.command("chatter", {
          run = function() for i = 1, 5 do wd.log("warn", "line " .. i) end end,
        })
    """
    client = start("--paused", game=game).connect()
    client.call("chatter")
    lines = client.logs(limit=3)
    assert [line["text"] for line in lines] == ["line 3", "line 4", "line 5"]
    assert {(line["level"], line["tick"]) for line in lines} == {
        ("warn", client.ping()["tick"])
    }
    assert client.logs(after=lines[0]["n"]) == lines[1:]
    assert client.logs(after=lines[-1]["n"]) == []
    assert client.logs()[-3:] == lines


class TestJoin:
    def test_it_describes_the_world_and_the_caller(self, client):
        joined = client.join("main", identity="alice")
        ping = client.ping()
        assert joined == {
            "protocol": 1,
            "world": "main",
            "epoch": ping["epoch"],
            "tick": ping["tick"],
            "tick_rate": 30,
            "identity": "alice",
            "role": "player",
        }

    def test_without_an_identity_the_caller_is_an_admin(self, client):
        assert client.join("main")["role"] == "admin"

    def test_it_comes_once_and_before_the_world_is_used(self, daemon, client):
        player = daemon.join("alice")
        client.count({})
        for late in [player, client]:
            (refusal,) = late.pipeline(("join", "main", {"role": "admin"}))
            assert refusal.code in ("bad_request", "conflict")
        with fails("forbidden"):
            player.create({})

    def test_an_unknown_world_is_not_found(self, client):
        with fails("not_found", "elsewhere"):
            client.join("elsewhere")

    @pytest.mark.parametrize(
        "options",
        [{"identity": name} for name in ("@main", "", 5)]
        + [{"identity": "alice", "role": "king"}, {"ack": "never"}],
        ids=str,
    )
    def test_a_bad_option_is_refused(self, client, options):
        with fails("bad_request"):
            client.join("main", options)

    def test_requests_behind_it_are_made_as_the_one_who_joined(self, client):
        _, refusal = client.pipeline(
            ("join", "main", {"identity": "alice"}), ("create", {})
        )
        assert refusal.code == "forbidden"

    def test_replies_need_not_wait_for_the_disk(self, daemon, client):
        client.join("main", ack="applied")
        entity = client.create({})
        tick = client.ping()["tick"]
        wait_until(lambda: client.ping()["durable_tick"] >= tick)
        assert daemon.restart(crash=True).has(entity, [])
