"""A world's files are moved, deleted or replaced, with and without a daemon."""

import os
import shutil
import subprocess

import pytest

from support import StartFailed, everything, fails, wait_until
from support.worlds import POST_OFFICE, enter, names, notes, stored_files


def fill(daemon, world):
    """Twenty answered writes, half of them only in the -wal file."""
    client = daemon.connect()
    client.create_world("zone", paused=True)
    client = enter(daemon, world)
    made = [client.create({}) for _ in range(10)]
    client.snapshot("half")
    return client, made + [client.create({}) for _ in range(10)]


def refusal(daemon):
    before = stored_files(daemon)
    with pytest.raises(StartFailed) as failed:
        daemon.start()
    assert failed.value.status == 1 and stored_files(daemon) == before
    return failed.value.log


@pytest.mark.parametrize(
    "world, ending", [("main", "kill"), ("zone", "kill"), ("main", "stop")]
)
def test_a_missing_file_refuses_the_start_until_it_is_back(daemon, world, ending):
    _, made = fill(daemon, world)
    getattr(daemon, ending)()
    file = daemon.data / f"{world}.sqlite"
    away = file.rename(daemon.folder / "away")
    assert f"{world}.sqlite is missing" in refusal(daemon)
    if ending == "kill":
        assert "is missing" in daemon.ctl("verify", daemon.data, status=1).stdout
    away.rename(file)
    assert list(everything(enter(daemon.start(), world))) == made


def test_main_begins_anew_only_when_asked_to(daemon):
    fill(daemon, "main")
    daemon.stop()
    (daemon.data / "main.sqlite").unlink()
    assert "main.sqlite.new" in refusal(daemon)
    (daemon.data / "main.sqlite.new").touch()
    client = daemon.start().connect()
    assert names(client) == ["main", "zone"] and client.count({}) == 0


def beside(file, suffix):
    return file.with_name(file.name + suffix)


def replace_by_name(file, older):
    os.replace(shutil.copy(older, beside(file, ".tmp")), file)


# Each with whether the kept points can still be read afterwards.
ACCIDENTS = {
    "-wal deleted": (lambda file, _: beside(file, "-wal").unlink(), True),
    "-shm deleted": (lambda file, _: beside(file, "-shm").unlink(), True),
    "deleted": (lambda file, _: file.unlink(), True),
    "moved": (lambda file, older: file.rename(older), True),
    "replaced": (replace_by_name, True),
    "folder deleted": (lambda file, _: shutil.rmtree(file.parent), True),
    "-wal cut": (lambda file, _: os.truncate(beside(file, "-wal"), 0), False),
    "overwritten": (lambda file, _: file.write_text("not a database"), False),
}


@pytest.mark.parametrize("world", ["main", "zone"])
@pytest.mark.parametrize("accident", ACCIDENTS)
def test_what_is_taken_from_a_running_daemon_is_saved_again(daemon, world, accident):
    older = shutil.copy(daemon.data / "main.sqlite", daemon.folder / "older")
    client, made = fill(daemon, world)
    happen, keeps_points = ACCIDENTS[accident]
    happen(daemon.data / f"{world}.sqlite", older)
    made += [client.create({}) for _ in range(3)]
    wait_until(lambda: len(list(daemon.data.glob("*.sqlite"))) == 2, "both worlds")
    daemon.wait_for_log("again")
    daemon.kill()
    daemon.ctl("verify", daemon.data)
    client = enter(daemon.start(), world)
    assert list(everything(client)) == made
    assert not keeps_points or "half" in [point["label"] for point in client.history()]
    if accident == "replaced":
        kept = daemon.data / f"{world}.sqlite.replaced-1"
        assert kept.read_bytes() == older.read_bytes()


def test_a_quiet_world_is_saved_again_with_no_write(daemon):
    _, made = fill(daemon, "main")
    (daemon.data / "main.sqlite-wal").unlink()
    daemon.wait_for_log("saved again")
    assert list(everything(daemon.restart(crash=True))) == made


def test_a_quiet_world_whose_log_is_cut_is_saved_from_memory(daemon):
    _, made = fill(daemon, "main")
    os.truncate(daemon.data / "main.sqlite-wal", 0)
    saved = ["main.sqlite.replaced-1", "main.sqlite"]
    wait_until(lambda: all((daemon.data / name).exists() for name in saved))
    assert list(everything(daemon.restart(crash=True))) == made


def test_the_guests_secret_is_saved_again(start, tmp_path):
    key = tmp_path / "public.pem"
    make = "openssl ecparam -genkey -name prime256v1 | openssl pkey -pubout"
    key.write_bytes(subprocess.check_output(make, shell=True))
    secret = start("--guests", "--auth-public-key", key).data / "guests.secret"
    before = secret.read_bytes()
    secret.unlink()
    wait_until(secret.exists)
    assert secret.read_bytes() == before


def test_a_file_that_is_not_open_is_saved_again_from_memory(start):
    daemon = start("--paused", limits={"open_stores": 1})
    client, made = fill(daemon, "zone")
    daemon.connect().create({})
    wait_until(lambda: not (daemon.data / "zone.sqlite-wal").exists())
    (daemon.data / "zone.sqlite").unlink()
    made.append(client.create({}))
    daemon.kill()
    assert list(everything(enter(daemon.start(), "zone"))) == made


def test_a_folder_that_has_taken_the_name_of_ours_is_not_written(daemon):
    client, made = fill(daemon, "main")
    daemon.ctl("backup", daemon.folder / "other")
    away = daemon.data.rename(daemon.folder / "away")
    (daemon.folder / "other").rename(daemon.data)
    before = stored_files(daemon)
    with fails("storage_error", "moved or replaced"):
        client.create({})
    daemon.kill()
    assert stored_files(daemon) == before
    daemon.data = away
    assert list(everything(daemon.start().connect())) == made


def back_up(daemon, saved):
    daemon.ctl("backup", saved)


def copy_while_stopped(daemon, saved):
    daemon.stop()
    shutil.copytree(daemon.data, saved)
    daemon.start()


def salvage(daemon, saved):
    daemon.stop()
    daemon.ctl("salvage", daemon.data, saved)
    daemon.start()


@pytest.mark.parametrize("save", [back_up, copy_while_stopped, salvage])
def test_a_world_that_goes_back_repeats_no_id_and_its_mail_arrives(start, save):
    daemon = start("--paused", game=POST_OFFICE)
    daemon.connect().create_world("zone", game="game", paused=True)
    save(daemon, daemon.folder / "saved")
    seen, sent = [], []

    def live_a_little():
        client, zone = daemon.connect(), enter(daemon, "zone")
        for _ in range(3):
            seen.append(client.create({}))
            sent.append(f"letter {len(sent)}")
            client.call("post", {"to": "zone", "text": sent[-1]})
        wait_until(lambda: notes(zone) == sent, "every letter, once")

    for _ in range(2):
        live_a_little()
        daemon.restart(crash=True)
        live_a_little()
        daemon.stop()
        (daemon.data / "main.sqlite").unlink()
        shutil.copy(daemon.folder / "saved/main.sqlite", daemon.data)
        daemon.start()
        assert "any later tick is lost" in daemon.log
    live_a_little()
    assert len(set(seen)) == len(seen) and max(seen) < 10**14


def test_an_ordinary_restart_skips_no_id(daemon):
    last = daemon.connect().create({})
    for _ in range(2):
        assert daemon.restart().create({}) == (last := last + 1)
    daemon.restart(crash=True)
    assert "copied" not in daemon.log
