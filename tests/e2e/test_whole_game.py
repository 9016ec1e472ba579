"""A game is reloaded, snapshotted and restored as a whole, across worlds and nodes."""

import contextlib
import sqlite3
import threading
import time

import jwt
import pytest
from support import everything, fails
from support.client import Closed, WireError
from support.purses import LOADS, MIGRATES, Land, edition
from test_host_storage import full_disk
from support.waiting import wait_until
from support.worlds import enter


@pytest.fixture
def make_land(request, start):
    def make(in_cluster, *flags, cable=False, **settings):
        if not in_cluster:
            return Land([start("--shards", 3, *flags, game=edition(1))])
        cluster = request.getfixturevalue("make_cluster")(game=edition(1), **settings)
        land = Land(cluster.grow(2, *flags, cable=cable), cluster)
        assert land.enter("forest").server != land.enter().server
        return land

    return make


@pytest.fixture(params=[False, True], ids=["daemon", "cluster"])
def land(request, make_land):
    return make_land(request.param)


@pytest.fixture
def alone(make_land):
    return make_land(False)


@contextlib.contextmanager
def payments(land):
    """Keeps purses moving both ways."""
    is_over = threading.Event()

    def keep_paying(sender, receiver):
        while not is_over.is_set():
            with contextlib.suppress(Closed, WireError, ConnectionError):
                client = land.enter(sender)
                while not is_over.is_set():
                    client.call("pay", {"to": receiver})

    ways = [("main", "forest"), ("forest", "main")]
    threads = [threading.Thread(target=keep_paying, args=way) for way in ways]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        is_over.set()
        for thread in threads:
            thread.join()


def assert_ten_purses(land):
    """A purse sent each way comes behind whatever was still in the mail."""
    for sender, receiver in [("main", "forest"), ("forest", "main")]:
        mark = land.ask(sender, "create", {"Purse": {"gold": 1000}})
        while land.ask(sender, "has", mark, ["Purse"]):
            land.ask(sender, "call", "pay", {"to": receiver})
        wait_until(lambda: land.gold(receiver) >= 1000, "the last purse")
        land.ask(receiver, "destroy", {"where": [["Purse.gold", "=", 1000]]})
    wait_until(lambda: sum(land.purses()) >= 10, "every purse")
    assert sum(land.purses()) == 10


def undo_label(land, world="main"):
    return [text for text in land.labels(world) if text.startswith("before-")][-1]


def test_a_reload_changes_every_world_of_the_game(land):
    land.add("match", temporary=True)
    land.add("asleep", paused=True)
    land.enter().create_world("bare")
    land.pay("main", "forest")
    land.write_game(edition(2, MIGRATES))
    assert "double" in str(land.enter("forest").reload(dry_run=True))
    assert land.versions("match") == {1}
    assert "double" in str(land.enter("forest").reload())
    assert land.versions("match") == {2}
    assert (land.gold("main"), land.gold("forest")) == (18, 2)


@pytest.mark.parametrize("fault", [MIGRATES, LOADS], ids=["migration", "load"])
@pytest.mark.parametrize("temporary", [False, True], ids=["stored", "temporary"])
def test_a_world_that_refuses_a_reload_stops_it_in_all(land, fault, temporary):
    land.add("swamp", temporary=temporary)
    land.enter("swamp").create(["Cursed"])
    land.write_game(edition(2, fault))
    for dry_run in (True, False):
        with fails("script_error", "swamp", "it is cursed"):
            land.enter().reload(dry_run=dry_run)
    assert land.versions("swamp") == {1}
    assert land.gold("main") == 10


def test_worlds_that_open_after_a_refused_reload_run_the_old_game(land):
    land.enter().snapshot("early")
    land.enter("forest").create(["Cursed"])
    land.write_game(edition(2, MIGRATES))
    with fails("script_error", "forest"):
        land.enter().reload()
    land.add("new")
    land.enter().fork("copy")
    land.enter().restore(label="early")
    assert land.versions("copy") == {1}


def test_a_world_that_reopens_after_a_failed_commit_keeps_its_game(alone):
    alone.write_game(edition(2, MIGRATES))
    client = alone.enter()
    with full_disk(alone.daemons[0]):
        with fails("storage_error"):
            client.create({"Purse": {}}, count=20_000)
        with fails("storage_error"):
            alone.enter("forest").reload()
    assert alone.versions() == {1}


def test_worlds_that_move_during_reloads_miss_none(make_land):
    land = make_land(True)
    land.add("swamp")
    mover, client = land.enter(), land.enter()
    for version in range(2, 6):
        land.write_game(edition(version))
        asked = mover.begin("move", ["forest", "swamp"][version % 2])
        client.reload()
        mover.finish(asked)
        assert land.versions() == {version}


def test_a_node_with_no_world_of_the_game_follows_its_reloads(make_land):
    land = make_land(True)
    spare = land.cluster.add()
    land.daemons.append(spare)
    land.write_game(edition(2))
    land.enter().reload()
    land.enter("forest").create(["Cursed"])
    land.write_game(edition(3, MIGRATES))
    with fails("script_error", "forest"):
        land.enter().reload()
    land.enter().move("forest", spare.server)
    assert land.versions() == {2}


def test_nodes_with_different_files_refuse_a_reload(make_land):
    land = make_land(True)
    land.daemons[0].write_game(edition(2))
    with fails("conflict", "world.lua", land.daemons[1].server):
        land.enter().reload()
    assert land.versions() == {1}


def test_a_game_that_no_world_runs_is_read_anew(make_daemon):
    daemon = make_daemon(game=edition(1))
    match = daemon.folder / "match" / "world.lua"
    match.parent.mkdir()
    match.write_text(edition(1))
    daemon.flags += ["--game", match.parent]
    client = daemon.start().connect()
    client.create_world("first", game="match", temporary=True)
    client.drop_world("first")
    match.write_text(edition(2))
    client.create_world("second", game="match")
    assert enter(daemon, "second").call("version") == 2


def test_world_only_reloads_one_world(land):
    land.write_game(edition(2))
    land.enter("forest").reload(world_only=True)
    land.add("new")
    versions = [land.ask(name, "call", "version") for name in land.stored]
    assert versions == [1, 2, 1]


KEEPS_A_FLAG = """
    wd.register("Flag", {})
    wd.system("flag", { run = function() end,
      load = function(world) return { id = world:create { "Flag" } } end,
      destroy = function(world, service) DESTROY end })
    wd.command("flag", { run = function(world) return world:service("flag").id end })
"""


def test_a_destroy_that_breaks_a_migration_stops_the_reload_in_all(land):
    tidies = KEEPS_A_FLAG.replace("DESTROY", "world:destroy(service.id)")
    needs_flag = """
        wd.migration("inspect", function(world)
          local is_cursed = world:count { all = { "Cursed" } } > 0
          assert(not is_cursed or world:count { all = { "Flag" } } > 0, "no flag")
        end)
    """
    land.write_game(edition(2, tidies))
    land.enter().reload()
    land.enter("forest").create(["Cursed"])
    land.write_game(edition(3, tidies + needs_flag))
    with fails("script_error", "forest", "no flag"):
        land.enter().reload()
    assert land.versions() == {2}
    for world in land.stored:
        flags = everything(land.enter(world), {"all": ["Flag"]})
        assert list(flags) == [land.ask(world, "call", "flag")]


@pytest.mark.parametrize("destroy", ["", "world:destroy(service.id)"])
def test_a_trial_leaves_nothing_that_the_old_load_made(alone, destroy):
    flag = KEEPS_A_FLAG.replace("DESTROY", destroy)
    alone.write_game(edition(2, flag))
    client = alone.enter()
    client.reload()
    client.create(["Cursed"])
    before = everything(client), client.call("flag")
    alone.write_game(edition(3, flag + LOADS))
    for dry_run in (True, False):
        with fails("script_error", "it is cursed"):
            client.reload(dry_run=dry_run)
        assert (everything(client), client.call("flag")) == before
    assert client.create({}) not in before[0]


def test_a_load_may_count_on_the_destroy_before_it(alone):
    keeper = """
        wd.register("Keeper", {}, { unique = true })
        wd.system("keep", { run = function() end,
          load = function(world) world:create { "Keeper" } end,
          destroy = function(world) world:destroy { all = { "Keeper" } } end })
    """
    for version in (2, 3):
        alone.write_game(edition(version, keeper))
        alone.enter().reload()
    assert alone.versions() == {3}
    assert alone.enter().count({"all": ["Keeper"]}) == 1


@pytest.mark.parametrize("in_cluster", [False, True], ids=["daemon", "cluster"])
def test_watch_changes_all_worlds_or_none(make_land, in_cluster):
    land = make_land(in_cluster, "--watch")
    curse = land.enter("forest").create(["Cursed"])
    land.write_game(edition(2, MIGRATES))
    land.daemons[0].wait_for_log("in the world forest: the migration double failed")
    assert land.versions() == {1}
    land.enter("forest").destroy(curse)
    land.write_game(edition(3, MIGRATES))
    wait_until(lambda: land.versions() == {3}, "the reload")
    assert land.gold("main") == 20


def test_reloads_at_once_and_worlds_made_meanwhile_end_on_one_version(land):
    land.write_game(edition(2, MIGRATES))
    clients = [land.enter(name) for name in ("main", "forest") * 2]
    maker = land.enter()
    asked = [client.begin("reload") for client in clients]
    names = [f"new-{number}" for number in range(6)]
    for name in names:
        maker.create_world(name, game="game", temporary=name < "new-3")
    for client, request in zip(clients, asked):
        client.finish(request)
    assert land.versions(*names) == {2}
    assert land.gold("main") == 20


def test_a_token_for_some_worlds_changes_no_other(make_daemon):
    secret = "a secret that is long enough for HS256"
    daemon = make_daemon("--auth-secret-file", "secret", game=edition(1))
    (daemon.folder / "secret").write_text(secret)
    daemon.start()

    def admin(**claims):
        claims |= {"sub": "ann", "role": "admin", "exp": time.time() + 3600}
        return enter(daemon, "main", token=jwt.encode(claims, secret, "HS256"))

    admin().create_world("forest", game="game")
    admin().snapshot("cut", all=True)
    some = admin(worlds=["main"])
    with fails("forbidden", "world_only") as refusal:
        some.reload(dry_run=True)
    assert "forest" not in refusal.value.message
    with fails("forbidden"):
        some.snapshot("mine", all=True)
    with fails("forbidden"):
        some.restore(label="cut", all=True)
    some.reload(world_only=True)
    admin(worlds=["main", "forest"]).reload()


def test_a_label_is_taken_once_unless_it_is_replaced(land):
    client = land.enter()
    first = client.snapshot("launch")
    land.enter("forest").snapshot("local")
    client.create({})
    with fails("conflict", "launch", "replace"):
        client.snapshot("launch")
    with fails("conflict", "forest", "local"):
        client.snapshot("local", all=True)
    kept = {row["label"]: row["tick"] for row in client.history() if row["label"]}
    assert kept == {"launch": first}
    assert client.snapshot("launch", replace=True) > first
    client.snapshot("local", all=True, replace=True)
    assert land.labels("main") == ["launch", "local"]


@pytest.mark.parametrize("method", ["restore", "import"])
def test_an_automatic_label_takes_no_other_points_place(daemon, client, method):
    label = f"before-{method}-{client.ping()['tick']}"
    client.snapshot(label)
    if method == "restore":
        client.restore(label=label)
    else:
        client.request("import", client.export()["records"])
    client.wait_closed()
    labels = [row["label"] for row in daemon.connect().history() if row["label"]]
    assert labels == [label, label + "-2"]


@pytest.mark.parametrize("world, other", [("main", "forest"), ("forest", "main")])
def test_one_world_does_not_go_back_past_its_mail(land, world, other):
    land.enter(world).snapshot("early")
    land.pay("main", "forest")
    with fails("conflict", f"with {other} since", "force"):
        land.enter(world).restore(label="early")
    assert land.purses() == [9, 1]
    assert land.labels(world) == ["early"]
    land.enter(world).restore(label="early", force=True)
    assert sum(land.purses()) == (11 if world == "main" else 9)


def test_mail_before_the_point_is_no_conflict_and_a_restart_forgets_none(alone):
    alone.enter().snapshot("early")
    alone.pay("main", "forest")
    alone.enter().snapshot("late")
    alone.daemons[0].restart(crash=True)
    alone.enter().restore(label="late")
    with fails("conflict", "forest"):
        alone.ask("main", "restore", label="early")
    assert_ten_purses(alone)


@pytest.mark.parametrize("receiver", ["nowhere", "match"])
def test_returned_mail_and_a_temporary_worlds_count_too(alone, receiver):
    alone.add("match", temporary=True)
    client = alone.enter()
    client.snapshot("early", all=True)
    client.call("pay", {"to": receiver})
    for every_world in {False, receiver == "match"}:
        with fails("conflict", receiver):
            client.restore(label="early", all=every_world)


def test_a_match_that_has_ended_does_not_stop_a_restore_of_all(land):
    client = land.enter()
    client.snapshot("cut", all=True)
    for name in ("match", "final", "unrelated"):
        land.add(name, temporary=True)
    land.pay("main", "match")
    land.pay("match", "final")
    client.drop_world("match")
    with fails("conflict", "match"):  # `final` still has the purse
        client.restore(label="cut", all=True)
    land.pay("final", "forest")
    client.drop_world("final")
    client.restore(label="cut", all=True)
    assert land.purses() == [10, 0]
    assert_ten_purses(land)


def test_a_world_that_has_forgotten_its_oldest_mail_still_refuses(play):
    game = play("wd.on_returned(function() end)")
    game.snapshot("early")
    game.run('for n = 1, 16385 do world:post("w" .. n, "note") end')
    with fails("conflict", "more worlds than it remembers"):
        game.restore(label="early")


def test_an_import_does_not_go_back_past_mail(alone):
    client = alone.enter()
    early = client.export()["records"]
    alone.pay("main", "forest")
    late = client.export()["records"]
    with fails("conflict", "with forest since"):
        client.request("import", early)
    with fails("conflict", "with main"):
        alone.enter("forest").request("import", [early[0], early[-1]])
    client.request("import", late)
    assert alone.purses() == [9, 1]
    alone.ask("main", "request", "import", early, {"force": True})
    assert alone.purses() == [10, 1]


def test_an_id_of_an_import_does_not_come_again_by_a_restore(start):
    game = edition(1, 'wd.on_create(function(world) world:create { "Cursed" } end)')
    source = start("--paused").connect()
    source.create({})
    daemon = start("--paused", game=game)
    client = daemon.connect()
    client.request("import", source.export()["records"])
    client.wait_closed()
    client = daemon.connect()
    assert client.get(1) == {}
    (label,) = [row["label"] for row in client.history() if row["label"]]
    with fails("conflict", "import", "force"):
        client.restore(label=label)
    client.snapshot("imported")
    client.restore(label="imported")


def test_all_worlds_go_back_to_one_cut_and_forward_again(land):
    land.pay("main", "forest")
    land.enter("forest").snapshot("cut", all=True)
    land.pay("main", "forest")
    land.pay("main", "forest")
    bystander = land.enter("forest")
    land.enter().restore(label="cut", all=True)
    assert bystander.notification("closing")["code"] == "reopening"
    assert land.purses() == [9, 1]
    label = undo_label(land)
    assert undo_label(land, "forest") == label
    with fails("conflict", "forest"):
        land.enter().restore(label=label)
    land.enter("forest").restore(label=label, all=True)
    assert land.purses() == [7, 3]
    assert_ten_purses(land)


def test_mail_in_flight_at_a_cut_or_a_restore_is_neither_lost_nor_doubled(land):
    with payments(land):
        for number in range(4):
            land.ask("main", "snapshot", f"cut-{number}", all=True)
        for number in (2, 0, 3, 1):
            land.ask("forest", "restore", label=f"cut-{number}", all=True)
    assert_ten_purses(land)


def test_a_world_that_is_not_of_the_cut_stops_a_restore_unless_it_is_forced(land):
    client = land.enter()
    client.snapshot("own")
    with fails("conflict", "alone"):
        client.restore(label="own", all=True)
    with fails("not_found", "never"):
        client.restore(label="never", all=True)
    with fails("bad_request", "label"):
        client.restore(tick=1, all=True)

    land.add("gone")
    client.snapshot("cut", all=True)
    land.pay("main", "forest")
    client.drop_world(land.stored.pop())
    with fails("conflict", "gone", "dropped"):
        client.restore(label="cut", all=True)
    land.add("new")
    with fails("conflict", "new", "no point"):
        client.restore(label="cut", all=True)
    land.enter("new").snapshot("cut")
    with fails("conflict", "new", "another moment"):
        client.restore(label="cut", all=True)
    assert land.purses() == [9, 1, 0]

    land.enter("new").create({"Purse": {}})
    client.restore(label="cut", all=True, force=True)
    assert land.purses() == [10, 0, 1]


def test_an_upgrade_is_taken_back_with_the_old_files(land):
    land.pay("main", "forest")
    land.enter().snapshot("before", all=True)
    land.write_game(edition(2, MIGRATES))
    land.enter().reload()
    land.write_game(edition(1))
    land.add("match", temporary=True)
    with fails("conflict", "match"):
        land.enter().restore(label="before", all=True, reload=True)
    land.enter().drop_world("match")
    land.enter().restore(label="before", all=True, reload=True)
    land.add("new")
    assert land.versions() == {1}
    assert (land.gold("main"), land.gold("forest")) == (9, 1)


def kill_at_the_decision(land, lands, method, options):
    """Kills the node that is asked, as it sends its decision to the database."""
    client = land.enter()
    (node,) = [node for node in land.daemons if node.server == client.server]
    node.cable.close_before = b"decision-"
    client.begin(method, options)
    wait_until(lambda: not node.cable.open.is_set(), "the decision")
    node.kill()
    if lands:
        node.cable.open.set()


@pytest.mark.parametrize("lands", [False, True])
def test_a_node_that_dies_in_a_restore_leaves_all_restored_or_none(make_land, lands):
    land = make_land(True, cable=True, lease_seconds=3)
    land.enter().snapshot("cut", all=True)
    land.pay("main", "forest")
    kill_at_the_decision(land, lands, "restore", {"label": "cut", "all": True})
    assert land.purses() == ([10, 0] if lands else [9, 1])
    assert_ten_purses(land)


@pytest.mark.parametrize("lands", [False, True])
def test_a_node_that_dies_in_a_reload_leaves_all_changed_or_none(make_land, lands):
    land = make_land(True, cable=True, lease_seconds=3)
    land.write_game(edition(2, MIGRATES))
    kill_at_the_decision(land, lands, "reload", {})
    assert land.versions() == {2 if lands else 1}
    assert land.gold("main") == (20 if lands else 10)


def test_a_temporary_worlds_mail_outlasts_the_receivers_moves(make_land):
    land = make_land(True)
    land.add("match", temporary=True)
    match, mover = land.enter("match"), land.enter()
    match.create({"Purse": {"gold": 1}}, count=40)
    for _ in range(4):
        asked = mover.begin("move", "forest")
        for _ in range(10):
            match.call("pay", {"to": "forest"})
        mover.finish(asked)
    wait_until(lambda: land.purses()[1] >= 40, "every purse")
    assert land.purses()[1] == 40


def test_worldctl_has_the_options(alone):
    ctl = alone.daemons[0].ctl
    ctl("snapshot", "--all", "cut")
    assert "--replace" in ctl("help", "snapshot").stdout
    ctl("snapshot", "cut", "--all", "--replace")
    ctl("snapshot", "--all")
    alone.pay("main", "forest")
    assert "forest" in ctl("restore", "--label", "cut", status=1).stderr
    ctl("restore", "--all", "--label", "cut")
    assert alone.purses() == [10, 0]
    ctl("reload", "--world-only")
    assert not list(alone.daemons[0].data.glob("decision-*"))


def test_a_daemon_that_is_killed_before_its_decision_restores_no_world(alone):
    (daemon,) = alone.daemons
    alone.enter().snapshot("cut", all=True)
    alone.pay("main", "forest")
    for name in alone.stored:
        alone.enter(name).pause()
    with contextlib.closing(sqlite3.connect(daemon.data / "forest.sqlite")) as file:
        file.execute("BEGIN IMMEDIATE")
        alone.enter().begin("restore", {"label": "cut", "all": True})
        with contextlib.closing(sqlite3.connect(daemon.data / "main.sqlite")) as main:
            marked = "SELECT 1 FROM snapshots WHERE label LIKE 'before-%'"
            wait_until(lambda: main.execute(marked).fetchall(), "main's present")
        daemon.kill()
    daemon.start()
    assert alone.purses() == [9, 1]
    assert_ten_purses(alone)
