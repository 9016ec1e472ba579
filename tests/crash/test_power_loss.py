"""The power fails at each change that the daemon makes to its folder.

The world must reopen at the end of one tick, no earlier than the last reply, with every
kept point whole. A long run tries every outcome below, and CI a sample of them.
"""

import contextlib
import copy
import random
import subprocess

import pytest

from rig import story
from rig.disk import ALL_KEPT, ALL_LOST, Folder, node_of, read_image
from rig.recording import Recording
from support import BUILD
from support.daemon import environment_with
from support.seeds import is_long_run

NAMING = ["create", "mkdir", "rename", "unlink"]


@pytest.fixture
def life(scratch, script):
    with Recording(scratch / "life", Folder()) as recording:
        # A reply that did not wait for its sync then comes before it in the trace.
        recording.panel.sync_us = 2000
        for step, before, after in script:
            recording.take(step, before, after)
        yield recording


def fates_at(change, dice):
    if is_long_run():
        return [ALL_LOST, ALL_KEPT, *range(8 if change.kind in NAMING else 3)]
    if change.kind == "rename":
        return [ALL_LOST, *range(8)]
    return [ALL_LOST] + [0] * (dice.random() < 0.05)


def test_a_power_cut_at_any_moment(life, inquest, seed):
    dice = random.Random(seed)
    for change, promises in life.replay():
        inquest.cut_power(life.disk, change, promises, fates_at(change, dice))


def test_a_power_cut_while_recovering_from_a_cut_or_a_kill(
    scratch, life, inquest, seed, tally
):
    """After a kill the daemon reads what was never synced, and must not build on it."""
    dice = random.Random(seed)
    for change, promises in life.replay():
        odds = 0.5 if change.kind in NAMING else 0.03
        if (
            dice.random() > odds / (1 if is_long_run() else 20)
            and change.kind != "mkdir"
        ):
            continue
        was_killed = change.kind in NAMING or dice.random() < 0.5
        top = life.disk.top
        top = copy.deepcopy(top) if was_killed else node_of(top.after(dice))
        tally["recoveries"] += 1
        with Recording(scratch / "recovery", top) as recovery:
            last = promises[-1]
            recovery.promise(f"recovering {last.name}", last.game, *last.states)
            recovery.go_on(inquest)
            for later, promised in recovery.replay():
                fates = [ALL_LOST] + [0] * (is_long_run() or dice.random() < 0.1)
                inquest.cut_power(recovery.disk, later, promised, fates)


def test_a_backup_that_loses_power_is_whole_or_refused(scratch, script, seed, tally):
    dice, daemon = random.Random(seed), story.make_daemon(scratch / "source")
    with contextlib.closing(daemon), Recording(scratch / "copy", Folder()) as copier:
        for step, _, state in script:
            story.take(daemon, step)
            if len(state) == 3:
                break
        command = [BUILD / "worldctl", "--server", daemon.server, "backup"]
        settings = environment_with(copier.daemon.env)
        subprocess.run([*command, copier.daemon.data], env=settings, check=True)
        for change, _ in copier.replay():
            tally["crash points"] += 1
            for fate in [dice] * 8 * (change.kind != "write") + [ALL_LOST]:
                image = copier.disk.top.after(fate).get("data", {})
                is_offered = "unfinished-backup" not in image and any(
                    name.endswith(".sqlite") for name in image
                )
                assert not is_offered or image == read_image(copier.daemon.data)
        assert is_offered
