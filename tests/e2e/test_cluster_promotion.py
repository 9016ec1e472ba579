"""An asynchronous standby, on real streaming replication, is promoted too early."""

import contextlib
import re
import signal
import subprocess

import pytest

from support import Closed, WireError, everything, wait_until
from support.cluster import Cluster, Postgres, psql, sql
from support.worlds import POST_OFFICE, names, notes


class Pair:
    """A cluster whose nodes know both a primary and its standby."""

    def __init__(self, folder, cleanup):
        self.primary = cleanup.enter_context(contextlib.closing(Postgres()))
        self.standby = Postgres(standby_of=self.primary)
        cleanup.callback(self.standby.close)
        self.cluster = Cluster(self.primary, folder, game=POST_OFFICE)
        cleanup.callback(self.cluster.close)
        first = f"127.0.0.1:{self.primary.port}"
        both = f"{first},127.0.0.1:{self.standby.port}"
        self.cluster.url = self.cluster.url.replace(first, both)

    def stop_replicating(self):
        place = sql(self.primary.url, "SELECT pg_current_wal_lsn()")
        has_it = f"SELECT pg_last_wal_replay_lsn() >= '{place}'"
        wait_until(lambda: sql(self.standby.url, has_it) == "t", "the standby")
        sql(self.standby.url, "ALTER SYSTEM SET primary_conninfo = ''")
        sql(self.standby.url, "SELECT pg_reload_conf()")
        senders = "SELECT count(*) FROM pg_stat_replication"
        wait_until(lambda: sql(self.primary.url, senders) == "0", "the stream to end")

    def fail_over(self):
        self.primary.stop("immediate")
        self.standby.promote()


@pytest.fixture
def pair(tmp_path):
    with contextlib.ExitStack() as cleanup:
        yield Pair(tmp_path, cleanup)


def reopened(cluster, world, old_epoch, through=None):
    def attempt():
        with contextlib.suppress(WireError, Closed):
            client = cluster.enter(world, through)
            client.register("Mark", "u8")
            return client.greeting["epoch"] > old_epoch and client

    return wait_until(attempt, f"{world} to take writes under a new epoch")


@pytest.mark.parametrize("nodes_restart", [False, True])
def test_worlds_go_on_from_what_the_standby_has(pair, nodes_restart):
    cluster = pair.cluster
    first, second = cluster.grow(2, "--paused")
    main = cluster.enter()
    main.create_world("zone", game="game", paused=True)
    zone = cluster.enter("zone")
    assert zone.server != main.server
    kept = main.create({})
    main.call("post", {"to": "zone", "text": "kept"})
    wait_until(lambda: notes(zone) == ["kept"])

    pair.stop_replicating()
    lost = [main.create({}) for _ in range(3)]
    main.call("post", {"to": "zone", "text": "lost"})
    wait_until(lambda: notes(zone) == ["kept", "lost"])
    lost_in_zone = list(everything(zone))
    main.create_world("too-late")
    epochs = main.ping()["epoch"], zone.ping()["epoch"]
    if nodes_restart:
        first.kill(), second.kill()
    pair.fail_over()
    if nodes_restart:
        cluster.sql("DELETE FROM worldd_nodes")  # as their long leases would end
        first.start(), second.start()

    main = reopened(cluster, "main", epochs[0])
    zone = reopened(cluster, "zone", epochs[1])
    assert list(everything(main)) == [kept] and notes(zone) == ["kept"]
    assert main.create({}) > max(lost) + 2**30
    assert zone.create({}) > max(lost_in_zone) + 2**30
    main.call("post", {"to": "zone", "text": "after"})
    zone.call("post", {"to": "main", "text": "answer"})
    wait_until(lambda: notes(zone) == ["kept", "after"] and notes(main) == ["answer"])
    assert names(main) == ["main", "zone"]
    wait_until(lambda: "too-late" not in [row["name"] for row in zone.worlds()])

    told = "has failed over, and ends at tick" if nodes_restart else "lost commits"
    assert re.search(rf"main: .*{told} \d+", first.log), first.log


def test_a_letter_of_a_lost_commit_is_not_delivered_afterwards(pair):
    """Its sender goes back to before it, so what it carries would exist twice."""
    cluster = pair.cluster
    cluster.add("--paused")
    main = cluster.enter()
    other = cluster.add("--paused")
    main.create_world("zone", game="game", paused=True)
    zone_epoch = cluster.enter("zone").greeting["epoch"]
    pair.stop_replicating()
    hold_post = "BEGIN; LOCK worldd_post; SELECT pg_sleep(600)"
    waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted"
    with subprocess.Popen(
        [*psql(cluster.url), "-c", hold_post], stderr=subprocess.DEVNULL
    ):
        wait_until(lambda: cluster.sql(waiting) == "2", "both nodes to wait")
        main.call("post", {"to": "zone", "text": "lost"})
        cluster.nodes[0].process.send_signal(signal.SIGSTOP)
        pair.fail_over()
    try:
        zone = reopened(cluster, "zone", zone_epoch, through=[other])
    finally:
        cluster.nodes[0].process.send_signal(signal.SIGCONT)
    main = reopened(cluster, "main", main.greeting["epoch"])
    main.call("post", {"to": "zone", "text": "after"})
    assert wait_until(lambda: notes(zone)) == ["after"]


def test_a_restart_of_the_database_reopens_no_world(pair):
    pair.cluster.add("--paused")
    client = pair.cluster.enter()
    entity = client.create({})
    pair.primary.stop("immediate")
    pair.primary.start()
    assert client.create({}) == entity + 1
