"""What the end-to-end tests share. The fixtures are in conftest.py."""

from .basics import TAGS, everything, ids, pages, register_basics
from .client import Client, Closed, WireError, fails, pack_request
from .daemon import Daemon, StartFailed
from .paths import BUILD, PROJECT, SHARED_DATA
from .waiting import PATIENCE_SECONDS, wait_until

__all__ = [
    "BUILD",
    "Client",
    "Closed",
    "Daemon",
    "PATIENCE_SECONDS",
    "PROJECT",
    "SHARED_DATA",
    "StartFailed",
    "TAGS",
    "WireError",
    "everything",
    "fails",
    "ids",
    "pack_request",
    "pages",
    "register_basics",
    "wait_until",
]
