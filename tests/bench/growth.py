"""The cost of each thing among ten times as many, which should be about the same."""

import itertools

import crowd
import durable_set
import report
from servers import Cost, worldd

# Work that grew with the square would show 10. This leaves room for the caches.
MOST_RATIO = 2
MOVES = 32
WRITES = 200
WRITE = "write", "… a durable write to one, µs"


def compare(runs, measure, many, *rows):
    """`measure(count)` gives a cost for each of the keys in `rows`."""
    many = report.sized(many, many // 50)
    few = many // 10
    found = report.medians(runs, many=lambda: measure(many), few=lambda: measure(few))
    for key, work in rows:
        ours, theirs = found["many"][key], found["few"][key]
        report.row(work.format(many), ours, f"among {few:,}", theirs, MOST_RATIO)


def live_through(daemon, cost, things, entity_count):
    """Moves, saves and reopens a crowd. Returns a client of the reopened world."""
    client = daemon.connect()
    with cost.of("tick", each=things * MOVES):
        client.step(MOVES)
    with cost.of("snapshot", each=things):
        client.snapshot()
    cost.note_memory(each=things)
    daemon.stop()
    with cost.of("start", each=things):
        client = daemon.start().connect()
    assert crowd.sums(client) == crowd.expected_sums(entity_count, MOVES)
    return client


def destroy_all(client, cost, things, entity_count):
    with cost.of("destroy", each=things):
        assert client.destroy({}) == entity_count


LIFE = (
    ("tick", "… a tick that moves it, µs"),
    ("snapshot", "… snapshot, µs"),
    ("start", "… start, µs"),
    ("destroy", "… destroy, µs"),
    ("bytes", "… peak memory, bytes"),
)


def with_entities(count):
    with worldd("--paused", game="crowd") as daemon:
        cost = Cost(daemon)
        with cost.of("create", each=count):
            crowd.fill(daemon.connect(), count)
        destroy_all(live_through(daemon, cost, count, count), cost, count, count)
    return cost.figures


def entities(runs):
    first = "create", "An entity among {:,}: create, µs"
    compare(runs, with_entities, 1_000_000, first, *LIFE)


def with_transfer(count):
    with worldd("--paused", game="crowd") as daemon:
        client, cost = daemon.connect(), Cost(daemon)
        crowd.fill(client, count)
        file = daemon.folder / "world.jsonl"
        with cost.of("export", each=count, with_children=True):
            daemon.ctl("export", file)
        with cost.of("import", each=count, with_children=True):
            daemon.ctl("import", file, "--world", "copy")
        copy = daemon.connect()
        copy.join("copy")
        assert copy.hash() == client.hash() and copy.count({}) == count
    return cost.figures


def transfer(runs):
    first = "export", "An entity among {:,}: export as JSON, µs"
    compare(runs, with_transfer, 500_000, first, ("import", "… import, µs"))


def with_archetypes(count):
    each, names = 4, [f"Part{i}" for i in range(count.bit_length())]
    with worldd("--paused", game="crowd") as daemon:
        client, cost = daemon.connect(), Cost(daemon)
        client.pipeline(*(("register", name, "u32") for name in names))
        sets = (
            itertools.compress(names, map(int, f"{number:b}"[::-1]))
            for number in range(count)
        )
        creates = [("create", [*crowd.COMPONENTS, *s], {"count": each}) for s in sets]
        with cost.of("create", each=count):
            client.pipeline(*creates)
        assert client.stats()["archetypes"] == count
        crowd.scatter(client)
        client = live_through(daemon, cost, count, count * each)
        with cost.of("write", each=WRITES):
            for x in range(WRITES):
                assert client.set(1, {"Velocity": {"x": x}}) == 1
        destroy_all(client, cost, count, count * each)
    return cost.figures


def archetypes(runs):
    first = "create", "An archetype among {:,}: create, µs"
    compare(runs, with_archetypes, 10_000, first, WRITE, *LIFE)


def with_worlds(count):
    names = [f"w{number}" for number in range(count)]
    with worldd("--paused", game="crowd") as daemon:
        client, cost = daemon.connect(), Cost(daemon)
        with cost.of("create", each=count):
            for name in names:
                client.create_world(name, game="game")
        daemon.stop()
        with cost.of("start", each=count):
            client = daemon.start().connect()
        assert {world["name"] for world in client.worlds()} == {"main", *names}
        cost.note_memory(each=count)
        with cost.of("write", each=WRITES):
            made = [client.create(["Velocity"]) for _ in range(WRITES)]
        assert client.count({}) == len(set(made)) == WRITES
        daemon.kill()
    return cost.figures


def worlds(runs):
    compare(
        runs,
        with_worlds,
        1000,
        ("create", "A world among {:,}: create, µs"),
        ("start", "… start, µs"),
        WRITE,
        ("bytes", "… peak memory, bytes"),
    )


def with_requests(count):
    connections = 20
    with worldd() as daemon:
        client, cost = daemon.connect(), Cost(daemon)
        client.register("Position", {"x": "f32", "y": "f32"})
        first, *_ = client.create(["Position"], count=connections)
        plan = [daemon.address[1], connections, first, 1, count // connections, 1]
        with cost.of("request", each=count):
            durable_set.send("worldd", *plan)
        cost.note_memory(each=count)
        assert client.get(first)["Position"]["x"] == count // connections - 0.5
    return cost.figures


def with_deferred(count):
    with worldd("--paused", "--limit", "system_cpu_ms=10000", game="queues") as daemon:
        client, cost = daemon.connect(), Cost(daemon)
        client.create(["Seed"], count=count)
        with cost.of("queue", each=count):
            client.step()
        client.enable_system("sprout", False)
        with cost.of("deliver", each=count):
            client.step(32)
        cost.note_memory(each=count)
        assert client.count({"all": ["Sprout"]}) == count
        assert client.count({"where": [["Seed.woken", "=", 1]]}) == count
    return cost.figures


def queues(runs):
    memory = "bytes", "… peak memory, bytes"
    first = "request", "A request among {:,} sent at once, µs"
    compare(runs, with_requests, 300_000, first, memory)
    first = "queue", "A create and a timer in a loop among {:,}, µs"
    compare(runs, with_deferred, 200_000, first, ("deliver", "… delivery, µs"), memory)


WORKLOADS = {
    "more_entities": entities,
    "more_exported": transfer,
    "more_archetypes": archetypes,
    "more_worlds": worlds,
    "more_queued": queues,
}
