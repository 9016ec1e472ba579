"""A game and a few shortcuts for tests with several worlds."""

import textwrap

from .basics import everything

POST_OFFICE = """
    local wd = require "worldd"
    wd.register("Note", { text = "string" })
    wd.on_create(function(world, args)
      if args and args.refuse then error("not today") end
      if args and args.note then world:create({ Note = { text = args.note } }) end
    end)
    wd.command("note", { args = { text = "string" }, roles = { "world", "player" },
      run = function(world, args) world:create({ Note = { text = args.text } }) end })
    wd.command("post", { args = { to = "string", text = "string" },
      run = function(world, args)
        world:post(args.to, "note", { text = args.text })
      end })
    wd.command("found", { args = { name = "string", temporary = "bool" },
      defaults = { temporary = false },
      run = function(world, args)
        world:create_world(args.name, { temporary = args.temporary })
        world:post(args.name, "note", { text = "welcome" })
      end })
    wd.command("finish", { run = function(world)
      world:post("main", "note", { text = "result" })
      world:close()
    end })
    wd.on_returned(function(world, _, args, why)
      world:create({ Note = { text = args.text .. " came back: " .. why.code } })
    end)
"""


def enter(daemon, world, **options):
    client = daemon.connect()
    client.greeting = client.join(world, **options)
    return client


def names(client):
    return [row["name"] for row in client.worlds()]


def notes(client):
    found = everything(client, {"all": ["Note"]})
    return [values["Note"]["text"] for values in found.values()]


def add_game(daemon, name, text):
    """Gives the daemon one more --game, for its next start. Returns its world.lua."""
    file = daemon.folder / name / "world.lua"
    file.parent.mkdir()
    file.write_text(textwrap.dedent(text))
    daemon.flags += ["--game", file.parent]
    return file


def stored_files(daemon):
    return {path.name: path.read_bytes() for path in daemon.data.iterdir()}
