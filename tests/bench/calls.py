"""What one call from Lua to the world costs, in a system over 10,000 units."""

import collections
import functools
import json
import random
import shutil
import subprocess

import report
from servers import HERE, output_of, scratch_folder, worldd
from support import BUILD

RADIUS = 20
OWNERS = 2500
WARM_UP_TICKS = 5

CALLS = {
    "ref": "`ref` of an entity, and a write",
    "get": "`get` of one component",
    "set": "`set` of one component",
    "count": "`count` with `near`",
    "query": "`query` for the nearest enemy, by `order` and `limit`",
    "each": "A nested `each` with `near`",
    "create": "`create` and `destroy`",
    "add": "`add` and `remove`",
    "send": "`send`",
    "owner": "`count` by `@owner`",
}


class Field:
    """The units, and what each call must come to in one tick."""

    def __init__(self):
        self.count, self.side, self.ticks = report.sized(
            (10_000, 1000, 20), (400, 200, 2)
        )
        draw = random.Random(1).randrange
        # Eighths are exact as f32, and so are their squares.
        self.points = [
            [draw(self.side * 8) / 8, draw(self.side * 8) / 8]
            for _ in range(self.count)
        ]
        self.neighbours = self.nearest = 0
        cells = collections.defaultdict(list)
        for unit, (x, y) in enumerate(self.points, 1):
            cells[x // RADIUS, y // RADIUS].append((unit, x, y))
        for unit, (x, y) in enumerate(self.points, 1):
            near = [
                (squared, other)
                for column in (-1, 0, 1)
                for row in (-1, 0, 1)
                for other, a, b in cells[x // RADIUS + column, y // RADIUS + row]
                if (squared := (a - x) ** 2 + (b - y) ** 2) <= RADIUS**2
            ]
            self.neighbours += len(near)
            enemies = [each for each in near if (each[1] - unit) % 2]
            self.nearest += min(enemies, default=(0, 0))[1]

    def total(self, call, ticks):
        """Of the game's own sum, after so many ticks."""
        owned = collections.Counter(unit % OWNERS for unit in range(1, self.count + 1))
        in_a_tick = {
            "ref": 0,
            "set": 0,
            "count": self.neighbours,
            "each": self.neighbours,
            "query": self.nearest,
            "nearest": self.nearest,
            "owner": sum(count**2 for count in owned.values()),
            "read list": self.count // 200 * sum(range(1, 201)),
            "read array": self.count // 200 * sum(range(1, 201)),
        }
        if call == "send":
            return (ticks - 1) * self.count // 2
        if call.startswith("write"):
            return self.count * sum(range(1, ticks + 1))
        return ticks * in_a_tick.get(call, self.count)


field = functools.cache(Field)


def spent_us(client):
    (system,) = client.systems()
    return system["mean_us"] * system["runs"]


def in_lua(call):
    units, ticks = field(), WARM_UP_TICKS + field().ticks
    chests = units.count if " " in call else 0
    options = {"call": call, "points": units.points, "owners": OWNERS, "chests": chests}
    with worldd("--paused", game="calls", **options) as daemon:
        client = daemon.connect()
        client.step(WARM_UP_TICKS)
        before = spent_us(client)
        client.step(units.ticks)
        spent = spent_us(client) - before
        assert client.stats()["script_errors"] == 0, daemon.log
        assert client.count({"all": ["Position"], "none": ["Burning"]}) == units.count
        assert client.count({"all": ["Burning"]}) == 0
        health = client.get(1)["Health"]["value"]
        assert health >= ticks if call in ("ref", "set") else health == 1
        assert client.count({"where": [["Health.value", "=", health]]}) == units.count
        assert client.call("total") == units.total(call, ticks)
    return spent * 1000 / units.ticks / units.count


def count_in_node():
    units = field()
    with scratch_folder() as folder:
        (folder / "points.json").write_text(json.dumps(units.points))
        words = folder / "points.json", units.side, RADIUS, units.ticks
        spent, total = output_of("node", HERE / "node" / "grid.js", *words).split()
    assert int(total) == units.neighbours
    return float(spent)


def nearest_in_c():
    units = field()
    numbers = [units.side, RADIUS, units.ticks, units.count]
    numbers += [axis for point in units.points for axis in point]
    lines = "".join(f"{number}\n" for number in numbers)
    output = subprocess.check_output([BUILD / "bench_grid"], input=lines, text=True)
    spent, total = map(float, output.split())
    assert total == units.nearest
    return spent


def lua(call):
    return functools.partial(in_lua, call)


def calls(runs):
    found = report.medians(runs, **{call: lua(call) for call in CALLS})
    for call, work in CALLS.items():
        report.row(f"{work}, ns", found[call])


def neighbours(runs):
    node = count_in_node if shutil.which("node") else None
    found = report.medians(runs, ours=lua("count"), node=node)
    work = "Counting the neighbours from Lua, ns"
    report.row(work, found["ours"], "a grid in Node", found["node"], 0.6)


def nearest(runs):
    found = report.medians(runs, ours=lua("nearest"), c=nearest_in_c)
    report.row(
        "`nearest` enemy from Lua, ns", found["ours"], "a grid in C", found["c"], 3
    )


def slots(runs):
    for verb in ("read", "write"):
        found = report.medians(
            runs, list=lua(f"{verb} list"), array=lua(f"{verb} array")
        )
        work = f"One slot of a 200-item `Slot[]`, to {verb}, ns"
        report.row(work, found["list"], "`Slot[200]`", found["array"], 2)


WORKLOADS = {
    "calls": calls,
    "neighbours": neighbours,
    "nearest": nearest,
    "slots": slots,
}
