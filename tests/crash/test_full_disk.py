"""The disk fills up before each step of the story in turn, and later has room again."""

import contextlib
import random
import re

import pytest

from rig import story
from rig.disk import ALL_LOST, Folder
from rig.recording import Recording
from support import Closed, StartFailed, WireError, fails, wait_until
from support.seeds import is_long_run
from support.web import fetch


def health(daemon):
    return fetch(daemon, "/healthz").status


def reads_go_on(daemon):
    with contextlib.suppress(WireError, Closed), story.enter(daemon, "main") as client:
        return story.contents_of(client)


def test_a_full_disk_at_any_step_loses_nothing(scratch, script, inquest, seed, tally):
    # What follows the largest write fits into the space that it leaves.
    counts = range([step.name for step, *_ in script].index("create in main") + 1)
    for count in counts if is_long_run() else random.Random(seed).sample(counts, 3):
        with Recording(scratch / "run", Folder()) as recording:
            for step, before, after in script[:count]:
                recording.take(step, before, after)
            recording.panel.is_full = True
            try:
                for step, before, after in script[count:]:
                    recording.take(step, before, after)
                pytest.fail("the story never ran out of space")
            except WireError as refusal:
                assert refusal.code == "storage_error"
                found = wait_until(lambda: reads_go_on(recording.daemon), "reads")
                assert found in (before["main"].contents, after["main"].contents)
            except StartFailed as refusal:
                assert refusal.status == 1 and re.search("full|No space", refusal.log)
            tally["full disks"] += 1
            recording.panel.is_full = False
            recording.go_on(inquest)
            *_, (change, promises) = recording.replay()
            inquest.cut_power(recording.disk, change, promises, [ALL_LOST])


def test_writes_fail_reads_go_on_and_the_world_recovers(scratch):
    with Recording(scratch / "run", Folder()) as recording:
        daemon = recording.daemon.start()
        writer = daemon.connect()
        writer.register("Score", "u32")
        entity = writer.create({"Score": 1})
        recording.panel.is_full = True
        with fails("storage_error", "main.sqlite", "full"):
            writer.set(entity, {"Score": 2})
        assert writer.wait_closed()["code"] == "reopening"
        wait_until(lambda: reads_go_on(daemon), "reads")

        client = daemon.connect()
        assert client.get(entity) == {"Score": 1}
        with fails("storage_error"):
            client.set(entity, {"Score": 3})
        with fails("storage_error"):
            client.create_world("zone")
        assert health(daemon) == 503
        daemon.ctl("backup", scratch / "saved")

        recording.panel.is_full = False
        wait_until(lambda: health(daemon) == 200, "the store to take commits")
        client.set(entity, {"Score": 4})
        assert daemon.restart(crash=True).get(entity) == {"Score": 4}
