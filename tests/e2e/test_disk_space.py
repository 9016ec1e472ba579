"""A disk that is really full, giving space back, and other programs' reads."""

import contextlib
import errno
import os
import sqlite3
import subprocess
from pathlib import Path

import pytest

from support import WireError, fails, wait_until
from support.web import fetch

MIB = 1 << 20


class SmallDisk:
    """A file system in memory, in a namespace that the daemon enters."""

    def __init__(self, daemon, mib):
        mount = daemon.folder / "disk"
        mount.mkdir()
        script = f'mount -t tmpfs -o size={mib}m small "$0" && echo && read _'
        self.holder = subprocess.Popen(
            ["unshare", "-rm", "sh", "-c", script, mount],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        if not self.holder.stdout.readline():
            pytest.skip("this system lets no user mount a file system")
        pid = str(self.holder.pid)
        daemon.wrapper = ["nsenter", "-t", pid, "-U", "-m", "--preserve-credentials"]
        daemon.data = mount / "data"
        self.root = Path(f"/proc/{pid}/root{mount}")

    def fill(self):
        with pytest.raises(OSError) as full, open(self.root / "rest", "ab", 0) as file:
            while True:
                file.write(bytes(4096))
        assert full.value.errno == errno.ENOSPC

    def file_bytes(self):
        return (self.root / "data/main.sqlite").stat().st_size

    def close(self):
        self.holder.communicate()


@pytest.fixture
def cramped(make_daemon):
    daemon = make_daemon("--paused")
    with contextlib.closing(SmallDisk(daemon, 24)) as daemon.disk:
        yield daemon.start()
        if daemon.process:
            daemon.kill()


def add_cargo(client, count=20):
    client.register("Cargo", "bytes")
    return client.create({"Cargo": os.urandom(100_000)}, count=count)


def labels(client):
    return [point["label"] for point in client.history() if point["label"]]


def when_healthy(daemon):
    wait_until(lambda: fetch(daemon, "/healthz").status == 200, "commits to work")
    return daemon.connect()


def snapshot_until_full(daemon):
    client = daemon.connect()
    add_cargo(client)
    with fails("storage_error", "main.sqlite"):
        for number in range(100):
            client.snapshot(f"point-{number}")
    client.wait_closed()
    return [f"point-{each}" for each in range(number)]


def test_labelled_snapshots_leave_room_for_small_writes(cramped):
    kept = snapshot_until_full(cramped)
    client = when_healthy(cramped)
    assert labels(client) == kept
    client.destroy({})
    client.snapshot()
    assert cramped.restart(crash=True).count({}) == 0


def test_a_stop_with_no_room_for_a_snapshot_loses_nothing(cramped):
    cramped.stop()
    cramped.write_game(
        """
        local wd = require "worldd"
        wd.register("Clock", "u32", { save = "snapshot" })
        wd.register("Farewell", {})
        wd.system("count", {
          query = { all = { "Clock" } },
          each = function(_, _, clock) clock.value = clock.value + 1 end,
          destroy = function(world) world:create { "Farewell" } end,
        })
    """
    )
    clock = cramped.start().connect().create(["Clock"])
    snapshot_until_full(cramped)
    client = when_healthy(cramped)
    farewells = client.count({"all": ["Farewell"]})
    client.step(3)
    client = cramped.restart()
    assert client.get(clock) == {"Clock": 3}
    assert client.count({"all": ["Farewell"]}) == farewells + 1


@pytest.mark.parametrize("restarts", [False, True])
def test_with_no_byte_free_it_serves_reads_and_drop_label_makes_room(cramped, restarts):
    kept = snapshot_until_full(cramped)
    client = when_healthy(cramped)
    if restarts:
        cramped.process.terminate()
        cramped.wait()
    cramped.disk.fill()
    if restarts:
        client = cramped.start().connect()
    else:
        with pytest.raises(WireError):
            while True:
                client.create({"Cargo": bytes(500_000)})
                cramped.disk.fill()
        client.wait_closed()
        cramped.disk.fill()
        client = cramped.connect()
    count, full_bytes = client.count({}), cramped.disk.file_bytes()
    assert count >= 20

    for label in kept[:-2]:
        client.drop_label(label)
    assert cramped.disk.file_bytes() < full_bytes / 2
    client = when_healthy(cramped)
    client.create({})
    client.snapshot("again")
    client = cramped.restart(crash=True)
    assert labels(client) == [*kept[-2:], "again"] and client.count({}) == count + 1
    client.fork("old", label=kept[-2], temporary=True)


def test_a_limit_on_the_size_of_files_counts_as_a_full_disk(start):
    daemon = start("--paused", wrapper=["prlimit", f"--fsize={12 * MIB}"])
    kept = snapshot_until_full(daemon)
    client = daemon.restart(crash=True)
    for label in kept[:-1]:
        client.drop_label(label)
    assert (daemon.data / "main.sqlite").stat().st_size < 5 * MIB
    client.snapshot("again")


def test_a_start_with_no_byte_free_is_for_reads(cramped):
    entity = cramped.connect().create({})
    cramped.stop()
    cramped.disk.fill()
    client = cramped.start().connect()
    assert client.has(entity, []) and fetch(cramped, "/healthz").status == 503
    with fails("storage_error"):
        client.create({})
    (cramped.disk.root / "rest").unlink()
    when_healthy(cramped).create({})


def test_automatic_points_give_way_on_a_full_disk(cramped):
    client = cramped.connect()
    add_cargo(client)
    client.snapshot("kept")
    for _ in range(15):
        client.snapshot()
    assert labels(client) == ["kept"]
    assert "automatic points were deleted" in cramped.log


def test_the_file_shrinks_when_points_go(start):
    daemon = start("--paused", limits={"automatic_points": 1})
    client, file = daemon.connect(), daemon.data / "main.sqlite"
    add_cargo(client)
    for label in "abcdef":
        client.snapshot(label)
    assert file.stat().st_size > 11 * MIB
    client.destroy({})
    for label in "abcdef":
        client.drop_label(label)
    assert file.stat().st_size < 2 * MIB


@contextlib.contextmanager
def reading(file):
    with contextlib.closing(sqlite3.connect(file, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM parts").fetchall()
        yield


@pytest.mark.parametrize("crash", [False, True])
@pytest.mark.parametrize("earlier_writes", [0, 3])
def test_another_programs_read_hinders_no_commit(daemon, crash, earlier_writes):
    client = daemon.connect()
    made = [client.create({}) for _ in range(earlier_writes)]
    with reading(daemon.data / "main.sqlite"):
        for _ in range(2):
            made.append(client.create({}))
            client.snapshot()
            client = daemon.restart(crash=crash)
        made.append(client.create({}))
    assert daemon.restart(crash=True).count({}) == len(made)
    assert "locked" not in daemon.log


def test_another_programs_checkpoint_loses_no_kept_point(daemon):
    client = daemon.connect()
    client.snapshot("kept")
    with contextlib.closing(sqlite3.connect(daemon.data / "main.sqlite")) as file:
        file.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    client.create({})
    client = daemon.restart(crash=True)
    assert labels(client) == ["kept"] and client.count({}) == 1
