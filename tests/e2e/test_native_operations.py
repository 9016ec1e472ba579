"""What a native module can do to the world, beyond the ECS library."""

import math

import pytest

from support import StartFailed, everything, fails, wait_until
from support.lua import Game
from support.native import HEADER, LOADING, module_source

LUA = """
    wd.register("Moth", {})
    wd.register("Meddler", {})
    wd.register("Crown", {}, { unique = true })
    wd.register("Leash", { on = "entity", tight = "bool" })
    wd.prefab("Torch", { components = { Name = "torch" } })
    wd.prefab("Scout", {
      components = { Health = { value = 5 }, Name = "scout" },
      children = { light = "Torch" },
    })
    wd.on_message("Note", function(_, _, blow) note(blow.damage, blow.by) end)
    wd.on_message("Born", function(_, _, payload) note("born", payload) end)
    wd.command("letter", {
      args = { damage = "i32", by = "string" },
      roles = { "world" },
      run = function(world, blow) note(world.caller, blow.damage, blow.by) end,
    })
"""


class Steward(Game):
    def act(self, verb, a="", b="", c="", **rest):
        order = {"verb": verb, "a": a, "b": b, "c": c, "x": 0, "y": 0, "fail": False}
        return self.call("act", order | rest)

    def undone(self, *words, **rest):
        with fails("rejected", "second thoughts"):
            self.act(*words, **rest, fail=True)

    def place(self, x, **values):
        return self.create({"Position": {"x": x}, "Health": {"value": x}, **values})


@pytest.fixture
def game(play_with, compile_c):
    return Steward(
        play_with(compile_c(module_source("steward.c")), LUA + LOADING).daemon
    )


def payloads(client):
    return [payload for _, payload in client.events()]


def test_it_creates_from_a_prefab_with_an_owner_and_a_parent(game):
    camp = game.create({})
    game.undone("create", "Scout", "alice", "guard", entity=camp)
    assert game.count({}) == 1
    scout = game.act("create", "Scout", "alice", "guard", entity=camp, x=3)
    mine = everything(game.client, {"where": [["@owner", "=", "alice"]]})
    assert mine.pop(scout) == {
        "@owner": "alice",
        "@parent": {"entity": camp, "name": "guard"},
        "Health": {"value": 5},
        "Name": "create",
        "Stamina": 3,
    }
    (torch,) = mine.values()
    assert torch["@parent"] == {"entity": scout, "name": "light"}


def test_messages_and_timers_pass_between_c_and_lua(game):
    entity = game.create({})
    game.undone("send", "Note", entity=entity)
    game.act("send", "Note", entity=entity, x=0.25)
    for _ in range(2):
        game.act("send", "Note", "fuse", entity=entity, x=0.25)
    assert [game.act("cancel", "fuse", entity=entity) for _ in "12"] == [True, False]
    game.act("send", "Note", "alarm", entity=entity, y=4e9)
    game.run('world:send(input, "Blow", { damage = 9, by = "Lua" })', entity)
    game.step(1)
    assert game.trail() == [] and game.get(entity) == {"Stamina": 9, "Name": "Lua"}
    game.undone("cancel", "alarm", entity=entity)
    game.restart()
    game.step(5)
    assert game.trail() == ["7 send"] and game.act("cancel", "alarm", entity=entity)


@pytest.mark.parametrize("payload", [{"by": "me"}, {"damage": "much", "by": "me"}])
def test_a_message_that_does_not_fit_its_handler_is_kept(game, payload):
    entity = game.create({})
    game.request("send", entity, "Blow", payload)
    game.step(1)
    assert game.get(entity) == {} and "payload.damage" in str(game.failures())


def test_an_event_reaches_its_audience(game):
    alice, bob = game.daemon.join("alice"), game.daemon.join("bob")
    game.act("groups", "bob", "reds")
    game.undone("groups", "alice", "reds")
    game.undone("shout", "never")
    game.act("shout", "all")
    game.act("emit", "alice")
    game.act("emit", "", "reds")
    game.act("forget", "bob")
    game.act("emit", "", "reds")
    for player in (alice, bob):
        assert payloads(player) == ["all", {"damage": 7, "by": "emit"}]


def test_mail_is_posted_unless_it_is_undone(game):
    game.undone("post", "main", "letter")
    game.act("post", "main", "letter")
    assert wait_until(game.trail) == ["@main 7 post"] and game.trail() == []


def test_a_sight_is_set_and_saved_and_a_player_is_kicked(game):
    places = [game.place(x) for x in (1, 2, 30)] + [game.place(40, Goblin=True)]
    game.act("sight", "Health.value", ">", x=1, y=10)
    game.undone("sight", y=100)
    game.restart()
    alice = game.daemon.join("alice")
    assert list(everything(alice)) == [places[1], places[3]]
    game.undone("kick", "alice")
    assert alice.ping()
    game.act("kick", "alice", "rude")
    assert alice.wait_closed() == {"code": "kicked", "message": "rude"}


def test_searches_agree_with_the_protocols_queries(game):
    first = game.place(0, Name="a")
    game.place(1, KnockedOut=True)
    for x in (5, 3, 4, 50):
        leash = {"on": first if x == 5 else None, "tight": x == 4}
        game.place(x, Name=f"n{x}", Stamina=x / 10, Leash=leash)
    for path, op, operand in (
        ("Health.value", ">=", 0),
        ("Health.value", ">", 99),
        ("Stamina", "=", 0.3),
        ("Name", ">", "n3"),
        ("Leash.on", "=", first),
        ("Leash.tight", "=", True),
    ):
        near = {"component": "Position", "of": first, "radius": 10}
        query = {"none": ["KnockedOut"], "where": [[path, op, operand]], "near": near}
        ids = [row[0] for row in game.query(query)["rows"]]
        others = [e for e, _ in game.query(query, order="@distance")["rows"]]
        given = {"c": operand} if isinstance(operand, str) else {"x": float(operand)}
        count, listed, nearest = (
            game.act(verb, path, op, entity=first, y=10, **given)
            for verb in ("count", "list", "nearest")
        )
        assert count == len(ids) and listed == [*[*ids, 0, 0][:2], len(ids)]
        assert nearest == next((e for e in others if e != first), None)
        game.act("sight", path, op, entity=first, y=10, **given)
        assert list(everything(game.daemon.join("alice"))) == ids


def test_only_and_owned(game):
    assert game.act("only", "Crown") is None
    king = game.create(["Crown", "Goblin"], owner="bob")
    game.create(["Name"], owner="alice")
    assert game.act("only", "Crown") == game.act("owned", "bob", "Goblin") == king
    assert game.act("owned", "alice", "Goblin") is None


def test_an_iteration_reads_its_values_at_once_and_its_structure_afterwards(game):
    alice = game.daemon.join("alice")
    for x in range(200):
        game.place(x, **({"Moth": True} if x < 3 else {}))
    game.step(2)
    assert payloads(alice) == [1, 2, 3] and game.trail() == ["born nil"] * 3
    assert game.count({"all": ["Moth"]}) == 0 and game.count({}) == 197 + 6


def test_bad_arguments_are_named_and_change_nothing(game):
    entity = game.place(0)
    for words, rest, cause in (
        (["create", "Scuot"], {}, "Scout"),
        (["create", "Scout"], {"entity": 999}, "999"),
        (["create", "Scout", "", "guard"], {}, "parent"),
        (["create", "Scout", "x" * 300], {}, "owner is over"),
        (["send", "Note"], {"entity": 999}, "999"),
        (["send"], {"entity": entity}, "the message must be"),
        (["send", "Note"], {"entity": entity, "x": -1}, "not negative"),
        (["send", "Note"], {"entity": entity, "x": 1, "y": 1}, "not both"),
        (["emit"], {}, "no audience"),
        (["shout", "x" * 70_000], {}, "payload"),
        (["kick"], {}, "the identity"),
        (["count", "Helth.value", "="], {}, "Health"),
        (["count", "Health.value", "=="], {}, "the op cannot be '=='"),
        (["count", "Health.value", "=", "five"], {}, "this text"),
        (["count", "Name", "="], {}, "this number"),
        (["count", "Goblin", "="], {}, "cannot be compared"),
        (["sight"], {"y": -math.pi}, "radius"),
        (["only", "Goblin"], {}, "unique"),
    ):
        with fails("script_error", "probe.so: ", cause):
            game.act(*words, **rest)
    assert game.count({}) == 1


def test_a_parallel_system_and_an_entry_point_are_refused(game, play_with, compile_c):
    cause = "wd_module_emit needs the call of the callback that is running"
    game.act("shout", "so that the module has a call to keep")
    game.create(["Meddler"])
    game.step(1)
    assert cause in game.system("meddle")["last_error"]
    early = 'return wd_module_emit(NULL, "early", WD_NO_PAYLOAD, NULL, error);'
    with pytest.raises(StartFailed, match=cause):
        play_with(compile_c(HEADER + "WD_MODULE(module, error) { %s }" % early))
