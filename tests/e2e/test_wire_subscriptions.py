"""What deltas say, and when. Each test runs in both formats."""

import math
import time

import pytest

from support import (
    Replica,
    create_each,
    everything,
    fails,
    near,
    register_basics,
    wait_until,
)

DRIFT_GAME = """
    local wd = require "worldd"
    wd.register("Position", { x = "f32", y = "f32" })
    wd.register("Drift", { by = "f32", over = "f32" }, { default = { over = 1 } })
    wd.system("drift", {
      query = { all = { "Position", "Drift" } },
      each = function(world, entity, at, drift)
        at.x = (at.x + drift.by) / drift.over
      end,
    })
    wd.command("spawn", {
      run = function(world) world:send(world:create({}), "Spawn") end,
    })
    wd.on_message("Spawn", function(world)
      world:create({ Position = {} }, { count = 5 })
    end)
"""


def at(x, y=0):
    return {"Position": {"x": x, "y": y}}


@pytest.fixture
def reader(daemon, world):
    return daemon.connect()


def test_the_first_delta_follows_the_reply_and_holds_every_match(world, reader, watch):
    entity = world.create({"Shield": 1, "Elf": True})
    world.create(["Dwarf"])
    world.step(3)
    copy = watch(reader, {"all": ["Elf"]})
    assert reader.received.startswith(b"\x94\x01")
    assert copy.rows == {entity: {"Shield": 1, "Elf": True}}
    (delta,), ping = copy.deltas, world.ping()
    assert delta["sub"] == copy.id and delta.get("seq") is None
    for key in ("epoch", "tick", "time"):
        assert delta[key] == ping[key]


def test_an_empty_first_set_is_complete(reader, watch):
    assert watch(reader, {}).rows == {}


def test_each_kind_of_change_comes_in_its_own_list(world, reader, watch):
    copy = watch(reader, {"all": ["Elf"]})
    a = world.create({"Elf": True, **at(1, 2), "Shield": 1})
    assert copy.changes() == {"enter": {a: {"Elf": True, **at(1, 2), "Shield": 1}}}
    world.set(a, {"Position": {"y": 3}})
    assert copy.changes() == {"update": {a: at(1, 3)}}
    world.add(a, {"Name": "Bob", "Melee": True})
    assert copy.changes() == {"update": {a: {"Name": "Bob", "Melee": True}}}
    world.remove(a, ["Shield", "Melee"])
    assert copy.changes() == {"unset": {a: {"Shield", "Melee"}}}
    world.remove(a, ["Elf"])
    assert copy.changes() == {"leave": {a}}
    world.add(a, ["Elf"])
    assert copy.changes() == {"enter": {a: {"Elf": True, **at(1, 3), "Name": "Bob"}}}
    world.destroy(a)
    assert copy.changes() == {"gone": {a}}


def test_a_tick_that_changes_nothing_for_it_sends_nothing(world, reader, watch):
    values = {"Elf": True, "Shield": 1, "Name": "Bob", "Notes": {"a": 1}}
    entity, neighbour = world.create(values, count=2)
    world.remove(neighbour, ["Elf"])
    copy = watch(reader, {"all": ["Elf"]}, select=list(values))
    for request in [
        ("step", 3),
        ("set", entity, values),
        ("set", neighbour, {"Shield": 2}),
        ("add", entity, ["Position", "Dwarf"]),
        ("remove", entity, ["Position"]),
        ("batch", [["set", [entity, {"Shield": 9}]], ["get", [2**40]]]),
        ("batch", [["create", [["Elf"]]], ["destroy", [-1]]]),
        ("destroy", neighbour),
    ]:
        world.pipeline(request)
        assert copy.sync() == [], request


def test_a_change_undone_within_its_tick_leaves_the_copy_right(world, reader, watch):
    a, b, c = create_each(world, [{"Shield": 1}, {}, {"Shield": 1}])
    copy = watch(reader, {})
    world.batch(
        [
            ["remove", [a, ["Shield"]]],
            ["add", [a, {"Shield": 5}]],
            ["add", [b, {"Shield": 5}]],
            ["remove", [b, ["Shield"]]],
            ["set", [c, {"Shield": 2}]],
            ["set", [c, {"Shield": 1}]],
        ]
    )
    copy.sync()
    assert copy.rows == {a: {"Shield": 5}, b: {}, c: {"Shield": 1}}


def test_a_row_that_only_moved_is_not_sent(world, reader, watch):
    first, second, *_ = create_each(world, ({"Shield": n} for n in range(5)))
    copy = watch(reader, {})
    world.destroy(first)
    assert copy.changes() == {"gone": {first}}
    world.add(second, ["Name"])
    assert copy.changes() == {"update": {second: {"Name": ""}}}


def test_a_successor_in_the_same_tick_is_another_entity(world, reader, watch):
    old = world.create({"Shield": 1})
    copy = watch(reader, {})
    _, new = world.batch([["destroy", [old]], ["create", [{"Name": "new"}]]])
    assert copy.changes() == {"gone": {old}, "enter": {new: {"Name": "new"}}}


def test_an_entity_leaves_in_the_tick_that_fails_a_filter(world, reader, watch):
    entity = world.create({"Shield": 1})
    copy = watch(reader, {"where": [["Shield", "=", 1]], "none": ["Name"]}, select=[])
    for out, back in [
        (("set", entity, {"Shield": 2}), ("set", entity, {"Shield": 1})),
        (("add", entity, ["Name"]), ("remove", entity, ["Name"])),
    ]:
        world.request(*out)
        assert copy.changes() == {"leave": {entity}}
        assert copy.deltas[-1]["tick"] == world.ping()["tick"]
        world.request(*back)
        assert copy.changes() == {"enter": {entity: {}}}


def test_an_entity_comes_back_into_view_with_current_values_only(world, reader, watch):
    entity = world.create({**at(0), "Health": {}, "Shield": 1})
    copy = watch(reader, near(10, at=[0, 0]))
    world.set(entity, at(11))
    assert copy.changes() == {"leave": {entity}}
    world.set(entity, {"Health": {"value": 1}})
    world.remove(entity, ["Shield"])
    assert copy.changes() == {}
    world.set(entity, at(10))
    assert copy.changes() == {"enter": {entity: {**at(10), "Health": {"value": 1}}}}


def test_interest_follows_an_entity_past_things_that_stand_still(world, reader, watch):
    scout = world.create({**at(0), "Elf": True})
    west, east = create_each(world, [at(-8), at(1000)])
    copy = watch(reader, {**near(10, of=scout), "none": ["Elf"]})
    assert copy.rows == {west: at(-8)}
    world.set(scout, at(995))
    assert copy.changes() == {"leave": {west}, "enter": {east: at(1000)}}
    world.remove(scout, ["Position"])
    assert copy.changes() == {"leave": {east}}
    world.set(scout, at(0))
    assert copy.changes() == {"enter": {west: at(-8)}}
    world.destroy(scout)
    assert copy.changes() == {"leave": {west}}


@pytest.mark.parametrize("mover", ["entity", "centre"])
def test_margin_delays_leaving_but_not_entering(world, reader, watch, mover):
    centre, entity = create_each(world, [at(0), {**at(12), "Elf": True}])
    copy = watch(reader, {**near(10, of=centre), "all": ["Elf"]}, margin=5)
    assert copy.rows == {}
    for distance, held in [(11, 0), (10, 1), (14, 1), (15, 1), (16, 0), (14, 0)]:
        if mover == "entity":
            world.set(entity, at(distance))
        else:
            world.set(centre, at(12 - distance))
        copy.sync()
        assert copy.rows == ({entity: world.get(entity)} if held else {}), distance


def test_margin_excuses_nothing_but_distance(world, reader, watch):
    entity = world.create({**at(0), "Elf": True})
    copy = watch(reader, {**near(10, at=[0, 0]), "all": ["Elf"]}, margin=5)
    world.remove(entity, ["Elf"])
    assert copy.changes() == {"leave": {entity}}


def test_descendants_and_offsets_come_in_their_parents_tick(world, reader, watch):
    world.register("Place", "Vec2", offset="Velocity")
    parent = world.create(["Place"])
    child = world.create({"Place": {}, "Velocity": {"x": 1}}, parent=parent, name="pet")
    copy = watch(reader, {})
    assert copy.rows == everything(world)
    world.set(parent, {"Place": {"x": 5}})
    assert copy.changes()["update"][child] == {"Place": {"x": 6, "y": 0}}
    world.destroy(parent)
    assert copy.changes() == {"gone": {parent, child}}


def test_every_type_comes_as_query_gives_it(world, reader, watch):
    samples = {"bool": True, "i8": -128, "i64": -(2**63), "u64": 2**64 - 1}
    samples.update(f32=0.1, f64=-1e300, string="é\0", bytes=b"\xff", entity=2**53 - 1)
    samples.update({"any": {"k": [None, 1.5]}, "i16[2]": [-1, 300]})
    samples.update({"string[]": ["", "a"], "Vec2[]": [{"y": 1}], "u8[2][]": [[1, 2]]})
    names = [f"{'Z_a'[i % 3]}{i}" for i in range(len(samples))]
    for name, kind in zip(names, samples):
        world.register(name, kind)
    world.register("All", dict(zip(names, samples)))
    values = dict(zip(names, samples.values()))
    entity = world.create([*names, "All"])
    copy = watch(reader, {})
    assert copy.rows == everything(world)
    world.set(entity, {**values, "All": values, "@owner": "me"})
    copy.sync()
    assert copy.rows == everything(world)


def test_a_delta_comes_before_the_reply_to_its_own_write(start, watch):
    for flags in [["--paused"], ["--tick-rate", 100]]:
        client = register_basics(start(*flags).connect())
        entity = client.create({})
        copy = watch(client, {})
        for value in range(5):
            client.set(entity, {"Shield": value})
            assert copy.completed().rows == {entity: {"Shield": value}}


def test_a_subscription_behind_a_write_starts_with_it(world, watch):
    world.notify("create", {"Shield": 1})
    assert list(watch(world, {}).rows.values()) == [{"Shield": 1}]


def test_subscriptions_are_independent_until_each_is_ended(daemon, world, watch):
    one, other = daemon.connect(), daemon.connect()
    first, second, third = watch(one, {}), watch(one, {}), watch(other, {})
    assert first.id != second.id
    assert one.unsubscribe(first.id) is None
    other.close()
    entity = world.create({})
    assert (first.changes(), second.changes()) == ({}, {"enter": {entity: {}}})
    with fails("not_found"):
        one.unsubscribe(first.id)
    with fails("not_found"):
        world.unsubscribe(third.id)


@pytest.mark.parametrize(
    "options",
    [{"rate": 0}, {"rate": -1}, {"rate": math.nan}, {"margin": -1}, {"format": "xml"}],
    ids=str,
)
def test_a_bad_option_of_subscribe_is_refused(world, options):
    with fails("bad_request", *options):
        world.subscribe(near(1, at=[0, 0]), options)


def test_a_large_first_set_takes_in_what_changes_meanwhile(daemon, world, watch):
    entities = world.create({"Name": "x" * 200}, count=30000)
    copy = Replica(daemon.connect(slow=True), {}, format=watch.format)
    for turn in range(1, 4):
        world.destroy(entities[turn::1000])
        world.set(entities[turn::333], {"Shield": turn})
        world.create({})
    assert len(copy.completed().deltas) > 1
    tick = world.ping()["tick"]
    copy.wait_for(lambda: copy.deltas[-1]["tick"] == tick)
    assert copy.rows == everything(world)


@pytest.mark.parametrize("select", [None, ["Health", "Name"]], ids=str)
def test_a_copy_follows_changes_of_the_schema(world, reader, watch, select):
    entity = world.create({"Health": {"value": 7}, "Name": "Bob"})
    query = {"where": [["Health.value", ">", 0]]}
    copy = watch(reader, query, select=select)
    for request in [
        ("register", "Late", "u8"),
        ("set", entity, {"Late": 1}),
        ("register", "Health", {"armor": "f64", "value": "i64"}),
        ("set", entity, {"Health": {"value": 2**40}}),
        ("remove", entity, ["Late"]),
        ("unregister", "Late"),
        ("register", "Later", "string"),
        ("set", entity, {"Later": "x"}),
        ("set", entity, {"Health": {"value": 0}}),
    ]:
        world.request(*request)
        copy.sync()
        assert copy.rows == everything(world, query, select=select), request


def test_a_subscription_that_outlives_a_name_follows_whoever_takes_it(
    world, reader, watch
):
    copy = watch(reader, {"all": ["Shield"]}, select=["Shield"])
    world.unregister("Shield")
    world.register("Other", "string")
    world.register("Shield", "string")
    entity = world.create({"Shield": "oak", "Other": "x"})
    copy.sync()
    assert copy.rows == {entity: {"Shield": "oak"}}


def test_a_subscription_whose_query_loses_its_meaning_empties(world, reader, watch):
    entity = world.create({"Health": {"value": 7}})
    copy = watch(reader, {"where": [["Health.value", ">", 0]]})
    world.register("Health", {"left": "string"}, drop=["value"])
    world.set(entity, {"Health": {"left": "x"}})
    copy.sync()
    assert copy.rows == {}


class TestWithSystems:
    @pytest.fixture
    def daemon(self, start):
        return start("--paused", game=DRIFT_GAME)

    def test_only_what_a_system_really_changed_is_sent(self, client, watch):
        moving, _ = create_each(client, ({**at(0), "Drift": {"by": n}} for n in (1, 0)))
        copy = watch(client, {})
        client.step()
        assert copy.completed().deltas[-1]["update"] == [[moving, at(1)]]
        client.step(100)
        assert copy.completed().rows[moving]["Position"]["x"] == 101

    def test_a_value_that_is_not_a_number_is_sent_once(self, client, watch):
        entity = client.create({**at(0), "Drift": {"over": 0}})
        copy, nearby = watch(client, {}), watch(client, near(5, at=[0, 0]))
        client.step()
        assert math.isnan(copy.changes()["update"][entity]["Position"]["x"])
        assert nearby.changes() == {"leave": {entity}}
        client.step(5)
        assert copy.changes() == nearby.changes() == {}

    def test_a_late_joiner_gets_what_came_while_nobody_watched(
        self, daemon, client, watch
    ):
        query = {"all": ["Position"]}
        watch(daemon.join("early"), query).client.close()
        wait_until(lambda: len(client.clients()) == 1)
        client.call("spawn")
        client.step()
        copy = watch(daemon.join("late"), query)
        assert list(copy.rows.values()) == [at(0)] * 5
        client.set(query, at(1))
        assert copy.changes() == {"update": dict.fromkeys(copy.rows, at(1))}

    def test_a_copy_follows_a_reload(self, daemon, client, watch):
        client.create({**at(1), "Drift": {"by": 1}})
        copy = watch(daemon.connect(), near(5, at=[0, 0]))
        daemon.write_game(DRIFT_GAME.replace('y = "f32"', 'y = "f64", a = "u8"'))
        assert client.reload()["changes"]
        client.step()
        copy.sync()
        assert copy.rows == everything(client)


class TestRate:
    def test_deltas_of_a_running_world_are_merged_down_to_it(self, start, watch):
        client = start("--tick-rate", 200, game=DRIFT_GAME).connect()
        entity = client.create({**at(0), "Drift": {"by": 1}})
        began = time.monotonic()
        copy = watch(client, {}, rate=20)
        copy.wait_for(lambda: len(copy.deltas) >= 8)
        assert len(copy.deltas) <= 2 + 20 * (time.monotonic() - began)
        first, last = copy.deltas[0], copy.deltas[-1]
        moved = (
            copy.rows[entity]["Position"]["x"] - first["enter"][0][1]["Position"]["x"]
        )
        assert moved == last["tick"] - first["tick"]

    def test_what_it_held_back_comes_without_a_further_tick(self, world, reader, watch):
        brief, kept = world.create({"Shield": 0}, count=2)
        copy = watch(reader, {}, rate=5)
        for value in range(1, 4):
            world.set({}, {"Shield": value})
        world.destroy(brief)
        copy.wait_for(lambda: copy.rows == {kept: {"Shield": 3}})


@pytest.mark.parametrize(
    "fields, value",
    [
        ({"a": "f32", "b": "f32[2]"}, {"a": 1, "b": [2, 3]}),
        ({"a": "f64", "b": "f32[2]"}, {"a": 1, "b": [2, 3]}),
        ({"a": "f32[2]", "b": "f64"}, {"a": [1, 2], "b": 3}),  # reordered in memory
        ({"a": "f64", "b": "f32"}, {"a": 1, "b": 2}),  # padded
        ({"a": "f32", "b": "i32"}, {"a": 1, "b": 2}),
    ],
)
def test_exact_floats_are_packed_alike_whatever_their_layout(client, fields, value):
    client.register("Lump", fields)
    client.create({"Lump": value}, count=2)
    copy = Replica(client, {}, format="packed").completed()
    assert list(copy.rows.values()) == [{"Lump": value}] * 2


class TestPrecision:
    @pytest.fixture(autouse=True)
    def register_spot(self, client):
        fields = {"x": "f32", "y": "f64", "more": "f32[2]", "n": "u8"}
        client.register("Spot", fields, precision=0.25)

    def test_only_packed_deltas_round(self, client, watch):
        entity = client.create({"Spot": {"y": 1.1, "more": [0.5, -2.25], "n": 3}})
        y = {"plain": 1.1, "packed": 1.0}[watch.format]
        assert watch(client, {}).rows == {
            entity: {"Spot": {"x": 0, "y": y, "more": [0.5, -2.25], "n": 3}}
        }

    def test_small_moves_add_up_without_drift(self, client):
        entity = client.create(["Spot"])
        copy = Replica(client, {}, format="packed").completed()
        for turn in range(1, 61):
            client.set(entity, {"Spot": {"y": turn * -0.06}})
            spot = copy.completed().rows[entity]["Spot"]
            assert spot["y"] == pytest.approx(turn * -0.06, abs=0.125)

    def test_values_too_large_for_steps_are_exact(self, client):
        entity = client.create(["Spot"])
        copy = Replica(client, {}, format="packed").completed()
        for y in [1, 1e300, 2, 2.0**37, -(2.0**37), 2.0**39 + 0.125, -1e300, 0]:
            client.set(entity, {"Spot": {"y": y}})
            assert copy.completed().rows == everything(client)

    def test_a_move_within_one_step_is_not_sent(self, client):
        entity = client.create(["Spot"])
        copy = Replica(client, {}, format="packed").completed()
        client.set(entity, {"Spot": {"x": 0.01, "n": 1}})
        assert copy.completed().rows[entity]["Spot"]["n"] == 1
        client.register("Heat", "f32", precision=0.5)
        client.set(entity, {"Heat": 1})
        deltas = len(copy.completed().deltas)
        client.set(entity, {"Heat": 1.1})
        assert len(copy.completed().deltas) == deltas

    def test_floats_in_lists_and_scalars_round_too(self, client):
        client.register("Path", "f32[]", precision=0.5)
        client.register("Heat", "f32", precision=0.5)
        entity = client.create({"Path": [1.1], "Heat": 0.1})
        copy = Replica(client, {}, format="packed").completed()
        assert copy.rows == {entity: {"Path": [1], "Heat": 0}}
        client.set(entity, {"Path": [1.4, -3.1], "Heat": 0.9})
        assert copy.completed().rows == {entity: {"Path": [1.5, -3], "Heat": 1}}
