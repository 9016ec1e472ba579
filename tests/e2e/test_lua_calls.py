"""Calls that are made often get a plan, and must act just as the first ones did."""

import subprocess

import pytest
from support import BUILD, fails

GAME = """
    wd.register("Kit", {
      i8 = "i8", i64 = "i64", f32 = "f32", on = "bool", target = "entity",
      text = "string", data = "bytes", extra = "any", tags = "string[]",
      at = "Vec2", slots = "u8[3]",
    }, { index = { "text" } })
    wd.register("Crown", {}, { unique = true })
    wd.prefab("Orc", { components = { Health = { value = 5 }, Goblin = true } })
    wd.on_message("Echo", function(world, entity, payload)
      world:create { Notes = { to = entity, at = world.time, payload = payload } }
    end)
"""

# `n` counts from 1, `e` is an entity, and `odd` is a value of some kind or other.
CALLS = [
    "has(e, { 'Goblin', 'Position' })",
    "has(odd, n % 2 == 0 and 'Goblin' or { 'Health' })",
    "get(e)",
    "get(n, { 'Kit', 'Goblin', 'Stamina', '@parent', '@owner' })",
    "get(odd, 'Kit')",
    "set(e, { Kit = { i8 = n * 3, f32 = n / 7, on = n % 2 == 0, text = 't' .. n } })",
    "set(e, { Kit = { at = { y = n }, slots = { n, 2, n }, target = odd } })",
    "set(e, { Kit = { i64 = odd, tags = { 'a' } }, Name = 'b' })",
    "set(e, { Kit = { text = odd } })",
    "set(e, { Kit = { data = odd, extra = odd } })",
    "set(e, { Position = n % 3 == 0 and { x = n } or { x = 1, y = odd } })",
    "set(e, { Position = n > 20 and { x = n, z = 1 } or { x = n } })",
    "set(e, { Velocity = world:ref(1, 'Position'), Position = { x = n } })",
    "set(e, { ['@owner'] = ('o'):rep(n * 9) })",
    "set(odd, { [n % 2 == 0 and 'Stamina' or 'Health'] = odd })",
    "add(n, { 'Crown' })",
    "add(e, { Stamina = n, KnockedOut = true })",
    "remove(n, { 'Goblin', 'Kit' })",
    "destroy(n % 2 == 0 and n or odd)",
    "create { Position = { x = n }, Name = odd }",
    "create({ Health = { value = n } }, { prefab = 'Orc', owner = odd })",
    "create({}, { parent = n, name = 'child' })",
    "create({ 'Goblin' }, { parent = odd, count = n % 2 == 0 and 2 or nil })",
    "send(e, 'Echo', { z = n, aa = { n / 2, 'x', odd }, on = n > 9 })",
    "send(n, 'Echo', odd, { seconds = n % 4 / 10 })",
    "send(e, 'Echo', nil, { seconds = odd, timer = 'one' })",
    "count { all = { 'Goblin' }, where = { { 'Position.x', '<', n / 3 } } }",
    "count { where = { { 'Kit.text', '=', odd } } }",
    "count { where = { { 'Kit.target', '=', odd } } }",
    "count { where = { { 'Kit.f32', '=', n / 10 }, { 'Kit.on', '=', n > 15 } } }",
    "count { near = { component = 'Position', at = { n / 10, 0 }, radius = 0 } }",
    "count { near = { component = 'Position', of = odd, radius = n - 3 } }",
    "count(wd.query():all(n % 2 == 0 and 'Goblin' or 'Kit'))",
    "nearest { near = { component = 'Position', of = n, radius = odd } }",
    "query({ where = { { 'Position.x', '>', n / 10 } } }, { select = { 'Kit' } })",
    "query({ where = { { 'Position.x', '>', n / 10 } } }, { limit = 2 })",
    "query({ all = { 'Kit' } }, { order = '-Kit.text', limit = n % 2 + 1 })",
    "query({ near = { component = 'Position', of = n, radius = 1 } },"
    " { order = '@distance', limit = 1 })",
]

# A method that is called through a variable has no call site.
TRIAL = r"""
    local ODD = { 3, 4, 5, 0, -1, 1.5, 2 ^ 53, 1e3, "t", "u", "é", "", "\255", true }
    local function method(...) return world.%s(world, ...) end
    local outcomes = {}
    for n = 1, 45 do
      local e, odd = n %% 7 + 1, ODD[(n - 1) %% (#ODD + 1) + 1]
      outcomes[n] = { pcall(function() return (%s) end) }
    end
    return outcomes
"""


def test_a_plan_gives_the_results_and_errors_of_the_call_as_written(play):
    game = play(GAME)

    def trial(world_name, name, call):
        game.create_world(world_name, game="game", temporary=True, paused=True)
        world = game.daemon.connect()
        world.join(world_name)
        for n in range(1, 31):
            kit = {"text": "tu"[n % 2], "f32": n / 10, "target": n % 5, "i64": n << 55}
            values = {"Position": {"x": n / 10}, "Kit": kit}
            world.create(values | ({"Goblin": True} if n % 3 else {}))
        outcomes = world.call("run", {"code": TRIAL % (name, call)})
        world.step(5)
        return outcomes, world.query({})["rows"]

    for number, call in enumerate(CALLS):
        name = call.replace(" ", "(").split("(")[0]
        planned = trial(f"planned{number}", name, f"world:{call}")
        as_written = trial(f"written{number}", name, "method" + call[len(name) :])
        assert planned == as_written, call


def test_calls_with_literals_allocate_nothing(play):
    game = play(
        """
        local kilobytes
        wd.system("tare", { run = function() kilobytes = collectgarbage "count" end })
        wd.system("busy", {
          query = { all = { "Position" } },
          each = function(world, entity, position)
            local at = world:count {
              near = { component = "Position", at = { position.x, 0 }, radius = 1 },
              where = { { "Health.value", "<", entity } },
            }
            world:set(entity, { Health = { value = at } })
            world:destroy(world:create { Velocity = { x = at } } + 0)
          end,
        })
        wd.system("weigh", {
          run = function() note(collectgarbage "count" - kilobytes) end,
        })
        """
    )
    for x in range(20):
        game.create({"Position": {"x": x * 9}}, count=100)
    game.step(12)
    assert sorted(abs(float(grown)) for grown in game.trail()[-3:])[1] < 10
    assert game.system("busy")["compiled"] is True


def test_plans_follow_a_change_of_layout(play):
    game = play(
        """
        wd.command("bump", {
          args = { e = "entity" },
          run = function(world, args)
            for _ = 1, 100 do
              local b = world:get(args.e, { "Score" }).Score.b
              world:set(args.e, { Score = { b = b + 1 } })
            end
          end,
        })
        """
    )
    game.register("Score", {"b": "u8"})
    entity = game.create(["Score"])
    game.call("bump", {"e": entity})
    game.register("Score", {"a": "f64", "b": "u32"})
    game.call("bump", {"e": entity})
    assert game.value(entity, "Score") == {"a": 0, "b": 200}


def test_a_call_on_something_else_does_just_what_was_written(game):
    outcome = game.run(
        """
        local world, order = { inner = {} }, {}
        function world:set(...) return select("#", ...), ... end
        world.inner.get = world.set
        local function log(n) order[#order + 1] = n return n, "more" end
        local function all(...) return { ... } end
        return {
          all(world:set(log(1), { a = log(2); [ [[b]] ] = { (log(3)) }, log(4) }, 5)),
          all(world.inner:get { -- ) }
            f = (function() return world:set("}", { 6 }) end)(), ["x y"] = [[
z]] }),
          all(world:set({ 7 }, log(8))),
          order,
        }
        """
    )
    first = {"a": 2, "b": [3], 1: 4, 2: "more"}
    assert outcome == [
        [3, 1, first, 5],
        [1, {"f": 2, "x y": "z"}],
        [3, [7], 8, "more"],
        [1, 2, 3, 4, 8],
    ]
    with fails("script_error", "'queue'"):
        game.run("local queue queue:add { 1 }")
    with fails("script_error", "test.lua:4:"):
        game.run("world:create {\nHealth = {\n} }\nerror 'here'")


def test_a_loop_may_run_its_own_call_site_again(game):
    for value in range(1, 5):
        game.create({"Health": {"value": value}})
    counted = game.run(
        """
        local function below(most)
          local sum = 1
          local function add(_, _, health) sum = sum + below(health.value) end
          world:each({
            all = { "Health" }, where = { { "Health.value", "<", most } },
          }, add)
          return sum
        end
        local function listed(most)
          local sum = 1
          for e in world:entities { where = { { "Health.value", "<", most } } } do
            sum = sum + listed(world:ref(e, "Health").value)
          end
          return sum
        end
        return { below(5), below(5), listed(5), listed(5) }
        """
    )
    assert counted == [16] * 4


def test_query_gives_every_row_unless_it_has_a_limit(game):
    game.create(["Goblin"], count=12_000)
    code = "local page = world:query({}, input) return { #page.rows, page.next }"
    assert game.run(code) == [12_000]
    assert game.run(code, {"limit": 7}) == [7, 7]
    assert game.run(code, {"order": "Stamina", "after": [2]}) == [11_998]


def test_nearest_is_the_closest_match_but_for_the_centre(game):
    me, _, orc, _ = (
        game.create({"Position": {"x": x}, **({"Goblin": True} if x > 1 else {})})
        for x in (0, 1, 2, 3)
    )
    near = {"component": "Position", "radius": 5}
    for query, expected in (
        ({"near": near | {"of": me}}, me + 1),
        ({"near": near | {"of": me}, "all": ["Goblin"]}, orc),
        ({"near": near | {"at": [0, 0]}}, me),
        ({"near": near | {"at": [9, 0]}}, None),
    ):
        assert game.run("return world:nearest(input)", query) == expected
    with fails("script_error", "needs a query with near"):
        game.run("world:nearest { all = { 'Goblin' } }")


def test_entities_may_be_left_early_and_passes_over_the_dead(game):
    first, second, third = game.create(["Goblin"], count=3)
    visited = game.run(
        """
        local visited = {}
        for entity in world:entities { all = { "Goblin" } } do
          for _ = 1, 300 do
            for _ in world:entities { all = { "Goblin" } } do break end
          end
          visited[#visited + 1] = entity
          world:destroy { input }
          world:create { "Goblin" }
        end
        return visited
        """,
        second,
    )
    assert visited == [first, third]


def test_only_and_owned_find_one_entity_or_none(play):
    game = play(GAME)
    find = "return { world:only 'Crown' or 0, world:owned(input, 'Health') or 0 }"
    assert game.run(find, "alice") == [0, 0]
    king = game.create(["Crown"], owner="alice")
    bobs, alices = (game.create(["Health"], owner=name) for name in ("bob", "alice"))
    assert game.run(find, "alice") == [king, alices]
    assert game.run(find, "bob") == [king, bobs]
    with fails("script_error", "unique"):
        game.run("world:only 'Health'")


@pytest.mark.parametrize(
    "call", ["set(1, { Stamina = n })", "destroy(n)", "send(1, 'M')", "create {}"]
)
def test_a_plan_cannot_write_in_a_read_only_command(play, call):
    game = play(
        f"""
        local n = 1
        local function write(world) n = n + 1 world:{call} end
        wd.command("write", {{ run = write }})
        wd.command("read", {{ read_only = true, run = write }})
        """
    )
    game.create({}, count=9)
    for _ in range(4):
        game.call("write")
    with fails("script_error", "read"):
        game.call("read")


def test_a_games_tests_have_the_same_searches(tmp_path):
    (tmp_path / "game" / "tests").mkdir(parents=True)
    (tmp_path / "game" / "world.lua").write_text(
        """local wd = require "worldd"
        wd.register("Position", { x = "f32", y = "f32" })
        wd.register("Crown", {}, { unique = true })"""
    )
    (tmp_path / "game" / "tests" / "find.lua").write_text(
        """local test = require "worldd.test"
        test("searches", function(world)
          local king = world:create({ "Position", "Crown" }, { owner = "alice" })
          local page = world:create { Position = { x = 1 } }
          local near = { component = "Position", of = king, radius = 2 }
          test.equal(world:nearest { near = near }, page)
          test.equal(world:only "Crown", king)
          test.equal(world:owned("alice", "Crown"), king)
          test.equal(world:owned("bob", "Crown"), nil)
          world:create({}, { count = 10000 })
          local count = 0
          for _ in world:entities {} do count = count + 1 end
          test.equal(count, 10002)
        end)"""
    )
    command = [BUILD / "worldd", "--game", tmp_path / "game", "--test"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout + done.stderr
