"""Makes the fixtures of a format version, once: fixtures.py FOLDER, which has the game.

`observe` and `converse` are what test_fixtures.py does again with each later build.
"""

import contextlib
import json
import lzma
import re
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import msgpack

from support import BUILD, Daemon, everything, ids, near, pack_request, wait_until
from support.cluster import Postgres, program
from test_host_storage import stalled_disk

KINDS = {
    "bool": True,
    "i8": -(2**7),
    "i16": -(2**15),
    "i32": -(2**31),
    "i64": -(2**63),
    "u8": 2**8 - 1,
    "u16": 2**16 - 1,
    "u32": 2**32 - 1,
    "u64": 2**64 - 1,
    "f32": 0.5,
    "f64": 0.1,
    "string": "café\0",
    "bytes": b"\x00\xff",
    "entity": 1,
    "i16[2]": [1, -2],
    "string[]": ["a", ""],
    "Vec2": {"x": 1.0, "y": 2.0},
    "Vec2[]": [{"x": 3.0, "y": 4.0}],
    "any": {"a": [1, None, 2.5, b"x", msgpack.ExtType(3, b"y")]},
}
KIT_FIELDS = {f"f{i:02}": kind for i, kind in enumerate(KINDS)}
KIT = dict(zip(KIT_FIELDS, KINDS.values()))
DOOR = {"@machine": {"name": "Door", "vars": {"opened": 0}}}
FOR_GOOD = {"key": "once", "key_seconds": 1e10}


def live(daemon):
    """Leaves a snapshot, a journal, kept points and undelivered mail, by a kill."""
    admin = daemon.connect()
    admin.create_world("other", game="game", paused=True)
    scout = admin.create({"Velocity": {"x": 2.5}}, prefab="Scout", owner="alice")
    admin.snapshot("early")
    admin.register("Kit", KIT_FIELDS)
    admin.create({"Kit": KIT, "Crown": True, "Scratch": 9}, parent=scout, name="kit")
    admin.create({"Position": {"x": 500}})
    admin.create({"Position": {}, "Plan": "east", "@group": "reds"})
    shut, opened = admin.create(DOOR, count=2)
    doomed = admin.create({"Note": "doomed"}, count=3)
    admin.send(scout, "Ring", "by timer", seconds=0.8, timer="alarm")
    admin.send(scout, "Ring", "by clock", at=4e9)
    admin.enable_system("off", False)
    daemon.join("alice")
    admin.step(2)
    admin.snapshot("late")
    admin.destroy(doomed[1])
    admin.send(opened, "Knock")
    admin.step(2)
    admin.register("Late", "i32")
    admin.add(shut, {"Late": 7})
    admin.call("note", {"text": "with a key"}, **FOR_GOOD)
    exported = daemon.ctl("export").stdout
    with stalled_disk(daemon, "other"):
        admin.call("post")
        daemon.kill()
    return exported


def observe(daemon):
    """What a world holds and goes on to do, whether opened or imported."""
    admin = daemon.connect()
    seen = {
        "entities": everything(admin),
        "components": admin.schema()["components"],
        "time": admin.ping()["time"],
        "systems": {row["name"]: row["enabled"] for row in admin.systems()},
        "family": admin.family(1),
        "near": ids(admin, near(5, at=[500, 0])),
        "indexed": ids(admin, {"where": [["Purse.coins", "=", 5]]}),
        "roll": admin.call("roll"),
    }
    admin.send(ids(admin, {"all": ["Late"]})[0], "Knock")
    admin.step(12)
    later = everything(admin)
    seen["later"] = {entity: later.pop(entity) for entity in seen["entities"]}
    seen["made later"] = sorted(values["Note"] for values in later.values())
    seen["timer by clock"] = daemon.ctl("export").stdout.count("by clock")
    return seen


def observe_store(daemon):
    """What only a data folder has."""
    admin, other = daemon.connect(), daemon.connect()
    other.join("other")
    wait_until(lambda: other.count({}), "the mail")
    seen = {
        "mail": list(everything(other).values()),
        "retry": admin.call("note", {"text": "again"}, **FOR_GOOD),
    }
    for label in "early", "late":
        admin.fork(label, label=label)
        fork = daemon.connect()
        fork.join(label)
        seen[label] = everything(fork)
    return seen


def conversation(form):
    """Each is who speaks, a method and its arguments."""
    return [
        ("admin", "join", "main"),
        ("admin", "register", "Kit", KIT_FIELDS),
        ("admin", "create", {"Velocity": {"x": 5}}, {"prefab": "Scout", "owner": "al"}),
        ("al", "join", "main", {"identity": "al"}),
        ("al", "subscribe", {}, {"format": form}),
        ("admin", "batch", [["create", [{"Position": {"y": 1}, "Kit": KIT}]]] * 2),
        ("admin", "step", 3),
        ("al", "call", "note", {"text": "hello"}, {"seq": 1, "key": "k"}),
        ("al", "set", 1, {"Velocity": {"x": -2.5}}),
        ("al", "destroy", 1),
        ("admin", "remove", 3, ["Kit"]),
        ("admin", "set", 4, {"Position": {"x": 1000}}),
        ("admin", "query", {"all": ["Position"]}, {"order": "-Position.x"}),
        (
            "admin",
            "batch",
            [["destroy", [3]], ["expect", [1, {"Purse": {"coins": 0}}]]],
        ),
        ("admin", "register", "Late", "u8"),
        ("admin", "destroy", 2),
        ("al", "family", 1),
        ("al", "schema"),
    ]


def converse(daemon, turns):
    """Sends each turn's bytes. Yields what each side then got, in hexadecimal."""
    clients = {"admin": daemon.connect(), "al": daemon.connect()}
    joined = set()
    for number, turn in enumerate(turns, 1000):
        joined.add(turn["who"])
        clients[turn["who"]].write_bytes(bytes.fromhex(turn["sent"]))
        clients[turn["who"]].outcome(number)
        got = {}
        for who in sorted(joined):
            clients[who].ping()
            got[who] = clients[who].received.hex()
            clients[who].received.clear()
        yield {**turn, "got": got}


def running(folder, fixtures, *flags):
    daemon = Daemon(folder, "--paused", *flags, game=fixtures / "game")
    return contextlib.closing(daemon)


def dump_as_cluster(fixtures, scratch):
    """The data folder, in a cluster's tables."""
    with tarfile.open(fixtures / "data.tar.xz") as archive:
        archive.extractall(scratch)
    with contextlib.closing(Postgres()) as postgres:
        upload = BUILD / "worldctl", "upload", scratch / "data", "--store", postgres.url
        subprocess.check_call(upload)
        dump = subprocess.check_output([program("pg_dump"), "-O", postgres.url])
    dump = re.sub(rb"(?m)^\\(un)?restrict .*\n", b"", dump)  # which older psql lacks
    (fixtures / "cluster.sql.xz").write_bytes(lzma.compress(dump))


def make(fixtures, scratch):
    with running(scratch / "first", fixtures) as daemon:
        (fixtures / "export.jsonl").write_text(live(daemon.start()))
        with tarfile.open(fixtures / "data.tar.xz", "x:xz") as archive:
            archive.add(daemon.data, "data")
        seen = {"store": observe_store(daemon.start()), "opened": observe(daemon)}
    dump_as_cluster(fixtures, scratch)
    with running(scratch / "second", fixtures) as daemon:
        daemon.start().ctl("import", fixtures / "export.jsonl")
        seen["imported"] = observe(daemon)
    (fixtures / "seen.msgpack").write_bytes(msgpack.packb(seen))
    for form in "plain", "packed":
        turns = [
            {"who": who, "sent": pack_request(number, *request).hex()}
            for number, (who, *request) in enumerate(conversation(form), 1000)
        ]
        with running(scratch / form, fixtures) as daemon:
            lines = [
                json.dumps(turn) + "\n" for turn in converse(daemon.start(), turns)
            ]
        (fixtures / f"wire-{form}.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        make(Path(sys.argv[1]).resolve(), Path(temporary))
