"""Worlds on several threads, and the mail between them."""

import random
import subprocess
from pathlib import Path

import pytest

from support import BUILD, Closed, WireError, pack_request, wait_until
from support.web import fetch, frame, make_certificate, secure, upgrade
from support.worlds import POST_OFFICE, enter, names, notes
from test_host_storage import stalled_disk

SPIN = 'wd.command("spin", { run = function() while true do end end })'


@pytest.fixture
def daemon(start):
    return start("--shards", 2, game=POST_OFFICE)


def test_worlds_go_to_the_shard_that_has_fewest(start):
    client = start("--shards", 3).connect()
    for name in "nopq":
        client.create_world(name, temporary=True)
    assert [w["shard"] for w in client.worlds()] == [0, 1, 2, 0, 1]
    client.drop_world("o")
    client.create_world("r", temporary=True)
    assert client.worlds()[-1]["shard"] == 2


@pytest.mark.parametrize("count", ["0", "257"])
def test_the_number_of_shards_is_checked(count):
    words = [BUILD / "worldd", "--shards", count, "--check"]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 2 and "--shards" in done.stderr


def test_the_number_of_workers_is_checked():
    done = subprocess.run([BUILD / "worldd", "--workers", "257"], capture_output=True)
    assert done.returncode == 2 and b"--workers must be from 0 to 256" in done.stderr


def test_a_socket_moves_with_its_tls_and_half_a_websocket_frame(start, tmp_path):
    flags, trust = make_certificate(tmp_path / "tls")
    daemon = start("--shards", 2, *flags)
    secure(daemon.connect(), trust).create_world("zone")
    first = frame(pack_request(101, "join", "zone") + pack_request(102, "create", {}))
    second = frame(pack_request(103, "count", {}))
    client = upgrade(daemon, secure(daemon.connect(), trust), early=first + second[:9])
    assert client.finish(101)["world"] == "zone"
    client.socket.raw.sendall(second[9:])
    assert client.finish(103) == 1
    assert secure(daemon.connect(), trust).count({}) == 0


def test_limits_on_connections_count_every_shards(start):
    daemon = start("--shards", 2, limits={"connections": 2})
    first = daemon.connect()
    first.create_world("zone")
    first.join("zone")
    enter(daemon, "main")
    assert daemon.connect().wait_closed()["code"] == "overloaded"


def test_the_largest_buffer_goes_first_whichever_shard_has_it(start):
    daemon = start("--shards", 2, limits={"all_buffers_bytes": 10 << 20})
    daemon.connect().create_world("zone")
    request = pack_request(9, "ping", "x" * (8 << 20))
    large = enter(daemon, "zone")
    large.write_bytes(request[: 5 << 20])
    wait_until(lambda: unread_bytes(daemon) == 0)
    small = [enter(daemon, "main") for _ in range(3)]
    for client in small:
        client.write_bytes(request[: 3 << 19])
    assert "all_buffers_bytes" in large.wait_closed()["message"]
    assert len(enter(daemon, "main").clients()) == 4


def unread_bytes(daemon):
    """What the kernel holds of the streams to and from it."""
    port = f":{daemon.address[1]:04X}"
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    ours = [r[4] for r in rows if r[1].endswith(port) or r[2].endswith(port)]
    return sum(int(queue, 16) for queues in ours for queue in queues.split(":"))


def test_a_stuck_world_leaves_the_other_shard_and_the_port_alone(start):
    limits = {"command_cpu_ms": 86_400_000, "commit_lag_seconds": 1}
    daemon = start("--shards", 2, game=POST_OFFICE + SPIN, limits=limits)
    daemon.connect().create_world("stuck", game="game")
    enter(daemon, "stuck").begin("call", "spin")
    try:
        wait_until(lambda: b"a tick is overdue" in fetch(daemon, "/healthz").body)
        assert fetch(daemon, "/healthz").status == 503
        main = enter(daemon, "main")
        main.call("post", {"to": "stuck", "text": "later"})
        main.create_world("third")
        assert enter(daemon, "third").create({}) > 0
        assert names(main) == ["main", "stuck", "third"]
    finally:
        daemon.kill()
    stuck = enter(daemon.start(), "stuck")
    wait_until(lambda: notes(stuck) == ["later"])


def test_a_stalled_store_leaves_its_neighbour_on_the_shard_alone(start):
    daemon = start("--paused", "--shards", 1)
    daemon.connect().create_world("zone")
    main, zone = daemon.connect(), enter(daemon, "zone")
    with stalled_disk(daemon):
        waiting = main.begin("create", {})
        assert zone.create({}) > 0
        assert daemon.connect().ping()["durable_tick"] == 0
    assert main.finish(waiting) > 0


def test_a_restore_does_not_wait_for_mail_to_a_stalled_world(start):
    daemon = start("--paused", game=POST_OFFICE)
    main = enter(daemon, "main")
    main.create_world("zone", game="game")
    zone = enter(daemon, "zone")
    zone.snapshot("before")
    with stalled_disk(daemon):
        zone.call("post", {"to": "main", "text": "1"})
        wait_until(lambda: notes(main))
        zone.restore(label="before", force=True)
        enter(daemon, "zone").call("post", {"to": "main", "text": "2"})
    wait_until(lambda: "2" in notes(main))
    assert notes(main) == ["1", "2"]


def test_who_waits_for_a_restore_is_told_that_the_world_was_dropped(start):
    daemon = start("--paused")
    admin = daemon.connect()
    for name in ("slow", "zone"):
        admin.create_world(name)
    slow, dropper, zone = (enter(daemon, name) for name in ("slow", "zone", "zone"))
    with stalled_disk(daemon, "slow"):
        slow.begin("create", {})
        wait_until(lambda: enter(daemon, "slow").count({}))
        dropper.begin("drop_world", "slow")  # the restored zone opens only after this
        zone.snapshot("before")
        zone.restore(label="before")
        late = daemon.connect()
        joining = late.begin("join", "zone")
        admin.worlds()
        admin.drop_world("zone")
        assert late.outcome(joining).code == "not_found"


def test_a_daemon_starts_with_more_worlds_than_descriptors(start):
    daemon = start("--shards", 2, wrapper=["prlimit", "--nofile=128"])
    worlds = [f"w{n}" for n in range(150)]
    assert not any(daemon.connect().pipeline(*[("create_world", w) for w in worlds]))
    assert len(daemon.restart().worlds()) == 151
    assert enter(daemon, "w77").create({}) > 0


def test_a_game_founds_a_world_and_writes_to_it(daemon, client):
    client.call("found", {"name": "zone"})
    wait_until(lambda: "zone" in names(client))
    client.pipeline(*[("call", "post", {"to": "zone", "text": t}) for t in "abc"])
    zone = enter(daemon, "zone")
    wait_until(lambda: len(notes(zone)) >= 4)
    assert notes(zone) == ["welcome", "a", "b", "c"]


def test_mail_for_no_world_comes_back(client):
    client.call("post", {"to": "nowhere", "text": "a"})
    assert wait_until(lambda: notes(client)) == ["a came back: not_found"]


def test_a_match_reports_its_result_and_closes(daemon, client):
    client.call("found", {"name": "match", "temporary": True})
    wait_until(lambda: "match" in names(client))
    player = enter(daemon, "match", identity="alice")
    player.call("finish")
    assert player.wait_closed()["code"] == "not_found"
    assert (names(client), notes(client)) == (["main"], ["result"])


@pytest.mark.parametrize("crash", [False, True])
def test_mail_runs_once_and_in_order_across_restarts(daemon, client, crash):
    client.create_world("zone", game="game", tick_rate=500)
    expected = [str(n) for n in range(24)]
    for first in range(0, 24, 4):
        texts = expected[first : first + 4]
        client.pipeline(*[("call", "post", {"to": "zone", "text": t}) for t in texts])
        client = daemon.restart(crash)
    zone = enter(daemon, "zone")
    wait_until(lambda: expected[-1] in notes(zone))
    assert (notes(zone), notes(client)) == (expected, [])


def test_worlds_come_and_go_under_everyones_feet_until_the_stop(daemon):
    chance, worlds, pending = random.Random(5), ["main", "a", "b", "c"], []

    def any_request():
        name = chance.choice(worlds)
        return chance.choice(
            [
                ("create_world", name, {"game": "game", "temporary": name == "c"}),
                ("drop_world", name),
                ("fork", name),
                ("restore", {"tick": 10**9}),
                ("call", "post", {"to": name, "text": "x"}),
                ("call", "found", {"name": name}),
                ("history",),
            ]
        )

    for _ in range(150):
        client = daemon.connect()
        requests = [("join", chance.choice(worlds)), any_request(), any_request()]
        client.write_bytes(
            b"".join(pack_request(i, *r) for i, r in enumerate(requests))
        )
        pending.append(client)
        if len(pending) > 6:
            oldest = pending.pop(0)
            try:
                outcome = oldest.outcome(2)
                assert (
                    not isinstance(outcome, WireError)
                    or outcome.code != "storage_error"
                )
            except Closed:
                assert oldest.wait_closed()["code"] in ("reopening", "not_found")
            oldest.close()
    assert not any(world["trouble"] for world in daemon.restart().worlds())
