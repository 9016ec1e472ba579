"""The Lua that a game gets: its files, what is left out, and what must be unchanged."""

import pytest
from support import StartFailed, fails


def test_what_reaches_outside_is_not_there(game):
    names = "io ffi jit dofile loadfile getfenv setfenv newproxy"
    present = (
        "local t = wd.list() "
        "for _, name in ipairs(input) do t[#t + 1] = _G[name] and name end return t"
    )
    assert game.run(present, [*names.split(), "string"]) == ["string"]
    for name in ("io", "ffi", "jit", "jit.util", "native"):
        with fails("script_error", f"cannot require '{name}'"):
            game.run("require(input)", name)
    assert game.run("return string.dump == nil")
    assert "bytecode" in game.run("return select(2, load('\\27LJ\\2'))")
    assert game.run("return require('bit').band(6, 3)") == 2


def test_require_loads_each_file_of_the_game_once(play):
    game = play(
        """
        note(require "rules.combat", require "rules/combat", require "items")
        wd.command("hit", { run = require "rules.broken" })
        """,
        files={
            "rules/combat.lua": "note('loading', ...) return 7",
            "items/init.lua": "",
            "rules/broken.lua": "return function()\n error('boom')\nend",
        },
    )
    assert game.trail() == ["loading rules.combat", "7 7 true"]
    with fails("script_error", "rules/broken.lua:2: boom"):
        game.call("hit")


def test_files_that_require_each_other_are_refused(play):
    with pytest.raises(StartFailed, match="b.lua:1: .*require each other"):
        play('require "a"', files={"a.lua": 'require "b"', "b.lua": 'require "a"'})


def test_data_files_are_read_while_loading(play):
    game = play(
        'note(wd.json.decode(wd.read "data/items.json").sword)',
        files={"data/items.json": '\ufeff{"sword": 3}\r\n'},
    )
    assert game.trail() == ["3"]
    with fails("script_error", "only while the game is loading"):
        game.run("wd.read 'data/items.json'")


def test_loading_includes_load_on_create_and_migrations(play):
    source = """
        local function look() note(wd.read "word.txt") end
        wd.system("words", { load = look, run = look })
        wd.on_create(look)
    """
    game = play(source, files={"word.txt": "a"})
    game.step()
    assert game.trail() == ["a", "a"]
    assert "only while the game is loading" in game.system("words")["last_error"]
    game.edit(source + 'wd.migration("m", look)', **{"word.txt": "b"})
    game.reload()
    assert game.trail() == ["b", "b"]


def test_what_register_returns_names_the_component(play):
    game = play(
        """
        local Elf = wd.register("Elf", {})
        wd.command("cull", { run = function(w) return w:destroy { all = { Elf } } end })
        """
    )
    game.create(["Elf"])
    game.create(["Goblin"])
    assert game.call("cull") == 1


def test_nothing_is_read_from_outside_the_games_folder(game):
    outside = game.daemon.folder / "game-secret.lua"
    outside.write_text("return 1")
    (game.daemon.game / "link.lua").symlink_to(outside)
    for source, words in {
        'wd.read "../game-secret.lua"': "outside the game's folder",
        f'wd.read "{outside}"': "outside the game's folder",
        'wd.read "link.lua"': "outside the game's folder",
        'require "link"': "outside the game's folder",
        'require "../game-secret"': "in the game's folder",
        'wd.read "."': "the game's folder",
        'wd.read "missing.json"': "missing.json",
    }.items():
        game.edit(source)
        with fails("script_error", "world.lua:1:", words):
            game.reload()


@pytest.mark.parametrize("opening", [b"", b"\xef\xbb\xbf", b"#!/usr/bin/env luajit"])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_files_work_as_any_editor_saves_them(game, opening, line_end):
    lines = [
        opening,
        b'local wd = require "worldd" -- do function (',
        b'wd.command("fail", { run = function()',
        b"  error([[a",
        b"b]])",
        b"end }) -- no line end follows",
    ]
    (game.daemon.game / "world.lua").write_bytes(line_end.join(lines))
    game.reload()
    with fails("script_error", "world.lua:4: a\nb"):
        game.call("fail")


@pytest.mark.parametrize("encoding, line", [("utf-16", 1), ("cp1252", 2)])
def test_a_file_that_is_not_utf8_is_named(game, encoding, line):
    (game.daemon.game / "world.lua").write_text('\nlocal a = "é"', encoding=encoding)
    with fails("script_error", f"world.lua:{line}: expected UTF-8") as caught:
        game.reload()
    assert caught.value.message.count("world.lua") == 1
    assert caught.value.fields["line"] == line


def test_counting_steps_changes_no_programs_meaning(game):
    for code, expected in {
        'return \'do function() end\' .. "\\" repeat" .. [==[ ]] do ]==]': (
            'do function() end" repeat ]] do '
        ),
        "--[[ do ]] --[=[ ]] do ]=] return 1 -- do": 1,
        "local n = 0 for i = 1, 4 do if i % 2 == 0 then goto on end "
        "local m = i n = n + m ::on:: end return n": 4,
        "local t = { goto = 1 } local goto = t.goto return goto and goto + 1": 2,
        "local n = 0 repeat local m = n n = n + 1 until m == 2 return n": 3,
        "local t = { get = function() return 1, 2 end } "
        "local function f() return t:get() end return { f() }": [1, 2],
        "return wd.list({ (function() return wd.list { 1 } end)() })[1][1] + 1": 2,
        "local function f(n) if n == 0 then return 0 end return f(n - 1) end "
        "return f(1e6)": 0,
        "local function f(...)(note)(...) return select('#', ...) end "
        "return f(nil, nil)": 2,
        "return { xpcall(error, function(e) return e.n + 1 end, { n = 1 }) }": [
            False,
            2,
        ],
        "local next = coroutine.wrap(function(a) "
        "return coroutine.yield(a + 1) * 2 end) return { next(1), next(5) }": [2, 10],
    }.items():
        assert game.run(code) == expected, code


PATTERN_CASES = {
    "find('hello world', 'o w')": [5, 7],
    "find('a.b', '.', 1, true)": [2, 2],
    "find('abcabc', 'b', -3)": [5, 5],
    "find('abc', '')": [1, 0],
    "find('abc', '^b')": [],
    "find('k = v', '(%w+)%s*=%s*()')": [1, 4, "k", 5],
    "match('  trim  ', '^%s*(.-)%s*$')": ["trim"],
    "match('f(a(b)c)d', '%b()')": ["(a(b)c)"],
    "match('THE (quick) fox', '%f[%a]%l+')": ["quick"],
    "match('say \"hi\" now', '([\"x])(.-)%1')": ['"', "hi"],
    "match('a-]z9', '[]%-]+')": ["-]"],
    "match('abc123', '[^a-c]%d?')": ["12"],
    "match('a$b', 'a$b')": ["a$b"],
    "match('ab', '((a)(b))')": ["ab", "a", "b"],
    "gsub('abc', '', '-')": ["-a-b-c-", 4],
    "gsub('abc', 'b*', 'X')": ["XaXXcX", 4],
    "gsub('aaa', '^a', 'b')": ["baa", 1],
    "gsub('a b c', '%w', '<%0%1%%>', 2)": ["<aa%> <bb%> c", 2],
    "gsub('$a $b', '%$(%w)', { a = 1 })": ["1 $b", 2],
    "gsub('a b', '%w', string.upper)": ["A B", 2],
}


def test_patterns_match_as_in_lua(game):
    for call, expected in PATTERN_CASES.items():
        assert game.run(f"return wd.list {{ string.{call} }}") == expected, call
    words = (
        "local t = {} for k, v in input:gmatch('(%w+)=(%w*)') do t[k] = v end return t"
    )
    assert game.run(words, "a=1, b=, c=3") == {"a": "1", "b": "", "c": "3"}
    for pattern in ("%", "[a", "(a", "a)", "%1", "%f", "%b"):
        with fails("script_error"):
            game.run("return ('a'):match(input)", pattern)


def test_nothing_declared_depends_on_the_order_of_pairs(play):
    source = """
        local names = {}
        for i = 1, 30 do names["N" .. i] = true end
        for name in pairs(names) do
          wd.register(name, {})
          wd.system(name, { run = function() end })
        end
    """
    game = play(source)
    expected = sorted(f"N{i}" for i in range(1, 31))
    components = sorted(game.schema()["components"], key=lambda row: row["id"])
    assert [c["name"] for c in components if c["name"] in expected] == expected
    assert [s["name"] for s in game.systems() if s["name"] in expected] == expected
