"""Defining types, registering components, and the ways to name one."""

import pytest

from support import everything, fails, ids

BAD_NAMES = ["", "9lives", "two words", "a.b", "a-b", "é", "@mine", "a\0", "T[]"]


def described(client, name):
    (component,) = [c for c in client.schema()["components"] if c["name"] == name]
    return component


def test_the_schema_lists_types_and_components(client):
    assert client.define_type("Vec2", {"x": "f32", "y": "f32"}) is None
    position = client.register("Position", "Vec2")
    client.register("Bag", {"items": "Vec2[]", "slots": "u8[4]"})
    client.register("Goblin", {})
    schema = client.schema()
    assert schema["types"]["Vec2"] == {"x": "f32", "y": "f32"}
    assert schema["types"]["Bag"] == {"items": "Vec2[]", "slots": "u8[4]"}
    assert schema["commands"] == {}
    expected = {"id": position, "type": "Vec2", "tag": False, "route": "unmanaged"}
    assert described(client, "Position").items() >= expected.items()
    assert described(client, "Bag")["type"] == "Bag"
    assert described(client, "Goblin")["tag"] is True


def test_the_schema_shows_a_components_options(daemon, client):
    client.register("Offset", {"x": "f32"})
    options = {"default": {"x": 1.5}, "schema_id": 77, "unique": True, "index": ["x"]}
    options.update(offset="Offset", route="new", precision=0.25)
    options.update(read="group", write="owner", save="snapshot")
    client.register("Spot", "Offset", options)
    assert described(client, "Spot").items() >= options.items()
    assert described(daemon.restart(), "Spot").items() >= options.items()


def test_one_type_has_many_independent_registrations(client):
    assert client.register("Health", "f32") != client.register("Stamina", "f32")
    entity = client.create({"Health": 1, "Stamina": 2})
    client.set(entity, {"Health": 3})
    assert client.get(entity) == {"Health": 3, "Stamina": 2}


def test_a_type_without_fields_makes_tags(client):
    client.define_type("Marker", {})
    client.register("Red", "Marker")
    client.register("Blue", "Marker")
    assert client.get(client.create(["Blue"])) == {"Blue": True}


def test_defining_the_same_again_is_harmless(client):
    first = client.register("Health", {"now": "i32", "most": "i32"}, unique=True)
    entity = client.create({"Health": {"now": 1, "most": 2}})
    schema = client.schema()
    client.define_type("Health", {"most": "i32", "now": "i32"})
    assert (
        client.register("Health", {"most": "i32", "now": "i32"}, unique=True) == first
    )
    assert client.register("Health", "Health", unique=True) == first
    assert client.schema() == schema
    assert client.get(entity) == {"Health": {"now": 1, "most": 2}}


def test_a_malformed_name_is_refused(client):
    schema = client.schema()
    for name in BAD_NAMES:
        for request in [
            ("define_type", name, {"x": "u8"}),
            ("define_type", "T", {name: "u8"}),
            ("register", name, "u8"),
        ]:
            (refusal,) = client.pipeline(request)
            assert refusal.code in ("bad_request", "bad_value"), request
    assert client.schema() == schema


def test_names_are_case_sensitive(client):
    assert client.register("_hp9", "u8") != client.register("_HP9", "u8")
    with fails("no_such_component", "_Hp9"):
        client.create(["_Hp9"])


def test_an_unknown_type_is_not_found(client):
    with fails("not_found", "Vec9"):
        client.register("Position", "Vec9")
    with fails("not_found", "Vec9"):
        client.define_type("Path", {"points": "Vec9[]"})


def test_a_type_that_cannot_exist_is_refused(client):
    client.define_type("Inner", {"n": "u8"})
    client.define_type("Outer", {"inner": "Inner"})
    schema = client.schema()
    texts = ["u8[0]", "u8[-1]", "u8[", "u8[x]", "u8[1]x", "[]", "", "object", 5, None]
    texts += ["u8[4294967297]", "u8[99999999999999999999]", "u64[65536][65536]"]
    for refusal in client.pipeline(
        *[("define_type", "T", {"x": text}) for text in texts],
        ("define_type", "T", {"me": "T"}),
        ("define_type", "Inner", {"n": "u8", "outer": "Outer"}),
        ("define_type", "Inner", {"n": "u8", "more": "Inner[]"}),
        ("define_type", "f32", {"x": "u8"}),
    ):
        assert isinstance(refusal, Exception)
    assert client.schema() == schema


@pytest.mark.parametrize(
    "options",
    [
        {"default": {"x": "one"}},
        {"default": {"y": 1}},
        {"schema_id": "one"},
        {"unique": "yes"},
        {"index": ["y"]},
        {"offset": "Nothing"},
        {"route": "scenic"},
        {"precision": -1},
        {"read": "nobody"},
        {"write": "all"},
        {"save": "sometimes"},
    ],
    ids=str,
)
def test_a_bad_option_leaves_neither_component_nor_type(client, options):
    schema = client.schema()
    (refusal,) = client.pipeline(("register", "Spot", {"x": "f32"}, options))
    assert refusal.code in ("bad_request", "bad_value", "no_such_component")
    assert client.schema() == schema


def test_a_default_fills_what_is_left_out(client):
    client.register(
        "Unit",
        {"hp": "i32", "name": "string", "xp": "u8"},
        default={"hp": 9, "name": "Bob"},
    )
    usual = {"hp": 9, "name": "Bob", "xp": 0}
    for values in [["Unit"], {"Unit": None}, {"Unit": {}}, {"Unit": {"hp": None}}]:
        assert client.get(client.create(values)) == {"Unit": usual}
    assert client.get(client.create({"Unit": {"hp": 0}}))["Unit"] == {**usual, "hp": 0}


def test_nil_overrides_the_default_of_an_entity_or_any(client):
    client.register("Note", "any", default="blank")
    client.register("Aim", {"at": "entity"}, default={"at": 5})
    assert client.get(client.create(["Note", "Aim"])) == {
        "Note": "blank",
        "Aim": {"at": 5},
    }
    values = {"Note": None, "Aim": {"at": None}}
    assert client.get(client.create(values)) == values


@pytest.mark.parametrize("kind", ["u8", {}], ids=["component", "tag"])
def test_a_unique_component_has_one_holder(client, kind):
    client.register("Crown", kind, unique=True)
    with fails("conflict", "Crown"):
        client.create(["Crown"], count=2)
    king, heir = client.create(["Crown"]), client.create({})
    assert client.set(king, ["Crown"]) == 1
    for request in [("create",), ("add", heir), ("set", heir)]:
        with fails("conflict", "Crown"):
            client.request(*request, ["Crown"])
    client.batch([["remove", [king, ["Crown"]]], ["add", [heir, ["Crown"]]]])
    assert ids(client, {"all": ["Crown"]}) == [heir]
    client.destroy(heir)
    assert client.add(king, ["Crown"]) == 1


def test_a_component_with_two_holders_cannot_become_unique(client):
    client.register("Crown", "u8")
    client.create(["Crown"], count=2)
    (refusal,) = client.pipeline(("register", "Crown", "u8", {"unique": True}))
    assert refusal.code in ("conflict", "schema_conflict")
    assert client.create(["Crown"])


@pytest.mark.parametrize("name", ["Shield", "Goblin"])
def test_unregister_needs_a_component_that_nobody_holds(world, name):
    entity = world.create([name])
    with fails("conflict", name):
        world.unregister(name)
    world.remove(entity, [name])
    assert world.unregister(name) is None
    with fails("no_such_component", name):
        world.unregister(name)
    world.register(name, "string")
    assert world.get(entity) == {}
    assert world.get(world.create({name: "new"})) == {name: "new"}


def test_a_component_is_named_by_name_id_or_type(world):
    position = described(world, "Position")["id"]
    entity = world.create({position: {"x": 1}, "Velocity": {"x": 2}})
    for name in ["Position", position, {"type": "Vec2"}]:
        assert world.get(entity, [name]) == {"Position": {"x": 1, "y": 0}}
        assert world.has(entity, [name])
        assert world.count({"all": [name]}) == 1
        assert world.count({"near": {"component": name, "radius": 0, "at": [1, 0]}})
        assert world.get(world.batch([["create", [[name]]]])[0]).keys() == {"Position"}
        world.destroy({"none": ["Velocity"]})
    assert world.get(world.create([{"type": "f32"}])) == {"Stamina": 0}


@pytest.mark.parametrize(
    "name", ["Nothing", 30000, 2**32 + 5, {"type": "f64"}], ids=str
)
def test_an_unknown_component_is_refused_everywhere(world, name):
    entity = world.create({})
    for request in [
        ("create", [name]),
        ("add", entity, [name]),
        ("set", [], [name]),
        ("remove", entity, [name]),
        ("get", entity, [name]),
        ("has", entity, [name]),
        ("expect", entity, [name]),
        ("count", {"all": [name]}),
        ("count", {"any": [name]}),
        ("count", {"none": [name]}),
        ("query", {}, {"select": [name]}),
        ("unregister", name),
    ]:
        with fails("no_such_component"):
            world.request(*request)


def test_built_in_components_are_absent_until_set(client):
    entity = client.create({})
    assert everything(client) == {entity: {}}
    client.set(entity, {"@owner": "alice", "@group": "red"})
    assert client.get(entity) == {"@owner": "alice", "@group": "red"}
    assert client.remove(entity, ["@owner"]) == 1
    assert client.get(entity) == {"@group": "red"}


@pytest.mark.parametrize("name", ["@owner", "@group", "@parent", "@machine"])
def test_a_built_in_component_cannot_be_changed(client, name):
    for refusal in client.pipeline(("unregister", name), ("register", name, "u8")):
        assert isinstance(refusal, Exception)
    assert client.count({"all": [name]}) == 0


def test_what_the_game_declares_cannot_be_changed_over_the_wire(start):
    game = """
        local wd = require "worldd"
        wd.define_type("Vec2", { x = "f32", y = "f32" })
        wd.register("Position", "Vec2", { schema_id = 1 })
        wd.command("heal", { args = { amount = "u8" }, run = function() end })
    """
    client = start("--paused", game=game).connect()
    assert client.schema()["commands"] == {"heal": {"amount": "u8"}}
    for request in [
        ("define_type", "Vec2", {"x": "f32", "y": "f32", "z": "f32"}),
        ("register", "Vec2", {"x": "f64", "y": "f64"}),
        ("register", "Position", "Vec2", {"schema_id": 1, "unique": True}),
        ("register", "Place", "Vec2", {"schema_id": 1}),
        ("unregister", "Position"),
    ]:
        with fails("conflict"):
            client.request(*request)
    position = described(client, "Position")["id"]
    assert client.register("Position", "Vec2", schema_id=1) == position
    assert client.register("Velocity", "Vec2") != position
