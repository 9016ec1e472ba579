"""kill -9 at random moments, while clients trade gold and retry under the same keys."""

import collections
import contextlib
import random
import select
import subprocess
import time
from pathlib import Path

import pytest

from rig.disk import Folder, node_of, read_trace, record
from rig.panel import preload
from support import PATIENCE_SECONDS, Client, Closed, Daemon, everything, wait_until
from support.daemon import assert_no_sanitizer_report, environment_with

GAME = Path(__file__).parent / "games/market"
WORLDS = ["main", "abroad"]
TRADERS = range(1, 9)
KILLS_PER_SEED = 10
MOST_UNANSWERED = 4


class Customer:
    """Its n-th trade must give the receipt n, however often it is sent."""

    def __init__(self, name, world, dice):
        self.name, self.world, self.dice = name, world, random.Random(dice.random())
        self.trades, self.answered = [], 0

    def connect(self, daemon):
        self.client = Client(daemon.address)
        self.client.join(self.world, identity=self.name)
        found = everything(self.client, {"all": ["Receipts"]}).values()
        counts = {
            row["Receipts"]["customer"]: row["Receipts"]["count"] for row in found
        }
        made = counts.get(self.name, 0)
        assert self.answered <= made <= len(self.trades), f"{self.name} has {made}"
        self.doubtful = made - self.answered
        self.requests = collections.deque(
            self.send(number) for number in range(self.answered, len(self.trades))
        )

    def send(self, number):
        options = {"key": f"trade-{number}"}
        return self.client.begin("call", "trade", self.trades[number], options)

    def trade(self):
        while len(self.requests) < MOST_UNANSWERED:
            payer, payee = self.dice.sample(TRADERS, 2)
            abroad = self.dice.choice(["", WORLDS[self.world == "main"]])
            gold = self.dice.randint(1, 10**6)
            self.trades.append(dict(payer=payer, payee=payee, gold=gold, abroad=abroad))
            self.requests.append(self.send(len(self.trades) - 1))

    def take_answers(self, wait=False):
        while self.requests and (wait or self.requests[0] in self.client.reply_order):
            assert self.client.finish(self.requests.popleft()) == self.answered + 1
            self.answered += 1


class Market:
    def __init__(self, folder, seed, cuts_power):
        limits = {"journal_bytes": 50_000, "automatic_points": 3, "open_stores": 2}
        limits.update(command_cpu_ms=20_000, player_requests_per_second=100_000)
        self.daemon = Daemon(folder, game=GAME, limits=limits)
        self.dice = random.Random(seed)
        self.counts = collections.Counter()
        self.customers = [
            Customer(f"customer-{n}", WORLDS[n % 2], self.dice) for n in range(4)
        ]
        self.disk = None
        if cuts_power:
            preload(self.daemon, "disk").sync_us = 1000
            self.disk, self.trace = record(self.daemon, Folder())
        self.start_seconds = 0.03

    def after_kill(self):
        self.counts["kills"] += 1
        if self.disk:
            for change in read_trace(self.trace):
                self.disk.apply(change)
            top = self.disk.top
            # Or only the process died, and a later cut finds what it left unsynced.
            if self.dice.random() < 0.5:
                top = node_of(top.after(random.Random(self.dice.random())))
                self.counts["power cuts"] += 1
            self.disk, self.trace = record(self.daemon, top)

    def kill_while_starting(self):
        with subprocess.Popen(
            self.daemon.command(),
            env=environment_with(self.daemon.env),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            time.sleep(self.dice.random() * self.start_seconds)
            process.kill()
            ready_line, log = process.communicate()
        assert_no_sanitizer_report(log)
        assert process.returncode == -9, log
        self.counts["before the ready line"] += not ready_line

    def open(self):
        began = time.monotonic()
        admin = self.daemon.start().connect()
        self.start_seconds = time.monotonic() - began
        if len(admin.worlds()) == 1:
            assert not self.customers[0].trades, "a world has vanished"
            admin.create_world("abroad", game=GAME.name)
        for customer in self.customers:
            customer.connect(self.daemon)
            self.counts["retries of trades that were made"] += customer.doubtful
        return admin

    def trade_until(self, enough):
        by_socket = {customer.client.socket: customer for customer in self.customers}
        while not enough():
            for customer in self.customers:
                customer.trade()
            ready, _, _ = select.select(by_socket, [], [], PATIENCE_SECONDS)
            assert ready, "nobody is answered"
            by_socket[ready[0]].client.receive()
            by_socket[ready[0]].take_answers()

    def answered(self):
        return sum(customer.answered for customer in self.customers)

    def kill_while_trading(self):
        admin = self.open()
        goal = self.answered() + self.dice.randrange(100)
        self.trade_until(lambda: self.answered() >= goal)
        for customer in self.customers:
            customer.trade()
        moment = self.dice.choice(["trading", "a snapshot", "a stop"])
        if moment == "a snapshot":
            for _ in range(5):
                admin.begin("snapshot")
        elif moment == "a stop":
            self.daemon.process.terminate()
        time.sleep(self.dice.random() ** 2 * 0.02)
        self.daemon.process.kill()
        status = self.daemon.wait()
        assert status == -9 or (status, moment) == (0, "a stop"), self.daemon.log
        for customer in self.customers:
            with contextlib.closing(customer.client), contextlib.suppress(Closed):
                customer.take_answers(wait=True)
        self.counts[f"during {moment}"] += status == -9
        return status == -9

    def audit(self):
        """Every purse holds what each trade, made exactly once, would leave in it."""
        self.open()
        expected = {(world, number): 1000 for world in WORLDS for number in TRADERS}
        for customer in self.customers:
            customer.take_answers(wait=True)
            customer.client.close()
            for trade in customer.trades:
                expected[customer.world, trade["payer"]] -= trade["gold"]
                home = trade["abroad"] or customer.world
                expected[home, trade["payee"]] += trade["gold"]
        clients = {world: self.daemon.connect() for world in WORLDS}
        for world, client in clients.items():
            client.join(world)

        def purses():
            return {
                (world, row["Trader"]["number"]): row["Trader"]["gold"]
                for world, client in clients.items()
                for row in everything(client, {"all": ["Trader"]}).values()
            }

        wait_until(lambda: purses() == expected, "the mail, and the purses to be right")
        self.daemon.stop()
        self.daemon.ctl("verify", self.daemon.data)


@pytest.mark.parametrize("cuts_power", [False, True], ids=["kill", "power"])
def test_each_trade_happens_exactly_once(tmp_path, tally, cuts_power, seed):
    market = Market(tmp_path / "daemon", seed, cuts_power)
    with contextlib.closing(market.daemon):
        while market.counts["kills"] < KILLS_PER_SEED:
            if market.dice.random() < 0.25:
                market.kill_while_starting()
            elif not market.kill_while_trading():
                continue
            market.after_kill()
        market.audit()
    assert market.answered() > 0
    tally.update(market.counts, trades=market.answered())
