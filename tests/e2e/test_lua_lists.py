"""Lists through refs, at any depth, and lists that have nils in them."""

import json

import pytest
from support import fails

BAG = """
    wd.define_type("Slot", {
      n = "u16", label = "string", of = "entity", marks = "u8[]",
    })
    wd.register("Bag", {
      slots = "Slot[]", words = "string[]", grid = "u8[][]", worn = "entity[]",
      hands = "entity[2]", extra = "any", left = "Slot", right = "Slot",
    })
    wd.register("Scores", "u8[]")
    wd.watch("bags", {
      query = { all = { "Bag" } },
      modified = function() note "!" end,
    })
"""


def slot(n, label="", of=None, marks=()):
    return {"n": n, "label": label, "of": of, "marks": list(marks)}


SLOTS = [slot(3, "c", 1), slot(1, "a", marks=[7]), slot(2, "b")]


@pytest.fixture
def bag(play):
    """bag.with_ref(code) runs with `bag` as a ref, and `slots` as its slots."""
    game = play(BAG, limits={"value_bytes": 4096})
    start = {"slots": SLOTS, "grid": [[1, 2], [3]], "extra": {"a": [1, {"b": 2}]}}
    game.entity, game.twin = game.create({"Bag": start, "Scores": [2, 1]}, count=2)
    opening = f"local e = {game.entity} local bag = world:ref(e, 'Bag') "
    opening += "local slots = bag.slots "
    game.with_ref = lambda code, given=None: game.run(opening + code, given)
    game.stored = lambda: game.value(game.entity, "Bag")
    return game


WRITES = """
    slots[1].n = 0
    slots[2].label = "z"
    slots[2].marks[1] = 8
    table.insert(slots[3].marks, 9)
    bag.grid[2][2] = 4
    bag.words[#bag.words + 1] = "w"
    bag.extra.a[2].b = bag.extra.a[2].b + 1
    table.insert(bag.extra.a, "end")
    bag.extra.c = {}
    bag.extra.c.d = true
"""


def test_writes_at_any_depth_are_stored_noticed_and_saved(bag):
    before = bag.stored()
    bag.step()
    bag.with_ref(WRITES)
    bag.step()
    assert bag.trail() == ["!"]
    bag.restart(crash=True)
    assert bag.stored() == before | {
        "slots": [slot(0, "c", 1), slot(1, "z", marks=[8]), slot(2, "b", marks=[9])],
        "grid": [[1, 2], [3, 4]],
        "words": ["w"],
        "extra": {"a": [1, {"b": 3}, "end"], "c": {"d": True}},
    }


def test_they_are_undone_and_reach_no_copy_and_no_other_entity(bag):
    before = bag.stored()
    with fails("script_error", "undo"):
        bag.with_ref(WRITES + "table.remove(slots, 1) error 'undo'")
    assert bag.stored() == before
    assert bag.with_ref(f"local was = world:get(e).Bag {WRITES} return was.grid") == [
        [1, 2],
        [3],
    ]
    assert bag.value(bag.twin, "Bag") == before


def test_an_equal_write_is_no_change(bag):
    bag.step()
    bag.with_ref("slots[1].n, slots[1].label, bag.extra.a[1] = 3, 'c', 1")
    bag.with_ref("bag.slots = slots table.sort(bag.grid[1])")
    bag.step()
    assert bag.trail() == []


def test_two_refs_to_one_list_agree_in_a_compiled_loop(bag):
    total = bag.with_ref(
        """
        local first, total = slots[1], 0
        for i = 1, 500 do
          world:ref(e, "Bag").slots[1].n = i
          total = total + first.n
          if i % 100 == 0 then world:set(e, { Bag = { words = { "w" .. i } } }) end
        end
        return total
        """
    )
    assert total == 500 * 501 / 2


# `list` is a plain table, a typed list or part of an `any`, and all must act alike.
IDIOMS = {
    "swap": "list[1], list[3] = list[3], list[1]",
    "swap by hand": "local was = list[1] list[1] = list[2] list[2] = was",
    "sort": "local c = list[1] table.sort(list, function(a, b) return a.n < b.n end) "
    "c.n = 9",
    "remove": "local b = list[3] out = table.remove(list, 1).label b.n = 9",
    "hand on": "local c = list[1] table.remove(list, 1) c.n = 9 table.insert(list, c)",
    "insert": "local a = list[2] table.insert(list, 1, list[3]) a.marks[1] = 9",
    "pop": "local b = list[3] list[#list] = nil out = b.label .. #list",
    "empty": "while next(list) do table.remove(list) end out = table.remove(list)",
    "move": "table.move(list, 1, 2, 2)",
    "pairs": "out = {} for i, it in pairs(list) do it.n, out[i] = i, type(it) end",
    "unpack": "local _, a = unpack(list) a.n = select('#', unpack(list))",
    "find": "for i, item in ipairs(list) do if item == list[2] then out = i end end",
    "look": "out = { type(list), list[4] == nil, list[0] == nil, table.maxn(list) }",
    "concat": "list[2].marks[2] = 8 out = table.concat(list[2].marks, '-')",
    "json": "out = wd.json.encode(list[2].marks) .. wd.json.encode(list[1].label)",
}


def test_a_stored_list_acts_like_a_table(bag):
    def outcome(source, idiom):
        bag.set(bag.entity, {"Bag": {"slots": SLOTS, "extra": SLOTS}})
        code = f"local list, out = {source} {idiom} return {{ list = list, out = out }}"
        found = bag.with_ref(code, SLOTS)
        return found.get("out"), [slot(**item) for item in found["list"]]

    for name, idiom in IDIOMS.items():
        expected = outcome("input", idiom)
        for field in ("slots", "extra"):
            assert outcome(f"bag.{field}", idiom) == expected, (name, field)
            assert [slot(**item) for item in bag.stored()[field]] == expected[1]


def test_what_is_assigned_over_lives_on_in_its_refs(bag):
    kept = bag.with_ref(
        """
        bag.left, bag.right = slots[1], slots[2]
        bag.left, bag.right = bag.right, bag.left
        local marks = slots[2].marks
        bag.slots = {}
        return { #slots, slots[3].label, marks[1], #bag.slots }
        """
    )
    assert kept == [3, "b", 7, 0]
    assert (bag.stored()["left"], bag.stored()["right"]) == (SLOTS[1], SLOTS[0])


def test_a_component_that_is_a_list_and_a_struct_work_with_the_same_functions(bag):
    keys = bag.with_ref(
        """
        local scores, keys = world:ref(e, "Scores"), {}
        table.insert(scores, 3)
        table.sort(scores.value)
        for key, value in pairs(slots[2]) do
          keys[#keys + 1] = key
          if key == "marks" then value[1] = 5 end
        end
        return keys
        """
    )
    assert keys == ["label", "marks", "n"]
    assert bag.value(bag.entity, "Scores") == [1, 2, 3]
    assert bag.stored()["slots"][1]["marks"] == [5]


@pytest.mark.parametrize(
    "code, words",
    [
        ("slots[5] = {}", "1 to 3"),
        ("slots[1] = nil", "cannot be nil"),
        ("slots[1].n = -1", "Bag.slots[].n"),
        ("table.insert(slots, { m = 1 })", "no field 'm'"),
        ("table.insert(slots, 9, {})", "out of bounds"),
        ("table.insert(bag.hands, e)", "always has 2"),
        ("table.insert(bag, 1)", "is no list"),
        ("slots[1].label = ('x'):rep(4090)", "value_bytes"),
        ("for _ = 1, 5000 do table.insert(bag.grid[1], 1) end", "value_bytes"),
        ("bag.extra.a[1] = ('x'):rep(4090)", "value_bytes"),
        ("local at = bag.extra while true do at.x = {} at = at.x end", "value_depth"),
        ("local b = slots[3] world:set(e, { Bag = { slots = {} } }) b.n = 1", "lost"),
        ("world:destroy(e) return #slots", "has died"),
    ],
)
def test_a_bad_write_is_refused(bag, code, words):
    with fails("script_error", words):
        bag.with_ref(code)


def test_a_refused_write_changes_nothing(bag):
    before = bag.stored()
    bag.with_ref("pcall(table.insert, slots, { label = 'x', n = -1 })")
    bag.with_ref("pcall(function() slots[1] = { label = ('x'):rep(4090) } end)")
    assert bag.stored() == before


@pytest.mark.parametrize("worn", [[1, None, None], [None], [None, 1], [1, None, 2]])
def test_a_list_keeps_its_nils(bag, worn):
    given = {"worn": worn, "hands": [1, None], "extra": {"deep": [worn]}}
    bag.set(bag.entity, {"Bag": given})
    before = bag.stored()
    bag.with_ref("world:set(e, { Bag = world:get(e).Bag })")
    bag.with_ref("bag.worn = world:query({ all = { 'Bag' } }).rows[1][2].Bag.worn")
    assert bag.stored() == before
    assert bag.with_ref("return { #bag.worn, #bag.extra.deep[1] }") == [len(worn)] * 2
    assert bag.run("return wd.list(input)", worn) == worn
    assert bag.run("return select('#', unpack(input))", worn) == len(worn)
    assert bag.run("table.insert(input, 5) return input", worn) == [*worn, 5]
    assert bag.run("table.remove(input, 1) return input", worn) == worn[1:]
    again = "return wd.json.encode(wd.json.decode(input))"
    assert json.loads(bag.run(again, json.dumps(worn))) == worn


def test_nil_is_an_item_of_a_list_of_entities(bag):
    bag.set(bag.entity, {"Bag": {"worn": [1, 2], "hands": [1, 2]}})
    bag.with_ref(
        """
        bag.worn[2] = nil
        local hands = world:get(e).Bag.hands
        hands[2] = nil
        bag.hands = hands
        """
    )
    assert bag.stored()["worn"] == bag.stored()["hands"] == [1, None]


def test_payloads_and_vars_keep_their_nils(play):
    game = play(
        """
        wd.on_message("Echo", function(world, entity, payload)
          world:set(entity, { Notes = payload })
        end)
        wd.machine("Keeper", {
          start = "Keep",
          states = {
            Keep = function(world, self)
              self:wait { ticks = 1 }
              world:send(self.entity, "Echo", self.vars.list)
            end,
          },
        })
        """
    )
    machine = {"name": "Keeper", "vars": {"list": [1, None, None]}}
    entity = game.create({"@machine": machine})
    game.step(4)
    assert game.value(entity, "Notes") == [1, None, None]
