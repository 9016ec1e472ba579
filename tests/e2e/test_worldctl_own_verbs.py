"""watch, token and codegen, and worldctl over TLS."""

import contextlib
import json
import select
import subprocess
import time

import jwt
import pytest

from support import BUILD, PATIENCE_SECONDS
from support.daemon import environment_with
from support.realm import REALM, emit
from support.web import make_certificate

SECRET = "a secret that is long enough to be safe"


@contextlib.contextmanager
def watching(server, *flags):
    """Yields the process, and a function that waits for its next line."""
    command = [BUILD / "worldctl", "--server", server, "watch", "--json", *flags]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, env=environment_with({}), **pipes) as process:

        def next_line():
            assert select.select([process.stdout], [], [], PATIENCE_SECONDS)[0]
            line = json.loads(process.stdout.readline())
            assert line.pop("tick") > 0
            return tuple(line.values())

        try:
            yield process, next_line
        finally:
            process.kill()


def test_watch_prints_each_change_at_once_and_outlasts_a_restart(start, relay_to):
    daemon = start("--paused", game=REALM)
    admin = daemon.connect()
    entity = admin.create(["Beacon"])
    flags = ["--all", "Beacon", "--select", "Name", "--limit", "7"]
    with watching(relay_to(daemon).server, *flags) as (process, next_line):
        assert next_line() == ("enter", entity, {})
        admin.set(entity, {"Name": "lit"})
        assert next_line() == ("update", entity, {"Name": "lit"})
        admin.remove(entity, ["Name"])
        assert next_line() == ("unset", entity, ["Name"])
        emit(admin, "gong", 3)
        assert next_line() == ("event", "gong", 3)
        admin = daemon.restart()
        assert next_line() == ("leave", entity, {})
        assert next_line() == ("enter", entity, {})
        admin.destroy(entity)
        assert next_line() == ("gone", entity, {})
        assert process.wait(PATIENCE_SECONDS) == 0
        assert b"trying again" in process.stderr.read()


def test_watch_exits_1_when_refused_or_kicked(start):
    daemon = start("--paused", game=REALM)
    assert "no_such_component" in daemon.ctl("watch", "--all", "Nope", status=1).stderr
    admin = daemon.connect()
    admin.create({})
    with watching(daemon.server, "--identity", "ann") as (process, next_line):
        next_line()
        admin.kick("ann", "enough")
        assert process.wait(PATIENCE_SECONDS) == 1
        assert b"enough" in process.stderr.read()


@pytest.fixture
def guarded(start, tmp_path):
    """A daemon with auth, whose `mint` runs `worldctl token` with its secret."""
    file = tmp_path / "secret"
    file.write_text(SECRET + "\r\n")
    daemon = start("--paused", "--auth-secret-file", file)
    daemon.mint = lambda *flags, **expected: daemon.ctl(
        "token", "--secret-file", file, *flags, **expected
    )
    return daemon


def test_a_minted_token_opens_the_daemon_in_its_role(guarded):
    assert "worldctl token" in guarded.ctl("ping", status=1).stderr
    player = guarded.mint("--sub", "alice").stdout.strip()
    assert guarded.ctl_json("join", "main", "--token", player)["identity"] == "alice"
    assert "forbidden" in guarded.ctl("create", "--token", player, status=1).stderr
    admin = guarded.mint("--sub", "root", "--role", "admin").stdout.strip()
    assert guarded.ctl_json("create", "--token", admin) > 0


def test_a_token_has_the_claims_asked_for(guarded):
    before = int(time.time())
    flags = ["--sub", "7", "--worlds", "main,7", "--expires-in", "15m", "--json"]
    claims = jwt.decode(json.loads(guarded.mint(*flags).stdout), SECRET, ["HS256"])
    assert before + 900 <= claims.pop("exp") <= time.time() + 900
    assert claims == {"sub": "7", "role": "player", "worlds": ["main", "7"]}
    for wrong in [["--role", "king"], ["--expires-in", "soon"], ["--worlds", ""]]:
        assert guarded.mint("--sub", "ann", *wrong, status=2).stdout == ""
    guarded.mint("--sub", "@world", status=2)


def test_tls_needs_a_trusted_certificate(start, tmp_path):
    flags, _ = make_certificate(tmp_path)
    secured, plain = start("--paused", *flags), start("--paused")
    assert secured.ctl_json("ping", "--ca-file", flags[1])["paused"]
    assert "--ca-file" in secured.ctl("ping", "--tls", status=1).stderr
    assert "--tls" in secured.ctl("ping", status=1).stderr
    assert "--tls" in plain.ctl("ping", "--tls", status=1).stderr


def test_typescript_has_the_games_types(start):
    game = """
        local wd = require "worldd"
        wd.define_type("Vec", { x = "f32", y = "f32" })
        wd.register("Game", {
          at = "Vec[2]", ids = "u64[]", raw = "bytes", what = "any",
        })
        wd.register("Position", "Vec")
        wd.register("Target", "entity")
        wd.register("Elf", {})
        wd.command("buy_item", {
          args = { gift = "bool", count = "u8", to = "entity" },
          defaults = { count = 1 },
          run = function() end,
        })
        wd.command("rest", { run = function() end })
    """
    source = start("--paused", game=game).ctl("codegen", "--lang", "ts").stdout
    interfaces = {}
    for block in source.split("\nexport interface ")[1:]:
        head, *members, _ = block.strip().split("\n")
        interfaces[head[:-2]] = dict(m.strip(" ;").split(": ") for m in members)
    assert interfaces["Game"] == {"components": "Components", "commands": "Commands"}
    assert interfaces["Game_"] == {
        "at": "[Vec, Vec]",
        "ids": "(number | bigint)[]",
        "raw": "Uint8Array",
        "what": "unknown",
    }
    assert interfaces["Components"].items() >= {
        ("Game", "Game_"),
        ("Position", "Vec"),
        ("Target", "number | null"),
        ("Elf", "true"),
        ('"@owner"', "string"),
        ('"@parent"', "Parent"),
    }
    assert interfaces["Commands"] == {
        "buy_item": "BuyItemArgs",
        "rest": "Record<string, never>",
    }
    assert interfaces["BuyItemArgs"] == {
        "gift": "boolean",
        "count?": "number",
        "to?": "number | null",
    }
