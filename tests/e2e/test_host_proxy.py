"""The daemon behind Debian's nginx, with the manual's configuration."""

import asyncio
import contextlib
import os
import shutil
import socket
import subprocess
import types

import msgpack
import pytest
import websockets

from support import PATIENCE_SECONDS, PROJECT, Client, pack_request, wait_until
from support.manual import code_blocks
from support.web import UPGRADE, fetch, make_certificate, read_to_end, secure, upgrade
from test_host_auth import SECRET, token
from test_host_connections import identities

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
(SITE,) = code_blocks(PROJECT / "docs/operations.md", "nginx")
TEMPORARY = "client_body proxy fastcgi uwsgi scgi".split()


def is_open(address):
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


@pytest.fixture
def behind_nginx(tmp_path):
    """behind_nginx(daemon) gives something with `address`, `server` and `trust`."""
    flags, trust = make_certificate(tmp_path)
    with contextlib.ExitStack() as cleanup:

        def start(daemon, settings=""):
            # The port stays reserved, and nginx shares it.
            held = cleanup.enter_context(socket.socket())
            held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
            held.bind(("127.0.0.1", 0))
            address = held.getsockname()
            server = "%s:%d" % address
            site = SITE
            for written, ours in {
                "listen 443": f"listen {server} reuseport",
                "127.0.0.1:7460": daemon.server,
                "/etc/ssl/game/fullchain.pem": flags[1],
                "/etc/ssl/game/privkey.pem": flags[3],
            }.items():
                assert written in site
                site = site.replace(written, str(ours))
            paths = "".join(f"{name}_temp_path {name};" for name in TEMPORARY)
            (tmp_path / "nginx.conf").write_text(
                "daemon off; master_process off; pid nginx.pid; events {}"
                f"http {{ access_log off; {paths} {settings}\n{site} }}"
            )
            command = [NGINX, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]
            process = subprocess.Popen(command)
            cleanup.callback(process.wait)
            cleanup.callback(process.kill)
            wait_until(lambda: process.poll() is not None or is_open(address), "nginx")
            assert process.poll() is None
            return types.SimpleNamespace(address=address, server=server, trust=trust)

        yield start


@pytest.fixture
def guarded(start, tmp_path):
    (tmp_path / "secret").write_text(SECRET)
    flags = ["--paused", "--auth-secret-file", tmp_path / "secret", "--guests"]
    return lambda **settings: start(*flags, **settings)


def dial(proxy, **headers):
    client = secure(Client(proxy.address), proxy.trust)
    return contextlib.closing(upgrade(proxy, client, headers))


def test_pages_and_players_pass_through(guarded, behind_nginx):
    proxy = behind_nginx(guarded(game={"world.lua": "", "public/a/index.html": "hi"}))
    assert fetch(proxy, "/a/", trust=proxy.trust).body == b"hi"
    assert fetch(proxy, "/a", trust=proxy.trust).headers["Location"] == "/a/"
    assert fetch(proxy, "/metrics", trust=proxy.trust).status == 401
    with dial(proxy, Origin=f"https://{proxy.server}") as client:
        assert client.join("main")["role"] == "player"
    stranger = {**UPGRADE, "Origin": "https://other.example"}
    assert fetch(proxy, "/ws", stranger, trust=proxy.trust).status == 403


def test_pings_keep_an_idle_client_and_find_one_that_has_gone(guarded, behind_nginx):
    """The idle one only answers pings, as a hidden tab does."""
    daemon = guarded(limits={"dead_peer_seconds": 6})
    proxy = behind_nginx(daemon, "proxy_read_timeout 5s;")
    admin = daemon.connect()
    admin.join("main", token=token(sub="admin", role="admin"))

    def outlast_one_that_goes():
        admin.register("Coin", {})
        with dial(proxy) as gone:
            gone.join("main", token=token(sub="gone"))
            gone.subscribe({}, select=[])
            # Deltas keep nginx from closing it, so only the daemon can.
            wait_until(
                lambda: admin.create(["Coin"]) and "gone" not in identities(admin)
            )

    async def stay_idle():
        url = f"wss://{proxy.server}/ws"
        async with websockets.connect(url, ssl=proxy.trust, ping_interval=None) as link:
            await link.send(pack_request(1, "join", "main", {"token": token()}))
            await link.recv()
            await asyncio.to_thread(outlast_one_that_goes)
            await link.send(pack_request(2, "ping"))
            return msgpack.unpackb(await link.recv())

    reply = asyncio.run(asyncio.wait_for(stay_idle(), PATIENCE_SECONDS))
    assert reply[1:3] == [2, None]


def test_without_auth_nobody_gets_in_through_a_proxy(daemon, behind_nginx):
    proxy = behind_nginx(daemon)
    page = fetch(proxy, "/ws", UPGRADE, trust=proxy.trust)
    assert page.status == 403 and b"--auth-secret-file" in page.body
    for name in "Forwarded via X-Forwarded-Proto X-Real-IP CF-Connecting-IP".split():
        for path in "/ws", "/metrics":
            assert fetch(daemon, path, {**UPGRADE, name: "1"}).status == 403, name
    daemon.wait_for_log("through a proxy")


@pytest.mark.parametrize(
    "preamble",
    [b"PROXY UNKNOWN\r\n", b"\r\n\r\n\0\r\nQUIT\n\x20\0\0\0"],
    ids=["version 1", "version 2"],
)
def test_nothing_runs_after_the_proxy_protocols_header(daemon, client, preamble):
    link = daemon.connect().socket
    link.sendall(preamble + pack_request(1, "create", {}))
    assert read_to_end(link)
    client.create({})
    assert client.count({}) == 1
