"""Mail, messages and changes on their way while a game stops or is upgraded."""

import pytest
from support import everything, fails, wait_until
from support.lua import files_of
from support.worlds import add_game, enter

# Purses with a Name leave for that world as the game stops, so their letters wait.
PURSES = """
    wd.register("Purse", { %(field)s = "u32" }, { drop = { %(drop)s } })
    local function keep(world, args)
      world:create { Purse = { %(field)s = assert(args.%(field)s) } }
    end
    wd.command("arrive", {
      args = { %(field)s = "u32" }, roles = { "world" }, run = keep,
    })
    wd.on_returned(function(world, _, args) keep(world, args) end)
    wd.on_message("Refund", function(world, _, payload) keep(world, payload) end)
    wd.system("emigrate", { destroy = function(world)
      world:each({ all = { "Purse", "Name" } }, function(_, entity, purse, to)
        world:post(to.value, "arrive", { %(field)s = purse.%(field)s })
        world:destroy(entity)
      end)
    end })
"""
GOLD = PURSES % {"field": "gold", "drop": ""}
CENTS = (
    PURSES % {"field": "cents", "drop": '"gold"'}
    + """
    local function to_cents(_, payload) return { cents = payload.gold * 100 } end
    wd.migration("gold to cents", function(world)
      world:each({ all = { "Purse" } }, function(_, _, purse)
        purse.cents = purse.gold * 100
      end)
    end, REWRITES)
"""
)
BOTH = CENTS.replace("REWRITES", "{ mail = to_cents, messages = to_cents }")
NEITHER = CENTS.replace("REWRITES", "nil")


def purses(*clients):
    rows = [everything(client, {"all": ["Purse"]}) for client in clients]
    return sorted(row["Purse"].get("cents") for one in rows for row in one.values())


def ten_purses(play, to):
    game = play(GOLD)
    game.create_world("forest", game="game")
    for gold in range(1, 11):
        game.create({"Purse": {"gold": gold}, **({"Name": to} if gold > 5 else {})})
    return game


UPGRADES = {
    "restart": lambda game: game.restart(),
    "reload": lambda game: game.reload(),
}
CENTS_OF = list(range(100, 1001, 100))


@pytest.mark.parametrize("upgrade", UPGRADES)
@pytest.mark.parametrize("to", ["forest", "nowhere"])
def test_letters_are_rewritten_once(play, upgrade, to):
    game = ten_purses(play, to)
    game.edit(BOTH)
    UPGRADES[upgrade](game)
    forest = enter(game.daemon, "forest")
    wait_until(lambda: len(purses(game, forest)) == 10)
    assert purses(game, forest) == CENTS_OF
    assert purses(forest) == (CENTS_OF[5:] if to == "forest" else [])
    assert game.failures() == []


def test_letters_that_nothing_rewrites_are_kept_until_something_does(play):
    game = ten_purses(play, "forest")
    game.edit(NEITHER)
    game.restart()
    wait_until(lambda: len(game.failures()) == 5)
    assert [row["payload"]["gold"] for row in game.failures()] == [6, 7, 8, 9, 10]
    game.edit(BOTH.replace("payload.gold", "payload.glod"))
    game.reload()
    assert game.retry_failures("all") == 0
    assert "gold to cents failed to rewrite arrive" in game.failures()[0]["error"]
    game.edit(BOTH)
    game.reload()
    assert (game.retry_failures("all"), purses(game)) == (5, CENTS_OF)


def test_an_older_sender_is_understood_and_an_older_receiver_waits(play):
    game = play(GOLD)
    game.create_world("forest", game="game")
    forest = enter(game.daemon, "forest")
    game.edit(BOTH)
    game.reload(world_only=True)
    forest.call("run", {"code": "world:post('main', 'arrive', { gold = 1 })"})
    wait_until(lambda: purses(game) == [100])
    game.run("world:post('forest', 'arrive', { cents = 250 })")
    game.daemon.wait_for_log("waits until this world is reloaded")
    assert purses(forest) == []
    forest.reload()
    wait_until(lambda: purses(forest) == [250])
    assert (purses(game), game.failures(), forest.failures()) == ([100], [], [])


def test_another_games_letters_are_rewritten_only_if_they_are_older(play):
    game = play(GOLD)
    file = add_game(game.daemon, "zone", files_of(GOLD)["world.lua"])
    file.with_name("basics.lua").write_text(files_of("")["basics.lua"])
    game.restart()
    game.create_world("forest", game="zone")
    game.create({"Purse": {"gold": 1}, "Name": "forest"})
    file.write_text(files_of(BOTH)["world.lua"])
    game.restart()
    game.run("world:post('forest', 'arrive', { cents = 250 })")
    forest = enter(game.daemon, "forest")
    wait_until(lambda: purses(forest) == [100, 250])


@pytest.mark.parametrize("upgrade", UPGRADES)
def test_messages_are_rewritten_once_and_keep_their_time(play, upgrade):
    game = play(GOLD.replace("keep(world, payload)", "error('not yet')"))
    entity = game.create({})
    game.send(entity, "Refund", {"gold": 1})
    game.send(entity, "Refund", {"gold": 2}, seconds=1)
    game.send(entity, "Refund", {"gold": 3}, seconds=2, timer="late")
    game.send(entity, "Refund", {"gold": 4}, seconds=2, timer="never")
    game.step()
    sends = f"world:send({entity}, 'Refund', {{ cents = 5 }}) world:each({{ all"
    game.edit(BOTH.replace('world:each({ all = { "Purse" }', sends + ' = { "Purse" }'))
    UPGRADES[upgrade](game)
    game.restart(crash=True)
    assert game.cancel(entity, "never")
    assert (game.retry_failures("all"), purses(game)) == (1, [100])
    game.step(9)
    assert purses(game) == [5, 100, 200]
    game.step(10)
    assert purses(game) == [5, 100, 200, 300]


def test_a_rewrite_that_returns_nothing_keeps_and_one_that_fails_refuses(play):
    game = play(GOLD)
    entity = game.create({})
    game.send(entity, "Other", {"n": 1}, seconds=1)
    other = 'wd.on_message("Other", function(_, _, payload) note(payload.n) end)'
    game.edit(BOTH + other)
    with fails("script_error", "gold to cents", "rewrite Other"):
        game.reload()
    game.edit(CENTS.replace("REWRITES", "{ letters = to_cents }"))
    with fails("script_error", "letters"):
        game.reload()
    game.edit(CENTS.replace("REWRITES", "{ messages = function() end }") + other)
    game.reload()
    game.step(10)
    assert game.trail() == ["1"]


WATCHED = """
    local function hear(event)
      return function(world, entity) world:create { Name = event .. " " .. entity } end
    end
    wd.watch("hear", {
      query = { all = { "Health" } },
      added = hear "added", modified = hear "modified", removed = hear "removed",
    })
    wd.system("poison", {
      query = { all = { "Health", "Goblin" } },
      each = function(world, entity, health)
        health.value = 0
        world:remove(entity, { "Goblin" })
      end,
    })
"""


def heard(game):
    rows = everything(game.client, {"all": ["Name"]})
    game.destroy(list(rows))
    return [values["Name"] for _, values in sorted(rows.items())]


def go_to_copy(game):
    game.client = enter(game.daemon, "copy")
    game.pause()


def export_and_import(game):
    file = game.daemon.folder / "world.jsonl"
    game.daemon.ctl("export", file)
    game.daemon.ctl("import", file, "--world", "copy")
    go_to_copy(game)


def narrow_the_query(game):
    game.edit(WATCHED.replace('{ "Health" } }', '{ "Health" }, none = { "Notes" } }'))
    game.reload()


INTERLUDES = {
    **UPGRADES,
    "crash": lambda game: game.restart(crash=True),
    "two crashes": lambda game: [game.restart(crash=True) for _ in range(2)],
    "fork": lambda game: (game.fork("copy"), go_to_copy(game)),
    "export": export_and_import,
    "new query": narrow_the_query,
}


@pytest.mark.parametrize("interlude", INTERLUDES)
def test_a_watcher_hears_of_each_change_once_whatever_comes_between(play, interlude):
    game = play(WATCHED)
    poisoned = game.create(["Health", "Goblin"])
    dies, _, returns = game.create(["Health"], count=3)
    game.step()
    assert len(heard(game)) == 4
    game.destroy([dies, game.create(["Health"])])
    game.remove(returns, ["Health"])
    game.add(returns, ["Health"])
    born = game.create(["Health"])
    game.set(born, {"Health": {"value": 1}})
    INTERLUDES[interlude](game)
    game.step(2)
    assert heard(game) == [
        f"modified {poisoned}",
        f"removed {dies}",
        f"modified {returns}",
        f"added {born}",
    ]
    if interlude not in ("fork", "export"):
        game.restart(crash=True)
    game.step(2)
    assert heard(game) == []


@pytest.mark.parametrize("upgrade", UPGRADES)
def test_a_watcher_hears_what_destroy_and_a_migration_write(play, upgrade):
    write = "function(world) world:set(%d, { Health = { value = 7 } }) end"
    game = play(WATCHED + f'wd.system("last", {{ destroy = {write % 1} }})')
    assert game.create(["Health"], count=3) == [1, 2, 3]
    game.step()
    heard(game)
    game.edit(WATCHED + f'wd.migration("hurt", {write % 2})')
    UPGRADES[upgrade](game)
    assert game.value(1, "Health") == {"value": 7}
    game.step()
    assert heard(game) == ["modified 1", "modified 2"]


def test_what_a_watcher_had_left_when_it_was_switched_off_waits_for_it(play):
    spins = WATCHED.replace("world:create { Name", "while true do end _ = { Name")
    game = play(spins, limits={"command_cpu_ms": 200})
    entities = game.create(["Health"], count=5)
    game.step(2)
    assert [row["entity"] for row in game.failures()] == entities[:3]
    game.edit(WATCHED)
    game.restart(crash=True)
    game.retry_failures("all")
    game.step()
    assert heard(game) == [f"added {entity}" for entity in entities]


def test_a_watcher_that_is_off_does_not_gather_what_came_and_went(play):
    game = play(WATCHED)
    game.enable_system("hear", False)
    stays = game.create(["Health"])
    sizes = []
    for _ in range(12):
        game.destroy(game.create(["Health"], count=2000))
        game.snapshot()
        sizes.append(game.stats()["store"]["snapshot_bytes"])
    assert max(sizes) - min(sizes) < 8000
    game.restart(crash=True)
    game.enable_system("hear", True)
    game.step()
    assert heard(game) == [f"added {stays}"]


def test_on_parent_hears_after_a_crash_what_a_later_one_changed(play):
    game = play(
        """
        wd.on_parent("Name", function(_, _, own, parents) own.value = parents.value end)
        wd.on_parent("Stamina", function(world, child, _, parents)
          world:set(child, { Name = "of " .. parents.value })
        end)
        """
    )
    top = game.create(["Stamina"])
    middle = game.create(["Stamina", "Name"], parent=top)
    bottom = game.create(["Name"], parent=middle)
    game.step()
    game.set(top, {"Stamina": 2})
    assert game.value(bottom, "Name") == "of 0"
    game.restart(crash=True)
    game.step()
    assert game.value(bottom, "Name") == "of 2"
