"""Envelopes, notifications, and input that is malformed or cut."""

import random
import socket

import msgpack
import pytest
from pynvim.msgpack_rpc import tcp_session

from support import Closed, WireError, everything, fails, pack_request, wait_until


def test_a_stock_client_creates_and_queries_entities(daemon):
    session = tcp_session(*daemon.address)
    try:
        session.request("register", "Health", {"value": "i32"})
        entity = session.request("create", {"Health": {"value": 7}})
        page = session.request("query", {"all": ["Health"]})
    finally:
        session.close()
    assert page["rows"] == [[entity, {"Health": {"value": 7}}]]


@pytest.mark.parametrize("request_id", [0, 127, 128, 2**16, 2**32 - 1, 2**64 - 1])
def test_a_reply_carries_the_id_of_its_request(client, request_id):
    client.write_bytes(pack_request(request_id, "count", {}))
    assert client.finish(request_id) == 0


def test_an_id_may_repeat(client):
    client.write_bytes(pack_request(900, "create", {}) * 2)
    assert client.count({}) == 2
    assert client.reply_order[:2] == [900, 900]


def test_a_method_name_may_be_bin(client):
    assert client.request(b"count", {}) == 0


def test_the_longest_encodings_of_an_envelope_are_understood(client):
    client.write_bytes(
        bytes.fromhex("dd00000004 d30000000000000000 d20000002a db00000005")
        + b"count"
        + bytes.fromhex("dd00000001 df00000000")
    )
    assert client.finish(42) == 0


@pytest.mark.parametrize("method", ["", "PING", "ping ", "ping\0", b"\xff", "x" * 9999])
def test_an_unknown_method_is_refused(client, method):
    with fails("unknown_method"):
        client.request(method)
    assert client.count({}) == 0


def test_a_misspelt_method_is_named_with_the_nearest(client):
    with fails("unknown_method", "craete", "create"):
        client.request("craete", {})


@pytest.mark.parametrize(
    "request_",
    [("ping", 1), ("create",), ("create", {}, {}, {}), ("set", 1), ("step", 1, 1)],
)
def test_the_wrong_number_of_arguments_is_refused(client, request_):
    with fails("bad_request", request_[0]):
        client.request(*request_)


def test_an_optional_argument_may_be_nil(world):
    entity = world.create({"Shield": 1}, None)
    assert world.get(entity, None) == {"Shield": 1}
    assert len(world.query({}, None)["rows"]) == 1
    assert world.batch([["count", [{}]]], None) == [1]
    assert world.send(entity, "Hello", None, None) is None
    assert world.attach(world.create({}), entity, None) is None
    assert world.step(None) < world.step(None) <= world.snapshot(None)


@pytest.mark.parametrize(
    "request_",
    [
        ("define_type", "T", {}),
        ("register", "T", {}),
        ("create", {}),
        ("query", {}),
        ("batch", []),
        ("visit", "describe", []),
        ("send", 1, "Hello", None),
        ("join", "main"),
    ],
    ids=lambda request_: request_[0],
)
def test_an_unknown_option_is_refused_by_name(client, request_):
    with fails("bad_request", "colour"):
        client.request(*request_, {"colour": 1})
    with fails("bad_request"):
        client.request(*request_, ["colour"])


@pytest.mark.parametrize(
    "message",
    [
        [0, 77],
        [0, 77, "create"],
        [0, 77, "create", [{}], None],
        [0, 77, 5, []],
        [0, 77, None, []],
        [0, 77, "create", None],
        [0, 77, "create", {"values": {}}],
    ],
    ids=str,
)
def test_a_malformed_request_with_an_id_gets_an_error_reply(daemon, client, message):
    client.write_bytes(msgpack.packb(message))
    with fails("bad_request"):
        client.finish(77)
    assert daemon.connect().count({}) == 0


@pytest.mark.parametrize(
    "message",
    [None, 5, "ping", {}, [], [0], [3, 1, "ping", []], [0, -1, "ping", []]]
    + [[0, "1", "ping", []], ["0", 1, "ping", []]],
    ids=str,
)
def test_a_value_that_is_no_message_closes_the_connection(daemon, client, message):
    bystander = daemon.connect()
    client.write_bytes(msgpack.packb(message))
    assert client.wait_closed()["code"] == "bad_request"
    assert bystander.count({}) == 0


def test_broken_framing_gets_a_reply_and_then_closes(daemon, client):
    client.write_bytes(pack_request(77, "create", None)[:-1] + b"\xc1")
    assert client.wait_closed()["code"] == "bad_request"
    with fails("bad_request"):
        client.finish(77)
    assert daemon.connect().count({}) == 0


def test_requests_before_broken_framing_are_answered_first(daemon, client):
    create = pack_request(77, "create", {})
    client.write_bytes(create + b"\xc1" + pack_request(78, "create", {}))
    assert client.wait_closed()["code"] == "bad_request"
    assert client.reply_order == [77]
    assert everything(daemon.connect()) == {client.finish(77): {}}


@pytest.mark.parametrize("head", ["dd", "df", "db", "c6", "c9"])
def test_a_header_that_promises_gigabytes_is_refused_at_once(daemon, client, head):
    start = pack_request(77, "create", None)[:-1]
    client.write_bytes(start + bytes.fromhex(head + "ffffffff"))
    assert client.wait_closed()["code"] == "too_large"
    with fails("too_large", "message_"):
        client.finish(77)
    assert daemon.connect().count({}) == 0


def test_a_request_cut_at_any_byte_changes_nothing(daemon, world):
    whole = pack_request(1, "create", {"Name": "cut", "Position": {"x": 1.5}})
    for length in range(len(whole)):
        cut = daemon.connect()
        cut.write_bytes(whole[:length])
        cut.socket.shutdown(socket.SHUT_WR)
        cut.wait_closed()
        cut.close()
    kept = world.create({})
    assert everything(world) == {kept: {}}


def test_a_request_sent_a_byte_at_a_time_succeeds(daemon, world):
    slow = daemon.connect()
    for byte in pack_request(77, "create", {"Name": "slow", "Position": {"x": 1.5}}):
        assert world.count({}) == 0
        slow.write_bytes(bytes([byte]))
    assert world.get(slow.finish(77))["Name"] == "slow"


def test_a_client_that_has_finished_sending_still_gets_its_replies(client):
    create, count = client.begin("create", {}), client.begin("count", {})
    client.socket.shutdown(socket.SHUT_WR)
    assert client.finish(create) > 0
    assert client.finish(count) == 1
    with pytest.raises(Closed):
        client.finish(999)


def test_a_write_may_be_a_notification(world):
    entity = world.create({})
    replies = len(world.reply_order)
    world.notify("set", entity, {"Shield": 3})
    assert world.get(entity) == {"Shield": 3}
    assert len(world.reply_order) == replies + 1
    assert world.notifications == []


def test_a_step_may_be_a_notification(client):
    client.notify("step", 30)
    assert client.ping()["time"] == pytest.approx(1)
    assert client.notifications == []


def test_a_notification_takes_effect_after_its_sender_has_left(daemon, world):
    sender = daemon.connect()
    sender.notify("create", {"Goblin": True})
    sender.close()
    wait_until(lambda: world.count({"all": ["Goblin"]}) == 1)


@pytest.mark.parametrize(
    "args, code",
    [
        ([{"Helth": {}}], "no_such_component"),
        ([{"Shield": 256}], "bad_value"),
        ([], "bad_request"),
    ],
)
def test_a_failed_notification_comes_back_as_an_error(world, args, code):
    world.notify("create", *args)
    error = world.notification("error")
    assert (error["method"], error["code"]) == ("create", code)
    assert error["message"]
    assert world.count({}) == 0


def test_an_unknown_notification_is_ignored(client):
    client.notify("nvim_set_client_info", "stock", {})
    client.create({})
    assert client.notifications == []


def test_a_stopping_daemon_says_so(daemon, client):
    client.ping()
    daemon.stop()
    closing = client.wait_closed()
    assert closing["code"] == "shutdown"
    assert closing["message"]


def test_an_error_that_quotes_hostile_text_is_still_valid_text(world):
    for name in ["é" * 100, "x" + "é" * 100, "%s%n%s", "a\nb", b"\xff\xfe"]:
        with pytest.raises(WireError):
            world.create({name: True})


JUNK = [
    None,
    True,
    -1,
    0,
    1,
    2**53,
    2**64 - 1,
    -(2**63),
    0.5,
    float("nan"),
    "",
    "x",
]
JUNK += ["Health", "@parent", b"\xff", [], [None], [[]], {}, {"x": {}}, {1: 1}]
JUNK += [{None: None}, msgpack.ExtType(1, b"")]


def mutations(value):
    """Each copy of a value in which one part has been replaced by junk."""
    yield from JUNK
    if isinstance(value, list):
        for i, item in enumerate(value):
            yield from ([*value[:i], new, *value[i + 1 :]] for new in mutations(item))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from ({**value, key: new} for new in mutations(item))


def sample_requests(a, b):
    near = {"component": "Position", "radius": 5, "at": [0, 0]}
    query = {"all": ["Health"], "any": [{"type": "Vec2"}], "none": ["Elf"]}
    query.update(where=[["Health.value", "<", 500]], near=near)
    page = {"select": ["Health"], "order": "Health.value", "limit": 1, "after": None}
    history = {"was": {"b": "a"}, "drop": ["c"]}
    options = {"default": {"b": 1}, "schema_id": 9, "unique": False, "index": ["b"]}
    options.update(route="new", precision=1, read="all", write="owner", save="never")
    return [
        ["define_type", "T", {"b": "u8[2]"}, history],
        ["register", "R", {"b": "f32"}, {**options, **history, "offset": None}],
        ["unregister", "Defeated"],
        ["create", {"Position": {"x": 1}, "Target": a}, {"parent": a, "name": "n"}],
        ["create", ["Goblin"], {"count": 2, "owner": "me", "prefab": None}],
        ["add", [a, b], {"Notes": {"k": 1}, "@parent": {"entity": a, "name": "m"}}],
        ["set", query, {"Name": "n", "@owner": "me", "@machine": None}],
        ["set", b, {"@parent": {"entity": a, "name": "m"}}],
        ["remove", a, ["Velocity"]],
        ["get", a, ["Health"]],
        ["has", a, ["Health"]],
        ["query", query, page],
        ["count", {"near": {"component": "Position", "radius": 5, "of": a}}],
        ["batch", [["create", [{}]], ["get", [-1]]], {"key": "k", "key_seconds": 1}],
        ["expect", a, {"Health": {"value": 100}}],
        ["attach", b, a, "child"],
        ["detach", b],
        ["family", a],
        ["visit", "stats", ["Health"], {"target": [a], "args": {}, "strict": True}],
        ["call", "heal", {"amount": 1}, {"seq": 1, "key": "k"}],
        ["send", a, "Hello", {"k": 1}, {"seconds": 1, "timer": "t"}],
        ["send", a, "Hello", None, {"at": 1}],
        ["cancel", a, "t"],
        ["interact", a, b, {"using": {"AddChild": {"prefab": "P", "name": "n"}}}],
        ["enable_system", "move", True],
        ["reload", {"dry_run": True}],
        ["snapshot", "label"],
        ["join", "main", {"ack": "applied"}],
        ["destroy", [b]],
    ]


def test_junk_in_any_argument_is_answered_and_a_refusal_changes_nothing(daemon, world):
    a, b = world.create(["Position", "Health"], count=2)
    requests = []
    for method, *args in sample_requests(a, b):
        for mutated in mutations(args):
            if isinstance(mutated, list):
                requests += [("hash",), (method, *mutated)]
    outcomes = world.pipeline(*requests, ("hash",))
    for i in range(1, len(requests), 2):
        if isinstance(outcomes[i], WireError):
            assert outcomes[i].message, requests[i]
            assert outcomes[i - 1] == outcomes[i + 1], requests[i]
    before = world.hash()
    assert daemon.restart(crash=True).hash() == before


def test_corrupted_bytes_disturb_no_other_client(daemon, world):
    a, b = world.create(["Position", "Health"], count=2)
    chance = random.Random(1)
    for request_ in sample_requests(a, b) * 8:
        packed = bytearray(pack_request(1, *request_))
        packed[chance.randrange(len(packed))] = chance.randrange(256)
        sender = daemon.connect()
        sender.write_bytes(packed)
        sender.socket.shutdown(socket.SHUT_WR)
        sender.wait_closed()
        sender.close()
    assert world.get(world.create({"Shield": 1})) == {"Shield": 1}
