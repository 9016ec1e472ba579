"""Which seeds a test runs, and for how long, as tests/support/seeds.h does for C."""

import os


def seeds(usual):
    """TEST_SEEDS of them, counting from TEST_SEED, which alone replays that one."""
    first = int(os.environ.get("TEST_SEED", 1))
    count = int(os.environ.get("TEST_SEEDS", 1 if "TEST_SEED" in os.environ else usual))
    return range(first, first + count)


def seconds(usual):
    """The length of a test that is measured in time rather than in seeds."""
    return float(os.environ.get("TEST_SECONDS", usual))


def is_long_run():
    """With a seed given, as by ./dev soak, a sweep tries every case, not a sample."""
    return "TEST_SEED" in os.environ
