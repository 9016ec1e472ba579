"""Parallel systems, on one thread and with the workers."""

import contextlib
import functools
import shutil
import time

import report
from servers import HERE, scratch_folder
from support import BUILD, Daemon

SYSTEMS = ["move_plainly", "move", "wander"]


def tick_ns(system, hashes, *flags):
    """The time that passes for each entity, since it is time that workers save."""
    entities, ticks = report.sized((1_000_000, 200), (100_000, 20))
    ticks //= 4 if system == "wander" else 1
    game = (HERE / "games/swarm.lua").read_text()
    with scratch_folder() as folder:
        daemon = Daemon(folder / "worldd", "--paused", "--seed", 1, *flags, game=game)
        shutil.copy(BUILD / "swarm.so", daemon.game)
        with contextlib.closing(daemon):
            client = daemon.start().connect()
            client.join("main", ack="applied")
            for name in SYSTEMS:
                client.enable_system(name, name == system)
            client.create(
                {"Position": {}, "Velocity": {"x": 4, "y": -8}}, count=entities
            )
            client.snapshot()
            client.step(5)
            began = time.monotonic()
            client.step(ticks)
            seconds = time.monotonic() - began
            assert client.count({"where": [["Position.x", "=", 0]]}) < entities / 1000
            assert not any(row["errors"] for row in client.systems())
            hashes.add(client.hash())
    assert len(hashes) == 1, "the number of workers changed the result"
    return seconds * 1e9 / ticks / entities


def compare(runs, system, **more):
    hashes = set()
    return report.medians(
        runs,
        helped=functools.partial(tick_ns, system, hashes),
        alone=functools.partial(tick_ns, system, hashes, "--workers", 0),
        **{
            side: functools.partial(tick_ns, name, hashes)
            for side, name in more.items()
        },
    )


def run(runs):
    found = compare(runs, "move", plain="move_plainly")
    work = "The move as a parallel system, in the daemon, ns that pass"
    report.row(work, found["helped"], "no workers", found["alone"])
    report.row(work, found["helped"], "an `each` system", found["plain"])
    found = compare(runs, "wander")
    work = "A random walk as a parallel system, ns that pass"
    report.row(work, found["helped"], "no workers", found["alone"])
