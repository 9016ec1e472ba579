"""worldctl new, and the definitions that it gives an editor."""

import json
import re

import pytest

from support import PROJECT, everything
from support.c_sdk import shell

DEFINITIONS = PROJECT / "server/script/definitions"
TEXT = "".join(path.read_text() for path in DEFINITIONS.glob("*.lua"))


def contents(folder):
    return {p: p.is_file() and p.read_bytes() for p in folder.rglob("*")}


def test_the_new_game_passes_its_test_and_runs(tmp_path, start):
    printed = shell("worldctl new 'games/my game'", tmp_path)
    folder = tmp_path / "games/my game"
    testing = re.search(r"worldd .*--test", printed)[0]
    assert shell(testing, folder).endswith("1 passed, 0 failed\n")
    alice = start(game=folder).join("alice")
    [avatar] = everything(alice, {"all": ["Player"]}).values()
    assert avatar["Player"]["name"] == "alice"


def test_an_editor_is_pointed_at_the_definitions(tmp_path):
    shell("worldctl new game", tmp_path)
    settings = json.loads((tmp_path / "game/.luarc.json").read_text())
    [library] = settings["workspace.library"]
    for path in DEFINITIONS.iterdir():
        assert (tmp_path / "game" / library / path.name).read_text() == path.read_text()


@pytest.mark.parametrize("obstacle", ["world.lua", "tests", "definitions/worldd.lua"])
def test_with_a_file_in_the_way_nothing_is_written(tmp_path, obstacle):
    path = tmp_path / "game" / obstacle
    path.parent.mkdir(parents=True)
    path.write_text("mine")
    before = contents(tmp_path / "game")
    printed = shell("worldctl new game/ || echo status $?", tmp_path)
    assert f"game/{obstacle}" in printed and printed.endswith("status 1\n")
    assert contents(tmp_path / "game") == before


def test_it_needs_a_folder(tmp_path):
    assert shell("worldctl new '' || echo status $?", tmp_path).endswith("status 2\n")


def members(name):
    """The fields and functions that the definitions give a class, inherited too."""
    pattern = rf"^---@class {name}(?:: (\S+))?\n((?:---@.*\n)*)(?:local (\w+) = )?"
    found = set()
    for parent, fields, table in re.findall(pattern, TEXT, re.M):
        found.update(re.findall(r"@field (\w+)", fields))
        if table:
            found.update(re.findall(rf"^(?:function )?{table}[.:](\w+)", TEXT, re.M))
        if parent:
            found.update(members(parent))
    return found


def known_keys(refusal):
    return set(re.search(r"known: ([\w ]+)", refusal)[1].split())


KEYS = "function(t) local k = {} for n in pairs(t) do k[#k + 1] = n end return k end"


def test_the_definitions_have_just_what_a_game_has(play):
    game = play(f"keys = {KEYS}")
    assert members("worldd") == set(game.run("return keys(wd)"))
    assert members("worldd.Json") == set(game.run("return keys(wd.json)"))
    source = (PROJECT / "server/script/lua/world.lua").read_text()
    properties = re.search(r"^local properties = {\n(.*?)^}", source, re.M | re.S)[1]
    assert members("worldd.World") == {
        *game.run("return keys(world)"),
        *re.findall(r"^  (\w+) =", properties, re.M),
    }


def test_the_definitions_have_just_what_states_and_visitors_are_given(play):
    game = play(
        f"""keys = {KEYS}
        wd.visitor("v", {{ interface = "I", new = function(_, c) return keys(c) end }})
        wd.interface("I", {{}}) wd.bind("Vec2", "I", {{}})
        wd.machine("M", {{ start = "S", states = {{ S = function(world, self)
          self:wait {{ message = "Go" }}
          note(unpack(keys(self)))
          note(select(2, pcall(self.wait, self, {{ zzz = 1 }})))
        end }} }})"""
    )
    [visit] = game.visit("v", ["Position"])
    assert members("worldd.Registration") == set(visit["result"])
    game.send(game.create({"@machine": {"name": "M"}}), "Go", 1)
    game.step()
    fields, refusal = game.trail()
    assert members("worldd.Self") == {"wait", *fields.split()}
    assert members("worldd.Wait") == known_keys(refusal)


def test_the_definitions_have_just_what_a_test_has(tmp_path):
    shell("worldctl new game", tmp_path)
    (tmp_path / "game/tests/keys.lua").write_text(
        f"""local test, keys = require "worldd.test", {KEYS}
        test("keys", function(world)
          for _, object in ipairs {{ test, world, world:connect("alice") }} do
            print("keys=" .. table.concat(keys(object), ","))
          end
        end)"""
    )
    printed = shell("worldd --game game --test", tmp_path)
    assert [set(keys.split(",")) for keys in re.findall(r"keys=([\w,]+)", printed)] == [
        members(f"worldd.{name}") for name in ("Test", "TestWorld", "Client")
    ]


DECLARATIONS = {
    "Settings": "wd.settings { zzz = 1 }",
    "Prefab": 'wd.prefab("A", { zzz = 1 })',
    "System": 'wd.system("a", { zzz = 1 })',
    "Watcher": 'wd.watch("a", { zzz = 1 })',
    "Command": 'wd.command("a", { zzz = 1 })',
    "Visitor": 'wd.visitor("a", { zzz = 1 })',
    "Machine": 'wd.machine("a", { zzz = 1 })',
    "QueryTable": "wd.on_create(function(world) world:count { zzz = 1 } end)",
    "EmitOptions": 'wd.on_create(function(w) w:emit("a", 1, { zzz = 1 }) end)',
}


def test_the_definitions_have_the_keys_that_each_declaration_knows(tmp_path):
    for name, code in DECLARATIONS.items():
        (tmp_path / "world.lua").write_text(f'local wd = require "worldd" {code}')
        refusal = shell("! worldd --game . --check", tmp_path)
        assert members(f"worldd.{name}") == known_keys(refusal)
