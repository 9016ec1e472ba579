"""Fixtures for the tests of crashes and faults, which share tests/e2e/support."""

import collections
import os
import shutil
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from rig import story  # noqa: E402
from rig.inquest import Inquest  # noqa: E402
from support.seeds import seeds  # noqa: E402

TALLIES = collections.defaultdict(collections.Counter)


@pytest.fixture
def tally(request):
    """Counts what a test has done, over all its seeds, for the end of the report."""
    return TALLIES[request.node.originalname]


@pytest.fixture
def scratch(tmp_path):
    """A folder in memory if there is room, for a disk whose syncs are only modelled."""
    roomy = (
        os.access("/dev/shm", os.W_OK) and shutil.disk_usage("/dev/shm").free > 2**31
    )
    with tempfile.TemporaryDirectory(dir="/dev/shm" if roomy else tmp_path) as folder:
        yield Path(folder).resolve()


@pytest.fixture(params=seeds(1))
def seed(request):
    return request.param


@pytest.fixture
def script(scratch, seed):
    """Each step of the story, with the states before and after it."""
    steps = story.tell(seed)
    states = story.rehearse(story.make_daemon(scratch / "rehearsal"), steps)
    return list(zip(steps, states, states[1:]))


@pytest.fixture
def inquest(scratch, script, seed, tally):
    return Inquest(scratch / "inquest", [after for *_, after in script], seed, tally)


def pytest_terminal_summary(terminalreporter):
    for test, counts in TALLIES.items():
        words = ", ".join(f"{count:,} {what}" for what, count in counts.items())
        terminalreporter.write_line(f"{test}: {words}")
