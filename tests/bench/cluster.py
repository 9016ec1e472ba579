"""What PostgreSQL adds to a commit, and how long a world is away when its node goes."""

import concurrent.futures
import contextlib
import os
import statistics
import time
from pathlib import Path

import report
import servers
from support import wait_until
from support.cluster import Cluster, Postgres

FIELDS = {"x": "f32", "y": "f32"}

# /tmp may be memory, where fsync is free, and its user may not get into the build.
ON_DISK = "/var/tmp"


@contextlib.contextmanager
def new_cluster(postgres):
    """With the default lease."""
    with servers.scratch_folder() as folder:
        with contextlib.closing(Cluster(postgres, folder, lease_seconds=None)) as made:
            yield made


def database_seconds(postgres):
    """The CPU time of the server and all its processes, also those that have ended."""

    def ticks(pid, fields):
        with contextlib.suppress(FileNotFoundError):
            status = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
            return sum(map(int, status[11 : 11 + fields]))
        return 0

    children = Path(f"/proc/{postgres.pid}/task/{postgres.pid}/children").read_text()
    total = ticks(postgres.pid, 4) + sum(ticks(pid, 2) for pid in children.split())
    return total / os.sysconf("SC_CLK_TCK")


def fill(daemon, world, entities):
    """Paused, so that each write is a tick and a commit at once."""
    client = daemon.connect()
    client.create_world(world, paused=True)
    client.join(world)
    client.register("Position", FIELDS)
    client.create(["Position"], count=entities)
    return client


def commit_figures(daemon, worlds, rows, rounds, others_seconds=lambda: 0):
    clients = [fill(daemon, f"w{number}", rows) for number in range(worlds)]

    def spent():
        return servers.cpu_seconds(daemon.process), others_seconds()

    def commits():
        return sum(client.stats()["store"]["commits"] for client in clients)

    commits_before, waits, before = commits(), [], spent()
    for number in range(1, rounds + 1):
        began = time.perf_counter()
        asked = [c.begin("set", {}, {"Position": {"x": number}}) for c in clients]
        assert [c.finish(request) for c, request in zip(clients, asked)] == [
            rows
        ] * worlds
        waits.append(time.perf_counter() - began)
    own, others = (after - first for after, first in zip(spent(), before))
    count = commits() - commits_before
    assert count >= worlds * rounds
    return {
        "ms": statistics.median(waits) * 1e3,
        "rate": count / sum(waits),
        "cpu": (own + others) * 1e6 / count,
        "database": others * 1e6 / count,
    }


def compare_commits(postgres, runs, *sizes):
    def ours():
        with new_cluster(postgres) as cluster:
            return commit_figures(
                cluster.add(), *sizes, lambda: database_seconds(postgres)
            )

    def sqlite():
        with servers.worldd("--shards", 1) as daemon:
            return commit_figures(daemon, *sizes)

    found = report.medians(runs, ours=ours, sqlite=sqlite)
    return found["ours"], found["sqlite"]


def commit_cost(runs):
    with contextlib.closing(Postgres(ON_DISK)) as postgres:
        ours, theirs = compare_commits(postgres, runs, 1, 1, report.sized(1000, 20))
        work = "A commit of one row, alone: ms to its reply"
        report.row(work, ours["ms"], "SQLite", theirs["ms"])
        sizes = report.sized(32, 4), 1000, report.sized(100, 5)
        ours, theirs = compare_commits(postgres, runs, *sizes)
    work = f"Commits of 1,000 rows from {sizes[0]} worlds at once: in a second"
    report.row(work, ours["rate"], "SQLite", theirs["rate"], more_is_better=True)
    report.row("… CPU of both servers, µs each", ours["cpu"], "SQLite", theirs["cpu"])
    report.row("… PostgreSQL's part of that", ours["database"])


def seconds_away(postgres, end):
    """From the end of a node until each of its worlds has taken a write elsewhere."""
    worlds, entities = [f"w{n}" for n in range(report.sized(30, 3))], 10000
    with new_cluster(postgres) as cluster:
        doomed = cluster.add()
        for world in worlds:
            fill(doomed, world, entities).close()
        others = cluster.grow(2)
        wait_until(lambda: len(cluster.enter().greeting["nodes"]) == 3)

        def write(world):
            client = cluster.enter(world, through=others)
            assert client.set({}, {"Position": {"x": 1}}) == entities
            return client.server

        with concurrent.futures.ThreadPoolExecutor(len(worlds)) as threads:
            began = time.perf_counter()
            end(doomed)
            hosts = set(threads.map(write, worlds))
            seconds = time.perf_counter() - began
        assert hosts == {node.server for node in others}
        return seconds


def failover(runs):
    with contextlib.closing(Postgres(ON_DISK)) as postgres:
        found = report.medians(
            runs,
            killed=lambda: seconds_away(postgres, lambda node: node.kill()),
            stopped=lambda: seconds_away(postgres, lambda node: node.stop()),
        )
    work = "30 worlds of 10,000 entities: seconds until all go on after kill -9"
    report.row(work, found["killed"], at_most=10)
    report.row("… after SIGTERM", found["stopped"])


WORKLOADS = {"commit_cost": commit_cost, "failover": failover}
