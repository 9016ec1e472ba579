"""A short life of a data folder, with each kind of thing that writes to it.

Its worlds are paused, so each step is at most one tick, and a crash or a fault must
leave the state before some step or the state after it.
"""

import collections
import contextlib
import hashlib
import random
import re
import subprocess

from support import BUILD, Client, Closed, Daemon, StartFailed, WireError, wait_until
from support.daemon import assert_no_sanitizer_report

FIRST_GAME = """
    local wd = require "worldd"
    wd.register("Name", "string")
    wd.register("Purse", { gold = "i32" })
    wd.on_create(function(world)
      for _, name in ipairs { "ann", "bob", "cat" } do
        world:create({ Name = name, Purse = { gold = 1000 } })
      end
    end)
    wd.system("interest", {
      query = wd.query():all("Purse"),
      each = function(world, _, purse) purse.gold = purse.gold + math.random(1000) end,
    })
    wd.command("hire", {
      args = { name = "string" },
      run = function(world, args)
        local hand = world:create({ Name = args.name, Purse = {} })
        world:send(hand, "Leave", { name = args.name }, { seconds = 1000 })
      end,
    })
"""
SECOND_GAME = """
    local wd = require "worldd"
    wd.register("Name", "string")
    wd.register("Purse", { cents = "i64" }, { drop = { "gold" } })
    wd.migration("gold to cents", function(world)
      world:each({ all = { "Purse" } }, function(_, _, purse)
        purse.cents = purse.cents + purse.gold * 100
      end)
    end)
"""
LIMITS = {
    "automatic_points": 2,
    "open_stores": 2,
    "command_cpu_ms": 20_000,
    "system_cpu_ms": 20_000,
}

# Entities are told apart by their values, since ids skip ahead at each reopening.
World = collections.namedtuple("World", "contents labelled automatic tick")
Step = collections.namedtuple("Step", "name action game")


@contextlib.contextmanager
def enter(daemon, world):
    with contextlib.closing(Client(daemon.address)) as client:
        client.join(world)
        yield client


def contents_of(client):
    page, stats, schema = client.pipeline(("query", {}), ("stats",), ("schema",))
    rows = sorted(str(digested(values)) for _, values in page["rows"])
    return "\n".join([*rows, f"{stats['messages']} timers", str(schema["types"])])


def digested(values):
    return [
        (name, hashlib.sha1(value).hexdigest() if isinstance(value, bytes) else value)
        for name, value in sorted(values.items())
    ]


def look_at(daemon, name):
    """Loads each kept point too, in a temporary fork."""
    labelled, automatic = {}, set()
    with enter(daemon, name) as client:
        for point in client.history():
            label = point["label"]
            which = {"label": label} if label else {"tick": point["tick"]}
            client.fork("point", temporary=True, game=False, **which)
            with enter(daemon, "point") as fork:
                contents = contents_of(fork)
            client.drop_world("point")
            if label:
                labelled[re.sub(r"-\d+$", "", label)] = contents
            else:
                automatic.add(contents)
        return World(contents_of(client), labelled, automatic, client.ping()["tick"])


def look(daemon):
    """A state: a map from each world's name to its World."""
    with enter(daemon, "main") as client:
        names = [row["name"] for row in client.worlds()]
    return {name: look_at(daemon, name) for name in names}


def objection(found, allowed, past):
    """Why the state is none of those allowed, if so. `past` has all contents."""
    for name in sorted({*found, *(name for state in allowed for name in state)}):
        world, fits = found.get(name), [state.get(name) for state in allowed]
        if world is None:
            if None not in fits:
                return f"the world {name} has vanished"
            continue
        fits = [fit for fit in fits if fit]
        if world.contents not in [fit.contents for fit in fits]:
            wanted = "\n\nor\n".join(fit.contents for fit in fits) or "no such world"
            return f"{name} holds\n{world.contents}\n\nin place of\n{wanted}"
        # A restore keeps the present in a commit of its own, so labels may be ahead.
        if world.labelled not in [fit.labelled for fit in fits]:
            return f"{name} has wrong labelled points: {world.labelled}"
        if not world.automatic <= past:
            return f"{name} keeps a point that never was: {world.automatic - past}"
    return None


def request(world, method, *args):
    def action(daemon):
        with enter(daemon, world) as client:
            client.request(method, *args)

    return f"{method} in {world}", action


def start(daemon):
    daemon.start()


def stop(daemon):
    """A last snapshot that fails ends with status 1, which counts as a refusal."""
    daemon.process.terminate()
    if status := daemon.wait():
        raise StartFailed(status, daemon.log)


def named(name):
    return {"where": [["Name", "=", name]]}


def tell(seed):
    """The steps. The seed chooses the sizes of values, and so how they lie on pages."""
    dice = random.Random(seed)

    def write(world="main", most_bytes=150_000):
        cargo = dice.randbytes(dice.randrange(1, most_bytes))
        ops = [["set", [named(name), {"Cargo": cargo}]] for name in ["ann", "cat"]]
        return request(world, "batch", ops, {"key": str(dice.random())})

    first = [
        ("first start", start),
        request("main", "register", "Cargo", "bytes"),
        request("main", "register", "Level", {"value": "u8"}),
        request("main", "set", {}, {"Level": {"value": 7}}),
        request("main", "call", "hire", {"name": "dan"}),
        request("main", "step", 1),
        write(),
        request("main", "snapshot", "early"),
        request("main", "destroy", named("bob")),
        request("main", "snapshot"),
        write(),
        request("main", "register", "Level", {"value": "u32", "rank": "string"}),
        request("main", "fork", "copy"),
        write("copy", 100),
        request("copy", "step", 1),
        request("main", "drop_world", "copy"),
        request("main", "fork", "copy", {"label": "early"}),
        write("copy", 100),
        request("main", "create_world", "zone", {"game": "game", "paused": True}),
        request("zone", "call", "hire", {"name": "eve"}),
        write(most_bytes=100),
        request("main", "restore", {"label": "early"}),
        request("main", "step", 1),
        request("main", "snapshot", "early", {"replace": True}),
        request("main", "drop_world", "zone"),
        ("stop", stop),
    ]
    # Large enough that SQLite checkpoints its log, and then begins it again.
    bulk = {"Name": "bulk", "Cargo": dice.randbytes(900_000)}
    second = [
        ("start with a migration", start),
        write(most_bytes=100),
        request("main", "create", bulk, {"count": 5}),
        request("main", "destroy", named("bulk")),
        write(most_bytes=100),
    ]
    return [Step(*step, FIRST_GAME) for step in first] + [
        Step(*step, SECOND_GAME) for step in second
    ]


def make_daemon(folder):
    return Daemon(folder, "--paused", "--seed", 1, "--shards", 1, limits=LIMITS)


def end(daemon):
    if daemon.process:
        daemon.process.kill()
        daemon.wait()


def take(daemon, step):
    if not daemon.process:
        daemon.write_game(step.game)
    step.action(daemon)


def wait_until_open(daemon):
    """After a restore or a failed commit."""

    def is_open():
        with contextlib.suppress(WireError, Closed), enter(daemon, "main") as client:
            return not any(row["trouble"] for row in client.worlds())

    wait_until(is_open, "every world to take writes")


def rehearse(daemon, steps):
    """With no fault, the state before each step and after the last."""
    states = [{}]
    try:
        for step in steps:
            take(daemon, step)
            states.append(look(daemon) if daemon.process else states[-1])
    finally:
        end(daemon)
    return states


def offline(*words):
    """Runs one of worldctl's verbs that need no daemon."""
    command = [BUILD / "worldctl", *words]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert_no_sanitizer_report(done.stderr)
    return done
