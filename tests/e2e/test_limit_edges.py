"""Each limit on requests and worlds lets its value through, and refuses one more."""

import importlib
import re

import pytest

from support import PROJECT, fails, pack_request, register_basics
from support.edges import limit
from support.realm import REALM
from test_wire_limits import chain, nested

# These need a clock that stands still, or a store of their own, to find the edge.
ELSEWHERE = {
    "open_stores": "unit/persistence/store_test.c",
    "backup_idle_seconds": "unit/persistence/backup_test.c",
    "lease_seconds": "e2e/test_limit_edges_host.py",
    "player_work_percent": "sim/fairness_test.c",
    "database_connections": "e2e/test_cluster.py",
    **dict.fromkeys(
        """request_work_percent player_requests_per_second player_request_burst
        player_rows_per_second unanswered_requests unanswered_bytes commit_lag_seconds
        output_soft_bytes output_hard_bytes player_output_soft_bytes
        player_output_hard_bytes log_lines_per_second catch_up_ticks""".split(),
        "unit/engine/edges_test.c",
    ),
}


def test_every_limit_is_tried_at_its_edge(default_limits):
    tried = set(ELSEWHERE)
    for name, file in ELSEWHERE.items():
        assert re.search(rf"\b{name}\b", (PROJECT / "tests" / file).read_text()), name
    for path in (PROJECT / "tests/e2e").glob("test_limit_edges*.py"):
        for test in vars(importlib.import_module(path.stem)).values():
            for mark in getattr(test, "pytestmark", []):
                if mark.args[0].startswith("edge"):
                    tried.update(mark.kwargs["ids"])
    assert tried == set(default_limits)


def packed_text(size_bytes):
    """A string that packs to this size."""
    return "x" * (
        size_bytes - (2 if size_bytes < 258 else 3 + 2 * (size_bytes > 65538))
    )


def fields(count):
    return {f"f{i}": "u8" for i in range(count)}


def data(count):
    return [f"C{i}" for i in range(count)]


# A limit, a lower value if the default is costly, and a request of size `n`.
SIZES = [
    ("value_bytes", None, lambda n, e: ("create", {"Name": "x" * n})),
    ("value_bytes", None, lambda n, e: ("create", {"Notes": packed_text(n)})),
    ("value_bytes", 50, lambda n, e: ("create", {"Longs": [0] * (n // 8 + n % 2)})),
    ("value_depth", None, lambda n, e: ("set", e, {"Notes": nested(n)})),
    ("name_bytes", None, lambda n, e: ("register", "N" * n, "u8")),
    ("name_bytes", None, lambda n, e: ("define_type", "T", {"f" * n: "u8"})),
    ("name_bytes", None, lambda n, e: ("create", {}, {"owner": "o" * n})),
    ("name_bytes", None, lambda n, e: ("create", {}, {"parent": e, "name": "n" * n})),
    ("name_bytes", None, lambda n, e: ("batch", [], {"key": "k" * n})),
    ("name_bytes", None, lambda n, e: ("send", e, "M" * n)),
    ("name_bytes", None, lambda n, e: ("send", e, "M", None, {"timer": "t" * n})),
    ("name_bytes", None, lambda n, e: ("snapshot", "l" * n)),
    ("batch_ops", None, lambda n, e: ("batch", [["create", [{}]]] * n)),
    ("target_entities", None, lambda n, e: ("set", [e] * n, ["Elf"])),
    ("create_entities", 3, lambda n, e: ("create", {}, {"count": n})),
    ("entity_components", None, lambda n, e: ("create", [*data(n), "Elf"])),
    ("entity_components", None, lambda n, e: ("add", e, data(n))),
    ("type_fields", None, lambda n, e: ("define_type", "T", fields(n))),
    ("type_bytes", None, lambda n, e: ("define_type", "T", {"x": f"u8[{n}]"})),
    ("family_depth", None, lambda n, e: ("batch", chain(n))),
    (
        "query_terms",
        None,
        lambda n, e: ("count", {"all": data(n - 1), "none": ["Elf"]}),
    ),
    ("query_terms", None, lambda n, e: ("count", {"where": [["Shield", ">", 0]] * n})),
    ("query_rows", None, lambda n, e: ("query", {}, {"limit": n})),
    ("payload_bytes", None, lambda n, e: ("send", e, "M", packed_text(n))),
    ("step_ticks", 3, lambda n, e: ("step", n)),
]


def register_data(client, count):
    client.pipeline(*[("register", name, "u8") for name in data(count)])


@pytest.mark.parametrize(
    "edge, sized",
    [(size[:2], size[2]) for size in SIZES],
    ids=[size[0] for size in SIZES],
    indirect=["edge"],
)
def test_past_a_size_is_too_large(edge, sized):
    client = register_basics(edge.start().connect())
    client.register("Longs", "u64[]")
    register_data(client, 257)
    entity = client.create({})
    assert client.stats()["limits"][edge.name] == edge.value
    before = client.hash(), client.schema()
    with fails("too_large", edge.name):
        client.request(*sized(edge.value + 1, entity))
    assert (client.hash(), client.schema()) == before
    client.request(*sized(edge.value, entity))


def padded(size_bytes):
    return pack_request(77, "x", packed_text(size_bytes - len(pack_request(77, "x"))))


MESSAGES = {
    "message_bytes": padded,
    "player_message_bytes": padded,
    "message_depth": lambda n: pack_request(77, "x", nested(n - 2)),
    "message_elements": lambda n: pack_request(77, "x", *[0] * (n - 4)),
}


@limit(**dict.fromkeys(MESSAGES))
def test_a_message_past_a_limit_is_answered_and_closes(edge):
    daemon = edge.start()
    client = daemon.join("alice", "player" if "player" in edge.name else "admin")
    client.write_bytes(MESSAGES[edge.name](edge.value))
    assert client.outcome(77).code == "unknown_method"
    client.socket.sendall(MESSAGES[edge.name](edge.value + 1))
    edge.refuses(client.wait_closed(), "too_large")
    edge.refuses(client.outcome(77), "too_large")
    assert daemon.connect().count({}) == 0


@limit(player_value_bytes=None)
def test_a_players_value(edge):
    daemon = edge.start(game=REALM)
    mine = daemon.connect().create(["Name"], owner="alice")
    alice = daemon.join("alice")
    assert alice.set(mine, {"Name": "y" * edge.value}) == 1
    with fails("too_large", edge.name):
        alice.set(mine, {"Name": "y" * (edge.value + 1)})


@limit(reply_bytes=50_000)
def test_a_reply(edge):
    client = register_basics(edge.start().connect())
    piece_bytes = edge.value // 50
    entity = client.create({"Name": "x" * (piece_bytes - 20)})
    assert len(client.batch([["get", [entity]]] * 50)) == 50
    with fails("too_large", edge.name):
        client.batch([["get", [entity]]] * 51)


@limit(tick_rate_hz=None)
def test_a_tick_rate(edge):
    client = edge.start().connect()
    client.create_world("fast", tick_rate=edge.value, paused=True)
    with fails("too_large", edge.name):
        client.create_world("faster", tick_rate=edge.value + 1)


def subscribe(_):
    return "subscribe", {}


# A request that takes one more of each, and how many a new daemon already has.
CAPACITIES = {
    "schema_types": (lambda n: ("define_type", f"T{n}", {"x": "u8"}), 0),
    "schema_components": (lambda n: ("register", f"C{n}", "u8"), 0),
    "subscriptions": (subscribe, 0),
    "player_subscriptions": (subscribe, 0),
    "labelled_points": (lambda n: ("snapshot", f"label-{n}", {"replace": True}), 0),
    "worlds": (lambda n: ("create_world", f"w{n}", {"paused": True}), 1),
}


@limit(
    schema_types=40,
    schema_components=40,
    subscriptions=None,
    player_subscriptions=None,
    labelled_points=3,
    worlds=3,
)
def test_past_a_capacity_is_overloaded(edge):
    client = edge.start().join("alice", "player" if "player" in edge.name else "admin")
    make_request, taken = CAPACITIES[edge.name]
    passed = edge.count_until_refused(client, make_request, edge.value + 1)
    assert taken + passed == edge.value
    if make_request is subscribe:
        client.unsubscribe(1)
        client.subscribe({})
    elif not taken:
        client.request(*make_request(0))


@limit(archetypes=20)
def test_archetypes(edge):
    client = edge.start().connect()
    register_data(client, 15)

    def combination(n):
        return "create", [name for i, name in enumerate(data(15)) if n >> i & 1]

    assert edge.count_until_refused(client, combination, edge.value + 1) == edge.value


@limit(world_entities=160)
def test_entities(edge):
    client = edge.start().connect()
    for _ in range(16):
        client.notify("create", {}, {"count": edge.value // 16})
    assert client.count({}) == edge.value
    with fails("overloaded", edge.name):
        client.create({})


@limit(world_bytes=8 << 20)
def test_a_worlds_memory(edge):
    client = edge.start().connect()
    # A world of 4 GiB that was saved would need as much again.
    client.create_world("scratch", temporary=True, paused=True)
    client.join("scratch")
    client.register("Blob", "bytes")
    piece = bytes(min(edge.value // 100, 1 << 20))
    most = edge.value // len(piece)
    passed = edge.count_until_refused(
        client, lambda _: ("create", {"Blob": piece}), most + 2
    )
    assert 0.97 * most <= passed <= most


@limit(player_connections=None, transfers=None)
def test_connections_that_each_hold_one(edge):
    daemon = edge.start()

    def hold():
        if edge.name == "player_connections":
            return daemon.join("alice")
        client = daemon.connect()
        client.request("import", [{"kind": "world", "format": 1}], {"more": True})
        return client

    held = [hold() for _ in range(edge.value)]
    with fails("overloaded", edge.name):
        hold()
    assert all(client.ping() for client in [*held, daemon.join("bob")])


@limit(player_retry_keys=30)
def test_a_players_retry_keys(edge):
    alice = edge.start(game=REALM, player_request_burst=10**6).join("alice")

    def call(n):
        return "call", "whoami", None, {"key": str(n)}

    assert edge.count_until_refused(alice, call, edge.value + 1) == edge.value


@limit(retry_key_bytes=1 << 20, pending_message_bytes=1 << 20)
def test_memory_that_keys_and_messages_take(edge):
    client = register_basics(edge.start().connect())
    text = "x" * 20_000
    entity = client.create({"Name": text})

    def keep(n):
        if edge.name == "retry_key_bytes":
            return "batch", [["get", [entity]]], {"key": str(n)}
        return "send", entity, "Later", text

    most = edge.value // len(text)
    assert 0.98 * most <= edge.count_until_refused(client, keep, most + 1) <= most


@limit(journal_bytes=1 << 20)
def test_a_journal_forces_a_snapshot(edge):
    client = edge.start().connect()
    client.register("Blob", "bytes")
    entity = client.create(["Blob"])
    piece_bytes = edge.value // 100
    for n in range(103):
        assert n > 98 or len(client.history()) == 1
        client.set(entity, {"Blob": bytes([n]) * piece_bytes})
    assert len(client.history()) == 2


@limit(automatic_points=None)
def test_automatic_points(edge):
    client = edge.start().connect()
    for made in range(2, edge.value + 3):
        client.pipeline(("step",), ("snapshot",))
        assert len(client.history()) == min(made, edge.value)


@limit(history_bytes=1 << 20)
def test_the_size_of_history(edge):
    client = edge.start().connect()
    client.register("Blob", "bytes")
    client.create({"Blob": bytes(edge.value // 1024)}, count=250)
    for made in range(1, 7):
        client.pipeline(("step",), ("snapshot",))
        sizes = [point["bytes"] for point in client.history()]
        assert sum(sizes) <= edge.value
    assert sum(size > edge.value / 5 for size in sizes) == 4
