"""worldd --test, and the module that it gives a game's tests."""

import subprocess
import textwrap

import pytest

from support import PATIENCE_SECONDS
from support.daemon import assert_no_sanitizer_report, environment_with
from support.lua import AMPLE_TIME, files_of

GAME = """
    wd.on_create(function(world) world:create { Stamina = world:random() } end)
    wd.on_connect(function(world, identity, given)
      if given.args and given.args.banned then world:reject("banned") end
    end)
    wd.on_join(function(world, identity)
      world:create({ Name = identity }, { owner = identity })
      world:set_sight(identity, {})
    end)
    wd.on_leave(function(world, identity) world:emit("left", identity) end)
    wd.on_message("Ring", function(world, bell) world:add(bell, { "Goblin" }) end)
    wd.command("whoami", { rate = 1, run = function(world) return world.caller end })
    wd.command("refuse", { run = function(world) world:reject("no", { why = 7 }) end })
    wd.system("fragile", {
      query = { all = { "KnockedOut" } },
      each = function() error("broken") end,
    })
"""


@pytest.fixture
def run_tests(make_daemon):
    """run_tests(body, ...) makes each body a test, and gives the finished process."""

    def run(*bodies, files=(), flags=(), limits=()):
        tests = 'local test = require "worldd.test"\n' + "".join(
            f'test("case {n}", function(world) {textwrap.dedent(body)} end)\n'
            for n, body in enumerate(bodies, 1)
        )
        game = {**files_of(GAME), "tests/a.lua": tests, **dict(files)}
        limits = {**AMPLE_TIME, **dict(limits)}
        daemon = make_daemon("--test", *flags, game=game, limits=limits)
        done = subprocess.run(
            daemon.command(),
            env=environment_with({}),
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert_no_sanitizer_report(done.stderr)
        assert not daemon.data.exists()
        return done

    return run


def assert_passes(done, count=1):
    assert done.stdout.endswith(f"\n{count} passed, 0 failed\n"), done.stdout
    assert done.returncode == 0


def test_each_test_has_a_new_paused_world(run_tests):
    body = """
        test.equal(world:count {}, 1)
        test.equal(world:ping().time, 0)
        world:create { "Goblin" }
        world:step(25)
        test.equal(world:ping().time, 2.5)
    """
    assert_passes(run_tests(body, body), 2)


def test_the_seed_is_fixed_unless_it_is_given(run_tests):
    def hash_with(*flags):
        return run_tests("error(world:hash())", flags=flags).stdout

    assert hash_with() == hash_with() != hash_with("--seed", "99")


def test_the_clock_can_be_set_and_moves_with_the_ticks(run_tests):
    body = """
        local function now() return world:call("run", { code = "return world.now" }) end
        local bell = world:create {}
        world:set_clock(2e9)
        world:send(bell, "Ring", nil, { at = 2e9 + 3600 })
        world:step(10)
        test.equal(now(), 2e9 + 1, 0.001)
        test.equal(world:has(bell, { "Goblin" }), false)
        world:set_clock(2e9 + 3600)
        world:step()
        test.equal(world:has(bell, { "Goblin" }), true)
    """
    assert_passes(run_tests(body))


def test_a_player_has_a_players_sight_rights_and_rates(run_tests):
    body = """
        local alice = world:connect("alice")
        test.equal(alice:count {}, 1)
        test.equal(world:connect("shop", { role = "service" }):count {}, 2)
        test.fails("forbidden", function() alice:create {} end)
        test.equal(alice:call("whoami"), "alice")
        test.fails("overloaded", function()
          for _ = 1, 5 do alice:call("whoami") end
        end)
        world:step(10)
        test.equal(alice:call("whoami"), "alice")
        local refusal = test.fails("rejected", function() alice:call("refuse") end)
        test.equal(refusal, { code = "rejected", message = "no", data = { why = 7 } })
    """
    assert_passes(run_tests(body))


def test_players_are_refused_leave_and_are_kicked(run_tests):
    body = """
        test.fails("rejected", function()
          world:connect("eve", { args = { banned = true } })
        end)
        local alice, bob = world:connect("alice"), world:connect("bob")
        alice:disconnect()
        world:step(12)
        local events = bob:events()
        test.equal({ #events, events[1].payload }, { 1, "alice" })
        test.equal(bob:events(), {})
        world:kick("bob")
        test.fails("kicked", function() bob:ping() end)
    """
    assert_passes(run_tests(body))


def test_an_empty_target_is_no_entities_as_in_a_game(run_tests):
    assert_passes(run_tests("test.equal(world:destroy {}, 0)"))


FAILURES = {
    "assert(false, 'mine')": "mine",
    "test.equal({ a = { 1, 2 } }, { a = { 1, 3 } })": "3, but got 2 at .a[2]",
    "test.equal({ a = 1, b = 2 }, { a = 1 })": "expected nil, but got 2 at .b",
    "test.equal(1.2, 1, 0.1)": "expected 1, but got 1.2",
    "test.equal(0 / 0, 1, 0.1)": "expected 1, but got",
    "test.equal('1', 1)": 'expected 1, but got "1"',
    "test.equals(1, 1)": "did you mean equal?",
    "world:call('refuse')": "no (rejected)",
    "world:setp()": "did you mean",
    "world.step(1)": "with a colon",
    "world:step(0)": "whole number",
    "local a = world:connect('a') a:disconnect() a:ping()": "is connected",
    "test.fails('rejected', function() end)": "but none did",
    "test.fails('rejected', function() error('typo') end)": "typo",
    "test.fails('rejected', function() world:get(99) end)": "got no_such_entity",
    "world:create { 'KnockedOut' } world:step()": "world.lua:15: broken",
    "test('inner', function() end)": "cannot declare another",
}


def test_a_failure_names_its_line_and_cause_and_the_rest_still_run(run_tests):
    done = run_tests(*FAILURES, "")
    lines = done.stdout.splitlines()
    for n, cause in enumerate(FAILURES.values(), 1):
        assert lines[2 * n - 2] == f"FAIL tests/a.lua: case {n}"
        assert lines[2 * n - 1].startswith(f"     tests/a.lua:{n + 1}: ")
        assert cause in lines[2 * n - 1]
    assert lines[-1] == f"1 passed, {len(FAILURES)} failed"
    assert done.returncode == 1


def test_a_script_error_cannot_be_caught(run_tests):
    done = run_tests("world:create { 'KnockedOut' } pcall(world.step, world)")
    assert "broken" in done.stdout and done.returncode == 1


def test_an_endless_test_is_stopped(run_tests):
    done = run_tests("while true do end", "", limits={"load_cpu_ms": 500})
    assert "load_cpu_ms" in done.stdout
    assert done.stdout.endswith("1 passed, 1 failed\n")


def test_files_run_in_order_and_may_require_the_games(run_tests):
    test = 'local test = require "worldd.test" test("t", function() %s end)'
    files = {
        "tests/deep/c.lua": test % 'test.equal(require("rules").price, 3)',
        "tests/b.lua": "\ufeff" + test % 'test.equal(require "tests.helper", 4)\r\n',
        "tests/helper.lua": "return 4",
        "tests/.#b.lua": "an editor's lock",
        "tests/notes.txt": "not Lua",
        "rules.lua": 'require("worldd").register("Coin", {}) return { price = 3 }',
    }
    assert run_tests(files=files).stdout.splitlines() == [
        "ok   tests/b.lua: t",
        "ok   tests/deep/c.lua: t",
        "2 passed, 0 failed",
    ]


def test_a_test_file_that_does_not_load_is_a_failure(run_tests):
    done = run_tests("", files={"tests/b.lua": "--\nlocal = 1"})
    assert "FAIL tests/b.lua: loading it\n     tests/b.lua:2: " in done.stdout
    assert done.returncode == 1


def test_a_game_that_does_not_load_is_a_failure(run_tests):
    done = run_tests("", files={"world.lua": "error('oops')"})
    assert "world.lua:1: oops" in done.stderr and done.returncode == 1


def test_no_tests_is_a_failure(run_tests):
    done = run_tests()
    assert "declares a test" in done.stderr and done.returncode == 1
