"""Random writes, migrations, systems and crashes in a crowd, with copies watching."""

import random

import pytest

from support import Replica, WireError, everything, ids, near
from support.realm import REALM, set_sight
from support.seeds import seeds

SEEDS = seeds(2)
ROUNDS = 60

GAME = (
    REALM
    + """
    wd.register("Step", { x = "f32", y = "f32" })
    wd.register("Follower", "Step", { offset = "Step", precision = 1 })
    wd.system("wander", {
      query = { all = { "Position", "Beacon" } },
      each = function(world, entity, at)
        local luck = world:random()
        if luck < 0.6 then at.x = at.x + math.floor(luck * 10) - 3
        elseif luck < 0.65 then world:destroy(entity)
        elseif luck < 0.7 then world:create({ Follower = {}, Step = { x = 1 } }, {
          parent = entity,
        })
        elseif luck < 0.8 then world:set(entity, { Name = tostring(world.tick) })
        elseif luck < 0.9 then world:remove(entity, { "Name", "Beacon" }) end
      end,
    })
    wd.system("stumble", {
      every = 3,
      run = function(world)
        world:set({ all = { "Health" } }, { Health = { value = 77 } })
        world:destroy({ all = { "Name" } })
        error("undone")
      end,
    })
"""
)
FIXED = ["Position", "Health", "Name", "Beacon", "Spy", "Step", "Follower"]
CHANGING = ["A", "B"]
FIELDS = {"x": ["i8", "f32", "f64"], "y": ["i8", "f64"], "note": ["string", "any"]}


def attempt(client, query, **options):
    """What a copy must hold: nothing, if the query has lost its meaning."""
    try:
        return everything(client, query, **options)
    except WireError as error:
        assert error.code in ("no_such_component", "bad_request"), error
        return {}


class Churn:
    def __init__(self, daemon, seed):
        self.daemon = daemon
        self.chance = random.Random(seed)
        self.admin = daemon.connect()
        for name in CHANGING:
            self.admin.register(name, {"x": "i8", "y": "i8", "note": "string"})
        self.repopulate()
        # Enough that a change to all of them takes another path than a change to few.
        self.admin.create({"Position": {"x": 500}, "Health": {}}, count=1500)
        self.subscribe()

    def repopulate(self):
        self.entities = ids(self.admin, {"none": ["Health"]})
        missing = range(len(self.entities), 200)
        births = [["create", [self.some_values(FIXED)]] for _ in missing]
        self.entities += self.admin.batch(births) if births else []

    def some_values(self, names=FIXED + CHANGING):
        chance = self.chance
        point = {axis: chance.randrange(-30, 30) for axis in "xy"}
        values = dict.fromkeys(["Position", "Step", "Follower"], point)
        values.update(Health={"value": chance.randrange(3)}, Name=str(point))
        values.update(A=point, B={"note": str(point)})
        chosen = {name: values.get(name) for name in chance.sample(names, 2)}
        return {**chosen, **chance.choice([{}, {}, {"@owner": "alice"}])}

    def some_query(self):
        chance = self.chance
        placed = chance.choice(["Position", "Position", "Follower", "A"])
        return chance.choice(
            [
                {"all": chance.sample(FIXED + CHANGING, 1), "none": ["Health"]},
                {"where": [["Health.value", "=", 1]]},
                {"where": [["A.x", chance.choice("=<"), 0]]},
                near(20, placed, at=[0, 0]),
                near(20, placed, of=chance.choice(self.entities)),
            ]
        )

    def some_op(self):
        chance = self.chance
        one, other = chance.sample(self.entities, 2)
        target = chance.choice(
            [one, chance.sample(self.entities, 20), self.some_query()]
        )
        crowd = {"where": [["Position.x", ">", 400]]}
        return chance.choice(
            [
                ("create", self.some_values(), {"count": 5}),
                ("create", self.some_values(), {"parent": one}),
                ("set", target, self.some_values()),
                ("set", target, self.some_values()),
                ("set", crowd, {"Position": {"y": chance.randrange(9)}}),
                ("add", target, self.some_values()),
                ("remove", target, list(self.some_values())),
                ("destroy", [one, other]),
                ("attach", one, other, chance.choice([None, "pet"])),
                ("detach", one),
                ("visit", "reset", ["Position", "A"], {"target": [one, other]}),
            ]
        )

    def some_requests(self):
        chance, luck = self.chance, self.chance.random()
        name = chance.choice(CHANGING)
        if luck < 0.12:
            kept = chance.sample(list(FIELDS), chance.choice([0, 2, 3, 3, 3]))
            options = {"drop": sorted(FIELDS.keys() - kept), "index": kept[:1]}
            options["read"] = chance.choice(["all", "owner"])
            fields = {field: chance.choice(FIELDS[field]) for field in kept}
            return [("register", name, fields, options)]
        if luck < 0.14:
            return [("remove", {}, [name]), ("unregister", name)]
        if luck < 0.3:
            return [chance.choice([("step",), ("step", 3), ("snapshot",)])]
        if luck < 0.35:
            return [("call", "sight", {"a": "alice", "b": self.some_query()})]
        if luck < 0.6:
            ops = [self.some_op() for _ in range(4)]
            ops += chance.choice([[], [("call", "refuse")]])
            return [("batch", [[method, args] for method, *args in ops])]
        return [self.some_op()]

    def subscribe(self):
        set_sight(self.admin, "alice", near(25, at=[0, 0]))
        self.copies = []
        for client in [self.daemon.connect(), self.daemon.join("alice")]:
            for query in [self.some_query() for _ in range(5)]:
                form = self.chance.choice(["plain", "packed"])
                try:
                    self.copies.append((Replica(client, query, format=form), query))
                except WireError as error:
                    assert error.code in ("no_such_component", "bad_request"), error

    def play_a_round(self):
        self.repopulate()
        for request in self.some_requests():
            before = self.admin.hash()
            outcome, after = self.admin.pipeline(request, ("hash",))
            assert before == after or not isinstance(outcome, WireError), request
        self.admin.pipeline(*[r for _ in range(3) for r in self.some_requests()])
        for copy, query in self.copies:
            copy.sync()
            assert copy.rows == attempt(copy.client, query), query

    def crash(self):
        before = everything(self.admin), self.admin.schema(), self.admin.hash()
        self.admin = self.daemon.restart(crash=True)
        assert (
            everything(self.admin),
            self.admin.schema(),
            self.admin.hash(),
        ) == before
        self.subscribe()


@pytest.mark.parametrize("seed", SEEDS)
def test_copies_and_the_disk_keep_up_with_a_world_in_flux(start, seed):
    unlimited = ["player_request_burst", "player_rows_per_second"]
    limits = {**dict.fromkeys(unlimited, 10**9), "journal_bytes": 50000}
    churn = Churn(start("--paused", "--seed", seed, game=GAME, limits=limits), seed)
    for turn in range(1, ROUNDS + 1):
        churn.play_a_round()
        if turn % 15 == 0:
            churn.crash()
    assert churn.admin.count({"where": [["Health.value", "=", 77]]}) == 0
