"""A power cut while a file is upgraded or made smaller."""

import os
import random
import tarfile

from rig import story
from rig.disk import ALL_KEPT, ALL_LOST, node_of, read_image, write_image
from rig.recording import Recording
from support import PROJECT
from support.seeds import is_long_run

V1 = PROJECT / "tests/compat/v1"


def outcomes(recording, seed, since=0):
    """Folders that a cut could leave. CI takes a sample of the moments."""
    dice = random.Random(seed)
    end = recording.position
    for change, _ in recording.replay():
        is_chosen = is_long_run() or change.end == end or dice.random() < 0.04
        if change.end > since and is_chosen:
            for fate in ALL_LOST, ALL_KEPT, dice:
                yield recording.disk.top.after(fate)["data"]


def opened(daemon, image):
    write_image(daemon.data, image)
    verified = story.offline("verify", daemon.data)
    assert verified.returncode == 0, verified.stdout
    try:
        return story.look(daemon.start())
    finally:
        story.end(daemon)


def test_a_folder_of_version_1_survives_a_cut_in_its_upgrade(scratch, seed, tally):
    with tarfile.open(V1 / "data.tar.xz") as archive:
        archive.extractall(scratch / "old")
    old = read_image(scratch / "old")
    judge = story.make_daemon(scratch / "judge")
    judge.game = V1 / "game"

    def lasting(image):
        worlds = opened(judge, image).items()
        return {name: (world.contents, world.labelled) for name, world in worlds}

    whole = lasting(old["data"])
    with Recording(scratch / "run", node_of(old)) as recording:
        recording.daemon.game = judge.game
        recording.daemon.start()
        for image in outcomes(recording, seed):
            assert lasting(image) == whole
            tally["outcomes"] += 1


def test_a_cut_while_a_point_is_deleted_keeps_the_others(scratch, seed, tally):
    judge = story.make_daemon(scratch / "judge")
    with Recording(scratch / "run", node_of({})) as recording:
        daemon = recording.daemon.start()
        client = daemon.connect()
        client.register("Cargo", "bytes")
        entity = client.create({})
        for label in "first", "second", "third":
            client.set(entity, {"Cargo": os.urandom(400_000)})
            client.snapshot(label)
        recording.panel.is_full = True
        client.begin("snapshot")
        client.wait_closed()
        recording.panel.is_full = False
        story.wait_until_open(daemon)
        before, began = story.look(daemon)["main"], recording.position
        size_bytes = (daemon.data / "main.sqlite").stat().st_size
        daemon.connect().drop_label("first")
        assert (daemon.data / "main.sqlite").stat().st_size < size_bytes - 300_000
        for image in outcomes(recording, seed, began):
            world = opened(judge, image)["main"]
            assert world.contents == before.contents
            assert {
                "first": before.labelled["first"],
                **world.labelled,
            } == before.labelled
            tally["outcomes"] += 1
