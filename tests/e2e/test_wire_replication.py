"""Under random change, each copy equals its client's query and holds no secret.

Every string written is used once. The test keeps its own account of which of them each
player was ever entitled to, and looks for all the others in the bytes that they got.
"""

import itertools
import os
import random
import re

import pytest

from support import Replica, everything, near
from support.realm import REALM

SEEDS = range(int(os.environ.get("WORLDD_SEEDS", 4)))
ROUNDS = 70
PLAYERS = ["alice", "bob", "carol"]
GROUPS = ["red", "blue"]
TOKEN = re.compile(rb"<<\d+>>")
ROUNDED_STEP = 0.5


def matches(rows, values, query):
    """For the queries that `Run.some_query` makes."""
    held = values.keys()
    if not held >= set(query.get("all", [])) or held & set(query.get("none", [])):
        return False
    if query.get("any") and not held & set(query["any"]):
        return False
    for path, _, least in query.get("where", []):
        component, field = path.split(".")
        if component not in held or values[component][field] < least:
            return False
    if circle := query.get("near"):
        centre = rows.get(circle.get("of"), {}).get("Position")
        centre = dict(zip("xy", circle["at"])) if "at" in circle else centre
        if not centre or "Position" not in held:
            return False
        squares = sum((values["Position"][axis] - centre[axis]) ** 2 for axis in "xy")
        return squares <= circle["radius"] ** 2
    return True


class Player:
    def __init__(self, identity):
        self.identity = identity
        self.sight = [{}]
        self.groups = []
        self.entitled = set()
        self.client = None
        self.copies = []  # (Replica, query, select)
        self.stalled = False

    def view(self, rows):
        """The world as the rules say that this player sees it."""
        seen = {}
        for entity, values in rows.items():
            own = values.get("@owner") == self.identity
            if own or any(matches(rows, values, query) for query in self.sight):
                hidden = {"Secret"} if own else {"Secret", "Purse", "Spy", "Ballast"}
                hidden |= set() if own else {"@owner"}
                if values.get("@group") not in self.groups:
                    hidden |= {"@group"} if own else {"@group", "Plan"}
                seen[entity] = {k: v for k, v in values.items() if k not in hidden}
        return seen


class Run:
    def __init__(self, daemon, seed):
        self.daemon = daemon
        self.chance = random.Random(seed)
        self.tokens = (f"<<{n}>>" for n in itertools.count())
        self.admin = daemon.connect()
        self.admin.register("Rounded", "f64", precision=ROUNDED_STEP)
        self.admin.register("Ballast", "string", read="owner")
        self.entities = [self.admin.create(self.some_values()) for _ in range(30)]
        self.players = [Player(identity) for identity in PLAYERS]
        for player in self.players:
            player.ballast = self.admin.create({}, owner=player.identity)
        self.observe()
        for player in self.players:
            self.connect(player)

    def some_values(self):
        chance = self.chance
        values = {name: next(self.tokens) for name in ("Name", "Plan", "Secret")}
        values.update(Beacon=True, Spy=True, Rounded=chance.uniform(-9, 9))
        values.update(Health={"value": chance.randrange(4)})
        values.update(Purse={"coins": chance.randrange(4)})
        values.update({"@owner": chance.choice(PLAYERS + ["nobody"] * 3)})
        values.update({"@group": chance.choice(GROUPS)})
        chosen = dict(chance.sample(list(values.items()), chance.randrange(5)))
        if chance.random() < 0.7:
            chosen["Position"] = {axis: chance.randrange(-20, 20) for axis in "xy"}
        return chosen

    def some_query(self):
        chance, query = self.chance, {}
        names = ["Name", "Plan", "Secret", "Beacon", "Spy", "Health", "Purse"]
        for key, count in [("all", 1), ("any", 3), ("none", 1)]:
            if chance.random() < 0.25:
                query[key] = chance.sample(names, count)
        if chance.random() < 0.2:
            query["where"] = [[chance.choice(["Health.value", "Purse.coins"]), ">=", 2]]
        centre = chance.choice([{"of": chance.choice(self.entities)}, {"at": [5, 0]}])
        if chance.random() < 0.5 or not query:
            query.update(near(chance.choice([5, 15, 30]), **centre))
        return query

    def some_op(self):
        chance = self.chance
        some = chance.sample(self.entities, chance.choice([1, 1, 2, 8]))
        player, values = chance.choice(self.players), self.some_values()
        kind = chance.choice(["set"] * 6 + ["remove", "renew", "sight", "groups"])
        if kind == "set":
            return [["set", [some, values]]]
        if kind == "remove":
            return [["remove", [some, list(values)]]]
        if kind == "renew":
            return [["destroy", [some[:1]]], ["create", [values]]]
        if kind == "sight":
            setting = [self.some_query() for _ in range(chance.choice([0, 1, 1, 2, 3]))]
        else:
            setting = chance.sample(GROUPS, chance.randrange(3))
        setattr(player, kind, setting)
        return [["call", [kind, {"a": player.identity, "b": setting}]]]

    def change_the_world(self):
        ops = [op for _ in range(self.chance.randint(1, 4)) for op in self.some_op()]
        # Enough to fill the socket of a player who has stopped reading.
        for player in self.players:
            if player.stalled:
                filler = next(self.tokens) + "." * 100000
                ops.append(["set", [player.ballast, {"Ballast": filler}]])
        self.admin.batch(ops)
        self.admin.pipeline(
            (
                "batch",
                [["set", [self.entities, self.some_values()]], ["call", ["refuse"]]],
            )
        )
        self.observe()

    def observe(self):
        self.rows = everything(self.admin)
        self.entities = sorted(self.rows.keys() - {p.ballast for p in self.players})
        for player in self.players:
            for values in player.view(self.rows).values():
                texts = [v[:20].encode() for v in values.values() if isinstance(v, str)]
                player.entitled.update(TOKEN.findall(b" ".join(texts)))

    def connect(self, player):
        player.client = self.daemon.join(player.identity, slow=True)
        player.copies = []
        for query in [{}, self.some_query(), self.some_query()]:
            select = self.chance.choice([None, ["Name", "Plan", "Secret", "Spy"]])
            select = select if query else None
            for form in ("plain", "packed"):
                copy = Replica(player.client, query, select=select, format=form)
                player.copies.append((copy, query, select))

    def check(self, player):
        view = player.view(self.rows)
        for copy, query, select in player.copies:
            expected = {
                entity: {k: v for k, v in values.items() if not select or k in select}
                for entity, values in view.items()
                if matches(view, values, query)
            }
            assert everything(player.client, query, select=select) == expected, query
            for values in expected.values():
                if "Rounded" in values:
                    exact = values["Rounded"]
                    values["Rounded"] = pytest.approx(exact, abs=ROUNDED_STEP / 2)
            if player.stalled:
                copy.wait_for(lambda: copy.complete and copy.rows == expected)
            copy.sync()
            assert copy.rows == expected, (player.identity, query)
        assert set(TOKEN.findall(player.client.received)) <= player.entitled
        player.client.received.clear()

    def settle(self, player):
        self.check(player)
        if player.stalled:
            player.stalled = False
            self.admin.remove(player.ballast, ["Ballast"])
            self.observe()

    def play_a_round(self):
        self.change_the_world()
        for player in self.players:
            luck = self.chance.random()
            if luck < 0.03:
                player.client.close()
                self.connect(player)
            elif luck < 0.08:
                player.stalled = True
            elif not player.stalled or luck < 0.25:
                self.settle(player)


@pytest.mark.parametrize("seed", SEEDS)
def test_each_copy_equals_its_clients_query_and_leaks_nothing(start, seed):
    unlimited = ["player_requests_per_second", "player_request_burst"]
    limits = dict.fromkeys([*unlimited, "player_connections"], 10**6)
    run = Run(start("--paused", game=REALM, limits=limits), seed)
    for _ in range(ROUNDS):
        run.play_a_round()
    for player in run.players:
        run.settle(player)
        assert len(player.entitled) > 10
