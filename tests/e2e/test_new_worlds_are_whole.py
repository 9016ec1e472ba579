"""A world being imported, forked or made when a kill comes is whole or absent."""

import json
import subprocess

import pytest

from support import BUILD, fails, wait_until
from support.daemon import environment_with
from support.worlds import add_game, enter, names

COUNT = 30_000
GAME = f"""
    local wd = require "worldd"
    wd.register("Cargo", "string")
    wd.on_create(function(world)
      world:create({{ Cargo = ("x"):rep(200) }}, {{ count = {COUNT} }})
    end)
"""


@pytest.fixture(params=["folder", "cluster"])
def host(request, start):
    if request.param == "folder":
        return start("--paused", game=GAME)
    cluster = request.getfixturevalue("make_cluster")(game=GAME)
    node = cluster.add("--paused")
    node.cluster = cluster
    return node


def crash(host):
    host.kill()
    if hasattr(host, "cluster"):
        host.cluster.sql("DELETE FROM worldd_nodes")  # as its long lease would end
    return host.start().connect()


@pytest.mark.parametrize("victim", ["daemon", "worldctl"])
def test_an_import_that_is_cut_off_can_be_repeated(host, victim):
    text = host.ctl("export").stdout
    words = ["import", "-", "--world", "new"]
    with subprocess.Popen(
        [BUILD / "worldctl", "--server", host.server, *words],
        env=environment_with({}),
        stdin=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as importer:
        # More than the pipe and two batches hold, so the daemon has some of it.
        importer.stdin.write(text[: len(text) * 3 // 4].encode())
        importer.stdin.flush()
        assert names(host.connect()) == ["main"]
        client = crash(host) if victim == "daemon" else host.connect()
        importer.kill()
    assert names(client) == ["main"]
    host.ctl(*words, stdin=text)
    crash(host)
    assert enter(host, "new").hash() == host.connect().hash()


def has_begun_writing(host):
    if hasattr(host, "cluster"):
        return host.cluster.sql("SELECT name FROM worldd_worlds WHERE name = 'new'")
    return any(host.data.glob("new.sqlite*"))


@pytest.mark.parametrize("method", ["fork", "create_world", "import"])
def test_a_kill_during_the_first_commit(host, method):
    def arguments(client):
        if method != "import":
            return ["new", {"game": "game"} if method == "create_world" else {}]
        records = [json.loads(line) for line in host.ctl("export").stdout.splitlines()]
        for after in range(0, len(records) - 1, 2000):
            page = records[:-1][after : after + 2000]
            client.request("import", page, {"after": after, "more": True})
        return [records[-1:], {"after": len(records) - 1, "create": "new"}]

    client = host.connect()
    client.begin(method, *arguments(client))
    wait_until(lambda: has_begun_writing(host))
    client = crash(host)
    if "new" not in names(client):
        client.request(method, *arguments(client))
    assert enter(host, "new").count({}) == COUNT


def test_an_import_creates_no_world_over_another(daemon, client):
    records = client.export()["records"]
    with fails("conflict", "already a world"):
        client.request("import", records, {"create": "main"})
    with fails("bad_request", "cannot name a world"):
        client.request("import", records, {"create": "../up"})
    with fails("bad_request", "goes with create"):
        client.request("import", records, {"game": "chess"})


def test_an_import_finds_a_node_that_has_its_game(make_cluster):
    cluster = make_cluster()
    first, second = cluster.add("--paused"), cluster.make("--paused")
    add_game(second, "chess", "")
    second.start()
    first.connect().create_world("board", game="chess")
    text = first.ctl("export", "--world", "board").stdout
    first.ctl("import", "-", "--world", "copy", stdin=text)
    assert cluster.enter("copy").server == second.server


def test_an_import_is_the_first_world_of_a_game_on_another_node(make_cluster):
    cluster = make_cluster(game=GAME)
    first, second = cluster.add("--paused"), cluster.make("--paused")
    add_game(second, "chess", "")
    second.start()
    text = first.ctl("export").stdout
    first.ctl("import", "-", "--world", "copy", "--game", "chess", stdin=text)
    copy = cluster.enter("copy")
    assert copy.server == second.server
    assert copy.count({"all": ["Cargo"]}) == COUNT
    assert copy.hash() == first.connect().hash()


def test_a_killed_export_of_a_point_leaves_no_world(host):
    client = host.connect()
    client.snapshot("kept")
    with subprocess.Popen(
        [BUILD / "worldctl", "--server", host.server, "export", "--label", "kept"],
        env=environment_with({}),
        stdout=subprocess.PIPE,
    ) as exporter:
        exporter.stdout.readline()  # the rest is more than the pipe holds
        assert len(names(client)) == 2
        exporter.kill()
    wait_until(lambda: names(client) == ["main"], "the fork to go")


def test_a_fork_that_nobody_comes_to_use_is_dropped(start):
    client = start(limits={"handshake_seconds": 1}).connect()
    with fails("bad_request", "goes with temporary"):
        client.fork("stored", while_used=True)
    client.fork("kept", temporary=True)
    client.fork("unused", temporary=True, while_used=True)
    wait_until(lambda: names(client) == ["kept", "main"], "the fork to go")
