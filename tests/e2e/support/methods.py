"""The names in the daemon's method table, so that no test can overlook a new one."""

import re

from .paths import PROJECT

METHODS = re.findall(
    r"^ +METHOD\((\w+),", (PROJECT / "protocol/methods.c").read_text(), re.MULTILINE
)
assert "ping" in METHODS
