"""worldctl export and then import, and the files that import is given."""

import gzip
import json
import os
import signal

import msgpack
import pytest

from support import PROJECT, everything, wait_until
from support.terminal import HOSTILE


def records_of(daemon, *words):
    return [
        json.loads(line) for line in daemon.ctl("export", *words).stdout.splitlines()
    ]


def hash_of(daemon, world="main"):
    return daemon.ctl_json("hash", "--world", world)


def worlds_of(daemon):
    return [world["name"] for world in daemon.ctl_json("worlds")]


def test_the_arena_comes_back_the_same(start, tmp_path):
    daemon = start("--paused", game=PROJECT / "examples/arena")
    daemon.ctl("step", 200)
    daemon.ctl("export", tmp_path / "arena.jsonl")
    done = daemon.ctl_json("import", tmp_path / "arena.jsonl", "--world", "copy")
    assert done == {
        "world": "copy",
        "entities": daemon.ctl_json("count"),
        "created": True,
    }
    assert hash_of(daemon, "copy") == hash_of(daemon)
    assert daemon.ctl_json("stats", "--world", "copy")["game"] == "arena"
    assert records_of(daemon, "--world", "copy")[1:] == records_of(daemon)[1:]
    daemon.ctl("import", tmp_path / "arena.jsonl", "--world", "bare", "--game", "false")
    assert not daemon.ctl_json("stats", "--world", "bare")["game"]


def test_a_large_world_comes_back_the_same_from_one_tick(start, tmp_path):
    game = """
        local wd = require "worldd"
        wd.register("Position", { x = "f32", y = "f32" })
        wd.register("Age", "u32")
        wd.on_create(function(world)
          for i = 1, 100000 do world:create({ Position = { x = i / 7 }, Age = 0 }) end
        end)
        wd.system("age", { run = function(world)
          local age = world:get(1, { "Age" }).Age + 1
          world:set({ 1, 100000 }, { Age = age })
        end })
    """
    daemon, path = start(game=game), tmp_path / "large.jsonl"
    daemon.ctl("export", path)
    lines = [line for line in path.read_text().splitlines() if '"entity"' in line]
    first, last = (json.loads(lines[i])["values"]["Age"] for i in (0, -1))
    assert len(lines) == 100000 and first == last
    daemon.ctl("pause")
    daemon.ctl("set", "1,100000", json.dumps({"Age": first}))
    daemon.ctl("import", path, "--world", "copy")
    assert hash_of(daemon, "copy") == hash_of(daemon)


def test_what_json_lacks_comes_back_exactly(start, tmp_path):
    game = """
        local wd = require "worldd"
        wd.register("Odd", { a = "f32", b = "f64", c = "f32", d = "f64" })
        wd.register("Big", { up = "u64", down = "i64", raw = "bytes", text = "string" })
        wd.register("Notes", "any")
        wd.on_create(function(world)
          world:create({ Odd = { a = 0/0, b = -(0/0), c = -1/0, d = -1/math.huge } })
          world:create({ Notes = { 0/0, -(0/0) } })
        end)
    """
    daemon = start("--paused", game=game)
    client = daemon.connect()
    big = {
        "up": 2**64 - 1,
        "down": -(2**63),
        "raw": b"\0\xff",
        "text": HOSTILE + "😀",
    }
    notes = [2.0, 2, 5e-324, {1: 2}, {"$bytes": "x"}, msgpack.ExtType(5, b"a"), {}, []]
    parent = client.create({"Big": big, "Notes": notes})
    client.create({}, parent=parent, name="}{")
    client.send(parent, "Wake", {"n": 2**63}, seconds=5, timer="alarm")
    client.destroy(client.create({}))
    before = (hash_of(daemon), repr(everything(client)), records_of(daemon)[1:])
    daemon.ctl("export", tmp_path / "w.jsonl")
    client.destroy({})
    assert "history" in daemon.ctl("import", tmp_path / "w.jsonl").stderr
    client = daemon.restart(crash=True)
    assert (hash_of(daemon), repr(everything(client)), records_of(daemon)[1:]) == before


@pytest.fixture
def lines(daemon, client):
    """An export: the world, a component, entities on lines 3 to 5, and the end."""
    client.register("Name", "string")
    for name in ("Zoë 😀", 'a "}\\', "[\u2028"):
        client.create({"Name": name})
    return daemon.ctl("export").stdout.split("\n")[:-1]


def test_files_as_people_save_them(daemon, lines, tmp_path):
    text, records = "\n".join(lines) + "\n", [json.loads(line) for line in lines]
    # The first read of 64 KiB then ends inside a character.
    padding = b" " * (65534 - text.encode().index("😀".encode()))
    files = {
        "bom": text.encode("utf-8-sig"),
        "crlf": text.replace("\n", "\r\n").encode(),
        "blanks": ("\n" + text.replace("\n", " \n\t\n")).encode(),
        "no-last-newline": text.rstrip().encode(),
        "cut-character": padding + text.encode(),
        "array": json.dumps(records).encode(),
        "indented-array": json.dumps(records, indent=0, sort_keys=True).encode(),
        "indented-lines": "\n".join(json.dumps(r, indent=2) for r in records).encode(),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
        daemon.ctl("import", tmp_path / name, "--world", name)
        assert hash_of(daemon, name) == hash_of(daemon), name
    daemon.ctl("import", "-", "--world", "piped", stdin=text)
    assert hash_of(daemon, "piped") == hash_of(daemon)


def test_a_failed_import_names_the_line_and_changes_nothing(daemon, lines, tmp_path):
    def with_line(number, line):
        return "\n".join([*lines[: number - 1], line, *lines[number:]]).encode()

    entity = '{"kind": "entity", "id": 2, "values": %s}'
    text = "\n".join(lines)
    faults = [
        (with_line(4, entity % '{"Name": 7}'), "line 4: "),
        (with_line(4, "\n\n" + entity % '{"Nme": ""}'), "line 6: there is no comp"),
        (with_line(4, entity % '{"@parent": {"entity": 77}}'), "line 4: the @parent"),
        (with_line(4, entity % '{"Name": Ann}'), "line 4, column 48: expected a val"),
        (with_line(4, (entity % "{}")[:-1]), "line 4: expected ',' or '}'"),
        (with_line(4, '{"kind": "ent'), "line 4, column 10: expected a closing"),
        (with_line(4, "<<<<<<< HEAD"), "line 4: expected a record"),
        (with_line(5, lines[2]), "line 5: "),
        (with_line(6, ""), "line 5: the export is cut short"),
        (with_line(1, ""), "line 2: this is another record"),
        (text.encode("cp1252", "replace"), "line 3, column 45: expected UTF-8"),
        (text.encode("utf-16"), "bad.jsonl, line 1, column 1: expected UTF-8"),
        (text.encode("utf-16-le"), "save it as UTF-8"),
        (("[" + ",\n".join(lines)).encode(), "line 6: the file ends before"),
        (gzip.compress(text.encode()), "not as UTF-16 or compressed"),
        (b"", "there are no records"),
    ]
    client, path = daemon.connect(), tmp_path / "bad.jsonl"
    client.create({"Name": "newer than the export"})
    before = client.hash()
    for content, told in faults:
        path.write_bytes(content)
        for world in ("main", "new"):
            assert told in daemon.ctl("import", path, "--world", world, status=1).stderr
    assert client.hash() == before and worlds_of(daemon) == ["main"]


def test_batches_fit_the_daemons_limits_and_keep_count_of_lines(start, tmp_path):
    daemon, path = start("--paused", limits={"message_bytes": 2000}), tmp_path / "w"
    daemon.ctl("register", "Name", "string")
    daemon.ctl("create", "Name", "--count", 300)
    lines = daemon.ctl("export").stdout.splitlines()
    path.write_text("\n".join(lines))
    daemon.ctl("import", path, "--world", "copy")
    assert hash_of(daemon, "copy") == hash_of(daemon)
    for value in ("7", json.dumps("x" * 3000), json.dumps("x" * 30000)):
        changed = [*lines[:200], lines[200].replace('""', value), *lines[201:]]
        path.write_text("\n\n".join(changed))
        assert "line 401: " in daemon.ctl("import", path, status=1).stderr


def test_another_worlds_ids_need_force_where_they_are_used(daemon, lines):
    daemon.ctl("create_world", "used")
    daemon.ctl("create", "{}", "--world", "used")
    words, text = ["import", "-", "--world", "used"], "\n".join(lines)
    told = daemon.ctl(*words, stdin=text, status=1).stderr
    assert "force" in told and "nothing was imported" in told
    daemon.ctl(*words, "--force", stdin=text)
    assert hash_of(daemon, "used") == hash_of(daemon)


def test_an_export_of_another_game_needs_a_choice(daemon, lines):
    text = "\n".join(lines).replace('"game":null', '"game":"chess"')
    words = ["import", "-", "--world", "new"]
    assert "--game false" in daemon.ctl(*words, stdin=text, status=1).stderr
    daemon.ctl(*words, "--game", "false", stdin=text)
    assert hash_of(daemon, "new") == hash_of(daemon)
    again = daemon.ctl(*words, "--game", "false", stdin=text, status=1)
    assert "is there already" in again.stderr


def test_an_import_shows_progress_and_can_be_interrupted(daemon, lines, terminal):
    reading, writing = os.pipe()
    screen = terminal(daemon, "import", "-", "--world", "new", stdin=reading)
    os.close(reading)
    ids = iter(range(1, 10**6))
    with open(writing, "w", buffering=1) as feed:

        def feed_until_shown():
            print(
                json.dumps({"kind": "entity", "id": next(ids), "values": {}}), file=feed
            )
            return "\rimporting: " in screen.text

        print(lines[0], file=feed)
        wait_until(feed_until_shown, "progress")
        screen.process.send_signal(signal.SIGINT)
    assert screen.finish() == -signal.SIGINT
    assert "nothing was imported" in screen.text and worlds_of(daemon) == ["main"]
