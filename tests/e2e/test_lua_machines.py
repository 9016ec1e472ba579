"""State machines."""

import pytest
from support import StartFailed, fails

SHOP = """
    wd.machine("Shop", {
      start = "Idle",
      states = {
        Idle = function(world, self)
          note("idle", self.resumed)
          self.vars.customer = self:wait({ message = "Interact" }).interactor
          return "Show"
        end,
        Show = function(world, self)
          note("show")
          self.vars.visits = (self.vars.visits or 0) + 1
          return "Idle", { seconds = 0.3 }
        end,
      },
    })
"""


def with_states(states):
    return f'wd.machine("M", {{ start = "A", states = {{\n{states}\n}} }})'


def begin(game, name="M", **fields):
    return game.create({"@machine": {"name": name, **fields}})


def after(game, ticks=1):
    game.step(ticks)
    return game.trail()


def test_a_shopkeeper_idles_until_spoken_to(play):
    game = play(SHOP)
    hero, keeper = game.create({}), begin(game, "Shop")
    assert game.trail() == []
    assert after(game, 5) == ["idle false"]
    game.interact(hero, keeper)
    assert after(game) == ["show"]
    assert game.value(keeper, "@machine") == {
        "name": "Shop",
        "state": "Show",
        "vars": {"customer": hero, "visits": 1},
    }
    assert after(game, 2) == []
    assert after(game) == ["idle false"]
    assert game.value(keeper, "@machine")["state"] == "Idle"


REOPENINGS = {
    "restart": lambda game: game.restart(),
    "crash": lambda game: game.restart(crash=True),
    "reload": lambda game: game.reload(),
}


@pytest.mark.parametrize("reopen", REOPENINGS)
def test_a_returned_wait_survives_exactly_and_a_suspended_state_goes_on(play, reopen):
    game = play(SHOP)
    keeper = begin(game, "Shop", state="Show", vars={"visits": 4})
    game.step(2)
    REOPENINGS[reopen](game)
    assert after(game) == []
    assert after(game) == ["idle false"]
    assert game.value(keeper, "@machine")["vars"] == {"visits": 5}

    REOPENINGS[reopen](game)
    game.interact(keeper, keeper)
    assert after(game) == ["idle false", "show"]


def test_each_kind_of_wait_ends_when_it_should(play):
    game = play(
        with_states(
            """
            A = function(world, self)
              local function nested(wait) note(self:wait(wait), world.time) end
              nested { ticks = 2 }
              nested { seconds = 0.25 }
              nested { message = "Knock", seconds = 0.2 }
              nested { message = "Knock", on = self.vars.door, seconds = 60 }
              return "B", { message = "Knock" }
            end,
            B = function(world, self) note("B", self.message) end,
            """
        )
    )
    door = game.create({})
    entity = begin(game, vars={"door": door})
    assert after(game, 8) == ["nil 0.3", "nil 0.6", "nil 0.8"]
    game.send(entity, "Knock", "wrong door")
    game.send(door, "Knock", "right door")
    assert after(game) == ["right door 0.9"]
    game.send(entity, "Knock", "last")
    assert after(game) == ["B last"]
    assert game.get(entity) == {}


def test_vars_may_be_held_across_a_wait_but_a_ref_may_not(play):
    game = play(
        with_states(
            """
            A = function(world, self)
              self.vars.bag = { coins = 1, items = wd.list() }
              local bag, health = self.vars.bag, world:ref(self.entity, "Health")
              self:wait { ticks = 1 }
              bag.coins = bag.coins + 1
              self:wait { ticks = 1 }
              health.value = 0
            end,
            """
        )
    )
    entity = game.create({"Health": {}, "@machine": {"name": "M"}})
    game.step(3)
    assert game.value(entity, "@machine")["vars"] == {"bag": {"coins": 2, "items": []}}
    game.daemon.wait_for_log(game.line("health.value = 0") + " this ref is from")
    assert game.value(entity, "Health") == {"value": 100}


def test_a_machine_that_is_replaced_or_dies_does_not_wake(play):
    game = play(
        with_states(
            """
            A = function(world, self)
              self:wait { ticks = 2 }
              note("woke", self.entity)
            end,
            B = function(world, self) note("B") end,
            Suicide = function(world, self)
              world:destroy(self.entity)
              self:wait { ticks = 1 }
              note("ghost")
            end,
            """
        )
    )
    replaced, removed, dead, kept = [begin(game) for _ in range(4)]
    begin(game, state="Suicide")
    game.step()
    game.set(replaced, {"@machine": {"name": "M", "state": "B"}})
    game.remove(removed, ["@machine"])
    game.destroy(dead)
    assert after(game, 4) == ["B", f"woke {kept}"]


@pytest.mark.parametrize(
    "body, words",
    [
        ('error("broken")', "world.lua:3: broken"),
        ("local x = nil + 1", "world.lua:3: attempt to perform arithmetic"),
        ('return "a"', "world.lua:2: machine 'M' has no state 'a'; did you mean A?"),
        ("self:wait { tick = 1 }", "did you mean ticks?"),
        ('return "A", {}', "needs ticks, seconds or a message"),
        ("self.vars.f = print", "function"),
        ("coroutine.yield()", "self:wait"),
        ("world:each({}, function() self:wait { ticks = 1 } end)", "inside world:each"),
        ("while true do end", "command_cpu_ms"),
    ],
)
def test_a_failed_step_is_undone_and_parks_its_machine_until_a_reload(
    play, body, words
):
    state = "A = function(world, self) note('ran') world:create {{}}\n{} end"
    game = play(with_states(state.format(body)), limits={"command_cpu_ms": 200})
    entity = begin(game)
    assert after(game, 3) == ["ran"]
    assert game.count({}) == 1
    game.daemon.wait_for_log(words)
    assert f"entity {entity}" in game.daemon.log
    game.edit(with_states(state.format("")))
    game.reload()
    assert after(game, 3) == ["ran"]
    assert game.count({}) == 2


def test_an_endless_chain_of_states_is_an_error(play):
    game = play(with_states('A = function() return "A" end'))
    begin(game)
    game.step()
    game.daemon.wait_for_log("tick_state_changes")


def test_an_unknown_machine_or_state_is_refused(play):
    game = play(SHOP)
    with fails("not_found", "did you mean Shop?"):
        begin(game, "Shopp")
    with fails("not_found", "did you mean Idle?"):
        begin(game, "Shop", state="Idel")
    with pytest.raises(StartFailed, match="did you mean Idle?"):
        play(SHOP.replace('start = "Idle"', 'start = "Idel"'))


def test_a_new_machine_needs_a_name_and_has_a_state_and_vars(play):
    game = play('wd.machine("Idle", { start = "Wait", states = { Wait = print } })')
    entity = game.create({"@machine": {"name": "Idle"}})
    machine = {"name": "Idle", "state": "Wait", "vars": {}}
    assert game.value(entity, "@machine") == machine
    with fails("bad_value", "@machine needs a name"):
        game.set(entity, {"@machine": {"state": "Wait"}})


def test_a_reload_that_lacks_a_state_in_use_is_refused(play):
    game = play(SHOP)
    begin(game, "Shop", state="Show")
    game.edit(SHOP.replace("Show", "Sell"))
    with fails("schema_conflict", "Show"):
        game.reload()
    assert after(game) == ["show"]


def test_a_machine_that_is_removed_and_added_in_a_loop_starts_afresh(play):
    game = play(
        """
        local function idle(name)
          return function() note(name) return name, { ticks = 50 } end
        end
        wd.machine("Old", { start = "Doze", states = { Doze = idle "Doze" } })
        wd.machine("New", { start = "Pace", states = { Pace = idle "Pace" } })
    """
    )
    game.create({"@machine": {"name": "Old"}, "Goblin": True})
    game.step()
    game.run(
        """
        world:each({ all = { "Goblin" } }, function(_, entity)
          world:remove(entity, { "@machine" })
          world:add(entity, { ["@machine"] = { name = "New" } })
        end)
    """
    )
    game.step()
    assert game.trail() == ["Doze", "Pace"]


DOOR = """
    wd.machine("Door", {
      start = "Shut",
      states = {
        Shut = function(world, self) return "Knocked", { message = "Knock" } end,
        Knocked = function(world, self) return "Open" end,
        Open = function(world, self)
          note(self.message.who, self.resumed)
          self:wait { ticks = 1 }
          self:wait { ticks = 100 }
        end,
      },
    })
"""


def knock(game):
    door = game.create({"@machine": {"name": "Door"}})
    game.send(door, "Knock", {"who": "ann"})
    game.step(3)


def test_a_state_that_failed_and_was_mended_has_its_message(play):
    game = play(DOOR.replace("self.message.who", "self.mesage.who"))
    knock(game)
    game.edit(DOOR)
    game.reload()
    game.step()
    assert game.trail() == ["ann false"]


@pytest.mark.parametrize("kind", ["machine", "handler"])
def test_many_endless_loops_are_spread_over_ticks(play, kind):
    source = """
        local function spin() note "spun" while true do end end
        wd.machine("Spin", { start = "Spin", states = { Spin = spin } })
        wd.on_message("Spin", spin)
    """
    game = play(source, limits={"command_cpu_ms": 50, "tick_overruns": 2})
    for _ in range(3):
        if kind == "machine":
            game.create({"@machine": {"name": "Spin"}})
        else:
            game.send(game.create({}), "Spin")
    for spins in 2, 1, 0:
        game.step()
        assert len(game.trail()) == spins


def test_endless_loops_in_on_leave_are_spread_over_ticks(play):
    source = """
        wd.settings { leave_after_seconds = 0 }
        wd.on_leave(function() note "spun" while true do end end)
    """
    game = play(source, limits={"command_cpu_ms": 50, "tick_overruns": 2})
    for name in "ann", "bob", "cy":
        game.daemon.join(name)
        game.kick(name)
    for spins in 2, 1, 0:
        game.step()
        assert len(game.trail()) == spins


def test_endless_loops_in_on_parent_are_spread_over_ticks(play):
    source = """
        wd.register("Team", "u8")
        wd.on_parent("Team", function(_, child) note(child) while true do end end)
    """
    game = play(source, limits={"command_cpu_ms": 50, "tick_overruns": 2})
    children = game.create(
        {"Team": 0}, {"parent": game.create({"Team": 1}), "count": 5}
    )
    assert game.stats()["script_errors"] == 2
    game.step()
    assert game.stats()["script_errors"] == 4
    game.step(2)
    assert game.trail() == [str(child) for child in children]
