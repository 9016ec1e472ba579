"""Measuring a server while a crowd of WebSocket clients watches it."""

import base64
import contextlib
import itertools
import json
import random
import resource
import socket
import subprocess
import time

import msgpack
import report
from servers import cpu_seconds, running
from support import BUILD, PATIENCE_SECONDS, pack_request

TICK_RATE = 20
PIPED = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
JOINING_AT_ONCE = 250
KEY = base64.b64encode(bytes(16)).decode()


def framed(payload):
    """As a client sends it, under a mask of zeros."""
    size = len(payload)
    length = bytes([0x80 | size]) if size < 126 else b"\xfe" + size.to_bytes(2, "big")
    return b"\x82" + length + bytes(4) + payload


class WebSocket:
    """Just enough to join. It never reads ahead, as bench_audience goes on from it."""

    def __init__(self, port, path):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.every_tick = b""
        self.socket.sendall(
            f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n"
            "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
            f"Sec-WebSocket-Key: {KEY}\r\n\r\n".encode()
        )
        reply = self.socket.recv(4096, socket.MSG_PEEK)
        assert reply.startswith(b"HTTP/1.1 101"), reply
        self._read(reply.index(b"\r\n\r\n") + 4)

    def send(self, payload):
        self.socket.sendall(framed(payload))

    def receive(self):
        size = self._read(2)[1]
        if size >= 126:
            size = int.from_bytes(self._read(2 if size == 126 else 8), "big")
        return self._read(size)

    def _read(self, size):
        data = b""
        while len(data) < size:
            more = self.socket.recv(size - len(data))
            assert more, "the server closed the connection"
            data += more
        return data


def begin_subscribing(player_and_subscriptions):
    player, subscriptions = player_and_subscriptions
    for query, options in subscriptions:
        options = {"format": "packed", **options}
        player.send(pack_request(1, "subscribe", query, options))
    return player


def await_replies(player):
    messages = msgpack.Unpacker()
    while True:
        messages.feed(player.receive())
        replies = [message for message in messages if message[0] == 1]
        assert not any(error for _, _, error, _ in replies), replies
        if replies and replies[-1][1] == 0:
            return player


def in_groups(items, begin):
    """`begin` sends an item's requests and gives their socket; this awaits them."""
    players = []
    for first in range(0, len(items), JOINING_AT_ONCE):
        begun = [begin(item) for item in items[first : first + JOINING_AT_ONCE]]
        for player in begun:
            player.send(pack_request(0, "ping"))
        players += map(await_replies, begun)
    return players


class Worldd:
    """A paused daemon, as `watch` drives a server."""

    # A slower one is not keeping its tick rate.
    LEAST_RATE = 0.99

    def __init__(self, daemon):
        self.daemon = daemon
        self.process = daemon.process
        self.admin = daemon.connect()
        self.admin.register("Probe", "u32", read="server")
        self._probed = self.admin.create(["Probe"])
        self._probe = daemon.join("probe", role="admin", ack="applied")
        self._players = itertools.count()

    def join(self, subscriptions):
        """A new player for each list of (query, options)."""
        # Paused, each join would have a short tick, and those would count in `stats`.
        self.resume()
        players = in_groups(subscriptions, lambda _: self._begin_joining())
        self.pause()
        return in_groups(list(zip(players, subscriptions)), begin_subscribing)

    def _begin_joining(self):
        player = WebSocket(self.daemon.address[1], "/ws")
        options = {"identity": f"player{next(self._players)}"}
        player.send(pack_request(1, "join", "main", options))
        return player

    @contextlib.contextmanager
    def sdk_copy(self, query, **options):
        """Gives a function that ends the C SDK's client, and returns what it held."""
        command = [BUILD / "bench_sdk_copy", self.daemon.server]
        with running(*command, *map(json.dumps, (query, options)), **PIPED) as sdk:
            assert sdk.stdout.readline() == "subscribed\n", "the SDK failed"
            yield lambda: dict(json.loads(sdk.communicate(timeout=PATIENCE_SECONDS)[0]))

    def resume(self):
        self.admin.resume()

    def pause(self):
        self.admin.pause()

    def ticks(self):
        return round(self.admin.ping()["time"] * TICK_RATE)

    def spend(self, seconds):
        """Takes a snapshot half way, and times writes at random moments throughout."""
        before, start = self.admin.stats()["tick"], time.monotonic()
        snapshot, waits = None, []
        while (now := time.monotonic()) < start + seconds:
            if not snapshot and now > start + seconds / 2:
                snapshot = self.admin.begin("snapshot")
            self._probe.set(self._probed, {"Probe": len(waits)})
            waits.append((time.monotonic() - now) * 1000)
            time.sleep(random.random() / TICK_RATE)
        self.admin.finish(snapshot or self.admin.begin("snapshot"))
        after = self.admin.stats()["tick"]
        waits.sort()
        return {
            "slipped": after["slipped"] - before["slipped"],
            "tick_p50": after["p50_us"] / 1000,
            "tick_p99": after["p99_us"] / 1000,
            "reply_p50": waits[len(waits) // 2],
            "reply_p99": waits[len(waits) * 99 // 100],
        }


def allow_many_sockets():
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


@contextlib.contextmanager
def counting(clients):
    """Gives a function that returns a client's fewest messages, and all the bytes."""
    numbers = [client.socket.fileno() for client in clients]
    with running(BUILD / "bench_audience", pass_fds=numbers, **PIPED) as counter:
        for number, client in zip(numbers, clients):
            print(f"{number} {client.every_tick.hex(' ')}".strip(), file=counter.stdin)
            client.socket.close()
        print(file=counter.stdin, flush=True)
        yield lambda: map(int, counter.communicate(timeout=PATIENCE_SECONDS)[0].split())


def watch(server, clients, warm_up_seconds, seconds):
    """Runs a paused server for a while, and leaves it paused."""

    def sample():
        return server.ticks(), time.monotonic(), cpu_seconds(server.process)

    with counting(clients) as totals:
        first_tick = server.ticks()
        server.resume()
        time.sleep(report.sized(warm_up_seconds, 0.3))
        before = sample()
        found = server.spend(report.sized(seconds, 1))
        ticks, elapsed, cpu = (end - start for end, start in zip(sample(), before))
        server.pause()
        all_ticks = server.ticks() - first_tick
        fewest_messages, all_bytes = totals()
    # The span begins and ends part way through a tick.
    keeps_time = ticks + 1 >= server.LEAST_RATE * TICK_RATE * elapsed
    return found | {
        "cpu": cpu * 1000 / ticks,
        "hz": ticks / elapsed,
        "bytes": all_bytes / len(clients) / all_ticks,
        "has_deltas": fewest_messages >= 0.99 * all_ticks,
        "keeps_time": keeps_time and not found.get("slipped"),
    }


def holds(found):
    return found["has_deltas"] and found["keeps_time"]


def report_delays(found):
    for work in ("tick", "reply"):
        for share in ("p50", "p99"):
            report.row(f"… {work} {share}, ms", found[f"{work}_{share}"])
