"""The README and the reference pages say what the daemon does, and their code runs."""

import json
import os
import re
import signal
import subprocess
import sys
import urllib.request

import pytest

from support import BUILD, PATIENCE_SECONDS, PROJECT, Replica, everything, wait_until
from support.daemon import assert_no_sanitizer_report, environment_with
from support.manual import code_blocks

README = PROJECT / "README.md"
PROTOCOL = PROJECT / "docs/protocol.md"
PAGES = [README, PROJECT / "CHANGELOG.md", *sorted((PROJECT / "docs").glob("*.md"))]
UNITS = {"": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


@pytest.mark.parametrize(
    "page", [*PAGES, PROJECT / "SECURITY.md"], ids=lambda page: page.name
)
def test_links_resolve(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_map_names_real_paths():
    text = prose(PROJECT / "docs/architecture.md")
    paths = re.findall(r"`((?:%s)/[\w./]*)`" % "|".join(os.listdir(PROJECT)), text)
    assert len(paths) > 15
    assert [path for path in paths if not (PROJECT / path).exists()] == []


def test_the_readme_links_every_page():
    linked = set(re.findall(r"\]\(docs/([^)#]+\.md)", prose(README)))
    assert linked == {page.name for page in PAGES[2:]}


def test_the_limits_are_those_of_the_daemon(client):
    rows = re.findall(
        r"^\| `(\w+)` \| ([\d,]+) ?(\w*) \|", prose(PROJECT / "docs/limits.md"), re.M
    )
    documented = {name: int(n.replace(",", "")) * UNITS[unit] for name, n, unit in rows}
    actual = client.stats()["limits"]
    for lowered_by_ulimit in ("connections", "open_stores"):
        assert actual.pop(lowered_by_ulimit) <= documented.pop(lowered_by_ulimit)
    assert documented == actual


def test_the_stock_client_prints_what_its_comment_says(daemon):
    code = code_blocks(PROTOCOL, "python")[0].replace("7460", str(daemon.address[1]))
    printed = subprocess.check_output(
        [sys.executable, "-c", code], text=True, timeout=PATIENCE_SECONDS
    )
    assert printed == code.split("# ")[-1]


def test_the_protocols_function_keeps_a_copy(world):
    names = {}
    exec(code_blocks(PROTOCOL, "python")[1], names)
    a, b, c = world.create(["Elf", "Shield"], count=3)
    replica, copy = Replica(world, {"all": ["Elf"]}).completed(), {}
    world.register("Shield", "u16")
    world.batch([["set", [a, ["Name"]]], ["remove", [a, ["Shield"]]], ["destroy", [b]]])
    world.remove(c, ["Elf"])
    for delta in replica.completed().deltas:
        names["apply"](copy, delta)
    assert copy == {a: {"Elf": True, "Name": ""}}


def test_the_protocols_batch_buys_a_sword(client):
    for name, kind in {"Gold": "u32", "Sword": {}, "Wielding": "entity"}.items():
        client.register(name, kind)
    buyer = client.create({"Gold": 30})
    ops = json.loads(code_blocks(PROTOCOL, "json")[0].replace("7", str(buyer)))
    sword = client.batch(ops)[2]
    assert client.get(buyer) == {"Gold": 20, "Wielding": sword}


def test_the_readmes_game_runs(start):
    daemon = start("--paused", game=code_blocks(README, "lua")[0])
    entity = daemon.join("alice").call("launch", {"speed": 3})
    admin = daemon.connect()
    admin.step(30)
    assert everything(admin)[entity]["Position"]["x"] == pytest.approx(3)


@pytest.fixture
def fresh_clone(tmp_path):
    """A folder in which the README's commands find the build under test."""
    (tmp_path / "dev").symlink_to(PROJECT / "dev")
    (tmp_path / "build").symlink_to(BUILD)
    return tmp_path


def test_the_quick_start_runs_the_arena(fresh_clone):
    first_terminal, second_terminal = code_blocks(README, "sh")[:2]
    log = fresh_clone / "log"
    settings = {"WORLDD_BUILD": str(BUILD), "WORLDD_LISTEN": "127.0.0.1:0"}
    with log.open("w") as output:
        daemon = subprocess.Popen(
            ["bash", "-c", f"exec {first_terminal}"],
            cwd=fresh_clone,
            env=environment_with(settings),
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        url = wait_until(lambda: re.search(r"http://(\S+)/ ", log.read_text()), "a URL")
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(url[0].strip(), timeout=PATIENCE_SECONDS) as page:
            assert b"<canvas" in page.read()
        printed = subprocess.check_output(
            ["bash", "-ec", second_terminal],
            cwd=fresh_clone,
            env=environment_with({"WORLDD_SERVER": url[1]}),
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert "Position" in printed and "move" in printed
    finally:
        os.killpg(daemon.pid, signal.SIGINT)
        status = daemon.wait(PATIENCE_SECONDS)
    assert_no_sanitizer_report(log.read_text())
    assert status == 0
    assert (fresh_clone / "worldd-data/main.sqlite").exists()
