"""The ECS library beside EnTT and a bare array, and the move in the daemon's Lua."""

import functools
import shutil
import subprocess

import report
from servers import HERE, cpu_seconds, output_of, worldd
from support import BUILD

ENTT_VERSION = "3.16"
ENTITIES = 1_000_000

# name: what it is, and the most that it may be of EnTT's figure.
BESIDE_ENTT = {
    "create": ("Create, one by one, ns", 0.6),
    "create_bulk": ("Create in bulk, with values, ns", 0.4),
    "move_filtered": ("The move, filtered among 8 random tags, ns", 0.1),
    "toggle_tag": ("Add and remove a tag, ns", 0.4),
    "toggle_component": ("Add and remove a component, ns", 2.5),
    "get": ("Get, in random order, ns", 2),
    "get_many": ("… 500 in a call, ns", None),
    "destroy": ("Destroy, in random order, ns", 0.5),
    "cache_set": ("Set through the cache and apply, ns", 2),
}

# name: what it is, the workload by hand beside it, and the most that it may be of that.
AMONG_UNITS = {
    "count": ("Count the neighbours, ns", "count_by_hand", 2.5),
    "count_while_moving": ("… moving each unit in turn, ns", "count_by_hand", 2.5),
    "count_while_borrowed": ("… moving them in the column, ns", "count_by_hand", None),
    "list": ("List the neighbours in order, ns", "count_by_hand", None),
    "nearest": ("Find the nearest enemy, ns", "nearest_by_hand", 2),
    "count_owned": ("Count 50 units by an index, ns", None, None),
    "write_in_savepoint": ("Begin, get, set and commit, ns", None, None),
    "create_and_destroy": ("Create and destroy, with undo, ns", None, None),
    "add_and_remove": ("Add and remove a component, with undo, ns", None, None),
}


def figure(program, workload):
    return lambda: float(output_of(program, workload))


def ours(workload):
    return figure(BUILD / "bench_ecs", workload)


def kernels():
    return "AVX2" if ours("uses_avx2")() else "portable"


def install_entt(prefix):
    if not shutil.which("micromamba"):
        return False
    report.say(f"Installing EnTT {ENTT_VERSION} from conda-forge into {prefix}")
    command = ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge"]
    return subprocess.call([*command, f"entt={ENTT_VERSION}"], stdout=2) == 0


@functools.cache
def entt_programs():
    prefix = BUILD / "entt"
    if not (prefix / "include" / "entt").is_dir() and not install_entt(prefix):
        report.say("EnTT could not be installed (it needs micromamba): ours runs alone")
        return []
    source = HERE / "ecs_entt.cpp"
    edited = max(path.stat().st_mtime for path in (source, HERE / "ecs_workload.h"))
    flags = ["-std=c++20", "-DNDEBUG", "-march=native", "-Wall", "-Wextra", "-Werror"]
    flags += ["-isystem", prefix / "include", "-I", HERE.parent]
    programs = {level: BUILD / f"bench_entt{level}" for level in ("-O2", "-O3")}
    for level, program in programs.items():
        if not program.exists() or program.stat().st_mtime < edited:
            output_of("g++", level, *flags, source, "-o", program)
    return list(programs.values())


def with_entt(runs, workload, **more):
    """Our median, the better of EnTT's builds', and those of any more sides."""
    builds = {path.name: figure(path, workload) for path in entt_programs()}
    found = report.medians(runs, ours=ours(workload), **builds, **more)
    best = min((found[name] for name in builds), default=None)
    return found["ours"], best, *(found[name] for name in more)


def beside_entt(workload, runs):
    work, target = BESIDE_ENTT[workload]
    mine, entt = with_entt(runs, workload)
    peer = "EnTT queue" if workload == "cache_set" else "EnTT"
    report.row(work, mine, peer, entt, target)


def among_units(workload, runs):
    work, by_hand, target = AMONG_UNITS[workload]
    names = filter(None, (workload, by_hand))
    sides = {name: figure(BUILD / "bench_ecs_game", name) for name in names}
    found = report.medians(runs, **sides)
    peer = ("a grid by hand", found[by_hand], target) if by_hand else ()
    report.row(work, found[workload], *peer)


def move(runs):
    mine, entt, bare = with_entt(runs, "move", bare=ours("move_bare"))
    report.row("The move in C, ns", mine, "bare array", bare, 1.5)
    report.row("The move in C, ns", mine, "EnTT group", entt)


def beside_bare_array(work, measure, target, runs):
    found = report.medians(runs, ours=measure, bare=ours("move_bare"))
    report.row(work, found["ours"], "bare array", found["bare"], target)


def move_tagged(runs):
    found = report.medians(runs, tagged=ours("move_tagged"), plain=ours("move"))
    work = "The move, unfiltered, with 16 random tags, ns"
    report.row(work, found["tagged"], "without tags", found["plain"], 1.2)


def memory(runs):
    mine, entt = with_entt(runs, "memory")
    report.row("Bytes an entity, with 8 random tags", mine, "EnTT", entt, at_most=48)


def lua_move_ns():
    warm_up, ticks = 5, 200
    with worldd("--paused", game="move") as daemon:
        client = daemon.connect()
        client.create({"Position": {}, "Velocity": {"x": 4, "y": -8}}, count=ENTITIES)
        client.snapshot()
        client.step(warm_up)
        before = cpu_seconds(daemon.process)
        client.step(ticks)
        spent = cpu_seconds(daemon.process) - before
        (seen,) = client.visit("stats", ["Position"], target={})
    seconds = (warm_up + ticks) / 32
    assert seen["count"] == ENTITIES, seen
    for axis, speed in (("x", 4), ("y", -8)):
        values = seen["result"][axis]
        assert values["min"] == values["max"] == speed * seconds, seen
    return spent * 1e9 / ticks / ENTITIES


WORKLOADS = {
    "move": move,
    "move_undo": functools.partial(
        beside_bare_array,
        "The move with undo and exact changed rows, ns",
        ours("move_undo"),
        6,
    ),
    "move_tagged": move_tagged,
    **{name: functools.partial(beside_entt, name) for name in BESIDE_ENTT},
    **{f"units_{name}": functools.partial(among_units, name) for name in AMONG_UNITS},
    "memory": memory,
    "move_lua": functools.partial(
        beside_bare_array, "The move in Lua, in the daemon, ns", lua_move_ns, 15
    ),
}
