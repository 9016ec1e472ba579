"""Each limit lets its own value through, and refuses one more by name."""

import pytest

from support import WireError, everything, fails, pack_request, pages, register_basics
from support.realm import REALM, emit


def nested(depth):
    return [nested(depth - 1)] if depth else 0


def chain(links):
    below = [["create", [{}, {"parent": -n}]] for n in range(1, links + 1)]
    return [["create", [{}]], *below]


def fields(count, kind="u8"):
    return {f"f{i}": kind for i in range(count)}


DATA = ["Position", "Velocity", "Health", "Stamina", "Shield", "Name"]

# A limit, a value for it, and a request of a given size, on an entity `e`.
SIZES = [
    ("value_bytes", 50, lambda n, e: ("create", {"Name": "x" * n})),
    ("value_bytes", 50, lambda n, e: ("create", {"Notes": "x" * (n - 2)})),
    ("value_bytes", 50, lambda n, e: ("create", {"Bytes": [0] * n})),
    ("value_depth", 5, lambda n, e: ("set", e, {"Notes": nested(n)})),
    ("name_bytes", 20, lambda n, e: ("register", "N" * n, "u8")),
    ("name_bytes", 20, lambda n, e: ("define_type", "T", {"f" * n: "u8"})),
    ("name_bytes", 20, lambda n, e: ("create", {}, {"owner": "o" * n})),
    ("name_bytes", 20, lambda n, e: ("create", {}, {"parent": e, "name": "n" * n})),
    ("name_bytes", 20, lambda n, e: ("batch", [], {"key": "k" * n})),
    ("name_bytes", 20, lambda n, e: ("send", e, "M" * n)),
    ("name_bytes", 20, lambda n, e: ("send", e, "M", None, {"timer": "t" * n})),
    ("name_bytes", 20, lambda n, e: ("snapshot", "l" * n)),
    ("batch_ops", 3, lambda n, e: ("batch", [["create", [{}]]] * n)),
    ("target_entities", 3, lambda n, e: ("set", [e] * n, ["Elf"])),
    ("create_entities", 3, lambda n, e: ("create", {}, {"count": n})),
    ("entity_components", 3, lambda n, e: ("create", [*DATA[:n], "Elf"])),
    ("entity_components", 3, lambda n, e: ("add", e, DATA[:n])),
    ("type_fields", 3, lambda n, e: ("define_type", "T", fields(n))),
    ("type_bytes", 64, lambda n, e: ("define_type", "T", {"x": f"u8[{n}]"})),
    ("family_depth", 3, lambda n, e: ("batch", chain(n))),
    ("query_terms", 3, lambda n, e: ("count", {"all": DATA[1:n], "none": ["Elf"]})),
    ("query_terms", 3, lambda n, e: ("count", {"where": [["Shield", ">", 0]] * n})),
    ("query_rows", 3, lambda n, e: ("query", {}, {"limit": n})),
    ("payload_bytes", 50, lambda n, e: ("send", e, "M", "x" * (n - 2))),
    ("step_ticks", 3, lambda n, e: ("step", n)),
]


@pytest.fixture
def limited(start):
    """limited(batch_ops=3) gives a client of such a daemon, with the basics."""
    return lambda **limits: register_basics(start("--paused", limits=limits).connect())


def repeat_until_refused(client, make_request, limit, most):
    """Returns how many went through."""
    outcomes = client.pipeline(*map(make_request, range(most)))
    refused = [isinstance(outcome, WireError) for outcome in outcomes]
    assert refused[-1] and not refused[0], outcomes
    assert outcomes[-1].code == "overloaded" and limit in outcomes[-1].message
    return refused.index(True)


@pytest.mark.parametrize("limit, value, sized", SIZES, ids=[size[0] for size in SIZES])
def test_past_a_size_is_too_large(limited, limit, value, sized):
    client = limited(**{limit: value})
    client.register("Bytes", "u8[]")
    entity = client.create({})
    assert client.stats()["limits"][limit] == value
    before = client.hash(), client.schema()
    with fails("too_large", limit):
        client.request(*sized(value + 1, entity))
    assert (client.hash(), client.schema()) == before
    client.request(*sized(value, entity))


def padded_count(size_bytes):
    def request(padding):
        return pack_request(77, "count", {"where": [["@owner", "=", "x" * padding]]})

    return request(size_bytes - len(request(300)) + 300)


@pytest.mark.parametrize(
    "limit, value, role, sized",
    [
        ("message_bytes", 500, "admin", padded_count),
        ("player_message_bytes", 500, "player", padded_count),
        ("message_depth", 9, "admin", lambda n: pack_request(77, "x", nested(n - 2))),
        (
            "message_elements",
            50,
            "admin",
            lambda n: pack_request(77, "x", *[0] * (n - 4)),
        ),
    ],
    ids=["bytes", "a player's bytes", "depth", "elements"],
)
def test_a_message_past_a_limit_is_answered_and_closes(
    start, limit, value, role, sized
):
    daemon = start("--paused", limits={limit: value})
    client = daemon.join("alice", role)
    client.write_bytes(sized(value))
    outcome = client.outcome(77)
    assert outcome == 0 or outcome.code == "unknown_method"
    client.write_bytes(sized(value + 1))
    closing = client.wait_closed()
    assert closing["code"] == "too_large" and limit in closing["message"]
    with fails("too_large", limit):
        client.finish(77)
    assert daemon.connect().count({}) == 0


def test_the_largest_value_and_the_deepest_go_through_every_path(daemon, world, watch):
    limits = world.stats()["limits"]
    values = {
        "Name": "x" * limits["value_bytes"],
        "Notes": nested(limits["value_depth"]),
    }
    (entity,) = world.batch([["create", [values]]])
    assert watch(daemon.connect(), {}).rows == {entity: values}
    assert everything(daemon.restart(crash=True)) == {entity: values}


def test_a_graft_counts_the_depth_of_what_it_brings(limited):
    client = limited(family_depth=3)
    (*_, low), (high, *_) = client.batch(chain(2)), client.batch(chain(1))
    with fails("too_large", "family_depth"):
        client.attach(high, low)


def test_a_page_ends_early_rather_than_outgrow_a_reply(limited):
    client = limited(reply_bytes=5000)
    entities = client.create({"Name": "x" * 1000}, count=20)
    for order in [None, "Name"]:
        found = list(pages(client, {}, order=order))
        assert max(map(len, found)) <= 5
        assert sorted(e for rows in found for e, _ in rows) == sorted(entities)
    with fails("too_large", "reply_bytes"):
        client.batch([["add", [{}, ["Elf"]]], *[["get", [e]] for e in entities]])
    assert client.count({"all": ["Elf"]}) == 0


def test_a_full_world_takes_entities_again_once_some_die(limited):
    client = limited(world_entities=5)
    first, *_ = client.create({}, count=4)
    with fails("overloaded", "world_entities"):
        client.create({}, count=2)
    client.destroy(first)
    client.create({}, count=2)
    assert client.count({}) == 5


@pytest.mark.parametrize(
    "request_",
    [
        ("create", {"Name": "x" * 100000}),
        ("create", ["Position", "Velocity"], {"count": 5000}),
    ],
    ids=["strings", "rows"],
)
def test_a_world_takes_only_so_much_memory(limited, request_):
    client = limited(world_bytes=4 * 2**20)
    passed = repeat_until_refused(client, lambda _: request_, "world_bytes", 60)
    assert passed < 53
    assert client.destroy({}) > 0
    assert client.request(*request_)


@pytest.mark.parametrize(
    "limit, make_request",
    [
        ("schema_types", lambda n: ("define_type", f"T{n}", {"x": "u8"})),
        ("schema_components", lambda n: ("register", f"C{n}", "u8")),
    ],
    ids=["types", "components"],
)
def test_a_schema_holds_only_so_much(start, limit, make_request):
    client = start("--paused", limits={limit: 40}).connect()
    assert 10 < repeat_until_refused(client, make_request, limit, 41) <= 40
    client.request(*make_request(0))


def test_archetypes_are_capped_and_empty_ones_reclaimed(limited):
    client = limited(archetypes=10)

    def combination(n):
        return "create", [name for i, name in enumerate(DATA) if (n + 1) >> i & 1]

    assert 5 <= repeat_until_refused(client, combination, "archetypes", 20) <= 10
    for n in range(20, 60):
        client.destroy({})
        client.request(*combination(n))


@pytest.mark.parametrize(
    "limit, value", [("pending_messages", 3), ("pending_message_bytes", 3900)]
)
def test_pending_messages_are_capped_until_delivered(limited, limit, value):
    client = limited(**{limit: value})
    send = ("send", client.create({}), "Later", "x" * 1000)
    assert repeat_until_refused(client, lambda _: send, limit, 5) == 3
    client.step()
    client.request(*send)


def test_deliveries_past_a_ticks_limit_wait_for_the_next(start):
    game = REALM + 'wd.on_message("Bud", function(world) world:create({}) end)'
    client = start("--paused", game=game, limits={"tick_deliveries": 2}).connect()
    client.batch([["create", [{}]], *[["send", [-1, "Bud"]]] * 5])
    assert client.pipeline(*[("step",), ("count", {})] * 4)[1::2] == [3, 5, 6, 6]


def test_events_are_capped_in_number_and_size(start):
    limits = {"tick_events": 2, "payload_bytes": 50}
    client = start("--paused", game=REALM, limits=limits).connect()
    op = ["call", ["emit", {"a": "News"}]]
    with pytest.raises(WireError, match="tick_events"):
        client.batch([op] * 3)
    with pytest.raises(WireError, match="payload_bytes"):
        emit(client, "News", "x" * 51)
    for _ in range(2):
        client.batch([op] * 2)
    assert len(client.events()) == 4


@pytest.mark.parametrize(
    "limit, value, role",
    [("player_retry_keys", 3, "player"), ("retry_key_bytes", 2000, "service")],
)
def test_retry_keys_are_refused_rather_than_evicted(start, limit, value, role):
    caller = start("--paused", game=REALM, limits={limit: value}).join("alice", role)

    def call(n):
        return "call", "whoami", None, {"key": f"{n:0200}", "seq": n + 1}

    assert 3 <= repeat_until_refused(caller, call, limit, 11) < 10
    assert caller.call("whoami", key=f"{0:0200}", seq=99)["seq"] == 1
    assert caller.call("whoami")


@pytest.mark.parametrize(
    "limit, role", [("subscriptions", "viewer"), ("player_subscriptions", "player")]
)
def test_a_connection_holds_only_so_many_subscriptions(start, limit, role):
    client = start("--paused", limits={limit: 2}).join("alice", role)
    first, _ = client.subscribe({}), client.subscribe({})
    with fails("overloaded", limit):
        client.subscribe({})
    client.unsubscribe(first)
    client.subscribe({})


def test_a_player_has_only_so_many_connections(start):
    daemon = start("--paused", limits={"player_connections": 2})
    held = [daemon.join("alice") for _ in range(2)]
    with fails("overloaded", "player_connections"):
        daemon.join("alice")
    assert all(connection.ping() for connection in [*held, daemon.join("bob")])


def test_a_players_values_and_identity_are_small(start):
    limits = {"player_value_bytes": 10, "name_bytes": 20}
    daemon = start("--paused", game=REALM, limits=limits)
    mine = daemon.connect().create({"Name": "x" * 11}, owner="alice")
    alice = daemon.join("alice")
    assert alice.set(mine, {"Name": "y" * 10}) == 1
    with fails("too_large", "player_value_bytes"):
        alice.set(mine, {"Name": "y" * 11})
    with fails("too_large", "player_value_bytes"):
        alice.call("hit", {"others": [mine] * 2})
    with fails("too_large", "name_bytes"):
        daemon.join("a" * 21)


@pytest.mark.parametrize("limit", ["unanswered_requests", "unanswered_bytes"])
def test_a_long_pipeline_is_slowed_down_and_not_refused(limited, limit):
    client = limited(**{limit: 40})
    entities = client.pipeline(*[("create", {"Name": "x" * 20})] * 100)
    assert len(set(entities)) == client.count({}) == 100


def test_labelled_snapshots_are_capped(limited):
    client = limited(labelled_points=2)

    def snapshot(n):
        return "snapshot", f"label-{n}"

    assert repeat_until_refused(client, snapshot, "labelled_points", 3) == 2
    assert client.snapshot()


def test_a_flood_of_log_lines_is_thinned(start):
    flood = (
        'wd.command("flood", { run = function() for i = 1, 999 do print(i) end end })'
    )
    daemon = start("--paused", game=REALM + flood, limits={"log_lines_per_second": 5})
    client = daemon.connect()
    client.call("flood")
    assert 1 <= len(client.logs(limit=999)) < 50
    assert daemon.log.count("\n") < 50
