"""What happens at a limit. Where each one lies is in test_limit_edges*.py."""

import pytest

from support import WireError, everything, fails, pages, register_basics
from support.realm import REALM, emit


def nested(depth):
    return [nested(depth - 1)] if depth else 0


def chain(links):
    below = [["create", [{}, {"parent": -n}]] for n in range(1, links + 1)]
    return [["create", [{}]], *below]


DATA = ["Position", "Velocity", "Health", "Stamina", "Shield", "Name"]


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
