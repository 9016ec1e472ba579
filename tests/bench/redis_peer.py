"""Redis on loopback, and just enough of its protocol."""

import contextlib
import functools
import shutil
import socket
import time

import report
from servers import free_port, running
from support import PATIENCE_SECONDS


@functools.cache
def is_installed():
    found = bool(shutil.which("redis-server"))
    if not found:
        report.say("There is no redis-server: ours runs alone")
    return found


class Redis:
    def __init__(self, process, port):
        self.process, self.port = process, port

    def ask(self, *words):
        """For commands whose reply is one line or one string."""
        texts = [str(word) for word in words]
        request = f"*{len(texts)}\r\n" + "".join(f"${len(t)}\r\n{t}\r\n" for t in texts)
        address = ("127.0.0.1", self.port)
        with socket.create_connection(address, PATIENCE_SECONDS) as link:
            link.sendall(request.encode())
            with link.makefile(newline="\r\n") as replies:
                line = replies.readline().strip()
                assert line and not line.startswith("-"), f"Redis said {line!r}"
                return replies.readline().strip() if line[0] == "$" else line[1:]


@contextlib.contextmanager
def redis(folder, **settings):
    """Ready once it has loaded its data. Nothing asks it meanwhile: that slows it."""
    port, log = free_port(), folder / "log"
    log.write_text("")
    flags = ["--bind", "127.0.0.1", "--port", port, "--dir", folder, "--logfile", log]
    for name, value in {"save": "", **settings}.items():
        flags += [f"--{name.replace('_', '-')}", value]
    with running("redis-server", *flags) as process:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while "Ready to accept" not in log.read_text():
            assert process.poll() is None and time.monotonic() < deadline, log
            time.sleep(0.002)
        yield Redis(process, port)
