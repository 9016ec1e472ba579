"""The game's public folder, and HTTP's limits."""

import os
import random
import re

import pytest

from support.web import fetch, read_to_end, request_text

FILES = {
    "world.lua": "-- PRIVATE",
    "public-not/notes.txt": "PRIVATE",
    "public/.env": "PRIVATE",
    "public/.git/config": "PRIVATE",
    "public/index.html": "<canvas>",
    "public/digits.txt": "0123456789",
    "public/empty.bin": "",
    "public/a b/é.JS": "export {}",
    "public/a b/index.html": "inner",
}


@pytest.fixture
def site(start):
    return start("--paused", "--allow-origin", "https://cdn.example", game=FILES)


def test_files_come_with_their_type(site):
    for path, body, kind in [
        ("/", b"<canvas>", "text/html"),
        ("/?room=1", b"<canvas>", "text/html"),
        ("/a%20b/", b"inner", "text/html"),
        ("/a%20b/%C3%A9.JS", b"export {}", "text/javascript"),
        ("/empty.bin", b"", "application/octet-stream"),
    ]:
        page = fetch(site, path)
        assert (page.status, page.body) == (200, body)
        assert page.headers.get_content_type() == kind
        assert page.headers["X-Content-Type-Options"] == "nosniff"
    assert fetch(site, "/a%20b?x=1").headers["Location"] == "/a%20b/?x=1"
    assert fetch(site, "/", method="HEAD").headers["Content-Length"] == "8"
    assert fetch(site, "/", method="DELETE").status == 405


def test_nothing_outside_the_folder_is_served(site):
    public = site.game / "public"
    (public / "out.lua").symlink_to("../world.lua")
    (public / "up").symlink_to("..")
    (public / "sibling").symlink_to("../public-not")
    (public / "hidden").symlink_to(".env")
    (public / "loop").symlink_to("loop")
    (public / "alias.txt").symlink_to("digits.txt")
    os.mkfifo(public / "pipe")
    paths = """
        /../world.lua /%2e%2e/world.lua /%2E%2E%2Fworld.lua /a%20b/../../world.lua
        /..%5cworld.lua /%252e%252e/world.lua /../public-not/notes.txt /.env /%2eenv
        /.git/config /out.lua /up/world.lua /up/ /sibling/notes.txt /hidden /loop /pipe
        /digits.txt%00.html /digits.txt/ /% /%zz //a%20b /%0d%0aX:1 /world.lua
    """
    for path in [*paths.split(), f"/{site.game}/world.lua", "/" + "a" * 9000]:
        page = fetch(site, path)
        assert page.status == 404 and b"PRIVATE" not in page.body, path
    assert fetch(site, "/alias.txt").body == b"0123456789"


def test_without_a_game_only_health_is_served(daemon):
    assert fetch(daemon, "/").status == 404
    assert fetch(daemon, "/healthz").status == 200


def test_a_browser_fetches_a_file_again_only_once_it_has_changed(site):
    known = {"If-None-Match": fetch(site, "/").headers["ETag"]}
    assert fetch(site, "/", known).status == 304
    (site.game / "public/index.html").write_text("<canvas id=new>")
    assert fetch(site, "/", known).body == b"<canvas id=new>"


def test_a_range_of_a_file_is_served(site):
    for wanted, status, body, stated in [
        ("2-4", 206, b"234", "bytes 2-4/10"),
        ("7-", 206, b"789", "bytes 7-9/10"),
        ("-2", 206, b"89", "bytes 8-9/10"),
        ("9-99999999999999999999999", 206, b"9", "bytes 9-9/10"),
        ("10-", 416, b"", "bytes */10"),
        ("0-1,4-5", 200, b"0123456789", None),
        ("4-2", 200, b"0123456789", None),
    ]:
        page = fetch(site, "/digits.txt", {"Range": f"bytes={wanted}"})
        assert (page.status, page.body) == (status, body)
        assert page.headers["Content-Range"] == stated
    stale = {"Range": "bytes=2-4", "If-Range": '"old"'}
    assert fetch(site, "/digits.txt", stale).status == 200


def test_only_listed_origins_may_read_files_from_their_pages(site):
    for origin, allowed in [("https://cdn.example", "*"), ("https://x.example", None)]:
        page = fetch(site, "/digits.txt", {"Origin": origin})
        assert page.headers["Access-Control-Allow-Origin"] == allowed


def test_pipelined_requests_are_answered_in_order_around_a_large_file(site):
    large = random.Random(1).randbytes(3_000_000)
    (site.game / "public/large").write_bytes(large)
    link = site.connect(slow=True).socket
    link.sendall(
        request_text(site, "/large")
        + request_text(site, "/digits.txt", method="HEAD")
        + request_text(site, "/", {"Connection": "close"})
    )
    assert site.connect().count({}) == 0
    bodies = re.split(rb"HTTP/1\.1 200 .*?\r\n\r\n", read_to_end(link), flags=re.S)
    assert bodies == [b"", large, b"", b"<canvas>"]


def test_a_file_that_changes_on_its_way_is_cut_short_rather_than_mixed(site):
    file = site.game / "public/large"
    file.write_bytes(b"\1" * 5_000_000)
    link = site.connect(slow=True).socket
    link.sendall(request_text(site, "/large"))
    received = link.recv(1)
    file.write_bytes(b"\2" * 5_000_001)
    received += read_to_end(link)
    assert len(received) < 5_000_000 and b"\2" not in received


def test_headers_are_limited_in_size_and_time(start):
    daemon = start(limits={"handshake_seconds": 2, "http_header_bytes": 1000})
    quiet, slow, idle, garbled = (daemon.connect() for _ in range(4))
    slow.socket.sendall(b"GET / HTTP/1.1\r\nHost: local")
    idle.socket.sendall(request_text(daemon, "/healthz"))
    garbled.socket.sendall(b"GET / HTTP/one\r\n\r\n")
    page = fetch(daemon, "/healthz", {"Cookie": "x" * 1000})
    assert page.status == 431 and b"http_header_bytes" in page.body
    assert read_to_end(garbled.socket).startswith(b"HTTP/1.1 400 ")
    assert read_to_end(slow.socket) == b""
    assert read_to_end(idle.socket).endswith(b"\r\n\r\nok\n")
    assert quiet.count({}) == 0
