"""The edge of each limit on a game's code."""

import pytest

from support import StartFailed, fails, wait_until
from support.edges import limit
from support.lua import AMPLE_TIME, Game, files_of

AMPLE = {**AMPLE_TIME, "load_cpu_ms": 200_000}


def play(edge, source="", **limits):
    return Game(edge.start(game=files_of(source), **{**AMPLE, **limits}))


@limit(prefab_depth=None)
def test_prefabs(edge):
    def nested(levels):
        return f"""
            wd.prefab("P1", {{}})
            for n = 2, {levels} do
              wd.prefab("P" .. n, {{ children = {{ child = "P" .. n - 1 }} }})
            end
        """

    game = play(edge, nested(edge.value))
    game.create({}, prefab=f"P{edge.value}")
    assert game.count({}) == edge.value
    with pytest.raises(StartFailed, match=edge.name):
        play(edge, nested(edge.value + 1))


@limit(pending_messages=50, tick_events=50)
def test_messages_and_events(edge):
    game = play(edge)
    entity = game.create({})
    act = (
        f"send({entity}, 'M')" if "messages" in edge.name else "emit('E', 1, {to='x'})"
    )
    code = f"for _ = 1, input do world:{act} end"
    with fails("script_error", edge.name):
        game.run(code, edge.value + 1)
    game.run(code, edge.value)


def test_mail_and_messages_share_one_limit(start):
    game = Game(start("--paused", game=files_of(""), limits={"pending_messages": 1}))
    send, post = f"world:send({game.create({})}, 'M') ", "world:post('there', 'run') "
    for code in (send + post, post + send):
        with fails("script_error", "pending_messages"):
            game.run(code)


@limit(kept_failures=5)
def test_failures_drop_changes_then_the_oldest_and_never_mail(edge):
    game = play(
        edge,
        """
        wd.on_message("Ring", error)
        wd.watch("born", { query = { all = { "Health" } }, added = error })
        """,
    )
    letters = 7
    game.run("for n = 1, input do world:post('nowhere', 'pay', { n = n }) end", letters)
    wait_until(lambda: game.stats()["failures"] == letters)
    entity = game.create({})
    ring = f"for n = 1, input do world:send({entity}, 'Ring', {{ n = n }}) end"
    game.run(ring, edge.value)
    game.step()
    assert game.stats()["failures_dropped"] == 0
    game.create(["Health"])
    game.run(ring, 1)
    game.step()
    assert game.stats()["failures_dropped"] == 2
    assert [(row["kind"], row["payload"]["n"]) for row in game.failures()] == [
        *(("returned", n) for n in range(1, letters + 1)),
        *(("message", n) for n in [*range(2, edge.value + 1), 1]),
    ]
    game.daemon.wait_for_log("kept_failures")


@limit(tick_deliveries=50)
def test_deliveries_past_the_limit_wait_for_the_next_tick(edge):
    game = play(edge, 'wd.on_message("Bud", function(world) world:create({}) end)')
    entity = game.create({})
    game.run(f"for _ = 0, input do world:send({entity}, 'Bud') end", edge.value)
    counts = game.pipeline(*[("step",), ("count", {})] * 3)[1::2]
    assert counts == [edge.value + 1, edge.value + 2, edge.value + 2]


@limit(machine_record_bytes=None)
def test_the_record_of_a_waiting_state(edge):
    source = """
        wd.machine("M", { start = "A", states = { A = function(world, self)
          local name = world:ref(self.entity, "Name").value
          self:wait { ticks = 2 }
          world:set(self.entity, { Stamina = #name })
        end } })
    """
    game = play(edge, source)
    game.pause()
    sizes = edge.value - 100, edge.value
    within, over = [
        game.create({"Name": "x" * size, "@machine": {"name": "M"}}) for size in sizes
    ]
    game.step()
    game.daemon.wait_for_log(edge.name)
    game.reload()
    game.step(2)
    assert game.value(within, "Stamina") == sizes[0]
    (failure,) = game.failures()
    assert failure["entity"] == over and edge.name in failure["error"]


@limit(profile_seconds=None)
def test_the_length_of_a_profile(edge):
    game = play(edge)
    assert game.profile({"seconds": edge.value})["running"]
    with fails("too_large", edge.name):
        game.profile({"seconds": edge.value + 0.5})


@limit(tick_state_changes=None)
def test_changes_of_state(edge):
    source = """
        local function count(_, self)
          self.vars.left = self.vars.left - 1
          return self.vars.left >= 0 and "Count" or nil
        end
        wd.machine("M", { start = "Count", states = { Count = count } })
    """
    game = play(edge, source)
    within, past = (
        game.create({"@machine": {"name": "M", "vars": {"left": changes}}})
        for changes in (edge.value, edge.value + 1)
    )
    game.step()
    assert game.has(past, ["@machine"]) and not game.has(within, ["@machine"])
    game.daemon.wait_for_log(edge.name)


@limit(tick_overruns=None)
def test_overruns(edge):
    source = 'wd.on_message("Hog", function() note "ran" string.rep("x", 1e9) end)'
    game = play(edge, source)
    game.batch([["create", [{}]], *[["send", [-1, "Hog"]]] * (edge.value + 1)])
    for expected in edge.value, 1:
        game.step()
        assert len(game.trail()) == expected


@limit(lua_heap_bytes=16 << 20)
def test_the_heap(edge):
    game = play(edge)
    code = "local kept = {} for i = 1, input do kept[i] = ('x'):rep(16000) .. i end"
    game.run(code + " collectgarbage()", int(0.9 * edge.value / 16000))
    with fails("script_error", edge.name):
        game.run(code + " collectgarbage()", int(1.15 * edge.value / 16000))


def cpu_ms(daemon):
    with open(f"/proc/{daemon.process.pid}/stat") as stat:
        return 10 * sum(map(int, stat.read().split()[13:15]))


@limit(command_cpu_ms=None, system_cpu_ms=200, load_cpu_ms=200)
def test_cpu_time(edge):
    """The daemon's own CPU time says when it gave up, however busy the machine is."""
    source = """
        function spin() while true do end end
        wd.system("spin", { run = spin })
    """
    game = play(edge, source, watchdog_seconds=3600)
    game.edit("while true do end")
    request = {
        "command_cpu_ms": ("call", "run", {"code": "spin()"}),
        "system_cpu_ms": ("step",),
        "load_cpu_ms": ("reload",),
    }
    before = cpu_ms(game.daemon)
    game.pipeline(request[edge.name])
    assert edge.value - 20 <= cpu_ms(game.daemon) - before <= 1.1 * edge.value + 200
    game.daemon.wait_for_log(edge.name)
