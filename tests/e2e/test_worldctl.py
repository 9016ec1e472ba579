"""worldctl's verbs, arguments, output and exit statuses."""

import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import termios

import msgpack
import pytest

from support import BUILD, PATIENCE_SECONDS, PROJECT, create_each, everything
from support.c_sdk import shell
from support.daemon import environment_with
from support.methods import METHODS
from support.realm import REALM
from support.terminal import HOSTILE


@pytest.fixture
def army(world):
    def soldier(tag, x, health, **more):
        return {tag: True, "Position": {"x": x}, "Health": {"value": health}, **more}

    return create_each(
        world,
        [
            soldier("Goblin", 0, 10, Name="7"),
            soldier("Elf", 3, 90, Name="Ann Lee"),
            soldier("Dwarf", 6, 40),
            soldier("Goblin", 9, 20, Defeated=True),
        ],
    )


def test_every_method_is_a_verb_with_help(nobody):
    overview = nobody.ctl("--help").stdout
    for name, method in METHODS.items():
        assert f"\n  {name} " in overview
        if name in ("export", "import", "backup"):  # these page by themselves
            continue
        text = nobody.ctl(name, "--help").stdout
        for argument in set(method.arguments) - {"opts?"}:
            assert argument.strip("?").upper() in text
        for option in method.options:
            assert "--" + option.replace("_", "-") in text
    assert nobody.ctl("help", "enable-system").stdout.startswith(
        "Usage: worldctl enable_"
    )


@pytest.mark.parametrize(
    "words, told",
    [
        ([], "Verbs:"),
        (["qeury"], "did you mean query?"),
        (["query", "--limt", "1"], "did you mean --limit?"),
        (["ping", "--all", "A"], "unknown option --all"),
        (["query", "--limit"], "--limit needs a value"),
        (["query", "--limit", "1", "--limit", "2"], "given twice"),
        (["query", "--limit", "many"], "not a number"),
        (["query", "--where", "Health"], "'Health.value<50'"),
        (["query", "--where", "Health=>5"], "'Health.value<50'"),
        (["query", "--near", "Position 5"], "at X,Y"),
        (["query", "{}", "--all", "A"], "too many"),
        (["get"], "needs its entity"),
        (["destroy"], "needs its target"),
        (["destroy", ""], "not a number"),
        (["destroy", "--all", ""], "a name is missing"),
        (["set", "--all", "A"], "needs its values"),
        (["create", '{"a": 1'], "the text ends"),
        (["call", "c", str(2**64)], "64 bits"),
        (["batch", "-"], "the text ends"),
        (["ping", "--json=maybe"], "takes no value"),
        (["ping", "--timeout", "0"], "above 0"),
        (["codegen", "--lang", "rust"], "--lang c or --lang ts"),
        (["watch", "--format", "fancy"], "plain or packed"),
        (["export", "--format", "xml"], "jsonl, sqlite or csv"),
        (["export", "--format", "sqlite"], "needs a file"),
        (["export", "--select", "A"], "whole world"),
        (["import"], "needs its file"),
        (["diff", "main@"], "WORLD@POINT"),
        (["diff", "a", "--only", "lost"], "gone, new and changed"),
        (["graph", "--format", "svg"], "text or dot"),
        (["tree", "root"], "not an entity's id"),
        (["tree", "--depth", "-1"], "above 0"),
        (["top", "--interval", "0"], "above 0"),
    ],
)
def test_wrong_usage_exits_2_before_connecting(nobody, words, told):
    done = nobody.ctl(*words, status=2)
    assert told in done.stderr and "worldctl help" in done.stderr
    assert done.stdout == ""


def test_an_absent_daemon_exits_1_and_says_what_to_do(nobody):
    told = nobody.ctl("ping", status=1).stderr
    assert nobody.server in told and "Start worldd" in told


def test_a_refusal_exits_1_with_its_code_and_details(daemon, world):
    done = daemon.ctl("batch", '[["create", [{}]], ["get", [99]]]', status=1)
    assert "no_such_entity" in done.stderr and "index: 1" in done.stderr
    assert done.stdout == ""
    assert "not_found" in daemon.ctl("--world", "other", "create", status=1).stderr
    assert world.count({}) == 0


@pytest.mark.parametrize(
    "flags, expected",
    [
        ([], [0, 1, 2, 3]),
        (['{"all": ["Elf"]}'], [1]),
        (["--any", "Goblin, Elf", "--none=Defeated", "--all", "Health"], [0, 1]),
        (["--any", "Elf", "--any", "Dwarf"], [1, 2]),
        (["--where", "Health.value<50", "--where", "Health.value >= 20"], [2, 3]),
        (["--where", "Name == Ann Lee"], [1]),
        (["--where", 'Name="7"'], [0]),
        (["--where", "Position.x!=3"], [0, 2, 3]),
        (["--near", "Position 3.5 at 9,-1"], [2, 3]),
        (["--near", "Position 3 of FIRST"], [0, 1]),
    ],
)
def test_query_flags(daemon, army, flags, expected):
    flags = [flag.replace("FIRST", str(army[0])) for flag in flags]
    rows = daemon.ctl_json("query", *flags)["rows"]
    assert sorted(entity for entity, _ in rows) == [army[i] for i in expected]


def test_options_go_before_or_after_the_verb_and_pages_go_on(daemon, army):
    flags = ["--order", "-Health.value", "query", "--select", "Health", "--limit", "2"]
    first = daemon.ctl(*flags)
    assert first.stdout.split()[2:] == [str(army[1]), "90", str(army[2]), "40"]
    cursor = re.search(r"--after '(.*)'", first.stderr)[1]
    rest = json.loads(daemon.ctl(*flags, "--after", cursor, "--json").stdout)
    assert [entity for entity, _ in rest["rows"]] == [army[3], army[0]]


def test_a_target_is_an_entity_a_list_or_a_query(daemon, world, army):
    assert daemon.ctl_json("add", army[0], "Melee") == 1
    assert daemon.ctl_json("remove", f"{army[0]},{army[1]}", "Melee,Name") == 2
    (visit,) = daemon.ctl_json("visit", "stats", "Health", "--all", "Goblin")
    assert visit["result"]["value"]["sum"] == 30
    assert daemon.ctl_json("destroy", "--all", "Goblin") == 2
    assert sorted(everything(world)) == army[1:3]


def test_names_stay_text_and_switches_take_no_value(daemon, world):
    parent = world.create({})
    child = daemon.ctl_json(
        "create", "--parent", parent, "--name", 7, "--owner", "true"
    )
    assert world.get(child) == {
        "@parent": {"entity": parent, "name": "7"},
        "@owner": "true",
    }
    daemon.ctl("register", "--unique", "King", "{}")
    daemon.ctl("create", "King")
    assert "conflict" in daemon.ctl("create", "King", status=1).stderr


def test_json_is_the_methods_result(daemon, world, army):
    world.set(army[0], {"Stamina": 0.1})
    for method, *args in [
        ("get", army[0]),
        ("schema",),
        ("hash",),
        ("family", army[0]),
    ]:
        assert daemon.ctl_json(method, *args) == world.request(method, *args)
    assert daemon.ctl_json("join", "main", "--identity", "ann")["role"] == "player"


def test_json_round_trips_what_json_lacks(daemon, world):
    notes = [
        2**64 - 1,
        2**53 + 1,
        -(2**63),
        2.0,
        b"\0\xff",
        {1: 2},
        {"$bytes": "x"},
    ]
    notes += [msgpack.ExtType(5, b"abc"), HOSTILE]
    original = world.create({"Notes": notes})
    printed = daemon.ctl("--json", "get", original).stdout
    assert json.loads(printed)["Notes"][:3] == notes[:3]
    copy = int(daemon.ctl("create", "-", stdin=printed).stdout)
    assert repr(world.get(copy)) == repr({"Notes": notes})


def test_floats_that_are_not_finite_still_parse(start):
    game = """
        local wd = require "worldd"
        wd.register("P", { a = "f32", b = "f64", c = "f32" })
        wd.on_create(function(w) w:create({ P = { a = 0/0, b = 1/0, c = -1/0 } }) end)
    """
    ((_, values),) = start("--paused", game=game).ctl_json("query")["rows"]
    assert values["P"] == {
        "a": {"$float": "nan"},
        "b": {"$float": "inf"},
        "c": {"$float": "-inf"},
    }


def test_tables_line_up_around_wide_letters(daemon, world):
    rows = [
        {"Name": "日本語", "Target": 7, "Stamina": 12},
        {"Name": "Zoë", "Stamina": 0.1, "Elf": True},
    ]
    a, b = create_each(world, rows)
    assert daemon.ctl("query", "--order", "-Name").stdout.splitlines() == [
        "entity  tags  Name    Stamina  Target",
        f"{a:6}  -     日本語     12         7",
        f"{b:6}  Elf   Zoë         0.1       -",
    ]


def test_a_terminal_gets_the_columns_that_fit(daemon, world):
    world.create({"Name": "x" * 500, "Notes": "y" * 500, "Target": 1})
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 60, 0, 0))
    done = subprocess.run(
        [BUILD / "worldctl", "query"],
        env=environment_with({"WORLDD_SERVER": daemon.server, "NO_COLOR": "1"}),
        stdout=theirs,
        stderr=subprocess.PIPE,
        timeout=PATIENCE_SECONDS,
    )
    os.close(theirs)
    with open(ours, encoding="utf-8") as terminal:
        lines = [terminal.readline(), terminal.readline()]
    assert max(map(len, lines)) <= 60 and "x…" in lines[1]
    assert b"1 more column" in done.stderr or b"2 more columns" in done.stderr
    assert "y" * 500 in daemon.ctl("query").stdout


def test_control_characters_never_reach_the_terminal(start):
    game = """
        local wd = require "worldd"
        wd.register("Notes", "any")
        wd.command("echo", {
          args = { text = "string" },
          run = function(world, args)
            print(args.text)
            world:reject(args.text, args.text)
          end,
        })
    """
    daemon = start("--paused", game=game)
    typed = HOSTILE.replace("\0", "")
    entity = daemon.join(typed, "admin").create(
        {"Notes": {HOSTILE: HOSTILE}}, owner=typed
    )
    for status, *words in [
        (0, "get", entity),
        (0, "get", entity, "--json"),
        (0, "query"),
        (0, "clients"),
        (0, "watch", "--limit", 1),
        (1, "call", "echo", json.dumps({"text": HOSTILE})),
        (0, "logs"),
        (0, "top", "--limit", 1, "--interval", 0.001),
        (0, "tree", entity, "--select", "Notes"),
        (0, "export"),
        (0, "export", "--format", "csv"),
        (2, typed),
    ]:
        done = daemon.ctl(*words, status=status)
        printed = done.stdout.lstrip("\ufeff") + done.stderr
        assert "\\u001b[2J" in printed, words
        assert printed.replace("\n", "").isprintable(), words


def test_each_result_has_a_table(start):
    game = REALM + 'wd.system("idle", { run = function() end })'
    daemon = start("--paused", game=game)
    for words, pattern in [
        (["systems"], r"^name +cut +stage +threads +enabled +errors .*\n(.*\n)*idle "),
        (["stats"], r"^limits\.batch_ops +10000$"),
        (
            ["schema"],
            r"^Purse +\d+ +Purse +.*read: owner(.*\n)*hit +others: entity\[\]",
        ),
        (["ping"], r"^paused +true$"),
        (["call", "whoami", "--identity", "ann"], r"^caller +ann$"),
        (["enable_system", "idle", "false"], r"^ok$"),
        (["step", 3], r"^\d+$"),
    ]:
        assert re.search(pattern, daemon.ctl(*words).stdout, re.M), words


def test_the_manuals_commands_print_what_it_says(daemon, tmp_path):
    manual = (PROJECT / "docs/worldctl.md").read_text()
    transcript = "".join(re.findall(r"^```console\n(.*?)^```$", manual, re.M | re.S))
    steps = re.findall(r"^\$ (.*\n(?:> .*\n)*)((?:[^$].*\n)*)", transcript, re.M)
    assert len(steps) > 10
    for command, expected in steps:
        command = command.replace("\n> ", "\n").strip()
        failure = (
            "! " if re.match(r"worldctl: (\w+: there|\S+, line)", expected) else ""
        )
        printed = shell(failure + command, tmp_path, WORLDD_SERVER=daemon.server)
        pattern = re.escape(expected).replace(r"\.\.\.", ".*")
        assert re.fullmatch(pattern, printed, re.S), printed
