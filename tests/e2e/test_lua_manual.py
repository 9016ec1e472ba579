"""The examples in docs/lua.md do what the page says."""

import re

import pytest

from support import PROJECT, everything, fails, ids, wait_until
from support.c_sdk import shell
from test_manual import code_blocks
from test_new_game import members

PAGE = PROJECT / "docs/lua.md"
*PARTS, MIGRATION, TESTS = code_blocks(PAGE, "lua")
GAME = "\n".join(PARTS)
SECOND = 20  # ticks


@pytest.fixture
def daemon(start):
    daemon = start("--paused", game=GAME)
    yield daemon
    assert "world.lua" not in daemon.log


def test_the_page_names_the_whole_api():
    quoted = " ".join(re.findall(r"`([^`]+)`", PAGE.read_text().replace("```", "")))
    names = members("worldd") | members("worldd.World") | members("worldd.Self")
    names |= members("worldd.Test") | members("worldd.System")
    assert [name for name in names if not re.search(rf"\b{name}\b", quoted)] == []


def test_a_scout_moves_with_its_torch_and_rests(client):
    scout, torch = sorted(everything(client))
    assert client.call("hurt", {"target": scout, "amount": 30}) == 70
    client.step(SECOND)
    assert client.get(scout)["Health"] == {"value": 75}
    assert client.get(torch)["Position"]["x"] == pytest.approx(3)
    with fails("rejected", "no health"):
        client.call("hurt", {"target": torch, "amount": 1})


def test_a_player_joins_sees_what_is_near_and_leaves(daemon, client):
    far = client.create({"Position": {"x": 31}})
    alice = daemon.join("alice")
    assert set(ids(alice, {})) == set(ids(client, {})) - {far}
    daemon.join("bob")
    assert ("joined", "bob") in alice.events()
    client.kick("alice")
    client.step(11 * SECOND)
    assert client.count({"where": [["@owner", "=", "alice"]]}) == 0


def test_a_shrine_wakes_the_fainted_after_its_time(client):
    scout = client.create({"Health": {"value": 0}, "Fainted": True})
    client.interact(scout, client.create({"Shrine": {"health": 40, "seconds": 0.5}}))
    client.step(5)
    assert client.has(scout, ["Fainted"])
    client.step(7)
    assert client.get(scout) == {"Health": {"value": 40}}


def test_a_child_takes_its_parents_team(client):
    child = client.create({"Team": "blue"}, parent=client.create({"Team": "red"}))
    assert client.get(child)["Team"] == "red"


def test_the_visitor_damages(client):
    entity = client.create(["Health"])
    client.visit("damage", ["Health"], target=entity, args={"amount": 25})
    assert client.get(entity) == {"Health": {"value": 75}}


def test_both_kinds_of_wait_outlast_a_restart(daemon, client):
    door, fuse = [client.create({"@machine": {"name": n}}) for n in ("Door", "Fuse")]
    client.interact(fuse, door)
    client.step(2 * SECOND - 5)
    assert [left for _, left in client.events()] == [3, 2]
    client = daemon.restart()
    client.step(SECOND)
    machine = client.get(door)["@machine"]
    assert (machine["state"], machine["vars"]) == ("Open", {"opened_by": fuse})
    client.step(10)
    assert client.get(door)["@machine"]["state"] == "Shut"
    client.step(2 * SECOND)
    assert [left for _, left in client.events()] == [1]
    assert not client.has(fuse, [])


def test_the_migration_turns_gold_into_cents(start):
    old = 'require("worldd").register("Purse", { gold = "u16", name = "string" })'
    daemon = start("--paused", game=old)
    client = daemon.connect()
    purse = client.create({"Purse": {"gold": 3, "name": "Ann"}})
    daemon.write_game(MIGRATION)
    client.reload()
    assert daemon.restart().get(purse) == {"Purse": {"cents": 300, "holder": "Ann"}}


def test_the_pages_tests_pass(make_daemon):
    game = make_daemon(game={"world.lua": GAME, "tests/page.lua": TESTS}).game
    assert shell("worldd --game . --test", game).endswith("2 passed, 0 failed\n")


def test_a_scout_with_nowhere_to_go_comes_back(client):
    scout = client.create({"Health": {"value": 7}})
    client.call("emigrate", {"scout": scout, "to": "nowhere"})
    (returned,) = wait_until(lambda: ids(client, {"where": [["Health.value", "=", 7]]}))
    assert returned != scout
