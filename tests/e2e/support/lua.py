"""Games for the tests of Lua: a small schema, and commands that run a test's code."""

import textwrap

import pytest

BASICS = """
    local wd = require "worldd"
    wd.settings { tick_rate = 10, leave_after_seconds = 1 }
    wd.define_type("Vec2", { x = "f32", y = "f32" })
    wd.register("Position", "Vec2")
    wd.register("Velocity", "Vec2")
    wd.register("Health", { value = "i32" }, { default = { value = 100 } })
    wd.register("Stamina", "f32")
    wd.register("Name", "string")
    wd.register("Notes", "any")
    wd.register("Goblin", {})
    wd.register("KnockedOut", {})

    wd.command("run", {
      args = { code = "string", input = "any" },
      run = function(world, args)
        local code = "local wd, world, input = ... " .. args.code
        return assert(load(code, "test.lua"))(wd, world, args.input)
      end,
    })

    -- Kept in Lua, so that it also shows what ran and was then undone.
    local trail = wd.list()
    function note(...)
      local words = {}
      for i = 1, select("#", ...) do words[i] = tostring((select(i, ...))) end
      trail[#trail + 1] = table.concat(words, " ")
    end
    wd.command("trail", {
      run = function()
        local taken = trail
        trail = wd.list()
        return taken
      end,
    })
"""

# Only tests of the budgets should depend on how fast the machine is.
AMPLE_TIME = {"command_cpu_ms": 20_000, "system_cpu_ms": 20_000}


def files_of(source, **others):
    """`source` keeps its line numbers, and has `wd`, `note` and the basics."""
    prelude = 'local wd = require "worldd" require "basics" '
    text = textwrap.dedent(source).lstrip("\n")
    return {"world.lua": prelude + text, "basics.lua": BASICS, **others}


class Game:
    """An admin's client of a paused daemon, which follows it across restarts."""

    def __init__(self, daemon):
        self.daemon = daemon
        self.client = daemon.connect()

    def __getattr__(self, method):
        return getattr(self.client, method)

    def run(self, code, given=None):
        """Runs Lua as a command, in which `input` is what is given."""
        return self.client.call("run", {"code": textwrap.dedent(code), "input": given})

    def trail(self):
        """What the game has passed to `note` since the last time."""
        return self.client.call("trail")

    def value(self, entity, component):
        return self.client.get(entity).get(component)

    def system(self, name):
        return next(row for row in self.client.systems() if row["name"] == name)

    def edit(self, source, **others):
        self.daemon.write_game(files_of(source, **others))

    def line(self, marker):
        """The "world.lua:N:" of the one line that holds the marker."""
        lines = (self.daemon.game / "world.lua").read_text().splitlines()
        (number,) = [n for n, line in enumerate(lines, 1) if marker in line]
        return f"world.lua:{number}:"

    def restart(self, crash=False):
        self.client = self.daemon.restart(crash)


@pytest.fixture
def play(start):
    """play(LUA) gives a Game."""

    def begin(source="", *flags, files=(), limits=()):
        game = files_of(source, **dict(files))
        limits = {**AMPLE_TIME, **dict(limits)}
        return Game(start("--paused", *flags, game=game, limits=limits))

    return begin


@pytest.fixture
def game(play):
    """With the basics alone."""
    return play()
