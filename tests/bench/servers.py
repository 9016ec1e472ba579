"""Starting the programs under test on loopback, and reading what they cost."""

import contextlib
import ctypes
import json
import resource
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from support import BUILD, Daemon

HERE = Path(__file__).resolve().parent
LONGEST_RUN_SECONDS = 600


def output_of(*command):
    words = [str(word) for word in command]
    return subprocess.check_output(words, text=True, timeout=LONGEST_RUN_SECONDS)


def cpu_seconds(process):
    """User and system time, over all of its threads."""
    clock = ctypes.c_int()
    failed = ctypes.CDLL(None).clock_getcpuclockid(process.pid, ctypes.byref(clock))
    assert not failed, f"process {process.pid} has no CPU clock"
    return time.clock_gettime(clock.value)


def resident_megabytes(process, field="VmRSS"):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0]) * 1024 / 1e6


def peak_megabytes(process):
    return resident_megabytes(process, "VmHWM")


class Cost:
    """The CPU and memory of a daemon, which may start meanwhile."""

    def __init__(self, daemon):
        self.daemon, self.figures = daemon, {}
        self._empty_megabytes = resident_megabytes(daemon.process)

    @contextlib.contextmanager
    def of(self, name, each, with_children=False):
        """Files under `name` the microseconds for each of so many things."""
        before = self._seconds(with_children)
        yield
        self.figures[name] = (self._seconds(with_children) - before) * 1e6 / each

    def note_memory(self, each):
        """Files under "bytes" its peak, less what it had at first."""
        grown = peak_megabytes(self.daemon.process) - self._empty_megabytes
        self.figures["bytes"] = grown * 1e6 / each

    def _seconds(self, with_children):
        ended = resource.getrusage(resource.RUSAGE_CHILDREN)
        own = cpu_seconds(self.daemon.process) if self.daemon.process else 0
        return own + (ended.ru_utime + ended.ru_stime if with_children else 0)


@contextlib.contextmanager
def scratch_folder():
    """In the build folder, since /tmp may be memory, where fsync is free."""
    with tempfile.TemporaryDirectory(prefix="bench-", dir=BUILD) as folder:
        yield Path(folder)


@contextlib.contextmanager
def worldd(*flags, game=None, **options):
    """`game` names a file in games/, which finds `options` in options.json."""
    files = game and {
        "world.lua": (HERE / "games" / f"{game}.lua").read_text(),
        "options.json": json.dumps(options),
    }
    with scratch_folder() as folder:
        daemon = Daemon(folder / "worldd", *flags, game=files)
        with contextlib.closing(daemon):
            yield daemon.start()


@contextlib.contextmanager
def running(*command, **options):
    """Kills the process on the way out."""
    with subprocess.Popen([str(word) for word in command], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
