"""What each field type takes, gives back and refuses."""

import json
import math
import struct

import msgpack
import pytest

from support import SHARED_DATA, everything, fails, ids, pack_request

INTEGERS = {f"i{n}": (-(2 ** (n - 1)), 2 ** (n - 1) - 1) for n in (8, 16, 32, 64)}
INTEGERS.update({f"u{n}": (0, 2**n - 1) for n in (8, 16, 32, 64)})
LARGEST_F32 = struct.unpack(">f", b"\x7f\x7f\xff\xff")[0]


def stored(client, value, component="V"):
    return client.get(client.create({component: value}))[component]


def create_packed(client, packed):
    """Creates an entity whose V is exactly these bytes on the wire."""
    client.write_bytes(pack_request(0, "create", {"V": None})[:-1] + packed)
    return client.finish(0)


def refuses(client, *values):
    for value in values:
        with fails("bad_value", "V"):
            client.create({"V": value})


@pytest.mark.parametrize("kind", INTEGERS)
def test_an_integer_is_exact_to_the_ends_of_its_range(daemon, client, kind):
    lowest, highest = INTEGERS[kind]
    client.register("V", kind)
    made = {client.create({"V": n}): {"V": n} for n in (lowest, 1, highest)}
    beyond = [n for n in (lowest - 1, highest + 1) if -(2**63) <= n < 2**64]
    refuses(client, *beyond, float(highest + 1), lowest * 2.0 - 1)
    assert everything(client) == made
    assert everything(daemon.restart(crash=True)) == made


@pytest.mark.parametrize("kind", ["i8", "u32", "i64", "u64"])
def test_an_integer_takes_a_whole_float_and_nothing_else(client, kind):
    client.register("V", kind)
    assert repr(stored(client, 7.0)) == "7"
    assert repr(stored(client, -0.0)) == "0"
    refuses(client, 0.5, math.nan, math.inf, -math.inf, 1e300, "1", True, [1], b"1")


@pytest.mark.parametrize("kind", ["i64", "u64"])
def test_integers_that_no_double_holds_are_told_apart(client, kind):
    client.register("V", kind)
    even, odd = client.create({"V": 2**53}), client.create({"V": 2**53 + 1})
    assert client.get(odd) == {"V": 9007199254740993}
    assert ids(client, {"where": [["V", "=", 2**53 + 1]]}) == [odd]
    assert ids(client, {"where": [["V", "<", 2**53 + 1]]}) == [even]
    assert ids(client, {}, order="-V") == [odd, even]


def test_bool(client):
    client.register("V", "bool")
    assert stored(client, True) is True
    assert stored(client, False) is False
    refuses(client, 2, "true", [], 0.5)


@pytest.mark.parametrize("kind", ["f32", "f64"])
def test_a_float_takes_integers_and_refuses_what_is_not_finite(client, kind):
    client.register("V", kind)
    assert stored(client, -3) == -3
    assert stored(client, 2**63) == 2.0**63
    assert math.copysign(1, stored(client, -0.0)) == -1
    refuses(client, math.nan, math.inf, -math.inf, "1.5", True, [1.5])


def test_f32_rounds_but_does_not_overflow(client):
    client.register("V", "f32")
    assert stored(client, 0.1) == struct.unpack("f", struct.pack("f", 0.1))[0]
    assert stored(client, LARGEST_F32) == LARGEST_F32
    refuses(client, 3.5e38, -3.5e38)


def test_f64_is_exact(client):
    client.register("V", "f64")
    for value in [0.1, 5e-324, 1.7976931348623157e308]:
        assert stored(client, value) == value


def test_a_string_is_any_valid_text(client):
    client.register("V", "string")
    for text in ["", "a\0b", "\0", "é€😀\U0010ffff", "x" * 70000]:
        assert stored(client, text) == text
    refuses(client, 5, True, ["a"], b"\xff")


@pytest.mark.parametrize(
    "text", ["ff", "80", "c3", "c080", "e08080", "eda080", "f4908080", "61e282"]
)
def test_a_string_refuses_invalid_utf8(client, text):
    client.register("V", "string")
    with fails("bad_value", "V"):
        create_packed(client, bytes([0xA0 + len(text) // 2]) + bytes.fromhex(text))


def test_bytes(client):
    client.register("V", "bytes")
    for data in [b"", bytes(range(256)), b"\0" * 70000]:
        assert stored(client, data) == data
    refuses(client, 5, [1, 2])


def test_an_entity_field_is_an_id_or_nil(client):
    client.register("V", "entity")
    other = client.create({})
    assert stored(client, other) == other
    assert stored(client, None) is None
    assert stored(client, 0) is None
    refuses(client, -1, 2**53, 1.5, "1", True)


def test_an_entity_field_outlives_its_entity(world):
    other = world.create({})
    holder = world.create({"Target": other})
    world.destroy(other)
    world.create({})
    assert world.get(holder) == {"Target": other}
    assert stored(world, other, "Target") == other


def test_a_fixed_array_has_exactly_its_length(client):
    client.register("V", "u8[3]")
    assert stored(client, [1, 2, 3]) == [1, 2, 3]
    refuses(client, [1, 2], [1, 2, 3, 4], [1, 2, 256], 1, {"0": 1})


def test_a_list_has_any_length(client):
    client.register("V", "i16[]")
    for items in [[], [-1], list(range(5000))]:
        assert stored(client, items) == items
    refuses(client, [1, "2"], [[1]], 1, "12")


def test_types_nest(daemon, client):
    client.define_type("Item", {"name": "string", "tags": "string[]", "by": "entity"})
    fields = {"bag": "Item[]", "hands": "Item[2]", "grid": "u8[][]", "more": "any[]"}
    client.register("V", fields)
    empty = {"name": "", "tags": [], "by": None}
    sword = {"name": "sword", "tags": ["sharp", ""], "by": 12}
    rest = {"grid": [[], [1, 2]], "more": [None, {"a": b""}]}
    entity = client.create({"V": {"bag": [sword, {}], "hands": [{}, sword], **rest}})
    expected = {"V": {"bag": [sword, empty], "hands": [empty, sword], **rest}}
    assert client.get(entity) == expected
    assert daemon.restart(crash=True).get(entity) == expected


def test_the_defaults_are_zero_empty_and_nil(client):
    client.define_type("Inner", {"n": "u8"})
    zeros = {"bool": False, "i64": 0, "f32": 0.0, "string": "", "bytes": b""}
    zeros.update({"entity": None, "any": None, "u8[2]": [0, 0], "u8[]": []})
    zeros["Inner"] = {"n": 0}
    client.register("V", {f"f{i}": kind for i, kind in enumerate(zeros)})
    expected = {f"f{i}": zero for i, zero in enumerate(zeros.values())}
    assert stored(client, None) == stored(client, {}) == expected


def test_a_bad_field_is_named(world):
    with fails("bad_value", "Position", "y"):
        world.create({"Position": {"x": 1, "y": "far"}})
    with fails("bad_value", "Health", "valeu", "value"):
        world.create({"Health": {"valeu": 1}})
    for value in [5, "x", {1: 2}]:
        with fails("bad_value", "Position"):
            world.create({"Position": value})


def test_a_tag_takes_true_nil_or_an_empty_map(client):
    client.register("V", {})
    for value in [True, None, {}]:
        assert stored(client, value) is True
    refuses(client, False, 1, "yes", {"x": 1})


def test_any_gives_back_what_it_was_given(client):
    client.register("V", "any")
    for value in [
        False,
        2**64 - 1,
        -(2**63),
        0.1,
        "",
        b"",
        [],
        {},
        {1: None, None: [1.0], b"k": {"": -1}},
        msgpack.ExtType(5, b"abc"),
    ]:
        assert repr(stored(client, value)) == repr(value)


def test_every_public_encoding_comes_back_equal(daemon, client):
    path = SHARED_DATA / "msgpack-test-suite.json"
    if not path.exists():
        pytest.skip("msgpack-test-suite.json is absent")
    client.register("V", "any")
    expected = {}
    for group in json.loads(path.read_text()).values():
        for encoding in (text for case in group for text in case["msgpack"]):
            packed = bytes.fromhex(encoding.replace("-", ""))
            value = msgpack.unpackb(packed, strict_map_key=False)
            expected[create_packed(client, packed)] = {"V": value}
    assert len(expected) > 200
    assert everything(client) == expected
    assert everything(daemon.restart(crash=True)) == expected
    assert everything(daemon.restart()) == expected


@pytest.mark.parametrize("number", [2**53 + 1, 2**64 - 1])
def test_a_large_integer_is_exact_through_lua_json_and_the_store(game, number):
    game.register("Big", "u64")
    entity = game.daemon.ctl_json("create", json.dumps({"Big": number}))
    copy = game.run(
        "return world:create { Big = world:ref(input, 'Big').value }", entity
    )
    game.restart(crash=True)
    assert game.get(copy) == game.daemon.ctl_json("get", copy) == {"Big": number}


def test_a_position_that_is_not_finite_harms_nothing_else(start, watch):
    game = """
        local wd = require "worldd"
        wd.register("Position", { x = "f32", y = "f32" })
        wd.register("Broken", {})
        wd.system("divide", {
          query = { all = { "Position", "Broken" } },
          each = function(world, entity, at) at.x, at.y = at.x / 0, at.y / 0 end,
        })
    """
    daemon = start("--paused", game=game)
    client = daemon.connect()
    broken = client.create({"Position": {"x": 1, "y": 0}, "Broken": True})
    sound = client.create({"Position": {"x": 1, "y": 1}})
    client.step()
    digest = client.hash()
    copy = watch(client, {})
    client.step(3)
    assert copy.sync() == []
    for line in daemon.ctl("export").stdout.splitlines():
        json.loads(line, parse_constant=pytest.fail)
    for crashed in [False, True]:
        client = daemon.restart(crash=True) if crashed else client
        position = client.get(broken)["Position"]
        assert position["x"] == math.inf and math.isnan(position["y"])
        near = {"component": "Position", "radius": 1e30, "at": [0, 0]}
        assert ids(client, {"near": near}) == [sound]
        assert ids(client, {"near": {**near, "at": None, "of": broken}}) == []
        assert ids(client, {"where": [["Position.y", ">=", 0]]}) == [sound]
        assert ids(client, {}, order="Position.y") == [sound, broken]
        assert client.hash() == digest
