"""Under random change, each copy in the C SDK equals its own client's query.

The driver also checks, at each reading, that the callbacks alone tell the same story.
"""

import random

import pytest

from support import everything, near
from support.realm import REALM
from support.seeds import seeds

SEEDS = seeds(3)
ROUNDS = 60
PLAYERS = ["alice", "bob"]
STEP = 0.1
ROUNDED = {"x": "f32", "y": "f64", "steps": "i32"}


def is_close(copy, exact):
    """Equal, but for half a step in the floats of `Rounded`."""
    if copy is None or copy.keys() != exact.keys():
        return False
    for entity, values in exact.items():
        values = dict(values)
        if "Rounded" in values:
            values["Rounded"] = pytest.approx(values["Rounded"], abs=STEP / 2 + 1e-6)
        if copy[entity] != values:
            return False
    return True


class Player:
    def __init__(self, identity, relay, sdk, ballast):
        self.identity, self.relay, self.sdk = identity, relay, sdk
        self.ballast = ballast
        self.copies = []  # (number, query, select, plain)
        self.behind = True  # deltas may have been held back, or not asked for yet
        self.stalled = False

    def check(self):
        for copy, query, select, plain in self.copies:
            rows = self.sdk.call("query", query, {"select": select})["rows"]

            def agrees():
                held = self.sdk.read(copy)
                return held == dict(rows) if plain else is_close(held, dict(rows))

            if self.behind:
                self.sdk.poll_until(agrees, f"{self.identity}'s copy of {query}")
            assert agrees(), (self.identity, query, plain, self.sdk.read(copy), rows)
        self.behind = self.stalled = False


class Run:
    def __init__(self, daemon, seed, relay_to, c_client):
        self.daemon, self.chance = daemon, random.Random(seed)
        self.admin = daemon.connect()
        self.admin.register("Rounded", ROUNDED, precision=STEP)
        self.admin.register("Ballast", "string", read="owner")
        self.entities = [self.admin.create(self.some_values()) for _ in range(25)]
        self.players = []
        for identity in PLAYERS:
            relay = relay_to(daemon)
            sdk = c_client(relay.server, identity=identity)
            ballast = self.admin.create({}, owner=identity)
            player = Player(identity, relay, sdk, ballast)
            for query in [{}, self.some_query(), self.some_query()]:
                select = ["Name", "Plan", "Rounded", "Spy"] if "near" in query else None
                for plain in (True, False):
                    copy = sdk.subscribe(query, plain, select=select)
                    player.copies.append((copy, query, select, plain))
            self.players.append(player)

    def some_values(self):
        chance = self.chance
        values = {n: str(chance.randrange(99)) for n in ("Name", "Plan", "Secret")}
        values.update(Beacon=True, Spy=True, Health={"value": chance.randrange(4)})
        values.update(Purse={"coins": chance.choice([0, 2, 2**64 - 1])})
        values["@owner"] = chance.choice(PLAYERS + ["nobody"] * 2)
        values["@group"] = chance.choice(["red", "blue"])
        chosen = dict(chance.sample(list(values.items()), chance.randrange(4)))
        if chance.random() < 0.6:
            chosen["Position"] = {axis: chance.uniform(-20, 20) for axis in "xy"}
        if chance.random() < 0.6:
            far = chance.choice([9] * 9 + [1e30])
            chosen["Rounded"] = {
                "x": chance.uniform(-9, 9),
                "y": chance.uniform(-9, far),
            }
            chosen["Rounded"]["steps"] = chance.randrange(-3, 3)
        return chosen

    def some_query(self):
        chance = self.chance
        return chance.choice(
            [
                near(15, of=chance.choice(self.entities)),
                near(chance.choice([10, 25]), at=[5, 0]),
                {"any": ["Spy", "Plan", "Beacon"]},
                {"none": ["Name"], "where": [["Health.value", ">=", 1]]},
            ]
        )

    def some_ops(self):
        chance = self.chance
        some = chance.sample(self.entities, chance.choice([1, 2, 8]))
        values, who = self.some_values(), chance.choice(PLAYERS)
        sight = [self.some_query() for _ in range(chance.randrange(3))]
        groups = chance.sample(["red", "blue"], chance.randrange(3))
        return chance.choice(
            [[["set", [some, values]]]] * 6
            + [
                [["remove", [some, list(values)]]],
                [["destroy", [some[:1]]], ["create", [values]]],
                [["call", ["sight", {"a": who, "b": sight}]]],
                [["call", ["groups", {"a": who, "b": groups}]]],
            ]
        )

    def change_the_world(self, number):
        ops = [op for _ in range(self.chance.randint(1, 4)) for op in self.some_ops()]
        for player in self.players:
            # Enough to fill the socket of one who has stopped reading.
            filler = f"{number:08}" * 20000 if player.stalled else ""
            ops.append(["set", [player.ballast, {"Ballast": filler}]])
        self.admin.batch(ops)
        ballast = {player.ballast for player in self.players}
        self.entities = sorted(everything(self.admin, select=[]).keys() - ballast)

    def play_round(self, number):
        if number == ROUNDS // 3:
            self.admin.register("Rounded", {**ROUNDED, "added": "u8"}, precision=STEP)
        if number == 2 * ROUNDS // 3:
            self.admin = self.daemon.restart(crash=True)
        self.change_the_world(number)
        for player in self.players:
            luck = self.chance.random()
            player.behind |= number in (ROUNDS // 3, 2 * ROUNDS // 3) or luck < 0.16
            if luck < 0.08:
                player.relay.cut()
            elif luck < 0.16:
                player.stalled = True
            elif not player.stalled or luck < 0.35:
                was_stalled = player.stalled
                player.check()
                player.behind = was_stalled


@pytest.mark.parametrize("seed", SEEDS)
def test_each_copy_equals_its_clients_query(start, relay_to, c_client, seed):
    limits = dict.fromkeys(
        ["player_requests_per_second", "player_request_burst"], 10**6
    )
    run = Run(start("--paused", game=REALM, limits=limits), seed, relay_to, c_client)
    for number in range(ROUNDS):
        run.play_round(number)
    for player in run.players:
        player.check()
        assert {"enter", "change", "lose", "leave"} == {
            change[0] for change in player.sdk.changes
        }
