"""Trying a limit at its edge, on a daemon whose memory and CPU time are capped.

A test names a lowered value for each limit, or None if the default is cheap enough.
With TEST_DEFAULT_LIMITS set, all are tried at their defaults.
"""

import os
import subprocess
import time

import pytest

from .client import WireError
from .paths import BUILD

AT_DEFAULTS = "TEST_DEFAULT_LIMITS" in os.environ
MEMORY_CAP_MIB = 8192 if AT_DEFAULTS else 1024
CPU_CAP_SECONDS = 600 if AT_DEFAULTS else 60


def limit(**lowered):
    """Runs the test for each of these limits, with the fixture `edge`."""
    return pytest.mark.parametrize("edge", lowered.items(), ids=lowered, indirect=True)


def is_sanitized():
    needs = subprocess.check_output(["ldd", BUILD / "worldd"], text=True)
    return "san.so" in needs


def assert_comes_on_time(condition, began, seconds, default_seconds):
    """A timer may be late on a busy machine, but never early. So a daemon that ignored
    the setting could not act before its default, and all the time until then is slack.
    """
    latest = seconds + 30
    if seconds < default_seconds:
        latest = min(latest, default_seconds - 0.5)
    while True:
        waited = time.monotonic() - began
        if condition():
            break
        assert (
            waited < latest
        ), f"nothing after {waited:.1f} s, for a limit of {seconds} s"
        time.sleep(0.05)
    assert time.monotonic() - began > seconds - 0.1


class Edge:
    def __init__(self, start, name, value, defaults):
        self._start = start
        self.name = name
        self.default = defaults[name]
        self.value = defaults[name] if AT_DEFAULTS or value is None else value

    def start(self, *flags, game=None, **other_limits):
        # A sanitizer reserves terabytes, and so must keep the cap itself.
        memory = [] if is_sanitized() else [f"--data={MEMORY_CAP_MIB << 20}"]
        return self._start(
            "--paused",
            *flags,
            game=game,
            limits={**other_limits, self.name: self.value},
            wrapper=["prlimit", f"--cpu={CPU_CAP_SECONDS}", *memory],
            env={"ASAN_OPTIONS": f"hard_rss_limit_mb={MEMORY_CAP_MIB}"},
        )

    def refuses(self, outcome, code):
        """`outcome` is an error or a `closing` notification."""
        fields = outcome.fields if isinstance(outcome, WireError) else outcome
        assert fields["code"] == code and self.name in fields["message"], fields
        if isinstance(outcome, WireError):
            assert fields["limit"] == self.name

    def count_until_refused(self, client, make_request, most):
        """Returns how many went through, which must be fewer than `most`."""
        for first in range(0, most, 64):
            numbers = range(first, min(first + 64, most))
            outcomes = client.pipeline(*map(make_request, numbers))
            for passed, outcome in enumerate(outcomes, first):
                if isinstance(outcome, WireError):
                    self.refuses(outcome, "overloaded")
                    return passed
        pytest.fail(f"{most} went through")

    def outlasts(self, began, condition):
        assert_comes_on_time(condition, began, self.value, self.default)
