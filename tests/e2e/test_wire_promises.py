"""Ordering, atomicity and pausing: the promises that need no restart."""

import pytest

from support import Replica, WireError, everything, fails, register_basics, wait_until

COUNTING_GAME = """
    local wd = require "worldd"
    wd.register("Age", { ticks = "u32" })
    wd.register("Seen", { input = "i32", output = "i32" })
    wd.system("age", {
      query = { all = { "Age" } },
      each = function(world, entity, age) age.ticks = age.ticks + 1 end,
    })
    wd.system("copy", {
      query = { all = { "Seen" } },
      each = function(world, entity, seen) seen.output = seen.input end,
    })
"""


@pytest.fixture(params=["paused", "running"])
def daemon(request, start):
    return start("--paused") if request.param == "paused" else start()


def test_a_write_takes_effect_before_the_systems_of_its_tick(start):
    daemon = start(game=COUNTING_GAME)
    client = daemon.connect()
    entity = client.create(["Seen"])
    for value in range(1, 6):
        client.set(entity, {"Seen": {"input": value}})
        assert daemon.connect().get(entity)["Seen"]["output"] == value


def test_a_read_behind_a_write_runs_before_the_systems(start):
    client = start(game=COUNTING_GAME).connect()
    _, page = client.pipeline(("create", ["Age"]), ("query", {}))
    assert page["tick"] is None
    assert page["rows"][0][1] == {"Age": {"ticks": 0}}


def test_a_read_with_nothing_queued_is_of_the_last_finished_tick(start):
    client = start(game=COUNTING_GAME).connect()
    client.create(["Age"])
    first = client.query({})
    wait_until(lambda: client.ping()["tick"] > first["tick"] + 2)
    second = client.query({})
    ages = [page["rows"][0][1]["Age"]["ticks"] for page in (first, second)]
    assert ages[1] - ages[0] == second["tick"] - first["tick"]


def test_reads_do_not_wait_for_a_tick(start):
    client = start("--tick-rate", 1).connect()
    assert len({client.query({})["tick"] for _ in range(200)}) < 100


def test_a_read_sees_the_writes_before_it_and_none_after(world):
    entity = world.create({"Shield": 0})
    requests = []
    for value in range(1, 201):
        requests += [("get", entity), ("set", entity, {"Shield": value})]
    reads = world.pipeline(*requests)[::2]
    assert [read["Shield"] for read in reads] == list(range(200))


def test_replies_come_in_the_order_sent(world):
    mixture = [("create", {}), ("ping",), ("nonsense",), ("set", 2**40, {}), ("get",)]
    mixture += [("snapshot",), ("count", {}), ("register", "Extra", "u8"), ("step",)]
    world.pipeline(*mixture * 10)
    assert world.reply_order == list(range(1, len(world.reply_order) + 1))


def test_a_failure_does_not_disturb_its_neighbours(world):
    first, failure, last = world.pipeline(
        ("create", {"Shield": 1}),
        ("create", {"Name": "lost", "Shield": -1}),
        ("create", {"Shield": 3}),
    )
    assert isinstance(failure, WireError)
    assert everything(world) == {first: {"Shield": 1}, last: {"Shield": 3}}


def test_a_write_that_fails_on_its_last_value_changes_nothing(world):
    entities = world.create({"Shield": 1, "Name": "old"}, count=3)
    before = everything(world)
    values = {"Shield": 2, "Name": "new", "Goblin": True, "Health": {"value": "x"}}
    for target in [entities[0], entities, {}]:
        for method in ["set", "add"]:
            with fails("bad_value", "Health"):
                world.request(method, target, values)
        with fails("no_such_component", "Nothing"):
            world.remove(target, ["Shield", "Nothing"])
    assert everything(world) == before


def test_a_write_that_fails_on_its_last_entity_changes_nothing(world):
    world.register("Crown", "u8", unique=True)
    entities = world.create({"Shield": 1}, count=3)
    before = everything(world)
    with fails("conflict", "Crown"):
        world.set(entities, {"Shield": 2, "Crown": 1})
    assert everything(world) == before


def test_indexes_are_current_for_a_read_behind_a_write(world):
    world.register("Team", {"number": "u8"}, index=["number"])
    entity = world.create(["Position", "Team"])
    near = {"near": {"component": "Position", "radius": 1, "at": [500, 500]}}
    on_team = {"where": [["Team.number", "=", 7]]}
    counts = [("count", near), ("count", on_team)]
    assert world.pipeline(
        *counts,
        ("set", entity, {"Position": {"x": 500, "y": 500}, "Team": {"number": 7}}),
        *counts,
        ("destroy", entity),
        *counts,
    ) == [0, 0, 1, 1, 1, 1, 0, 0]


def test_a_schema_write_is_seen_by_the_requests_behind_it(client):
    _, entity, page = client.pipeline(
        ("register", "Late", "u8"), ("create", {"Late": 1}), ("query", {})
    )
    assert page["rows"] == [[entity, {"Late": 1}]]


def test_removing_and_adding_in_one_tick_keep_their_order(daemon, world, watch):
    a, b = world.create({"Shield": 1}), world.create({})
    copy = watch(daemon.connect(), {})
    world.pipeline(
        ("remove", a, ["Shield"]),
        ("add", a, {"Shield": 5}),
        ("add", b, {"Shield": 5}),
        ("remove", b, ["Shield"]),
    )
    copy.sync()
    assert everything(world) == copy.rows == {a: {"Shield": 5}, b: {}}
    assert everything(daemon.restart(crash=True)) == {a: {"Shield": 5}, b: {}}


def test_a_write_to_an_entity_that_just_died_misses_its_successor(world):
    doomed = world.create({})
    _, refusal, successor = world.pipeline(
        ("destroy", doomed), ("add", doomed, {"Shield": 1}), ("create", {})
    )
    assert refusal.code == "no_such_entity"
    assert everything(world) == {successor: {}}


def test_clients_that_race_for_an_entity_each_get_their_own_outcome(daemon, world):
    killer, poisoner, maker = (daemon.connect() for _ in range(3))
    for _ in range(5):
        doomed = world.create({})
        destroy = killer.begin("destroy", doomed)
        add = poisoner.begin("add", doomed, {"Shield": 1})
        create = maker.begin("create", {})
        assert killer.finish(destroy) == 1
        added = poisoner.outcome(add)
        assert added == 1 or added.code == "no_such_entity"
        assert world.get(maker.finish(create)) == {}


def test_many_clients_each_keep_their_own_order(daemon, world):
    entities = world.create({}, count=20)
    clients = [daemon.connect() for _ in entities]
    for value in range(50):
        for client, entity in zip(clients, entities):
            client.notify("set", entity, {"Shield": value})
    for client, entity in zip(clients, entities):
        assert client.get(entity) == {"Shield": 49}


def test_step_holds_back_the_requests_behind_it(start):
    client = start("--paused", game=COUNTING_GAME).connect()
    entity = client.create(["Age"])
    outcomes = client.pipeline(
        ("step", 500),
        ("get", entity),
        ("set", entity, {"Age": {"ticks": 0}}),
        ("step", 3),
        ("get", entity),
    )
    assert outcomes[1] == {"Age": {"ticks": 500}}
    assert outcomes[4] == {"Age": {"ticks": 3}}


def test_a_paused_world_applies_writes_in_ticks_that_run_no_systems(start):
    client = start("--paused", game=COUNTING_GAME).connect()
    before = client.ping()
    entity = client.create(["Age"])
    client.set(entity, {"Seen": {"input": 1}})
    after = client.ping()
    assert after["tick"] >= before["tick"] + 2
    assert after["time"] == before["time"] == 0
    assert client.get(entity) == {
        "Age": {"ticks": 0},
        "Seen": {"input": 1, "output": 0},
    }


def test_work_beyond_a_ticks_budget_waits_and_keeps_its_order(start):
    daemon = start("--tick-rate", 1000, limits={"request_work_percent": 1})
    client = register_basics(daemon.connect())
    client.create(["Shield"], count=499)
    client.create(["Shield", "Name"])
    copy = Replica(daemon.connect(), {"all": ["Name"]}).completed()
    requests = []
    for value in range(20):
        requests += [("set", {}, {"Shield": value})]
        requests += [("count", {"where": [["Shield", "=", value]]})]
    assert client.pipeline(*requests) == [500] * 40
    # Each write is over the budget, so it had a tick to itself. The first set zero.
    assert len(copy.sync()) == 19
