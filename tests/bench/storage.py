"""A million entities of four floats: their memory, their loading, and their ticks."""

import ctypes
import statistics
import time

import crowd
import durable_set
import redis_peer
import report
from servers import Cost, peak_megabytes, scratch_folder, worldd
from support import wait_until
from timing import percentiles, report_percentiles, seconds_of, tick_percentiles

MOVES = 64
TIMED_TICKS = 1024  # those that `stats` covers
STRETCHES = 8

# crowd.scattered, and its sum.
FILL_REDIS = """for key = 1, tonumber(ARGV[1]) do
  redis.call('HSET', key, 'x', key % 1000 + 0.25, 'y', key % 997 + 0.5,
    'dx', key % 7 + 0.5, 'dy', key % 5 - 4.5)
end return 0"""
SUM_REDIS = """local sum = 0 for key = 1, tonumber(ARGV[1]) do
  local values = redis.call('HVALS', key)
  sum = sum + values[1] + values[2] + values[3] + values[4]
end return string.format('%.2f', sum)"""


def entities():
    return report.sized(1_000_000, 20_000)


def write_seconds(client, entity, times):
    """Each waits for the one before. They leave the entity's velocity as it was."""
    x = crowd.scattered(entity)[2]
    return [
        seconds_of(client.set, entity, {"Velocity": {"x": x + left}})
        for left in reversed(range(times))
    ]


def million_in_worldd():
    with worldd("--paused", game="crowd") as daemon:
        client = daemon.connect()
        crowd.fill(client, entities())
        client.step(MOVES)
        client.snapshot()
        found = {"memory": peak_megabytes(daemon.process)}
        daemon.stop()

        started = time.perf_counter()
        client = daemon.start().connect()
        sums = crowd.sums(client)
        found["sum"] = (time.perf_counter() - started) * 1000
        client.step(MOVES)
        found |= tick_percentiles(client)
        found |= percentiles("reply", write_seconds(client, 1, 100))
    assert sums == crowd.expected_sums(entities(), MOVES), sums
    return found


def million_in_redis():
    """It loads fastest uncompressed, and is smallest with no log and no fork."""
    with scratch_folder() as folder:
        with redis_peer.redis(folder, rdbcompression="no") as redis:
            redis.ask("EVAL", FILL_REDIS, 0, entities())
            redis.ask("SAVE")
            found = {"memory": peak_megabytes(redis.process)}
        started = time.perf_counter()
        with redis_peer.redis(folder) as redis:
            found["load"] = (time.perf_counter() - started) * 1000
            total = float(redis.ask("EVAL", SUM_REDIS, 0, entities()))
    assert total == sum(crowd.expected_sums(entities())), total
    return found


def million(runs):
    peer = redis_peer.is_installed() and million_in_redis
    found = report.medians(runs, ours=million_in_worldd, redis=peer)
    ours, theirs = found["ours"], found["redis"] or {}
    work = "A million entities: peak memory, MB"
    report.row(work, ours["memory"], "Redis", theirs.get("memory"), 0.75, key="memory")
    work = "… from start to their sum, ms"
    report.row(work, ours["sum"], "Redis load", theirs.get("load"), 1 / 5, key="load")
    report_percentiles(ours)


def push_out_timed_ticks(client):
    """With idle ones, and enough moves between them to keep the undo log in memory."""
    for _ in range(STRETCHES):
        client.enable_system("move", False)
        client.step(TIMED_TICKS // STRETCHES)
        client.enable_system("move", True)
        client.step()


def snapshot_pause():
    with worldd("--paused", game="crowd") as daemon:
        client = daemon.connect()
        crowd.fill(client, entities())
        client = daemon.restart()
        client.step(MOVES)
        found = tick_percentiles(client)

        push_out_timed_ticks(client)
        still = client.stats()["tick"]["full"]
        client.resume()
        wait_until(lambda: client.stats()["tick"]["full"] > still, "a tick that moves")
        found["snapshot"] = seconds_of(client.snapshot) * 1000
        client.pause()
        tick = client.stats()["tick"]
        found["pause"] = tick["max_us"] / 1000 - found["tick_p50"]
        client.snapshot()
        sums = crowd.sums(daemon.restart(crash=True))
    moves = MOVES + STRETCHES + tick["full"] - still
    assert sums == crowd.expected_sums(entities(), moves), sums
    return found


def memcpy_ms():
    """Of their four floats, between pages that are in memory already."""
    size = entities() * 16
    source, copy = (ctypes.create_string_buffer(b"x" * size) for _ in range(2))
    taken = [seconds_of(ctypes.memmove, copy, source, size) for _ in range(5)]
    return statistics.median(taken) * 1000


def snapshot(runs):
    found = report.medians(runs, ours=snapshot_pause, memcpy=memcpy_ms)
    work = "Snapshot: longest tick above a normal one, ms"
    report.row(work, found["ours"]["pause"], "memcpy", found["memcpy"], 3)
    report.row("… its reply, ms", found["ours"]["snapshot"])
    report_percentiles(found["ours"])


def small_work_among(count):
    ticks, writes = report.sized((200_000, 300), (2_000, 20))
    with worldd("--paused", game="crowd") as daemon:
        client, cost = daemon.connect(), Cost(daemon)
        crowd.fill(client, count)
        client.enable_system("move", False)
        with cost.of("idle", each=ticks):
            client.step(ticks)
        with cost.of("write", each=writes):
            replies = write_seconds(client, count // 2, writes)
        write_seconds(client, count // 2, report.sized(TIMED_TICKS - writes, 0))
        found = cost.figures | percentiles("reply", replies)
        found |= tick_percentiles(client)
        assert client.stats()["tick"]["full"] == 1 + ticks
        client.set(count, {"Velocity": {"x": 1 + crowd.scattered(count)[2]}})
        (seen,) = daemon.restart(crash=True).visit("stats", ["Velocity"], target={})
    assert seen["result"]["x"]["sum"] == crowd.expected_sums(count)[2] + 1, seen
    return found


def small_work(runs):
    found = report.medians(
        runs,
        many=lambda: small_work_among(entities()),
        few=lambda: small_work_among(1000),
    )
    many, few, peer = found["many"], found["few"], "a thousand"
    report.row("Among a million: an idle tick, µs", many["idle"], peer, few["idle"], 2)
    work = "… a durable write to one, server CPU µs"
    report.row(work, many["write"], peer, few["write"], 2)
    report_percentiles(many, peer, few)


def busy_worlds_on(shards):
    spinners, seconds = report.sized((50_000, 2), (5_000, 0.2))
    with worldd("--shards", shards, game="busy") as daemon:

        def visit(name):
            client = daemon.connect()
            client.join(name)
            return client

        lobby, names = daemon.connect(), ("left", "right")
        for name in names:
            lobby.create_world(name, game="game", paused=True)
            visit(name).create(["Spinner"], count=spinners)
        used = {world["shard"] for world in lobby.worlds() if world["name"] in names}
        assert len(used) == shards, used

        started = time.perf_counter()
        for name in names:
            visit(name).resume()
        daemon.disconnect_all()
        time.sleep(seconds)
        clients = [visit(name) for name in names]
        for client in clients:
            client.pause()
        elapsed = time.perf_counter() - started

        found, ticks = tick_percentiles(clients[0]), 0
        for client in clients:
            full = client.stats()["tick"]["full"]
            (seen,) = client.visit("stats", ["Spinner"], target={})
            assert seen["result"]["turns"]["sum"] == full * spinners > 0, seen
            ticks += full
    return found | {"ticks": ticks / elapsed}


def shards(runs):
    found = report.medians(
        runs, two=lambda: busy_worlds_on(2), one=lambda: busy_worlds_on(1)
    )
    two, one, peer = found["two"], found["one"], "one shard"
    work = "Two busy worlds on two shards: ticks a second"
    report.row(work, two["ticks"], peer, one["ticks"], ratio_at_least=1.6)
    report_percentiles(two, peer, one)


WORKLOADS = {
    "durable_set": durable_set.run,
    "million": million,
    "snapshot": snapshot,
    "small_work": small_work,
    "shards": shards,
}
