"""The limits on connections, and how they end."""

import contextlib
import ctypes
import os
import signal
import socket
import struct

import pytest

from support import Closed, pack_request, wait_until
from support.web import fetch

SO_ATTACH_FILTER = 26
BLOB = b"x" * 900_000


def is_admitted(daemon):
    client = daemon.connect()
    with contextlib.closing(client), contextlib.suppress(Closed):
        return client.ping()


def identities(admin):
    return {client["identity"] for client in admin.clients()}


def ask_without_reading(daemon, identity, replies):
    admin = daemon.connect()
    admin.register("Blob", "bytes")
    entity = admin.create({"Blob": BLOB})
    client = daemon.join(identity, "admin", slow=True)
    client.socket.sendall(pack_request(77, "get", entity) * replies)
    return admin, client


@contextlib.contextmanager
def suspended(daemon):
    daemon.process.send_signal(signal.SIGSTOP)
    os.waitpid(daemon.process.pid, os.WUNTRACED)
    try:
        yield
    finally:
        daemon.process.send_signal(signal.SIGCONT)


def go_deaf(client):
    """Its socket now drops every packet, as a machine that lost power would."""
    drop_all = ctypes.create_string_buffer(struct.pack("HBBI", 0x06, 0, 0, 0))
    program = struct.pack("HP", 1, ctypes.addressof(drop_all))
    try:
        client.socket.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, program)
    except PermissionError:
        pytest.skip("this process may not attach a socket filter")


def test_a_connection_past_the_limit_is_told_so_in_its_own_protocol(start):
    daemon = start("--paused", limits={"connections": 2})
    first, second = daemon.join("a"), daemon.join("b")
    silent, talking = daemon.connect(), daemon.connect()
    talking.begin("ping")
    for client in [silent, talking]:
        closing = client.wait_closed()
        assert closing["code"] == "overloaded"
        assert "limit connections" in closing["message"]
    page = fetch(daemon, "/healthz")
    assert page.status == 503 and b"limit connections" in page.body
    first.close()
    wait_until(lambda: is_admitted(daemon), "room for one more")
    assert second.count({}) == 0


def test_a_crowd_leaves_descriptors_for_the_store(start):
    daemon = start("--paused", wrapper=["prlimit", "--nofile=128"])
    admin = daemon.connect()
    room = admin.stats()["limits"]["connections"]
    assert 10 < room < 128
    crowd = [daemon.connect() for _ in range(200)]
    assert crowd[-1].wait_closed()["code"] == "overloaded"
    assert admin.create({}) > 0
    assert crowd[room - 2].count({}) == 1
    assert "cannot accept" not in daemon.log


def test_the_soft_limit_on_descriptors_is_raised(start):
    daemon = start(wrapper=["prlimit", "--nofile=100:1000"])
    assert daemon.connect().stats()["limits"]["connections"] > 600


def test_replies_larger_than_the_socket_come_whole_after_a_half_close(daemon):
    _, client = ask_without_reading(daemon, "slow", 8)
    client.socket.shutdown(socket.SHUT_WR)
    client.wait_closed()
    assert client.reply_order.count(77) == 8
    assert client.finish(77) == {"Blob": BLOB}


def test_a_peer_that_is_still_sending_gets_the_reason_for_the_close(client):
    client.ping()
    client.socket.sendall(b"\xc1" + bytes(30_000_000))
    assert client.wait_closed()["code"] == "bad_request"


def test_what_was_sent_before_a_reset_takes_effect(daemon, world):
    client = daemon.connect()
    client.ping()
    client.socket.setsockopt(
        socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
    )
    with suspended(daemon):
        client.notify("create", {"Name": "last words"})
        client.close()
    wait_until(lambda: world.count({}) == 1)


def test_output_that_makes_no_progress_ends_the_connection(start):
    daemon = start("--paused", limits={"write_stall_seconds": 1})
    admin, client = ask_without_reading(daemon, "stalled", 2)
    idle = daemon.join("idle")
    wait_until(lambda: "stalled" not in identities(admin))
    client.wait_closed()
    assert 77 not in client.reply_order and idle.count({}) == 1


def test_the_largest_buffers_go_first(start):
    daemon = start("--paused", limits={"all_buffers_bytes": 6_000_000})
    small, large = daemon.join("small", "admin"), daemon.join("large", "admin")
    request = pack_request(77, "count", {"all": ["x" * 200] * 100})
    small.write_bytes(request[:-1])
    large.socket.sendall(pack_request(77, "x", bytes(12_000_000))[:-1])
    closing = large.wait_closed()
    assert closing["code"] == "overloaded" and "all_buffers_bytes" in closing["message"]
    small.write_bytes(request[-1:])
    assert small.outcome(77).code == "no_such_component"


def test_unread_output_counts_towards_all_buffers(start):
    limits = {"all_buffers_bytes": 8_000_000, "output_soft_bytes": 60_000_000}
    daemon = start("--paused", limits=limits)
    admin, _ = ask_without_reading(daemon, "hoarder", 20)
    daemon.wait_for_log("all_buffers_bytes")
    assert "hoarder" not in identities(admin)


@pytest.mark.parametrize("sending", [False, True], ids=["idle", "with data in flight"])
def test_a_dead_peer_is_noticed_and_one_that_only_stopped_reading_is_not(
    start, sending
):
    daemon = start("--paused", limits={"dead_peer_seconds": 2})
    admin, stalled = ask_without_reading(daemon, "stalled", 1)
    dead = daemon.join("dead")
    dead.subscribe({}, select=[])
    dead.notification("delta")
    dead.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
    go_deaf(dead)
    if sending:
        admin.create({})
    wait_until(lambda: "dead" not in identities(admin))
    assert stalled.finish(77) == {"Blob": BLOB}
    assert stalled.has(1 << 40, []) is False


def test_a_stop_is_announced_to_a_connection_that_never_spoke(daemon):
    client = daemon.connect()
    daemon.stop()
    assert client.wait_closed()["code"] == "shutdown"


def test_a_reader_that_never_reads_does_not_keep_the_daemon_from_stopping(daemon):
    admin, _ = ask_without_reading(daemon, "stalled", 3)
    admin.ping()
    daemon.stop()
    assert admin.wait_closed()["code"] == "shutdown"
