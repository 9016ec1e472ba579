"""Changing a game while it runs, and between runs, without losing data."""

import pytest
from support import StartFailed, everything, fails

FIRST = """
    wd.register("Purse", { coins = "u8", junk = "u8" })
    wd.on_create(function(world) world:create { Purse = { coins = 5, junk = 2 } } end)
    wd.system("earn", {
      query = { all = { "Purse" } },
      each = function(world, entity, purse) purse.coins = purse.coins + 1 end,
    })
"""

SECOND = """
    wd.register("Purse", { gold = "u32", junk = "u8", gems = "u8" }, {
      was = { gold = "coins" },
      default = { gems = 3 },
    })
    wd.on_create(function(world) world:create { "Purse" } end)
    wd.system("earn", {
      query = { all = { "Purse" } },
      each = function(world, entity, purse) purse.gold = purse.gold + 1000 end,
    })
"""

SELL_JUNK = """
    wd.register("Purse", { coins = "u8", value = "u16" }, { drop = { "junk" } })
    wd.migration("sell junk", function(world)
      world:each({ all = { "Purse" } }, function(world, entity, purse)
        purse.value = purse.value + purse.junk * 100
      end)
    end)
    wd.migration("double", function(world)
      world:each({ all = { "Purse" } }, function(world, entity, purse)
        purse.value = purse.value * 2
      end)
    end)
"""


def purses(game):
    return [values["Purse"] for values in everything(game).values()]


def test_a_game_is_edited_while_a_client_stays_connected(play):
    game = play(FIRST)
    game.step(2)
    game.edit(SECOND)
    assert game.reload()["changes"]
    game.step()
    assert purses(game) == [{"gold": 1007, "junk": 2, "gems": 3}]

    game.edit(SECOND + "    local oops = = 1\n")
    with fails("script_error", game.line("oops")):
        game.reload()
    game.step()
    assert purses(game) == [{"gold": 2007, "junk": 2, "gems": 3}]

    game.edit(SECOND)
    game.restart(crash=True)
    assert purses(game) == [{"gold": 2007, "junk": 2, "gems": 3}]


def test_a_dry_run_lists_the_changes_and_makes_none(play):
    game = play(FIRST)
    game.edit(SECOND)
    assert "Purse" in " ".join(game.reload(dry_run=True)["changes"])
    game.step()
    assert purses(game) == [{"coins": 6, "junk": 2}]


def test_a_game_that_would_lose_data_is_refused_with_the_words_to_write(play):
    game = play(FIRST)
    game.edit(FIRST.replace(', junk = "u8"', ""))
    with fails("schema_conflict", "junk", "drop"):
        game.reload()
    game.step()
    assert purses(game) == [{"coins": 6, "junk": 2}]
    with pytest.raises(StartFailed, match="junk"):
        game.restart()


def test_a_component_that_is_no_longer_declared_keeps_its_data(play):
    game = play(FIRST)
    with fails("conflict"):
        game.register("Purse", {"coins": "u64", "junk": "u8"})
    game.edit("")
    game.reload()
    game.step()
    game.restart()
    assert purses(game) == [{"coins": 5, "junk": 2}]


@pytest.mark.parametrize("reopen", ["reload", "restart"])
def test_migrations_run_once_in_order_between_adding_and_dropping(play, reopen):
    game = play(FIRST)
    game.edit(SELL_JUNK)
    for _ in range(2):
        getattr(game, reopen)()
        assert purses(game) == [{"coins": 5, "value": 400}]
    game.restart(crash=True)
    assert purses(game) == [{"coins": 5, "value": 400}]


def test_a_new_world_skips_migrations_for_good(play):
    game = play(SELL_JUNK)
    game.create({"Purse": {"value": 1}})
    game.restart()
    assert purses(game) == [{"coins": 0, "value": 1}]


def test_a_failed_migration_leaves_the_old_game_and_data(play):
    game = play(FIRST)
    game.edit(SELL_JUNK.replace("purse.value * 2", "error('half way')"))
    with fails("script_error", game.line("half way")):
        game.reload()
    game.step()
    assert purses(game) == [{"coins": 6, "junk": 2}]
    game.edit(SELL_JUNK)
    game.reload()
    assert purses(game) == [{"coins": 6, "value": 400}]


def test_a_reload_destroys_the_old_systems_before_it_loads_the_new(play):
    source = """
        wd.system("s", {
          load = function() print("load OLD") end,
          destroy = function() print("destroy OLD") end,
        })
    """
    game = play(source)
    game.edit(source.replace("OLD", "NEW"))
    game.reload()
    lines = [line["text"] for line in game.logs()]
    assert [text for text in lines if text.endswith(("OLD", "NEW"))] == [
        "load OLD",
        "destroy OLD",
        "load NEW",
    ]


def test_the_order_of_declarations_does_not_matter_to_stored_values(play):
    lines = [
        'wd.register("A", "u8")',
        'wd.register("B", "string")',
        'wd.register("C", {})',
    ]
    game = play("\n".join(lines))
    game.create({"A": 1, "B": "b", "C": True})
    before = everything(game), game.hash()
    game.edit("\n".join(reversed(lines)))
    game.restart()
    assert (everything(game), game.hash()) == before


def test_a_run_that_is_restarted_half_way_ends_the_same(play):
    source = """
        wd.on_create(function(world) world:create({ "Health" }, { count = 50 }) end)
        wd.system("brawl", {
          query = { all = { "Health" } },
          each = function(world, entity, health)
            health.value = health.value - math.random(20)
            if health.value < 0 then
              world:destroy(entity)
              world:create { Health = {}, Stamina = world:random() }
            end
          end,
        })
    """
    steady, broken = play(source, "--seed", "3"), play(source, "--seed", "3")
    steady.step(60)
    broken.step(30)
    half_way = broken.hash()
    broken.restart()
    broken.step(30)
    assert steady.hash() == broken.hash() != half_way


FLAT = """
    wd.define_type("Spot", { x = "f32" }, { drop = { "z" } })
    wd.register("Home", "Spot")
    wd.migration("flatten", function() end)
"""
DEEP = 'wd.define_type("Spot", { x = "f32", z = "f32" }) wd.register("Home", "Spot")'


@pytest.mark.parametrize("reopen", ["reload", "restart"])
def test_a_commands_args_lose_the_fields_that_a_migration_drops(play, reopen):
    game = play(DEEP)
    command = """
    wd.command("settle", {
      args = { at = "Spot" },
      run = function(world, args) return world:create { Home = args.at } end,
    })
    """
    game.edit(FLAT + command)
    getattr(game, reopen)()
    assert game.value(game.call("settle", {"at": {"x": 1}}), "Home") == {"x": 1}
    with fails("bad_value", "z"):
        game.call("settle", {"at": {"z": 1}})


def test_a_start_is_refused_if_a_prefab_has_a_field_that_a_migration_drops(play):
    game = play(DEEP)
    game.edit(FLAT + 'wd.prefab("Hut", { components = { Home = { z = 1 } } })')
    with pytest.raises(StartFailed) as failed:
        game.restart()
    assert game.line("Hut") in failed.value.log and "'z'" in failed.value.log


def test_a_field_that_goes_with_its_type_after_a_migration_is_listed_once(play):
    game = play(DEEP)
    game.edit(
        """
        wd.register("Home", { x = "f32" }, { drop = { "z" } })
        wd.migration("flatten", function() end)
    """
    )
    changes = game.reload(dry_run=True)["changes"]
    assert [each for each in changes if "drop" in each] == ["dropped the field Home.z"]


@pytest.mark.parametrize(
    "kind, default", [('"u8"', 0), ('{ x = "string" }', {"x": ""})]
)
def test_a_type_may_be_emptied_and_replaced_in_one_reload(play, kind, default):
    game = play('wd.define_type("Old", { x = "f64" }) wd.register("Thing", "Old")')
    entity = game.create({"Thing": {"x": 1.5}})
    emptied = 'wd.define_type("Old", {}, { drop = { "x" } })'
    game.edit(f'{emptied} wd.register("Thing", {kind})')
    game.reload()
    assert game.value(entity, "Thing") == default
