"""Fixtures for tests of the real daemon. WORLDD_BUILD names the build to test."""

import contextlib
import itertools
import signal
import socket

import pytest

pytest.register_assert_rewrite("support")

from support import Daemon, Replica, register_basics  # noqa: E402
from support.lua import game, play  # noqa: E402, F401
from support.c_sdk import Driver  # noqa: E402
from support.native import compile_c, play_with  # noqa: E402, F401
from support.edges import Edge  # noqa: E402
from support.cluster import Cluster, Postgres  # noqa: E402
from support.relay import Relay  # noqa: E402
from support.terminal import Terminal  # noqa: E402


def pytest_configure():
    # A shell's background job ignores SIGINT, and the programs under test would too.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def make_daemon(tmp_path):
    """Makes a Daemon that is not started yet, and stops it after the test."""
    numbers = itertools.count(1)
    with contextlib.ExitStack() as cleanup:

        def make(*flags, **settings):
            daemon = Daemon(tmp_path / f"daemon-{next(numbers)}", *flags, **settings)
            cleanup.callback(daemon.close)
            return daemon

        yield make


@pytest.fixture
def start(make_daemon):
    """start("--paused", game=LUA, limits={"batch_ops": 2}) gives a ready Daemon."""
    return lambda *flags, **settings: make_daemon(*flags, **settings).start()


@pytest.fixture
def daemon(start):
    """Paused, so that writes apply at once, and with no game."""
    return start("--paused")


@pytest.fixture
def client(daemon):
    return daemon.connect()


@pytest.fixture
def world(client):
    """The client of `daemon`, with the components of support/basics.py registered."""
    return register_basics(client)


@pytest.fixture(params=["plain", "packed"])
def watch(request):
    """watch(client, query, **options) gives a complete Replica, in each format."""

    def subscribe(client, query, **options):
        return Replica(client, query, format=request.param, **options).completed()

    subscribe.format = request.param
    return subscribe


@pytest.fixture
def relay_to():
    """relay_to(daemon) gives a Relay."""
    with contextlib.ExitStack() as cleanup:
        yield lambda daemon: cleanup.enter_context(contextlib.closing(Relay(daemon)))


@pytest.fixture
def c_client():
    """c_client(server, identity="alice") gives a joined Driver of the C SDK."""
    with contextlib.ExitStack() as cleanup:

        def connect(server, **settings):
            driver = cleanup.enter_context(contextlib.closing(Driver()))
            driver.joined = driver.run("connect", {"server": server, **settings})
            driver.told.clear()
            return driver

        yield connect


@pytest.fixture
def nobody(tmp_path):
    """Stands where a daemon would, on a port that is held but not listened on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        absent = Daemon(tmp_path / "absent")
        absent.server = "127.0.0.1:%d" % held.getsockname()[1]
        yield absent


@pytest.fixture
def terminal(tmp_path):
    """terminal(daemon, "top", NO_COLOR="1") gives worldctl running on a Terminal."""
    with contextlib.ExitStack() as cleanup:

        def run(daemon, *words, **settings):
            opened = Terminal(tmp_path, words, WORLDD_SERVER=daemon.server, **settings)
            return cleanup.enter_context(contextlib.closing(opened))

        yield run


@pytest.fixture(scope="session")
def default_limits(tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("limits") / "daemon")
    with contextlib.closing(daemon.start()):
        return daemon.connect().stats()["limits"]


@pytest.fixture
def edge(request, start, default_limits):
    """See support/edges.py."""
    return Edge(start, *request.param, default_limits)


@pytest.fixture(scope="session")
def postgres():
    with contextlib.closing(Postgres()) as server:
        yield server


@pytest.fixture
def make_cluster(postgres, tmp_path):
    """make_cluster(game=LUA) gives a Cluster with an empty store and no nodes yet."""
    numbers = itertools.count(1)
    with contextlib.ExitStack() as cleanup:

        def make(**settings):
            folder = tmp_path / f"cluster-{next(numbers)}"
            folder.mkdir()
            cluster = Cluster(postgres, folder, **settings)
            return cleanup.enter_context(contextlib.closing(cluster))

        yield make
