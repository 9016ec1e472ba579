"""Every build opens the data, the export and the conversations of version 1."""

import contextlib
import json
import lzma
import subprocess
import tarfile
from pathlib import Path

import msgpack
import pytest
from fixtures import KIT, converse, observe, observe_store, running

from support import fails
from support.cluster import Postgres, psql
from support.packed import PackedDecoder

V1 = Path(__file__).with_name("v1")

# An epoch follows the clock, and the words of a message are not promised.
UNPROMISED = {"epoch", "message", "durable_tick"}


@pytest.fixture
def daemon(tmp_path):
    with running(tmp_path / "daemon", V1) as daemon:
        yield daemon


@pytest.fixture
def seen():
    return msgpack.unpackb((V1 / "seen.msgpack").read_bytes(), strict_map_key=False)


# Since version 1, players see these only as the owner, and as a member.
NEW_READ_RULES = {"@owner": "owner", "@group": "group"}


def assert_covers(now, then, path="it"):
    """A map with names for keys may have gained some, unless it holds components."""
    if isinstance(then, dict) and isinstance(now, dict):
        if "read" in then and then.get("name") in NEW_READ_RULES:
            then = {**then, "read": NEW_READ_RULES[then["name"]]}
        may_grow = then and all(str(key)[:1].islower() for key in then)
        assert (
            now.keys() >= then.keys() if may_grow else now.keys() == then.keys()
        ), path
        for key in then.keys() - UNPROMISED:
            assert_covers(now[key], then[key], f"{path}.{key}")
    elif isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        for position, pair in enumerate(zip(now, then)):
            assert_covers(*pair, f"{path}[{position}]")
    else:
        assert now == then and type(now) is type(then), path


def test_a_data_folder_of_version_1_opens_and_goes_on(daemon, seen):
    with tarfile.open(V1 / "data.tar.xz") as archive:
        archive.extractall(daemon.folder)
    store, world = observe_store(daemon.start()), observe(daemon)
    assert_covers(store, seen["store"])
    assert_covers(world, seen["opened"])
    assert world["entities"][3]["Kit"] == KIT
    assert world["made later"] == ["alice left", "by timer"]
    assert store["mail"] == [{"Note": "by mail"}]


def test_a_point_of_version_1_is_not_restored_past_its_mail(daemon):
    with tarfile.open(V1 / "data.tar.xz") as archive:
        archive.extractall(daemon.folder)
    assert observe_store(daemon.start())["mail"]
    client = daemon.connect()
    with fails("conflict", "other", "force"):
        client.restore(label="late")
    client.restore(label="late", force=True)


def test_a_clusters_tables_of_version_1_open_and_go_on(tmp_path, seen):
    dump = lzma.decompress((V1 / "cluster.sql.xz").read_bytes())
    with contextlib.closing(Postgres()) as postgres:
        subprocess.run(psql(postgres.url), input=dump, check=True)
        flags = "--store", postgres.url, "--limit", "lease_seconds=60"
        with running(tmp_path / "node", V1, *flags) as node:
            assert_covers(observe_store(node.start()), seen["store"])
            assert_covers(observe(node), seen["opened"])


def test_an_export_of_version_1_imports_and_goes_on(daemon, seen):
    daemon.start().ctl("import", V1 / "export.jsonl")
    assert_covers(observe(daemon), seen["imported"])


def apply(delta, rows):
    if delta.get("reset"):
        rows.clear()
    for entity in delta.get("gone", []) + delta.get("leave", []):
        del rows[entity]
    for entity, names in delta.get("unset", []):
        rows[entity] = {k: v for k, v in rows[entity].items() if k not in names}
    for entity, values in delta.get("enter", []) + delta.get("update", []):
        rows[entity] = {**rows.get(entity, {}), **values}


def understood(turns):
    """Each message. A delta may be spelt otherwise, so it is the copy after it."""
    decoder, rows = PackedDecoder(), {}
    for turn in turns:
        for who, got in turn["got"].items():
            messages = msgpack.Unpacker(strict_map_key=False)
            messages.feed(bytes.fromhex(got))
            for message in messages:
                if message[1] in ("delta", "packed"):
                    (delta,) = message[2]
                    if message[1] == "packed":
                        delta = decoder.decode(delta, rows)
                    apply(delta, rows)
                    message = [message[1], delta["tick"], delta.get("seq"), dict(rows)]
                yield [who, message]


@pytest.mark.parametrize("form", ["plain", "packed"])
def test_a_conversation_of_version_1_goes_as_it_did(daemon, form):
    lines = (V1 / f"wire-{form}.jsonl").read_text().splitlines()
    # The last turn asks for a player's schema, which now leaves out what is closed.
    turns = [json.loads(line) for line in lines[:-1]]
    now = list(understood(converse(daemon.start(), turns)))
    assert_covers(now, list(understood(turns)))
    assert sum(message[0] in ("delta", "packed") for _, message in now) > 8


def test_a_retry_key_of_version_1_still_gives_its_result(daemon):
    """Version 1 ran call("note", {text: "once"}, {key: "k", key_seconds: 1e10})."""
    with tarfile.open(V1 / "retry-key.tar.xz") as archive:
        archive.extractall(daemon.folder)
    for _ in range(2):
        admin = daemon.start().connect()
        (row,) = admin.query({"where": [["Note", "=", "once"]]})["rows"]
        assert admin.call("note", {"text": "once"}, key="k") == row[0]
        assert admin.count({"where": [["Note", "=", "once"]]}) == 1
        daemon.stop()
