"""A game whose purses travel between worlds, on one daemon or in a cluster."""

import contextlib

from .basics import everything
from .client import Closed, WireError
from .waiting import wait_until
from .worlds import enter

PURSES = """
    local wd = require "worldd"
    wd.register("Purse", { gold = "u32" })
    wd.register("Cursed", {})
    wd.command("version", { run = function() return VERSION end })
    wd.command("pay", { args = { to = "string" }, run = function(world, args)
      local row = world:query({ all = { "Purse" } }, { limit = 1 }).rows[1]
      if row then
        world:destroy(row[1])
        world:post(args.to, "receive", { gold = row[2].Purse.gold })
      end
    end })
    wd.command("receive", { args = { gold = "u32" }, roles = { "world" },
      run = function(world, args) world:create { Purse = { gold = args.gold } } end })
    wd.on_returned(function(world, _, args)
      world:create { Purse = { gold = args.gold } }
    end)
"""

MIGRATES = """
    wd.migration("double", function(world)
      assert(world:count { all = { "Cursed" } } == 0, "it is cursed")
      world:each({ all = { "Purse" } }, function(_, _, purse)
        purse.gold = purse.gold * 2
      end)
    end)
"""

LOADS = """
    wd.system("bless", { run = function() end, load = function(world)
      assert(world:count { all = { "Cursed" } } == 0, "it is cursed")
    end })
"""


def edition(version, more=""):
    return PURSES.replace("VERSION", str(version)) + more


class Land:
    """`main` has ten purses. `forest` is on another shard, or another node."""

    def __init__(self, daemons, cluster=None):
        self.daemons, self.cluster = daemons, cluster
        self.stored = ["main"]
        self.enter().create({"Purse": {"gold": 1}}, count=10)
        self.add("forest")

    def enter(self, world="main"):
        if self.cluster:
            return self.cluster.enter(world)
        return enter(self.daemons[0], world)

    def ask(self, world, method, *args, **options):
        """On a new connection, and again if that was just being closed."""

        def attempt():
            with contextlib.suppress(Closed, ConnectionError):
                with contextlib.closing(self.enter(world)) as client:
                    try:
                        return [getattr(client, method)(*args, **options)]
                    except WireError as refusal:
                        if refusal.code != "storage_error":
                            raise

        return wait_until(attempt, f"{world} to answer {method}")[0]

    def add(self, name, **options):
        self.enter().create_world(name, game="game", **options)
        if not options.get("temporary"):
            self.stored.append(name)

    def write_game(self, text):
        for daemon in self.daemons:
            daemon.write_game(text)

    def versions(self, *others):
        return {self.ask(name, "call", "version") for name in (*self.stored, *others)}

    def gold(self, world):
        with contextlib.closing(self.enter(world)) as client:
            found = everything(client, {"all": ["Purse"]})
        return sum(values["Purse"]["gold"] for values in found.values())

    def purses(self):
        query = {"all": ["Purse"]}
        return [self.ask(name, "count", query) for name in self.stored]

    def pay(self, sender, receiver):
        """Returns once the purse has arrived."""
        query = {"all": ["Purse"]}
        before = self.ask(receiver, "count", query)
        self.enter(sender).call("pay", {"to": receiver})
        wait_until(lambda: self.ask(receiver, "count", query) > before, "the purse")

    def labels(self, world):
        return [row["label"] for row in self.ask(world, "history") if row["label"]]
