"""Systems, their loops and services, and watchers."""

import pytest
from support import StartFailed, fails, ids

MOVE = """
    wd.system("move", {
      query = { all = { "Velocity", "Goblin", "Position" }, none = { "KnockedOut" } },
      reads = { "Velocity" },
      each = function(world, entity, velocity, position)
        position.x = position.x + velocity.x * world.dt
        position.y = entity
      end,
    })
"""

GRAPH = """
    local function declare(name, after)
      wd.system(name, {
        after = after,
        load = function() print("load", name) return name .. "'s service" end,
        run = function() note(name) end,
        destroy = function(world, service) print("destroy", service) end,
      })
    end
    declare("fourth", { "second", "third" })
    declare("third", { "first" })
    declare("second", { "first" })
    declare("first")
"""


@pytest.mark.parametrize("knocked_out_every", [0, 2, 3])
def test_each_reaches_exactly_the_matches_over_many_batches(play, knocked_out_every):
    game = play(MOVE)
    values = {"Position": {}, "Velocity": {"x": 10}, "Goblin": True}
    entities = game.create(values, count=1500)
    entities += game.create({**values, "Name": "other table"}, count=700)
    resting = set(entities[::knocked_out_every] if knocked_out_every else [])
    game.add(list(resting), ["KnockedOut"])
    game.step(3)
    assert {e: v["Position"] for e, v in game.query({})["rows"]} == {
        e: {"x": 0, "y": 0} if e in resting else {"x": 3, "y": e} for e in entities
    }
    assert game.system("move")["compiled"] is True


def test_rare_matches_are_written_and_saved(play):
    game = play(MOVE)
    entities = game.create({"Position": {}, "Velocity": {"x": 10}}, count=2000)
    game.add(entities[::400], ["Goblin"])
    game.step(2)
    game.restart(crash=True)
    assert ids(game, {"where": [["Position.x", "=", 2]]}) == entities[::400]


def test_a_component_in_reads_cannot_be_written(play):
    game = play(MOVE.replace("position.y = entity", "velocity.y = 1"))
    game.create(["Position", "Velocity", "Goblin"])
    game.step()
    error = game.system("move")["last_error"]
    assert game.line("velocity.y = 1") in error and "reads" in error


def test_reads_may_name_what_a_system_reads_in_other_ways(play):
    game = play(
        """
        wd.system("look", {
          query = { all = { "Health" }, any = { "Name" } },
          reads = { "Name" },
          each = function(world, entity, health)
            health.value = #world:ref(entity, "Name").value
          end,
        })
        wd.system("tell", { reads = { "Health" }, run = function() note("ran") end })
        """
    )
    entity = game.create({"Health": {}, "Name": "Ann"})
    game.step()
    assert (game.value(entity, "Health"), game.trail()) == ({"value": 3}, ["ran"])


def test_a_loop_that_is_not_compiled_says_why(play):
    game = play(
        """
        wd.system("slow", {
          query = { all = { "Health" } },
          each = function(world, entity, health)
            KEPT = function() return health end
          end,
        })
        """
    )
    game.create(["Health"], count=5000)
    game.step(3)
    assert game.system("slow")["compiled"] is False
    game.daemon.wait_for_log(game.line("KEPT") + " it makes a function")


@pytest.mark.parametrize("count", [1, 100])
def test_a_small_loop_is_not_called_slow_after_many_ticks(play, count):
    game = play(MOVE)
    game.create(["Position", "Velocity", "Goblin"], count=count)
    game.step(10_000)
    assert game.system("move")["compiled"] is True


def test_the_hot_paths_stay_compiled(play):
    game = play(
        """
        wd.register("Target", "entity")
        wd.system("fight", {
          query = { all = { "Target", "Name" } },
          each = function(world, entity, target, name)
            local health = world:ref(target.value, "Health")
            local nameless = name.value == ""
            if nameless and world:has(entity, { "Goblin" }) and world:random() < 2 then
              health.value = health.value + math.random(1, 1)
              world:add(entity, { "KnockedOut" })
            end
          end,
        })
        """
    )
    victim = game.create({"Health": {"value": 0}})
    game.create({"Target": victim, "Name": "", "Goblin": True}, count=3000)
    game.step(4)
    assert game.value(victim, "Health") == {"value": 12000}
    assert game.count({"all": ["KnockedOut"]}) == 3000
    assert game.system("fight")["compiled"] is True


@pytest.mark.parametrize("warmed", ["clamp(n)", "world.caller", "world.seq"])
def test_what_a_command_made_hot_does_not_slow_a_loop(play, warmed):
    game = play(
        """
        function clamp(n) return math.min(math.max(n, 0), 9) end
        local kilobytes
        wd.system("tare", { run = function() kilobytes = collectgarbage("count") end })
        wd.system("heal", {
          after = { "tare" },
          query = { all = { "Health" } },
          each = function(world, entity, health)
            health.value = clamp(health.value + math.ceil(world.dt))
          end,
        })
        wd.system("weigh", {
          after = { "heal" },
          run = function() note(collectgarbage("count") - kilobytes) end,
        })
        """
    )
    # A loop that makes a function is interpreted, so what it calls is compiled alone.
    game.run(f"for n = 1, 5e5 do KEPT = function() end KEPT = {warmed} end")
    game.create({"Health": {"value": 0}}, count=20000)
    game.step(12)
    assert game.count({"where": [["Health.value", "=", 9]]}) == 20000
    # Only a loop that is compiled whole does without a table for each ref.
    assert sorted(abs(float(grown)) for grown in game.trail()[-3:])[1] < 30
    assert game.system("heal")["compiled"] is True


def test_a_loop_too_long_to_compile_still_runs(play):
    checks = 'n = n + (world:has(entity, { "Health" }) and 1 or 0)\n' * 1500
    game = play(
        'wd.system("long", { query = { all = { "Health" } },\n'
        "each = function(world, entity, health)\n"
        f"local n = health.value {checks} health.value = n end }})"
    )
    game.create({"Health": {"value": 0}}, count=100)
    game.step(4)
    assert game.count({"where": [["Health.value", "=", 6000]]}) == 100


def test_a_diamond_loads_once_runs_in_order_and_is_destroyed_in_reverse(play):
    game = play(GRAPH)
    order = ["first", "second", "third", "fourth"]
    game.step()
    assert game.trail() == order
    rows = [row for row in game.systems() if not row["name"].startswith("@")]
    assert [(row["name"], row["cut"]) for row in rows] == list(zip(order, [0, 1, 1, 2]))
    game.daemon.stop()
    expected = [f"load {name}" for name in order]
    expected += [f"destroy {name}'s service" for name in reversed(order)]
    lines = game.daemon.log.splitlines()
    assert [e for line in lines for e in expected if e in line] == expected


def test_a_service_is_what_load_returned(play):
    game = play(
        """
        wd.system("user", {
          after = { "dice" },
          load = function(world) note("loaded with", world:service("dice").sides) end,
        })
        wd.system("dice", { load = function() return { sides = 6 } end })
        wd.on_create(function() note("created") end)
        """
    )
    assert game.trail() == ["loaded with 6", "created"]
    assert game.run("return world:service('dice')") == {"sides": 6}
    with fails("script_error", "did you mean dice?"):
        game.run("world:service('dise')")
    game.restart()
    assert game.trail() == ["loaded with 6"]


@pytest.mark.parametrize(
    "source, words",
    [
        (
            'wd.system("hen", { after = { "egg" } }) '
            'wd.system("egg", { after = { "hen" } })',
            ["hen", "egg"],
        ),
        ('wd.system("hen", { after = { "eg" } })', ["eg"]),
        ('wd.system("a", {}) wd.system("a", {})', ["world.lua:1"]),
        ('wd.system("a", { query = { all = { "Helth" } }, each = print })', ["Health"]),
        ('wd.system("a", { qurey = {} })', ["world.lua:1", "did you mean query?"]),
        ('wd.system("a", { each = print })', ["needs a query"]),
        ('wd.system("a", { every = 0.5, run = print })', ["every", "whole number"]),
        ('wd.system("a", { query = {}, reads = { "Nam" }, each = print })', ["Name"]),
        ('wd.system("a", { load = function() error("no dice") end })', ["no dice"]),
    ],
)
def test_a_bad_system_refuses_the_game(play, source, words):
    with pytest.raises(StartFailed) as caught:
        play(source)
    assert all(word in caught.value.log for word in words), caught.value.log


def test_every_runs_once_a_period_with_its_whole_dt(play):
    game = play('wd.system("slow", { every = 5, run = function(w) note(w.dt) end })')
    game.step(7)
    game.create({})
    game.restart()
    game.step(8)
    assert game.trail() == ["0.5", "0.5"]


def test_refs_and_methods_see_each_others_writes_in_a_loop(game):
    entity = game.create({"Health": {"value": 1}, "Name": "old", "Stamina": 1})
    seen = game.run(
        """
        local seen = {}
        world:each({ all = { "Health", "Name" } }, function(world, entity, health, name)
          world:set(entity, { Health = { value = 2 } })
          seen[1] = health.value
          health.value = 3
          seen[2] = world:get(entity).Health.value
          world:remove(entity, { "Stamina" })
          world:set(entity, { Stamina = 5 })
          name.value = "new"
          seen[3], seen[4] = world:get(entity).Stamina, name.value
        end)
        return seen
        """
    )
    assert seen == [2, 3, 5, "new"]
    assert game.get(entity) == {"Health": {"value": 3}, "Name": "new", "Stamina": 5}


def test_changes_in_a_loop_keep_their_order(game):
    a, b = game.create({"Stamina": 1, "Goblin": True}), game.create({})
    game.run(
        """
        local a, b = unpack(input)
        world:each({ all = { "Stamina" } }, function()
          world:remove(a, { "Stamina" }) world:add(a, { Stamina = 5 })
          world:remove(a, { "Goblin" }) world:add(a, { "Goblin" })
          world:add(b, { Stamina = 5 }) world:remove(b, { "Stamina" })
          world:add(b, { "Goblin" }) world:remove(b, { "Goblin" })
        end)
        """,
        [a, b],
    )
    assert (game.get(a), game.get(b)) == ({"Stamina": 5, "Goblin": True}, {})


def test_a_query_inside_a_loop_sees_what_the_loop_wrote(game):
    game.create(["Position"], count=40)
    counts = game.run(
        """
        local counts = {}
        world:each({ all = { "Position" } }, function(world, entity, position)
          position.x = 500
          local near = { component = "Position", at = { 500, 0 }, radius = 1 }
          counts[#counts + 1] = world:count { near = near }
        end)
        return counts
        """
    )
    assert counts == list(range(1, 41))


def test_a_caught_error_ends_the_loop_that_it_left(game):
    game.create(["Health"])
    counts = game.run(
        """
        local function fail() world:create {} error("stop") end
        pcall(world.each, world, {}, fail)
        local first = world:count {}
        coroutine.resume(coroutine.create(function() world:each({}, fail) end))
        world:create {}
        return { first, world:count {} }
        """
    )
    assert counts == [2, 4]
    with fails("script_error", "cannot yield inside world:each"):
        game.run("coroutine.wrap(world.each)(world, {}, coroutine.yield)")


WATCHER = """
    wd.watch("wounds", {
      query = { all = { "Health" }, none = { "KnockedOut" } },
      added = function(world, entity) note("added", entity) end,
      modified = function(world, entity) note("modified", entity) end,
      removed = function(world, entity) note("removed", entity) end,
    })
"""


def test_a_watcher_hears_once_of_each_net_change(play):
    game = play(WATCHER)

    def heard():
        game.step()
        return sorted(game.trail())

    a, b, c = game.create(["Health"], count=3)
    game.set(a, {"Health": {"value": 1}})
    assert heard() == [f"added {a}", f"added {b}", f"added {c}"]
    assert heard() == []

    game.set(a, {"Health": {"value": 2}})
    game.set(a, {"Health": {"value": 3}})
    game.set(b, {"Health": {"value": 100}, "Name": "not watched"})
    game.destroy(game.create(["Health"]))
    assert heard() == [f"modified {a}"]

    game.add(a, ["KnockedOut"])
    game.destroy(b)
    assert heard() == [f"removed {a}", f"removed {b}"]


@pytest.mark.parametrize("reopen", ["restart", "reload"])
def test_reopening_calls_no_watcher(play, reopen):
    game = play(WATCHER)
    entity = game.create(["Health"])
    game.step()
    getattr(game, reopen)()
    game.step()
    assert game.trail() == []
    game.destroy(entity)
    game.step()
    assert game.trail() == [f"removed {entity}"]


def test_a_watcher_is_not_told_of_what_its_own_callback_destroyed(play):
    game = play(
        """
        wd.watch("jealous", {
          query = { all = { "Health" } },
          added = function(world, e)
            note("added " .. e)
            world:destroy({ e + 1 })
          end,
          removed = function(world, e) note("removed " .. e) end,
        })
        """
    )
    a, _, c = game.create(["Health"], count=3)
    game.step(2)
    assert game.trail() == [f"added {a}", f"added {c}"]


def test_a_watcher_sees_an_earlier_systems_writes_in_the_same_tick(play):
    game = play(
        """
        wd.watch("late", {
          after = { "hurt" },
          query = { all = { "Health" } },
          modified = function(world, e) note(world:ref(e, "Health").value) end,
        })
        wd.system("hurt", {
          query = { all = { "Health", "Goblin" } },
          each = function(world, entity, health) health.value = health.value - 1 end,
        })
        """
    )
    goblin, _ = game.create(["Health"], count=2)
    game.step()
    game.add(goblin, ["Goblin"])
    game.step(2)
    assert game.trail() == ["99", "98"]


def test_a_loop_that_inserts_into_a_list_stays_compiled(play):
    source = """
        local list = {}
        wd.system("gather", {
          query = { all = { "Health" } },
          each = function(_, entity) table.insert(list, entity) end,
        })
    """
    game = play(source)
    game.create(["Health"], count=2000)
    game.step(20)
    assert "not compiled" not in game.daemon.log
