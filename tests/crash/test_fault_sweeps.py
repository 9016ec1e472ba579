"""Fails the first call of a kind, then the second, until a run sees no fault.

CI takes long strides, and a long run every call.
"""

import itertools
import random
import signal

import pytest

from rig import story
from rig.disk import ALL_LOST, Folder
from rig.recording import Recording
from support import Closed, StartFailed, WireError
from support.seeds import is_long_run

STRIDES = dict(write=300, sync=50, read=100, open=50, name=25, allocation=300)
# An assertion is how Daemon.start reports a death by a signal.
REFUSALS = (WireError, Closed, StartFailed, ConnectionError, AssertionError)


def live_until_the_fault(recording, script):
    """Returns the step's refusal, if any, and the state before that step."""
    for step, before, after in script:
        try:
            recording.take(step, before, after)
        except REFUSALS as refusal:
            if not recording.panel.has_fired:
                raise
            return refusal, before
        if recording.panel.has_fired:
            break
    return None, None


def sweep(scratch, script, seed, kind, *libraries):
    """Gives each run that saw its fault, with what live_until_the_fault returned."""
    dice, stride = random.Random(seed), 1 if is_long_run() else STRIDES[kind]
    for fail_at in itertools.accumulate(iter(lambda: dice.randint(1, stride), None)):
        with Recording(scratch / "run", Folder(), *libraries) as recording:
            print(f"seed {seed}: failing {kind} {fail_at}")
            recording.panel.arm(kind, fail_at)
            outcome = live_until_the_fault(recording, script)
            if not recording.panel.has_fired:
                assert recording.panel.counted > 0, "no call of that kind was seen"
                return
            recording.panel.kind = 0
            yield recording, *outcome


@pytest.mark.parametrize("kind", ["write", "sync", "read", "open", "name"])
def test_a_failed_call_on_the_disk_loses_nothing(
    scratch, script, inquest, seed, tally, kind
):
    for recording, refusal, _ in sweep(scratch, script, seed, kind):
        tally[f"failed {kind}s"] += 1
        if isinstance(refusal, WireError):
            assert refusal.code == "storage_error", refusal
        elif isinstance(refusal, StartFailed):
            assert refusal.status == 1, refusal
        elif refusal:
            raise refusal
        # The disk is at fault, and the operator must not be told that the data is.
        assert "damaged" not in f"{refusal} {recording.daemon.log}"
        recording.go_on(inquest)

        # What a failed sync dropped is only missed once the power fails.
        end, is_in_doubt = recording.position, False
        for change, promises in recording.replay():
            is_in_doubt |= change.kind == "failed_sync"
            if is_in_doubt or change.end == end:
                fates = [ALL_LOST] + [0] * (is_in_doubt and change.kind == "write")
                if is_long_run() or change.end == end or change.end % 8 == 0:
                    inquest.cut_power(recording.disk, change, promises, fates)


@pytest.mark.parametrize("name", ["snapshot in main", "drop_world in main"])
def test_a_failed_sync_and_then_a_power_cut(scratch, script, inquest, name):
    """Two cases of the sweep that are too rare for CI's strides to meet."""
    first = [step.name for step, *_ in script].index(name)
    with Recording(scratch / "run", Folder()) as recording:
        live_until_the_fault(recording, script[:first])
        start = recording.position
        recording.panel.arm("sync", 1)
        refusal, _ = live_until_the_fault(recording, script[first:])
        assert refusal.code == "storage_error"
        recording.go_on(inquest)
        for change, promises in recording.replay():
            if change.end > start:
                fates = [ALL_LOST] + [0] * (len(change.data) > 1000)
                inquest.cut_power(recording.disk, change, promises, fates)


def has_died(daemon):
    """Waits until it has either ended or answered."""
    try:
        if daemon.process:
            with story.enter(daemon, "main"):
                return False
    except WireError:
        return False
    except (Closed, ConnectionError):
        daemon.wait()
    return True


def test_a_refused_allocation_is_an_error_or_a_stop_that_loses_nothing(
    scratch, script, inquest, seed, tally
):
    for recording, refusal, before in sweep(
        scratch, script, seed, "allocation", "memory"
    ):
        daemon = recording.daemon
        if has_died(daemon) and daemon.status != 0:
            tally["stops"] += 1
            assert daemon.status in (1, -signal.SIGABRT), daemon.log
            assert "memory" in daemon.log.lower()
        elif refusal:
            tally["errors"] += 1
            assert isinstance(refusal, WireError), daemon.log
            assert "memory" in f"{refusal} {daemon.log}"
            if refusal.code != "storage_error":
                last = recording.promises[-1]
                recording.promise(last.name, last.game, before)
        else:
            tally["done without"] += 1
        assert "damaged" not in f"{refusal} {daemon.log}"
        recording.go_on(inquest)
