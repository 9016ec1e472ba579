"""What a reply promises about the disk, and what a restart keeps."""

import contextlib
import signal

import pytest

from support import Closed, everything, fails, ids, register_basics, wait_until


@pytest.fixture(params=["kill", "stop", "snapshot, then kill"])
def reopen(request, daemon):
    def restart():
        if request.param == "snapshot, then kill":
            daemon.connect().snapshot()
        return daemon.restart(crash=request.param != "stop")

    return restart


@pytest.mark.parametrize("flags", [["--paused"], ["--tick-rate", 200]], ids=str)
def test_a_kill_keeps_every_acknowledged_write_and_no_half_of_one(start, flags):
    daemon = start(*flags, limits={"journal_bytes": 4096})
    client = register_basics(daemon.connect())
    left, right = client.create({"Health": {"value": 0}}, count=2)
    written = 0
    for acknowledged_before_kill in [1, 40, 150, 7, 90]:
        requests = []
        for value in range(written + 1, written + 201):
            health = {"Health": {"value": value}}
            ops = [["set", [left, health]], ["create", [{}]], ["set", [right, health]]]
            requests.append(client.begin("batch", ops))
        client.finish(requests[acknowledged_before_kill - 1])
        daemon.kill()
        acknowledged = written
        with contextlib.suppress(Closed):
            client.wait_closed()
            acknowledged += sum(i in requests for i in client.reply_order)

        client = daemon.start().connect()
        written = client.get(left)["Health"]["value"]
        assert written >= acknowledged
        assert client.get(right) == client.get(left)
        assert client.count({}) == 2 + written


def test_a_reply_means_that_its_tick_is_on_disk(start):
    client = register_basics(start("--tick-rate", 200).connect())
    entity = client.create({"Shield": 1})
    for write in [
        ("set", entity, {"Shield": 2}),
        ("set", entity, {"Shield": 2}),
        ("remove", entity, ["Goblin"]),
        ("batch", [["create", [{}]]], {"key": "once"}),
        ("batch", [["create", [{}]]], {"key": "once"}),
    ]:
        before = client.ping()["tick"]
        client.request(*write)
        assert client.ping()["durable_tick"] > before, write


def test_every_kind_of_change_is_kept(world, reopen):
    entities = world.create({"Health": {}, "Name": "a", "Goblin": True}, count=3000)
    world.snapshot()
    world.destroy(entities[5:2000:7])
    world.remove(entities[::3], ["Name"])
    world.remove(entities[::4], ["Goblin"])
    world.set(entities[::5], {"Health": {"value": -1}, "Elf": True})
    world.set(entities[::11], {"Notes": {"k": [1, b"2"]}, "@owner": "me"})
    world.attach(entities[1], entities[0], "first")
    world.create({})
    before = everything(world), world.schema(), world.hash()
    world = reopen()
    assert (everything(world), world.schema(), world.hash()) == before


def test_the_tick_and_time_go_on_under_a_new_epoch(client, reopen):
    tick = client.step(45)
    before = client.ping()
    after = reopen().ping()
    assert after["tick"] >= tick
    assert after["time"] == before["time"]
    assert after["epoch"] != before["epoch"]


def test_no_epoch_comes_twice_even_if_nothing_was_written(daemon, client):
    epochs = [client.ping()["epoch"]]
    epochs += [daemon.restart(crash=True).ping()["epoch"] for _ in range(4)]
    assert len(set(epochs)) == 5


def test_a_dead_id_stays_dead(world, reopen):
    a = world.create({"Name": "a"})
    world.destroy(a)
    b = world.create({"Name": "b"})
    c = world.create({"Target": b})
    reopen()
    world = reopen()
    assert everything(world) == {b: {"Name": "b"}, c: {"Target": b}}
    assert a not in world.create({}, count=100)
    assert not world.has(a, [])


def test_ids_are_never_used_twice(daemon, client):
    seen = []
    for _ in range(4):
        for _ in range(3):
            seen += client.create({}, count=500)
            client.destroy({})
        client = daemon.restart(crash=True)
    assert len(set(seen)) == len(seen)
    assert 0 < min(seen) and max(seen) < 2**53


def test_an_id_seen_before_its_commit_names_nothing_else_after_a_crash(start):
    game = """
        local wd = require "worldd"
        wd.register("Born", { tick = "u32" })
        wd.system("spawn", {
          run = function(world) world:create({ Born = { tick = world.tick } }) end,
        })
    """
    daemon = start("--tick-rate", 200, game=game)
    client = daemon.connect()
    wait_until(lambda: client.count({}) > 20)
    seen = everything(client)
    daemon.flags = ["--paused"]
    client = daemon.restart(crash=True)
    assert seen.keys().isdisjoint(client.create({}, count=1000))


def test_indexes_know_restored_values_at_once(world, reopen):
    world.register("Team", {"name": "string"}, index=["name"])
    values = {"Position": {"x": 300, "y": -300}, "Team": {"name": "red"}}
    entity = world.create(values, owner="me")
    world = reopen()
    near = {"component": "Position", "radius": 5}
    assert ids(world, {"near": {**near, "at": [300, -300]}}) == [entity]
    assert ids(world, {"near": {**near, "at": [0, 0]}}) == []
    assert ids(world, {"where": [["Team.name", "=", "red"]]}) == [entity]
    assert ids(world, {"where": [["Team.name", "=", ""]]}) == []
    assert ids(world, {"where": [["@owner", "=", "me"]]}) == [entity]


@pytest.mark.parametrize("crash", [False, True])
def test_on_create_does_not_run_again_over_what_was_saved(start, crash):
    game = """
        local wd = require "worldd"
        wd.register("Position", { x = "f32", y = "f32" })
        wd.on_create(function(world) world:create { "Position" } end)
    """
    daemon = start("--paused", game=game)
    daemon.connect().set({}, {"Position": {"x": 300}})
    client = daemon.restart(crash)
    near = {"component": "Position", "radius": 5}
    found = [client.count({"near": {**near, "at": [x, 0]}}) for x in (300, 0)]
    assert found == [1, 0]


def test_unique_and_defaults_still_hold(client, reopen):
    client.register("Crown", "string", unique=True, default="gold")
    king = client.create(["Crown"])
    client = reopen()
    with fails("conflict", "Crown"):
        client.create(["Crown"])
    client.destroy(king)
    assert client.get(client.create(["Crown"])) == {"Crown": "gold"}


def test_children_keep_their_order_and_names(client, reopen):
    parent, *children = client.create({}, count=6)
    expected = [[children[i], f"n{i}" if i % 2 else None] for i in [3, 0, 4, 1, 2]]
    for child, name in expected:
        client.attach(child, parent, name)
    client = reopen()
    assert client.family(parent)["children"] == expected
    with fails("conflict"):
        client.create({}, parent=parent, name="n3")
    assert client.destroy(parent) == 6


def test_a_migration_is_kept(client, reopen):
    client.register("Old", {"hp": "u8", "junk": "string"}, schema_id=1)
    entity = client.create({"Old": {"hp": 9, "junk": "x"}})
    client.snapshot()
    client.set(entity, {"Old": {"hp": 10}})
    client.register(
        "New", {"life": "i64"}, schema_id=1, was={"life": "hp"}, drop=["junk"]
    )
    assert everything(reopen()) == {entity: {"New": {"life": 10}}}


def test_an_unregistered_component_stays_gone(client, reopen):
    client.register("Brief", "u8")
    entity = client.create({"Brief": 1})
    client.snapshot()
    client.remove(entity, ["Brief"])
    client.unregister("Brief")
    client.register("Other", "string")
    client.set(entity, {"Other": "x"})
    client = reopen()
    assert everything(client) == {entity: {"Other": "x"}}
    with fails("no_such_component"):
        client.create(["Brief"])


def test_values_that_are_never_saved_reopen_as_defaults(client, reopen):
    client.register("Cursor", {"x": "i32"}, save="never", default={"x": 4})
    entity = client.create({"Cursor": {"x": 9}})
    assert reopen().get(entity) == {"Cursor": {"x": 4}}


def test_a_request_is_committed_even_to_a_component_saved_by_snapshot(client, reopen):
    client.register("Spot", {"x": "i32"}, save="snapshot")
    made, changed = client.create({"Spot": {"x": 1}}, count=2)
    client.set(changed, {"Spot": {"x": 2}})
    assert everything(reopen()) == {
        made: {"Spot": {"x": 1}},
        changed: {"Spot": {"x": 2}},
    }


@pytest.mark.parametrize("by", [signal.SIGTERM, signal.SIGINT])
def test_a_clean_stop_keeps_what_systems_wrote(start, by):
    game = """
        local wd = require "worldd"
        wd.register("Clock", { time = "f64" }, { save = "snapshot" })
        wd.on_create(function(world) world:create({ Clock = {} }) end)
        wd.system("wind", {
          query = { all = { "Clock" } },
          each = function(world, entity, clock) clock.time = world.time end,
        })
    """
    daemon = start("--tick-rate", 200, game=game)
    client = daemon.connect()
    wait_until(lambda: client.ping()["tick"] > 10)
    daemon.stop(by)
    daemon.flags.append("--paused")
    client = daemon.start().connect()
    assert list(everything(client).values()) == [
        {"Clock": {"time": client.ping()["time"]}}
    ]
    assert client.ping()["time"] > 0


def test_the_order_of_declarations_does_not_matter(start):
    lines = [
        'wd.register("A", "u8")',
        'wd.register("B", { x = "f64", y = "string" })',
        'wd.register("C", {})',
        'wd.register("D", "u8")',
    ]
    head = ['local wd = require "worldd"']
    daemon = start("--paused", game="\n".join(head + lines))
    client = daemon.connect()
    values = {"A": 1, "B": {"x": 2.5, "y": "z"}, "C": True, "D": 4}
    entity, digest = client.create(values), client.hash()
    daemon.write_game("\n".join(head + lines[::-1]))
    client = daemon.restart(crash=True)
    assert client.get(entity) == values
    assert client.hash() == digest


def test_limits_never_stop_saved_data_from_opening(daemon, world):
    world.register("Wide", {f"field_{i}": "u64" for i in range(20)})
    parent = None
    for _ in range(10):
        values = {"Wide": {}, "Name": "x" * 500, "Notes": [[[[1]]]], "Shield": 1}
        parent = world.create(values, parent=parent, owner="somebody with a long name")
        world.send(parent, "Later", "x" * 500, seconds=100, timer="timer")
    before = everything(world)
    lowered = "value_bytes value_depth world_entities world_bytes schema_types"
    lowered += " schema_components entity_components type_fields type_bytes archetypes"
    lowered += " family_depth pending_messages pending_message_bytes payload_bytes"
    daemon.limits = {**dict.fromkeys(lowered.split(), 1), "name_bytes": 5}
    world = daemon.restart(crash=True)
    assert everything(world) == before
    assert world.cancel(parent, "timer") is True
    assert world.destroy({}) == 10


def test_a_large_snapshot_is_got_ready_among_other_commits(daemon):
    saver, writer = daemon.connect(), daemon.connect()
    saver.register("Wide", "u64[64]")
    entities = saver.create(["Wide"], count=20_000)
    asked = saver.begin("snapshot", "large")
    for number, entity in enumerate(entities[:10]):
        writer.set(entity, {"Wide": [number] * 64})
    saver.finish(asked)
    assert saver.history()[-1]["bytes"] > 20_000 * 512
    before = saver.hash()
    assert daemon.restart(crash=True).hash() == before
