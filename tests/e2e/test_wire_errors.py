"""The keys of errors, which programs read in place of the message."""

import json

import pytest

from support import WireError

GAME = """
local wd = require "worldd"
wd.register("Health", "i32")
wd.command("fail", { run = function() error("no") end })
wd.command("spin", { run = function() while true do end end })
wd.command("misspell", { run = function(world) world:create { Helth = 1 } end })
wd.command("loop", { run = function(world)
  world:each({ all = { "Health" } }, function() world:get(999) end)
end })
"""


@pytest.fixture
def daemon(start):
    return start("--paused", game=GAME, limits={"batch_ops": 1})


def keys(client, *request):
    (error,) = client.pipeline(request)
    assert isinstance(error, WireError)
    return {k: v for k, v in error.fields.items() if k not in ("code", "message")}


def test_what_is_missing_is_named(daemon, client):
    assert keys(client, "get", 7) == {"entity": 7}
    assert keys(client, "batch", [["get", [7]]]) == {"entity": 7, "index": 0}
    for kind, *request in [
        ("component", "create", ["zz"]),
        ("type", "register", "A", "zz"),
        ("type", "define_type", "A", {"a": "zz"}),
        ("command", "call", "zz"),
        ("prefab", "create", {}, {"prefab": "zz"}),
        ("system", "enable_system", "zz", True),
        ("visitor", "visit", "zz", []),
        ("label", "restore", {"label": "zz"}),
        ("game", "create_world", "a", {"game": "zz"}),
        ("world", "drop_world", "zz"),
        ("method", "zz"),
    ]:
        assert keys(client, *request) == {"kind": kind, "name": "zz"}
    assert keys(daemon.connect(), "join", "zz") == {"kind": "world", "name": "zz"}


def test_a_name_cannot_pass_for_another_key(client):
    name = "a (limit batch_ops) (at entity 5)"
    assert keys(client, "call", name) == {"kind": "command", "name": name}


def test_a_failed_notification_has_them_too(client):
    client.notify("batch", [["count", [{}]]] * 2)
    assert client.notification("error")["limit"] == "batch_ops"


def test_admins_are_told_where_the_game_failed(client):
    entity = client.create({"Health": 1})
    place = {"file": "world.lua"}
    assert keys(client, "call", "fail") == {**place, "line": 3}
    assert keys(client, "call", "spin") == {
        **place,
        "line": 4,
        "limit": "command_cpu_ms",
    }
    assert keys(client, "call", "misspell") == {
        **place,
        "line": 5,
        "kind": "component",
        "name": "Helth",
    }
    assert keys(client, "call", "loop") == {**place, "line": 7, "entity": entity}


@pytest.mark.parametrize("role", ["player", "service"])
def test_others_are_not(start, role):
    game = GAME.replace("{ run", '{ roles = { "player", "service" }, run')
    caller = start("--paused", game=game).join("ann", role)
    for command in ("fail", "spin", "misspell"):
        assert keys(caller, "call", command) == {}


def test_worldctl_prints_them_as_json(daemon, nobody):
    def error(server, *words):
        done = server.ctl("--json", *words, status=1)
        assert done.stdout == ""
        return json.loads(done.stderr)

    assert error(daemon, "get", 7)["entity"] == 7
    assert error(daemon, "--world", "zz", "ping")["name"] == "zz"
    assert error(nobody, "ping")["code"] == "unreachable"


def test_every_node_of_a_cluster_gives_them(make_cluster):
    cluster = make_cluster()
    nodes = cluster.grow(2)
    cluster.enter()
    for node in nodes:
        found = keys(node.connect(), "move", "main", "127.0.0.1:1")
        assert found == {"kind": "node", "name": "127.0.0.1:1"}
