"""Making, joining and dropping worlds, several games, and starting with them."""

import msgpack
import pytest

from support import StartFailed, fails, wait_until
from support.web import fetch
from support.worlds import POST_OFFICE, add_game, enter, names, notes, stored_files
from test_host_auth import SECRET, token
from test_host_storage import full_disk

OTHER_GAME = 'require("worldd").command("which", { run = function() return %r end })'


@pytest.fixture
def daemon(start):
    return start("--shards", 2, game=POST_OFFICE)


@pytest.fixture(params=["before join", "in main"])
def admin(request, daemon):
    return daemon.connect() if request.param == "before join" else enter(daemon, "main")


def refused_start(daemon):
    before = stored_files(daemon)
    with pytest.raises(StartFailed) as failed:
        daemon.start()
    assert failed.value.status == 1
    assert stored_files(daemon) == before
    return failed.value.log


def test_a_new_world_is_on_disk_with_its_game_rate_and_pause(daemon, admin):
    options = {"game": "game", "args": {"note": "hi"}, "tick_rate": 7, "paused": True}
    admin.create_world("zone-1", options)
    admin.create_world("bare")
    admin.create_world("brief", game="game", temporary=True)
    assert [(w["name"], w["game"], w["temporary"]) for w in admin.worlds()] == [
        ("bare", None, False),
        ("brief", "game", True),
        ("main", "game", False),
        ("zone-1", "game", False),
    ]
    enter(daemon, "brief").call("note", {"text": "unsaved"})

    main = daemon.restart(crash=True)
    zone = enter(daemon, "zone-1")
    assert [w["game"] for w in main.worlds()] == [None, "game", "game"]
    assert (zone.greeting["world"], zone.greeting["tick_rate"]) == ("zone-1", 7)
    assert (notes(zone), zone.ping()["paused"]) == (["hi"], True)
    assert (notes(main), main.ping()["paused"]) == ([], False)


def test_a_refused_creation_leaves_nothing(daemon, admin):
    for name in ["", "Zone", "-a", "_a", "a/b", "../a", "a.b", "a\0", "é", "a" * 65, 5]:
        with fails("bad_request"):
            admin.create_world(name)
    for code, options, word in [
        ("not_found", {"game": "chess"}, "chess"),
        ("bad_request", {"game": 5}, "game"),
        ("bad_request", {"tick_rate": 0}, "tick_rate"),
        ("bad_request", {"tick_rate": 29.97}, "whole"),
        ("too_large", {"tick_rate": 1001}, "tick_rate_hz"),
        ("too_large", {"args": "x" * 70000}, "payload_bytes"),
        ("bad_request", {"paused": "yes"}, "paused"),
        ("bad_request", {"colour": 1}, "colour"),
        ("script_error", {"game": "game", "args": {"refuse": True}}, "not today"),
    ]:
        with fails(code, word):
            admin.create_world("zone", options)
    with fails("conflict", "main"):
        admin.create_world("main")
    assert all(name.startswith("main.") for name in stored_files(daemon))
    for name in ["zone", "0" + "a_-" * 21]:
        admin.create_world(name)
    assert len(admin.worlds()) == 3


def test_a_creation_that_cannot_be_written_frees_the_name(start):
    game = POST_OFFICE.replace("args.note }", "('x'):rep(200000) }")
    daemon = start("--paused", game=game)
    client, options = daemon.connect(), {"game": "game", "args": {"note": "large"}}
    with full_disk(daemon), fails("storage_error"):
        client.create_world("zone", options)
    assert names(client) == ["main"]
    client.create_world("zone", options)


def test_a_file_that_came_after_the_start_is_not_overwritten(daemon, client):
    client.create_world("first", game="game", args={"note": "kept"})
    daemon.stop()
    (daemon.data / "first.sqlite").rename(daemon.folder / "aside")
    client = daemon.start().connect()
    (daemon.folder / "aside").rename(daemon.data / "second.sqlite")
    with fails("conflict", "second", "restart"):
        client.create_world("second")
    daemon.restart()
    assert notes(enter(daemon, "second")) == ["kept"]


def test_one_of_many_who_ask_for_a_name_gets_it(daemon):
    clients = [daemon.connect() for _ in range(8)]
    asked = [client.begin("create_world", "zone") for client in clients]
    outcomes = [client.outcome(i) for client, i in zip(clients, asked)]
    assert sorted(o.code if o else "made" for o in outcomes) == ["conflict"] * 7 + [
        "made"
    ]


def test_a_connection_may_make_a_world_and_then_join_it(daemon, client):
    with fails("not_found", "zone"):
        client.join("zone")
    client.notify("create_world", "Zone")
    outcomes = client.pipeline(
        ("create_world", "zone", {"game": "game"}),
        ("worlds",),
        ("join", "zone"),
        ("call", "note", {"text": "here"}),
    )
    assert client.notification("error")["method"] == "create_world"
    assert client.reply_order == sorted(client.reply_order)
    assert outcomes[2]["world"] == "zone"
    assert (notes(client), notes(daemon.connect())) == (["here"], [])


def test_what_follows_a_refused_join_does_not_land_in_main(daemon, client):
    outcomes = client.pipeline(("join", "typo"), ("create", {}), ("create", {}))
    assert [outcome.code for outcome in outcomes] == ["not_found"] * 3
    assert client.count({}) == 0

    player = daemon.connect()
    with fails("not_found"):
        player.join("typo", identity="alice")
    for request in [("create", {}), ("create_world", "zone")]:
        with fails("unauthenticated"):
            player.request(*request)
    assert player.join("main", identity="alice")["role"] == "player"


def test_the_limit_on_worlds_never_keeps_stored_ones_shut(daemon, client):
    client.create_world("a")
    client.create_world("b")
    daemon.limits = {"worlds": 2}
    client = daemon.restart()
    assert names(client) == ["a", "b", "main"]
    client.drop_world("a")
    for method in ["create_world", "fork"]:
        with fails("overloaded", "limit worlds"):
            client.request(method, "c", {"temporary": True})
    client.drop_world("b")
    client.create_world("c")


def test_a_dropped_world_is_gone_and_its_name_is_free(daemon, admin):
    admin.create_world("zone", game="game", args={"note": "old"})
    inside = enter(daemon, "zone")
    inside.snapshot("old")
    admin.drop_world("zone")
    assert not list(daemon.data.glob("zone*"))
    assert inside.wait_closed()["code"] == "not_found"
    for method in ["drop_world", "join"]:
        with fails("not_found", "zone"):
            daemon.connect().request(method, "zone")
    with fails("conflict", "main"):
        admin.drop_world("main")
    admin.create_world("zone", game="game")
    daemon.restart(crash=True)
    zone = enter(daemon, "zone")
    assert notes(zone) == [] and not any(point["label"] for point in zone.history())


@pytest.mark.parametrize("temporary", [False, True])
def test_a_connection_may_drop_its_own_world(daemon, client, temporary):
    client.create_world("zone", temporary=temporary)
    inside = enter(daemon, "zone")
    assert inside.pipeline(("create", {}), ("drop_world", "zone"))[1] is None
    assert inside.wait_closed()["code"] == "not_found"
    assert names(client) == ["main"]


def test_a_stop_snapshots_every_world(daemon, client):
    for name in "abc":
        client.create_world(name)
    inside = {name: enter(daemon, name, ack="applied") for name in names(client)}
    for name, member in inside.items():
        member.register("Mood", "string", save="snapshot")
        member.create({"Mood": name})
    ticks = {name: member.ping()["tick"] for name, member in inside.items()}
    daemon.restart()
    for name, member in inside.items():
        assert member.wait_closed()["code"] == "shutdown"
        member = enter(daemon, name)
        assert member.count({"all": ["Mood"]}) == 1
        assert member.history()[-1]["tick"] >= ticks[name]


def test_each_world_reopens_with_its_own_game(daemon):
    add_game(daemon, "chess", OTHER_GAME % "chess")
    daemon.restart().create_world("board", game="chess")
    daemon.flags += ["--game", daemon.game]
    daemon.game = None  # so that chess comes first
    main = daemon.restart()
    assert [w["game"] for w in main.worlds()] == ["chess", "game"]
    assert enter(daemon, "board").call("which") == "chess"


def test_a_start_that_lacks_a_game_names_both_and_migrates_no_world(daemon):
    file = add_game(daemon, "chess", OTHER_GAME % "chess")
    daemon.restart().create_world("board", game="chess")
    daemon.stop()
    daemon.write_game(POST_OFFICE + 'wd.register("Added", {})')
    file.write_text("error('broken')")
    assert "board" in refused_start(daemon)
    del daemon.flags[-2:]
    log = refused_start(daemon)
    assert "board" in log and "chess" in log


def test_a_damaged_world_stays_shut_while_the_rest_run(daemon, client):
    for name in ["mended", "lost"]:
        client.create_world(name, game="game", args={"note": "kept"})
    daemon.stop()
    sound = stored_files(daemon)["mended.sqlite"]
    for name in ["mended", "lost", "Not A World"]:
        (daemon.data / f"{name}.sqlite").write_bytes(b"rubbish" * 1000)
    client = daemon.start().connect()
    client.call("post", {"to": "mended", "text": "patient"})
    assert [bool(w["trouble"]) for w in client.worlds()] == [True, False, True]
    assert fetch(daemon, "/healthz").status == 503
    with fails("storage_error", "mended"):
        enter(daemon, "mended")

    client.drop_world("lost")
    (daemon.folder / "sound").write_bytes(sound)
    (daemon.folder / "sound").rename(daemon.data / "mended.sqlite")
    wait_until(lambda: fetch(daemon, "/healthz").status == 200)
    mended = enter(daemon, "mended")
    wait_until(lambda: notes(mended) == ["kept", "patient"])


def test_watch_reloads_every_world_of_the_game_that_changed(daemon):
    file = add_game(daemon, "chess", OTHER_GAME % "old")
    daemon.flags.append("--watch")
    client = daemon.restart()
    for name in "ab":
        client.create_world(name, game="chess")
    file.write_text(OTHER_GAME % "newer")
    for board in [enter(daemon, name) for name in "ab"]:
        wait_until(lambda: board.call("which") == "newer")
    assert " main: " not in daemon.log


def test_a_tokens_worlds_bound_what_it_may_name(start, tmp_path):
    (tmp_path / "secret").write_text(SECRET)
    daemon = start("--paused", "--auth-secret-file", tmp_path / "secret")
    for request in [("worlds",), ("create_world", "a"), ("drop_world", "a")]:
        with fails("unauthenticated"):
            daemon.connect().request(*request)
    owner = enter(daemon, "main", token=token(role="admin"))
    owner.create_world("mine")
    owner.create_world("theirs")

    bounded = token(role="admin", worlds=["mine", "copy"])
    tenant = enter(daemon, "mine", token=bounded)
    assert names(tenant) == ["mine"]
    with fails("forbidden", "theirs"):
        enter(daemon, "theirs", token=bounded)
    for method in ["create_world", "fork", "drop_world"]:
        for name in ["theirs", "absent"]:
            with fails("forbidden", name):
                tenant.request(method, name)
    with fails("forbidden"):
        tenant.backup()

    # The bound must outlast the connection that asked.
    gone = enter(daemon, "mine", token=bounded)
    gone.write_bytes(msgpack.packb([2, "drop_world", ["theirs"]]))
    gone.write_bytes(msgpack.packb([2, "fork", ["copy"]]))
    gone.close()
    wait_until(lambda: "copy" in names(owner))
    assert names(owner) == ["copy", "main", "mine", "theirs"]
    tenant.drop_world("copy")
