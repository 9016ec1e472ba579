"""worldctl export's three formats."""

import contextlib
import csv
import json
import sqlite3

import pytest

from support import create_each
from support.c_sdk import shell


@pytest.fixture
def awkward(client):
    """Names that SQL confuses or reserves, and values that it lacks."""
    fields = {"entity": "entity", "big": "u64", "Big": "f64", "order": "i8[]"}
    for name, kind in {
        "Stuff": fields,
        "stuff": "bytes",
        "sqlite_x": "string",
        "Flag": {},
        "Unused": "bool",
    }.items():
        client.register(name, kind)
    bare = client.create({})
    stuff = {"entity": bare, "big": 2**64 - 1, "Big": 0.1 + 0.2, "order": [1, -2]}
    values = {"Stuff": stuff, "stuff": b"\0\xff", "sqlite_x": "007", "Flag": True}
    return bare, client.create(values, parent=bare, name="it's", owner="ann")


def test_sqlite_has_a_plain_table_for_each_component(daemon, awkward, tmp_path):
    bare, full = awkward
    daemon.ctl("export", tmp_path / "w.sqlite")
    with contextlib.closing(sqlite3.connect(tmp_path / "w.sqlite")) as database:

        def rows(table):
            cursor = database.execute(f'SELECT * FROM "{table}"')
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row)) for row in cursor]

        assert rows("@entities") == [{"entity": bare}, {"entity": full}]
        assert rows("Stuff") == [
            {
                "entity": full,
                "Big": 0.1 + 0.2,
                "big_": str(2**64 - 1),
                "entity_": bare,
                "order": "[1,-2]",
            }
        ]
        assert rows("stuff_") == [{"entity": full, "value": b"\0\xff"}]
        assert rows("_sqlite_x") == [{"entity": full, "value": "007"}]
        assert rows("Flag") == [{"entity": full}] and rows("Unused") == []
        assert rows("@parent") == [{"entity": full, "entity_": bare, "name": "it's"}]


def read_csv(path, **dialect):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, **dialect))


def test_csv_has_a_row_for_each_entity_and_a_column_for_each_field(
    daemon, awkward, tmp_path
):
    bare, full = awkward
    daemon.ctl("export", tmp_path / "all.csv")
    heading, empty, filled = read_csv(tmp_path / "all.csv")
    assert empty == [str(bare)] + [""] * (len(heading) - 1)
    assert {name: cell for name, cell in zip(heading, filled) if cell} == {
        "entity": str(full),
        "Stuff.Big": "0.30000000000000004",
        "Stuff.big": str(2**64 - 1),
        "Stuff.entity": str(bare),
        "Stuff.order": "[1,-2]",
        "stuff": '{"$bytes":"AP8="}',
        "sqlite_x": "007",
        "Flag": "true",
        "'@parent.entity": str(bare),
        "'@parent.name": "it's",
        "'@owner": "ann",
    }
    daemon.ctl("export", tmp_path / "some.csv", "--select", "@owner,Flag")
    assert read_csv(tmp_path / "some.csv") == [
        ["entity", "'@owner", "Flag"],
        [str(full), "ann", "true"],
    ]


def test_no_text_in_csv_passes_for_a_formula(daemon, world, tmp_path):
    texts = ["=1+1", "+1", "-1", "@A1", " =1", "\t=1", "\r=1", 'a",=1', "a;=1", "a\n=1"]
    create_each(world, [{"Name": text, "Notes": [text]} for text in texts])
    world.create({"Name": 'Zoë, "the" bold', "Stamina": -0.1})
    daemon.ctl("export", tmp_path / "w.csv", "--select", "Name,Notes,Stamina")
    for delimiter in ",;":
        *rows, _ = read_csv(tmp_path / "w.csv", delimiter=delimiter)
        assert len(rows) == 1 + len(texts)
        cells = [cell.lstrip(" ") for row in rows for cell in row]
        assert [cell for cell in cells if cell.startswith(tuple("=+-@\t\r"))] == []
    rows = read_csv(tmp_path / "w.csv")
    assert rows[1][1] == "'=1+1" and rows[-1][1:] == ['Zoë, "the" bold', "", "-0.1"]


def test_a_file_is_replaced_only_when_asked_and_only_by_a_whole_one(
    daemon, world, nobody, tmp_path
):
    folder = tmp_path / "out"
    folder.mkdir()
    path = folder / "w.jsonl"
    path.write_text("precious")
    assert "--force" in daemon.ctl("export", path, status=1).stderr
    nobody.ctl("export", path, "--force", status=1)
    words = ["export", path, "--force", "--format", "sqlite", "--select", "Helth"]
    assert "did you mean Health?" in daemon.ctl(*words, status=1).stderr
    assert list(folder.iterdir()) == [path] and path.read_text() == "precious"
    daemon.ctl("export", path, "--force")
    assert json.loads(path.read_text().splitlines()[-1]) == {"kind": "end"}


def test_a_full_disk_is_a_failure(daemon, world, tmp_path):
    script = "! worldctl export > /dev/full; ! worldctl export nowhere/w.csv"
    assert shell(script, tmp_path, WORLDD_SERVER=daemon.server).splitlines() == [
        "worldctl: cannot write the output: No space left on device",
        "worldctl: cannot write nowhere/w.csv: No such file or directory",
    ]
