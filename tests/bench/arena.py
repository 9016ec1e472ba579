"""The arena example with 10,000 fighters and 200 players, and where its tick goes."""

import contextlib
import json
import math
import re

import audience
import msgpack
import pytest
import report
from servers import HERE, peak_megabytes, scratch_folder
from support import PROJECT, Daemon, everything

EXAMPLE = PROJECT / "examples" / "arena"
FIGHTERS_IN_A_MUSTER = 60
PHASES = {
    "requests": "requests: the players' commands",
    "messages": "timers, machines and messages",
    "systems": "systems",
    "settling": "offsets of children",
    "deltas": "finding and encoding deltas",
    "tidying": "the Lua collector and tidying",
}


def drawn_components():
    source = (EXAMPLE / "public" / "scene.js").read_text()
    return re.findall(r'"(.+?)"', re.search(r"DRAWN = \[(.+?)\]", source, re.S)[1])


def inputs(heading):
    """A step and a blow, as when a key and the space bar are held down."""
    step = {"dx": round(100 * math.cos(heading)), "dy": round(100 * math.sin(heading))}
    calls = (["move", step, {"seq": 1}], ["attack"])
    return b"".join(audience.framed(msgpack.packb([2, "call", call])) for call in calls)


class Arena(audience.Worldd):
    def spend(self, seconds):
        """Adds what each phase and system took, in ms a tick."""
        ticks, before = self.ticks(), self._spent_us()
        found = super().spend(seconds)
        ticks, after = self.ticks() - ticks, self._spent_us()
        return found | {
            "spent": {key: (after[key] - before[key]) / ticks / 1000 for key in after}
        }

    def _spent_us(self):
        systems = self.admin.systems()
        return self.admin.stats()["tick"]["spent_us"] | {
            f"system {each['name']}": each["mean_us"] * each["runs"] for each in systems
        }


@contextlib.contextmanager
def started(fighters):
    files = {path.name: path.read_text() for path in EXAMPLE.glob("*.lua")}
    files["example.lua"] = files["world.lua"]
    files["world.lua"] = (HERE / "games" / "arena.lua").read_text()
    musters = math.ceil(fighters / FIGHTERS_IN_A_MUSTER)
    files["options.json"] = json.dumps({"musters": musters})
    with scratch_folder() as folder:
        daemon = Daemon(folder / "worldd", "--paused", "--seed", 1, game=files)
        with contextlib.closing(daemon):
            yield Arena(daemon.start())


def check(arena, fighters, copy, seen):
    assert arena.admin.stats()["script_errors"] == 0, arena.daemon.log
    assert arena.admin.count({"all": ["Bot"]}) >= fighters
    hurt = {"all": ["Bot"], "where": [["LastBlow.amount", ">", 0]]}
    assert arena.admin.count(hurt) > fighters / 10, "the bots hardly fought"
    assert copy.keys() == seen.keys(), "the SDK's copy has other entities"
    for entity, values in seen.items():
        assert copy[entity].keys() == values.keys()
        for name, value in values.items():
            assert copy[entity][name] == pytest.approx(value, abs=0.0051), name


def measure():
    fighters, players = report.sized((10_000, 200), (600, 10))
    nearby = {"all": ["Position"]}, {"select": drawn_components()}
    standings = {"all": ["Standing"]}, {"select": ["Standing", "@owner"], "rate": 4}
    with started(fighters) as arena, arena.sdk_copy(nearby[0], **nearby[1]) as finish:
        clients = arena.join([[nearby, standings]] * (players - 1))
        for number, client in enumerate(clients):
            client.every_tick = inputs(2 * math.pi * number / len(clients))
        found = audience.watch(arena, clients, warm_up_seconds=2, seconds=6)
        found["peak"] = peak_megabytes(arena.process)
        seen = everything(arena.daemon.join("sdk"), nearby[0], **nearby[1])
        check(arena, fighters, finish(), seen)
    in_ticks = sum(found["spent"][phase] for phase in PHASES)
    return found | {"holds": audience.holds(found), "rest": found["cpu"] - in_ticks}


def run(runs):
    found = report.medians(runs, ours=measure)["ours"]
    report.holds("The arena holds 20 Hz", found["holds"])
    report.row("… server CPU, ms a tick", found["cpu"])
    for phase, words in PHASES.items():
        report.row(f"… in {words}", found["spent"][phase])
    report.row("… outside the tick: sockets and saving", found["rest"])
    for key, spent in found["spent"].items():
        if key not in PHASES:
            report.row(f"… in the {key}", spent)
    report.row("… bytes a player a tick", found["bytes"])
    report.row("… peak memory, MB", found["peak"])
    audience.report_delays(found)
