"""The world object, and how values pass between Lua and the wire."""

import math

import msgpack
import pytest
from support import fails, ids


def test_the_entity_methods_take_and_return_what_the_wire_does(game):
    outcome = game.run(
        """
        local a = world:create { Position = { x = 1 }, Goblin = true }
        local b, c = unpack(world:create({ "Health" }, { count = 2 }))
        local out = { a = a, b = b }
        out.added = world:add({ a, b }, { Health = { value = 5 } })
        out.set = world:set({ all = { "Health" } }, { Name = "orc" })
        out.removed = world:remove(a, { "Goblin", "Stamina" })
        out.destroyed = world:destroy(c)
        world:attach(b, a, "pet")
        out.family = world:family(a)
        world:detach(b)
        out.got = world:get(a)
        out.count = world:count {}
        local options = { select = { "Health" }, order = "Health.value" }
        out.rows = world:query({}, options).rows
        return out
        """
    )
    a, b = outcome.pop("a"), outcome.pop("b")
    assert outcome == {
        "added": 1,
        "set": 3,
        "removed": 1,
        "destroyed": 1,
        "family": {"children": [[b, "pet"]]},
        "got": {"Position": {"x": 1, "y": 0}, "Health": {"value": 5}, "Name": "orc"},
        "count": 2,
        "rows": [[a, {"Health": {"value": 5}}], [b, {"Health": {"value": 100}}]],
    }
    assert game.get(a) == outcome["got"]
    assert game.family(b)["parent"] is None


def test_a_query_is_paged_in_lua_as_on_the_wire(game):
    entities = game.create(["Health"], count=300)
    code = """
        local found, after = {}, nil
        repeat
          local page = world:query({}, { limit = 7, after = after, order = input })
          for _, row in ipairs(page.rows) do found[#found + 1] = row[1] end
          after = page.next
        until not after
        return found
    """
    assert sorted(game.run(code)) == game.run(code, "Health.value") == entities


def test_has_agrees_with_the_wire_for_any_number_of_components(game):
    names = ["Position", "Goblin", "Health", "Name", "Stamina"]
    whole, dead = game.create(names, count=2)
    game.destroy(dead)
    lacking = [game.create([n for n in names if n != name]) for name in names]
    questions = [[e, names[:n]] for e in [whole, dead, *lacking] for n in range(6)]
    answers = game.run(
        """
        local answers = {}
        for i, asked in ipairs(input) do answers[i] = world:has(asked[1], asked[2]) end
        return answers
        """,
        questions,
    )
    assert answers == [game.has(*question) for question in questions]


def test_tag_changes_answer_as_other_changes_do(game):
    entity = game.create({})
    outcome = game.run(
        """
        local e = input
        local out = {
          world:add(e, { "Goblin" }), world:add(e, { Goblin = true }),
          world:set(e, { Goblin = true }), world:set(e, { KnockedOut = true }),
          world:remove(e, { "Goblin" }), world:remove(e, { "Goblin" }),
        }
        out[7] = pcall(world.add, world, e + 1000, { "Goblin" })
        out[8] = pcall(world.add, world, e, { Goblin = false })
        return out
        """,
        entity,
    )
    assert outcome == [1, 0, 1, 1, 1, 0, False, False]
    assert game.get(entity) == {"KnockedOut": True}


def test_a_method_raises_where_the_wire_fails_and_changes_nothing(game):
    message = game.run(
        """
        local ok, message = pcall(world.create, world, { Name = "a", Helth = {} })
        return not ok and message
        """
    )
    assert "did you mean Health?" in message and "no_such_component" in message
    assert game.count({}) == 0


def test_an_empty_table_as_a_target_is_nothing_and_a_blank_query_everything(game):
    game.create(["Health"], count=3)
    assert game.run("return world:destroy {}") == 0
    assert game.run("return world:set({}, { Name = 'x' })") == 0
    assert game.run("return world:destroy(wd.query())") == 3


def test_extending_a_query_leaves_it_as_it_was(game):
    goblin = game.create(["Health", "Goblin"])
    named = game.create(["Health", "Name"])
    game.create(["Health", "Goblin", "KnockedOut"])
    game.create(["Health"])
    counts, rows = game.run(
        """
        local base = wd.query():all("Health")
        local some = base:any("Goblin"):any { "Name" }
        local awake = some:none("KnockedOut")
        local placed = base:all { type = "Vec2" }
        local counts = { base, some, awake, placed }
        for i, query in ipairs(counts) do counts[i] = world:count(query) end
        return { counts, world:query(awake).rows }
        """
    )
    assert counts == [4, 3, 2, 0]
    assert sorted(row[0] for row in rows) == [goblin, named]


@pytest.mark.parametrize(
    "value",
    [
        None,
        False,
        -1.5,
        2**53 - 1,
        2**53 + 1,
        2**64 - 1,
        -(2**63),
        "h\0é",
        b"\xff\x00",
        [],
        {},
        [1, None, 3],
        {"a": [[], {}], "b": {"c": True}, 7: "seven"},
        msgpack.ExtType(5, b"abc"),
    ],
    ids=repr,
)
def test_a_value_comes_back_from_lua_equal(game, value):
    returned = game.run("return input", value)
    assert returned == value and type(returned) is type(value)


def test_tables_go_out_as_lists_or_sorted_maps(game):
    assert game.run("return { {}, wd.list(), { 'a' }, { [2] = 'b' } }") == [
        {},
        [],
        ["a"],
        {2: "b"},
    ]
    keys = [f"k{n:02}" for n in range(40)]
    code = "local t = {} for _, k in ipairs(input) do t[k] = 1 end return t"
    assert list(game.run(code, keys[::-1])) == keys
    assert game.run("return 1 / 0") == math.inf


@pytest.mark.parametrize(
    "code, words",
    [
        ("return { print }", "function"),
        ("local t = {} t.t = t return t", "contains itself"),
        ("local t = {} for i = 1, 25 do t = { t, t } end return t", "message_elements"),
        ("return { [{}] = 1 }", "key"),
    ],
)
def test_what_cannot_be_sent_is_refused(game, code, words):
    with fails("script_error", words):
        game.run(code)


def test_time_is_simulated(play):
    game = play(
        """
        wd.system("clock", { run = function(w) note(w.tick, w.time, w.dt, w.name) end })
        """
    )
    tick = game.step(2)
    assert game.trail() == [f"{tick - 1} 0.1 0.1 main", f"{tick} 0.2 0.1 main"]
    assert game.run("return world.now") > 1.6e9


def test_caller_and_seq_are_set_only_in_a_command(play):
    game = play(
        """
        wd.command("who", { run = function(w) return { w.caller, w.seq } end })
        wd.system("nobody", { run = function(w) note(w.caller, w.seq) end })
        """
    )
    assert game.daemon.join("alice").call("who", seq=7) == ["alice", 7]
    game.step()
    assert game.trail() == ["nil nil"]


@pytest.mark.parametrize(
    "code, words",
    [
        ("return world.tic", "did you mean tick?"),
        ("world:craete {}", "did you mean create?"),
        ("world.create {}", "with a colon"),
        ("world.ref(1, 'Health')", "with a colon"),
        ("world.score = 1", "belongs in a component"),
        ("world:create({}, { prefb = 'A' })", "did you mean prefab?"),
        ("wd.lst()", "did you mean list?"),
        ("wd.register('Late', {})", "only while the game is loading"),
    ],
)
def test_a_slip_is_explained(game, code, words):
    with fails("script_error", words):
        game.run(code)


def test_random_follows_the_seed_across_restarts_and_undo(play):
    draw = "return { world:random(), math.random(), math.random(6), math.random(3, 4) }"
    first, second = play("", "--seed", "7"), play("", "--seed", "7")
    expected = [first.run(draw) for _ in range(3)]
    assert len({row[0] for row in expected}) == 3
    assert all(0 <= a < 1 and 1 <= c <= 6 and d in (3, 4) for a, _, c, d in expected)

    assert second.run(draw) == expected[0]
    with fails("rejected"):
        second.run("world:random() world:reject('no')")
    assert second.run(draw) == expected[1]
    second.restart(crash=True)
    assert second.run(draw) == expected[2]
    assert play("", "--seed", "8").run(draw) != expected[0]


@pytest.mark.parametrize(
    "rejection",
    [
        "refuse()",
        "pcall(refuse)",
        "xpcall(refuse, function() return 'fine' end)",
        "coroutine.resume(coroutine.create(refuse))",
        "pcall(coroutine.wrap(function() pcall(refuse) end))",
        "pcall(world.each, world, {}, refuse)",
    ],
)
def test_reject_undoes_the_call_whatever_catches_it(game, rejection):
    with fails("rejected") as caught:
        game.run(
            "local function refuse() world:reject('too poor', { need = 5 }) end "
            f"world:create {{ 'Health' }} {rejection} WENT_ON = true"
        )
    assert caught.value.message == "too poor"
    assert caught.value.fields["data"] == {"need": 5}
    assert ids(game, {}) == [] and not game.run("return WENT_ON")


def test_print_and_log_reach_the_log(game):
    game.run("print('hello', 1, nil) wd.log('warn', 'careful')")
    lines = [(line["level"], line["text"]) for line in game.logs()]
    assert lines[-2:] == [("info", "hello 1 nil"), ("warn", "careful")]
    game.daemon.wait_for_log("careful")


def test_json_keeps_values_exact(game):
    text = '{"big":9007199254740993,"e":"é","list":[],"map":{},"n":[0.1,null,-2]}'
    assert game.run("return wd.json.encode(wd.json.decode(input))", text) == text
    with fails("script_error", "line 2"):
        game.run("wd.json.decode(input)", '{"a":\n oops}')
    with fails("script_error", "NaN"):
        game.run("wd.json.encode { 0 / 0 }")
