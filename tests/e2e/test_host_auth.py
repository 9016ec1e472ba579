"""Tokens, guests, and what a connection may do before it joins."""

import base64
import hmac
import json
import re
import subprocess
import time

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from support import BUILD, PROJECT, Closed, StartFailed, WireError
from support import fails, pack_request, wait_until
from support.web import fetch, upgrade

SECRET = "a secret that is long enough to be safe"
MAKE_KEY = {
    "RS256": lambda: rsa.generate_private_key(65537, 2048),
    "ES256": lambda: ec.generate_private_key(ec.SECP256R1()),
}


def token(key=SECRET, algorithm="HS256", **claims):
    """A claim that is None is left out."""
    claims = {"sub": "alice", "exp": time.time() + 3600, **claims}
    return jwt.encode(
        {k: v for k, v in claims.items() if v is not None}, key, algorithm
    )


def segment(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def public_key_flags(folder, key):
    form = serialization.PublicFormat.SubjectPublicKeyInfo
    file = folder / "public.pem"
    file.write_bytes(key.public_key().public_bytes(serialization.Encoding.PEM, form))
    return ["--auth-public-key", file]


@pytest.fixture
def guarded(start, tmp_path):
    file = tmp_path / "secret"
    file.write_text(SECRET + " \r\n")
    return lambda *flags, **settings: start(
        "--paused", "--auth-secret-file", file, *flags, **settings
    )


def test_nothing_works_before_join(guarded):
    client = guarded().connect()
    client.notify("create", {})
    client.notify("unheard_of")
    for request in [("ping",), ("create", {}), ("join", "main"), ("unheard_of",)]:
        with fails("unauthenticated"):
            client.request(*request)
    with fails("unauthenticated"):
        client.join("main", identity="root", role="admin")
    ((_, error),) = client.notifications
    assert (error["method"], error["code"]) == ("create", "unauthenticated")
    client.join("main", token=token(role="viewer"))
    assert client.count({}) == 0


@pytest.mark.parametrize("role", [None, "admin", "viewer", "service"])
def test_a_token_gives_the_identity_and_role(guarded, role):
    client = guarded().connect()
    joined, made = client.pipeline(
        ("join", "main", {"token": token(sub="zoë", role=role, worlds=["x", "main"])}),
        ("create", {}),
    )
    assert (joined["identity"], joined["role"]) == ("zoë", role or "player")
    assert "token" not in joined
    assert made > 0 if role == "admin" else made.code == "forbidden"


def test_a_player_cannot_ask_for_more_than_the_token_gives(guarded):
    client = guarded().connect()
    options = {"token": token(), "role": "admin", "identity": "root"}
    assert isinstance(client.outcome(client.begin("join", "main", options)), WireError)


def test_bad_tokens_are_refused_with_the_reason(guarded):
    client = guarded().connect()
    head, _, signature = token().split(".")
    promoted = token(role="admin").split(".")[1]
    deep = json.loads("[" * 40 + "]" * 40)
    for bad, code, reason in [
        (token(exp=time.time() - 1), "unauthenticated", "expired"),
        (token(exp=None), "unauthenticated", "exp"),
        (token(exp="9999999999"), "unauthenticated", "exp"),
        (token(nbf=time.time() + 3000), "unauthenticated", "nbf"),
        (token(None, "none"), "unauthenticated", "algorithm"),
        (token(algorithm="HS512"), "unauthenticated", "algorithm"),
        (token("another secret"), "unauthenticated", "signature"),
        (f"{head}.{promoted}.{signature}", "unauthenticated", "signature"),
        (f"{head}.{promoted}.", "unauthenticated", "signature"),
        (token(sub="@main"), "unauthenticated", "@"),
        (token(sub=""), "unauthenticated", "sub"),
        (token(sub=None), "unauthenticated", "sub"),
        (token(sub="alice\0admin"), "unauthenticated", "claims"),
        (token(sub="a" * 256), "too_large", "name_bytes"),
        (token(extra=deep), "too_large", "value_depth"),
        (token(role="root"), "unauthenticated", "role"),
        (token(worlds="main"), "unauthenticated", "worlds"),
        (token(worlds=["other"]), "forbidden", "main"),
        (token(worlds=[]), "forbidden", "main"),
        ("", "unauthenticated", "JWT"),
        (7, "unauthenticated", "string"),
    ]:
        with fails(code, reason):
            client.join("main", token=bad)
        with fails("unauthenticated"):
            client.ping()
    with fails("unauthenticated"):
        client.join("secret-world", token="x.y.z")
    with fails("not_found"):
        client.join("secret-world", token=token())


@pytest.mark.parametrize("algorithm", MAKE_KEY)
def test_a_public_key_verifies_only_its_own_algorithm(start, tmp_path, algorithm):
    key = MAKE_KEY[algorithm]()
    flags = public_key_flags(tmp_path, key)
    client = start(*flags).connect()
    signed = token().rsplit(".", 1)[0]
    keyed_with_public = hmac.digest(flags[1].read_bytes(), signed.encode(), "sha256")
    forgeries = [token(make(), name) for name, make in MAKE_KEY.items()]
    forgeries += [f"{signed}.{segment(keyed_with_public)}"]
    forgeries += [token(key, algorithm).rsplit(".", 1)[0] + "." + segment(bytes(64))]
    for forged in forgeries:
        with fails("unauthenticated"):
            client.join("main", token=forged)
    assert client.join("main", token=token(key, algorithm))["identity"] == "alice"


def test_keys_that_cannot_be_used_fail_the_start(make_daemon, tmp_path):
    empty = tmp_path / "empty"
    empty.write_text("\n")
    wide = tmp_path / "wide"
    wide.write_text(SECRET, encoding="utf-16")
    public = public_key_flags(tmp_path, ed25519.Ed25519PrivateKey.generate())[1]
    for flag, file, cause in [
        ("--auth-secret-file", tmp_path / "missing", "No such file"),
        ("--auth-secret-file", wide, "UTF-16"),
        ("--auth-secret-file", empty, "empty"),
        ("--auth-secret-file", public, "no secret"),
        ("--auth-public-key", public, "P-256"),
    ]:
        with pytest.raises(StartFailed, match=cause):
            make_daemon(flag, file).start()


def test_the_game_gets_the_claims_and_a_refusal_admits_nobody(guarded):
    game = """
        require("worldd").on_connect(function(world, identity, info)
          if info.claims.clan.ranks[2] ~= 2.5 then world:reject("not of the clan") end
        end)
    """
    daemon = guarded(game=game)
    daemon.connect().join("main", token=token(clan={"ranks": [-1, 2.5, True]}))
    stranger = daemon.connect()
    join = pack_request(77, "join", "main", {"token": token(clan={"ranks": []})})
    stranger.write_bytes(join + pack_request(78, "count", {}))
    with fails("rejected", "clan"):
        stranger.finish(77)
    with pytest.raises((WireError, Closed)):
        stranger.finish(78)


def test_only_those_who_are_not_players_are_closed_at_expiry(guarded):
    daemon = guarded()
    expires = time.time() + 3
    clients = {}
    for role in ["player", "admin", "viewer", "service"]:
        clients[role] = daemon.connect()
        clients[role].join("main", token=token(role=role, exp=expires))
    player = clients.pop("player")
    for client in clients.values():
        closing = client.wait_closed()
        assert closing["code"] == "unauthenticated" and "expired" in closing["message"]
        assert time.time() >= expires
    assert player.count({}) == 0


@pytest.mark.parametrize("signer", ["the secret", "its own secret"])
def test_a_guest_comes_back_with_a_renewed_token(guarded, start, tmp_path, signer):
    limits = {"guest_token_seconds": 1000}
    if signer == "the secret":
        daemon = guarded("--guests", limits=limits)
    else:
        flags = public_key_flags(tmp_path, MAKE_KEY["ES256"]())
        daemon = start("--guests", *flags, limits=limits)
    first, other = daemon.connect().join("main"), daemon.connect().join("main")
    assert first["role"] == "player" and first["identity"] != other["identity"]

    daemon.limits = {"guest_token_seconds": 5000}
    again = daemon.restart(crash=True).join("main", token=first["token"])
    assert again["identity"] == first["identity"]
    claims = jwt.decode(again["token"], options={"verify_signature": False})
    assert claims["exp"] > time.time() + 4000
    with fails("unauthenticated"):
        daemon.connect().join("main", token=first["token"][:-4] + "AAAA")


def test_the_guests_own_secret_vouches_for_nobody_else(start, tmp_path):
    daemon = start("--guests", *public_key_flags(tmp_path, MAKE_KEY["ES256"]()))
    file = daemon.data / "guests.secret"
    assert file.stat().st_mode & 0o077 == 0
    for claims in [{"sub": "guest-1", "role": "admin"}, {"sub": "alice"}]:
        with fails("unauthenticated", "guest"):
            daemon.connect().join(
                "main", token=token(file.read_text(), guest=True, **claims)
            )


def test_new_guests_are_limited_and_returning_ones_are_not(guarded):
    daemon = guarded("--guests", limits={"guests_per_second": 2})
    guest = daemon.connect().join("main")

    def refusal():
        client = daemon.connect()
        outcome = client.outcome(client.begin("join", "main"))
        return isinstance(outcome, WireError) and outcome

    error = wait_until(refusal)
    assert error.code == "overloaded" and "guests_per_second" in error.message
    daemon.connect().join("main", token=guest["token"])


def test_a_stranger_may_send_only_so_much(guarded):
    daemon = guarded(limits={"refusals_before_join": 3})
    large, chatty, admin = daemon.connect(), daemon.connect(), daemon.connect()
    with fails("too_large", "join_message_bytes"):
        large.join("main", token=token(), args="x" * 17_000)
    assert large.wait_closed()["code"] == "too_large"
    chatty.write_bytes(pack_request(1, "ping") * 100)
    assert "refusals_before_join" in chatty.wait_closed()["message"]
    assert len(chatty.reply_order) == 4
    outcomes = admin.pipeline(
        ("join", "main", {"token": token(role="admin")}),
        ("register", "Text", "string", {"default": "x" * 100_000}),
    )
    assert outcomes[1] >= 0


def test_strangers_are_few_and_do_not_stay(guarded):
    daemon = guarded(limits={"unauthenticated_connections": 2, "handshake_seconds": 3})
    player = daemon.connect()
    player.join("main", token=token())
    silent, browser = daemon.connect(), upgrade(daemon, daemon.connect())
    assert "unauthenticated_connections" in daemon.connect().wait_closed()["message"]
    for stranger in [silent, browser]:
        assert "handshake_seconds" in stranger.wait_closed()["message"]
    assert daemon.connect().join("main", token=token())["identity"] == "alice"
    assert player.count({}) == 0


def test_with_auth_any_host_is_served_but_not_any_page(guarded):
    daemon = guarded("--guests")
    host = {"Host": "game.example"}
    assert fetch(daemon, "/healthz", host).status == 200
    assert (
        fetch(daemon, "/ws", {**host, "Origin": "https://other.example"}).status == 403
    )
    client = upgrade(
        daemon, daemon.connect(), {**host, "Origin": "https://game.example"}
    )
    assert client.join("main")["role"] == "player"


def test_the_manuals_commands_open_a_daemon_to_an_admin(start, tmp_path):
    manual = (PROJECT / "docs/running.md").read_text()
    make_secret, serve, mint = re.search(r"```sh\n(openssl.*?)\n```", manual, re.S)[
        1
    ].split("\n")
    (tmp_path / "build").symlink_to(BUILD)
    (tmp_path / "mygame").mkdir()
    (tmp_path / "mygame/world.lua").write_text("")
    minted = subprocess.check_output(
        ["bash", "-ec", f"{make_secret}; {mint}"], cwd=tmp_path, text=True
    )
    flags = serve.replace("0.0.0.0:7460", "127.0.0.1:0").split()[1:]
    daemon = start(*flags, wrapper=["env", "--chdir", tmp_path])
    assert daemon.connect().join("main", token=minted.strip())["role"] == "admin"
    assert daemon.connect().join("main")["role"] == "player"
