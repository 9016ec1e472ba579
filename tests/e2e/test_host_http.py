"""The game's public folder, and HTTP's limits."""

import os
import random
import re

import pytest

from support.web import exchange, fetch, read_to_end, request_text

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


def test_only_get_has_ranges(site):
    head = fetch(site, "/digits.txt", {"Range": "bytes=2-4"}, "HEAD")
    assert (head.status, head.headers["Content-Length"]) == (200, "10")
    assert "Content-Range" not in head.headers
    assert fetch(site, "/digits.txt", {"Range": "Bytes=2-4"}).body == b"234"
    assert fetch(site, "/empty.bin", {"Range": "bytes=-5"}).status == 200


@pytest.mark.parametrize("path", ["/digits.txt", "/worldd.js"])
def test_conditions_are_weighed_in_the_order_of_rfc_9110(site, path):
    tag = fetch(site, path).headers["ETag"]
    for headers, status in [
        ({"If-None-Match": "*"}, 304),
        ({"If-None-Match": f'"a", W/{tag}', "Range": "bytes=0-1"}, 304),
        ({"If-None-Match": '"*"'}, 200),
        ({"If-Match": "*"}, 200),
        ({"If-Match": f'"a",{tag}', "Range": "bytes=0-1"}, 206),
        ({"If-Match": f"W/{tag}"}, 412),
        ({"If-Match": '"a"', "If-None-Match": tag}, 412),
        ({"If-Range": f"W/{tag}", "Range": "bytes=0-1"}, 200),
    ]:
        assert fetch(site, path, headers).status == status, headers
    assert fetch(site, "/missing", {"If-None-Match": "*"}).status == 404


def test_requests_are_read_as_rfc_9112_says(site):
    host = "Host: localhost\r\n"
    for head, status in [
        ("OPTIONS /healthz HTTP/1.0\r\n", 200),
        ("OPTIONS / HTTP/1.0\r\n", 200),
        (f"OPTIONS * HTTP/1.1\r\n{host}", 200),
        (f"GET * HTTP/1.1\r\n{host}", 400),
        (f"\r\nGET /healthz HTTP/1.1\r\n{host}", 200),
        (f"\r\n\r\n\nGET /healthz HTTP/1.1\r\n{host}", 200),
        ("GET http://localhost/healthz HTTP/1.1\r\nHost: other.example\r\n", 200),
        (f"GET HTTPS://localhost:1 HTTP/1.1\r\n{host}", 200),
        (f"GET http://localhost?a=/b HTTP/1.1\r\n{host}", 200),
        (f"GET http://other.example/healthz HTTP/1.1\r\n{host}", 403),
        (f"GET http://me@localhost/healthz HTTP/1.1\r\n{host}", 400),
        (f"GET ftp://localhost/healthz HTTP/1.1\r\n{host}", 400),
        ("GET http://localhost/healthz HTTP/1.1\r\n", 400),
        ("GET /healthz HTTP/1.0\r\n", 200),
        ("GET /healthz HTTP/1.1\r\n", 400),
        (f"GET /healthz HTTP/1.1\r\nAccept: a\r{host}", 400),
        (f"GET /healthz HTTP/1.1\r\n{host}{host}", 400),
        (f"GET /healthz HTTP/1.1\r\nHost:\r\n{host}", 400),
        ("GET /healthz HTTP/1.1\r\nHost: local host\r\n", 400),
        ("GET /healthz HTTP/1.1\r\nHost: localhost:x\r\n", 400),
        ("GET /healthz HTTP/1.1\r\nHost: [::1]:80\r\n", 200),
        (f"GET /healthz HTTP/1.1\r\nAccept:\r\n{host}", 200),
        (f"GET /healthz HTTP/1.1\r\n{host}Accept : a\r\n", 400),
        (f"GET /healthz HTTP/1.2\r\n{host}", 200),
        (f"GET /healthz HTTP/2.0\r\n{host}", 505),
        (f"PROPFIND / HTTP/1.1\r\n{host}", 405),
        (f"BREW / HTTP/1.1\r\n{host}", 501),
        (f"GET /{'a' * 40_000} HTTP/1.1\r\n{host}", 414),
    ]:
        page = exchange(site.connect().socket, f"{head}\r\n".encode())
        assert page.status == status, (head[:80], page.body)
    for method in "OPTIONS", "DELETE":
        assert fetch(site, "/", method=method).headers["Allow"] == "GET, HEAD, OPTIONS"


def test_idle_connections_give_way_to_new_ones_oldest_first(start):
    daemon = start("--paused", limits={"connections": 3})
    admin = daemon.connect()
    admin.ping()
    older, newer = daemon.connect().socket, daemon.connect().socket
    for link in older, newer:
        assert exchange(link, request_text(daemon, "/healthz")).status == 200
    assert admin.worlds()
    assert daemon.connect().count({}) == 0
    assert read_to_end(older) == b""
    assert exchange(newer, request_text(daemon, "/healthz")).status == 200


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
    exchange(idle.socket, request_text(daemon, "/healthz"))
    garbled.socket.sendall(b"GET / HTTP/one\r\n\r\n")
    page = fetch(daemon, "/healthz", {"Cookie": "x" * 1000})
    assert page.status == 431 and b"http_header_bytes" in page.body
    assert read_to_end(garbled.socket).startswith(b"HTTP/1.1 400 ")
    assert read_to_end(slow.socket) == b""
    assert exchange(idle.socket, request_text(daemon, "/healthz")).status == 200
    assert quiet.count({}) == 0
