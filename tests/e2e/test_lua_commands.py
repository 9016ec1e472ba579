"""A command's missing arguments and defaults, read-only commands, and audiences."""

import pytest
from support import StartFailed, fails

SELL = """
    wd.command("sell", {
      args = {
        slot = "u8", price = "u32", count = "u8", at = "Vec2", route = "Vec2[]",
        buyer = "entity", note = "any",
      },
      defaults = { count = 1, at = { y = 5 }, route = {} },
      roles = { "world" },
      run = function(_, args) return args end,
    })
    wd.on_returned(function(_, _, _, error) note(error.code, error.message) end)
"""
WHOLE = {"slot": 1, "price": 2, "at": {"x": 3}}


def test_defaults_fill_in_what_is_left_out(play):
    game = play(SELL)
    filled = {**WHOLE, "count": 1, "at": {"x": 3, "y": 5}, "route": []}
    assert game.call("sell", WHOLE) == filled
    assert game.call("sell", {**WHOLE, "count": None}) == filled
    assert game.call("sell", {**WHOLE, "count": 0})["count"] == 0
    options = game.schema()["command_options"]
    assert options["sell"]["defaults"]["count"] == 1
    assert game.daemon.join("ann").schema()["command_options"] == {}


@pytest.mark.parametrize(
    "args, missing",
    [
        ({"slot": 1, "at": {"x": 3}}, "sell.price"),
        ({**WHOLE, "price": None}, "sell.price"),
        ({**WHOLE, "at": {}}, "sell.at.x"),
        ({"slot": 1, "price": 2}, "sell.at.x"),
        ({**WHOLE, "route": [{"x": 1, "y": 1}, {"x": 1}]}, "sell.route[1].y"),
        ({**WHOLE, "route": [None]}, "sell.route[0]"),
        (None, "sell."),
    ],
)
def test_a_missing_argument_is_named(play, args, missing):
    game = play(SELL)
    with fails("bad_value", missing):
        game.call("sell", args)
    with fails("bad_value", missing):
        game.batch([["call", ["sell", args]]])


def test_mail_that_lacks_an_argument_is_returned(play):
    game = play(SELL)
    game.run('world:post("main", "sell", { slot = 1, at = { x = 1 } })')
    game.resume()
    trail = []
    while not trail:
        trail = game.trail()
    assert trail == ["bad_value sell.price is missing: it must be u32"]


@pytest.mark.parametrize(
    "defaults, words", [("cont = 1", "did you mean count"), ("count = -1", "range")]
)
def test_bad_defaults_refuse_the_game(play, defaults, words):
    with pytest.raises(StartFailed, match=words):
        play(SELL.replace("count = 1", defaults))


LOOK = """
    wd.command("look", {
      args = { code = "string", entity = "entity" },
      read_only = true,
      run = function(world, args)
        return assert(load("local world, e = ... " .. args.code))(world, args.entity)
      end,
    })
    wd.visitor("peek", { unconstrained = function() return function() end end })
"""


def test_a_read_only_command_needs_no_tick_and_no_commit(play):
    game = play(LOOK)
    entity = game.create({"Health": {}}, {"count": 40})[0]
    code = """
        local sum = world:ref(e, "Health").value + world:count {}
        world:each({ all = { "Health" } }, function(_, _, it) sum = sum + it.value end)
        world:visit("peek", { "Health" }, { target = e })
        return sum
    """
    before = game.ping(), game.hash()
    assert game.call("look", {"code": code, "entity": entity}, key="k") == 4140
    assert game.call("look", {"code": "return 1"}, key="k") == 1
    assert (game.ping()["tick"], game.hash()) == (before[0]["tick"], before[1])
    assert game.schema()["command_options"]["look"]["read_only"]


def test_any_write_in_a_read_only_command_is_an_error(play):
    game = play(LOOK)
    entity = game.create({"Health": {}, "Name": "a"}, {"count": 40})[0]
    before = game.hash()
    for code in [
        'world:ref(e, "Health").value = 1',
        'world:ref(e, "Name").value = "b"',
        'world:each({ all = { "Health" } }, function(_, _, it) it.value = 1 end)',
        'world:each({}, function(_, it) world:add(it, { "Goblin" }) end)',
        'world:add(e, { "Goblin" })',
        "world:create {}",
        "world:destroy(e)",
        'world:emit("hello")',
        'world:send(e, "Ring")',
        'world:post("main", "look")',
        'world:set_groups("ann", { "reds" })',
        'world:kick("ann")',
        "world:random()",
        "math.random(6)",
    ]:
        args = {"code": code, "entity": entity}
        with fails("script_error", "read_only"):
            game.call("look", args)
        with fails("script_error", "read_only"):
            game.batch([["set", [entity, {"Health": {}}]], ["call", ["look", args]]])
    assert game.hash() == before
    game.run('world:ref(input, "Health").value = 1', entity)


@pytest.mark.parametrize("options", ["{ to = ({}).ann }", "{ group = nil }", "{}"])
def test_options_that_name_no_audience_are_an_error(game, options):
    with fails("script_error", "name no audience"):
        game.run(f'world:emit("whisper", "psst", {options})')
    game.run('world:emit("shout", "hey")')
