"""WebSocket and TLS on the one port."""

import asyncio
import random
import socket
import ssl

import msgpack
import pytest
import websockets

from support import PATIENCE_SECONDS, StartFailed, pack_request
from support import web
from support.web import UPGRADE, fetch, frame, make_certificate, secure, upgrade


@pytest.fixture(params=["plain", "TLS"])
def port(request, start, tmp_path):
    """A daemon with `trust` (None without TLS), whose `dial` connects accordingly."""
    flags, trust = make_certificate(tmp_path) if request.param == "TLS" else ([], None)
    daemon = start("--paused", *flags)
    daemon.trust = trust
    daemon.dial = lambda **how: (
        secure(daemon.connect(**how), trust) if trust else daemon.connect(**how)
    )
    return daemon


def test_one_port_serves_a_stock_websocket_client_tcp_and_http(port):
    async def create():
        url = f"{'wss' if port.trust else 'ws'}://{port.server}/ws?v=1"
        async with websockets.connect(url, ssl=port.trust) as link:
            request = pack_request(1, "create", {})
            await link.send([request[:3], request[3:]])
            reply = msgpack.unpackb(await link.recv())
            await (await link.ping())
        assert link.close_code == 1000
        return reply[3]

    entity = asyncio.run(asyncio.wait_for(create(), PATIENCE_SECONDS))
    assert port.dial().has(entity, [])
    assert fetch(port, "/healthz", trust=port.trust).body == b"ok\n"


def test_frames_may_be_fragmented_coalesced_or_cut_anywhere(port):
    first, second, third = (pack_request(n, "count", {}) for n in [101, 102, 103])
    stream = frame(first + second)
    stream += frame(third[:2], last=False) + frame(b"there?", web.PING)
    stream += frame(b"", web.CONTINUATION, last=False) + frame(b"", web.PONG)
    stream += frame(third[2:], web.CONTINUATION) + frame(b"")

    together = upgrade(port, port.dial(), early=stream)
    trickled = upgrade(port, port.dial())
    for byte in stream:
        trickled.socket.raw.sendall(bytes([byte]))
    for client in [together, trickled]:
        assert [client.finish(n) for n in [101, 102, 103]] == [0, 0, 0]
        client.ping()
        assert client.socket.controls == [(web.PONG, b"there?")]


def test_values_of_every_frame_size_go_both_ways_in_whole_messages(port):
    client = upgrade(port, port.dial(slow=True))
    client.register("Blob", "bytes")
    entity = client.create(["Blob"])
    for size in [*range(105, 118), *range(65518, 65525), 1_000_000]:
        value = {"Blob": (bytes(range(251)) * (size // 251 + 1))[:size]}
        client.set(entity, value)
        assert client.get(entity) == value
    assert {125, 126, 65535, 65536} <= {len(m) for m in client.socket.messages}
    assert all(msgpack.unpackb(message)[0] == 1 for message in client.socket.messages)


def test_a_stop_is_announced_and_then_the_socket_is_closed_properly(port):
    client = upgrade(port, port.dial())
    client.ping()
    port.stop()
    assert client.wait_closed()["code"] == "shutdown"
    assert client.socket.controls == [(web.CLOSE, (1001).to_bytes(2, "big"))]


def test_requests_before_a_closing_frame_take_effect(port):
    stream = frame(pack_request(7, "create", {})) + frame(b"", web.CLOSE)
    client = upgrade(
        port, port.dial(), early=stream + frame(pack_request(8, "create", {}))
    )
    client.wait_closed()
    assert client.reply_order == [7] and client.socket.controls[0][0] == web.CLOSE
    assert port.dial().count({}) == 1


@pytest.mark.parametrize(
    "bad, status",
    [
        (frame(b"[]", web.TEXT), 1003),
        (frame(b"\x90", masked=False), 1002),
        (frame(b"\x90", web.CONTINUATION), 1002),
        (frame(b"", last=False) + frame(b""), 1002),
        (frame(b"", 3), 1002),
        (frame(b"", 0x40 | web.BINARY), 1002),
        (frame(bytes(126), web.PING), 1002),
        (frame(b"", web.PING, last=False), 1002),
        (frame(b"\x03", web.CLOSE), 1002),
        (frame(b"\x03\xe8\xff", web.CLOSE), 1007),
    ],
    ids="text unmasked stray nested opcode extension long-ping cut-ping"
    " half-status bad-reason".split(),
)
def test_a_frame_that_breaks_the_rules_closes_with_the_reason(daemon, bad, status):
    client = upgrade(daemon, daemon.connect())
    client.ping()
    client.socket.raw.sendall(bad)
    closing = client.wait_closed()
    assert closing["code"] == "bad_request" and "WebSocket" in closing["message"]
    assert client.socket.controls == [(web.CLOSE, status.to_bytes(2, "big"))]


def close_status(client):
    client.wait_closed()
    ((opcode, payload),) = client.socket.controls
    assert opcode == web.CLOSE
    return int.from_bytes(payload, "big")


def test_a_closing_status_is_echoed_if_it_may_be_sent(daemon):
    allowed = [1000, 1001, 1003, 1007, 1011, 1014, 3000, 4999]
    for status in [*allowed, 0, 999, 1004, 1005, 1006, 1015, 2999, 5000]:
        farewell = frame(status.to_bytes(2, "big") + "adiós".encode(), web.CLOSE)
        client = upgrade(daemon, daemon.connect(), early=farewell)
        assert close_status(client) == (status if status in allowed else 1002)


def test_the_closing_status_says_why_the_daemon_closed(start):
    daemon = start("--paused", limits={"message_bytes": 10_000})
    kicked, large, restored = (upgrade(daemon, daemon.connect()) for _ in range(3))
    kicked.join("main", identity="alice")
    restored.kick("alice")
    assert close_status(kicked) == 1008
    large.ping()
    large.begin("count", "x" * 10_000)
    assert close_status(large) == 1009
    restored.snapshot("point")
    restored.restore(label="point")
    assert close_status(restored) == 1012


def test_an_upgrade_needs_http_1_1_and_may_list_other_protocols(daemon):
    old = web.request_text(daemon, "/ws", UPGRADE).replace(b"HTTP/1.1", b"HTTP/1.0")
    assert web.exchange(daemon.connect().socket, old).status == 426
    assert upgrade(daemon, daemon.connect(), {"Upgrade": "h2c, WebSocket"}).ping()


def test_a_corrupted_stream_always_ends_and_disturbs_nobody(start, tmp_path):
    (tmp_path / "secret").write_text("s" * 32)
    flags = ["--auth-secret-file", tmp_path / "secret", "--guests"]
    daemon = start("--paused", *flags, game={"world.lua": "", "public/a": "text"})
    bystander = daemon.connect()
    token = bystander.join("main")["token"]
    stream = web.request_text(daemon, "/%61", {"Range": "bytes=1-2"})
    stream += web.request_text(daemon, "/ws", UPGRADE)
    stream += frame(pack_request(1, "join", "main", {"token": token}), last=False)
    stream += frame(b"hi", web.PING) + frame(pack_request(2, "ping"), web.CONTINUATION)
    chance = random.Random(1)
    for _ in range(500):
        corrupted = bytearray(stream)
        at = chance.randrange(len(stream))
        corrupted[at : at + chance.randrange(3)] = chance.randbytes(chance.randrange(3))
        with socket.create_connection(daemon.address, PATIENCE_SECONDS) as link:
            link.sendall(corrupted)
            link.shutdown(socket.SHUT_WR)
            web.read_to_end(link)
    assert bystander.count({}) == 0


def test_only_a_proper_handshake_upgrades(daemon):
    assert fetch(daemon, "/ws").status == 426
    assert fetch(daemon, "/ws", {**UPGRADE, "Sec-WebSocket-Version": "8"}).status == 426
    assert fetch(daemon, "/ws", {**UPGRADE, "Sec-WebSocket-Key": "short"}).status == 400
    assert fetch(daemon, "/other", UPGRADE).status == 404


def test_only_the_daemons_own_pages_and_listed_ones_may_connect(start):
    daemon = start("--allow-origin", "http://localhost:5173")
    for origin in [f"http://{daemon.server}", "http://localhost:5173"]:
        assert upgrade(daemon, daemon.connect(), {"Origin": origin}).count({}) == 0
    for origin in ["https://evil.example", "http://localhost:5174", "null", ""]:
        assert fetch(daemon, "/ws", {**UPGRADE, "Origin": origin}).status == 403
    assert "evil.example" in daemon.log and "--allow-origin" in daemon.log


def test_a_page_that_points_its_own_name_at_the_daemon_is_refused(daemon):
    name = f"evil.example:{daemon.address[1]}"
    rebound = {**UPGRADE, "Host": name, "Origin": f"http://{name}"}
    assert fetch(daemon, "/ws", rebound).status == 403
    assert fetch(daemon, "/healthz", {"Host": name}).status == 403
    assert fetch(daemon, "/healthz", {"Host": "localhost:1"}).status == 200


def test_a_request_hidden_in_a_form_is_never_run(daemon, client):
    hidden = pack_request(1, "create", {})
    poster = daemon.connect().socket
    head = web.request_text(daemon, "/", {"Content-Length": len(hidden)}, "POST")
    poster.sendall(head + hidden)
    assert web.read_to_end(poster).startswith(b"HTTP/1.1 405 ")
    client.create({})
    assert client.count({}) == 1


def test_a_port_with_tls_tells_plain_clients_so(start, tmp_path):
    flags, trust = make_certificate(tmp_path)
    daemon = start(*flags, limits={"handshake_seconds": 2})
    idle, silent = secure(daemon.connect(), trust), daemon.connect()
    plain = daemon.connect()
    plain.begin("create", {})
    assert "TLS" in plain.wait_closed()["message"]
    assert b"TLS" in fetch(daemon, "/healthz").body
    with pytest.raises(ssl.SSLCertVerificationError):
        secure(daemon.connect(), ssl.create_default_context())
    assert silent.wait_closed() is None
    assert idle.count({}) == 0


def test_a_port_without_tls_ends_a_handshake_at_once(daemon):
    with pytest.raises(ssl.SSLError):
        secure(daemon.connect(), ssl.create_default_context())


def test_a_key_that_is_not_the_certificates_fails_the_start(make_daemon, tmp_path):
    ours, theirs = (make_certificate(tmp_path / name)[0] for name in "ab")
    with pytest.raises(StartFailed, match="b/key.pem"):
        make_daemon(*ours[:2], *theirs[2:]).start()
