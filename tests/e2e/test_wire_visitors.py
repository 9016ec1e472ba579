"""Routes, and the visitors that are built in."""

import pytest

from support import everything, fails

# For each strongest route: a type that has it, its options, and the routes in its row.
ROUTES = {
    "unmanaged": ({"n": "u8[2]"}, {}, ["struct", "new", "unconstrained"]),
    "struct": ({"n": "string"}, {}, ["new", "unconstrained"]),
    "class_new": ("any", {"default": 1}, ["class", "new", "unconstrained"]),
    "class": ("any", {}, ["unconstrained"]),
}
EVERY_ROUTE = [*ROUTES, "new", "unconstrained"]


@pytest.mark.parametrize("strongest", ROUTES)
def test_a_route_is_the_strongest_or_a_chosen_one_of_its_row(client, strongest):
    kind, options, weaker = ROUTES[strongest]
    client.register("Usual", kind, options)
    assert client.visit("describe", ["Usual"])[0]["route"] == strongest
    for route in EVERY_ROUTE:
        name = f"By_{route}"
        (outcome,) = client.pipeline(
            ("register", name, kind, {**options, "route": route})
        )
        if route not in [strongest, *weaker]:
            assert outcome.code in ("bad_request", "bad_value")
            continue
        described, summed, reset = (
            client.visit(visitor, [name])[0]
            for visitor in ("describe", "stats", "reset")
        )
        assert (described["route"], described["visited"]) == (route, True)
        assert summed["visited"] is (route == "unmanaged")
        assert reset["visited"] is (route not in ("class", "unconstrained"))


def test_a_migration_changes_the_route(client):
    client.register("Unit", {"hp": "u8"})
    client.register("Unit", {"hp": "u8", "name": "string"})
    assert client.visit("describe", ["Unit"])[0]["route"] == "struct"


def test_describe_answers_for_each_registration_in_order(world):
    by_name = {c["name"]: c for c in world.schema()["components"]}
    visits = world.visit("describe", ["Velocity", by_name["Position"]["id"], "Elf"])
    for visit, name in zip(visits, ["Velocity", "Position", "Elf"], strict=True):
        assert visit.keys() == {"component", "visited", "route", "count", "result"}
        assert (visit["component"], visit["count"]) == (name, 0)
        for key in ("name", "id", "type"):
            assert visit["result"][key] == by_name[name][key]


def test_stats_covers_the_targets_that_have_the_component(world):
    for x, y, shield in [(1, -2, 200), (3, 8, 100)]:
        world.create({"Position": {"x": x, "y": y}, "Shield": shield, "Elf": True})
    world.create({"Position": {"x": 99}})
    world.create(["Elf"])
    position, shield = world.visit(
        "stats", ["Position", "Shield"], target={"all": ["Elf"]}
    )
    assert position["count"] == shield["count"] == 2
    assert position["result"] == {
        "x": {"min": 1, "max": 3, "sum": 4},
        "y": {"min": -2, "max": 8, "sum": 6},
    }
    assert shield["result"] == {"value": {"min": 100, "max": 200, "sum": 300}}


def test_stats_is_exact_for_large_integers(client):
    client.register("Big", "u64")
    client.create({"Big": 2**53 + 1})
    client.create({"Big": 2})
    (visit,) = client.visit("stats", ["Big"], target={})
    assert visit["result"]["value"] == {
        "min": 2,
        "max": 2**53 + 1,
        "sum": 2**53 + 3,
    }


def test_reset_restores_the_default_in_its_place_among_writes(world):
    hurt, spared = world.create({"Health": {"value": 1}, "Name": "Bob"}, count=2)
    bare = world.create({})
    _, visits, _ = world.pipeline(
        ("set", hurt, {"Health": {"value": 2}}),
        ("visit", "reset", ["Health", "Name"], {"target": [hurt, bare]}),
        ("add", bare, {"Name": "late"}),
    )
    assert [visit["count"] for visit in visits] == [1, 1]
    assert everything(world) == {
        hurt: {"Health": {"value": 100}, "Name": ""},
        spared: {"Health": {"value": 1}, "Name": "Bob"},
        bare: {"Name": "late"},
    }


def test_reset_cannot_corrupt_a_family(client):
    parent = client.create({})
    child = client.create({}, parent=parent)
    client.pipeline(("visit", "reset", ["@parent"], {"target": child}))
    listed = client.family(parent)["children"] == [[child, None]]
    assert client.family(child)["parent"] == (parent if listed else None)
    assert client.has(child, ["@parent"]) is listed


def test_what_cannot_be_visited_is_skipped_unless_strict(world):
    entity = world.create({"Shield": 1, "Notes": 1})
    for name, code in [("Nothing", "no_such_component"), ("Notes", "rejected")]:
        with fails(code, name):
            world.visit("reset", ["Shield", name], target=entity, strict=True)
    assert world.get(entity) == {"Shield": 1, "Notes": 1}
    visits = world.visit("reset", ["Nothing", 30000, "Notes", "Shield"], target=entity)
    assert [visit["visited"] for visit in visits] == [False, False, False, True]
    assert world.get(entity) == {"Shield": 0, "Notes": 1}


def test_an_unknown_visitor_is_not_found(world):
    with fails("not_found", "rest", "reset"):
        world.visit("rest", ["Shield"])
