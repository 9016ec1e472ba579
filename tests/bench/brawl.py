"""Units that hunt one another while players steer theirs, on worldd and on Colyseus."""

import contextlib
import math

import audience
import movers
import msgpack
import report
from servers import worldd
from support import everything

DAMAGE, HEALTH = 25, 100
SHOWN = ("x", "y", "team", "health")
CHECKED_TARGETS = 50


def timing_rules(server, spend, seconds):
    """What `spend` finds, and the rules' milliseconds a tick meanwhile."""
    ticks, before = server.ticks(), server.rules_ms()
    found = spend(seconds)
    return found | {"rules": (server.rules_ms() - before) / (server.ticks() - ticks)}


def shown_of(values):
    return [*map(values["Position"].get, "xy"), values["Team"], values["Health"]]


class Worldd(audience.Worldd):
    QUERY = {"all": ["Position"]}

    def add_clients(self, count):
        return self.join([[(self.QUERY, {})]] * count)

    def input_of(self, steering):
        return msgpack.packb([2, "call", ["steer", steering]])

    @contextlib.contextmanager
    def copy(self):
        with self.sdk_copy(self.QUERY) as finish:
            yield lambda: {unit: shown_of(values) for unit, values in finish().items()}

    def spend(self, seconds):
        return timing_rules(self, super().spend, seconds)

    def rules_ms(self):
        spent = self.admin.stats()["tick"]["spent_us"]
        return (spent["messages"] + spent["systems"]) / 1000

    def units(self):
        assert self.admin.stats()["script_errors"] == 0, self.daemon.log
        return {
            unit: dict(zip(SHOWN, shown_of(values)))
            | values["Fighter"]
            | values.get("Pilot", {})
            | {"target": values["Target"]["entity"]}
            for unit, values in everything(self.admin, self.QUERY).items()
        }


class Colyseus(movers.Colyseus):
    ROOM_DATA = 13

    def input_of(self, steering):
        return b"".join(map(msgpack.packb, (self.ROOM_DATA, "steer", steering)))

    def spend(self, seconds):
        return timing_rules(self, super().spend, seconds)

    def rules_ms(self):
        return self.ask("rules_ms")

    def units(self):
        return dict(enumerate(self.ask("units")))


def distance(unit, other):
    return math.hypot(unit["x"] - other["x"], unit["y"] - other["y"])


def check(field, ticks, units, copy):
    """After the bots come the SDK's unit, and then those that are steered."""
    listed = list(units.values())
    own, *steered = listed[field.entities :]
    assert all(unit["inputs"] >= ticks / 2 for unit in steered), "inputs were lost"

    hits, respawns = (sum(unit[key] for unit in listed) for key in ("hits", "respawns"))
    lost = sum(HEALTH - unit["health"] for unit in listed) + respawns * HEALTH
    assert hits * DAMAGE == lost, "the blows and the wounds do not add up"
    assert hits and (report.quick() or respawns > len(units) / 10), "they hardly fought"

    living = [unit for unit in listed if unit["health"]]
    for unit in living[:: len(living) // CHECKED_TARGETS]:
        least = min(distance(unit, e) for e in living if e["team"] != unit["team"])
        if target := units.get(unit["target"]):
            assert target["health"] and target["team"] != unit["team"]
        chosen = distance(unit, target) if target else field.radius
        assert abs(chosen - min(least, field.radius)) < 0.001, "an enemy is nearer"

    assert copy == {
        number: [unit[key] for key in SHOWN]
        for number, unit in units.items()
        if distance(unit, own) <= field.radius
    }, "the SDK's copy differs"


@contextlib.contextmanager
def on_worldd(field):
    options = {"entities": field.entities, "side": field.side, "radius": field.radius}
    audience.allow_many_sockets()
    with worldd("--paused", game="brawl", **options) as daemon:
        yield Worldd(daemon)


def on_colyseus(field):
    return movers.on_colyseus(field, "brawl", Colyseus)


def measure(start):
    field = report.sized(movers.Field(10_000), movers.Field(900, side=300))
    players = report.sized(200, 10)
    with start(field) as server, server.copy() as finish_copy:
        clients = server.add_clients(players - 1)
        for number, client in enumerate(clients):
            heading = 2 * math.pi * number / len(clients)
            dx, dy = (round(100 * part(heading)) for part in (math.cos, math.sin))
            client.every_tick = audience.framed(server.input_of({"dx": dx, "dy": dy}))
        first_tick = server.ticks()
        found = audience.watch(server, clients, warm_up_seconds=4, seconds=5)
        check(field, server.ticks() - first_tick, server.units(), finish_copy())
    assert report.quick() or found["has_deltas"], f"deltas are missing: {found}"
    return found | {"holds": audience.holds(found)}


def run(runs):
    found = report.medians(
        runs,
        ours=lambda: measure(on_worldd),
        colyseus=(lambda: measure(on_colyseus)) if movers.has_colyseus() else None,
    )
    ours, theirs = found["ours"], found["colyseus"] or {}
    for figure, work, target in (
        ("cpu", "Brawl: server CPU, ms a tick", 1 / 12),
        ("rules", "… the rules alone, ms a tick", 1),
        ("bytes", "… bytes a player a tick", None),
    ):
        report.row(work, ours[figure], "Colyseus", theirs.get(figure), target)
    report.holds("… 20 Hz is held", ours["holds"])
