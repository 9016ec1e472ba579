"""Globals that nothing defines."""

import pytest
from support import StartFailed, fails

USES = [
    "return SPED",
    "return 2 * SPED",
    "return 1 < SPED",
    "return input == SPED",
    "local speed = SPED",
    "local a, b = 1, SPED a, b = b, a",
    "return { SPED }",
    "return { speed = SPED; 1 }",
    "return ({})[SPED]",
    "note(1, SPED)",
    "return 'a' .. SPED",
    "return true and SPED or 1",
    "return nil or SPED",
    "if note(SPED) then end",
    "if SPED > 1 then end",
    "for _ = 1, SPED do end",
    "do local SPED = 1 end return SPED",
    "for SPED = 1, 2 do end return SPED",
    "if false then local SPED else return SPED end",
    "local function f(SPED) end return SPED",
    "local t = { SPED = 1 } t.SPED = 2 return SPED",
    "return SPED.x",
    "SPED()",
]

TESTS = {
    "if love then return 1 end return 2": 2,
    "if input or (1 and love) then return 1 elseif not love then return 2 end": 2,
    "while love do end repeat until not love return 2": 2,
    "return love and love.graphics or 2": 2,
    "return love or 2": 2,
    "return type(love)": "nil",
    "return love == nil and nil == love and love ~= true": True,
    "local love, setfenv = love, setfenv return love": None,
    "local has = jit return has": None,
    "return _G.love": None,
    "best = nil return best": None,
    "a1, ({}).x, b1 = nil, 1, false return { a1 == b1, b1 }": [False, False],
    "local function set() later = 1 end return later": None,
    "function named() end named = nil return named": None,
    "local t = {} function t:m() return self end return t.m()": None,
    "repeat local done = true until done == done goto on ::on:: return 1.": 1,
    "return load('return anything', 'template', 't', {})()": None,
}


def test_using_one_is_an_error_that_names_it(game):
    for code in USES:
        with fails("script_error", "test.lua:1:", "global 'SPED'"):
            game.run(code)


def test_testing_for_one_gives_nil(game):
    for code, expected in TESTS.items():
        assert game.run(code) == expected, code


def test_a_component_without_its_quotes_destroys_nothing(game):
    game.create({})
    with fails("script_error", 'in quotes, as "Goblin"'):
        game.run("world:destroy { all = { Goblin } }")
    assert game.count({}) == 1


SYSTEM = """
    local SPEED = 2
    wd.system("move", {
      query = { all = { "Position" } },
      each = function(world, entity, position)
        if love or not position then return end
        position.x = position.x + %s
      end,
    })
    local function late() end
"""


@pytest.mark.parametrize(
    "slip, words",
    [
        ("SPED", "did you mean SPEED?"),
        ("positon.y", "did you mean position?"),
        ("world:count { all = { Goblin } }", "in quotes"),
        ("world:count { all = { Gobblin } }", "did you mean Goblin?"),
        ("late()", "not in scope"),
    ],
)
def test_a_near_miss_refuses_the_load(play, slip, words):
    game = play(SYSTEM % "SPEED")
    game.edit(SYSTEM % slip)
    with fails("script_error", "world.lua:6:", words):
        game.reload()
    with pytest.raises(StartFailed, match="world.lua:6:"):
        play(SYSTEM % slip)


def test_a_library_may_use_what_it_has_tested_for(play):
    play("local move = 1 if love then love.draw(move, canvas_of_another_host) end")


def test_a_loop_that_uses_and_tests_globals_is_compiled(play):
    source = SYSTEM % "(PACE + (UNSET == PACE and 1 or 0))" + "PACE, UNSET = 1, nil"
    game = play(source)
    entity = game.create({"Position": {}}, {"count": 2000})[0]
    game.step(10)
    assert game.value(entity, "Position")["x"] == 10
    assert game.system("move")["compiled"]
