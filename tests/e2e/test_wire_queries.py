"""Terms, `where`, `near`, indexes, order and paging."""

import itertools
import math
import operator
import random

import pytest

from support import TAGS, create_each, everything, fails, ids, near, pages

OPERATORS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt}
OPERATORS.update({"<=": operator.le, ">": operator.gt, ">=": operator.ge})


def matching(client, query):
    found = ids(client, query)
    assert client.count(query) == len(found) == len(set(found))
    return set(found)


def test_all_any_and_none_give_exactly_the_living_melee_recruits(world):
    world.register("Weapon", {"damage": "u8"})
    names = ["Position", "Health", "Weapon", *TAGS]
    kinds = [
        set(itertools.compress(names, bits))
        for bits in itertools.product([0, 1], repeat=len(names))
    ]
    query = {
        "all": ["Position", "Health", "Weapon", "Recruitable", "Melee"],
        "any": ["Goblin", "Dwarf", "Elf"],
        "none": ["KnockedOut", "Defeated"],
    }
    recruits = {
        entity
        for entity, kind in zip(create_each(world, map(list, kinds)), kinds)
        if kind >= set(query["all"])
        and kind & set(query["any"])
        and not kind & set(query["none"])
    }
    assert len(recruits) == 7
    assert matching(world, query) == recruits
    extended = {**query, "none": [*query["none"], "Elf"]}
    assert len(matching(world, extended)) == 3
    assert matching(world, query) == recruits


def test_random_terms_over_components_and_tags_agree_with_a_scan(world):
    chance = random.Random(2)
    names = ["Position", "Health", "Name", "Shield", *TAGS]
    create_each(world, (chance.sample(names, chance.randrange(9)) for _ in range(900)))
    model = everything(world)
    for _ in range(60):
        query = {k: chance.sample(names, chance.randrange(3)) for k in ("all", "none")}
        query["any"] = chance.sample(names, chance.randrange(4))
        assert matching(world, query) == {
            entity
            for entity, values in model.items()
            if all(name in values for name in query["all"])
            and (not query["any"] or any(name in values for name in query["any"]))
            and not any(name in values for name in query["none"])
        }, query


def test_fifteen_terms_named_in_mixed_ways(client):
    names = [f"C{i}" for i in range(15)]
    terms = []
    for i, name in enumerate(names):
        component = client.register(name, {"v": "u8"} if i % 2 else {})
        terms.append([name, component, {"type": name}][i % 3])
    whole = client.create(names)
    create_each(client, (names[:i] + names[i + 1 :] for i in range(15)))
    assert matching(client, {"all": terms}) == {whole}


def test_keys_that_are_empty_or_nil_ask_nothing(world):
    entities = {world.create({}), world.create(["Elf"])}
    for query in [
        {},
        dict.fromkeys(["all", "any", "none", "where"], []),
        dict.fromkeys(["all", "any", "none", "where", "near"]),
    ]:
        assert matching(world, query) == entities


@pytest.mark.parametrize(
    "query",
    [
        {"al": ["Elf"]},
        {"all": "Elf"},
        {"where": ["Shield", "=", 1]},
        {"where": [["Shield", "="]]},
        {"where": [["Shield", "==", 1]]},
        {"where": [["Health.valeu", "=", 1]]},
        {"where": [["Health.value.more", "=", 1]]},
        {"near": {"component": "Position", "at": [0, 0]}},
        near(1),
        near(1, at=[0, 0], of=1),
        near(1, at=[0]),
        near(1, at=[0, 0], centre=1),
        near(1, "Health", at=[0, 0]),
    ],
    ids=str,
)
def test_a_malformed_query_is_a_bad_request(world, query):
    for method in ["query", "count", "destroy", "subscribe"]:
        with fails("bad_request"):
            world.request(method, query)


def test_a_query_with_a_senseless_value_is_refused(world):
    queries = [near(radius, at=[0, 0]) for radius in (-1, math.nan, "1")]
    queries += [near(1, at=[math.nan, 0]), near(1, at=["x", 0])]
    queries += [{"where": [w]} for w in (["Shield", "=", "1"], ["Name", "<", 1])]
    for query, refusal in zip(
        queries, world.pipeline(*[("count", q) for q in queries])
    ):
        assert refusal.code in ("bad_request", "bad_value"), query


@pytest.mark.parametrize("index", [[], ["v"]], ids=["scan", "index"])
@pytest.mark.parametrize(
    "kind, values",
    [
        ("i8", [-128, -1, 0, 127]),
        ("u64", [0, 2**53 + 1, 2**63, 2**64 - 1]),
        ("f64", [-1e300, -0.0, 0.0, 0.1]),
        ("string", ["", "a", "a\0", "ab", "b", "é"]),
        ("bytes", [b"", b"\0", b"\x7f", b"\xff"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_operator(client, kind, values, index):
    client.register("C", {"v": kind}, index=index)
    held = dict(zip(create_each(client, ({"C": {"v": v}} for v in values)), values))
    client.create({})
    for (symbol, holds), value in itertools.product(OPERATORS.items(), values):
        assert matching(client, {"where": [["C.v", symbol, value]]}) == {
            entity for entity, own in held.items() if holds(own, value)
        }, (symbol, value)


@pytest.mark.parametrize("index", [[], ["v"]], ids=["scan", "index"])
def test_a_float_is_compared_in_its_fields_precision(client, index):
    client.register("C", {"v": "f32"}, index=index)
    client.create({"C": {"v": 0.1}})
    counts = {op: client.count({"where": [["C.v", op, 0.1]]}) for op in OPERATORS}
    assert counts == {"=": 1, "!=": 0, "<": 0, "<=": 1, ">": 0, ">=": 1}


@pytest.mark.parametrize("index", [[], ["v"]], ids=["scan", "index"])
def test_an_integer_is_compared_with_numbers_that_it_cannot_hold(client, index):
    client.register("C", {"v": "u8"}, index=index)
    client.create({"C": {"v": 44}})
    for (symbol, holds), value in itertools.product(OPERATORS.items(), [300, -1, 44.5]):
        found = client.count({"where": [["C.v", symbol, value]]})
        assert found == holds(44, value), (symbol, value)


def test_paths_reach_nested_fields_booleans_entities_and_built_ins(world):
    world.register("Ship", {"at": "Vec2", "afloat": "bool"})
    a = world.create({"Ship": {"at": {"y": 3}, "afloat": True}, "Target": None})
    b = world.create({"Ship": {}, "Target": a}, parent=a, name="boat", owner="me")
    for condition, expected in [
        (["Ship.at.y", ">", 2], a),
        (["Ship.afloat", "=", False], b),
        (["Target", "=", a], b),
        (["Target", "=", None], a),
        (["Target", "!=", None], b),
        (["@owner", "!=", "you"], b),
        (["@parent.entity", "=", a], b),
        (["@parent.name", "=", "boat"], b),
    ]:
        assert matching(world, {"where": [condition]}) == {expected}, condition


def test_every_condition_and_term_must_hold(world):
    made = create_each(
        world,
        ({"Shield": n, "Position": {"x": n}, TAGS[n % 2]: True} for n in range(20)),
    )
    where = [["Shield", ">", 3], ["Shield", "!=", 6]]
    query = {"all": [TAGS[0]], "where": where, **near(10, at=[0, 0])}
    assert matching(world, query) == {made[4], made[8], made[10]}


def test_an_index_follows_every_kind_of_change(world):
    chance = random.Random(3)
    world.register("Team", {"name": "string", "rank": "u8"}, index=["name", "rank"])
    entities = world.create(["Team"], count=300)
    for _ in range(8):
        some = [chance.sample(entities, 30) for _ in range(6)]
        team = {"name": chance.choice("abc"), "rank": chance.randrange(3)}
        world.pipeline(
            ("set", some[0], {"Team": team}),
            ("set", some[1], {"Team": {"rank": 1}, "@owner": team["name"]}),
            ("remove", some[2], ["Team"]),
            ("add", some[3], ["Shield"]),
            ("batch", [["set", [some[4], {"Team": team}]], ["get", [2**40]]]),
            ("destroy", some[5][:5]),
        )
        model = everything(world)
        for field, value in [*team.items(), ("name", ""), ("rank", 1)]:
            assert matching(world, {"where": [[f"Team.{field}", "=", value]]}) == {
                e for e, v in model.items() if v.get("Team", {}).get(field) == value
            }
        assert matching(world, {"where": [["@owner", "=", "a"]]}) == {
            e for e, v in model.items() if v.get("@owner") == "a"
        }


def test_near_includes_its_edge(world):
    points = [(3, 4), (-5, 0), (0, 0), (4, 4), (0, 5.001)]
    made = create_each(world, ({"Position": {"x": x, "y": y}} for x, y in points))
    world.create(["Velocity"])
    assert matching(world, near(5, at=[0, 0])) == set(made[:3])
    assert matching(world, near(0, at=[3, 4])) == {made[0]}


@pytest.mark.parametrize("kind", ["f64", "i32"])
def test_near_uses_z_where_there_is_one(client, kind):
    client.register("Spot", dict.fromkeys("xyz", kind))
    low, high = create_each(client, [{"Spot": {"z": 1}}, {"Spot": {"z": 100}}])
    assert matching(client, near(2, "Spot", at=[0, 0, 0])) == {low}
    assert matching(client, near(2, "Spot", at=[0, 0, 99])) == {high}
    assert matching(client, near(98, "Spot", of=high)) == {high}


def test_near_an_entity_follows_it(world):
    scout, tree = create_each(world, [["Position"], {"Position": {"x": 100}}])
    around = near(10, of=scout)
    assert matching(world, around) == {scout}
    world.set(scout, {"Position": {"x": 95}})
    assert matching(world, around) == {scout, tree}
    world.remove(scout, ["Position"])
    assert matching(world, around) == set()
    world.destroy(scout)
    assert matching(world, around) == set()


def test_near_agrees_with_a_scan_at_every_scale(world):
    chance = random.Random(4)

    def somewhere():
        scale = 4 ** chance.randrange(1, 10)
        return {axis: chance.randrange(-scale, scale) for axis in "xy"}

    entities = create_each(world, ({"Position": somewhere()} for _ in range(1500)))
    for _ in range(5):
        moves = [["set", [[e], {"Position": somewhere()}]] for e in entities[::4]]
        world.batch(moves)
        world.destroy(chance.sample(entities, 40))
        world.set(chance.sample(entities, 200), ["Shield"])
        chance.shuffle(entities)
        points = {e: v["Position"] for e, v in everything(world).items()}
        for radius in [0, 1, 7, 100, 5000, 300000]:
            x, y = somewhere().values()
            assert matching(world, near(radius, at=[x, y])) == {
                entity
                for entity, p in points.items()
                if (p["x"] - x) ** 2 + (p["y"] - y) ** 2 <= radius**2
            }


def test_near_copes_with_the_largest_coordinates_and_radii(world):
    far = 2.0**127
    east, west = create_each(world, [{"Position": {"x": x}} for x in (far, -far)])
    assert matching(world, near(1, at=[far, 0])) == {east}
    assert matching(world, near(1e300, at=[0, 0])) == {east, west}
    assert matching(world, near(1, at=[1e300, -1e300])) == set()


def test_select_chooses_what_a_row_holds(world):
    a, b = world.create({"Shield": 1, "Name": "a", "Elf": True}), world.create({})
    rows = dict(world.query({}, select=["Shield", "Elf"])["rows"])
    assert rows == {a: {"Shield": 1, "Elf": True}, b: {}}
    assert world.query({"all": ["Elf"]}, select=[])["rows"] == [[a, {}]]


def test_order_puts_missing_values_last_and_ties_by_id(world):
    values = [{"Shield": 2, "Name": "x"}, {}, {"Shield": 1}, {"Shield": 2}, ["Name"]]
    a, b, c, d, e = create_each(world, values)
    twos, missing = sorted([a, d]), sorted([b, e])
    assert ids(world, {}, order="Shield") == [c, *twos, *missing]
    assert ids(world, {}, order="-Shield") == [*twos, c, *missing]
    assert ids(world, {}, order="Name")[:2] == [e, a]
    assert ids(world, {}, order="-Shield", limit=1) == twos[:1]


def test_order_by_distance(world):
    made = create_each(world, ({"Position": {"x": x}} for x in (9, -2, 50, 5)))
    found = ids(world, near(10, at=[0, 0]), order="@distance")
    assert found == [made[1], made[3], made[0]]


@pytest.mark.parametrize(
    "options",
    [{"order": order} for order in ("@distance", "Health.valeu", "Position", 5)]
    + [{"limit": -1}, {"limit": 1.5}, {"after": "junk"}, {"select": "Health"}],
    ids=str,
)
def test_a_bad_option_of_query_is_refused(world, options):
    with fails("bad_request"):
        world.query({}, options)


def test_a_page_holds_ten_thousand_rows_unless_told(client):
    client.create({}, count=10001)
    assert [len(rows) for rows in pages(client, {})] == [10000, 1]
    page = client.query({}, limit=10001)
    assert (len(page["rows"]), page["next"]) == (10001, None)


@pytest.mark.parametrize("order", ["Shield", "-Shield", "Name", "-Name", "@distance"])
def test_ordered_pages_join_up_to_the_whole_order(world, order):
    chance = random.Random(5)
    kinds = [{"Shield": n, "Name": "n" * n} for n in range(4)] + [{}]
    create_each(
        world,
        (
            {"Position": {"x": chance.randrange(5)}, **chance.choice(kinds)}
            for _ in range(100)
        ),
    )
    query = near(99, at=[0, 0])
    paged = [e for rows in pages(world, query, order=order, limit=7) for e, _ in rows]
    assert paged == ids(world, query, order=order)
    assert len(paged) == 100


@pytest.mark.parametrize(
    "query",
    [{"all": ["Position"]}, near(999, at=[0, 0]), {"where": [["@owner", "=", "me"]]}],
    ids=["scan", "near", "index"],
)
def test_an_entity_that_matches_throughout_paging_comes_once(world, query):
    chance = random.Random(6)
    entities = world.create(["Position"], count=600, owner="me")
    steady, seen = set(entities), []
    for rows in pages(world, query, limit=50):
        seen += [entity for entity, _ in rows]
        doomed = [seen[-1], *chance.sample(entities, 10)]
        steady -= set(doomed)
        world.pipeline(
            ("destroy", doomed),
            ("create", ["Position"], {"count": 10, "owner": "me"}),
            ("set", chance.sample(entities, 90), {"Position": {"x": len(seen) / 2}}),
            ("add", chance.sample(entities, 90), ["Name"]),
            ("remove", chance.sample(entities, 90), ["Name"]),
        )
    assert sorted(entity for entity in seen if entity in steady) == sorted(steady)


def test_a_cursor_works_on_another_connection_after_a_restart(daemon, client):
    entities = client.create({}, count=10)
    first = client.query({}, limit=4)
    rest = ids(daemon.restart(), {}, after=first["next"])
    assert sorted([entity for entity, _ in first["rows"]] + rest) == sorted(entities)
