"""Pipelined durable writes of two fields, beside Redis with `appendfsync always`."""

import subprocess
import time

import redis_peer
import report
from servers import cpu_seconds, running, scratch_folder, worldd
from support import BUILD, wait_until
from timing import report_percentiles, tick_percentiles

ENTITIES = 10_000
CONNECTIONS = 50
BURST = 1_000


def bursts():
    return report.sized(40, 2)


def writes():
    return CONNECTIONS * BURST * bursts()


def last_x():
    return writes() // ENTITIES - 1 + 0.5


def send(kind, *plan, meanwhile=lambda: None):
    """set_load.c says what the plan is. Gives the replies' percentiles."""
    with running(BUILD / "bench_set_load", kind, *plan, stdout=subprocess.PIPE) as tool:
        meanwhile()
        printed = tool.communicate()[0]
        assert tool.returncode == 0, f"the load on {kind} failed"
    return dict(zip(("reply_p50", "reply_p99"), map(float, printed.split())))


def load(kind, process, port, first_entity, **options):
    plan = [port, CONNECTIONS, first_entity, ENTITIES // CONNECTIONS, BURST, bursts()]
    before, started = cpu_seconds(process), time.monotonic()
    return send(kind, *plan, **options) | {
        "cpu": (cpu_seconds(process) - before) * 1e6 / writes(),
        "rate": writes() / (time.monotonic() - started) / 1000,
    }


def measure_worldd():
    with worldd() as daemon:
        client = daemon.connect()
        client.register("Position", {"x": "f32", "y": "f32"})
        entities = client.create(["Position"], count=ENTITIES)

        def snapshot_half_way():
            def half_way():
                return client.get(entities[0])["Position"]["x"] > last_x() / 2

            wait_until(half_way, "half of the writes")
            client.snapshot()

        target = daemon.process, daemon.address[1], entities[0]
        found = load("worldd", *target, meanwhile=snapshot_half_way)
        found |= tick_percentiles(client)
        rows = daemon.restart(crash=True).query({}, limit=ENTITIES)["rows"]
    assert dict(rows) == {e: {"Position": {"x": last_x(), "y": e}} for e in entities}
    return found


def durable_redis(folder):
    """It never rewrites its log, which saves it the CPU of a snapshot."""
    return redis_peer.redis(
        folder, appendonly="yes", appendfsync="always", auto_aof_rewrite_percentage=0
    )


def for_each_key(redis, statement):
    script = f"local n = 0 for key = 1, {ENTITIES} do {statement} end return n"
    return int(redis.ask("EVAL", script, 0))


def measure_redis():
    with scratch_folder() as folder:
        with durable_redis(folder) as redis:
            for_each_key(redis, "redis.call('HSET', key, 'x', 0, 'y', 0)")
            found = load("redis", redis.process, redis.port, 1)
        with durable_redis(folder) as redis:
            right = f"redis.call('HGET', key, 'x') == '{last_x()}'"
            assert for_each_key(redis, f"if {right} then n = n + 1 end") == ENTITIES
    return found


def run(runs):
    peer = redis_peer.is_installed() and measure_redis
    found = report.medians(runs, ours=measure_worldd, redis=peer)
    ours, theirs = found["ours"], found["redis"] or {}
    work = "Durable set: server CPU, µs each"
    report.row(work, ours["cpu"], "Redis", theirs.get("cpu"), 0.6, key="durable_set")
    work = "… thousands a second"
    report.row(work, ours["rate"], "Redis", theirs.get("rate"), more_is_better=True)
    report_percentiles(ours, "Redis", theirs)
