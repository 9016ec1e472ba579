"""The edge of each limit on connections, and connections that do nothing useful."""

import contextlib
import os
import resource
import select
import socket
import subprocess
import time

import jwt
import pytest

from support import BUILD, WireError, fails, pack_request, wait_until
from support.daemon import environment_with
from support.edges import assert_comes_on_time, limit
from support.web import CLOSE, PING, PONG, exchange, fetch, frame, read_to_end
from support.web import request_text, upgrade
from test_host_auth import SECRET, token
from test_host_connections import BLOB, ask_without_reading, go_deaf, identities
from test_host_connections import is_admitted, suspended
from test_host_storage import stalled_disk
from test_limit_edges import padded


@pytest.fixture
def auth(tmp_path):
    (tmp_path / "secret").write_text(SECRET)
    return "--auth-secret-file", tmp_path / "secret"


@pytest.fixture
def crowd():
    """crowd(daemon, n) gives that many bare sockets."""
    usual = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (usual[1], usual[1]))
    with contextlib.ExitStack() as cleanup:
        yield lambda daemon, count: [
            cleanup.enter_context(socket.create_connection(daemon.address, 60))
            for _ in range(count)
        ]
    resource.setrlimit(resource.RLIMIT_NOFILE, usual)


def has_news(link):
    poll = select.poll()
    poll.register(link, select.POLLIN)
    return bool(poll.poll(0))


@limit(connections=50, unauthenticated_connections=50)
def test_idle_connections(edge, auth, crowd):
    daemon = edge.start(*auth * (edge.name != "connections"), handshake_seconds=600)
    idle = crowd(daemon, edge.value)
    edge.refuses(daemon.connect().wait_closed(), "overloaded")
    assert not any(map(has_news, idle))


@limit(join_message_bytes=None)
def test_a_strangers_message(edge, auth):
    client = edge.start(*auth).connect()
    client.write_bytes(padded(edge.value))
    assert client.outcome(77).code == "unauthenticated"
    client.write_bytes(padded(edge.value + 1))
    edge.refuses(client.wait_closed(), "too_large")


@limit(refusals_before_join=None)
def test_a_strangers_refusals(edge, auth):
    daemon = edge.start(*auth)
    within, past = daemon.connect(), daemon.connect()
    within.pipeline(*[("ping",)] * edge.value)
    within.join("main", token=token())
    past.write_bytes(pack_request(1, "ping") * (edge.value + 1))
    edge.refuses(past.wait_closed(), "overloaded")


@limit(guests_per_second=5)
def test_new_guests(edge, auth):
    daemon = edge.start(*auth, "--guests", handshake_seconds=600)
    clients = [daemon.connect() for _ in range(3 * edge.value)]
    began = time.monotonic()
    asked = [client.begin("join", "main") for client in clients]
    outcomes = [client.outcome(n) for client, n in zip(clients, asked)]
    refused = [outcome for outcome in outcomes if isinstance(outcome, WireError)]
    most = edge.value * (1 + time.monotonic() - began)
    assert edge.value <= len(clients) - len(refused) <= most
    for refusal in refused:
        edge.refuses(refusal, "overloaded")


@limit(guest_token_seconds=None)
def test_a_guests_token(edge, auth):
    client = edge.start(*auth, "--guests").connect()
    before = time.time()
    claims = jwt.decode(client.join("main")["token"], SECRET, ["HS256"])
    assert before - 1 <= claims["exp"] - edge.value <= time.time() + 1


@limit(http_header_bytes=None)
def test_http_headers(edge, crowd):
    daemon = edge.start()

    def request(padding):
        headers = {"Connection": "close", "Cookie": "x" * padding}
        return request_text(daemon, "/healthz", headers)

    for extra, status in (0, b"200"), (1, b"431"):
        (link,) = crowd(daemon, 1)
        link.sendall(request(edge.value + extra - len(request(0))))
        assert read_to_end(link).split()[1] == status


@limit(all_buffers_bytes=32 << 20)
def test_all_buffers(edge):
    """A buffer may have twice the room that it uses, and the room counts."""
    daemon = edge.start()
    unfinished = padded(1 << 20)[:-1]

    def hoard(count):
        clients = [daemon.connect() for _ in range(count)]
        for client in clients:
            client.ping()
            client.socket.sendall(unfinished)
        return clients

    for client in hoard(int(0.45 * edge.value) >> 20):
        client.write_bytes(b"x")
        assert client.outcome(77).code == "unknown_method"
        client.socket.sendall(unfinished)
    assert edge.name not in daemon.log
    hoard(int(0.6 * edge.value) >> 20)
    daemon.wait_for_log(edge.name)
    assert daemon.connect().count({}) == 0


@limit(handshake_seconds=1)
def test_connections_that_never_finish_their_greeting(edge, auth, crowd):
    daemon = edge.start(*auth)
    began = time.monotonic()
    links = crowd(daemon, 4)
    for link, start in zip(links, [b"", b"G", b"GET / HTTP/1.1\r\n", b"\x94\x00"]):
        link.sendall(start)
    edge.outlasts(began, lambda: any(map(has_news, links)))
    edge.outlasts(began, lambda: all(map(has_news, links)))
    for link in links:
        read_to_end(link)


@limit(handshake_seconds=2)
@pytest.mark.parametrize("asked_before", [False, True], ids=["new", "kept alive"])
def test_the_time_to_join_begins_at_the_upgrade(edge, auth, asked_before):
    daemon = edge.start(*auth)
    client = daemon.connect()
    if asked_before:
        exchange(client.socket, request_text(daemon, "/healthz"))
        daemon.connect().wait_closed()  # that takes the whole limit
    else:
        time.sleep(0.3)  # a clock that ran on would end this much too early
    began = time.monotonic()
    upgrade(daemon, client)
    edge.outlasts(began, lambda: has_news(client.socket))
    edge.refuses(client.wait_closed(), "unauthenticated")


@limit(handshake_seconds=1)
def test_a_second_request_that_never_ends(edge):
    daemon = edge.start()
    link = daemon.connect().socket
    exchange(link, request_text(daemon, "/healthz"))
    began = time.monotonic()
    link.sendall(b"GET / HTTP/1.1\r\n")
    edge.outlasts(began, lambda: has_news(link))


@limit(http_idle_seconds=2)
def test_an_idle_http_connection(edge, auth):
    assert edge.default > 60, "it must outlast the usual load balancer's"
    daemon = edge.start(*auth, handshake_seconds=1)
    began, link = time.monotonic(), daemon.connect().socket
    exchange(link, request_text(daemon, "/healthz") + b"\r\n")
    edge.outlasts(began, lambda: has_news(link))
    assert read_to_end(link) == b""


@limit(dead_peer_seconds=2)
def test_a_websocket_that_answers_no_ping(edge):
    daemon = edge.start()
    began = time.monotonic()
    admin, client = daemon.connect(), upgrade(daemon, daemon.connect())
    client.join("main", identity="gone")
    edge.outlasts(began, lambda: "gone" not in identities(admin))
    edge.refuses(client.wait_closed(), "connection_lost")
    assert client.socket.controls == [(PING, b""), (CLOSE, (1011).to_bytes(2, "big"))]


def test_a_websocket_is_kept_if_its_pong_is_unread_or_its_ping_is_queued(start):
    daemon = start("--paused", limits={"dead_peer_seconds": 6})
    admin = daemon.connect()
    admin.register("Blob", "bytes")
    entity = admin.create({"Blob": BLOB})
    slow = upgrade(daemon, daemon.connect(slow=True))
    asked = [slow.begin("get", entity) for _ in range(3)]
    wait_until(lambda: has_news(slow.socket))
    prompt = upgrade(daemon, daemon.connect())
    prompt.ping()
    wait_until(lambda: has_news(prompt.socket), "its ping, which follows the other's")
    slow.finish(asked[0])
    with suspended(daemon):
        prompt.socket.raw.sendall(frame(b"", PONG))
        time.sleep(4.1)  # the rest of the limit
    assert prompt.ping() and slow.ping()


@limit(commit_lag_seconds=1)
def test_a_commit_that_is_late(edge):
    daemon = edge.start()
    client = daemon.connect()
    with stalled_disk(daemon):
        began = time.monotonic()
        client.begin("create", {})
        edge.outlasts(began, lambda: fetch(daemon, "/healthz").status == 503)


@limit(write_stall_seconds=1)
def test_a_connection_that_never_reads(edge):
    daemon = edge.start()
    began = time.monotonic()
    admin, _ = ask_without_reading(daemon, "stalled", 2)
    edge.outlasts(began, lambda: "stalled" not in identities(admin))


@limit(dead_peer_seconds=2)
def test_a_half_open_connection(edge):
    daemon = edge.start()
    began = time.monotonic()
    admin, idle, dead = daemon.connect(), daemon.join("idle"), daemon.join("dead")
    dead.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
    go_deaf(dead)
    edge.outlasts(began, lambda: "dead" not in identities(admin))
    assert idle.ping()


@limit(commit_stall_seconds=1)
def test_a_commit_that_never_ends(edge):
    edge.value = min(edge.value, 40)  # the kernel ends the stall after 45 seconds
    daemon = edge.start()
    client = daemon.connect()
    with stalled_disk(daemon):
        began, request = time.monotonic(), client.begin("create", {})
        edge.outlasts(began, lambda: has_news(client.socket))
        with fails("storage_error", edge.name):
            client.finish(request)
    wait_until(lambda: fetch(daemon, "/healthz").status == 200)


def test_a_silent_node_keeps_its_worlds_for_its_whole_lease(make_cluster):
    """The lease is longer than the default, so that load cannot hide a wrong one."""
    cluster = make_cluster(lease_seconds=10)
    began = time.monotonic()
    silent = cluster.add()
    silent.kill()
    cluster.enter(through=[cluster.add()])
    assert time.monotonic() - began > 10


def test_worldctl_gives_up_on_a_silent_daemon_after_its_timeout(daemon):
    command = [BUILD / "worldctl", "--server", daemon.server, "--timeout", "1", "ping"]
    with suspended(daemon):
        began = time.monotonic()
        with subprocess.Popen(command, env=environment_with({})) as process:
            assert_comes_on_time(lambda: process.poll() is not None, began, 1, 30)
    assert process.returncode != 0


@limit(watchdog_seconds=2)
def test_a_tick_that_never_ends(edge):
    game = 'require("worldd").system("s", { run = function() while true do end end })'
    daemon = edge.start(game=game, system_cpu_ms=86_400_000)
    began = time.monotonic()
    daemon.connect().begin("step")
    edge.outlasts(began, lambda: daemon.process.poll() is not None)
    assert daemon.wait() == 70 and edge.name in daemon.log


def test_a_daemon_that_runs_out_of_descriptors_serves_those_it_has_and_recovers(
    daemon, crowd
):
    client = daemon.connect()
    client.create({})
    pid = daemon.process.pid
    usual = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    in_use = len(os.listdir(f"/proc/{pid}/fd"))
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (in_use + 3, usual[1]))
    links = crowd(daemon, 20)
    daemon.wait_for_log("cannot accept")
    assert client.create({}) and client.count({}) == 2
    for link in links:
        link.close()
    wait_until(lambda: is_admitted(daemon), "room for a connection")
