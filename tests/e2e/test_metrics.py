"""/metrics."""

import re
import time

import jwt

from support import PROJECT, wait_until
from support.web import fetch

SECRET = "a secret that is long enough to be safe"
GAME = """
    local wd = require "worldd"
    wd.system("fine", { run = function() end })
    wd.system("failing", { run = function() error("no luck") end })
"""
SAMPLE = re.compile(r'(\w+)(|\{(?:\w+="(?:[^"\\\n]|\\["\\n])*",?)+\}) ([-+.\de]+)')


def scrape(daemon, headers=()):
    """Gives {(name, each label's value): figure}, after checking the format."""
    response = fetch(daemon, "/metrics", headers)
    assert response.status == 200
    assert response.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    figures, families = {}, []
    for line in response.body.decode().split("\n")[:-1]:
        if line.startswith("# TYPE "):
            assert line.split()[2] not in families
            families.append(line.split()[2])
        elif not line.startswith("# HELP "):
            name, labels, figure = SAMPLE.fullmatch(line).groups()
            key = (name, *re.findall(r'="((?:[^"\\]|\\.)*)"', labels))
            assert name == families[-1] and key not in figures
            figures[key] = float(figure)
    return figures


def once(daemon, key, figure):
    """The first scrape in which `key` has that figure."""
    return wait_until(lambda: (got := scrape(daemon)).get(key) == figure and got, key)


def test_every_world_has_its_figures_and_a_failing_system_shows(start):
    daemon = start("--paused", game=GAME)
    client = daemon.connect()
    client.create_world("zone", temporary=True)
    client.create({}, count=5)
    client.step(3)
    once(daemon, ("worldd_world_up", "zone"), 1)
    figures = once(daemon, ("worldd_system_errors_total", "main", "failing"), 3)
    assert figures["worldd_system_errors_total", "main", "fine"] == 0
    assert figures["worldd_system_runs_total", "main", "fine"] == 3
    assert figures["worldd_entities", "main"] == 5
    assert figures["worldd_world_paused", "main"] == 1
    longest_us = {system["name"]: system["max_us"] for system in client.systems()}
    seconds = figures["worldd_system_max_seconds", "main", "failing"]
    assert round(seconds * 1e6) == round(longest_us["failing"])

    manual = (PROJECT / "docs/running.md").read_text()
    assert [name for name, *_ in figures if f"`{name[7:]}`" not in manual] == []

    client.drop_world("zone")
    once(daemon, ("worldd_world_up", "zone"), None)


def test_a_world_whose_store_fails_is_down(daemon, world):
    assert once(daemon, ("worldd_world_up", "main"), 1)["worldd_healthy",] == 1
    daemon.data.rename(daemon.folder / "away")
    world.begin("create", {})
    once(daemon, ("worldd_world_up", "main"), 0)
    once(daemon, ("worldd_healthy",), 0)
    daemon.kill()


def test_a_systems_name_stays_text(start):
    name = r"é\"} 1\nforged{a=\"\\\27"
    daemon = start(game=f'require("worldd").system("{name}", {{ run = print }})')
    escaped = r"é\"} 1\nforged{a=\"\\\\x1b"
    once(daemon, ("worldd_system_enabled", "main", escaped), 1)


def test_with_auth_it_takes_a_viewers_or_an_admins_token(start, tmp_path):
    (tmp_path / "secret").write_text(SECRET)
    daemon = start("--auth-secret-file", tmp_path / "secret")

    def bearer(key=SECRET, **claims):
        token = jwt.encode({"sub": "ann", "exp": time.time() + 600, **claims}, key)
        return {"Authorization": f"Bearer {token}"}

    refused = [
        (401, {}),
        (401, {"Authorization": "Basic YTpi"}),
        (401, bearer(role="admin", key=SECRET + "!")),
        (401, bearer(role="admin", exp=1)),
        (403, bearer(role="player")),
        (403, bearer(role="service")),
    ]
    for status, headers in refused:
        response = fetch(daemon, "/metrics", headers)
        assert response.status == status and b"worldd_" not in response.body
    assert fetch(daemon, "/metrics").headers["WWW-Authenticate"] == "Bearer"
    up = ("worldd_world_up", "main")
    for role in "viewer", "admin":
        wait_until(lambda: up in scrape(daemon, bearer(role=role)), "the world")
    assert up not in scrape(daemon, bearer(role="viewer", worlds=["other"]))
