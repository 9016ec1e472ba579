"""`export` and `import`, record by record."""

import contextlib
import math

import pytest

from support import fails, ids

GAME = """
local wd = require "worldd"
wd.settings { tick_rate = 10 }
wd.define_type("Vec2", { x = "f32", y = "f32" })
wd.register("Offset", "Vec2")
wd.register("Position", "Vec2", { offset = "Offset" })
wd.register("Odd", { big = "u64", raw = "bytes", whatever = "any", other = "entity" })
wd.register("Heard", "string[]")
wd.register("Scratch", "i32", { save = "never" })
wd.register("Elf", {})
wd.system("roll", { query = { all = { "Scratch" } }, each = function(world, _, scratch)
  scratch.value = math.floor(world:random() * 1000)
end })
wd.system("off", { run = function(world) world:create({ "Elf" }) end })
wd.on_message("say", function(world, entity, text)
  local heard = world:get(entity).Heard
  heard[#heard + 1] = text .. "@" .. world.time
  world:set(entity, { Heard = heard })
end)
wd.machine("Blink", { start = "On", states = {
  On = function(_, self)
    self.vars.n = (self.vars.n or 0) + 1
    return "Off", { ticks = 4 }
  end,
  Off = function() return "On", { message = "say", seconds = 0.7 } end,
} })
wd.command("spoil", { args = { it = "entity" }, run = function(world, args)
  world:ref(args.it, "Position").x = 1 / 0
  world:set_sight("alice", { { all = { "Elf" } } })
  world:set_groups("alice", { "guild" })
end })
"""


def export(client):
    page = client.export()
    records = page["records"]
    while page["next"] is not None:
        page = client.export(after=page["next"])
        records += page["records"]
    return records


def import_(client, records, size=3, **options):
    for at in range(0, len(records), size):
        options.update(after=at, more=at + size < len(records))
        client.request("import", records[at : at + size], options)


@pytest.fixture
def source(start):
    client = start("--paused", game=GAME).connect()
    client.enable_system("off", False)
    young, old = client.create(["Position", "Offset", "Heard", "Scratch"], count=2)
    parent = client.create({"Position": {"x": 3}, "Elf": True}, owner="alice")
    client.attach(young, old)
    client.attach(old, parent, "first")
    client.attach(young, parent)
    odd = {"big": 2**64 - 1, "raw": b"\0\xff", "whatever": {1: [None]}, "other": old}
    client.destroy(client.create([]))
    client.call("spoil", {"it": client.create({"Odd": odd, "Position": {}})})
    client.set(old, {"@machine": {"name": "Blink"}})
    client.send(old, "say", "late", seconds=1.3, timer="t")
    client.send(young, "say", "never", at=2**40)
    client.step(2)
    client.send(old, "say", "soon")
    return client


def test_an_imported_world_goes_on_as_its_original_does(source, start):
    records = export(source)
    entities = [record["values"] for record in records if record["kind"] == "entity"]
    assert math.isinf(entities[-1]["Position"]["x"])
    target = start("--paused", game=GAME)
    import_(target.connect(), records)
    copy = target.connect()
    assert export(copy)[1:] == records[1:]
    assert copy.family(3) == source.family(3)
    for _ in range(20):
        assert copy.hash() == source.hash()
        copy.step()
        source.step()
    assert len(copy.get(2)["Heard"]) == 2
    assert copy.create([]) == source.create([])
    assert target.join("alice").count({}) == 1


def test_it_is_on_disk_and_needs_no_game(source, daemon):
    import_(daemon.connect(), export(source), size=1000)
    source.visit("reset", ["Scratch"], target={})
    assert daemon.restart(crash=True).hash() == source.hash()


@pytest.mark.parametrize("dies", [False, True])
def test_an_import_gives_no_used_id_to_another_entity(source, daemon, client, dies):
    records, seen = export(source), client.create({})
    client.destroy([seen] * dies)
    before = client.hash(), client.history()
    with fails("conflict", f"id {seen},", "force"):
        import_(client, records)
    assert (client.hash(), client.history()) == before
    with fails("conflict", f"id {seen},"):
        import_(daemon.restart(crash=True), records)
    import_(daemon.connect(), records, force=True)
    assert daemon.connect().hash() == source.hash()


@pytest.mark.parametrize("witness", [None, "admin", "player", "restart"])
def test_what_on_create_made_may_be_replaced_until_it_is_seen(source, start, witness):
    target = start("--paused", game=GAME + "wd.on_create(function(w) w:create {} end)")
    assert target.connect().count({}) == 1
    target.connect().register("Spare", "u8")
    target.connect().step()
    if witness == "admin":
        target.connect().query({})
    elif witness == "player":
        target.join("alice")
    elif witness == "restart":
        target.restart()
    with fails("conflict", "id 1,") if witness else contextlib.nullcontext():
        import_(target.connect(), export(source))
    assert (target.connect().hash() == source.hash()) == (witness is None)


def test_a_world_takes_back_its_own_export_and_reuses_no_id(daemon, client):
    first = client.create({})
    records = export(client)
    assert 0 < records[0]["uid"] < 2**53
    client.destroy(first)
    second = client.create({})
    import_(daemon.restart(crash=True), records)
    client = daemon.connect()
    assert ids(client, {}) == [first] and client.create({}) > second


def test_an_import_may_be_repeated_while_nothing_has_changed(source, daemon):
    for _ in range(2):
        import_(daemon.connect(), export(source))
        assert daemon.connect().hash() == source.hash()


def test_an_export_is_of_one_tick_however_long_it_takes(daemon, client):
    client.register("Text", "string")
    entities = client.create({"Text": "x" * 1000}, count=3000)
    page = client.export()
    records = page["records"]
    daemon.connect().destroy({})
    while page["next"] is not None:
        page = client.export(after=page["next"])
        records += page["records"]
    assert len(page["records"]) < len(entities)
    assert [r["id"] for r in records if r["kind"] == "entity"] == entities
    with fails("bad_request", "begin again"):
        client.export(after=5)


@pytest.mark.parametrize(
    "record, code, words",
    [
        (
            {"kind": "entity", "id": 9, "values": {"Elv": True}},
            "no_such_component",
            "Elf",
        ),
        ({"kind": "entity", "id": 2, "values": {}}, "bad_value", "higher id"),
        ({"kind": "entity", "id": 2**40 + 1}, "conflict", "another id"),
        ({"kind": "entity", "id": 9, "valeus": {}}, "bad_request", "values"),
        (
            {"kind": "entity", "id": 9, "values": {"@parent": {"entity": 8}}},
            "no_such_entity",
            "@parent",
        ),
        ({"kind": "message", "entity": 8, "name": "say"}, "no_such_entity", "8"),
        ({"kind": "wait", "entity": 1}, "bad_value", "@machine"),
        ({"kind": "world", "format": 1}, "bad_request", "begins"),
        ({"kind": "entitty"}, "bad_request", "entity"),
        (7, "bad_request", "kind"),
    ],
)
def test_a_bad_record_is_named_and_nothing_changes(source, record, code, words):
    records, before = export(source), (source.hash(), source.history())
    with fails(code, words) as caught:
        import_(source, [*records[:-1], record, records[-1]])
    assert caught.value.fields["index"] == len(records) - 1
    assert (source.hash(), source.history()) == before


def test_an_export_that_is_cut_short_or_newer_is_refused(source):
    records = export(source)
    with fails("bad_request", "cut short"):
        import_(source, records[:-1])
    with fails("bad_request", "format 3"):
        import_(source, [{**records[0], "format": 3}, *records[1:]])


def test_only_so_many_are_in_progress(start):
    daemon = start("--paused", limits={"transfers": 1})
    first, second = daemon.connect(), daemon.connect()
    first.request("import", [], {"more": True})
    with fails("overloaded", "transfers"):
        second.export()
    first.export()
    assert second.export()["records"][-1] == {"kind": "end"}
