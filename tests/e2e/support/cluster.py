"""A private PostgreSQL, daemons that share it, and clients that find their world."""

import contextlib
import itertools
import os
import select
import shutil
import socket
import subprocess
import tempfile
import threading
from pathlib import Path
from urllib.parse import urlsplit

from .client import Client, Closed, WireError
from .daemon import Daemon
from .paths import PROJECT
from .waiting import PATIENCE_SECONDS, wait_until

SCRIPT = PROJECT / "packaging/private-postgres"


class Postgres:
    def __init__(self, within=None, standby_of=None):
        # Not under pytest's folders, which the user that it runs as may not enter.
        self._folder = tempfile.mkdtemp(prefix="worldd-postgres-", dir=within)
        self._schemas = itertools.count(1)
        self.running = False
        self.start(standby_of)

    def start(self, standby_of=None):
        words = (
            ["standby", self._folder, standby_of.url]
            if standby_of
            else ["start", self._folder]
        )
        self.url = subprocess.check_output([SCRIPT, *words], text=True).strip()
        self.password, self.port = urlsplit(self.url).password, urlsplit(self.url).port
        self.running = True
        self.pid = int(Path(self._folder, "data/postmaster.pid").read_text().split()[0])

    def promote(self):
        subprocess.check_call([SCRIPT, "promote", self._folder])

    def stop(self, mode="fast"):
        subprocess.check_call([SCRIPT, "stop", self._folder, mode])
        self.running = False

    def close(self):
        if self.running:
            self.stop("immediate")
        shutil.rmtree(self._folder)

    def new_store(self):
        """The URL of an empty schema."""
        name = f"cluster_{next(self._schemas)}"
        sql(self.url, f"CREATE SCHEMA {name}")
        return f"{self.url}?options=-csearch_path%3D{name}"


def program(name):
    folder = subprocess.check_output(["pg_config", "--bindir"], text=True).strip()
    return os.path.join(folder, name)


def psql(url):
    return [program("psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", url]


def sql(url, statement):
    return subprocess.check_output(
        [*psql(url), "-c", statement], text=True, timeout=PATIENCE_SECONDS
    ).strip()


def tables_open_to_others(url):
    return sql(
        url,
        "SELECT DISTINCT relname FROM pg_class, aclexplode(relacl) WHERE"
        " relnamespace = current_schema()::regnamespace AND grantee <> relowner",
    )


class Cable:
    """One node's way to the database. While it is not `open`, what is sent waits in
    it, and arrives afterwards even if its sender has given up."""

    def __init__(self, port):
        self.open = threading.Event()
        self.open.set()
        self.lose_answer_to = None  # bytes: cuts the next connection that sends them
        self.close_before = None  # bytes: the first that wait
        self._far = ("127.0.0.1", port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._sockets = set()
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        for end in list(self._sockets):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()
        self.open.set()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                threading.Thread(target=self._carry, args=[near], daemon=True).start()

    def _carry(self, near):
        with contextlib.suppress(OSError), near, socket.socket() as far:
            self._sockets.add(near)
            far.connect(self._far)
            poll, doomed = select.poll(), False
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                poll.register(end, select.POLLIN)
            while True:
                from_near = poll.poll()[0][0] == near.fileno()
                data = (near if from_near else far).recv(1 << 16)
                if self.close_before and self.close_before in data:
                    self.close_before = None
                    self.open.clear()
                self.open.wait()
                if not data or (doomed and not from_near):
                    break
                if from_near and self.lose_answer_to and self.lose_answer_to in data:
                    self.lose_answer_to, doomed = None, True
                (far if from_near else near).sendall(data)
        self._sockets.discard(near)


def dial(server):
    host, port = server.rsplit(":", 1)
    return Client((host, int(port)))


class Cluster:
    """The lease is long unless a test is about its end, so that load cannot end it."""

    def __init__(self, postgres, folder, lease_seconds=60, game=None):
        self.postgres = postgres
        self.url = postgres.new_store()
        self.nodes = []
        self._folder = folder
        limits = {"lease_seconds": lease_seconds} if lease_seconds else {}
        self._settings = {"game": game, "limits": limits}
        self._cleanup = contextlib.ExitStack()

    def make(self, *flags, cable=False, limits=(), **settings):
        """A node that is not started yet."""
        settings = {**self._settings, **settings}
        settings["limits"] = {**settings["limits"], **dict(limits)}
        folder = self._folder / f"node-{len(self.nodes) + 1}"
        node = Daemon(folder, "--shards", 1, *flags, **settings)
        node.env["WORLDD_STORE"] = self.url
        if cable:
            node.cable = Cable(self.postgres.port)
            self._cleanup.callback(node.cable.close)
            ports = f":{self.postgres.port}/", f":{node.cable.port}/"
            node.env["WORLDD_STORE"] = self.url.replace(*ports)
        self._cleanup.callback(self._close_node, node)
        self.nodes.append(node)
        return node

    def add(self, *flags, **settings):
        return self.make(*flags, **settings).start()

    def grow(self, count, *flags, **settings):
        return [self.add(*flags, **settings) for _ in range(count)]

    def join(self, world, server, **options):
        """Follows redirects from there. The client's `server` is where it ended up."""
        for _ in range(8):
            client = self._cleanup.enter_context(contextlib.closing(dial(server)))
            try:
                client.greeting = client.join(world, **options)
                client.server = server
                return client
            except WireError as refusal:
                client.close()
                if refusal.code != "redirect":
                    raise
                server = refusal.fields["address"]
        raise AssertionError(f"{world} is redirected in a circle")

    def enter(self, world="main", through=None, **options):
        """The same through any running node, and for as long as the world is away."""
        turns = itertools.cycle(through or self.nodes)

        def attempt():
            node = next(turns)
            try:
                return node.process and self.join(world, node.server, **options)
            except (ConnectionError, Closed):
                return None
            except WireError as refusal:
                if refusal.code != "storage_error":
                    raise

        return wait_until(attempt, f"a way into {world}")

    def sql(self, statement):
        return sql(self.url, statement)

    def close(self):
        self._cleanup.close()

    def _close_node(self, node):
        node.close()
        logs = [path.read_text(errors="replace") for path in node.folder.glob("*.log")]
        assert not any(self.postgres.password in log for log in logs)
