"""The daemon's method table, so that no test can overlook a new row."""

import collections
import re

from .paths import PROJECT

Method = collections.namedtuple("Method", "arguments options")

_ROW = re.compile(r'^ +METHOD\((\w+),[^"]*"(.*?)",\s*(?:NULL|"(.*?)")', re.MULTILINE)
_SOURCE = (PROJECT / "protocol/methods.c").read_text()

METHODS = {
    name: Method(arguments.split(), options.split())
    for name, arguments, options in _ROW.findall(_SOURCE)
}
assert len(METHODS) == _SOURCE.count("  METHOD(") > 0
