"""Kept points, `fork` and `restore`."""

import pytest

from support import fails, wait_until
from support.worlds import POST_OFFICE, enter, names, notes
from test_host_storage import full_disk


@pytest.fixture
def daemon(start):
    return start("--paused", "--shards", 2, game=POST_OFFICE)


@pytest.fixture
def past(client):
    """Notes a, b and c, with points after a and b, whose ticks it gives."""
    ticks = {}
    for text in "ab":
        client.call("note", {"text": text})
        ticks[text] = client.snapshot(f"after-{text}")
    client.call("note", {"text": "c"})
    return ticks


def labels(client):
    return [point["label"] for point in client.history() if point["label"]]


def reopened(daemon, client):
    assert client.wait_closed()["code"] == "reopening"
    return daemon.connect()


def test_history_lists_the_kept_points_oldest_first(client, past):
    points = client.history()
    assert [(p["label"], p["tick"]) for p in points] == [
        (None, 0),
        ("after-a", past["a"]),
        ("after-b", past["b"]),
    ]
    assert all(p["bytes"] > 0 and p["unix_seconds"] > 1.7e9 for p in points)


def test_a_fork_of_now_is_equal_paused_and_on_disk(start):
    daemon = start("--shards", 2, game=POST_OFFICE)
    client = daemon.connect()
    client.pipeline(("call", "note", {"text": "a"}), ("fork", "copy"))
    expected = client.hash()
    client.call("note", {"text": "later"})
    daemon.restart(crash=True)
    copy = enter(daemon, "copy")
    assert (copy.hash(), notes(copy), copy.ping()["paused"]) == (expected, ["a"], True)
    copy.call("note", {"text": "its own"})
    assert notes(daemon.connect()) == ["a", "later"]


def test_a_fork_of_a_point(daemon, client, past):
    client.fork("by-label", label="after-a")
    client.fork("by-tick", tick=past["b"] + 1, temporary=True)
    assert notes(enter(daemon, "by-label")) == ["a"]
    assert notes(enter(daemon, "by-tick")) == ["a", "b"]
    assert enter(daemon, "by-tick").history() == []
    assert names(daemon.restart()) == ["by-label", "main"]


def test_a_fork_without_its_game_stays_so(daemon, client, past):
    client.fork("bare", game=False)
    for _ in range(2):
        bare = enter(daemon, "bare")
        assert notes(bare) == ["a", "b", "c"]
        with fails("not_found"):
            bare.call("note", {"text": "d"})
        daemon.restart()


def test_a_refused_fork_leaves_nothing(daemon, client, past):
    for code, name, options, word in [
        ("not_found", "copy", {"label": "never"}, "never"),
        ("bad_request", "copy", {"label": "after-a", "tick": 1}, "both"),
        ("bad_request", "copy", {"tick": -1}, "tick"),
        ("bad_request", "copy", {"label": "after-a\0"}, "label"),
        ("bad_request", "copy", {"game": "other"}, "game"),
        ("bad_request", "../copy", {}, "../copy"),
        ("conflict", "main", {}, "main"),
    ]:
        with fails(code, word):
            client.fork(name, options)
    assert names(client) == ["main"]
    assert not list(daemon.data.glob("copy*"))


@pytest.mark.parametrize("crash", [False, True])
def test_restore_puts_the_world_back_and_can_be_undone(daemon, client, past, crash):
    other = daemon.connect()
    before, seen = other.ping(), client.create({})
    client.restore(label="after-a")
    assert other.wait_closed()["code"] == "reopening"
    client = daemon.restart(crash=True) if crash else reopened(daemon, client)

    assert notes(client) == ["a"]
    assert client.ping()["epoch"] != before["epoch"]
    assert client.ping()["tick"] > before["tick"]
    assert client.create({}) > seen
    *kept, present = labels(client)
    assert kept == ["after-a", "after-b"]
    client.restore(label=present)
    assert notes(reopened(daemon, client)) == ["a", "b", "c"]


def test_restore_by_tick_leaves_other_worlds_alone(daemon, client, past):
    client.fork("copy")
    copy = enter(daemon, "copy")
    client.restore(tick=past["b"])
    assert notes(reopened(daemon, client)) == ["a", "b"]
    assert notes(copy) == ["a", "b", "c"]


def test_a_refused_restore_changes_nothing(daemon, client, past):
    with fails("not_found", "never"):
        client.restore(label="never")
    with fails("bad_request", "tick"):
        client.restore(tick="yesterday")
    daemon.write_game("error('broken')")
    with fails("script_error", "broken"):
        client.restore(label="after-a")
    client.call("note", {"text": "d"})
    daemon.write_game(POST_OFFICE)
    client = daemon.restart(crash=True)
    assert notes(client) == ["a", "b", "c", "d"]
    assert labels(client) == ["after-a", "after-b"]


def test_a_restore_that_cannot_be_written_keeps_the_present(daemon, client, past):
    client.create({"Note": {"text": "x" * 100}}, count=2000)
    expected = client.hash()
    with full_disk(daemon):
        with fails("storage_error"):
            client.restore(label="after-a")
        client = reopened(daemon, client)
        assert client.hash() == expected
    daemon.wait_for_log("takes commits again")
    assert daemon.restart().hash() == expected


def test_restore_does_not_send_mail_again(daemon, client):
    client.create_world("zone", game="game")
    zone = enter(daemon, "zone")
    client.pipeline(("call", "post", {"to": "zone", "text": "1"}), ("snapshot", "sent"))
    client.restore(label="sent")
    reopened(daemon, client).call("post", {"to": "zone", "text": "2"})
    wait_until(lambda: "2" in notes(zone))
    assert notes(zone) == ["1", "2"]


def test_a_stop_in_the_middle_of_a_restore_keeps_one_world_or_the_other(
    daemon, client, past
):
    client.begin("restore", {"label": "after-a"})
    client.begin("ping")
    assert notes(daemon.restart()) in (["a"], ["a", "b", "c"])


def test_import_replaces_a_world_with_anothers_export(daemon, client, past):
    page = client.export()
    assert page["next"] is None
    client.create_world("copy", game="game", args={"note": "old"})
    copy = enter(daemon, "copy")
    copy.request("import", page["records"])
    assert copy.wait_closed()["code"] == "reopening"
    expected = client.hash()
    daemon.restart(crash=True)
    assert enter(daemon, "copy").hash() == expected


def test_dropping_a_label_makes_room_for_a_restore(start):
    limits = {"labelled_points": 2, "automatic_points": 1}
    daemon = start("--paused", limits=limits)
    client = daemon.connect()
    client.snapshot("kept")
    client.create({})
    unwanted = client.snapshot("unwanted")
    with fails("overloaded", "labelled_points", "drop_label"):
        client.restore(label="kept")
    client.step()
    client.drop_label("unwanted")
    client = daemon.restart(crash=True)
    assert labels(client) == ["kept"]
    assert unwanted not in [point["tick"] for point in client.history()]
    with fails("not_found", "unwanted"):
        client.drop_label("unwanted")
    client.restore(label="kept")
    assert reopened(daemon, client).count({}) == 0
