"""worldctl's shell, its completion there and in bash, and its man pages."""

import re
import shlex
import subprocess

import pytest

from support import BUILD, everything
from support.c_sdk import shell
from support.methods import METHODS
from support.realm import REALM

UP, CONTROL_C, CONTROL_D = "\x1b[A", "\x03", "\x04"


def enter(screen, keys, answer):
    screen.expect(r"^\w+> ")
    screen.type(keys + "\n")
    return screen.expect(answer)


def test_tab_completes_verbs_flags_components_and_fields(daemon, world, terminal):
    screen = terminal(daemon)
    keys = "create {Hea\t: {v\t: 7},\nGob\t: true, Name: 'a b'}"
    entity = int(enter(screen, keys, r"^(\d+)$")[1])
    assert world.get(entity) == {"Health": {"value": 7}, "Goblin": True, "Name": "a b"}
    enter(screen, "cou\t--al\tGoblin,Hea\t --wh\tHea\t<8", r"^1$")
    enter(screen, "query --order Pos\t\tx", r"^Position\.x +Position\.y$")
    screen.expect(r"^main> \Z")
    screen.type(CONTROL_D)
    assert screen.finish() == 0


def test_history_outlasts_the_shell_and_holds_no_secret(daemon, terminal, tmp_path):
    first = terminal(daemon)
    enter(first, "register Mana u8", r"^\d+$")
    enter(first, "create {Mana: 3}", r"^\d+$")
    enter(first, "ping --token sesame", r"paused|worldctl:")
    enter(first, "backup out --store sesame", r"no backup")
    first.expect("^main> ")
    first.type(CONTROL_D)
    assert first.finish() == 0
    history = tmp_path / ".worldctl_history"
    assert "sesame" not in history.read_text() and not history.stat().st_mode & 0o77
    enter(terminal(daemon), UP, r"^\d+$")
    assert daemon.connect().count({"where": [["Mana", "=", 3]]}) == 2


def test_control_c_ends_the_command_and_not_the_shell(daemon, world, terminal):
    world.create(["Elf"])
    screen = terminal(daemon, "shell")
    enter(screen, "watch --all Elf", "enter")
    screen.type(CONTROL_C)
    enter(screen, "nonsense", "unknown verb")
    enter(screen, "count", r"^1$")
    enter(screen, "exit", "exit")
    assert screen.finish() == 0


def test_join_chooses_for_the_later_commands(start):
    script = "join main --identity ann\ncall whoami\ncall whoami --identity bob"
    printed = start("--paused", game=REALM).ctl("shell", stdin=script).stdout
    assert re.findall(r"^caller +(\w+)", printed, re.M) == ["ann", "bob"]


def test_a_script_splits_words_as_people_mean_them(daemon, world):
    script = r"""
        # Quotes are needed only around blanks, and don't matter here.
        worldctl create '{"Name": "7"}' --owner O'Neil
        create {Name: "a } \" b",
                Notes: [1, 'x y']} --owner="Ann Lee"
        set --where Name="7" {Shield: 1}
        set --where 'Name="7"' {Stamina: 2}   # the same
    """
    daemon.ctl("shell", stdin="\ufeff" + script.replace("\n", "\r\n"))
    assert list(everything(world).values()) == [
        {"Name": "7", "Shield": 1, "Stamina": 2, "@owner": "O'Neil"},
        {"Name": 'a } " b', "Notes": [1, "x y"], "@owner": "Ann Lee"},
    ]


@pytest.mark.parametrize(
    "line, status, told",
    [
        ("get 99", 1, "stopped at line 2"),
        ("batch -", 2, "stopped at line 2"),
        ("create {", 2, "ends inside"),
    ],
)
def test_a_script_stops_at_its_first_failure(daemon, world, line, status, told):
    done = daemon.ctl("shell", stdin=f"create\n{line}\ncreate\n", status=status)
    assert told in done.stderr and world.count({}) == 1


@pytest.fixture
def installed(tmp_path):
    script = BUILD / "clients/cli/cmake_install.cmake"
    prefix = f"-DCMAKE_INSTALL_PREFIX={tmp_path}"
    subprocess.run(["cmake", prefix, "-P", script], check=True, capture_output=True)
    return tmp_path / "share"


def bash_offers(installed, daemon, line):
    program, *_, previous, last = re.split("[ =]", line)
    script = f"""
        compopt() {{ :; }}
        . bash-completion/completions/{program}
        COMP_LINE={shlex.quote(line)} COMP_POINT={len(line)}
        _{program} {shlex.join([program, last, previous])}
        printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    return shell(script, installed, WORLDD_SERVER=daemon.server).split()


def test_bash_completes_from_the_tables_and_the_world(start, installed):
    game = """
        local wd = require "worldd"
        wd.register("Position", { x = "f32", y = "f32" })
        wd.command("walk", { args = { speed = "f32" }, run = function() end })
        wd.system("move", { run = function() end })
    """
    daemon = start("--paused", game=game)
    daemon.connect().snapshot("launch")
    daemon.connect().snapshot("late; echo $(oops)")
    for line, expected in {
        "worldctl --json un": ["unregister", "unsubscribe"],
        "worldctl export --fo": ["--force", "--format"],
        "worldctl export --format=s": ["sqlite"],
        "worldctl query --all @owner,Po": ["@owner,Position"],
        "worldctl query --where Position.": ["Position.x", "Position.y"],
        "worldctl remove --all Position @p": ["@parent"],
        "worldctl call w": ["walk"],
        "worldctl call walk {s": ["{speed"],
        "worldctl bench walk {s": ["{speed"],
        "worldctl bench walk --avatar Po": ["Position"],
        "worldctl enable_system m": ["move"],
        "worldctl enable_system move f": ["false"],
        "worldctl restore --label la": ["launch"],
        "worldctl diff main@": ["main@launch"],
        "worldctl ping --world ": ["main"],
        "worldd --paused --tls-k": ["--tls-key"],
        "worldd --limit batch_o": ["batch_ops="],
    }.items():
        assert bash_offers(installed, daemon, line) == expected, line


def test_bash_completes_what_it_can_with_no_daemon(nobody, installed):
    assert bash_offers(installed, nobody, "worldctl help qu") == ["query"]
    assert bash_offers(installed, nobody, "worldctl query --all P") == []


def test_the_man_pages_have_every_verb_and_flag(installed):
    def page(name):
        return shell(f"groff -man -ww -Tascii -P-cbu man/man1/{name}.1", installed)

    worldctl, worldd = page("worldctl"), page("worldd")
    assert "warning" not in worldctl + worldd
    for name in [*METHODS, "top", "diff"]:
        assert f"$ worldctl {name}" in worldctl
    flags = re.findall(r"^  (--[\w-]+)", shell("worldd --help", installed), re.M)
    assert flags and [flag for flag in flags if flag not in worldd] == []
    assert re.search(r"batch_ops +10000\n", worldd)
