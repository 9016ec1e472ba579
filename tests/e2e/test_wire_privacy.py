"""Owners, groups and the closed parts of the schema, by every means of reading."""

import pytest

from support import everything, fails, ids, near
from support.realm import REALM, set_groups

EMAIL = "bob@example.com"
CLOSED = """
    wd.define_type("Odds", { jackpot = "f32" })
    wd.define_type("Aim", { angle = "f32" })
    wd.register("Rigging", { odds = "Odds", x = "f32", y = "f32" }, { read = "server" })
    wd.register("Ballot", "u8", { read = "server", write = "owner" })
    wd.command("shoot", { args = { aims = "Aim[]" }, run = function() end })
    wd.command("grant_gold", {
      args = { odds = "Odds" }, roles = { "service" }, run = print,
    })
"""
PUBLIC_OWNERS = "wd.settings { public_owners = true }"


@pytest.fixture
def daemon(start):
    return start("--paused", game=REALM + CLOSED)


def test_no_way_of_reading_shows_anothers_owner_or_group(daemon, client, watch):
    alice, bob = daemon.join("alice"), daemon.join(EMAIL)
    set_groups(client, EMAIL, ["cabal"])
    nobodys = client.create({})
    bobs = client.create({"@owner": EMAIL, "@group": "cabal"}, parent=nobodys)
    names = ["@owner", "@group"]
    # Bob's subscriptions ask the same, so that sharing them would show.
    theirs = [watch(player, {}, select=names) for player in (bob, alice, bob)]
    everything_copy = watch(alice, {})
    later = client.create({"@owner": EMAIL, "@group": "cabal"})
    for copy in [*theirs, everything_copy]:
        copy.sync()
    assert theirs[0].rows[later] == {"@owner": EMAIL, "@group": "cabal"}
    assert theirs[1].rows == {nobodys: {}, bobs: {}, later: {}}
    assert alice.get(later) == alice.get(later, names) == {}
    assert alice.family(nobodys)["children"] == [[bobs, None]]
    for name in names:
        assert not alice.has(bobs, [name])
        assert alice.count({"all": [name]}) == alice.count({"any": [name]}) == 0
        assert alice.count({"none": [name]}) == 3
        assert alice.count({"where": [[name, ">", ""]]}) == 0
        assert ids(alice, {}, order=name) == [nobodys, bobs, later]
        assert alice.query({}, order=name, limit=2)["next"] == [bobs]
    with fails("forbidden"):
        alice.set(bobs, {"Name": "mine"})
    assert EMAIL.encode() not in alice.received and b"cabal" not in alice.received


def test_a_reload_can_show_owners_to_all_and_hide_them_again(daemon, client, watch):
    bobs = client.create({"@owner": EMAIL, "@group": "cabal"})
    alice = daemon.join("alice")
    by_owner = {"where": [["@owner", "=", EMAIL]]}
    copies = watch(alice, {}), watch(alice, by_owner)
    script = daemon.game / "world.lua"
    source = script.read_text()
    shown = {bobs: {"@owner": EMAIL}}
    for setting, expected in [(PUBLIC_OWNERS, (shown, shown)), ("", ({bobs: {}}, {}))]:
        script.write_text(source + setting)
        client.reload()
        assert (everything(alice), everything(alice, by_owner)) == expected
        for copy, rows in zip(copies, expected):
            copy.sync()
            assert copy.rows == rows
        rules = {row["name"]: row["read"] for row in alice.schema()["components"]}
        assert rules["@owner"] == ("all" if setting else "owner")


def test_a_players_schema_has_only_what_they_may_use(daemon, client):
    def names(schema):
        components = {row["name"] for row in schema["components"]}
        return components, set(schema["commands"]), set(schema["types"])

    mine, whole = names(daemon.join("alice").schema()), names(client.schema())
    assert [a - b for a, b in zip(whole, mine)] == [
        {"@machine", "Secret", "Rigging"},
        {"sight", "groups", "forget", "emit", "grant_gold"},
        {"@machine", "Odds", "Rigging"},
    ]
    assert "Aim" in mine[2]
    assert daemon.join("backend", "service").schema() == client.schema()


def test_no_error_tells_a_player_of_the_closed_schema(daemon, client):
    alice = daemon.join("alice")
    mine = client.create(["Rigging"], owner="alice")
    ids_by_name = {row["name"]: row["id"] for row in client.schema()["components"]}
    outcomes = alice.pipeline(
        ("count", {"all": ["Riggin"]}),
        ("count", {"where": [["Riggin.x", "=", 1]]}),
        ("get", mine, ["Riggin"]),
        ("subscribe", near(1, "Riggin", at=[0, 0])),
        ("set", mine, {ids_by_name["Rigging"]: {}}),
        ("has", mine, [{"type": "Rigging"}]),
        ("call", "grant_gol"),
    )
    assert [error.code for error in outcomes] == ["no_such_component"] * 6 + [
        "not_found"
    ]
    assert not any("did you mean" in error.message for error in outcomes)
    with fails("no_such_component", "did you mean Health"):
        alice.count({"all": ["Helth"]})

    # By its exact name it acts as if no entity had it, whatever field is asked for.
    assert alice.count({"where": [["Rigging.odds.jackpo", "<", "x"]]}) == 0
    assert ids(alice, {}, order="Rigging.odd") == [mine]
    assert ids(alice, near(1, "Secret", of=mine), order="@distance") == []
    with fails("forbidden"):
        alice.set(mine, {"Rigging": {"odd": 1}})
    assert b"jackpot" not in alice.received and b"grant_gold" not in alice.received
