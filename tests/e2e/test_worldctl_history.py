"""worldctl diff, and the verbs of kept points and worlds."""

import json
import re

from support import PROJECT, create_each
from support.c_sdk import shell
from support.terminal import HOSTILE

ARENA = PROJECT / "examples/arena"


def differences(daemon, *words):
    printed = daemon.ctl("diff", "--json", *words).stdout
    return [json.loads(line) for line in printed.splitlines()]


def test_half_a_world_is_destroyed_found_and_restored(start):
    daemon = start("--paused", "--seed", "1", game=ARENA)
    daemon.ctl("step", 50)
    daemon.ctl("snapshot", "morning")
    whole, rows = daemon.ctl_json("hash"), dict(daemon.ctl_json("query")["rows"])
    died = daemon.ctl_json("destroy", "--where", "Position.x<50")
    assert len(rows) / 4 < died < len(rows)
    left = dict(daemon.ctl_json("query")["rows"])

    gone = differences(daemon, "@morning")
    assert {d["entity"]: d["before"] for d in gone if d["kind"] == "gone"} == {
        entity: values for entity, values in rows.items() if entity not in left
    }
    assert len(gone) == died

    daemon.ctl("restore", "--label", "morning")
    assert daemon.ctl_json("hash") == whole
    assert differences(daemon, "@morning") == []
    assert [world["name"] for world in daemon.ctl_json("worlds")] == ["main"]


def test_diff_names_each_change(daemon, world):
    world.register("Clock", "f64")
    a, b, c, _ = create_each(
        world,
        [
            {"Health": {"value": 30}, "Elf": True, "Clock": 0.1},
            {"Name": HOSTILE[:4]},
            {"Notes": {"k": [1]}},
            {"Name": "untouched"},
        ],
    )
    tick = world.snapshot("7")
    daemon.ctl("fork", "twin")
    world.set(a, {"Health": {"value": 5}, "Shield": 2, "Clock": 0.1000000001})
    world.remove(a, ["Elf"])
    world.destroy(b)
    world.set(c, {"Notes": {"k": [2]}})
    d = world.create(["Goblin"])
    world.register("Shield", "u16")
    world.unregister("Dwarf")
    done = daemon.ctl("diff", "twin", "main")
    lines = done.stdout.splitlines()
    assert lines[0].startswith("- component Dwarf  {")
    assert lines[1:] == [
        '~ component Shield  type: "u8" -> "u16"',
        f"~ {a}  Health.value: 30 -> 5",
        f"~ {a}  Elf: true -> (none)",
        f"~ {a}  Clock: 0.1 -> 0.1000000001",
        f"~ {a}  Shield: (none) -> 2",
        f'- {b}  {{Name: "\\u001b[2J"}}',
        f"~ {c}  Notes.k: [1] -> [2]",
        f"+ {d}  {{Goblin: true}}",
    ]
    assert "1 gone, 1 new, 2 changed; the schemas differ" in done.stderr
    for point in (f"@{tick}", 'main@"7"'):
        assert daemon.ctl("diff", point).stdout == done.stdout
    assert daemon.ctl("diff", "twin", "--only", "new").stdout == lines[-1] + "\n"
    assert daemon.ctl("diff", "twin", "--select", "Health").stdout == lines[2] + "\n"
    assert "Helth" in daemon.ctl("diff", "twin", "--select", "Helth", status=1).stderr
    assert '"id":%d,' % b in daemon.ctl("export", "--label", 7).stdout


def test_diff_leaves_no_world_behind(daemon, world, tmp_path):
    world.create(["Position"], count=20000)
    world.snapshot("full")
    world.destroy({})
    assert "'worldctl history'" in daemon.ctl("diff", "@full", "@x", status=1).stderr
    assert "'worldctl worlds'" in daemon.ctl("diff", "@full", "x", status=1).stderr
    script = "env --default-signal worldctl diff @full | head -1"
    assert shell(script, tmp_path, WORLDD_SERVER=daemon.server).count("\n") == 1
    assert [row["name"] for row in daemon.ctl_json("worlds")] == ["main"]


def test_history_and_worlds_have_tables(daemon):
    tick = daemon.ctl_json("snapshot", "launch")
    when = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d \S+"
    assert re.search(
        rf"{tick} +launch +{when} +[\d.]+ \w*B\n", daemon.ctl("history").stdout
    )
    daemon.ctl("create_world", "arena-2", "--world", "arena-2", "--temporary")
    assert re.search(r"^arena-2 .*true", daemon.ctl("worlds").stdout, re.M)
    daemon.ctl("drop_world", "arena-2", "--world", "arena-2")
    assert "arena-2" not in daemon.ctl("worlds").stdout


def test_every_verb_has_examples_that_work(start, tmp_path):
    daemon = start("--paused", "--seed", "1", game=ARENA)
    verbs = re.findall(r"^  (\w+)  +[A-Z]", daemon.ctl("help").stdout, re.M)
    examples = {
        verb: re.findall(r"^  (worldctl .*)", daemon.ctl("help", verb).stdout, re.M)
        for verb in verbs
    }
    assert len(verbs) > 50 and all(examples.values())
    verbs.sort(key=lambda verb: verb.startswith("drop_"))
    # The first two never end, and a subscription lasts only as long as its command.
    left_out = ["worldctl top", "worldctl logs --follow", "worldctl unsubscribe 1"]
    # These need a cluster, and run in its tests.
    verbs = [verb for verb in verbs if verb not in ("move", "drain", "upload")]
    commands = [c for verb in verbs for c in examples[verb] if c not in left_out]
    (tmp_path / "secret").write_text("5e" * 32)
    for command in commands:
        shell(f"set -x; {command} < /dev/null", tmp_path, WORLDD_SERVER=daemon.server)
