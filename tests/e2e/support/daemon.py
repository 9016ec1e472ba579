"""A real worldd process in a folder of its own."""

import json
import os
import re
import select
import signal
import subprocess
import textwrap
from pathlib import Path

from .client import Client
from .paths import BUILD
from .waiting import PATIENCE_SECONDS, wait_until

READY_LINE = re.compile(r"worldd listening on (.+):(\d+)\n")
SANITIZER_REPORT = re.compile(
    r"(ERROR|WARNING|FATAL): \w+Sanitizer|:\d+:\d+: runtime error: "
)


class StartFailed(Exception):
    """The daemon exited before it was ready."""

    def __init__(self, status, log):
        super().__init__(f"worldd exited with {status}:\n{log}")
        self.status = status
        self.log = log


def assert_no_sanitizer_report(text):
    assert not SANITIZER_REPORT.search(text), text


def environment_with(additions):
    """The user's own WORLDD_ settings must not reach the programs under test."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("WORLDD_")}
    return {**inherited, "UBSAN_OPTIONS": "print_stacktrace=1", **additions}


class Daemon:
    """`flags`, `limits` and `env` may be changed between a stop and a start.

    `game` is a folder, the text of a world.lua, or a map from file name to text.
    `wrapper` is a command that execs the daemon, such as prlimit.
    """

    def __init__(self, folder, *flags, game=None, limits=(), env=(), wrapper=()):
        self.folder = folder
        self.program = BUILD / "worldd"
        self.data = folder / "data"
        self.flags = list(flags)
        self.limits = dict(limits)
        self.env = dict(env)
        if isinstance(game, Path):
            # The examples roll dice, and a test of them must not.
            self.env.setdefault("WORLDD_SEED", "1")
        self.wrapper = list(wrapper)
        self.game = game if isinstance(game, Path) else None
        self.process = None
        self.status = None  # of the last run that has ended
        self.address = None  # (host, port)
        self.server = None  # "host:port"
        self._runs = 0
        self._clients = []
        folder.mkdir()
        if game is not None and self.game is None:
            self.write_game(game)

    def write_game(self, files):
        """Writes the game's files, for the next start or reload."""
        self.game = self.folder / "game"
        if isinstance(files, str):
            files = {"world.lua": files}
        for name, text in files.items():
            path = self.game / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(textwrap.dedent(text).lstrip("\n"))

    def command(self):
        words = [*self.wrapper, self.program, "--listen", "127.0.0.1:0"]
        words += ["--data", self.data]
        if self.game:
            words += ["--game", self.game]
        for name, value in self.limits.items():
            words += ["--limit", f"{name}={value}"]
        return [str(word) for word in words + self.flags]

    def start(self):
        """Returns once it is ready, or raises StartFailed."""
        assert self.process is None, "it is already running"
        self._runs += 1
        with self._log_path().open("wb") as log:
            self.process = subprocess.Popen(
                self.command(),
                cwd=self.folder,
                env=environment_with(self.env),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        poll = select.poll()
        poll.register(self.process.stdout, select.POLLIN)
        assert poll.poll(PATIENCE_SECONDS * 1000), f"never ready:\n{self.log}"
        line = self.process.stdout.readline().decode()
        if not line:
            status = self.wait()
            assert status >= 0, f"worldd died of signal {-status}:\n{self.log}"
            raise StartFailed(status, self.log)
        ready = READY_LINE.fullmatch(line)
        assert ready, f"not the ready line: {line!r}"
        self.address = (ready[1].strip("[]"), int(ready[2]))
        self.server = f"{ready[1]}:{ready[2]}"
        return self

    def wait(self):
        """Waits for it to exit, and returns its status."""
        process, self.process = self.process, None
        try:
            self.status = process.wait(PATIENCE_SECONDS)
            return self.status
        finally:
            process.kill()
            process.wait()
            process.stdout.close()
            assert_no_sanitizer_report(self.log)

    def stop(self, by=signal.SIGTERM):
        self._end(by, expected_status=0)

    def kill(self):
        self._end(signal.SIGKILL, expected_status=-signal.SIGKILL)

    def restart(self, crash=False):
        """Stops it, or with `crash` kills it. Returns a client of the new run."""
        (self.kill if crash else self.stop)()
        return self.start().connect()

    def connect(self, slow=False):
        """A `slow` client's socket backs up as soon as it stops reading."""
        self._clients.append(Client(self.address, 4096 if slow else None))
        return self._clients[-1]

    def join(self, identity, role="player", slow=False, **options):
        """A client that acts as somebody, on a daemon without auth."""
        client = self.connect(slow)
        client.join("main", identity=identity, role=role, **options)
        return client

    @property
    def log(self):
        """Standard error of the present or last run."""
        return self._log_path().read_text(errors="replace")

    def script_faults(self):
        """Log lines that name a line of Lua, less the JIT's, which come by chance."""
        lines = self.log.splitlines()
        return [
            text for text in lines if ".lua:" in text and "not compiled" not in text
        ]

    def thread_names(self):
        tasks = Path(f"/proc/{self.process.pid}/task")
        return [(task / "comm").read_text().strip() for task in tasks.iterdir()]

    def wait_for_log(self, text):
        wait_until(lambda: text in self.log, f"{text!r} in the log")

    def ctl(self, *words, status=0, stdin=None):
        """Runs worldctl against it, checks any `status`, and returns the process."""
        done = subprocess.run(
            [BUILD / "worldctl", "--server", self.server, *map(str, words)],
            env=environment_with({}),
            input=stdin or "",
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert_no_sanitizer_report(done.stderr)
        assert status in (done.returncode, None), done.stderr
        return done

    def ctl_json(self, *words):
        return json.loads(self.ctl("--json", *words).stdout)

    def disconnect_all(self):
        for client in self._clients:
            client.close()

    def close(self):
        """Fails unless it was still healthy and stops cleanly."""
        self.disconnect_all()
        if self.process:
            self.stop()

    def _end(self, by, expected_status):
        died_early = self.process.poll() is not None
        self.process.send_signal(by)
        status = self.wait()
        assert not died_early, f"worldd had exited with {status}:\n{self.log}"
        assert status == expected_status, f"worldd exited with {status}:\n{self.log}"

    def _log_path(self):
        return self.folder / f"run-{self._runs}.log"
