"""The second example game, which spans several worlds."""

import contextlib
import random
import subprocess
import threading
from collections import Counter

import pytest
from support import BUILD, PATIENCE_SECONDS, PROJECT, Closed, WireError
from support import fails, wait_until
from support.lua import AMPLE_TIME

REALM = PROJECT / "examples/realm"
ZONES = ["main", "hills"]


def world_names(daemon):
    with contextlib.closing(daemon.connect()) as client:
        return sorted(world["name"] for world in client.worlds())


@pytest.fixture
def realm(start):
    daemon = start("--tick-rate", 200, game=REALM, limits=AMPLE_TIME)
    wait_until(lambda: world_names(daemon) == sorted(ZONES))
    yield daemon
    assert daemon.script_faults() == []


def enter(daemon, world, identity=None):
    client = daemon.connect()
    client.join(world, {"identity": identity} if identity else {})
    return client


def values_of(client, component):
    return [values for _, values in client.query({"all": [component]})["rows"]]


def pack_of(player):
    """Waits for the player's trader to be in that world."""
    (trader,) = wait_until(lambda: values_of(player, "Pack"))
    return trader["Pack"]


def test_its_own_tests_pass():
    subprocess.run([BUILD / "worldd", "--game", REALM, "--test"], check=True)


def test_a_trader_profits_by_travel_and_never_gets_a_second_start(realm):
    town = enter(realm, "main", "alice")
    town.call("buy", {"good": "iron", "count": 20})
    town.call("travel", {"to": "hills"})
    with fails("rejected", "not in main"):
        town.call("sell", {"good": "iron", "count": 1})
    hills = enter(realm, "hills", "alice")
    assert pack_of(hills) == {"gold": 0, "iron": 20, "wool": 0}
    assert hills.call("sell", {"good": "iron", "count": 20})["gold"] == 180

    admin = enter(realm, "main")
    admin.kick("alice")
    admin.pause()
    admin.step(31 * 200)
    assert values_of(enter(realm, "main", "alice"), "Pack") == []


def test_a_pack_is_private_and_a_gift_is_whole_or_nothing(realm):
    alice, bob = enter(realm, "main", "alice"), enter(realm, "main", "bob")
    with fails("rejected", "not enough wool"):
        alice.call("give", {"to": "bob", "goods": {"gold": 10, "wool": 1}})
    alice.call("give", {"to": "bob", "goods": {"gold": 30}})
    assert bob.notification("event")["payload"]["from"] == "alice"
    assert alice.count({"all": ["Trader"]}) == 2
    assert (pack_of(alice)["gold"], pack_of(bob)["gold"]) == (70, 130)
    with fails("forbidden"):
        alice.call("arrive", {"identity": "alice", "pack": {"gold": 999}})


def test_only_a_guilds_members_read_its_notes(realm):
    alice, bob, eve = [enter(realm, "main", name) for name in ("alice", "bob", "eve")]
    alice.call("found_guild", {"name": "weavers"})
    alice.call("write_note", {"text": "wool is cheap in the hills"})
    with fails("rejected", "taken"):
        eve.call("found_guild", {"name": "weavers"})
    with fails("rejected", "invited"):
        eve.call("accept")
    alice.call("invite", {"identity": "bob"})
    assert values_of(bob, "Note") == []
    bob.call("accept")
    assert [values["Note"]["author"] for values in values_of(bob, "Note")] == ["alice"]
    assert values_of(eve, "Note") == []


def test_the_lobby_starts_a_match_whose_result_comes_home(realm):
    in_town = [enter(realm, "main", name) for name in ("alice", "bob")]
    for player in in_town:
        player.call("queue")
    (world,) = {player.notification("event")["payload"]["world"] for player in in_town}
    with fails("rejected", "no seat"):
        enter(realm, world, "eve")
    alice, bob = enter(realm, world, "alice"), enter(realm, world, "bob")
    for hands in (("stone", "stone"), ("stone", "paper")):
        alice.call("throw", {"hand": hands[0]})
        assert [values["Hand"] for values in values_of(bob, "Hand")] == [""]
        bob.call("throw", {"hand": hands[1]})
        shown = alice.notification("event")["payload"]
        assert (shown["alice"], shown["bob"]) == hands

    assert in_town[0].notification("event")["payload"] == "bob"
    citizens = values_of(in_town[0], "Citizen")
    assert {c["@owner"]: c["Citizen"]["wins"] for c in citizens} == {
        "alice": 0,
        "bob": 1,
    }
    wait_until(lambda: world_names(realm) == sorted(ZONES))


def test_a_trader_whose_zone_is_gone_comes_back(realm):
    enter(realm, "main").drop_world("hills")
    alice = enter(realm, "main", "alice")
    alice.call("travel", {"to": "hills"})
    assert alice.notification("event")["name"] == "turned_back"
    assert pack_of(alice)["gold"] == 100


def wander(links, chance, journeys):
    """Trades and travels in whichever zone the trader is, until the daemon dies."""
    with contextlib.suppress(Closed):
        while True:
            zone = chance.choice(ZONES)
            deal = {
                "good": chance.choice(["wool", "iron"]),
                "count": chance.randint(1, 5),
            }
            _, travelled = links[zone].pipeline(
                ("call", chance.choice(["buy", "sell"]), deal),
                ("call", "travel", {"to": ZONES[1 - ZONES.index(zone)]}),
            )
            if not isinstance(travelled, WireError):
                journeys.release()


def holdings(daemon, players):
    """Waits for all mail to land. Gives each trader's owner, and all the goods."""
    admins = [enter(daemon, zone) for zone in ZONES]

    def everyone():
        found = [values for admin in admins for values in values_of(admin, "Pack")]
        return found if {values["@owner"] for values in found} == set(players) else None

    traders = wait_until(everyone, "every trader to be in a zone")
    goods = Counter()
    for values in traders + [v for admin in admins for v in values_of(admin, "Stock")]:
        goods.update(values.get("Pack") or values["Stock"])
    return sorted(values["@owner"] for values in traders), goods


def test_nothing_is_lost_or_doubled_when_the_daemon_is_killed_amid_travel(realm):
    players = [f"p{number}" for number in range(6)]
    for player in players:
        enter(realm, "main", player)
    before = holdings(realm, players)
    chance = random.Random(1)
    for _ in range(12):
        journeys = threading.Semaphore(0)
        wanderers = [
            threading.Thread(
                target=wander,
                args=(
                    {zone: enter(realm, zone, player) for zone in ZONES},
                    random.Random(chance.random()),
                    journeys,
                ),
            )
            for player in players
        ]
        for wanderer in wanderers:
            wanderer.start()
        moving = all(
            journeys.acquire(timeout=PATIENCE_SECONDS)
            for _ in range(chance.randint(1, 15))
        )
        realm.kill()
        for wanderer in wanderers:
            wanderer.join()
        assert moving
        realm.start()

    # Mail keeps its order, so after a round trip no repeat can still be on its way.
    holdings(realm, players)
    for player in players:
        links = {zone: enter(realm, zone, player) for zone in ZONES}
        (here,) = [zone for zone in ZONES if values_of(links[zone], "Pack")]
        there = ZONES[1 - ZONES.index(here)]
        for start, end in ((here, there), (there, here)):
            links[start].call("travel", {"to": end})
            pack_of(links[end])
    assert holdings(realm, players) == before
