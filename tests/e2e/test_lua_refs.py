"""Refs: values that are read and written in place."""

import pytest
from support import fails

RANGES = {
    "i8": (-(2**7), 2**7 - 1),
    "i16": (-(2**15), 2**15 - 1),
    "i32": (-(2**31), 2**31 - 1),
    "u8": (0, 2**8 - 1),
    "u16": (0, 2**16 - 1),
    "u32": (0, 2**32 - 1),
    "i64": (-(2**63), 2**63 - 1),
    "u64": (0, 2**64 - 1),
}

KIT = """
    wd.register("Kit", {
      i8 = "i8", i16 = "i16", i32 = "i32", i64 = "i64",
      u8 = "u8", u16 = "u16", u32 = "u32", u64 = "u64",
      f32 = "f32", f64 = "f64", on = "bool", target = "entity",
      text = "string", data = "bytes", extra = "any", tags = "string[]",
      at = "Vec2", slots = "u8[3]", path = "Vec2[2]", words = "string[2]",
    })
"""


@pytest.fixture
def kit(play):
    """kit.with_ref(code) runs with `kit` as a ref."""
    game = play(KIT)
    entity = game.create(["Kit"])
    opening = f"local e = {entity} local kit = world:ref(e, 'Kit') "
    game.with_ref = lambda code, given=None: game.run(opening + code, given)
    game.stored = lambda: game.value(entity, "Kit")
    game.entity = entity
    return game


def test_every_kind_of_field_is_written_and_read_back(kit):
    values = {
        **{name: highest for name, (_, highest) in RANGES.items()},
        "f32": 0.5,
        "f64": 0.1,
        "on": True,
        "target": kit.entity,
        "text": "h\0é",
        "data": b"\xff",
        "extra": {"a": [1, 2]},
        "tags": ["a", "b"],
        "at": {"x": 1, "y": 2},
        "slots": [1, 2, 3],
        "path": [{"x": 1, "y": 2}, {"x": 3, "y": 4}],
        "words": ["one", "two"],
    }
    read_back = kit.with_ref(
        """
        local out = {}
        for name, value in pairs(input) do kit[name] = value end
        for name in pairs(input) do out[name] = kit[name] end
        return out
        """,
        values,
    )
    assert read_back == values == kit.stored()
    assert kit.with_ref("return kit") == values


def test_integers_keep_their_whole_range_and_refuse_the_rest(kit):
    for name, (lowest, highest) in RANGES.items():
        for value in (lowest, highest):
            assert kit.with_ref(f"kit.{name} = input return kit.{name}", value) == value
        for bad in (float(lowest - 1), float(highest + 1), 1.5, "1", True):
            with fails("script_error", f"Kit.{name}"):
                kit.with_ref(f"kit.{name} = input", bad)
        for bad in ("nil", "0 / 0", "1 / 0"):
            with fails("script_error", f"Kit.{name}"):
                kit.with_ref(f"kit.{name} = {bad}")
        assert kit.stored()[name] == highest


def test_a_large_integer_is_exact_or_an_error(kit):
    kit.set(kit.entity, {"Kit": {"i64": 2**53 + 1, "u64": 2**53 - 1}})
    kit.with_ref("kit.i64 = kit.i64 + 2")
    assert kit.stored()["i64"] == 2**53 + 3
    with fails("script_error", "Kit.u64"):
        kit.with_ref("kit.u64 = kit.u64 + 2")
    with fails("script_error", "Kit.u64"):
        kit.run("world:set(input, { Kit = { u64 = 2 ^ 53 + 1 } })", kit.entity)


def test_structs_and_arrays_within_are_live_too(kit):
    outcome = kit.with_ref(
        """
        local at, slots = kit.at, kit.slots
        at.y = 2
        slots[3] = 9
        kit.path[2].x = 7
        kit.words[2] = "two"
        local sum = 0
        for _, n in ipairs(slots) do sum = sum + n end
        return { kit.at.y, #slots, sum, kit.path[2], slots }
        """
    )
    assert outcome == [2, 3, 9, {"x": 7, "y": 0}, [0, 0, 9]]
    assert kit.stored()["path"] == [{"x": 0, "y": 0}, {"x": 7, "y": 0}]
    assert kit.stored()["words"] == ["", "two"]
    for index in ("0", "4", "1.5", "'x'"):
        with fails("script_error", "Kit.slots", "1 to 3"):
            kit.with_ref(f"kit.slots[{index}] = 1")
    with fails("script_error", "Kit.slots"):
        kit.with_ref("kit.slots[1] = 256")


def test_nil_clears_an_entity_or_any_and_nothing_else(kit):
    kit.with_ref("kit.target, kit.extra = e, 1")
    assert kit.with_ref("kit.target, kit.extra = nil, nil return kit.target == nil")
    assert (kit.stored()["target"], kit.stored()["extra"]) == (None, None)
    with fails("script_error", "Kit.text", "nil"):
        kit.with_ref("kit.text = nil")
    with fails("script_error", "Kit.text"):
        kit.with_ref("kit.text = '\\255'")


def test_a_scalar_is_value_a_tag_is_true_and_what_is_missing_is_nil(game):
    entity = game.create({"Stamina": 2, "Name": "orc", "Goblin": True})
    outcome = game.run(
        """
        local stamina, name = world:ref(input, "Stamina"), world:ref(input, "Name")
        stamina.value, name.value = stamina.value * 2, name.value .. "!"
        return {
          world:ref(input, "Goblin"), world:ref(input, "KnockedOut") == nil,
          world:ref(input, "Health") == nil, world:ref(input + 9, "Name") == nil,
          world:ref(nil, "Name") == nil,
        }
        """,
        entity,
    )
    assert outcome == [True] * 5
    assert game.get(entity) == {"Stamina": 4, "Name": "orc!", "Goblin": True}


@pytest.mark.parametrize(
    "code, words",
    [
        ("return kit.txet", "did you mean text?"),
        ("kit.targt = 1", "did you mean target?"),
        ("return kit.at.z", "Kit.at has no field 'z'"),
        ("kit[1] = 5", "no field '1'"),
        ("world:ref(e, 'Helth')", "did you mean Health?"),
        ("world:has(e, { 'Helth' })", "did you mean Health?"),
        ("world:ref('Kit', e)", "an entity must be a number"),
    ],
)
def test_a_misspelling_suggests_the_nearest_name(kit, code, words):
    with fails("script_error", words):
        kit.with_ref(code)


def test_a_ref_follows_its_value_through_structural_changes(game):
    first, second = game.create(["Position"], count=2)
    game.run(
        """
        local position = world:ref(input[2], "Position")
        position.x = 1
        world:destroy(input[1])
        world:create({ "Position" }, { count = 5000 })
        world:add(input[2], { "Health" })
        position.y = position.x + 1
        world:set(input[2], { Position = { x = 5 } })
        position.x = position.x + 1
        """,
        [first, second],
    )
    assert game.value(second, "Position") == {"x": 6, "y": 2}
    assert game.count({"where": [["Position.y", "!=", 0]]}) == 1


@pytest.mark.parametrize("loss", ["destroy(e)", "remove(e, { 'Kit' })"])
def test_a_ref_whose_value_is_gone_is_an_error(kit, loss):
    with fails("script_error", "has died or lost its Kit"):
        kit.with_ref(f"world:{loss} kit.i8 = 1")


def test_a_ref_ends_with_its_callback(kit):
    kit.with_ref("kit.i8 = 1 KEPT, PART, ITEMS = kit, kit.at, kit.slots")
    kit.register("Other", "u8")
    for use in (
        "return KEPT.i8",
        "KEPT.i8 = 2",
        "KEPT.text = 'x'",
        "return KEPT",
        "PART.x = 1",
        "return ITEMS[1]",
    ):
        with fails("script_error", "has returned or waited"):
            kit.run(use)


def test_writes_through_refs_are_undone_and_saved_like_any_other(kit):
    before = kit.stored()
    with fails("script_error"):
        kit.with_ref("kit.i8, kit.text, kit.at.x, kit.slots[1] = 1, 'a', 2, 3 error()")
    assert kit.stored() == before
    kit.with_ref("kit.i8, kit.text = 1, 'a'")
    kit.restart(crash=True)
    assert kit.stored() == {**before, "i8": 1, "text": "a"}


def test_an_equal_write_is_no_change(play):
    game = play(
        """
        wd.watch("moved", {
          query = { all = { "Position", "Name" } },
          modified = function() note("modified") end,
        })
        """
    )
    entity = game.create({"Position": {"x": 0.1}, "Name": "a"})
    write = """
        local position = world:ref(input, "Position")
        position.x, position.y, world:ref(input, "Name").value = 0.1, 0 / 0, "a"
    """
    game.step()
    for expected in (["modified"], []):
        game.run(write, entity)
        game.step()
        assert game.trail() == expected


def test_what_the_daemon_keeps_can_be_read_but_not_written(game):
    parent = game.create({})
    child = game.create({}, parent=parent, name="pet", owner="alice")
    assert game.run("return world:ref(input, '@parent').entity", child) == parent
    assert game.run("return world:ref(input, '@owner').value", child) == "alice"
    with fails("script_error", "world:attach"):
        game.run("world:ref(input, '@parent').entity = input", child)


def test_refs_follow_a_change_of_layout_made_over_the_wire(game):
    game.register("Score", {"b": "u8"})
    entity = game.create({"Score": {"b": 1}})
    bump = "local s = world:ref(input, 'Score') for _ = 1, 200 do s.b = s.b + 1 end"
    game.run(bump, entity)
    game.register("Score", {"a": "f64", "b": "u32"})
    game.run(bump, entity)
    assert game.value(entity, "Score") == {"a": 0, "b": 401}
