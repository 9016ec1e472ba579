"""Native modules, built as users build them."""

import os
import shutil
from pathlib import Path

import pytest

from support import PROJECT, StartFailed, everything, fails
from support.c_sdk import shell
from support.lua import files_of
from support.native import HEADER, LOADING, module_source
from test_manual import code_blocks

PAGE = PROJECT / "docs/native-modules.md"
PROBE = module_source("probe.c")


@pytest.fixture
def probe(play_with, compile_c):
    return play_with(compile_c(PROBE))


@pytest.fixture
def second_version(compile_c):
    return compile_c("#define VERSION 2\n" + PROBE)


def test_the_manual_builds_the_example_and_its_tests_pass(tmp_path, start):
    example = shutil.copytree(PROJECT / "examples/native", tmp_path / "examples/native")
    assert shell(code_blocks(PAGE, "sh")[0], tmp_path).endswith("3 passed, 0 failed\n")
    daemon = start("--paused", game=example)
    client = daemon.connect()
    assert [s["name"] for s in client.systems()] == ["burn", "cool", "go_out"]
    fire = client.create({"Heat": {"degrees": 40}})
    assert daemon.restart().get(fire) == {"Heat": {"degrees": 40, "loss": 0.5}}


def test_the_manuals_module_counts(play_with, compile_c):
    (lua,), (source, *_) = code_blocks(PAGE, "lua"), code_blocks(PAGE, "c")
    game = play_with(compile_c(source), lua.replace("age.so", "probe.so"))
    entity = game.create(["Age"])
    game.step(5)
    assert game.value(entity, "Age") == pytest.approx(0.5)


def test_the_manuals_tower_shoots_the_nearest_creep(play_with, compile_c):
    lua = """
        wd.register("Tower", {})
        wd.prefab("Loot", { components = { Name = "loot" } })
    """
    game = play_with(compile_c(code_blocks(PAGE, "c")[1]), lua + LOADING)
    game.create(["Tower", "Position"])
    far, near = [game.create({"Health": {}, "Position": {"x": x}}) for x in (9, 4)]
    game.step(6)
    assert game.has(far, []) and not game.has(near, [])
    (loot,) = everything(game.client, {"all": ["Name"]}).values()
    assert loot == {"Name": "loot", "Position": {"x": 4, "y": 0}}


def test_the_manuals_parallel_systems_fly_and_burn_out(play_with, compile_c):
    game = play_with(compile_c(code_blocks(PAGE, "c")[2]))
    brief, lasting = [
        game.create({"Height": 0, "Rise": 2, "Fuel": n}) for n in (0.25, 9)
    ]
    game.step(5)
    assert not game.has(brief, []) and game.value(lasting, "Height") == pytest.approx(1)
    assert [system["stage"] for system in game.systems()] == [0, 0]


def test_a_callback_is_told_the_moment_and_its_caller(probe):
    probe.step(3)
    told = probe.daemon.join("alice").call("moment")
    assert told == f"alice 0.1 0.3 {probe.ping()['tick']} 1"
    assert probe.call("moment").startswith("- ")


def test_random_numbers_come_from_the_worlds_generator(make_daemon, compile_c):
    def draw(command, args):
        daemon = make_daemon("--paused", "--seed", 5, game=files_of(LOADING))
        (daemon.game / "probe.so").write_bytes(compile_c(PROBE))
        return daemon.start().connect().call(command, args)

    assert draw("draw", None) == draw("run", {"code": "return world:random()"})


def test_a_command_has_its_roles_and_checked_arguments(probe):
    assert probe.daemon.join("shop", "service").call("version") == 1
    with fails("forbidden"):
        probe.daemon.join("alice").call("version")
    with fails("bad_value", "how"):
        probe.call("fail", {"how": 256})


def test_a_command_may_have_defaults_or_be_read_only(probe):
    with fails("bad_value", "fail.how is missing"):
        probe.call("fail")
    with fails("rejected", "not today"):
        probe.call("refuse")
    with fails("script_error", "read_only"):
        probe.call("peek")
    assert probe.count({}) == 0


def test_a_failed_call_is_undone(probe):
    for how, expected in enumerate(
        [
            ("script_error", "probe.so: it failed without saying why"),
            ("rejected", "not today"),
            ("script_error", "probe.so: ", 999),
            ("script_error", "wd_iter_end"),
            ("script_error", "f33"),
        ]
    ):
        with fails(*expected):
            probe.call("fail", {"how": how})
        assert probe.count({}) == 0


def test_a_system_goes_on_without_the_entity_that_it_failed_on(probe):
    good, bad, down = [probe.create({"Stamina": n}) for n in (3, -1, 3)]
    probe.add(down, ["KnockedOut"])
    probe.step(10)
    assert [probe.value(e, "Stamina") for e in (good, bad, down)] == [2, -1, 3]
    assert (
        f"probe.so: too tired (at entity {bad})" in probe.system("tire")["last_error"]
    )


def test_a_visitor_runs_from_the_wire_and_inside_a_lua_loop(probe):
    entity = probe.create({"Stamina": 3, "Name": "Ann"})
    stamina, name = probe.visit("scale", ["Stamina", "Name"], target=entity, args=2)
    assert (stamina["count"], name["visited"]) == (1, False)
    assert {"name": "Stamina", "id": stamina["result"]}.items() <= next(
        c for c in probe.schema()["components"] if c["name"] == "Stamina"
    ).items()
    probe.run(
        """world:each({ all = { "Stamina" } }, function(world, entity, stamina)
          stamina.value = stamina.value + 1
          world:visit("scale", { "Stamina" }, { target = entity, args = 10 })
          stamina.value = stamina.value + 1
        end)"""
    )
    assert probe.value(entity, "Stamina") == 71
    with fails("bad_value", "args"):
        probe.visit("scale", ["Stamina"], target=entity, args="much")


def test_neither_language_calls_the_others_methods(play_with, compile_c):
    lua = """
        wd.native "probe.so"
        wd.interface("Scalable", {})
        wd.bind("Vec2", "Scalable", {})
        wd.visitor("look", { interface = "Scalable", unconstrained = function() end })
    """
    game = play_with(compile_c(PROBE), lua)
    with fails("script_error", "Lua bound to Vec2"):
        game.visit("scale", ["Position"])
    with fails("script_error", "native module bound"):
        game.visit("look", ["Stamina"])


def test_a_rebuilt_module_takes_effect_at_the_reload(probe, second_version):
    entity = probe.create({"Stamina": 3})
    (probe.daemon.game / "probe.so").write_bytes(second_version)
    assert probe.call("version") == 1
    probe.reload()
    assert probe.call("version") == 2
    assert everything(probe.client) == {entity: {"Stamina": 3}}
    assert [line for line in probe.daemon.log.splitlines() if "of version" in line] == [
        "load of version 1",
        "destroy of version 1",
        "load of version 2",
    ]


def test_reloads_leave_no_copies_behind(probe):
    for dry_run in (False, True, False):
        probe.reload(dry_run=dry_run)
    descriptors = Path(f"/proc/{probe.daemon.process.pid}/fd").iterdir()
    assert sum("worldd-module" in os.readlink(path) for path in descriptors) == 1


def test_an_object_is_dropped_by_the_code_that_made_it(probe, second_version):
    first, _ = probe.call("hold"), probe.call("hold")
    (probe.daemon.game / "probe.so").write_bytes(second_version)
    probe.reload()
    probe.reload()
    probe.call("hold")
    probe.destroy(first)
    probe.daemon.wait_for_log("dropped by version 1")
    probe.daemon.stop()
    assert [probe.daemon.log.count(f"dropped by version {n}") for n in (1, 2)] == [2, 1]


def entry_point(body):
    return HEADER + "WD_MODULE(module, error) { return %s; }" % body


UNFIT = {
    HEADER
    + "#undef WD_MODULE_ABI\n#define WD_MODULE_ABI 99\n"
    + entry_point("true"): "built for ABI version 99, and this daemon has version 1",
    "int unrelated;": "lacks the symbol worldd_module_abi",
    "int absent(void);" + "\n" + entry_point("absent()"): "undefined symbol: absent",
    entry_point('wd_fail(error, WD_BAD_VALUE, "no licence")'): "no licence",
    entry_point("false"): "without saying why",
    entry_point(
        'wd_module_system(module, &(wd_module_system_def){"s", .all = WD_NAMES("A")}, '
        "error)"
    ): "needs each or parallel with a query",
}


def test_an_unfit_module_is_refused_and_the_old_one_runs_on(probe, compile_c):
    whole = compile_c(PROBE)
    files = {compile_c(source): cause for source, cause in UNFIT.items()}
    files[b""] = files[PROBE.encode()] = "no shared object"
    files[whole[:100]] = files[whole[: len(whole) // 2]] = "cut short"
    for module, cause in files.items():
        (probe.daemon.game / "probe.so").write_bytes(module)
        with fails("script_error", "world.lua:1: cannot load probe.so: ", cause):
            probe.reload()
        assert probe.call("version") == 1


@pytest.mark.parametrize(
    "lua, cause",
    [
        ('wd.native "missing.so"', "cannot open 'missing.so'"),
        ('wd.native "../probe.so"', "outside the game's folder"),
        (LOADING + 'wd.system("tire", {})', "tire is declared twice"),
    ],
)
def test_a_start_names_the_cause(play_with, compile_c, lua, cause):
    with pytest.raises(StartFailed, match=cause):
        play_with(compile_c(PROBE), lua)
