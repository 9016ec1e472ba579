"""What a player cannot see behaves as if it were not there."""

import pytest

from support import WireError, create_each, everything, fails, ids, near, pages
from support.realm import REALM, emit, set_groups, set_sight

PUBLIC = {"Health": {"value": 1}}
GROUPS = {"@group": "red", "Plan": "flank"}
PRIVATE = {"Purse": {"coins": 5}, "Spy": True, "Trap": {"x": 0, "y": 0}}
BEACONS = {"all": ["Beacon"]}


@pytest.fixture
def daemon(start):
    return start("--paused", game=REALM)


@pytest.fixture
def alice(daemon):
    return daemon.join("alice")


@pytest.fixture
def bobs(client):
    return client.create(
        {**PUBLIC, **PRIVATE, **GROUPS, "Secret": "cursed"}, owner="bob"
    )


def at(x):
    return {"Position": {"x": x, "y": 0}}


def test_read_rules_decide_who_gets_each_component(daemon, client, bobs, watch):
    set_groups(client, "carol", ["blue", "red"])
    set_groups(client, "dave", ["blue"])
    for identity, expected in [
        ("bob", {**PUBLIC, **PRIVATE, "Plan": "flank", "@owner": "bob"}),
        ("carol", {**PUBLIC, **GROUPS}),
        ("dave", PUBLIC),
        ("red", PUBLIC),
    ]:
        player = daemon.join(identity)
        names = list(client.get(bobs))
        assert player.get(bobs) == player.get(bobs, names) == expected
        assert [name for name in names if player.has(bobs, [name])] == [
            name for name in names if name in expected
        ]
        for select in [None, names]:
            assert everything(player, select=select) == {bobs: expected}
            assert watch(player, {}, select=select).rows == {bobs: expected}


def test_a_machine_is_hidden_even_from_its_owner(start, watch):
    idle = 'wd.machine("M", { start = "S", states = { S = function() end } })'
    daemon = start("--paused", game=REALM + idle)
    entity = daemon.connect().create({"@machine": {"name": "M"}}, owner="alice")
    alice = daemon.join("alice")
    assert alice.get(entity) == watch(alice, {}).rows[entity] == {"@owner": "alice"}
    assert alice.count({"all": ["@machine"]}) == 0


def test_filters_take_a_hidden_component_for_a_missing_one(client, alice, bobs, watch):
    mine = client.create(PRIVATE, owner="alice")
    for query, expected in [
        ({"all": ["Purse"]}, {mine}),
        ({"all": ["Secret"]}, set()),
        ({"any": ["Spy", "Secret"]}, {mine}),
        ({"any": ["Secret"]}, set()),
        ({"any": ["Spy", "Health"]}, {mine, bobs}),
        ({"none": ["Spy"]}, {bobs}),
        ({"none": ["Secret", "Plan"]}, {mine, bobs}),
        ({"where": [["Purse.coins", "=", 5]]}, {mine}),
        ({"where": [["Secret", "!=", ""]]}, set()),
        (near(1, "Trap", at=[0, 0]), {mine}),
        (near(1, "Trap", of=bobs), set()),
    ]:
        assert set(ids(alice, query)) == expected, query
        assert alice.count(query) == len(expected), query
        assert watch(alice, query).rows.keys() == expected, query


def test_order_and_cursors_tell_nothing_of_a_hidden_value(client, alice):
    hidden = create_each(client, ({"Purse": {"coins": n}} for n in (2, 3, 1)))
    mine = client.create({"Purse": {"coins": 9}}, owner="alice")

    def observed():
        orders = ["Purse.coins", "-Purse.coins"]
        for order in orders:
            paged = [rows[0][0] for rows in pages(alice, {}, order=order, limit=1)]
            assert paged == [mine, *sorted(hidden)]
        return [alice.query({}, order=order, limit=2)["next"] for order in orders]

    before = observed()
    client.set(hidden, {"Purse": {"coins": 77}})
    assert observed() == before


def test_components_come_and_go_with_the_right_to_read(client, alice, bobs, watch):
    copy, spies = watch(alice, {}), watch(alice, {"all": ["Spy"]}, select=[])
    set_groups(client, "alice", ["red"])
    assert copy.changes() == {"update": {bobs: GROUPS}}
    client.set(bobs, {"@group": "blue"})
    assert copy.changes() == {"unset": {bobs: {"@group", "Plan"}}}
    client.set(bobs, {"@owner": "alice"})
    gained = {**PRIVATE, "Plan": "flank"}
    assert copy.changes() == {"update": {bobs: {"@owner": "alice", **gained}}}
    assert spies.changes() == {"enter": {bobs: {}}}
    client.remove(bobs, ["@owner"])
    assert copy.changes() == {"unset": {bobs: {"@owner", *gained}}}
    assert spies.changes() == {"leave": {bobs}}


def test_a_match_comes_and_goes_with_the_entitys_group(client, alice, bobs, watch):
    set_groups(client, "alice", ["blue"])
    planners = watch(alice, {"all": ["Plan"]}, select=[])
    client.set(bobs, {"@group": "blue"})
    assert planners.changes() == {"enter": {bobs: {}}}
    client.set(bobs, {"@group": "red"})
    assert planners.changes() == {"leave": {bobs}}


def test_a_forgotten_player_has_no_sight_or_groups(client, alice, bobs, watch):
    client.set(bobs, {"@group": "blue"})
    before = client.stats()["memory_bytes"]
    set_groups(client, "alice", ["blue"])
    set_sight(client, "alice", [])
    copy = watch(alice, {"all": ["Health"]}, select=["Plan"])
    client.call("forget", {"a": "alice"})
    assert copy.changes() == {"enter": {bobs: {}}}
    assert client.stats()["memory_bytes"] == before


def test_a_change_to_a_hidden_component_sends_nothing(client, alice, bobs, watch):
    copy = watch(alice, {})
    client.set(bobs, {"Secret": "blessed", "Purse": {"coins": 6}})
    client.remove(bobs, ["Spy", "Plan"])
    client.add(bobs, ["Spy"])
    assert copy.sync() == []


def test_tightening_a_read_rule_takes_the_values_back(client, alice, watch):
    client.register("Diary", "string")
    entity = client.create({"Diary": "dear"})
    copy = watch(alice, {})
    client.register("Diary", "string", read="server")
    copy.sync()
    assert copy.rows == {entity: {}}


def test_sight_is_everything_until_set_and_then_a_union(client, alice, watch):
    mine = client.create(at(0), owner="alice")
    close, far, beacon = create_each(client, [at(5), at(50), ["Beacon"]])
    copy = watch(alice, {})
    assert copy.rows.keys() == {mine, close, far, beacon}
    for sight, expected in [
        (near(10, of=mine), {close}),
        ([near(10, at=[50, 0]), BEACONS], {far, beacon}),
        ([], set()),
        ({"none": ["Beacon"]}, {close, far}),
    ]:
        set_sight(client, "alice", sight)
        copy.sync()
        assert copy.rows.keys() == everything(alice).keys() == {mine, *expected}


def test_sight_may_depend_on_what_the_player_cannot_read(client, alice, bobs, watch):
    set_sight(client, "alice", {"where": [["Secret", "=", "cursed"]]})
    copy = watch(alice, {})
    assert copy.rows == {bobs: PUBLIC}
    client.set(bobs, {"Secret": "lifted"})
    assert copy.changes() == {"leave": {bobs}}


def test_sight_follows_the_avatar_and_margin_does_not_widen_it(client, alice, watch):
    mine, tree = client.create(at(0), owner="alice"), client.create(at(12))
    set_sight(client, "alice", near(10, of=mine))
    copy = watch(alice, near(10, of=mine), margin=100, select=[])
    client.set(mine, at(2))
    assert copy.changes() == {"enter": {tree: {}}}
    client.set(mine, at(1))
    assert copy.changes() == {"leave": {tree}}


def test_sight_and_groups_survive_a_crash(daemon, client, bobs):
    client.add(bobs, ["Beacon"])
    client.create({})
    set_sight(client, "alice", BEACONS)
    set_groups(client, "alice", ["red"])
    daemon.restart(crash=True)
    assert everything(daemon.join("alice")) == {
        bobs: {**PUBLIC, **GROUPS, "Beacon": True}
    }


def test_a_failed_call_leaves_sight_and_groups_as_they_were(client, alice, bobs):
    with fails("rejected"):
        client.batch(
            [
                ["call", ["sight", {"a": "alice", "b": BEACONS}]],
                ["call", ["groups", {"a": "alice", "b": ["red"]}]],
                ["call", ["refuse"]],
            ]
        )
    assert everything(alice) == {bobs: PUBLIC}


def test_a_hidden_entity_answers_exactly_as_a_dead_one(client, alice):
    set_sight(client, "alice", BEACONS)
    client.create({**at(0), "Beacon": True})
    entity = client.create({**at(0), "Name": "x", "Health": {}})

    def answers():
        outcomes = alice.pipeline(
            ("get", entity),
            ("has", entity, []),
            ("family", entity),
            ("count", near(5, of=entity)),
            ("set", entity, {"Name": "y"}),
            ("set", [entity], {"Name": "y"}),
            ("set", {"all": ["Name"]}, {"Name": "y"}),
            ("call", "hit", {"target": entity}),
            ("call", "hit", {"others": [entity]}),
        )
        return [o.fields if isinstance(o, WireError) else o for o in outcomes]

    hidden = answers()
    assert hidden[0]["code"] == hidden[-2]["code"] == "no_such_entity"
    assert client.get(entity)["Health"] == {"value": 0}
    client.destroy(entity)
    assert answers() == hidden


def test_a_family_shows_only_its_visible_members(client, alice):
    set_sight(client, "alice", BEACONS)
    top = client.create({})
    middle = client.create(["Beacon"], parent=top)
    client.create({}, parent=middle, name="dagger")
    shown = client.create(["Beacon"], parent=middle, name="torch")
    assert alice.family(middle) == {"parent": None, "children": [[shown, "torch"]]}


def test_a_visible_value_may_hold_a_hidden_id(client, alice):
    set_sight(client, "alice", BEACONS)
    hidden = client.create({})
    assert (
        alice.get(client.create({"Beacon": True, "Target": hidden}))["Target"] == hidden
    )


def test_a_hidden_life_leaves_no_trace(client, alice, watch):
    set_sight(client, "alice", BEACONS)
    queries = [{}, near(9, at=[0, 0]), {"where": [["Name", "!=", ""]]}]
    copies = [watch(alice, query) for query in queries]
    entity = client.create({**at(0), "Name": "lurker"})
    for request in [
        ("set", entity, at(1)),
        ("add", entity, ["Spy"]),
        ("destroy", entity),
    ]:
        for query in queries:
            assert alice.count(query) == 0
            assert alice.query(query, limit=1)["rows"] == []
            assert alice.query(query, limit=1)["next"] is None
        client.request(*request)
    assert [copy.sync() for copy in copies] == [[], [], []]
    assert b"lurker" not in alice.received


def test_a_death_that_was_out_of_sight_comes_as_a_leave(client, alice, watch):
    set_sight(client, "alice", BEACONS)
    seen, unseen = client.create(["Beacon"], count=2)
    prompt, merged = watch(alice, {}), watch(alice, {}, rate=2)
    client.destroy(seen)
    assert prompt.changes() == {"gone": {seen}}
    client.remove(unseen, ["Beacon"])
    client.destroy(unseen)
    assert prompt.changes() == {"leave": {unseen}}
    merged.wait_for(lambda: not merged.rows)
    assert not any(unseen in delta.get("gone", []) for delta in merged.deltas)


def test_a_death_in_sight_is_told_after_a_snapshot_too(client, alice, watch):
    entity = client.create({})
    copy = watch(alice, {})
    client.snapshot()
    client.destroy(entity)
    assert copy.changes() == {"gone": {entity}}


def test_an_event_reaches_only_its_audience(daemon, client):
    players = {name: daemon.join(name) for name in ("alice", "bob", "carol")}
    players["alice again"] = daemon.join("alice")
    set_groups(client, "bob", ["red"])
    for name in ("alice", "bob"):
        set_sight(client, name, BEACONS)
    entity = client.create({}, owner="bob")
    for audience, expected in [
        ({}, set(players)),
        ({"to": "alice"}, {"alice", "alice again"}),
        ({"to": "nobody"}, set()),
        ({"group": "red"}, {"bob"}),
        ({"entity": entity}, {"bob", "carol"}),
    ]:
        emit(client, "News", {"n": 1}, **audience)
        for name, player in players.items():
            wanted = [("News", {"n": 1})] if name in expected else []
            assert player.events() == wanted, (audience, name)
