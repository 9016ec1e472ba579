"""Changes one byte of a world's files, or cuts one short, at place after place.

The daemon opens the world as it last was, or refuses it by name and untouched. Then
verify says which kept points are sound, and salvage gets them back.
"""

import contextlib
import json
import random
import sqlite3

import pytest

from rig import story
from rig.disk import read_image, write_image
from support import StartFailed
from support.seeds import is_long_run

FILE, LOG, INDEX = "main.sqlite", "main.sqlite-wal", "main.sqlite-shm"
PAGE_BYTES, LOG_HEAD_BYTES, FRAME_HEAD_BYTES = 65536, 32, 24
FRAME_BYTES = FRAME_HEAD_BYTES + PAGE_BYTES


def run_sql(path, statement):
    with contextlib.closing(sqlite3.connect(path)) as file, file:
        file.execute(statement)


class Patient:
    """A world with three labelled points and a journal, and how it was at each tick."""

    def __init__(self, folder, seed, ending):
        self.daemon = daemon = story.make_daemon(folder)
        self.dice, self.contents = random.Random(seed), {}
        daemon.write_game("")
        client = daemon.start().connect()
        self.note(client)
        client.register("Cargo", "bytes")
        self.note(client)
        self.entity = client.create({})
        for label in ["first", "second", "third"]:
            self.write(client, 2)
            client.snapshot(label)
            self.note(client)
        self.write(client, 4)
        # A start folds the log into the file, which so gets some of the journal.
        client = daemon.restart(crash=True)
        self.write(client, 0 if ending == "stopped" else 3)
        self.last = story.look(daemon)["main"]
        (daemon.stop if ending == "stopped" else daemon.kill)()
        self.image = read_image(daemon.data)
        if ending == "killed, with no index":
            del self.image[INDEX]

    def write(self, client, count):
        self.note(client)
        for _ in range(count):
            cargo = self.dice.randbytes(self.dice.choice([50, 20_000, 90_000]))
            client.set(self.entity, {"Cargo": cargo})
            self.note(client)

    def note(self, client):
        self.contents[client.ping()["tick"]] = story.contents_of(client)

    def places(self, name):
        """The heads and ends of pages, where SQLite keeps its own, and some others."""
        size = len(self.image[name])
        first, step = (LOG_HEAD_BYTES, FRAME_BYTES) if name == LOG else (0, PAGE_BYTES)
        heads = [start + i for start in range(first, size, step) for i in range(24)]
        ends = [end - i for end in range(first + step, size + 1, step) for i in (1, 4)]
        others = [self.dice.randrange(size) for _ in range(60)]
        return sorted(
            {*range(LOG_HEAD_BYTES if name == LOG else 112), *heads, *ends, *others}
        )

    def injuries(self, name):
        whole, places = self.image[name], self.places(name)
        for place in places if is_long_run() else self.dice.sample(places, 6):
            byte = whole[place] ^ 1 << self.dice.randrange(8)
            yield "a changed byte", place, whole[:place] + bytes([byte]) + whole[
                place + 1 :
            ]
        for place in [1, *self.dice.sample(places, 40 if is_long_run() else 1)]:
            yield "a cut", place, whole[:place]

    def check_salvage(self, verdict):
        damaged, rescued = self.daemon.data, self.daemon.folder / "rescued"
        write_image(rescued, {})
        done = story.offline("salvage", damaged, rescued, "--json")
        if not verdict["sound"]:
            assert done.returncode == 1 and not read_image(rescued), done
            return False
        assert done.returncode == 0, done.stderr
        (outcome,) = json.loads(done.stdout)
        assert outcome["tick"] >= verdict["sound"][-1]["tick"]
        assert story.offline("verify", rescued).returncode == 0
        try:
            self.daemon.data = rescued
            world = story.look(self.daemon.start())["main"]
        finally:
            story.end(self.daemon)
            self.daemon.data = damaged
        assert world.contents == self.contents[outcome["tick"]]
        for point in verdict["sound"]:
            if point["label"] in self.last.labelled:
                assert (
                    world.labelled[point["label"]] == self.last.labelled[point["label"]]
                )
        return True

    def examine(self, image):
        daemon = self.daemon
        write_image(daemon.data, image)
        verified = story.offline("verify", daemon.data, "--json")
        (verdict,) = json.loads(verified.stdout)
        assert verified.returncode == bool(verdict["damage"])
        try:
            with story.enter(daemon.start(), "main") as client:
                contents = story.contents_of(client)
            assert contents == self.last.contents, "it opened as another world"
            if not verdict["damage"]:
                points = story.look(daemon)["main"].labelled.values()
                assert sorted(points) == sorted(self.last.labelled.values())
            return (
                "opened, with damage that verify finds"
                if verdict["damage"]
                else "harmless"
            )
        except StartFailed as refusal:
            assert refusal.status == 1 and FILE in refusal.log
            assert verdict["damage"], f"verify sees nothing in: {refusal.log}"
            was_salvaged = self.check_salvage(verdict)
            assert read_image(daemon.data) == image, f"files changed: {refusal.log}"
            return "refused and salvaged" if was_salvaged else "refused"
        finally:
            story.end(daemon)


@pytest.mark.parametrize(
    "ending, name",
    [
        ("stopped", FILE),
        ("killed", FILE),
        ("killed", LOG),
        ("killed, with no index", LOG),
    ],
)
def test_damage_is_refused_or_harmless(scratch, seed, tally, ending, name):
    patient = Patient(scratch / "patient", seed, ending)
    for how, place, content in patient.injuries(name):
        print(f"seed {seed}: {how} at {place} of {name}")
        tally[patient.examine({**patient.image, name: content})] += 1


@pytest.mark.parametrize("gone", [[LOG], [LOG, INDEX]])
def test_a_log_that_was_deleted_after_a_crash_is_missed(scratch, seed, gone):
    patient = Patient(scratch / "patient", seed, "killed")
    left = {name: data for name, data in patient.image.items() if name not in gone}
    assert patient.examine(left) == "refused and salvaged"


def test_a_hidden_end_of_the_journal_is_noticed(scratch, seed):
    """No checksum covers a page's count of rows."""
    patient = Patient(scratch / "patient", seed, "killed")
    write_image(patient.daemon.data, patient.image)
    run_sql(patient.daemon.data / FILE, "PRAGMA wal_checkpoint")
    content = bytearray((patient.daemon.data / FILE).read_bytes())
    page = 2 * PAGE_BYTES  # the root of the table parts
    while content[page] == 5:  # an inner page, which names its last child
        page = (int.from_bytes(content[page + 8 : page + 12], "big") - 1) * PAGE_BYTES
    content[page + 4] -= 1
    assert patient.examine({FILE: bytes(content)}).startswith("refused")


@pytest.mark.parametrize("place", [18, 53])
def test_damage_that_only_a_write_would_meet_is_refused_first(scratch, seed, place):
    patient = Patient(scratch / "patient", seed, "stopped")
    content = bytearray(patient.image[FILE])
    content[place] ^= 16
    assert patient.examine({FILE: bytes(content)}).startswith("refused")


def test_an_operator_gets_a_sound_point_back(scratch, seed):
    """As docs/storage.md says to."""
    patient = Patient(scratch / "patient", seed, "stopped")
    daemon, rescued = patient.daemon, scratch / "rescued"
    (daemon.data / "guests.secret").write_text("kept")
    run_sql(
        daemon.data / FILE,
        "UPDATE parts SET data = x'00' WHERE id >> 20 >="
        " (SELECT sequence FROM snapshots WHERE label = 'third')",
    )
    with pytest.raises(StartFailed, match="main.sqlite is damaged"):
        daemon.start()
    lines = story.offline("verify", daemon.data).stdout.splitlines()
    sound = [line.split()[-1] for line in lines if "still sound" in line]
    assert sound[-2:] == ["'first'", "'second'"]

    assert (
        "main: saved up to tick"
        in story.offline("salvage", daemon.data, rescued).stdout
    )
    assert "is not empty" in story.offline("salvage", daemon.data, rescued).stderr
    assert (rescued / "guests.secret").read_text() == "kept"
    daemon.data = rescued
    try:
        assert (
            story.look(daemon.start())["main"].contents
            == patient.last.labelled["second"]
        )
        daemon.ctl("restore", "--label", "first")
        story.wait_until_open(daemon)
        assert story.look(daemon)["main"].contents == patient.last.labelled["first"]
    finally:
        story.end(daemon)


def test_salvage_says_which_world_it_leaves_out(scratch, seed):
    data = Patient(scratch / "patient", seed, "stopped").daemon.data
    (data / "zone.sqlite").write_text("not a database")
    done = story.offline("salvage", data, scratch / "rescued")
    assert done.returncode == 1 and "from a backup" in done.stderr
    assert done.stdout.startswith("main: copied whole\nzone: left out")
    assert list(read_image(scratch / "rescued")) == [FILE]
