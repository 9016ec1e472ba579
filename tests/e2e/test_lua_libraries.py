"""Random numbers, os, package, debug, utf8, JSON and 64-bit integers as text."""

import calendar
import json
import random

from support import fails

DRAWS = "return { math.random(), math.random(6), math.random(10, 20) }"


def test_randomseed_seeds_the_rest_of_the_call_alone(play):
    game, twin = play("", "--seed", "1"), play("", "--seed", "1")
    seeded = game.run("math.randomseed(7) " + DRAWS)
    assert game.run("math.randomseed(7) " + DRAWS) == seeded
    assert game.run("math.randomseed(8) " + DRAWS) != seeded
    assert game.run(DRAWS) == twin.run(DRAWS) != seeded
    drawn = game.run("math.randomseed(7) return world:random()")
    assert drawn == twin.run("return math.random()")


def test_a_generator_of_ones_own(game):
    own = "local math = { random = wd.random(input) } " + DRAWS
    assert game.run(own, 7) == game.run("math.randomseed(7) " + DRAWS)
    assert game.run(own, "cave") == game.run(own, "cave") != game.run(own, 7)
    assert game.run(own, 2**63) != game.run(own, 2**63 + 1)
    rolls = "local r, t = wd.random(1), {} for i = 1, 200 do t[i] = r(6) end return t"
    assert set(game.run(rolls)) == {1, 2, 3, 4, 5, 6}
    with fails("script_error", "seed"):
        game.run("wd.random()")


def test_os_has_the_worlds_clock_in_utc(game):
    assert game.run("return os.time() == math.floor(world.now)")
    assert game.run("return os.clock() == world.time")
    assert game.run("return os.date('%F %T', 86400 + 3661)") == "1970-01-02 01:01:01"
    assert game.run("return os.time(os.date('*t')) == os.time()")
    dice = random.Random(1)
    for _ in range(50):
        date = [dice.randint(1900, 2400), dice.randint(1, 12), dice.randint(1, 40)]
        fields = dict(zip(["year", "month", "day"], date))
        assert game.run("return os.time(input)", fields) == calendar.timegm(
            [*date, 12, 0, 0]
        )
    assert game.run(
        "return not (os.execute or os.exit or os.remove or os.getenv'HOME')"
    )


def test_package_loaded_and_preload(play):
    game = play(
        """
        package.path = package.path .. ";/usr/share/lua/5.1/?.lua"
        package.preload.made = function(name) return name end
        note(require "made", require("old").value, package.loaded.worldd == wd)
        note(require "utf8" == utf8, package.loadlib)
        """,
        files={"old.lua": "package.loaded[...] = { value = 3 }"},
    )
    assert game.trail() == ["made 3 true", "true nil"]


def test_a_traceback_has_the_games_frames(play):
    game = play(
        """
        local function inner() error("boom") end
        local function outer() inner() end
        note(select(2, xpcall(outer, debug.traceback)))
        note(debug.traceback("here"), debug.getinfo(1).currentline, debug.sethook)
        """
    )
    caught, here = game.trail()
    assert caught.splitlines()[:3] == [
        "world.lua:1: boom",
        "stack traceback:",
        "\tworld.lua:1: in function 'inner'",
    ]
    assert "world.lua:2" in caught and "worldd" not in caught
    assert here.startswith("here\nstack traceback:\n\tworld.lua:4:")
    assert here.endswith(" 4 nil")


def test_utf8(game):
    text = "aé€😀"
    points = [ord(one) for one in text]
    for code, expected in {
        "utf8.len(input)": 4,
        "{ utf8.codepoint(input, 1, -1) }": points,
        "utf8.char(utf8.codepoint(input, 1, -1))": text,
        "{ utf8.offset(input, 3), utf8.offset(input, -1), utf8.offset(input, 0, 5) }": [
            4,
            7,
            4,
        ],
        "{ utf8.offset(input, 5), not utf8.offset(input, 6) }": [11, True],
        "not utf8.offset(input, -5)": True,
        "select(2, input:gsub(utf8.charpattern, ''))": 4,
        r"select(2, utf8.len 'ab\xc0\x80')": 3,
        r"select(2, utf8.len 'a\xed\xa0\x80')": 2,
        r"select(2, utf8.len 'a\x80\x80')": 2,
    }.items():
        assert game.run("return " + code, text) == expected, code
    codes = (
        "local t = {} for at, c in utf8.codes(input) do t[c] = at end return t[8364]"
    )
    assert game.run(codes, text) == 4
    with fails("script_error", "invalid UTF-8"):
        game.run(r"for _ in utf8.codes 'a\xff' do end")


def test_every_valid_json_text_decodes(game):
    for text in [
        '{"a": 1, "a": 2}',
        '{"a\\u0000b": "\\u0000"}',
        "[18446744073709551615, -9223372036854775808, 9007199254740993, -0, 0.5e1]",
        "[1.5E+300, 123456789012345678901234567890, -1e-400]",
        ' "\\ud83d\\ude00 \\u00e9\\u20ac é \\"\\\\\\/\\b\\f\\n\\r\\t" ',
        '[[], {}, [true, false], {"": ""}]',
    ]:
        expected = json.loads(text, parse_int=lambda n: (float, int)[len(n) < 21](n))
        assert game.run("return wd.json.decode(input)", text) == expected
    assert game.run("return wd.json.decode(input)", '{"a": 1, "a": null}') == {}
    assert game.run("return wd.json.decode(input)", '"\\ud800\\u0041"') == "\ufffdA"
    assert game.run("return wd.json.decode '1e999' == math.huge")
    assert game.run("return #wd.json.decode(input)", "[" * 1000 + "]" * 1000) == 1


def test_bad_json_is_refused_by_place_and_file(game):
    bad = ["", "[1,]", "{,}", '{"a" 1}', "01", "1.", "-", '"\\x"', '"\n', "nul", "[] 1"]
    for text in [*bad, '"\\u12"', "[" * 1001 + "]" * 1001]:
        with fails("script_error", "bad JSON at line 1"):
            game.run("wd.json.decode(input)", text)
    game.edit('wd.json.decode(wd.read "items.json")', **{"items.json": '{\n "é": x}'})
    with fails("script_error", "items.json is bad JSON at line 2, column 7"):
        game.reload()


def test_a_64_bit_integer_is_its_digits(game):
    for number in (
        76561197960287930,
        2**64 - 1,
        -(2**63),
        10**14,
        1 - 2**53,
        10**14 - 1,
    ):
        code = 'return { "id " .. input, input .. "!", tostring(input), 1 .. input }'
        texts = [f"id {number}", f"{number}!", f"{number}", f"1{number}"]
        assert game.run(code, number) == texts
    hot = 'local s for i = 1, 500 do s = "id " .. input + i end return s'
    assert game.run(hot, 2**60) == f"id {2**60 + 500}"
    with fails("script_error", "concatenate"):
        game.run("return {} .. input", 2**60)


JOINS = [
    'return "" .. t.n .. ""',
    'return t["n"] .. ""',
    'return ""..t.get()..""',
    'return t:get "x" .. ""',
    'return "" .. t.get { 1 .. 2 }',
    'return "" .. - -t.n + #"" * 2 ^ .5',
    'return "" .. (nil or t.n)',
    'return nil or "" .. t -- .. x\n .n',
    'return (function(...) return "" .. ... end)(input, 1)',
    'return (function() if t then return input end end)() .. ""',
    'local s = "" .. input + 0\n(print)() return s',
    'local s = "" .. input s = s .. "" goto done ::done:: return s',
    'local s repeat s = input .. "" until s .. 1 ~= s return s',
    'return next { [input .. ""] = input .. "" }',
    'return table.concat({ "", input, "" })',
    'return table.concat({ {}, input, {} }, ",", 2, 2)',
    'local s for i = 1, 500 do s = input + i - 500 .. "" end return s',
]


def test_a_number_of_sixteen_digits_keeps_them_however_it_is_joined(game):
    setup = "local t = { n = input, get = function() return input, 1 end } "
    for code in JOINS:
        assert game.run(setup + code, 1700000000123457) == "1700000000123457", code
    assert game.run('return table.concat({ 1, input }, ",")', 2**63) == f"1,{2**63}"
    assert game.run('return 1e14 + 0.5 .. " " .. 1e20') == "1e+14 1e+20"


def test_joining_names_what_is_nil_and_reads_a_value_once(game):
    with fails("script_error", "concatenate local 'name'"):
        game.run('local name return "" .. name')
    with fails("script_error", "concatenate field 'name'"):
        game.run('local t = {} return t.name .. ""')
    counted = """local n = 0
        local t = setmetatable({}, { __index = function() n = n + 1 return n end,
                                     __concat = function(_, fn) return fn() end })
        return t.a .. t.a .. (t .. function() return "!" end)"""
    assert game.run(counted) == "12!"
