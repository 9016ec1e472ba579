"""All that crosses the daemon's threads, at once. ThreadSanitizer judges most of it."""

import contextlib
import itertools
import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import Closed, Replica, WireError, wait_until
from support.lua import AMPLE_TIME, files_of
from support.native import module_source
from support.seeds import seconds, seeds
from support.web import fetch
from support.worlds import POST_OFFICE, enter, notes
from test_parallel_systems import HERD_LUA

# The post office's on_create comes after the herd's, which counts on making entity 1.
GAME = files_of(HERD_LUA + 'require "post"', **{"post.lua": POST_OFFICE})
FLEETING = ["a", "b", "c"]


def shuffle_worlds(daemon, chance):
    name = chance.choice(FLEETING)
    with contextlib.closing(daemon.connect()) as client:
        client.join(chance.choice(["zone", *FLEETING]))
        request = chance.choice(
            [
                ("create_world", name, {"game": "game", "temporary": name == "c"}),
                ("drop_world", name),
                ("fork", name),
                ("call", "post", {"to": name, "text": "x"}),
                ("reload",),
                ("snapshot",),
                ("worlds",),
            ]
        )
        client.request(*request)


def visit(daemon, chance):
    with contextlib.closing(daemon.connect()) as client:
        client.join(chance.choice(["main", "zone", *FLEETING]), identity="ann")
        Replica(client, {"all": ["Crown"]}, format="packed").completed()


def scrape(daemon, chance):
    fetch(daemon, chance.choice(["/metrics", "/healthz"]))


def back_up(daemon, _):
    folder = daemon.folder / "backup"
    shutil.rmtree(folder, ignore_errors=True)
    done = daemon.ctl("backup", folder, status=None)
    assert done.returncode == 0 or "not_found" in done.stderr, done.stderr


@pytest.mark.parametrize("seed", seeds(1)[:1])
def test_mail_arrives_while_everything_else_goes_on(make_daemon, compile_c, seed):
    flags = ("--shards", 3, "--workers", 4, "--seed", seed)
    daemon = make_daemon(*flags, game=GAME, limits=AMPLE_TIME)
    (daemon.game / "probe.so").write_bytes(compile_c(module_source("herd.c")))
    main = daemon.start().connect()
    main.create_world("zone", game="game")
    numbers, end = itertools.count(), time.monotonic() + seconds(3)

    def post(*_):
        main.call("post", {"to": "zone", "text": str(next(numbers))})

    def repeat(action):
        chance = random.Random(f"{seed} {action.__name__}")
        while True:
            try:
                action(daemon, chance)
            except WireError as refusal:
                assert refusal.code in ("not_found", "conflict"), refusal
            except Closed:
                assert action in (shuffle_worlds, visit)
            if time.monotonic() > end:
                return
            time.sleep(chance.random() / 20)

    actions = [post, shuffle_worlds, visit, scrape, back_up]
    with ThreadPoolExecutor(len(actions)) as threads:
        list(threads.map(repeat, actions))
    daemon.restart()
    zone, expected = enter(daemon, "zone"), [str(n) for n in range(next(numbers))]

    def letters():
        return [text for text in notes(zone) if text.isdigit()]

    wait_until(lambda: expected[-1] in letters(), "the last letter")
    assert letters() == expected
