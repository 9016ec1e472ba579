"""The method backup, and worldctl's backup and verify."""

import contextlib
import ctypes
import json
import os
import select
import signal
import socket
import sqlite3
import struct
import subprocess
import threading
import time

import jwt
import pytest

from support import BUILD, PATIENCE_SECONDS, StartFailed, everything, fails, wait_until
from support.daemon import assert_no_sanitizer_report, environment_with

SECRET = "a secret that is long enough to be safe"


def add_pages(client):
    """Makes the world large enough that a backup of it takes several pages."""
    client.register("Blob", "bytes")
    client.create({"Blob": os.urandom(500_000)}, count=12)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def verify(folder, *flags, status):
    before = contents(folder) if folder.is_dir() else None
    done = subprocess.run(
        [BUILD / "worldctl", "verify", folder, *flags],
        env=environment_with({}),
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    assert_no_sanitizer_report(done.stderr)
    assert done.returncode == status, done.stdout + done.stderr
    assert (contents(folder) if folder.is_dir() else None) == before
    return done


@contextlib.contextmanager
def transfers(client, payer, payee):
    """Moves gold and takes snapshots. Yields the amounts that were answered."""
    paid, stopping = [], threading.Event()

    def pay():
        while not stopping.is_set():
            amount = len(paid) + 1
            ops = [[payer, {"Gold": -amount}], [payee, {"Gold": amount}]]
            client.batch([["set", op] for op in ops])
            paid.append(amount)
            if amount % 10 == 0:
                client.snapshot()

    thread = threading.Thread(target=pay)
    thread.start()
    try:
        yield paid
    finally:
        stopping.set()
        thread.join()


def test_a_backup_taken_under_load_starts_and_verifies(start, make_daemon):
    daemon = start("--paused", limits={"automatic_points": 1})
    client = daemon.connect()
    client.register("Gold", "i64")
    payer, payee = client.create(["Gold"], count=2)
    client.snapshot("early")
    add_pages(client)
    client.create_world("zone", paused=True)
    copy = make_daemon("--paused")
    with transfers(daemon.connect(), payer, payee) as paid:
        wait_until(lambda: len(paid) > 15, "some load")
        before = paid[-1]
        assert daemon.ctl_json("backup", copy.data)["worlds"] == 2
        after = paid[-1] + 1

    assert sorted(contents(copy.data)) == ["main.sqlite", "zone.sqlite"]
    assert verify(copy.data, status=0).stdout == (
        "main: ok, with 2 kept points\nzone: ok, with 1 kept point\n"
    )
    restored = copy.start().connect()
    gold = restored.get(payee)["Gold"]
    assert before <= gold <= after and restored.get(payer)["Gold"] == -gold
    assert restored.count({"all": ["Blob"]}) == 12
    assert restored.history()[0] == client.history()[0]
    assert {world["name"] for world in restored.worlds()} == {"main", "zone"}


def test_writes_are_answered_between_the_pages_of_a_backup(daemon, world):
    add_pages(world)
    other = daemon.connect()
    page = world.backup()
    other.create({"Name": "meanwhile"})
    other.snapshot()
    assert world.backup(after=page["next"])["data"]
    with fails("conflict", "begin again"):
        world.backup(after=page["next"])
    with fails("bad_request", "after"):
        world.backup(after="next")


def test_only_an_admin_of_every_world_may_back_up(start, tmp_path):
    (tmp_path / "secret").write_text(SECRET)
    daemon = start("--auth-secret-file", tmp_path / "secret")

    def back_up(status, **claims):
        token = jwt.encode({"sub": "ann", "exp": time.time() + 600, **claims}, SECRET)
        return daemon.ctl("--token", token, "backup", tmp_path / "copy", status=status)

    assert "forbidden" in back_up(1, role="viewer").stderr
    assert "forbidden" in back_up(1, role="admin", worlds=["main"]).stderr
    assert not (tmp_path / "copy").exists()
    assert back_up(0, role="admin").stdout == f"Backed up 1 world to {tmp_path}/copy\n"


def test_a_backup_replaces_nothing(daemon, tmp_path):
    folder = tmp_path / "copy"
    folder.mkdir()
    daemon.ctl("backup", folder)
    first = contents(folder)
    assert "is not empty" in daemon.ctl("backup", folder, status=1).stderr
    assert contents(folder) == first
    assert "is in use" in daemon.ctl("backup", daemon.data, status=1).stderr


def test_a_full_disk_leaves_no_half_folder(daemon, world, tmp_path):
    add_pages(world)
    done = subprocess.run(
        ["prlimit", "--fsize=1000000", BUILD / "worldctl", "backup", tmp_path / "a/b"],
        env=environment_with({"WORLDD_SERVER": daemon.server}),
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    assert_no_sanitizer_report(done.stderr)
    assert done.returncode == 1 and "no backup was made" in done.stderr
    assert not (tmp_path / "a").exists()


@contextlib.contextmanager
def stalled_backup(daemon, folder):
    """Yields a worldctl whose link goes quiet after one page, and that link."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE_SECONDS)
        server = f"127.0.0.1:{listener.getsockname()[1]}"
        command = [BUILD / "worldctl", "--server", server, "backup", folder]
        with (
            subprocess.Popen(command, env=environment_with({})) as process,
            listener.accept()[0] as near,
            socket.create_connection(daemon.address) as far,
        ):
            try:
                relay_until(near, far, (folder / "main.sqlite").exists)
                yield process, near
            finally:
                process.kill()


def relay_until(near, far, done):
    def pass_on():
        while ready := select.select([near, far], [], [], 0)[0]:
            if done():
                break
            received = ready[0].recv(1 << 20)
            assert received, "the link was closed"
            (far if ready[0] is near else near).sendall(received)
        return done()

    wait_until(pass_on, "the first page")


@pytest.mark.parametrize("by", ["link", signal.SIGINT, signal.SIGKILL])
def test_a_backup_that_is_cut_short_leaves_nothing_to_start_from(
    daemon, world, make_daemon, by
):
    add_pages(world)
    for label in "abc":
        world.snapshot(label)
    copy = make_daemon()
    with stalled_backup(daemon, copy.data) as (process, link):
        link.close() if by == "link" else process.send_signal(by)
        assert process.wait(PATIENCE_SECONDS) == (1 if by == "link" else -by)
    if by == signal.SIGKILL:
        assert "never finished" in verify(copy.data, status=1).stderr
        with pytest.raises(StartFailed, match="never finished"):
            copy.start()
    else:
        assert not copy.data.exists()


@pytest.fixture
def data(daemon, world):
    """A folder that a crash left: three points, one with a label, and a journal."""
    world.create({"Name": "old " * 50_000})
    world.snapshot("kept\x1b[2J")
    world.destroy(list(everything(world)))
    world.snapshot()
    world.create({"Name": "new"})
    assert "is in use" in verify(daemon.data, status=1).stderr
    daemon.kill()
    return daemon.data


def run_sql(folder, statement):
    with contextlib.closing(sqlite3.connect(folder / "main.sqlite")) as db:
        db.executescript(statement)


def test_verify_reads_what_a_crash_left(data):
    assert "main.sqlite-wal" in contents(data)
    verdicts = json.loads(verify(data, "--json", status=0).stdout)
    assert len(verdicts[0].pop("sound")) == 3
    assert verdicts == [{"world": "main", "points": 3, "damage": []}]


KEPT = "(SELECT sequence FROM snapshots WHERE label NOT NULL)"
LAST = "(SELECT max(id) FROM parts)"


@pytest.mark.parametrize(
    "statement, where, what",
    [
        (f"UPDATE parts SET data = x'00' WHERE id = {LAST}", "present", "checksum"),
        (f"UPDATE parts SET data = x'00' WHERE id >> 20 = {KEPT}", "kept", "checksum"),
        (f"DELETE FROM parts WHERE id >> 20 = {KEPT}", "kept", "is missing"),
        (f"UPDATE snapshots SET tick = 99 WHERE sequence = {KEPT}", "99", "wrong tick"),
        ("PRAGMA user_version = 9", "the file", "upgrade worldd"),
        (
            "CREATE TABLE lost (x); PRAGMA writable_schema = ON;"
            "DELETE FROM sqlite_schema WHERE name = 'lost'",
            "the file",
            "disagrees with header",
        ),
    ],
)
def test_verify_names_the_damage(data, statement, where, what):
    run_sql(data, "SELECT count(*) FROM parts")
    (data / "sound.sqlite").write_bytes((data / "main.sqlite").read_bytes())
    run_sql(data, statement)
    printed = verify(data, status=1).stdout
    heading, *damage, other = printed.splitlines()
    damage = [line for line in damage if "still sound" not in line][0]
    assert heading == "main: damaged" and other.startswith("sound: ok")
    assert where in damage and what in damage and "\x1b" not in printed


def test_verify_finds_a_world_that_has_its_checksums_but_does_not_open(data):
    run_sql(data, "SELECT count(*) FROM parts")
    replace_last_part(data, b"no record")
    assert "cannot be read" in verify(data, status=1).stdout


def replace_last_part(folder, part):
    xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
    xxh3.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_int64]
    xxh3.restype = ctypes.c_int64
    with contextlib.closing(sqlite3.connect(folder / "main.sqlite")) as db, db:
        head = db.execute("SELECT max(id), part_count, tick FROM parts").fetchone()
        checksum = xxh3(part, len(part), xxh3(struct.pack("<3Q", *head), 24, 0))
        update = "UPDATE parts SET data = ?, checksum = ? WHERE id = ?"
        db.execute(update, (part, checksum, head[0]))


def test_verify_refuses_what_is_no_data_folder(tmp_path):
    assert "holds no world" in verify(tmp_path, status=1).stderr
    assert "No such file" in verify(tmp_path / "missing", status=1).stderr
    (tmp_path / "main.sqlite").write_text("not a database")
    assert "main: damaged" in verify(tmp_path, status=1).stdout
