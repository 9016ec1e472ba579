"""worldctl on a pseudo-terminal."""

import os
import pty
import re
import select
import subprocess
import termios

from .daemon import assert_no_sanitizer_report, environment_with
from .paths import BUILD
from .waiting import PATIENCE_SECONDS, wait_until

HOSTILE = "\x1b[2J\x07\r\n\x00\x9b\u202e"


class Terminal:
    """`home` is also its folder. `stdin` may replace the keyboard."""

    def __init__(self, home, words, stdin=None, **variables):
        self._ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (24, 80))
        usual = {"HOME": str(home), "TERM": "xterm", "NO_COLOR": ""}
        session = ["setsid"] if stdin else ["setsid", "--ctty"]
        self.process = subprocess.Popen(
            ["env", "--default-signal", *session, BUILD / "worldctl", *map(str, words)],
            cwd=home,
            env=environment_with({**usual, **variables}),
            stdin=stdin or theirs,
            stdout=theirs,
            stderr=theirs,
        )
        os.close(theirs)
        self._bytes = b""
        self._seen = 0
        self._ended = False

    @property
    def text(self):
        """All that it has printed so far."""
        while not self._ended and select.select([self._ours], [], [], 0)[0]:
            try:
                self._bytes += os.read(self._ours, 65536)
            except OSError:
                self._ended = True
        return self._bytes.decode(errors="replace").replace("\r\n", "\n")

    @property
    def echoes(self):
        return bool(termios.tcgetattr(self._ours)[3] & termios.ECHO)

    def type(self, keys):
        os.write(self._ours, keys.encode())

    def expect(self, pattern):
        """Waits for the pattern, after whatever was last expected."""
        wanted = re.compile(pattern, re.M)
        try:
            found = wait_until(lambda: wanted.search(self.text, self._seen), pattern)
        except AssertionError as failure:
            raise AssertionError(f"{failure} in {self.text!r}") from None
        self._seen = found.end()
        return found

    def finish(self):
        """Waits for it to exit, and returns its status."""
        wait_until(lambda: self.text is not None and self._ended, "its end")
        return self.process.wait(PATIENCE_SECONDS)

    def close(self):
        text = self.text
        self.process.kill()
        self.process.wait()
        os.close(self._ours)
        assert_no_sanitizer_report(text)
