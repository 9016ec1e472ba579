"""Several daemons on one PostgreSQL, while nothing fails."""

import re

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from support import StartFailed, WireError, everything, fails, wait_until, web
from support.c_sdk import shell
from support.cluster import dial
from support.worlds import POST_OFFICE, add_game, names, notes


@pytest.fixture
def cluster(make_cluster):
    return make_cluster(game=POST_OFFICE)


def places(client):
    return {row["name"]: row["node"] for row in client.worlds()}


def loads(client):
    return {row["address"]: row["worlds"] for row in client.nodes()}


def make_on(cluster, node, world, **options):
    client = node.connect()
    client.create_world(world, game="game", **options)
    assert client.move(world, node.server) == node.server


def test_new_worlds_go_to_the_least_loaded_node(cluster):
    a, b, c = cluster.grow(3)
    client = b.connect()
    for number in range(8):
        client.create_world(f"w{number}", temporary=number % 2 == 0)
    assert loads(client) == {a.server: 3, b.server: 3, c.server: 3}
    assert places(client)["main"] == a.server
    assert {row["state"] for row in client.nodes()} == {"up"}
    assert client.nodes()[0]["games"] == ["game"]
    for world, server in places(c.connect()).items():
        assert cluster.join(world, c.server).server == server
    for node in (a, b, c):
        with fails("conflict", "already"):
            node.connect().create_world("w0")
    for number in range(8):
        client.drop_world(f"w{number}")
    assert names(c.connect()) == ["main"]
    assert cluster.sql("SELECT count(DISTINCT world) FROM worldd_parts") == "1"


def test_a_join_elsewhere_is_redirected_and_nothing_behind_it_runs(cluster):
    a, b = cluster.grow(2)
    make_on(cluster, b, "zone")
    note = ("create", {"Note": {"text": "astray"}})
    refusal, behind = a.connect().pipeline(("join", "zone"), note)
    assert (refusal.code, refusal.fields["address"]) == ("redirect", b.server)
    assert behind.code == "unauthenticated"
    (unjoined,) = b.connect().pipeline(note)
    assert (unjoined.code, unjoined.fields["address"]) == ("redirect", a.server)
    refusal, behind = a.connect().pipeline(("join", "nowhere"), note)
    assert (refusal.code, behind.code) == ("not_found", "not_found")
    with fails("not_found"):
        b.connect().join("No 'such' \0 name")
    assert notes(a.connect()) == []
    assert cluster.join("zone", a.server).greeting["nodes"] == [b.server, a.server]


def test_a_world_that_fails_to_be_made_leaves_its_name_free(cluster):
    client = cluster.grow(2)[0].connect()
    for temporary in (False, True, False):
        with fails("script_error", "not today"):
            client.create_world(
                "zone", game="game", args={"refuse": True}, temporary=temporary
            )
        assert names(client) == ["main"]
    client.create_world("zone", game="game", args={"note": "hello"})
    assert notes(cluster.enter("zone")) == ["hello"]


def test_a_full_cluster_refuses_another_world(cluster):
    client = cluster.grow(2, limits={"worlds": 1})[0].connect()
    client.create_world("second")
    with fails("overloaded", "limit worlds"):
        client.create_world("third")
    with fails("overloaded", "limit worlds"):
        client.move("second", cluster.nodes[0].server)
    assert names(client) == ["main", "second"]


def test_a_world_moves_with_its_state_keys_and_history(cluster):
    a, b, c = cluster.grow(3)
    make_on(cluster, b, "zone")
    player = cluster.join("zone", a.server, identity="ann")
    player.call("note", {"text": "once"}, key="k")
    cluster.enter("zone").snapshot("early")
    assert a.connect().move("zone", c.server) == c.server
    assert player.wait_closed()["code"] == "reopening"
    again = cluster.join("zone", b.server, identity="ann")
    assert again.server == c.server
    assert again.greeting["epoch"] > player.greeting["epoch"]
    again.call("note", {"text": "once"}, key="k")
    admin = cluster.enter("zone")
    assert notes(admin) == ["once"]
    assert "early" in [point["label"] for point in admin.history()]
    assert admin.move("zone") == b.server
    assert cluster.join("zone", c.server).server == b.server


def test_two_worlds_may_move_each_other_at_once(cluster):
    a, b = cluster.grow(2)
    make_on(cluster, b, "zone")
    main, zone = cluster.enter("main"), cluster.enter("zone")
    main.begin("move", "zone", a.server)
    zone.begin("move", "main", b.server)
    wait_until(lambda: places(a.connect()) != {"main": a.server, "zone": b.server})
    for world in ("main", "zone"):
        wait_until(lambda: cluster.enter(world).pipeline(("ping",)))


def test_moves_that_cannot_be_are_refused(cluster):
    a = cluster.add()
    client = a.connect()
    client.create_world("match", temporary=True)
    with fails("conflict", "no other node"):
        client.move("main")
    bare = cluster.add(game=None)
    for code, words, args in [
        ("conflict", "lacks the game game", ["main", bare.server]),
        ("conflict", "temporary", ["match", bare.server]),
        ("not_found", "no node", ["main", "127.0.0.1:1"]),
        ("not_found", "no world", ["nowhere"]),
        ("bad_request", "address", ["main", 5]),
    ]:
        with fails(code, words):
            bare.connect().move(*args)
    with fails("not_found", "no node"):
        client.drain("127.0.0.1:1")
    with fails("bad_request", "true or false"):
        client.drain(a.server, 1)


def test_a_drained_node_keeps_only_what_cannot_move(cluster):
    a = cluster.add()
    admin = cluster.enter()
    admin.create_world("match", temporary=True)
    for number in range(3):
        admin.create_world(f"w{number}")
    b, c = cluster.grow(2)
    assert admin.drain(a.server) == 1
    assert admin.wait_closed()["code"] == "reopening"
    admin = cluster.enter()
    assert loads(admin) == {a.server: 1, b.server: 2, c.server: 2}
    admin.create_world("late")
    assert loads(admin)[a.server] == 1
    with fails("conflict", "draining"):
        admin.move("late", a.server)
    assert admin.drain(a.server, False) == 1
    admin.create_world("later")
    assert places(admin)["later"] == a.server


def test_a_drained_node_takes_a_world_that_has_nowhere_else_to_go(cluster):
    a, b = cluster.grow(2)
    a.ctl("drain", b.server)
    a.stop()
    assert cluster.join("main", b.server).server == b.server
    a.start()
    wait_until(lambda: places(b.connect()) == {"main": a.server})


def test_sigterm_hands_over_without_waiting_for_the_lease(make_cluster):
    cluster = make_cluster(game=POST_OFFICE, lease_seconds=3600)
    a = cluster.add()
    client = cluster.enter(ack="applied")
    client.create_world("zone")
    client.create_world("match", temporary=True)
    b, c = cluster.grow(2)
    client.call("note", {"text": "last"})
    a.stop()
    assert client.wait_closed()["code"] == "shutdown"
    assert notes(cluster.enter()) == ["last"]
    assert loads(b.connect()) == {b.server: 1, c.server: 1}
    b.stop()
    c.stop()
    assert names(cluster.add().connect()) == ["main", "zone"]


def test_a_node_takes_only_worlds_whose_game_it_has(cluster):
    a, b = cluster.add(), cluster.make()
    add_game(b, "chess", "")
    b.start()
    client = a.connect()
    client.create_world("board-1", game="chess")
    client.create_world("board-2", game="chess")
    assert loads(client) == {a.server: 1, b.server: 2}
    with fails("not_found", "no game 'go'"):
        client.create_world("board-3", game="go")
    b.stop()
    with fails("storage_error", "board-1", "the game chess"):
        a.connect().join("board-1")
    row = client.worlds()[0]
    assert (row["node"], row["trouble"]) == (None, "no node hosts it")
    assert cluster.join("board-1", b.start().server).server == b.server


def test_a_game_that_does_not_load_fails_the_start_and_binds_nothing(cluster):
    broken = cluster.make(game=None)
    add_game(broken, "typo", "this is not Lua")
    with pytest.raises(StartFailed, match="world.lua"):
        broken.start()
    assert cluster.add().connect().worlds()[0]["game"] == "game"


def test_mail_crosses_nodes_once_and_in_order_while_worlds_move(cluster):
    a, b = cluster.grow(2)
    make_on(cluster, b, "zone")
    for number in range(12):
        cluster.enter().call("post", {"to": "zone", "text": str(number)})
        if number % 3 == 0:
            a.connect().move("zone" if number % 2 else "main")
    cluster.enter().call("post", {"to": "nowhere", "text": "lost"})
    zone = cluster.enter("zone")
    wait_until(lambda: "11" in notes(zone))
    assert notes(zone) == [str(number) for number in range(12)]
    main = cluster.enter()
    assert wait_until(lambda: notes(main)) == ["lost came back: not_found"]


def test_a_game_makes_a_match_elsewhere_and_hears_its_result(cluster):
    a, b = cluster.grow(2)
    main = cluster.enter()
    main.call("found", {"name": "match", "temporary": True})
    wait_until(lambda: "match" in names(main))
    match = cluster.enter("match")
    assert match.server == b.server
    assert wait_until(lambda: notes(match)) == ["welcome"]
    match.call("finish")
    wait_until(lambda: names(main) == ["main"])
    assert notes(main) == ["result"]


def test_history_fork_and_restore_follow_a_world(cluster):
    a, b = cluster.grow(2)
    main = cluster.enter()
    main.call("note", {"text": "old"})
    main.snapshot("then")
    main.call("note", {"text": "new"})
    main.move("main")
    main = cluster.enter()
    main.fork("past", label="then")
    main.fork("twin")
    with fails("not_found", "never"):
        main.fork("none", label="never")
    main.restore({"label": "then"})
    assert notes(cluster.enter()) == notes(cluster.enter("past")) == ["old"]
    assert notes(cluster.enter("twin")) == ["old", "new"]
    assert names(a.connect()) == ["main", "past", "twin"]


def public_key_flags(folder):
    key = ec.generate_private_key(ec.SECP256R1()).public_key()
    form = serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    (folder / "key.pem").write_bytes(key.public_bytes(*form))
    return "--auth-public-key", folder / "key.pem", "--guests"


def test_a_guest_is_known_on_every_node(cluster, tmp_path):
    a, b = cluster.grow(2, *public_key_flags(tmp_path))
    first = cluster.join("main", b.server).greeting
    a.stop()
    again = cluster.enter(token=first["token"])
    assert (again.server, again.greeting["identity"]) == (b.server, first["identity"])


def test_a_token_is_checked_before_any_node_is_named(cluster, tmp_path):
    (tmp_path / "secret").write_text("5e" * 32)
    a, b = cluster.grow(2, "--auth-secret-file", tmp_path / "secret")
    mint = (
        "token",
        "--secret-file",
        tmp_path / "secret",
        "--role",
        "admin",
        "--sub",
        "x",
    )
    with fails("unauthenticated"):
        b.connect().join("main")
    cluster.enter(token=a.ctl(*mint).stdout.strip()).create_world("zone")
    limited = cluster.enter(token=a.ctl(*mint, "--worlds", "main").stdout.strip())
    assert names(limited) == ["main"]
    for method, name in ("move", "zone"), ("drop_world", "zone"), ("drain", b.server):
        with fails("forbidden", "token"):
            limited.request(method, name)


def state_of(client):
    return everything(client), [(p["tick"], p["label"]) for p in client.history()]


def test_a_folder_goes_into_a_cluster_and_back(cluster, start, make_daemon, tmp_path):
    alone = start(*public_key_flags(tmp_path), game=POST_OFFICE)
    guest = alone.connect().join("main")
    alone.flags.clear()
    client = alone.restart()
    client.call("note", {"text": "old"})
    client.snapshot("then")
    client.create({"Note": {"text": "x" * 1000}}, count=6000)
    client.create_world("plain")
    before = state_of(client)
    upload = "upload", alone.data, "--store", cluster.url
    assert "in use" in alone.ctl(*upload, status=1).stderr
    alone.kill()
    # What a node leaves that dies in its first commit, with a temporary world.
    cluster.add().stop()
    cluster.sql(
        "UPDATE worldd_worlds SET sequence = 0; DELETE FROM worldd_snapshots;"
        "INSERT INTO worldd_worlds (name, temporary) VALUES ('plain', true)"
    )
    assert alone.ctl(*upload).stdout.startswith("Uploaded 2 worlds to the database")
    assert "already has a world" in alone.ctl(*upload, status=1).stderr

    bare, node = cluster.add(game=None), cluster.add()
    assert state_of(cluster.enter()) == before
    assert places(bare.connect()) == {"main": node.server, "plain": bare.server}
    assert not any(row["temporary"] for row in bare.connect().worlds())
    bare.ctl("backup", tmp_path / "live")
    assert len(bare.ctl_json("verify", tmp_path / "live")) == 2
    bare.stop()
    node.stop()

    back = make_daemon(game=POST_OFFICE)
    node.ctl("backup", back.data, "--store", cluster.url)
    client = back.start().connect()
    assert everything(client) == before[0]
    client.restore({"label": "then"})
    assert notes(back.connect()) == ["old"]
    back.flags += public_key_flags(tmp_path)
    again = back.restart().join("main", token=guest["token"])
    assert again["identity"] == guest["identity"]


def test_worldctl_follows_and_its_examples_work(cluster, nobody, tmp_path):
    a, b = cluster.grow(2)
    servers = f"{nobody.server},{b.server}"
    for verb in ("nodes", "move", "drain"):
        for example in re.findall(
            r"^  (worldctl .*)", a.ctl("help", verb).stdout, re.M
        ):
            command = example.replace("127.0.0.1:7461", b.server)
            shell(command, tmp_path, WORLDD_SERVER=servers)
    assert b.ctl_json("join", "main")["nodes"][0] == a.server
    assert re.search(rf"{b.server} +up +0 ", a.ctl("nodes").stdout)


def test_a_lone_daemon_has_no_nodes(client):
    assert client.nodes() == []
    with fails("conflict", "--store"):
        client.move("main")


def test_the_c_sdk_follows_its_world_over_tls(cluster, c_client, tmp_path):
    flags, _ = web.make_certificate(tmp_path)
    a, b = cluster.grow(2, *flags)
    sdk = c_client(b.server, ca_file=str(flags[1]))
    assert sdk.joined["nodes"] == [a.server, b.server]
    c = cluster.add(*flags)
    sdk.call("create", {"Note": {"text": "kept"}})
    wait_until(
        lambda: len(a.ctl_json("join", "main", "--ca-file", flags[1])["nodes"]) > 2
    )
    assert sdk.call("move", "main", c.server) == c.server

    def has_arrived():
        try:
            return sdk.call("worlds")[0]["shard"] is not None
        except WireError as refusal:
            assert refusal.code == "storage_error"  # from the node that it is leaving

    sdk.poll_until(has_arrived)
    # The only address that it was given goes, and so does the node that it is on.
    b.stop()
    c.stop()
    assert sdk.call("count", {"all": ["Note"]}) == 1


def test_a_page_from_one_node_may_connect_to_another(cluster):
    a, b = cluster.grow(2)

    def status_for(origin):
        return web.fetch(b, "/ws", {**web.UPGRADE, "Origin": origin}).status

    origins = f"http://{a.server}", f"http://localhost:{a.address[1]}"
    a.stop()
    assert [status_for(origin) for origin in origins] == [101, 101]
    assert status_for(f"http://example.com:{a.address[1]}") == 403
    assert status_for("http://127.0.0.1:1") == 403


def test_a_node_has_few_connections_however_many_worlds(cluster):
    node = cluster.add(limits={"database_connections": 2})
    clients = [dial(node.server) for _ in range(40)]
    asked = [c.begin("create_world", f"w{n}") for n, c in enumerate(clients)]
    for client, request in zip(clients, asked):
        client.finish(request)
        client.close()
    where = f"application_name = 'worldd {node.server}'"
    assert (
        3
        <= int(cluster.sql(f"SELECT count(*) FROM pg_stat_activity WHERE {where}"))
        <= 4
    )
