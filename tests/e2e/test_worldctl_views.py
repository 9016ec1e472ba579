"""worldctl's top, graph, tree and logs, and colour."""

import json
import re
import signal

import pytest

from support.terminal import HOSTILE

GAME = """
    local wd = require "worldd"
    wd.register("Gold", "u32")
    wd.system("sense", { run = function() end })
    wd.system("plan", { after = { "sense" }, run = function() end })
    wd.system("aim", { after = { "sense" }, run = function() end })
    wd.system("act", { after = { "plan", "aim" }, run = function() end })
    wd.command("say", {
      args = { text = "string" },
      run = function(_, args) print(args.text) end,
    })
"""
COLOUR = re.compile(r"\x1b\[\d*m")


@pytest.fixture
def daemon(start):
    return start("--paused", game=GAME)


def test_graph_lists_the_systems_by_cut(daemon, client):
    client.enable_system("aim", False)
    rows = [line.split() for line in daemon.ctl("graph").stdout.splitlines()[1:]]
    assert [" ".join(word for word in row if word != "0.0") for row in rows] == [
        "0 sense on -",
        "1 plan on sense",
        "aim off sense",
        "2 act on plan,aim",
    ]
    dot = daemon.ctl("graph", "--format", "dot").stdout
    assert re.findall(r'"(\w+)" -> "(\w+)";', dot) == [
        ("sense", "plan"),
        ("sense", "aim"),
        ("plan", "act"),
        ("aim", "act"),
    ]
    assert re.search(r'cut_1 {[^}]*"plan" [^}]*"aim" .*dashed', dot)


def test_tree_draws_each_family_in_the_order_attached(daemon, client):
    coin, king, _loner, bag, pet, nest = client.create({}, count=6)
    client.set(coin, {"Gold": 5})
    client.attach(bag, king, "bag")
    client.attach(pet, king, HOSTILE[:4])
    client.attach(coin, bag)
    egg = client.create({}, parent=nest)
    assert daemon.ctl("tree").stdout.splitlines() == [
        f"{king}",
        f"├─ {bag} bag",
        f"│  └─ {coin}  Gold",
        f'└─ {pet} "\\u001b[2J"',
        f"{nest}",
        f"└─ {egg}",
    ]
    assert f"{coin}  {{Gold: 5}}" in daemon.ctl("tree", bag, "--select", "Gold").stdout
    assert "bag  (1 child)\n└" in daemon.ctl("tree", king, "--depth", 1).stdout
    short = daemon.ctl("tree", "--limit", 3, "--json")
    records = [json.loads(line) for line in short.stdout.splitlines()]
    assert [(r["entity"], r["parent"], r["depth"]) for r in records] == [
        (king, None, 0),
        (bag, king, 1),
        (coin, bag, 2),
    ]
    assert "there are more" in short.stderr
    assert "no_such_entity" in daemon.ctl("tree", 999, status=1).stderr


def test_top_prints_frames_to_a_pipe(daemon, client):
    client.create({"Gold": 1}, count=12)
    tick = client.step(5)
    daemon.join("ann")
    printed = daemon.ctl("top", "--limit", 2, "--interval", 0.001).stdout
    assert printed.count("main: 12 entities") == 2 and "\x1b" not in printed
    assert int(re.search(r"at (\d+), paused", printed)[1]) >= tick
    assert re.search(r"^plan( +[\d.]+){3} +5 +0 +true$", printed, re.M)
    assert re.search(r"\d +ann +player", printed)
    assert daemon.ctl_json("top", "--limit", 1)["stats"]["entities"] == 12


@pytest.mark.parametrize("key, status", [("q", 0), ("\x03", -signal.SIGINT)])
def test_top_is_live_fits_the_screen_and_gives_it_back(daemon, terminal, key, status):
    players = [daemon.join(f"player{i}") for i in range(30)]
    screen = terminal(daemon, "top", "--interval", 0.05)
    screen.expect("main: 0 entities")
    daemon.connect().create({}, count=len(players))
    frame = screen.expect(r"(?s)main: 30 entities.*?q quits")[0]
    assert frame.count("\n") < 24 and re.search(r"and \d+ more", frame)
    assert not screen.echoes
    screen.type(key)
    assert screen.finish() == status
    assert "\x1b[?1049l" in screen.text and screen.echoes


def test_logs_follow_each_line_once_across_a_restart(daemon, terminal, relay_to):
    def say(text):
        daemon.connect().call("say", {"text": text})

    say("old")
    say("recent")
    screen = terminal(relay_to(daemon), "logs", "--follow", "--limit", 1, NO_COLOR="1")
    screen.expect(r"^tick \d+ +info +recent$")
    say("fresh\nforged")
    screen.expect(r"fresh\n {19}forged$")
    daemon.restart()
    say("reborn")
    screen.expect("reborn")
    said = re.findall(r"\b(old|recent|fresh|reborn)$", screen.text, re.M)
    assert said == ["recent", "fresh", "reborn"]


@pytest.mark.parametrize(
    "variables, coloured",
    [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)],
)
def test_colour_is_only_for_a_terminal_that_wants_it(
    daemon, terminal, variables, coloured
):
    for status, *words in [(0, "schema"), (1, "get", 99)]:
        screen = terminal(daemon, *words, **variables)
        assert screen.finish() == status
        assert bool(COLOUR.search(screen.text)) == coloured
        piped = daemon.ctl(*words, status=status)
        assert COLOUR.sub("", screen.text) == piped.stdout + piped.stderr
