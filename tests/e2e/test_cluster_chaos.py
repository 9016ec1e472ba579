"""Three nodes and thirty worlds trade, through one fault after another."""

import collections
import contextlib
import random
import signal
import time

import pytest

from support import Closed, StartFailed, WireError, everything, wait_until, web
from support.cluster import Cluster, Postgres
from support.seeds import seconds, seeds
from support.traders import MARKET, PURSE, Traders

WORLDS = [f"w{number}" for number in range(30)]


def persist(attempt, what):
    """On a busy machine a short lease can end at any time."""

    def once():
        with contextlib.suppress(Closed, ConnectionError, StartFailed):
            try:
                return [attempt()]
            except WireError as refusal:
                if refusal.code not in ("storage_error", "conflict", "not_found"):
                    raise

    return wait_until(once, what)[0]


class Chaos:
    def __init__(self, cluster, seed):
        self.cluster, self.dice = cluster, random.Random(seed)
        self.nodes = [cluster.make(cable=True) for _ in range(3)]
        for node in self.nodes:
            node.limits["command_cpu_ms"] = 5000
            persist(node.start, "a node")
        for world in WORLDS:
            persist(lambda: self.make(world), world)
        self.faults = collections.Counter()
        self.traders = Traders(self.nodes, WORLDS, seed)

    def ask(self, *request):
        node = self.dice.choice([node for node in self.nodes if node.process])
        with contextlib.closing(node.connect()) as client:
            return client.request(*request)

    def make(self, world):
        if world not in [row["name"] for row in self.ask("worlds")]:
            self.ask("create_world", world, {"game": "game"})

    def busiest(self):
        rows = persist(lambda: self.ask("nodes"), "the nodes")
        loads = {row["address"]: row["worlds"] for row in rows}
        return max(self.nodes, key=lambda node: loads.get(node.server, 0))

    def await_trade(self, without=None):
        """Until every world has acknowledged something new, and not on that node."""
        receipts = self.traders.receipts
        counts = {world: len(receipts[world]) for world in WORLDS}

        def has_traded(world):
            return any(r.server != without for r in receipts[world][counts[world] :])

        wait_until(
            lambda: self.traders.check() or all(map(has_traded, WORLDS)),
            "trade in every world",
        )

    def await_health(self):
        wait_until(
            lambda: all(web.fetch(n, "/healthz").status == 200 for n in self.nodes)
        )

    def kill(self, node):
        node.kill()
        self.await_trade(without=node.server)
        persist(node.start, "the node")

    def terminate(self, node):
        node.process.terminate()
        node.wait()
        persist(node.start, "the node")

    def freeze(self, node):
        late_before = self.traders.late_requests
        node.process.send_signal(signal.SIGSTOP)
        try:
            self.await_trade(without=node.server)
            self.woke_to_requests |= self.traders.late_requests > late_before
        finally:
            node.process.send_signal(signal.SIGCONT)

    def cut_off(self, node):
        node.cable.open.clear()
        self.await_trade(without=node.server)
        node.cable.open.set()

    def break_connections(self, node):
        node.cable.lose_answer_to = b"-hasty-"
        wait_until(lambda: not node.cable.lose_answer_to, "a commit")
        node.cable.cut()

    def restart_database(self, _):
        self.cluster.postgres.stop(self.dice.choice(["immediate", "fast"]))
        if self.dice.random() < 0.5:
            wait_until(lambda: web.fetch(self.nodes[0], "/healthz").status == 503)
        self.cluster.postgres.start()

    def move(self, _):
        for world in self.dice.sample(WORLDS, 5):
            persist(lambda: self.ask("move", world), "a move")

    def run(self, least_seconds):
        ends, self.woke_to_requests = time.monotonic() + least_seconds, False
        faults = [self.kill, self.terminate, self.freeze, self.cut_off, self.move]
        faults += [self.break_connections, self.restart_database]
        while not self.woke_to_requests or time.monotonic() < ends:
            for fault in self.dice.sample(faults, len(faults)):
                self.await_trade()
                self.await_health()
                print(fault.__name__, flush=True)
                fault(self.busiest())
                self.faults[fault.__name__] += 1
        self.await_trade()
        wait_until(self.traders.finish, "the last trades")

    def read(self, world):
        def attempt():
            with contextlib.closing(self.cluster.enter(world)) as client:
                return list(everything(client).values())

        return persist(attempt, world)


def column(rows, component):
    return [values[component] for values in rows if component in values]


@pytest.mark.parametrize("seed", seeds(1))
def test_no_acknowledged_write_is_lost_or_doubled_and_no_world_has_two_hosts(
    seed, tmp_path
):
    with contextlib.ExitStack() as cleanup:
        postgres = cleanup.enter_context(contextlib.closing(Postgres()))
        cluster = Cluster(postgres, tmp_path, lease_seconds=2, game=MARKET)
        cleanup.callback(cluster.close)
        chaos = Chaos(cluster, seed)
        cleanup.callback(chaos.traders.close)
        chaos.run(seconds(0))
        receipts = chaos.traders.receipts
        assert chaos.traders.stale == []

        # What counts is what the database holds.
        for node in chaos.nodes:
            node.kill()
        cluster.add(limits={"lease_seconds": 60})
        shipped = [receipt for made in receipts.values() for receipt in made]
        gold = 0
        for world in WORLDS:
            due = sorted(receipt.key for receipt in shipped if receipt.to == world)
            wait_until(lambda: len(column(chaos.read(world), "Delivery")) >= len(due))
            rows = chaos.read(world)
            assert sorted(column(rows, "Delivery")) == due, world
            trades = sorted((t["serial"], t["key"]) for t in column(rows, "Trade"))
            assert trades == sorted((r.serial, r.key) for r in receipts[world]), world
            assert [serial for serial, _ in trades] == list(range(1, len(trades) + 1))
            gold += column(rows, "Books")[0]["gold"]
        assert gold == PURSE * len(WORLDS)
        print(len(shipped), "trades;", chaos.traders.late_requests, "late requests")
        print("faults:", dict(chaos.faults))
