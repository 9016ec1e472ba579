"""A world's limits on memory strike at place after place, and change nothing."""

import contextlib
import random

from rig import story
from support import WireError
from support.seeds import is_long_run

GAME = """
    local wd = require "worldd"
    wd.register("Name", "string", { index = { "value" } })
    wd.register("Cargo", "bytes")
    wd.register("Notes", "any")
    wd.register("Wide", { numbers = "f64[500]" })
    wd.prefab("Cart", { components = { Wide = {} } })
    wd.prefab("Train", {
      components = { Name = "train" }, children = { a = "Cart", b = "Cart" },
    })

    wd.command("work", {
      args = { ballast = "u32", entity = "entity" },
      run = function(world, args)
        local held = {}
        for i = 1, args.ballast do held[i] = string.rep("b", 1000) .. i end
        for round = 1, 10 do
          local notes = { round, string.rep("n", 9000) }
          local made = world:create({ Notes = notes }, { prefab = "Train" })
          world:attach(made, args.entity)
          world:ref(args.entity, "Name").value = "round " .. round
          world:send(made, "Later", { string.rep("m", 9000) }, { seconds = 1000 })
          world:emit("made", made)
          held[#held + 1] = world:query({ all = { "Notes" } })
          world:each({ all = { "Wide" } }, function(_, cart)
            held[#held + 1] = world:get(cart)
          end)
          world:destroy(made)
        end
        world:create({ Name = "done" })
        return #held
      end,
    })
"""


@contextlib.contextmanager
def limited(folder, **limits):
    daemon = story.make_daemon(folder)
    daemon.limits.update(limits)
    daemon.write_game(GAME)
    with contextlib.closing(daemon.start()):
        client = daemon.connect()
        yield client
        saved = state(client)
        assert state(daemon.restart(crash=True)) == saved


def state(client):
    digest, stats, schema = client.pipeline(("hash",), ("stats",), ("schema",))
    return digest, stats["entities"], stats["messages"], schema


def refuses(client, limit, *request):
    before = state(client)
    client.events()
    try:
        client.request(*request)
        return False
    except WireError as error:
        assert limit in error.message, request[0]
        assert state(client) == before and not client.events(), request[0]
        return True


def test_world_bytes_refuses_and_changes_nothing(scratch, seed, tally):
    dice, refused = random.Random(seed), set()
    with limited(scratch / "daemon", world_bytes=2_000_000) as client:
        first = client.create({"Name": "first"})
        for number in range(2000 if is_long_run() else 80):
            cargo = {"Cargo": bytes(dice.randrange(300_000))}
            many = {"count": dice.randint(1, 40)}
            request = dice.choice(
                [
                    ("create", cargo),
                    ("create", {"Name": f"{number}" * 500, "Wide": {}}, many),
                    ("create", {}, {"prefab": "Train", **many}),
                    (
                        "set",
                        {"all": ["Name"]},
                        {"Notes": [number] * dice.randrange(9000)},
                    ),
                    ("add", {}, ["Wide"]),
                    (
                        "batch",
                        [["destroy", [{"all": ["Notes"], "none": ["Name"]}]]]
                        + [["create", [cargo]]] * 3,
                    ),
                    ("call", "work", {"ballast": 0, "entity": first}),
                ]
            )
            if refuses(client, "world_bytes", *request):
                tally["refusals"] += 1
                refused.add(request[0])
                # A full world must still let room be made.
                others = client.query({}, select=[])["rows"]
                victims = [row[0] for row in others if row[0] != first]
                client.destroy([each for each in victims if dice.random() < 0.15])
    assert refused >= {"create", "set", "batch"}


def test_lua_heap_bytes_refuses_and_changes_nothing(scratch, seed, tally):
    """More ballast moves the moment when the heap is full forward through the call."""
    outcomes, stride = set(), 5 if is_long_run() else 100
    with limited(scratch / "daemon", lua_heap_bytes=3_000_000) as client:
        entity = client.create({"Name": "first"})
        for ballast in range(seed % stride, 3500, stride):
            call = ("call", "work", {"ballast": ballast, "entity": entity})
            was_refused = refuses(client, "lua_heap_bytes", *call)
            tally["refusals"] += was_refused
            outcomes.add(was_refused)
        assert not refuses(client, "", "call", "work", {"ballast": 0, "entity": entity})
    assert outcomes == {False, True}
