"""Errors and overruns undo their call, say where they were, and let the world go on."""

import pytest
from support import StartFailed, fails, ids

SPIN = "local function spin() while true do end end "


def in_command(body):
    return f"""
        wd.command("bad", {{ run = function(world)
          world:create {{ "Health" }}
          {body}
        end }})
    """


@pytest.mark.parametrize(
    "body, words",
    [
        ('error("boom")', "boom"),
        ('error("boom", 0)', "boom"),
        ('error { message = "boom" }', "boom"),
        ('error("\\255" .. ("x"):rep(9000))', "xxx"),
        ('assert(false, "boom")', "boom"),
        ("local x = nil + 1", "arithmetic"),
        ("world:destroy(999)", "no_such_entity"),
        ("return world:destroy(999)", "no_such_entity"),
        ('return world:ref(1, "Helth")', "Health"),
        ('return wd.json.decode("{")', "JSON"),
        ('return error("boom")', "boom"),
        ("for _ in pairs(nil) do end", "table expected"),
        ('local _ = ("a"):find("[")', "malformed pattern"),
    ],
)
def test_an_error_undoes_the_call_and_names_its_line(play, body, words):
    game = play(in_command(body))
    with fails("script_error", "world.lua:3:", words):
        game.call("bad")
    assert game.count({}) == 0


def test_only_admins_and_the_log_get_the_details(play):
    game = play(in_command('error("secret")'))
    with fails("script_error") as caught:
        game.daemon.join("alice").call("bad")
    assert "secret" not in caught.value.message and "lua" not in caught.value.message
    game.daemon.wait_for_log("world.lua:3: secret")


def test_short_functions_are_refused_since_they_would_burn_no_fuel(play):
    with pytest.raises(StartFailed, match="world.lua:3: short functions"):
        play("local f\n-- x -> y\nf = x -> f(x)")
    game = play("local _ = '->', [[->]] --> fine")
    with fails("script_error", "short functions"):
        game.run("assert(load('return |x| -> x'))")


def test_runaway_code_is_stopped_whatever_catches_it(play):
    game = play(limits={"command_cpu_ms": 20})
    for code in [
        "while true do end",
        "repeat until false",
        "for i = 1, math.huge do end",
        "for _ in function() return 1 end do end",
        "::again:: goto again",
        "::again:: ::also::; local _ = ... goto again",
        "::again:: local _ = 1. goto again",
        "local function f() return f() end f()",
        "while true do world:create {} end",
        "while true do pcall(spin) end",
        "pcall(spin)",
        "xpcall(spin, spin)",
        "xpcall(error, spin)",
        "coroutine.resume(coroutine.create(spin))",
        "pcall(coroutine.wrap(spin))",
        "load('while true do end')()",
        "table.sort({ 1, 2 }, spin)",
        "error(setmetatable({}, { __tostring = spin }))",
        "pcall(string.find, ('a'):rep(5000), '.-.-.-.-.-b')",
        "('a'):rep(5000):gsub('a*a*a*a*a*b', '')",
    ]:
        with fails("script_error", "command_cpu_ms"):
            game.run(f"world:create {{}} {SPIN} {code}")
        assert game.count({}) == 0, code


def test_runaway_recursion_is_stopped_whatever_catches_it(play):
    game = play(
        """
        wd.visitor("again", {
          new = function(world) pcall(world.visit, world, "again", { "Health" }) end,
        })
        """
    )
    for step in [
        "return 1 + f()",
        "pcall(f) pcall(f)",
        "xpcall(f, f)",
        "coroutine.wrap(f)()",
        "string.gsub('a', 'a', f)",
        "table.sort({ 1, 2 }, f)",
        "world:visit('again', { 'Health' })",
    ]:
        with fails("script_error", "stack overflow"):
            game.run(f"world:create {{}} local function f() {step} end pcall(f)")
        assert game.count({}) == 0, step


def test_a_memory_hog_is_stopped_but_garbage_is_no_fault(play):
    game = play(limits={"lua_heap_bytes": 4 << 20})
    for hog in [
        "local t = {} while true do t[#t + 1] = {} end",
        "local t while true do t = { t } end",
        "local s = 'x' while true do s = s .. s end",
        "string.rep('x', 1e9)",
        "table.move({}, 1, 2e9, 2)",
        "require('table.new')(1e8, 0)",
    ]:
        with fails("script_error", "lua_heap_bytes"):
            game.run(f"world:create {{}} pcall(function() {hog} end)")
        assert game.count({}) == 0, hog
    game.run("KEPT = {} for i = 1, 30000 do KEPT[i] = {} end")
    assert game.run("for i = 1, 300000 do LAST = { i } end return #KEPT") == 30000


@pytest.mark.parametrize("rounds", [1, 300], ids=["interpreted", "compiled"])
@pytest.mark.parametrize("runner", ["run()", "coroutine.wrap(run)()"])
def test_one_huge_allocation_is_refused_at_any_depth_of_stack(play, rounds, runner):
    """LuaJIT raises its own error by way of what the last C call left on the stack."""
    game = play(limits={"lua_heap_bytes": 4 << 20})
    for spare in range(30):
        code = f"""
            local big = ("x"):rep(1e6)
            local function join(s) return {"s .. " * 70} s end
            local function deep(n, s)
              return n == 0 and #join(s) or 1 + deep(n - 1, s)
            end
            local function run()
              local {", ".join(["_"] * (spare + 1))}
              for i = 1, {rounds} do
                LENGTH = deep({spare % 5}, i < {rounds} and "" or big)
              end
            end
            {runner}
        """
        with fails("script_error", "lua_heap_bytes"):
            game.run(code)
    assert game.run("return 1") == 1


@pytest.mark.parametrize("step", ["s:upper()", "s < other", "table.remove(list, 1)"])
def test_a_loop_of_heavy_steps_is_stopped_in_time(play, step):
    """Counting steps alone would let a hundred of them by."""
    game = play(limits={"command_cpu_ms": 1, "lua_heap_bytes": 1 << 30})
    game.edit(
        f"""
        local s, other, list = ("A"):rep(3e7), ("A"):rep(3e7) .. "B", {{}}
        for i = 1, 8e6 do list[i] = i end
        wd.command("heavy", {{ run = function()
          STEPS = 0
          while true do STEPS, KEPT = STEPS + 1, {step} end
        end }})
        wd.command("steps", {{ run = function() return STEPS end }})
        """
    )
    game.reload()
    with fails("script_error", "command_cpu_ms"):
        game.call("heavy")
    assert game.call("steps") < 50


def test_insert_refuses_a_position_that_it_would_count_down_to_for_ever(game):
    with fails("script_error", "position out of bounds"):
        game.run("table.insert({}, -2e9, 1)")
    code = "local t = { 2 } table.insert(t, 1, 1) table.insert(t, -3) return t"
    assert game.run(code) == [1, 2, -3]


@pytest.mark.parametrize(
    "body, words",
    [
        ("local s = 'x' while true do s = s .. s end", "lua_heap_bytes"),
        ("local t = {} for i = 1, 1e9 do t[i] = i end", "lua_heap_bytes"),
        ("return ('x'):rep(1e9) .. ''", "lua_heap_bytes"),
        (
            "local e = world:create { 'Health' } local function f(n) "
            "world:ref(e, 'Health').value = n return 1 + f(n + 1) end f(1)",
            "stack overflow",
        ),
    ],
)
def test_an_overrun_names_its_line_also_once_it_is_compiled(play, body, words):
    game = play(in_command(body), limits={"lua_heap_bytes": 8 << 20})
    for _ in range(20):
        with fails("script_error", "world.lua:3:", words):
            game.call("bad")


def test_deep_recursion_that_ends_is_no_fault(game):
    code = "local function f(n) return n == 0 and 0 or 1 + f(n - 1) end return f(input)"
    with fails("script_error", "stack overflow"):
        game.run(code, 1_000_000)
    assert game.run(code, 5000) == 5000


def test_a_leak_that_goes_on_needs_a_reload(play):
    game = play(limits={"lua_heap_bytes": 1 << 20})
    for _ in range(40):
        with fails("script_error", "lua_heap_bytes") as caught:
            game.run("while true do LEAK = { LEAK } end")
    assert "reload" in caught.value.message
    game.reload()
    assert game.run("return 1") == 1


def test_calls_that_add_nothing_go_on_after_a_leak(play):
    game = play(limits={"lua_heap_bytes": 4 << 20})
    with fails("script_error", "lua_heap_bytes"):
        game.run("while true do LEAK = { LEAK } end")
    assert game.run("for i = 1, 100000 do LAST = { i } end return 1") == 1


def test_loading_has_a_budget_of_its_own(play):
    with pytest.raises(StartFailed, match="world.lua:2: .*load_cpu_ms"):
        play("local _\nwhile true do end", limits={"load_cpu_ms": 100})


def test_a_failed_system_is_undone_with_its_messages_and_the_tick_goes_on(play):
    game = play(
        """
        wd.on_message("Ring", function() note("rang") end)
        wd.system("bad", { run = function(world)
          world:send(world:create { "Goblin" }, "Ring")
          world:each({ all = { "Health" } }, function(world, entity, health)
            health.value = 0
            error("boom")
          end)
        end })
        wd.system("good", { after = { "bad" }, run = function() note("good") end })
        """
    )
    entity = game.create(["Health"])
    game.step(5)
    assert game.trail() == ["good"] * 5
    assert game.query({})["rows"] == [[entity, {"Health": {"value": 100}}]]
    bad = game.system("bad")
    assert (bad["errors"], bad["enabled"]) == (5, True)
    assert f"{game.line('boom')} boom (at entity {entity})" in bad["last_error"]


DRAIN = """
    wd.system("drain", {
      query = { all = { "Health" } },
      each = function(world, entity, health)
        assert(health.value ~= 13, "unlucky")
        health.value = health.value - 1
      end,
    })
"""


def test_one_bad_entity_is_skipped_until_it_is_written_or_the_game_reloads(play):
    game = play(DRAIN)
    entities = game.create(["Health"], count=1200)
    written, left = entities[700], entities[1100]
    game.set([written, left], {"Health": {"value": 13}})
    game.step(3)
    assert game.count({"where": [["Health.value", "=", 97]]}) == 1198
    assert game.system("drain")["errors"] == 2
    assert f"unlucky (at entity {left})" in game.system("drain")["last_error"]

    game.set(written, {"Health": {"value": 50}})
    game.step()
    assert game.value(written, "Health") == {"value": 49}
    game.edit(DRAIN.replace("13", "0"))
    game.reload()
    game.step()
    assert game.value(left, "Health") == {"value": 12}


def test_many_bad_entities_are_weeded_out_over_several_ticks(play):
    game = play(DRAIN)
    good = game.create(["Health"])
    game.create({"Health": {"value": 13}}, count=12)
    game.step()
    assert game.value(good, "Health") == {"value": 100}
    game.step()
    assert game.value(good, "Health") == {"value": 99}


def test_a_change_in_a_loop_that_fails_is_blamed_on_the_entity_that_made_it(play):
    game = play(
        """
        wd.register("Crown", {}, { unique = true })
        wd.system("crown", {
          query = { all = { "Health" } },
          each = function(world, entity, health)
            health.value = 1
            if world:has(entity, { "Goblin" }) then world:add(entity, { "Crown" }) end
          end,
        })
        """
    )
    game.create(["Crown"])
    before, usurper, after = game.create(["Health"], count=3)
    game.add(usurper, ["Goblin"])
    game.step()
    assert ids(game, {"where": [["Health.value", "=", 1]]}) == [before, after]
    error = game.system("crown")["last_error"]
    assert "Crown is unique" in error and f"entity {usurper}" in error


def test_three_overruns_in_a_row_switch_a_system_off_until_a_reload(play):
    source = SPIN + 'wd.system("stuck", { run = function() note("ran") spin() end })'
    game = play(source, limits={"system_cpu_ms": 20})
    game.step(6)
    assert game.trail() == ["ran"] * 3
    stuck = game.system("stuck")
    assert not stuck["enabled"] and "system_cpu_ms" in stuck["last_error"]
    game.edit(source.replace("spin() end })", "end })"))
    game.reload()
    game.step()
    assert game.trail() == ["ran"]


@pytest.mark.parametrize(
    "body, entities",
    [
        ("while health.value > 0 do end", 1),
        ("if (entity > 0) then return again(world, entity, health) end", 1),
        ("local n = health.value " + "n = n ^ 0.999 + 1.5 " * 300 + "N = n", 300_000),
    ],
    ids=["loop", "call", "many entities"],
)
def test_a_system_of_little_but_arithmetic_is_bounded_too(play, body, entities):
    source = f"""
        local system = {{
          query = {{ all = {{ "Health" }} }},
          each = function(world, entity, health) {body} end,
        }}
        again = system.each
        wd.system("sums", system)
    """
    game = play(source, limits={"system_cpu_ms": 5})
    game.create(["Health"], count=entities)
    game.step()
    assert "system_cpu_ms" in game.system("sums")["last_error"]


def test_a_failed_handler_or_watcher_is_undone_and_not_run_again_by_itself(play):
    game = play(
        """
        local function fail(word)
          return function(world, entity)
            note(word, entity)
            world:set(entity, { Name = word })
            assert(world:has(entity, { "Goblin" }))
          end
        end
        wd.on_message("Ring", fail "rang")
        wd.watch("new", { query = { all = { "Health" } }, added = fail "added" })
        """
    )
    bad, good = game.create(["Health"]), game.create(["Health", "Goblin"])
    game.send(bad, "Ring")
    game.step(3)
    assert game.trail() == [f"rang {bad}", f"added {bad}", f"added {good}"]
    assert (game.value(bad, "Name"), game.value(good, "Name")) == (None, "added")
