"""Native systems that run on workers."""

import itertools
import threading

import pytest

from support import Replica, StartFailed, everything, fails
from support.native import HEADER, LOADING, module_source
from support.seeds import seeds
from support.waiting import wait_until

HERD = module_source("herd.c")
HERD_LUA = """
    wd.native "probe.so"
    wd.register("Place", "Pair")
    wd.register("Pace", "Pair")
    wd.register("Leader", "entity")
    wd.register("Wear", "u32")
    wd.register("Age", "u32")
    wd.register("Resting", {})
    wd.register("Crown", {}, { unique = true })
    wd.register("Seen", { value = "u32" }, { unique = true })

    wd.on_create(function(world)
      local last = world:create { "Seen", "Crown" }
      for _ = 1, 5000 do
        local values = { Place = { x = 100 * world:random() }, Wear = 0 }
        for name, value in ipairs { "Pace", "Age", "Stamina", "Resting" } do
          if world:random() < 1.1 - name / 5 then
            values[value] = ({ { x = world:random() }, 0, 1, true })[name]
          end
        end
        values.Leader = world:random() < 0.5 and last or nil
        last = world:create(values)
      end
    end)

    for _, name in ipairs { "Age", "Wear" } do
      wd.watch("count_" .. name, {
        query = { all = { name } },
        modified = function(world)
          local seen = world:ref(1, "Seen")
          seen.value = seen.value + 1
        end,
      })
    end
"""
CROWD_LUA = """
    wd.native "probe.so"
    wd.register("A", "u8")
    wd.register("Meeting", "u8")
    wd.register("Drawn", "f64[2]")
    wd.register("Stray", "u8")
"""


@pytest.fixture
def herd(play_with, compile_c):
    def herd(workers, seed=1, source=HERD):
        flags = ("--workers", workers, "--seed", seed)
        return play_with(compile_c(source), HERD_LUA, *flags)

    return herd


@pytest.fixture
def crowd(play_with, compile_c):
    module = compile_c(module_source("crowd.c"))
    return lambda *flags: play_with(module, CROWD_LUA, *flags)


def story_of(game, ticks=12):
    """All that can be seen of its next ticks, and the most threads that a stage had."""
    near = {"component": "Place", "at": [50, 0], "radius": 5}
    copies = [Replica(game.client, query).completed() for query in ({}, {"near": near})]
    story, threads = [], 0
    for _ in range(ticks):
        game.step()
        systems = game.systems()
        threads = max(threads, *(system["threads"] for system in systems))
        failures = [(system["errors"], system["last_error"]) for system in systems]
        story.append((game.hash(), failures, [copy.changes() for copy in copies]))
    assert copies[0].rows == everything(game.client)
    game.restart(crash=True)
    assert game.hash() == story[-1][0]
    return story, threads


@pytest.mark.parametrize("seed", seeds(1))
def test_any_number_of_workers_gives_the_same_ticks_deltas_and_saves(herd, seed):
    alone, threads = story_of(herd(0, seed))
    assert threads == 1
    for workers in (1, 5):
        story, threads = story_of(herd(workers, seed))
        assert story == alone and threads <= workers + 1


def test_parallel_systems_do_what_ordinary_ones_do_in_tick_order(herd):
    """Without `wear`'s culprits, which are tried again by when others were written."""
    source = HERD.replace("call->culprit =", "(void)call->culprit,")
    games = herd(3, source=source), herd(0, source="#define PLAIN\n" + source)
    (parallel, _), (plain, _) = map(story_of, games)
    assert parallel == plain
    (worn, why_worn), (bred, why_bred) = parallel[-1][1][2:4]
    assert 0 < worn < 12 and "probe.so: worn out at" in why_worn
    assert 0 < bred < 12 and "probe.so: a queued change failed: " in why_bred


def test_a_parallel_system_goes_on_without_the_entities_that_it_failed_on(herd):
    game, plain = herd(2), herd(0, source="#define PLAIN\n" + HERD)
    for each in (game, plain):
        for name in ("walk", "follow", "breed", "tire"):
            each.enable_system(name, False)
        each.step(20)
    assert game.hash() == plain.hash()
    assert game.system("wear")["errors"] == plain.system("wear")["errors"] > 0
    assert "(at entity " in game.daemon.log


def test_worlds_on_several_shards_share_the_workers(play_with, compile_c):
    flags = ("--workers", 3, "--shards", 3, "--seed", 1)
    game = play_with(compile_c(HERD), HERD_LUA, *flags)
    clients = []
    for name in ("a", "b", "c", "d"):
        game.fork(name)
        clients.append(game.daemon.connect())
        clients[-1].join(name)
    steppers = [threading.Thread(target=c.step, args=[20]) for c in clients]
    for step in (threading.Thread.start, threading.Thread.join):
        for stepper in steppers:
            step(stepper)
    assert len({client.hash() for client in clients}) == 1
    assert {client.systems()[0]["runs"] for client in clients} == {20}


def test_systems_that_do_not_clash_run_at_once(crowd):
    game = crowd("--workers", 1)
    game.create(["Meeting"])
    game.step()
    for system in map(game.system, ("left", "right")):
        assert (system["errors"], system["threads"]) == (0, 2)


def test_systems_that_clash_never_overlap_though_each_is_spread(crowd):
    game = crowd("--workers", 4)
    game.create(["A"], count=512 * 5)
    game.step(20)
    wait_until(lambda: game.step() and game.system("read_a")["threads"] > 1, "a worker")
    assert game.call("overlaps") == 0


def test_small_work_starts_no_worker(crowd):
    game = crowd("--workers", 4)
    game.create(["Drawn"], count=500)
    game.step(5)
    assert game.system("draw")["threads"] == 1
    assert "worldd-shard" in game.daemon.thread_names()
    assert "worldd-worker" not in game.daemon.thread_names()


def test_random_numbers_follow_the_seed_and_differ_by_entity_draw_and_tick(crowd):
    def draws(*flags):
        game, numbers = crowd(*flags), []
        game.create(["Drawn"], count=2000)
        for _ in range(2):
            game.step()
            numbers += [
                n for row in everything(game.client).values() for n in row["Drawn"]
            ]
        return numbers

    numbers = draws("--seed", 1, "--workers", 0)
    assert numbers == draws("--seed", 1, "--workers", 3)
    assert len({*numbers, *draws("--seed", 2)}) == 16000
    tenths = [
        len(list(g)) for _, g in itertools.groupby(sorted(int(n * 10) for n in numbers))
    ]
    assert tenths == pytest.approx([800] * 10, abs=100)


def test_what_is_not_declared_is_refused_and_the_run_undone(crowd):
    game = crowd()
    refusals = [
        "it writes Stamina, which is not in its writes",
        "it reads Health, which is not in its reads",
        "it gets an entity's Helth, which is not in its reads",
        "it gets an entity's Stray, which another of its threads may be writing",
        "it queues a change, but does not declare queues",
        "it draws a random number for a row past the batch's end",
        "it failed without saying why",
        "it queues a value of Name, which is not of a fixed size",
        "it queues a change of Nmae, but there is no such component",
        "a queued change failed: ",
    ]
    for how, refusal in enumerate(refusals):
        queues = {"Goblin": True} if how >= 7 else {}
        entity = game.create({"Stray": how, "Stamina": 0, "Health": None, **queues})
        before = game.hash()
        game.step()
        system = game.system("stray_queue" if queues else "stray")
        assert system["last_error"].startswith(f"probe.so: {refusal}")
        assert game.hash() == before
        game.destroy(entity)


def module_of(*systems):
    declarations = [
        f"wd_module_system(module, &(wd_module_system_def){{{system}}}, error)"
        for system in systems
    ]
    return f"""{HEADER}
        #define N WD_NAMES
        #define P .all = N("Stamina"), .parallel = idle
        static bool idle(wd_chunk *chunk, wd_error *error) {{ return true; }}
        static bool plain(wd_module_call *call, wd_error *error) {{ return true; }}
        WD_MODULE(module, error) {{ return {" && ".join(declarations)}; }}"""


def test_systems_shows_the_stages(play_with, compile_c):
    stages = {
        '"a", P, .writes = N("Position"), .reads = N("Velocity")': 0,
        '"follows_a", P, .after = N("a")': 1,
        '"reads_too", P, .reads = N("Velocity")': 0,
        '"reads_written", P, .reads = N("Position")': 1,
        '"writes_read", P, .writes = N("Velocity")': 1,
        '"writes_written", P, .writes = N("Velocity")': 2,
        '"service", .after = N("a"), .load = plain': None,
        '"follows_service", P, .after = N("service")': 1,
        '"queues", P, .queues = true': 2,
        '"sees_the_queue", P': 3,
        '"ordinary", .run = plain': 4,
        '"last", P': 5,
    }
    systems = play_with(compile_c(module_of(*stages))).systems()
    assert [system["stage"] for system in systems] == list(stages.values())
    assert [system["parallel"] for system in systems] == [" P" in s for s in stages]


@pytest.mark.parametrize(
    "system, refusal",
    [
        ('P, .reads = N("Helth")', "the system s: .*'Helth'.*Health"),
        ('P, .writes = N("Goblin")', "cannot write the tag Goblin"),
        ('P, .writes = N("Name")', "cannot write Name, which is not of a fixed size"),
        ('P, .writes = N("Health"), .reads = N("Health")', "Health is in both"),
        ("P, .run = plain", "needs each or parallel with a query"),
        (".parallel = idle", "needs each or parallel with a query"),
        ('.run = plain, .writes = N("Health")', "which go with parallel"),
    ],
)
def test_a_wrong_declaration_refuses_the_game(play_with, compile_c, system, refusal):
    with pytest.raises(StartFailed, match=refusal):
        play_with(compile_c(module_of(f'"s", {system}')), LOADING)


def test_a_reload_replaces_the_code_that_the_workers_run(herd, compile_c):
    game, other = herd(3), herd(0)
    for each in (game, other):
        for _ in range(3):
            each.step(2)
            each.reload()
    assert game.hash() == other.hash()
    (game.daemon.game / "probe.so").write_bytes(
        compile_c(module_of('"s", P, .reads = N("X")'))
    )
    with fails("script_error"):
        game.reload()
    game.step(2)
    other.step(2)
    assert game.hash() == other.hash()


def test_a_run_whose_queue_fails_leaves_no_row_changed(play_with, compile_c):
    """It writes a whole batch, and its queue moves a row before it fails."""
    source = f"""{HEADER}
        static bool age(wd_chunk *chunk, wd_error *error) {{
            uint32_t *age = wd_chunk_write(chunk, "Age");
            WD_EACH_ROW(row, chunk->batch) {{ age[row]++; }}
            wd_chunk_destroy(chunk, chunk->batch->entities[0]);
            wd_chunk_set(chunk, chunk->batch->entities[1], "@parent", NULL);
            return true;
        }}
        WD_MODULE(module, error) {{
            wd_module_system_def def = {{"age", .all = WD_NAMES("Age"), .parallel = age,
                                        .writes = WD_NAMES("Age"), .queues = true}};
            return wd_module_system(module, &def, error);
        }}"""
    lua = f"""{LOADING}
        wd.register("Age", "u32")
        wd.system("reset", {{
          after = {{ "age" }},
          run = function(world) world:set(9, {{ Age = world.tick }}) end,
        }})
    """
    game = play_with(compile_c(source), lua)
    assert 9 in game.create(["Age"], count=512)
    game.step()
    copy = Replica(game.client, {"all": ["Age"]}).completed()
    game.step()
    assert game.system("age")["errors"] == 2
    assert list(copy.changes()["update"]) == [9]
