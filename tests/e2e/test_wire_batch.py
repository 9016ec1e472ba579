"""Batches, preconditions and retry keys."""

import pytest

from support import everything, fails, wait_until
from support.realm import REALM

CREATE = [["create", [{}]]]

PURSE_GAME = """
    local wd = require "worldd"
    wd.register("Gold", { coins = "i32" })
    wd.command("earn", {
      args = { purse = "entity", coins = "i32" },
      roles = { "player", "service" },
      run = function(world, args)
        local gold = world:ref(args.purse, "Gold")
        gold.coins = gold.coins + args.coins
        world:emit("earned", { coins = args.coins })
        if gold.coins < 0 then world:reject("too poor", { short = -gold.coins }) end
        return gold.coins
      end,
    })
"""


def test_a_batch_gives_each_ops_result_and_later_ops_see_earlier_ones(world):
    entity = world.create({"Shield": 1})
    results = world.batch(
        [
            ["get", [entity]],
            ["set", [entity, {"Shield": 2}]],
            ["has", [entity, ["Shield"]]],
            ["count", [{"where": [["Shield", "=", 2]]}]],
            ["expect", [entity, {"Shield": 2}]],
            ["destroy", [entity]],
        ]
    )
    assert results == [{"Shield": 1}, 1, True, 1, None, 1]
    assert world.batch([]) == []


def test_a_negative_id_is_an_entity_that_the_batch_made(world):
    world.register("Squad", {"members": "entity[]"})
    first, _, second, *_ = world.batch(
        [
            ["create", [{}]],
            ["create", [{}, {"count": 2}]],
            ["create", [{"Target": -1}, {"parent": -1, "name": "pet"}]],
            ["set", [[-1], {"Squad": {"members": [-2, -1]}, "Notes": -1}]],
        ]
    )
    assert world.get(first) == {"Squad": {"members": [second, first]}, "Notes": -1}
    assert world.get(second) == {
        "Target": first,
        "@parent": {"entity": first, "name": "pet"},
    }


def test_a_negative_id_means_nothing_before_its_create_or_outside_a_batch(world):
    world.batch(CREATE)
    for refusal in world.pipeline(
        ("get", -1),
        ("batch", [["get", [-1]]]),
        ("batch", [*CREATE, ["get", [-2]]]),
        ("batch", [["create", [{"Target": -1}]]]),
    ):
        assert refusal.code in ("bad_request", "bad_value", "no_such_entity")
    assert world.count({}) == 1


def test_a_failed_batch_undoes_every_kind_of_op(daemon, world):
    world.register("Crown", {}, unique=True)
    parent = world.create({"Name": "parent", "Crown": True, "Position": {"x": 50}})
    a, b, c = world.create({"Name": "child", "Elf": True}, parent=parent, count=3)
    world.send(a, "Later", seconds=100, timer="kept")
    before = everything(world), world.hash(), world.family(parent)
    ops = [
        ["create", [{"Name": "new", "Position": {}}, {"count": 3000}]],
        ["set", [{}, {"Name": "changed", "Shield": 1, "@owner": "thief"}]],
        ["remove", [parent, ["Crown"]]],
        ["add", [a, ["Crown"]]],
        ["visit", ["reset", ["Position"], {"target": {}}]],
        ["detach", [a]],
        ["attach", [b, c, "moved"]],
        ["cancel", [a, "kept"]],
        ["send", [a, "Later", None, {"seconds": 1, "timer": "undone"}]],
        ["count", [{"near": {"component": "Position", "radius": 1, "at": [0, 0]}}]],
        ["destroy", [parent]],
        ["get", [c]],
    ]
    with fails("no_such_entity", c) as caught:
        world.batch(ops)
    assert caught.value.fields["index"] == len(ops) - 1
    for crashed in [False, True]:
        world = daemon.restart(crash=True) if crashed else world
        assert (everything(world), world.hash(), world.family(parent)) == before
        near = {"component": "Position", "radius": 1, "at": [50, 0]}
        assert world.count({"near": near}) == 1
        assert world.count({"where": [["@owner", "=", "thief"]]}) == 0
        with fails("conflict", "Crown"):
            world.add(b, ["Crown"])
    assert (world.cancel(a, "kept"), world.cancel(a, "undone")) == (True, False)


@pytest.mark.parametrize(
    "op",
    [["batch", [[]]], ["register", ["R", "u8"]], ["step", []], ["subscribe", [{}]]]
    + [["create"], ["create", {}], ["create", []], "create", [5, []]],
    ids=str,
)
def test_an_op_that_is_malformed_or_not_for_batches_is_refused(client, op):
    with fails("bad_request") as caught:
        client.batch([*CREATE, op])
    assert caught.value.fields["index"] == 1
    assert client.count({}) == 0


def test_an_unknown_op_is_named(client):
    with fails("unknown_method", "craete"):
        client.batch([["craete", [{}]]])


def test_expect_compares_only_what_is_given(world):
    values = {"Position": {"x": 0.1, "y": 2}, "Name": "Bob", "Notes": {"a": 1, "b": 2}}
    entity = world.create({**values, "Elf": True, "Target": 7})
    for expected in [{}, ["Position", "Elf"], {"Position": {"x": 0.1}}, values]:
        assert world.expect(entity, expected) is None
    assert world.expect(entity, {"Notes": {"b": 2, "a": 1}}) is None
    for expected in [
        {"Position": {"y": 0}},
        {"Name": "Bo"},
        {"Notes": {"a": 1}},
        {"Target": None},
        {"Dwarf": True},
        {"Shield": 0},
    ]:
        with fails("precondition_failed", *expected):
            world.expect(entity, expected)
    world.destroy(entity)
    with fails("precondition_failed", entity):
        world.expect(entity, {})


def test_one_of_several_racing_compare_and_sets_wins(daemon, world):
    entity = world.create({"Shield": 0})
    racers = [daemon.connect() for _ in range(8)]
    requests = [
        racer.begin(
            "batch",
            [["expect", [entity, {"Shield": 0}]], ["set", [entity, {"Shield": n}]]],
        )
        for n, racer in enumerate(racers, 1)
    ]
    outcomes = [racer.outcome(request) for racer, request in zip(racers, requests)]
    assert outcomes.count([None, 1]) == 1
    assert world.get(entity) == {"Shield": outcomes.index([None, 1]) + 1}


def test_a_key_acts_once_across_reconnects_and_restarts(daemon, client):
    first, again = client.pipeline(*[("batch", CREATE, {"key": "k"})] * 2)
    assert again == first
    assert daemon.connect().batch(CREATE, key="k") == first
    assert daemon.restart(crash=True).batch(CREATE, key="k") == first
    client = daemon.restart()
    assert client.batch(CREATE, key="k") == first
    assert client.batch(CREATE, key="other") != first
    assert client.count({}) == 2


def test_a_failure_does_not_use_up_its_key(client):
    with fails("no_such_entity"):
        client.batch([["get", [2**40]]], key="k")
    assert client.has(client.batch(CREATE, key="k")[0], [])


def test_a_key_expires_in_real_time_while_the_world_is_paused(client):
    first = client.batch(CREATE, key="k", key_seconds=0.3)
    wait_until(lambda: client.batch(CREATE, key="k", key_seconds=0.3) != first)
    assert client.count({}) == 2


class TestCommands:
    @pytest.fixture
    def daemon(self, start):
        return start("--paused", game=PURSE_GAME)

    @pytest.fixture
    def earn(self, client):
        return {"purse": client.create(["Gold"]), "coins": 5}

    def test_each_identity_has_its_own_keys(self, daemon, earn):
        callers = [daemon.join(name) for name in ("alice", "bob", "alice")]
        assert [c.call("earn", earn, key="k") for c in callers] == [5, 10, 5]

    def test_a_retry_sends_no_second_event(self, client, earn):
        assert [client.call("earn", earn, key="k") for _ in range(2)] == [5, 5]
        assert [name for name, _ in client.notifications] == ["event"]

    def test_a_player_may_not_keep_a_key_for_longer(self, daemon, earn):
        with fails("forbidden", "key_seconds"):
            daemon.join("alice").call("earn", earn, key="k", key_seconds=601)
        backend = daemon.join("shop", "service")
        assert backend.call("earn", earn, key="k", key_seconds=86400) == 5

    def test_a_rejection_undoes_the_batch_and_its_events(self, client, earn):
        ops = [["call", ["earn", earn]], ["call", ["earn", {**earn, "coins": -8}]]]
        with fails("rejected", "too poor") as caught:
            client.batch(ops)
        assert caught.value.fields.items() >= {"index": 1, "data": {"short": 3}}.items()
        assert client.get(earn["purse"]) == {"Gold": {"coins": 0}}
        assert client.notifications == []

    def test_a_command_takes_an_entity_that_the_batch_made(self, client):
        earn = {"purse": -1, "coins": 2}
        assert client.batch([["create", [["Gold"]]], ["call", ["earn", earn]]])[1] == 2

    def test_a_commands_name_and_arguments_are_checked(self, client, earn):
        with fails("not_found", "eran", "earn"):
            client.call("eran", earn)
        with fails("bad_value", "coins"):
            client.call("earn", {**earn, "coins": 0.5})
        with fails("bad_value", "cions"):
            client.call("earn", {**earn, "cions": 1})


def test_a_retry_key_that_comes_with_another_request_is_a_conflict(start):
    daemon = start("--paused", game=REALM)
    client = daemon.connect()
    target = client.create({"Health": {"value": 9}})
    hit = {"target": target, "others": [target]}
    client.call("hit", hit, key="call")
    client.batch([["create", [{"Name": "one"}]]], key="batch")
    client.call("whoami", key="plain")
    daemon.restart(crash=True)
    client = daemon.connect()
    for request in [
        ("call", "whoami", None, {"key": "call"}),
        ("call", "hit", {"target": target}, {"key": "call"}),
        ("call", "hit", {**hit, "others": [target, target]}, {"key": "call"}),
        ("batch", [["call", ["hit", hit]]], {"key": "call"}),
        ("batch", [["create", [{"Name": "two"}]]], {"key": "batch"}),
        ("call", "refuse", None, {"key": "plain"}),
    ]:
        with fails("conflict", "retry key"):
            client.request(*request)

    # The same request, spelt otherwise.
    client.call("hit", {"others": [float(target)], "target": target}, key="call", seq=2)
    client.call("whoami", {}, key="plain", key_seconds=5)
    assert client.get(target) == {"Health": {"value": 8}}
    assert client.count({"all": ["Name"]}) == 1
