"""Equal subscriptions share their deltas, and each still gets only what is its own."""

import random

import pytest

from support import Replica, everything, near
from support.realm import REALM, set_groups, set_sight
from support.seeds import seeds

PLACED = {"all": ["Position"]}


@pytest.fixture
def daemon(start):
    return start("--paused", game=REALM)


@pytest.fixture
def players(daemon):
    return [daemon.join(name) for name in ("alice", "bob", "carol")]


def at(x):
    return {"Position": {"x": x, "y": 0}}


def settled(client, copies):
    """Only those that were last brought up to date together can share."""
    client.set(client.create([]), {"Beacon": True})
    for copy in copies:
        copy.sync()
    return copies


def changes(copies):
    return [copy.changes() for copy in copies]


@pytest.mark.parametrize("options", [{}, {"select": ["Purse"]}])
@pytest.mark.parametrize("owner", range(3))
def test_a_private_value_goes_only_to_its_owner(client, players, watch, owner, options):
    name = ("alice", "bob", "carol")[owner]
    entity = client.create({**at(0), "Purse": {"coins": 1}}, owner=name)
    copies = settled(client, [watch(each, PLACED, **options) for each in players])
    client.set(entity, {"Purse": {"coins": 2}})
    told = {"update": {entity: {"Purse": {"coins": 2}}}}
    assert changes(copies) == [told if n == owner else {} for n in range(3)]


def test_a_private_match_goes_only_to_its_owner(client, players, watch):
    spies = {"all": ["Spy"]}
    copies = settled(client, [watch(p, spies, select=["Position"]) for p in players])
    spy = client.create({**at(0), "Spy": True}, owner="alice")
    assert changes(copies) == [{"enter": {spy: at(0)}}, {}, {}]


def test_a_groups_value_goes_only_to_its_members(client, players, watch):
    set_groups(client, "alice", ["red"])
    entity = client.create({**at(0), "@group": "red"})
    copies = settled(client, [watch(each, PLACED, select=["Plan"]) for each in players])
    client.set(entity, {"Plan": "flank"})
    assert changes(copies) == [{"update": {entity: {"Plan": "flank"}}}, {}, {}]


def test_a_player_takes_nothing_from_an_admin(daemon, client, watch):
    entity = client.create(at(0))
    watchers = [daemon.connect(), daemon.join("alice")]
    copies = settled(client, [watch(w, PLACED, select=["Secret"]) for w in watchers])
    client.set(entity, {"Secret": "cursed"})
    assert changes(copies) == [{"update": {entity: {"Secret": "cursed"}}}, {}]


@pytest.mark.parametrize("blinkered", range(3))
def test_a_sight_ends_the_sharing_at_once(client, players, watch, blinkered):
    far = client.create(at(50))
    copies = settled(client, [watch(p, PLACED, select=["Position"]) for p in players])

    def expected(for_the_one, for_the_others):
        return [for_the_one if n == blinkered else for_the_others for n in range(3)]

    set_sight(client, ("alice", "bob", "carol")[blinkered], near(10, at=[0, 0]))
    assert changes(copies) == expected({"leave": {far}}, {})
    client.set(far, at(60))
    assert changes(copies) == expected({}, {"update": {far: at(60)}})


def test_equal_sights_still_show_each_their_own(client, players, watch):
    for name in ("alice", "bob", "carol"):
        set_sight(client, name, [])
    copies = settled(client, [watch(p, PLACED, select=["Position"]) for p in players])
    own = client.create(at(1), owner="alice")
    assert changes(copies) == [{"enter": {own: at(1)}}, {}, {}]


def test_a_margin_keeps_each_copys_own_history(client, players, watch):
    entity, options = client.create(at(9)), {"margin": 5, "select": ["Position"]}
    early = watch(players[0], near(10, at=[0, 0]), **options)
    client.set(entity, at(12))
    late = watch(players[1], near(10, at=[0, 0]), **options)
    settled(client, [early, late])
    client.set(entity, at(13))
    assert changes([early, late]) == [{"update": {entity: at(13)}}, {}]


def test_copies_stay_right_as_their_sharers_come_and_go(daemon, client):
    """Each must be able to go on alone from whatever it last took from another."""
    client.register("Spot", {"x": "f32", "y": "f32"}, precision=0.25)
    query, shown = {"all": ["Spot"], "none": ["Beacon"]}, ["Spot", "Health"]
    rng, copies = random.Random(1), []
    entities = client.create(["Spot"], count=150)
    for _ in range(150):
        if len(copies) < 6:
            form = rng.choice(["plain", "packed"])
            copies.append(Replica(daemon.connect(), query, format=form, select=shown))
        elif rng.random() < 0.4:
            copies.pop(rng.choice([0, 0, 3])).client.close()
        some = rng.sample(entities, rng.choice([1, 5, 60]))
        method, values = rng.choice(
            [
                ("set", {"Spot": {"x": rng.randrange(400) / 4}}),
                ("set", {"Health": {"value": rng.randrange(9)}}),
                ("add", ["Beacon"]),
                ("remove", ["Beacon"]),
                ("remove", ["Health"]),
            ]
        )
        client.request(method, some, values)
        expected = everything(client, query, select=shown)
        for copy in copies:
            copy.sync()
            assert copy.rows == expected


@pytest.mark.parametrize("seed", seeds(2))
def test_each_copy_stays_its_viewers_own_as_the_rules_change(daemon, client, seed):
    rng, names = random.Random(seed), ["alice", "bob", "carol", "dave"]

    def register(read="all", **options):
        fields = {"x": "f32", "y": "f32"}
        client.register("Spot", fields, read=read, **options)

    def some():
        return rng.sample(entities, rng.choice([1, 4, 100]))

    def move():
        place = {axis: rng.randrange(160) / 4 for axis in "xy"}
        client.set(some(), {"Spot": place, "Health": {"value": rng.randrange(9)}})

    def replace_one():
        client.destroy(entities.pop(rng.randrange(1, len(entities))))
        entities.append(client.create(["Spot"]))

    register()
    entities = client.create(["Spot", "Health"], count=150)
    circle = {"near": {"component": "Spot", "of": entities[0], "radius": 20}}
    queries = [{"all": ["Spot"]}, {"where": [["Spot.x", "<", 20]]}, circle]
    shown = {"select": ["Spot", "Health"]}
    viewers = [*map(daemon.join, names), daemon.connect(), daemon.connect()]
    copies = [
        (Replica(viewer, query, format=form, **shown), query)
        for viewer in viewers
        for query in queries
        for form in ("plain", "packed")
    ]
    changes_of_rules = [
        lambda: register(rng.choice(["all", "all", "owner", "group", "server"])),
        lambda: register(precision=0.25),
        lambda: set_sight(client, rng.choice(names), {"where": [["Spot.y", "<", 20]]}),
        lambda: client.call("forget", {"a": rng.choice(names)}),
        lambda: set_groups(client, rng.choice(names), [rng.choice(["red", "blue"])]),
        lambda: client.set(some(), {"@owner": rng.choice(names)}),
        lambda: client.set(some(), {"@group": rng.choice(["red", "blue"])}),
    ]
    for _ in range(20):
        for act in (rng.choice(changes_of_rules), move, replace_one, move):
            act()
        for copy, query in copies:
            copy.sync()
            assert copy.rows == everything(copy.client, query, **shown)


def test_one_that_took_moves_from_another_goes_on_from_there(daemon, client):
    client.register("Spot", {"x": "f32"}, precision=0.25)
    entity = client.create(["Spot"])
    copies = [
        Replica(daemon.connect(), {"all": ["Spot"]}, format="packed") for _ in "ab"
    ]
    leader, follower = settled(client, copies)
    client.set(entity, {"Spot": {"x": 5}})
    leader.client.unsubscribe(leader.id)
    client.set(entity, {"Spot": {"x": 7}})
    follower.sync()
    assert follower.rows == {entity: {"Spot": {"x": 7}}}


def test_one_that_fell_behind_takes_nothing_from_those_that_did_not(start, watch):
    daemon = start("--tick-rate", 100, game=REALM)
    client = daemon.connect()
    entities = client.create(["Name"], count=12)
    readers = daemon.connect(), daemon.connect(slow=True)
    prompt, stalled = [watch(reader, {"all": ["Name"]}) for reader in readers]
    for entity in entities:
        client.set(entity, {"Name": "n" * 100_000})
        prompt.sync()
    client.set(entities[-1], {"Name": "last"})
    stalled.wait_for(lambda: stalled.rows[entities[-1]]["Name"] == "last")
    assert stalled.rows == everything(client, {"all": ["Name"]})
    assert len(stalled.deltas) < len(prompt.deltas)


def test_large_deltas_keep_their_place_among_replies(start, watch):
    drift = """
        wd.system("drift", {
          query = { all = { "Position" } },
          each = function(_, _, position) position.x = position.x + 1 end,
        })
    """
    daemon = start("--paused", game=REALM + drift)
    client = daemon.connect()
    entities = client.create(at(0), count=200)
    watchers = [daemon.connect() for _ in range(3)]
    copies = settled(client, [watch(w, PLACED) for w in watchers for _ in range(2)])
    for x, writer in enumerate(watchers):
        # Stepping publishes more than once before the host takes the output.
        writer.pipeline(("set", entities, at(10 * x + 1)), ("step", 3))
        for copy in copies:
            firsts = [dict(delta["update"])[entities[0]] for delta in copy.sync()]
            assert firsts == [at(10 * x + n) for n in (1, 2, 3, 4)]
            assert copy.rows == dict.fromkeys(entities, at(10 * x + 4))


@pytest.mark.parametrize("seed", seeds(2))
def test_shared_deltas_keep_each_players_own_labels(client, players, watch, seed):
    chance = random.Random(seed)
    set_groups(client, "bob", ["red"])
    entities = client.create(at(0), count=6)
    select = ["Position", "@owner", "@group"]
    inside = near(5, at=[0, 0])
    copies = settled(client, [watch(p, inside, select=select) for p in players])
    for _ in range(150):
        entity = chance.choice(entities)
        change = chance.choice(
            [
                ["set", [entity, {"@owner": chance.choice(["alice", "bob", "carol"])}]],
                ["set", [entity, {"@group": chance.choice(["red", "blue"])}]],
                ["remove", [entity, [chance.choice(select[1:])]]],
                *[["set", [entity, at(chance.randrange(8))]]] * 3,
            ]
        )
        client.batch(
            [change, ["set", [chance.choice(entities), at(chance.randrange(8))]]]
        )
        for player, copy in zip(players, copies):
            copy.sync()
            assert copy.rows == everything(player, inside, select=select)
