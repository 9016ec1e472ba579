"""Pipelined durable writes of two fields, beside Redis with `appendfsync always`."""

import contextlib
import shutil
import subprocess
import time

import report
from servers import cpu_seconds, free_port, output_of, running, scratch_folder, worldd
from support import BUILD, wait_until

ENTITIES = 10_000
CONNECTIONS = 50
BURST = 1_000
BURSTS = 40
WRITES = CONNECTIONS * BURST * BURSTS
LAST_X = WRITES // ENTITIES - 1 + 0.5


def load(kind, process, port, first_entity, meanwhile=lambda: None):
    plan = [port, CONNECTIONS, first_entity, ENTITIES // CONNECTIONS, BURST, BURSTS]
    before, started = cpu_seconds(process), time.monotonic()
    with running(BUILD / "bench_set_load", kind, *plan, stdout=subprocess.PIPE) as tool:
        meanwhile()
        printed = tool.communicate()[0]
        assert tool.returncode == 0, f"the load on {kind} failed"
    p50, p99 = map(float, printed.split())
    return {
        "cpu": (cpu_seconds(process) - before) * 1e6 / WRITES,
        "rate": WRITES / (time.monotonic() - started) / 1000,
        "p50": p50,
        "p99": p99,
    }


def measure_worldd():
    with worldd() as daemon:
        client = daemon.connect()
        client.register("Position", {"x": "f32", "y": "f32"})
        entities = client.create(["Position"], count=ENTITIES)

        def snapshot_half_way():
            def half_way():
                return client.get(entities[0])["Position"]["x"] > LAST_X / 2

            wait_until(half_way, "half of the writes")
            client.snapshot()

        port = daemon.address[1]
        found = load("worldd", daemon.process, port, entities[0], snapshot_half_way)
        tick = client.stats()["tick"]
        rows = daemon.restart(crash=True).query({}, limit=ENTITIES)["rows"]
    assert dict(rows) == {e: {"Position": {"x": LAST_X, "y": e}} for e in entities}
    return found | {f"tick_{p}": tick[f"{p}_us"] / 1000 for p in ("p50", "p99")}


@contextlib.contextmanager
def redis(folder):
    """It never rewrites its log, which saves it the CPU of a snapshot."""
    port, log = free_port(), folder / "log"
    log.write_text("")
    flags = ["--bind", "127.0.0.1", "--port", port, "--dir", folder, "--logfile", log]
    flags += ["--appendonly", "yes", "--appendfsync", "always", "--save", ""]
    flags += ["--auto-aof-rewrite-percentage", 0]
    with running("redis-server", *flags) as process:
        wait_until(lambda: "Ready to accept" in log.read_text(), "Redis to start")
        yield process, port


def for_each_key(port, statement):
    script = f"local n = 0 for key = 1, {ENTITIES} do {statement} end return n"
    return int(output_of("redis-cli", "-h", "127.0.0.1", "-p", port, "eval", script, 0))


def measure_redis():
    with scratch_folder() as folder:
        with redis(folder) as (process, port):
            for_each_key(port, "redis.call('HSET', key, 'x', 0, 'y', 0)")
            found = load("redis", process, port, 1)
        with redis(folder) as (_, port):
            right = f"redis.call('HGET', key, 'x') == '{LAST_X}'"
            assert for_each_key(port, f"if {right} then n = n + 1 end") == ENTITIES
    return found


def run(runs):
    installed = shutil.which("redis-server")
    if not installed:
        report.say("There is no redis-server: ours runs alone")
    found = report.medians(runs, ours=measure_worldd, redis=installed and measure_redis)
    ours, theirs = found["ours"], found["redis"] or {}
    for key, work, target in (
        ("cpu", "Durable set: server CPU, µs each", 0.6),
        ("rate", "… thousands a second", None),
        ("p50", "… reply p50, ms", None),
        ("p99", "… reply p99, ms", None),
    ):
        report.row(work, ours[key], "Redis", theirs.get(key), target)
    report.row("… tick p50, ms", ours["tick_p50"])
    report.row("… tick p99, ms", ours["tick_p99"])
