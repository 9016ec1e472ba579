"""The C SDK against the real daemon. tests/unit/client has a scripted one."""

import base64

import pytest

from support import everything, fails, wait_until
from support.realm import REALM, emit
from support.web import make_certificate

FORMATS = pytest.mark.parametrize("plain", [True, False], ids=["plain", "packed"])


@pytest.fixture
def realm(start):
    return start("--paused", game=REALM)


@pytest.fixture
def secret(tmp_path):
    (tmp_path / "secret").write_text("a secret that is long enough to be safe")
    return tmp_path / "secret"


def test_calls_give_results_and_typed_errors(daemon, world, c_client):
    sdk = c_client(daemon.server)
    assert sdk.joined["role"] == "admin"
    entity = sdk.call("create", {"Name": "Zoë", "Notes": [2**64 - 1, -(2**63)]})
    assert world.get(entity) == sdk.call("get", entity)
    assert world.get(entity)["Notes"] == [2**64 - 1, -(2**63)]
    with fails("no_such_component", "Helth"):
        sdk.call("get", entity, ["Helth"])
    with fails("unknown_method"):
        sdk.call("dance")


def test_events_inputs_and_their_failures_reach_a_player(realm, c_client):
    sdk = c_client(realm.server, identity="alice")
    copy = sdk.subscribe({})
    emit(realm.connect(), "gong", {"loud": True})
    assert sdk.take("event")[:2] == ("gong", {"loud": True})
    sdk.run("notify", "call", ["refuse", None, {"seq": 7}])
    assert sdk.take("notify_failed") == ("call", "rejected")
    sdk.poll_until(lambda: sdk.read(copy) == {} and sdk.status["seq"] == 7)


@FORMATS
def test_a_copy_holds_every_type(daemon, client, c_client, plain):
    client.define_type("Vec", {"y": "f64", "x": "f32"})
    fields = {"b": "bool", "i": "i64", "u": "u64", "s": "string", "y": "bytes"}
    fields.update(e="entity", a="any", v="Vec", four="i8[4]", many="Vec[]")
    client.register("All", fields)
    client.register("Tag", {})
    full = {"b": True, "i": -(2**63), "u": 2**64 - 1, "s": "a\0é", "y": b"\0\xff"}
    full.update(
        e=5, a={"k": [None, 1.5]}, four=[-128, 0, 1, 127], many=[{"x": 0.1}, {}]
    )
    parent = client.create(["All", "Tag"], owner="alice")
    client.create({"All": full}, parent=parent, name="child")

    sdk = c_client(daemon.server)
    copy = sdk.subscribe({}, plain)
    expected = everything(client)
    for values in expected.values():
        values["All"]["y"] = {"$bytes": base64.b64encode(values["All"]["y"]).decode()}
    sdk.poll_until(lambda: sdk.read(copy))
    assert sdk.read(copy) == expected
    assert sdk.status["epoch"] == client.ping()["epoch"]


@FORMATS
def test_callbacks_tell_each_change(daemon, world, c_client, plain):
    a, b = world.create({"Elf": True, "Shield": 1}, count=2)
    sdk = c_client(daemon.server)
    copy = sdk.subscribe({"all": ["Elf"]}, plain, select=["Shield"])
    sdk.poll_until(lambda: sdk.read(copy))
    sdk.changes.clear()
    sdk.call("set", a, {"Shield": 2, "Name": "not selected"})
    sdk.call("remove", a, ["Shield"])
    sdk.call("remove", a, ["Elf"])
    sdk.call("destroy", b)
    assert sdk.changes == [
        ("change", a, "Shield", 2),
        ("lose", a, "Shield", None),
        ("leave", a, {}, False),
        ("leave", b, {"Shield": 1}, True),
    ]


def test_a_refused_subscription_says_why(daemon, c_client):
    sdk = c_client(daemon.server)
    copy = sdk.subscribe({"all": ["Missing"]})
    assert sdk.take("refused") == (copy, "no_such_component")


def test_a_keyed_write_whose_reply_is_lost_acts_once(daemon, world, relay_to, c_client):
    relay = relay_to(daemon)
    sdk = c_client(relay.server)
    relay.drop_replies = True
    sdk.run("send", "batch", [[["create", [["Elf"]]]], {"key": "once"}])
    sdk.run("send", "create", [["Dwarf"]])
    wait_until(lambda: world.count({}) == 2)
    relay.cut()
    assert sdk.take("reply") == ("connection_lost", None)
    assert sdk.take("reply") == ("ok", list(everything(world, {"all": ["Elf"]})))
    assert world.count({}) == 2


def test_a_restart_drops_the_copy_and_fills_it_again(daemon, world, relay_to, c_client):
    entity = world.create(["Elf"])
    sdk = c_client(relay_to(daemon).server)
    copy = sdk.subscribe({})
    sdk.poll_until(lambda: sdk.read(copy))
    epoch = daemon.restart(crash=True).ping()["epoch"]
    sdk.poll_until(lambda: sdk.read(copy) and sdk.status["epoch"] == epoch)
    assert [change[:2] for change in sdk.changes] == [
        (kind, entity) for kind in ("enter", "leave", "enter")
    ]


def test_a_kick_is_final(realm, c_client):
    sdk = c_client(realm.server, identity="alice")
    realm.connect().kick("alice", "no shouting")
    code, message = sdk.take("closed")
    assert code == "kicked" and "no shouting" in message


def test_a_guest_comes_back_as_itself(start, secret, relay_to, c_client):
    daemon = start("--paused", "--auth-secret-file", secret, "--guests", game=REALM)
    relay = relay_to(daemon)
    sdk = c_client(relay.server)
    relay.cut()
    sdk.take("ready")
    assert sdk.call("call", "whoami")["caller"] == sdk.joined["identity"]
    assert c_client(relay.server).joined["identity"] != sdk.joined["identity"]


def test_a_bad_token_is_refused(start, secret, c_client):
    daemon = start("--paused", "--auth-secret-file", secret)
    with fails("unauthenticated"):
        c_client(daemon.server, token="not.a.token")


def test_tls_carries_large_messages_and_reconnects(start, tmp_path, relay_to, c_client):
    flags, _ = make_certificate(tmp_path)
    relay = relay_to(start("--paused", *flags))
    by_name = relay.server.replace("127.0.0.1", "localhost")
    sdk = c_client(by_name, ca_file=str(flags[1]))
    sdk.call("register", "Text", "string")
    text = "".join(f"{n:07}" for n in range(140000))
    entity = sdk.call("create", {"Text": text})
    relay.cut()
    assert sdk.call("get", entity) == {"Text": text}


def test_tls_checks_the_authority_and_the_name(start, tmp_path, c_client):
    flags, _ = make_certificate(tmp_path / "ours")
    others, _ = make_certificate(tmp_path / "others")
    daemon = start("--paused", *flags)
    assert c_client(daemon.server, ca_file=str(flags[1])).call("ping")["paused"]
    for trust in [{"tls": True}, {"ca_file": str(others[1])}]:
        with fails("unreachable", "certificate"):
            c_client(daemon.server, **trust)
    # This is the same address, by a name that the certificate lacks.
    with fails("unreachable", "certificate", "mismatch"):
        c_client(f"127.1:{daemon.address[1]}", ca_file=str(flags[1]))
    with fails("bad_request", "nowhere.pem"):
        c_client(daemon.server, ca_file=str(tmp_path / "nowhere.pem"))
