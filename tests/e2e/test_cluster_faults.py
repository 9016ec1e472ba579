"""One fault at a time: of a node, of its way to the database, and of the database.

A node that is to lose its lease has a short one, which load may end early too."""

import contextlib
import signal
import struct
import subprocess

import pytest

from support import Closed, WireError, fails, wait_until, web
from support.cluster import Cluster, Postgres, psql
from support.worlds import POST_OFFICE, names, notes

SHORT = {"lease_seconds": 4}


@pytest.fixture
def cluster(make_cluster):
    return make_cluster(game=POST_OFFICE)


def figure(node, name):
    text = web.fetch(node, "/metrics").body.decode()
    return int(text.split(f"\nworldd_{name} ")[1].split()[0])


def outcomes(client, requests):
    """What came of each, until the connection closed."""
    found = []
    with contextlib.suppress(Closed):
        for request in requests:
            found.append(client.outcome(request))
    return found


def kill_and_deliver(cluster, node):
    """Returns once the database has dealt with all that waited in its cable."""
    sessions = f"pg_stat_activity WHERE application_name = 'worldd {node.server}'"
    node.kill()
    node.cable.open.set()
    wait_until(lambda: not cluster.sql(f"SELECT pid FROM {sessions}"))


def test_a_dead_nodes_worlds_go_on_elsewhere(cluster):
    a = cluster.add(limits=SHORT)
    client = cluster.enter()
    client.create_world("zone")
    client.create_world("match", temporary=True)
    b, c = cluster.grow(2)
    client.call("note", {"text": "kept"}, key="k")
    seen = cluster.enter(ack="applied").create({})
    a.kill()
    client = cluster.enter()
    client.call("note", {"text": "kept"}, key="k")
    assert notes(client) == ["kept"] and client.create({}) > seen
    assert {cluster.enter("zone").server, client.server} == {b.server, c.server}
    assert names(client) == ["main", "zone"]
    assert figure(b, "worlds_taken_total") == 1


def test_a_node_that_restarts_at_its_address_waits_for_its_old_lease(cluster):
    node = cluster.add(limits=SHORT)
    cluster.enter().call("note", {"text": "kept"})
    node.flags += ["--listen", node.server]
    assert notes(node.restart(crash=True)) == ["kept"]


@pytest.mark.parametrize("temporary", [False, True], ids=["stored", "temporary"])
def test_a_node_that_wakes_too_late_answers_nothing(cluster, temporary):
    a = cluster.add(limits=SHORT)
    a.connect().create_world("zone", game="game", temporary=temporary, paused=True)
    b = cluster.add()
    clients = [cluster.enter("zone", **ack) for ack in ({}, {}, {"ack": "applied"})]
    a.process.send_signal(signal.SIGSTOP)
    try:
        wait_until(lambda: len(b.connect().nodes()) == 1)
        late = ("call", "note", {"text": "late"})
        asked = [c.begin(*r) for c, r in zip(clients, [("count", {}), late, late])]
    finally:
        a.process.send_signal(signal.SIGCONT)
    for client, request in zip(clients, asked):
        assert all(isinstance(o, WireError) for o in outcomes(client, [request]))
        assert client.wait_closed()["code"] == "reopening"
    if temporary:
        wait_until(lambda: names(b.connect()) == ["main"])
    else:
        client = cluster.enter("zone", through=[a])
        assert (client.server, notes(client)) == (b.server, [])
    wait_until(lambda: len(b.connect().nodes()) == 2)


def test_a_node_that_is_cut_off_gives_up_and_comes_back(cluster):
    a, b = cluster.add(limits=SHORT, cable=True), cluster.add()
    client = cluster.enter()
    client.call("note", {"text": "before"})
    a.cable.open.clear()
    with fails("storage_error"):
        client.call("note", {"text": "in the cable"})
    assert client.wait_closed()["code"] == "reopening"
    wait_until(lambda: web.fetch(a, "/healthz").status == 503)
    assert figure(a, "lease_held") == 0
    with fails("storage_error", "lease_seconds"):
        a.connect().worlds()
    wait_until(lambda: len(b.connect().nodes()) == 1)
    cluster.enter(through=[b]).call("note", {"text": "after"})
    a.cable.open.set()
    wait_until(lambda: web.fetch(a, "/healthz").status == 200)
    assert figure(a, "lease_lapses_total") >= 1
    b.stop()
    assert notes(cluster.enter()) == ["before", "after"]


def test_a_late_commit_never_lands_even_where_no_successor_has_written(cluster):
    a, bare = cluster.add(limits=SHORT, cable=True), cluster.add(game=None)
    client = cluster.enter()
    client.call("note", {"text": "before"})
    a.cable.close_before = b"in the cable"
    with fails("storage_error"):
        client.call("note", {"text": "in the cable"})
    wait_until(lambda: len(bare.connect().nodes()) == 1)
    kill_and_deliver(cluster, a)
    assert notes(cluster.add().connect()) == ["before"]


def test_worldctl_waits_for_a_world_whose_node_has_just_died(cluster):
    a, b = cluster.add(limits=SHORT), cluster.add()
    a.kill()
    assert b.ctl_json("join", "main")["nodes"][0] == b.server


def test_worldctl_says_who_sent_it_to_a_node_that_it_cannot_reach(cluster, nobody):
    cluster.add("--advertise", nobody.server)
    refusal = cluster.add().ctl("--timeout", 2, "nodes", status=1).stderr
    assert "redirected" in refusal and "--advertise" in refusal


def test_a_drop_that_comes_late_spares_the_next_world_of_that_name(cluster):
    b, a = cluster.add(), cluster.add(cable=True)
    main = cluster.enter()
    main.create_world("zone")
    main.move("zone", b.server)
    main.drain(a.server)
    a.cable.close_before = b"drop_world"
    late = a.connect()
    asked = late.begin("drop_world", "zone")
    wait_until(lambda: not a.cable.open.is_set())
    main.drop_world("zone")
    main.create_world("zone", game="game", args={"note": "second"})
    a.cable.cut()
    with fails("storage_error"):
        late.finish(asked)
    kill_and_deliver(cluster, a)
    for _ in range(2):  # b reads its post after each answer
        assert names(main) == ["main", "zone"]
    assert notes(cluster.enter("zone")) == ["second"]


def test_an_answer_that_comes_twice_does_not_repeat_its_request(cluster):
    """The other node is played by hand, in the messages of format version 1."""
    client = cluster.add().connect()
    cluster.sql(
        "INSERT INTO worldd_nodes"
        " VALUES (-1, '127.0.0.1:1', '/', 0, false, '1 day', now(), 2);"
        "INSERT INTO worldd_worlds (name, node, sequence) VALUES ('zone', -1, 1)"
    )

    def next_number():
        take = "DELETE FROM worldd_post WHERE recipient = -1 RETURNING body"
        body = bytes.fromhex(wait_until(lambda: cluster.sql(take))[2:])
        assert b"drop_world" in body
        return struct.unpack_from("<IQ", body)[1]

    def answer(*outcomes):
        for number, code in outcomes:
            body = struct.pack("<IQIII", 1, number, code, 0, 0).hex()
            cluster.sql(
                "INSERT INTO worldd_post (recipient, sender, body)"
                f" SELECT max(id), -1, '\\x{body}' FROM worldd_nodes"
            )

    ok, redirect = 0, 17
    asked = client.begin("drop_world", "zone")
    first = next_number()
    answer((first, redirect))
    second = next_number()
    answer((first, redirect), (second, ok))
    client.finish(asked)
    assert cluster.sql("SELECT count(*) FROM worldd_post") == "0"


def test_a_commit_whose_answer_is_lost_is_settled_and_counts_once(cluster):
    node = cluster.add(cable=True)
    client = cluster.enter()
    node.cable.lose_answer_to = b"unanswered"
    client.call("note", {"text": "unanswered"})
    assert node.cable.lose_answer_to is None
    client.call("note", {"text": "next"})
    node.cable.cut()
    assert [point["tick"] for point in client.history()] == [0]
    node.stop()
    assert cluster.sql("SELECT count(*) FROM worldd_nodes") == "0"
    assert notes(node.start().connect()) == ["unanswered", "next"]


def test_an_upload_whose_answer_is_lost_finds_out_how_it_went(cluster, daemon):
    node = cluster.make(cable=True)
    node.cable.lose_answer_to = b"COMMIT"
    daemon.stop()
    upload = "upload", daemon.data, "--store", node.env["WORLDD_STORE"]
    assert daemon.ctl(*upload).stdout.startswith("Uploaded 1 world")
    assert node.cable.lose_answer_to is None
    assert cluster.sql("SELECT name FROM worldd_worlds WHERE sequence > 0") == "main"


def test_an_upload_that_is_cut_off_as_it_commits_adds_nothing(cluster, daemon):
    cluster.add().stop()
    cluster.sql(
        "DELETE FROM worldd_worlds;"
        "CREATE FUNCTION quit() RETURNS trigger LANGUAGE plpgsql AS"
        " 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NULL; END';"
        "CREATE CONSTRAINT TRIGGER quit AFTER INSERT ON worldd_worlds"
        " INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION quit()"
    )
    daemon.stop()
    refusal = daemon.ctl("upload", daemon.data, "--store", cluster.url, status=1)
    assert "nothing was uploaded" in refusal.stderr
    assert cluster.sql("SELECT count(*) FROM worldd_worlds") == "0"


def test_a_row_that_a_dead_node_left_locked_does_not_hold_up_failover(cluster):
    a, b = cluster.add(limits=SHORT), cluster.add()
    url = f"{cluster.url}&application_name=worldd%20{a.server}"
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    with subprocess.Popen(psql(url), **pipes) as session:
        session.stdin.write("BEGIN; SELECT name FROM worldd_worlds FOR UPDATE;\n")
        session.stdin.flush()
        assert session.stdout.readline() == "main\n"
        a.kill()
        assert cluster.enter().server == b.server


def test_all_goes_on_after_the_database_was_away(tmp_path):
    with contextlib.ExitStack() as cleanup:
        postgres = cleanup.enter_context(contextlib.closing(Postgres()))
        cluster = Cluster(postgres, tmp_path, game=POST_OFFICE)
        cleanup.callback(cluster.close)
        patient, hasty = cluster.add(), cluster.add(limits=SHORT)
        patient.connect().create_world("match", game="game", temporary=True)
        main, match = cluster.enter(), cluster.enter("match")
        assert match.server == hasty.server
        match.call("note", {"text": "in memory"})
        postgres.stop("immediate")
        waiting = main.begin("call", "note", {"text": "waited"})
        assert match.wait_closed()["code"] == "reopening"
        postgres.start()
        main.finish(waiting)
        assert notes(main) == ["waited"]
        assert notes(cluster.enter("match")) == ["in memory"]
