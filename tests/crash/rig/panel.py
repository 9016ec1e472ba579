"""The switches of the libraries in preload/, laid out as in panel.h."""

import ctypes
import mmap
import os

from support import BUILD

KINDS = {"write": 1, "sync": 2, "read": 3, "open": 4, "name": 5, "allocation": 6}


class Panel(ctypes.Structure):
    _fields_ = [
        (name, ctypes.c_int64)
        for name in ["kind", "fail_at", "counted", "is_full", "sync_us"]
    ]

    def arm(self, kind, fail_at):
        self.kind, self.fail_at, self.counted = KINDS[kind], fail_at, 0

    @property
    def has_fired(self):
        return 0 < self.fail_at <= self.counted


def preload(daemon, *libraries):
    """Gives the Panel for every later run of the daemon."""
    path = daemon.folder / "panel"
    path.write_bytes(bytes(ctypes.sizeof(Panel)))
    paths = [BUILD / f"libfaulty_{name}.so" for name in libraries]
    assert all(path.exists() for path in paths), f"build {paths} first"
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    daemon.env.update(
        LD_PRELOAD=" ".join(map(str, paths)),
        FAULT_PANEL=str(path),
        ASAN_OPTIONS=sanitizer,
    )
    with path.open("r+b") as file:
        return Panel.from_buffer(mmap.mmap(file.fileno(), 0))
