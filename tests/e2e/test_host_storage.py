"""The data folder, and what happens when the store fails or stalls."""

import contextlib
import fcntl
import resource
import signal
import sqlite3

import pytest

from support import StartFailed, WireError, everything, fails, wait_until
from support.web import fetch


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def run_sql(daemon, statement):
    with contextlib.closing(sqlite3.connect(daemon.data / "main.sqlite")) as file, file:
        return file.execute(statement).fetchall()


def refusal(daemon):
    before = contents(daemon.data)
    with pytest.raises(StartFailed) as failed:
        daemon.start()
    assert failed.value.status == 1
    assert contents(daemon.data) == before
    return failed.value.log


def health(daemon):
    return fetch(daemon, "/healthz").status


@contextlib.contextmanager
def full_disk(daemon):
    """The log still fits, but no page of the store does."""
    process = daemon.process
    usual = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (60_000, usual[1]))
    try:
        yield
    finally:
        if process.poll() is None:
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, usual)


@contextlib.contextmanager
def stalled_disk(daemon, world="main"):
    """A new world's second commit opens its file, which waits for this lease."""
    with (daemon.data / f"{world}.sqlite").open("rb") as file:
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        yield


def test_the_first_commit_is_on_disk_before_the_ready_line(start):
    game = """
        require("worldd").on_create(function(world)
          print("creating")
          world:create({}, { count = 20000 })
        end)
    """
    daemon = start("--paused", game=game)
    assert daemon.restart(crash=True).count({}) == 20000
    assert "creating" not in daemon.log


@pytest.mark.parametrize(
    "statement, cause",
    [
        ("PRAGMA user_version = 99", "format version 99"),
        ("PRAGMA application_id = 7", "not a worldd file"),
        ("UPDATE parts SET tick = tick + 1", "checksum"),
    ],
)
def test_a_newer_foreign_or_damaged_file_is_refused_untouched(
    daemon, world, statement, cause
):
    daemon.stop()
    run_sql(daemon, statement)
    log = refusal(daemon)
    assert cause in log and "main.sqlite" in log


def test_a_failed_start_leaves_a_crashed_world_as_it_was(start):
    daemon = start("--paused", game="")
    entity = daemon.connect().create({})
    daemon.kill()
    daemon.write_game("error('typo')")
    assert "typo" in refusal(daemon)
    daemon.write_game("")
    assert daemon.start().connect().has(entity, [])


def test_a_first_commit_that_fails_is_a_failed_start(make_daemon):
    daemon = make_daemon(wrapper=["prlimit", "--fsize=60000"])
    with pytest.raises(StartFailed, match="main.sqlite"):
        daemon.start()
    assert not daemon.data.exists()


def test_old_journal_and_snapshots_are_pruned(start):
    daemon = start("--paused", limits={"journal_bytes": 100_000, "automatic_points": 3})
    client = daemon.connect()
    client.register("Blob", "bytes")
    entity = client.create(["Blob"])
    client.snapshot("kept")
    for byte in range(150):
        client.set(entity, {"Blob": bytes([byte]) * 50_000})
    daemon.kill()
    assert run_sql(daemon, "SELECT sum(length(data)) FROM parts")[0][0] < 500_000
    labels = run_sql(daemon, "SELECT label FROM snapshots ORDER BY label")
    assert labels == [(None,)] * 3 + [("kept",)]
    assert daemon.start().connect().get(entity) == {"Blob": bytes([149]) * 50_000}


def test_after_a_failed_commit_the_world_reopens_for_reads_until_it_can_write(
    daemon, world
):
    entity, epoch = world.create({"Shield": 1}), world.ping()["epoch"]
    bystander = daemon.join("alice")
    with full_disk(daemon):
        with fails("storage_error", "main.sqlite"):
            world.set(entity, {"Shield": 2})
        assert world.wait_closed()["code"] == "reopening"
        assert bystander.wait_closed()["code"] == "reopening"

        reader = daemon.connect()
        assert reader.get(entity) == {"Shield": 1}
        assert reader.ping()["epoch"] != epoch
        with pytest.raises(WireError):
            reader.set(entity, {"Shield": 3})
        assert health(daemon) == 503
    wait_until(lambda: health(daemon) == 200, "the store to work again")
    reader.set(entity, {"Shield": 4})
    assert daemon.restart(crash=True).get(entity) == {"Shield": 4}


def test_a_last_snapshot_that_fails_is_reported(daemon, world):
    entity = world.create({})
    with full_disk(daemon):
        daemon.process.terminate()
        assert daemon.wait() == 1
    assert "cannot save the world main" in daemon.log
    assert daemon.start().connect().has(entity, [])


def test_a_world_whose_file_has_gone_does_not_begin_again(daemon, world):
    entity = world.create({})
    away = daemon.data.rename(daemon.folder / "away")
    with fails("storage_error"):
        world.create({})
    daemon.wait_for_log("put its file back")
    refused = daemon.connect()
    with fails("storage_error"):
        refused.count({})
    assert refused.wait_closed()["code"] == "reopening"
    away.rename(daemon.data)
    wait_until(lambda: health(daemon) == 200, "the world to reopen")
    assert everything(daemon.connect()) == {entity: {}}


def test_a_slow_commit_holds_only_its_reply_and_fails_healthz(start):
    daemon = start("--paused", limits={"commit_lag_seconds": 1})
    writer, reader = daemon.connect(), daemon.connect()
    with stalled_disk(daemon):
        request = writer.begin("create", {})
        wait_until(lambda: reader.count({}) == 1)
        wait_until(lambda: health(daemon) == 503)
        assert reader.ping()["durable_tick"] < reader.ping()["tick"]
    assert reader.has(writer.finish(request), [])
    assert health(daemon) == 200


def test_a_stalled_commit_counts_as_failed(start):
    daemon = start("--paused", limits={"commit_stall_seconds": 2})
    client = daemon.connect()
    with stalled_disk(daemon):
        with fails("storage_error", "commit_stall_seconds"):
            client.create({})
        assert client.wait_closed()["code"] == "reopening"
        with fails("storage_error"):
            daemon.connect().ping()
    wait_until(lambda: health(daemon) == 200, "the world to reopen")
    assert daemon.connect().create({}) > 0


def test_a_stalled_store_does_not_keep_the_daemon_from_stopping(start):
    daemon = start("--paused", limits={"commit_stall_seconds": 2})
    with stalled_disk(daemon):
        daemon.process.terminate()
        assert daemon.wait() == 1
    assert "commit_stall_seconds" in daemon.log
