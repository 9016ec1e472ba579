"""The C SDK, through tests/client_driver, and programs built on its installed files."""

import json
import os
import select
import subprocess

from .client import WireError
from .daemon import assert_no_sanitizer_report, environment_with
from .paths import BUILD
from .waiting import PATIENCE_SECONDS, wait_until


class Driver:
    """One client. It reads its socket only when it is asked to poll or call."""

    def __init__(self):
        self.process = subprocess.Popen(
            [BUILD / "client_driver"],
            env=environment_with({}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.told = []  # every callback but those of copies
        self.mirrors = []  # each copy, as its callbacks alone describe it
        self.changes = []  # the callbacks of copies
        self._rows = {}
        self._input = b""

    def run(self, *command):
        text = json.dumps(command).encode() + b"\n"
        while text:
            text = text[self.process.stdin.write(text) :]
        while True:
            kind, *rest = self._read_line()
            if kind == "done":
                return rest[0]
            if kind == "failed":
                raise WireError(dict(zip(["code", "message"], rest)))
            if kind == "row":
                self._rows[rest[0]] = rest[1]
            elif kind in ("enter", "change", "lose", "leave"):
                self._mirror(kind, *rest)
            else:
                self.told.append((kind, *rest))

    def call(self, method, *args):
        return self.run("call", method, args)

    def subscribe(self, query, plain=False, **options):
        self.mirrors.append({})
        return self.run("subscribe", plain, [query, options])

    def poll_until(self, condition, what="the client"):
        wait_until(lambda: condition() or not self.run("poll", 20), what)

    def take(self, kind):
        """Waits for the oldest callback of that kind, and takes its arguments."""
        self.poll_until(lambda: any(told[0] == kind for told in self.told), kind)
        position = [told[0] for told in self.told].index(kind)
        return self.told.pop(position)[1:]

    def read(self, copy):
        """The rows of a copy, or None while it is not complete."""
        self._rows = {}
        self.status = self.run("describe", copy)
        assert self._rows == self.mirrors[copy]
        return self._rows if self.status["complete"] else None

    def close(self):
        try:
            self.process.communicate(timeout=PATIENCE_SECONDS)
        finally:
            self.process.kill()
        assert self.process.wait() == 0

    def _read_line(self):
        while b"\n" not in self._input:
            assert select.select([self.process.stdout], [], [], PATIENCE_SECONDS)[0]
            more = self.process.stdout.read(1 << 16)
            assert more, "the driver died"
            self._input += more
        line, self._input = self._input.split(b"\n", 1)
        return json.loads(line)

    def _mirror(self, kind, copy, entity, *details):
        rows = self.mirrors[copy]
        self.changes.append((kind, entity, *details))
        if kind == "enter":
            assert entity not in rows
            rows[entity] = dict(details[0])
        elif kind == "leave":
            assert rows.pop(entity) == details[0]
        elif kind == "lose":
            del rows[entity][details[0]]
        else:
            name, value = details
            assert name not in rows[entity] or rows[entity][name] != value
            rows[entity][name] = value


def shell(script, folder, **variables):
    """Runs it where `build` and `worldctl` are those under test. Returns its output."""
    if not (folder / "build").exists():
        (folder / "build").symlink_to(BUILD)
    if "WORLDD_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text():
        script = 'cc() { command cc -fsanitize=address,undefined "$@"; }\n' + script
    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=folder,
        env=environment_with({"PATH": f"{BUILD}:{os.environ['PATH']}", **variables}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    assert_no_sanitizer_report(done.stdout)
    assert done.returncode == 0, done.stdout
    return done.stdout
