"""A client that stops reading costs a bounded amount, and holds nobody else up."""

import random

from support import everything, pack_request, register_basics, wait_until
from support.realm import REALM, emit


def unsent_bytes(admin, identity):
    (row,) = [row for row in admin.clients() if row["identity"] == identity]
    return row["unsent_bytes"]


def identities(admin):
    return [row["identity"] for row in admin.clients()]


def catch_up(copy, admin):
    tick = admin.ping()["tick"]
    copy.wait_for(lambda: copy.complete and copy.deltas[-1]["tick"] == tick)


def test_a_stalled_reader_gets_fewer_deltas_and_the_same_copy(daemon, world, watch):
    chance = random.Random(1)
    entities = world.create(["Name"], count=500)
    stalled = watch(daemon.join("stalled", slow=True), {})
    brisk = watch(daemon.join("brisk"), {})
    rounds = 60
    for turn in range(rounds):
        _, _, newcomer = world.batch(
            [
                ["set", [entities, {"Name": str(turn) * 200}]],
                ["destroy", [entities.pop(chance.randrange(len(entities)))]],
                ["create", [["Name"]]],
            ]
        )
        entities.append(newcomer)
        catch_up(brisk, world)
        assert unsent_bytes(world, "stalled") < 1024 * 1024
    crowd = world.create(["Position"], count=5000)
    catch_up(brisk, world)
    assert brisk.rows.keys() == {*entities, *crowd}
    catch_up(stalled, world)
    assert stalled.rows == brisk.rows == everything(world)
    assert len(stalled.deltas) < rounds / 2


def test_a_reader_behind_more_history_than_is_kept_catches_up(daemon, world, watch):
    kept = world.create({"Name": "x" * 1000}, count=500)
    stalled = watch(daemon.connect(slow=True), {"all": ["Name"]})
    for turn in range(4):
        world.set(kept, {"Name": str(turn) * 1000})
    world.destroy(kept[::2])
    for _ in range(5):
        world.create({}, count=100000)
        world.destroy({"none": ["Name"]})
    world.remove(kept[1], ["Name"])
    catch_up(stalled, world)
    assert stalled.rows == everything(world, {"all": ["Name"]})


def test_a_busy_subscription_does_not_starve_its_neighbour(start, watch):
    game = """
        local wd = require "worldd"
        wd.register("Bulk", "string")
        wd.register("Clock", "u32")
        wd.on_create(function(world) world:create({ "Bulk", "Clock" }) end)
        wd.system("churn", { run = function(world)
          world:set(wd.query(), { Bulk = world.tick .. ("."):rep(2000) })
          world:set(wd.query(), { Clock = world.tick })
        end })
    """
    limits = {"player_output_soft_bytes": 1000}
    player = start("--tick-rate", 100, game=game, limits=limits).join("alice")
    busy, quiet = (watch(player, {}, select=[name]) for name in ("Bulk", "Clock"))
    seen = len(busy.deltas)
    busy.wait_for(lambda: len(busy.deltas) > seen + 20)
    assert len(quiet.completed().deltas) > 5


def test_a_change_too_large_for_one_delta_comes_in_pieces(start, watch):
    limits = {"player_output_soft_bytes": 20000, "player_output_hard_bytes": 100000}
    daemon = start("--paused", limits=limits)
    admin = register_basics(daemon.connect())
    copy = watch(daemon.join("alice"), {})
    admin.create({"Name": "x" * 100}, count=5000)
    catch_up(copy, admin)
    assert copy.rows == everything(admin)


def test_events_wait_whole_and_in_order_for_a_stalled_reader(start):
    daemon = start("--paused", game=REALM)
    admin, stalled = daemon.connect(), daemon.join("stalled", slow=True)
    payloads = [f"{n}" * 10000 for n in range(40)]
    for payload in payloads:
        emit(admin, "News", payload, to="stalled")
    assert stalled.events() == [("News", payload) for payload in payloads]


def test_a_reader_too_far_behind_on_events_is_cut_off(start):
    limits = {"player_output_soft_bytes": 50000, "player_output_hard_bytes": 200000}
    daemon = start("--paused", game=REALM, limits=limits)
    admin, brisk = daemon.join("admin", "admin"), daemon.join("brisk")
    stalled = daemon.join("stalled", slow=True)
    for sent in range(1000):
        emit(admin, "News", [sent, "x" * 30000])
        assert [payload[0] for _, payload in brisk.events()] == [sent]
        if "stalled" not in identities(admin):
            break
    closing = stalled.wait_closed()
    got = [
        note["payload"][0] for name, note in stalled.notifications if name == "event"
    ]
    assert got == list(range(len(got)))
    # The notice is lost if the socket never took what stood before it.
    assert closing is None or "player_output_hard_bytes" in closing["message"]


def test_a_client_that_asks_and_never_reads_is_not_read_either(start):
    limits = {"output_soft_bytes": 100000, "output_hard_bytes": 1000000}
    daemon = start("--paused", limits=limits)
    admin = register_basics(daemon.connect())
    entity = admin.create({"Name": "x" * 20000})
    greedy = daemon.join("greedy", "viewer", slow=True)
    asked = b"".join(pack_request(n, "get", entity) for n in range(100, 400))
    greedy.write_bytes(asked)
    wait_until(lambda: unsent_bytes(admin, "greedy") > 50000)
    admin.create({})
    assert unsent_bytes(admin, "greedy") < 200000
    for request_id in range(100, 400):
        assert len(greedy.finish(request_id)["Name"]) == 20000
