"""A field of movers on worldd and on Colyseus, and the check that both must pass."""

import contextlib
import functools
import json
import math
import shutil
import struct
import subprocess
import time
import urllib.request
from dataclasses import asdict, dataclass

import audience
import report
from servers import HERE, free_port, running, worldd
from support import everything

NODE = HERE / "node"
STEP = 0.5
REPLAYED_MOVERS = 50


@dataclass(frozen=True)
class Field:
    entities: int
    side: float = 1000
    radius: float | None = 50  # without one, every client sees all
    precision: float | None = None
    save: str = "commit"


def as_f32(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def replay(field, ticks):
    """Where the first movers must be. Both servers draw the same random numbers."""
    seed = 1

    def draw():
        nonlocal seed
        seed = seed * 48271 % 2147483647
        return seed / 2147483647

    def travel(share, step):
        at, step = as_f32(share * field.side), as_f32(step * STEP)
        for _ in range(ticks):
            at = as_f32(at + step)
            step = step if 0 <= at <= field.side else -step
        return at

    for _ in range(REPLAYED_MOVERS):
        heading = draw() * 2 * math.pi
        yield travel(draw(), math.cos(heading)), travel(draw(), math.sin(heading))


def check(field, ticks, places, copy):
    """Both map a mover's number to its (x, y). The copy's client follows the first."""
    for mover, expected in enumerate(replay(field, ticks)):
        assert math.dist(places[mover], expected) < 0.01, f"mover {mover} went astray"
    reach = field.radius or math.inf
    near = {m for m, place in places.items() if math.dist(place, places[0]) <= reach}
    assert set(copy) == near, f"the SDK's copy differs in {set(copy) ^ near}"
    for mover, place in copy.items():
        error = max(abs(as_f32(a) - b) for a, b in zip(place, places[mover]))
        # Half a step, and a little for rounding to 32 bits.
        assert error <= (field.precision or 0) * 0.51, f"mover {mover} is {error} off"


class Worldd(audience.Worldd):
    def __init__(self, daemon, field):
        super().__init__(daemon)
        self.field = field
        self.first = self.admin.query({}, limit=1)["rows"][0][0]

    def query_of(self, mover):
        if not self.field.radius:
            return {"all": ["Position"]}
        near = {"of": self.first + mover, "radius": self.field.radius}
        return {"near": {"component": "Position", **near}}

    def add_clients(self, count, subscriptions=1):
        """The SDK's client has the first mover."""
        queries = [
            (self.query_of((1 + n) % self.field.entities), {})
            for n in range(count * subscriptions)
        ]
        return self.join([queries[n::count] for n in range(count)])

    @contextlib.contextmanager
    def copy(self):
        with self.sdk_copy(self.query_of(0)) as finish:
            yield lambda: self._numbered(finish().items())

    def places(self):
        """Of the first movers and all that the SDK might see, without the grid."""
        first = self.admin.query({"all": ["Position"]}, limit=REPLAYED_MOVERS)["rows"]
        x, reach = first[0][1]["Position"]["x"], 2 * (self.field.radius or 1e9)
        strip = [["Position.x", ">", x - reach], ["Position.x", "<", x + reach]]
        found = everything(self.admin, {"where": strip}, select=["Position"])
        return self._numbered([*first, *found.items()])

    def _numbered(self, rows):
        return {
            entity - self.first: (values["Position"]["x"], values["Position"]["y"])
            for entity, values in rows
        }


class Colyseus:
    # Node's timers run a little slow even when it is idle.
    LEAST_RATE = 0.95
    JOIN_ROOM, ROOM_STATE = 10, 14

    def __init__(self, process, port, sdk, field):
        self.process, self.port, self.sdk, self.field = process, port, sdk, field
        self.ticks()

    def ask(self, question):
        print(question, file=self.sdk.stdin, flush=True)
        return json.loads(self.sdk.stdout.readline())

    def add_clients(self, count):
        return [self._join((1 + n) % self.field.entities) for n in range(count)]

    def _join(self, mover):
        request = urllib.request.Request(
            f"http://127.0.0.1:{self.port}/matchmake/join/field",
            json.dumps({"follow": mover}).encode(),
            {"content-type": "application/json"},
        )
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request) as reply:
            seat = json.load(reply)
        path = "/{processId}/{roomId}?sessionId={sessionId}".format(**seat)
        client = audience.WebSocket(self.port, path)
        assert client.receive()[0] == self.JOIN_ROOM
        client.send(bytes([self.JOIN_ROOM]))
        assert client.receive()[0] == self.ROOM_STATE
        return client

    @contextlib.contextmanager
    def copy(self):
        yield lambda: dict(self.ask("copy"))

    def places(self):
        return dict(enumerate(self.ask("places")))

    def resume(self):
        self.ask("resume")

    def pause(self):
        self.ask("pause")

    def ticks(self):
        return self.ask("ticks")

    def spend(self, seconds):
        """It saves nothing, so there is no snapshot to take."""
        time.sleep(seconds)
        return {}


@contextlib.contextmanager
def on_worldd(field):
    audience.allow_many_sockets()
    options = {key: value for key, value in asdict(field).items() if value}
    with worldd("--paused", game="movers", **options) as daemon:
        yield Worldd(daemon, field)


@contextlib.contextmanager
def on_colyseus(field, room="movers", driver=Colyseus):
    audience.allow_many_sockets()
    port, node = free_port(), ["env", "NODE_ENV=production", "node"]
    command = [*node, NODE / f"colyseus_{room}.js", port, json.dumps(asdict(field))]
    with running(*command, **audience.PIPED) as server:
        assert "ready\n" in server.stdout, "Colyseus did not start"
        with running(*node, NODE / "colyseus_client.js", port, **audience.PIPED) as sdk:
            yield driver(server, port, sdk, field)


@functools.cache
def has_colyseus():
    report.say(f"Installing Colyseus from npm into {NODE / 'node_modules'}")
    command = ["npm", "ci", "--no-audit", "--no-fund", "--loglevel=error"]
    if shutil.which("npm") and subprocess.call(command, cwd=NODE, stdout=2) == 0:
        return True
    report.say("Colyseus needs Node 20 and npm: ours runs alone")
    return False


def watch(server, clients, warm_up_seconds, seconds, **options):
    """One of the clients is the server's own SDK."""
    with server.copy() as finish_copy:
        counters = server.add_clients(clients - 1, **options)
        found = audience.watch(server, counters, warm_up_seconds, seconds)
        check(server.field, server.ticks(), server.places(), finish_copy())
    return found
