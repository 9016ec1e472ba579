"""Creating, changing, reading and destroying entities."""

import random

import pytest

from support import TAGS, everything, fails

ORIGIN = {"x": 0, "y": 0}


@pytest.fixture
def dead(world):
    entity = world.create({})
    world.destroy(entity)
    return entity


def test_create_takes_values_or_a_list_of_components(world):
    given = world.create({"Position": {"y": 2}, "Name": "Bob", "Elf": True})
    listed = world.create(["Position", "Health", "Elf"])
    assert everything(world) == {
        given: {"Position": {"x": 0, "y": 2}, "Name": "Bob", "Elf": True},
        listed: {"Position": ORIGIN, "Health": {"value": 100}, "Elf": True},
    }


@pytest.mark.parametrize("count", [0, 1, 2, 20000])
def test_count_makes_a_list_of_entities(world, count):
    entities = world.create({"Name": "twin", "Elf": True}, count=count)
    assert len(set(entities)) == count
    assert everything(world) == dict.fromkeys(entities, {"Name": "twin", "Elf": True})


def test_entities_made_together_share_nothing(world):
    first, second, third = world.create({"Name": "twin", "Notes": [1]}, count=3)
    world.set(first, {"Name": "changed"})
    world.destroy(second)
    assert world.get(third) == {"Name": "twin", "Notes": [1]}


@pytest.mark.parametrize(
    "options",
    [{"count": -1}, {"count": 1.5}, {"count": "2"}, {"owner": 5}, {"name": "orphan"}],
    ids=str,
)
def test_create_refuses_a_bad_option(world, options):
    with fails("bad_request"):
        world.create({}, options)
    assert world.count({}) == 0


def test_create_names_an_unknown_prefab(world):
    with fails("not_found", "Knight"):
        world.create({}, prefab="Knight")


def test_create_sets_the_owner(world):
    assert world.get(world.create({}, owner="alice")) == {"@owner": "alice"}


def test_a_component_listed_twice_counts_once(world):
    entity = world.create(["Name", "Name", "Elf", "Elf"])
    assert world.get(entity) == {"Name": "", "Elf": True}
    assert world.remove(entity, ["Name", "Name"]) == 1


def test_add_never_overwrites_and_counts_what_changed(world):
    full, bare = world.create({"Shield": 1, "Elf": True}), world.create({})
    assert world.add(full, {"Shield": 2}) == 0
    assert world.add([full, bare], {"Shield": 2, "Elf": True}) == 1
    assert world.add({}, {"Shield": 3, "Melee": True}) == 2
    assert world.get(full, ["Shield"]) == {"Shield": 1}
    assert world.get(bare, ["Shield"]) == {"Shield": 2}


def test_set_adds_or_overwrites_and_counts_what_it_reached(world):
    same, other, bare = (world.create(v) for v in [{"Shield": 2}, {"Shield": 1}, {}])
    assert world.set([same, other, bare], {"Shield": 2}) == 3
    assert everything(world) == dict.fromkeys([same, other, bare], {"Shield": 2})
    assert world.set(same, {}) == 1


def test_set_leaves_alone_what_is_nil_or_left_out(world):
    values = {"Position": {"x": 1, "y": 2}, "Shield": 3, "Name": "Bob", "Elf": True}
    entity = world.create(values)
    world.set(entity, dict.fromkeys(values))
    world.set(entity, list(values))
    world.set(entity, {"Position": {"x": None}})
    assert world.get(entity) == values
    world.set(entity, {"Position": {"y": 5}})
    assert world.get(entity)["Position"] == {"x": 1, "y": 5}


def test_set_merges_with_each_targets_own_value(world):
    a, b = world.create({"Position": {"x": 1}}), world.create({"Position": {"x": 2}})
    bare = world.create({})
    world.set({}, {"Position": {"y": 9}})
    assert everything(world) == {
        entity: {"Position": {"x": x, "y": 9}}
        for entity, x in [(a, 1), (b, 2), (bare, 0)]
    }


def test_set_merges_nested_fields_and_replaces_lists(world):
    world.register("Route", {"start": "Vec2", "stops": "Vec2[]"})
    point = {"x": 1, "y": 2}
    entity = world.create({"Route": {"start": point, "stops": [point, point]}})
    world.set(entity, {"Route": {"start": {"y": 5}, "stops": [{"y": 6}]}})
    assert world.get(entity)["Route"] == {
        "start": {"x": 1, "y": 5},
        "stops": [{"x": 0, "y": 6}],
    }


def test_nil_is_a_value_of_an_entity_or_any(world):
    world.register("Aim", {"at": "entity", "why": "any", "power": "u8"})
    aim = {"at": 7, "why": "spite", "power": 1}
    entity = world.create({"Target": 7, "Notes": 1, "Aim": aim})
    world.set(entity, ["Target", "Notes", "Aim"])
    assert world.get(entity) == {"Target": 7, "Notes": 1, "Aim": aim}
    world.set(entity, {"Target": None, "Notes": None, "Aim": dict.fromkeys(aim)})
    cleared = {"at": None, "why": None, "power": 1}
    assert world.get(entity) == {"Target": None, "Notes": None, "Aim": cleared}


def test_remove_counts_what_changed_and_the_entity_lives_on(world):
    full, bare = world.create(["Shield", "Elf"]), world.create({})
    assert world.remove([full, bare], ["Shield", "Elf", "Name"]) == 1
    assert world.remove(full, ["Shield"]) == 0
    assert everything(world) == {full: {}, bare: {}}


def test_a_removed_value_is_forgotten(world):
    entity = world.create({"Health": {"value": 1}, "Name": "Bob"})
    world.remove(entity, ["Health", "Name"])
    world.add(entity, ["Health", "Name"])
    assert world.get(entity) == {"Health": {"value": 100}, "Name": ""}


def test_a_new_entity_inherits_nothing_from_a_dead_one(world):
    world.destroy(world.create({"Name": "old", **dict.fromkeys(TAGS)}))
    assert world.get(world.create(["Name"])) == {"Name": ""}


def test_get_gives_only_what_the_entity_has(world):
    entity = world.create({"Shield": 1, "Name": "Bob", "Elf": True})
    assert world.get(entity, ["Shield", "Health", "Elf", "Dwarf"]) == {
        "Shield": 1,
        "Elf": True,
    }
    assert world.get(entity, []) == {}


def test_a_list_of_components_is_called_by_its_own_name_when_it_is_none(world):
    with fails("bad_request", "components must be a list"):
        world.get(world.create({}), "Health")
    with fails("bad_request", "select must be a list"):
        world.query({}, select="Health")


def test_has_asks_for_life_and_every_component(world, dead):
    entity = world.create(["Shield", "Elf"])
    assert world.has(entity, []) is True
    assert world.has(entity, ["Shield", "Elf"]) is True
    assert world.has(entity, ["Shield", "Dwarf"]) is False
    assert world.has(dead, []) is False
    assert world.has(2**53 - 1, []) is False


def test_a_dead_entity_alone_is_an_error(world, dead):
    world.create(["Shield"])
    for entity in [dead, 2**53 - 1]:
        for method, *args in [
            ("add", ["Elf"]),
            ("set", ["Elf"]),
            ("set", {}),
            ("remove", ["Shield"]),
            ("destroy",),
            ("get",),
            ("family",),
            ("detach",),
            ("send", "Hello"),
        ]:
            with fails("no_such_entity", entity):
                world.request(method, entity, *args)


def test_a_dead_entity_in_a_list_is_skipped(world, dead):
    targets = [dead, world.create({}), 2**53 - 1]
    assert world.add(targets, ["Elf"]) == 1
    assert world.set(targets, ["Elf"]) == 1
    assert world.remove(targets, ["Elf"]) == 1
    assert world.destroy(targets) == 1
    assert world.destroy([dead]) == 0


def test_an_empty_list_targets_nothing_and_an_empty_query_everything(world):
    world.create({}, count=3)
    assert world.set([], ["Elf"]) == world.destroy([]) == 0
    assert world.destroy({}) == 3


def test_an_entity_listed_twice_dies_once(world):
    entity = world.create({})
    assert world.add([entity, entity], ["Elf"]) == 1
    assert world.destroy([entity, entity]) == 1


def test_a_target_of_the_wrong_kind_reaches_nothing(world):
    entity = world.create({})
    for target in ["all", True, 1.5, [entity, "x"], [[entity]], {"al": []}]:
        with fails("bad_request"):
            world.destroy(target)
    (refusal,) = world.pipeline(("destroy", None))
    assert refusal.code in ("bad_request", "no_such_entity")
    assert world.count({}) == 1


def test_a_query_target_is_matched_before_it_is_changed(world):
    world.create({"Shield": 1}, count=3000)
    assert world.set({"none": ["Name"]}, {"Name": "moved"}) == 3000
    assert world.set({"where": [["Shield", "<", 9]]}, ["Position"]) == 3000
    assert world.remove({"all": ["Shield"]}, ["Shield"]) == 3000
    assert world.destroy({"all": ["Name", "Position"], "none": ["Shield"]}) == 3000


def test_a_moved_row_keeps_its_values_and_tags(daemon, world):
    chance = random.Random(1)

    def some_values():
        number = chance.randrange(256)
        values = {"Shield": number, "Name": str(number), "Health": {"value": -number}}
        values.update(dict.fromkeys(TAGS, True))
        return {name: value for name, value in values.items() if chance.random() < 0.5}

    made = [some_values() for _ in range(600)]
    model = dict(zip(world.batch([["create", [values]] for values in made]), made))
    for _ in range(6):
        requests = []
        for entity in chance.choices(list(model), k=400):
            method = chance.choice(["set", "add", "remove"] * 3 + ["destroy"])
            values = some_values()
            if entity not in model:
                continue
            if method == "destroy":
                requests.append((method, entity))
                del model[entity]
            elif method == "remove":
                requests.append((method, entity, list(values)))
                model[entity] = {
                    k: v for k, v in model[entity].items() if k not in values
                }
            else:
                requests.append((method, entity, values))
                old = model[entity]
                model[entity] = (
                    {**old, **values} if method == "set" else {**values, **old}
                )
        world.pipeline(*requests)
        assert everything(world) == model
    assert everything(daemon.restart(crash=True)) == model
