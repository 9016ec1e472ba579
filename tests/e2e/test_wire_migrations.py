"""Defining something differently carries its stored values over, or is refused."""

import pytest

from support import everything, fails, ids


@pytest.fixture
def unit(client):
    client.register("Unit", {"hp": "u8", "name": "string"})
    return client.create({"Unit": {"hp": 200, "name": "Bob"}})


def test_a_new_field_takes_its_default(client, unit):
    before = client.register("Unit", "Unit")
    fields = {"armor": "f64", "hp": "u8", "name": "string", "title": "string"}
    assert client.register("Unit", fields, default={"hp": 1, "title": "Sir"}) == before
    expected = {"armor": 0, "hp": 200, "name": "Bob", "title": "Sir"}
    assert client.get(unit) == {"Unit": expected}


@pytest.mark.parametrize(
    "old, new, value",
    [
        ("u8", "u16", 255),
        ("u8", "i16", 255),
        ("i8", "i64", -128),
        ("u32", "i64", 2**32 - 1),
        ("u32", "u64", 2**32 - 1),
        ("i16", "f32", -32768),
        ("u32", "f64", 2**32 - 1),
        ("f32", "f64", 1.5),
        ("u8[2]", "u16[2]", [1, 255]),
        ("u8[]", "i32[]", [1, 2, 255]),
        ("u8[2]", "u8[]", [1, 255]),
    ],
    ids=str,
)
def test_lossless_widening_is_automatic(client, old, new, value):
    client.register("Scalar", old)
    client.register("Struct", {"field": old})
    values = {"Scalar": value, "Struct": {"field": value}}
    entity = client.create(values)
    client.register("Scalar", new)
    client.register("Struct", {"field": new})
    assert client.get(entity) == values
    assert client.schema()["types"]["Struct"] == {"field": new}


@pytest.mark.parametrize(
    "old, new",
    [
        ("u16", "u8"),
        ("u8", "i8"),
        ("i8", "u64"),
        ("u64", "i64"),
        ("i32", "f32"),
        ("i64", "f64"),
        ("f64", "f32"),
        ("f32", "i64"),
        ("u8", "bool"),
        ("string", "u8"),
        ("bytes", "string"),
        ("any", "string"),
        ("u64", "entity"),
        ("u8[3]", "u8[2]"),
        ("u8[]", "u8[2]"),
        ("u16[]", "u8[]"),
    ],
)
def test_a_change_that_could_lose_data_is_refused(client, old, new):
    client.register("Scalar", old)
    client.register("Struct", {"field": old})
    client.create(["Scalar", "Struct"])
    before = client.schema(), everything(client)
    with fails("schema_conflict", "Scalar"):
        client.register("Scalar", new)
    with fails("schema_conflict", "Struct", "field"):
        client.register("Struct", {"field": new})
    assert (client.schema(), everything(client)) == before


def test_a_missing_field_is_refused_with_the_words_to_write(client, unit):
    with fails("schema_conflict", "name", "drop"):
        client.register("Unit", {"hp": "u8"})
    with fails("schema_conflict", "hp", "was"):
        client.register("Unit", {"life": "u8", "name": "string"})
    assert client.get(unit) == {"Unit": {"hp": 200, "name": "Bob"}}


@pytest.mark.parametrize("method", ["register", "define_type"])
def test_was_and_drop_apply_once(client, unit, method):
    for _ in range(2):
        history = {"was": {"life": "hp"}, "drop": ["name"]}
        client.request(method, "Unit", {"life": "i32"}, history)
        assert client.get(unit) == {"Unit": {"life": 200}}


def test_was_and_drop_are_harmless_in_a_new_world(client):
    client.register("Unit", {"life": "i32"}, was={"life": "hp"}, drop=["name"])
    assert client.get(client.create(["Unit"])) == {"Unit": {"life": 0}}


def test_a_renamed_fields_old_name_may_be_used_again(client, unit):
    fields = {"life": "u8", "hp": "u8", "name": "string"}
    client.register("Unit", fields, was={"life": "hp"})
    client.set(unit, {"Unit": {"hp": 7}})
    client.register("Unit", fields, was={"life": "hp"})
    assert client.get(unit) == {"Unit": {"life": 200, "hp": 7, "name": "Bob"}}


def test_a_rename_cannot_narrow(client, unit):
    with fails("schema_conflict"):
        client.register("Unit", {"life": "i8", "name": "string"}, was={"life": "hp"})


def test_a_dropped_field_does_not_come_back(client, unit):
    client.register("Unit", {"hp": "u8"}, drop=["name"])
    client.register("Unit", {"hp": "u8", "name": "string"})
    assert client.get(unit) == {"Unit": {"hp": 200, "name": ""}}


def test_changing_a_type_migrates_all_that_use_it(client):
    client.define_type("Vec", {"x": "f32"})
    client.register("Position", "Vec", default={"x": 9})
    client.register("Velocity", "Vec")
    client.register("Path", {"ends": "Vec[2]", "points": "Vec[]", "start": "Vec"})

    def values(vec):
        path = {"ends": [vec(3), vec(4)], "points": [vec(5), vec(6)], "start": vec(7)}
        return {"Position": vec(1), "Velocity": vec(2), "Path": path}

    entity = client.create(values(lambda n: {"x": n}))
    client.define_type("Vec", {"a": "string", "east": "f64"}, was={"east": "x"})
    assert client.get(entity) == values(lambda n: {"a": "", "east": n})
    assert client.get(client.create(["Position"]))["Position"] == {"a": "", "east": 9}


def test_every_row_of_every_table_is_migrated(world):
    entities = world.create({"Health": {"value": 1}, "Name": "n"}, count=5000)
    world.set(entities[::2], {"Shield": 2, "Health": {"value": -2}})
    world.set(entities[::3], ["Goblin"])
    expected = everything(world)
    for values in expected.values():
        values["Health"]["pad"] = [0] * 16
    world.register("Health", {"pad": "u64[16]", "value": "i64"})
    assert everything(world) == expected


def test_a_schema_id_renames_a_component(client):
    component = client.register("Life", "u8", schema_id=5)
    entity = client.create({"Life": 3})
    assert client.register("Health", "u16", schema_id=5) == component
    assert client.get(entity) == {"Health": 3}
    with fails("no_such_component", "Life"):
        client.get(entity, ["Life"])


def test_a_rename_cannot_take_another_components_name(client):
    client.register("Life", "u8", schema_id=5)
    client.register("Health", "u8", schema_id=6)
    entity = client.create({"Life": 1, "Health": 2})
    (refusal,) = client.pipeline(("register", "Health", "u8", {"schema_id": 5}))
    assert refusal.code in ("conflict", "schema_conflict")
    assert client.get(entity) == {"Life": 1, "Health": 2}


def test_a_tag_may_gain_fields_and_lose_them_again(client):
    client.register("Poison", {})
    sick, well = client.create(["Poison"]), client.create({})
    client.register("Poison", {"damage": "u8"}, default={"damage": 2})
    assert everything(client) == {sick: {"Poison": {"damage": 2}}, well: {}}
    with fails("schema_conflict", "damage"):
        client.register("Poison", {})
    client.register("Poison", {}, drop=["damage"])
    assert everything(client) == {sick: {"Poison": True}, well: {}}


def test_options_are_replaced_whole(client):
    client.register("Crown", "u8", default=5, unique=True)
    first = client.create(["Crown"])
    client.register("Crown", "u8")
    second = client.create(["Crown"])
    assert everything(client) == {first: {"Crown": 5}, second: {"Crown": 0}}


def test_read_is_only_loosened_by_saying_so(client):
    component = client.register("Secret", "u8", read="server")
    with fails("schema_conflict", "Secret", "read"):
        client.register("Secret", "u8")
    assert client.register("Secret", "u8", read="all") == component


def test_indexes_follow_a_migration(client):
    client.register("Spot", {"x": "f32", "y": "f32", "team": "u8"}, index=["team"])
    entity = client.create({"Spot": {"x": 50, "y": 50, "team": 3}})
    near = {"near": {"component": "Spot", "radius": 1, "at": [50, 50]}}
    assert ids(client, {**near, "where": [["Spot.team", "=", 3]]}) == [entity]
    fields = {"a": "u64", "side": "u32", "x": "f64", "y": "f64"}
    client.register("Spot", fields, was={"side": "team"}, index=["side"])
    assert ids(client, near) == [entity]
    assert ids(client, {"where": [["Spot.side", "=", 3]]}) == [entity]


def test_a_migration_keeps_its_place_among_the_writes_of_a_tick(daemon, client, unit):
    client.pipeline(
        ("set", unit, {"Unit": {"hp": 1}}),
        ("register", "Unit", {"hp": "u32", "name": "string", "xp": "u8"}),
        ("set", unit, {"Unit": {"xp": 2}}),
        ("register", "Unit", {"hp": "u64", "xp": "u8"}, {"drop": ["name"]}),
    )
    assert daemon.restart(crash=True).get(unit) == {"Unit": {"hp": 1, "xp": 2}}


def test_a_swap_of_two_names_is_refused_rather_than_ignored(client):
    fields = {"x": "u8", "y": "u8", "z": "u8"}
    client.register("Spot", fields)
    for was in [{"x": "y", "y": "x"}, {"x": "y", "y": "z", "z": "x"}]:
        with fails("bad_request", "swap"):
            client.register("Spot", fields, was=was)


@pytest.mark.parametrize(
    "old, new", [("Part", "Kit"), ({"held": "Part"}, {"held": "Kit"})]
)
def test_a_types_drop_does_not_discard_the_fields_of_another(client, old, new):
    client.define_type("Part", {"worth": "u8"})
    client.define_type("Kit", {"size": "u8"}, drop=["worth"])
    client.register("Bag", old)
    with fails("schema_conflict"):
        client.register("Bag", new)


def test_an_array_that_becomes_a_list_is_empty_by_default(client):
    client.define_type("Kit", {"slots": "u8[3]"})
    client.register("Bag", "Kit")
    client.define_type("Kit", {"slots": "u8[]"})
    assert client.get(client.create(["Bag"])) == {"Bag": {"slots": []}}
