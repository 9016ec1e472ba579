"""What the end-to-end tests share. The fixtures are in conftest.py."""

from .basics import TAGS, create_each, everything, ids, near, pages, register_basics
from .client import Client, Closed, WireError, fails, pack_request
from .daemon import Daemon, StartFailed
from .paths import BUILD, PROJECT, SHARED_DATA
from .replica import Replica
from .waiting import PATIENCE_SECONDS, wait_until

__all__ = [
    "BUILD",
    "Client",
    "Closed",
    "Daemon",
    "PATIENCE_SECONDS",
    "PROJECT",
    "Replica",
    "SHARED_DATA",
    "StartFailed",
    "TAGS",
    "WireError",
    "create_each",
    "everything",
    "fails",
    "ids",
    "near",
    "pack_request",
    "pages",
    "register_basics",
    "wait_until",
]
