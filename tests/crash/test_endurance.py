"""The real daemon under a steady load: its memory, descriptors and disk must level off.

Every name is new each time (players, keys, worlds), so whatever is kept for one shows.
"""

import collections
import contextlib
import itertools
import os
import random
import statistics
import time
from pathlib import Path

from support import Client, Daemon, everything, wait_until
from support.seeds import seconds
from support.web import fetch

GAME = Path(__file__).parent / "games/busy"
ROUNDS_PER_SECOND = 10
PLAYERS = 12
# Buffers and kept points are still filling up in a shorter run, so it is not judged.
LEAST_JUDGED_SECONDS = 600
# How far the last third may lie above the middle one, beyond 2%.
SLACK = {"memory_kib": 512, "descriptors": 2, "threads": 0, "disk_kib": 512}


def measure(daemon):
    process = Path(f"/proc/{daemon.process.pid}")
    lines = (process / "status").read_text().splitlines()
    status = {line.split(":")[0]: line.split()[1:] for line in lines}
    disk_bytes = 0
    for file in daemon.data.iterdir():
        with contextlib.suppress(FileNotFoundError):
            disk_bytes += file.stat().st_size
    return {
        "memory_kib": int(status["RssAnon"][0]) + int(status["VmSwap"][0]),
        "descriptors": len(os.listdir(process / "fd")),
        "threads": int(status["Threads"][0]),
        "disk_kib": disk_bytes // 1024,
    }


def cpu_seconds(daemon):
    fields = Path(f"/proc/{daemon.process.pid}/stat").read_text().split(")")[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def medians(series, count):
    size = len(series) // count
    return [statistics.median(series[i * size :][:size]) for i in range(count)]


def levels_off(series, slack):
    _, middle, last = medians(series, 3)
    return last <= middle * 1.02 + slack


def forget(client):
    """The test's client keeps all that it has ever received."""
    for kept in client.notifications, client.received, client.reply_order:
        kept.clear()


class Load:
    def __init__(self, daemon, seed):
        self.daemon = daemon
        self.dice = random.Random(seed)
        self.names = (f"n{number}" for number in itertools.count())
        self.done = collections.Counter()
        self.admin = daemon.connect()
        self.admin.create_world("post", game=GAME.name)
        self.players = [self.new_player() for _ in range(PLAYERS)]
        self.world = None

    def new_player(self, world="main"):
        player = Client(self.daemon.address)
        player.join(world, identity=next(self.names))
        player.subscribe({}, format=self.dice.choice(["plain", "packed"]), rate=2)
        return player

    def replace_player(self):
        self.players.pop(self.dice.randrange(PLAYERS)).close()
        self.players.append(self.new_player())

    def call_twice_under_one_key(self):
        options = {"key": next(self.names), "key_seconds": 30}
        call = ("call", "write", {"to": self.dice.choice(["post", "nowhere"])}, options)
        first, again = self.dice.choice(self.players).pipeline(call, call)
        assert first == again == self.done["call_twice_under_one_key"] + 1

    def resubscribe(self):
        player = self.dice.choice(self.players)
        query = {"where": [["Name", "=", next(self.names)]]}
        player.unsubscribe(player.subscribe(query))

    def replace_world(self):
        if self.world:
            self.admin.drop_world(self.world)
        self.world = next(self.names)
        temporary = self.dice.random() < 0.5
        if self.dice.random() < 0.3:
            self.admin.fork(self.world, temporary=temporary)
        else:
            self.admin.create_world(self.world, game=GAME.name, temporary=temporary)
        self.new_player(self.world).close()

    def snapshot(self):
        self.admin.snapshot(self.dice.choice([None, "one", "two"]), replace=True)
        self.admin.history()

    def reload(self):
        self.admin.reload()

    def scrape(self):
        assert fetch(self.daemon, "/metrics").status == 200

    def play_round(self, number):
        for action, period in [
            (self.call_twice_under_one_key, 1),
            (self.resubscribe, 3),
            (self.replace_player, 4),
            (self.scrape, 20),
            (self.replace_world, 25),
            (self.snapshot, 30),
            (self.reload, 70),
        ]:
            if number % period == 0:
                action()
                self.done[action.__name__] += 1
        reader = self.players[number % PLAYERS]
        reader.ping()
        forget(reader)
        forget(self.admin)

    def finish(self):
        for player in self.players:
            player.close()
        post = self.daemon.connect()
        post.join("post")

        def received(client):
            (values,) = everything(client, {"all": ["Tally"]}).values()
            return values["Tally"]["received"]

        sent = self.done["call_twice_under_one_key"]
        wait_until(lambda: received(self.admin) + received(post) == sent, "the mail")
        wait_until(lambda: self.admin.stats()["players"] == 0, "everyone to leave")
        assert self.admin.stats()["script_errors"] == 0


def test_memory_descriptors_and_disk_level_off(tmp_path, seed):
    length = seconds(3)
    limits = {"journal_bytes": 4 << 20, "command_cpu_ms": 9000, "system_cpu_ms": 9000}
    daemon = Daemon(tmp_path / "daemon", "--seed", seed, game=GAME, limits=limits)
    with contextlib.closing(daemon.start()):
        load, samples, began = Load(daemon, seed), [], time.monotonic()
        for number in itertools.count():
            load.play_round(number)
            samples.append(measure(daemon))
            elapsed = time.monotonic() - began
            if elapsed >= length:
                break
            time.sleep(max(0, (number + 1) / ROUNDS_PER_SECOND - elapsed))
        load.finish()
        ticks, cores = load.admin.ping()["tick"], cpu_seconds(daemon) / elapsed
    daemon.ctl("verify", daemon.data)

    print(f"\n{elapsed:.0f} s, {ticks} ticks, {cores:.2f} cores, {dict(load.done)}")
    if length >= LEAST_JUDGED_SECONDS:
        series = {name: [sample[name] for sample in samples] for name in SLACK}
        for name, values in series.items():
            print(f"{name}, median of each sixth:", *medians(values, 6))
        assert not [name for name in SLACK if not levels_off(series[name], SLACK[name])]


def test_a_slow_leak_does_not_count_as_level():
    sawtooth = [min(i * 100, 30_000) + i % 50 * 80 for i in range(1800)]
    assert levels_off(sawtooth, SLACK["memory_kib"])
    leaking = [kib + 3 * second for second, kib in enumerate(sawtooth)]
    assert not levels_off(leaking, SLACK["memory_kib"])
