"""The example game, through the wire."""

import pytest

from support import PROJECT, everything, ids
from support.c_sdk import shell

ARENA = PROJECT / "examples/arena"
PEOPLES = ["Goblin", "Dwarf", "Elf", "Human", "Golem"]
SECOND = 20  # ticks
AMPLE_TIME = {"command_cpu_ms": 20_000, "system_cpu_ms": 20_000}


@pytest.fixture
def open_arena(start):
    return lambda seed=1: start(
        "--paused", "--seed", seed, game=ARENA, limits=AMPLE_TIME
    )


@pytest.fixture
def arena(open_arena):
    daemon = open_arena()
    yield daemon.connect()
    assert daemon.script_faults() == []


@pytest.fixture
def empty(arena):
    """The arena without its armies."""
    arena.destroy({"all": ["Bot"]})
    return arena


def place(client, prefab, x, still=False, **values):
    fighter = client.create({"Position": {"x": x, "y": 50}, **values}, prefab=prefab)
    if still:
        client.remove(fighter, ["Bot"])
    return fighter


def step_until(client, condition, seconds=10):
    for _ in range(seconds * SECOND):
        client.step()
        if condition():
            return
    raise AssertionError(f"not within {seconds} simulated seconds")


def test_five_peoples_fight_fall_and_come_back_for_ever(arena):
    assert all(arena.count({"all": [people]}) >= 5 for people in PEOPLES)
    for _ in range(4):
        arena.set({"all": ["Score"]}, {"Score": {"kills": 0}})
        arena.step(30 * SECOND)
        fighters = everything(arena, {"all": ["Fighter"]}).values()
        assert len(fighters) == 60
        assert sum(fighter["Score"]["kills"] for fighter in fighters) >= 10
        assert arena.count({"all": ["Bot"], "none": ["KnockedOut", "Defeated"]}) > 30
        assert all(0 <= c <= 100 for f in fighters for c in f["Position"].values())


def test_every_system_is_compiled(arena):
    arena.step(20 * SECOND)
    assert [each["name"] for each in arena.systems() if not each["compiled"]] == []


def test_the_systems_run_after_those_that_they_depend_on(arena):
    chain = ["pick_target", "plan", "steer", "accelerate", "move", "attack", "fall"]
    assert [s["name"] for s in arena.systems() if s["name"] in chain] == chain


def test_a_query_finds_the_living_melee_recruits(arena):
    query = {
        "all": ["Position", "Health", "Weapon", "Recruitable", "Melee"],
        "any": ["Goblin", "Dwarf", "Elf"],
        "none": ["KnockedOut", "Defeated"],
    }
    step_until(arena, lambda: arena.count({**query, "none": []}) > arena.count(query))
    assert set(ids(arena, query)) == {
        entity
        for entity, values in everything(arena).items()
        if values.get("Fighter", {}).get("kind") in ("Raider", "Guard")
        and values["Health"]["value"] > 0
    }


def test_a_bot_picks_the_nearest_enemy_and_closes_in(empty):
    raider = place(empty, "Raider", 20)
    place(empty, "Slinger", 21, still=True)
    place(empty, "Mage", 34, still=True)
    archer = place(empty, "Archer", 30, still=True)
    step_until(empty, lambda: empty.get(archer)["Health"]["value"] < 60)
    assert empty.get(raider)["Target"] == {"entity": archer}
    assert empty.get(raider)["Position"]["x"] > 27


@pytest.mark.parametrize(
    "named, left",
    [
        ("Health", {"Health": 171, "Shield": 40, "Durability": 60}),
        ("Shield", {"Health": 180, "Shield": 20, "Durability": 60}),
        ("Durability", {"Health": 180, "Shield": 40, "Durability": 42}),
    ],
)
def test_a_weapon_damages_the_component_that_it_names(empty, named, left):
    miner = place(empty, "Miner", 20, Weapon={"damages": named, "damage": 20})
    golem = place(empty, "Colossus", 22, still=True, Shield={})
    step_until(empty, lambda: empty.get(miner)["LastBlow"]["victim"] == golem)
    assert {name: empty.get(golem)[name]["value"] for name in left} == left


def test_a_weapon_hits_health_when_its_component_is_missing(empty):
    guard = place(empty, "Guard", 20)
    archer = place(empty, "Archer", 22, still=True)
    step_until(empty, lambda: empty.get(guard)["LastBlow"]["victim"] == archer)
    assert empty.get(archer)["Health"]["value"] == 60 - 18


def test_the_damage_visitor_visits_only_what_is_damageable(empty):
    elf = place(empty, "Mage", 20)
    visits = empty.visit("damage", ["Health", "Mana"], target=elf, args={"amount": 25})
    assert [(v["visited"], v["count"]) for v in visits] == [(True, 1), (False, 0)]
    assert empty.get(elf, ["Health", "Mana"]) == {
        "Health": {"value": 25, "max": 50},
        "Mana": {"value": 30, "max": 30},
    }


def test_a_fallen_fighter_is_knocked_out_then_defeated_then_back(empty):
    elf = place(empty, "Archer", 20, Health={"value": 0})
    step_until(empty, lambda: empty.has(elf, ["KnockedOut"]))
    step_until(empty, lambda: empty.has(elf, ["Defeated"]))
    assert not empty.has(elf, ["KnockedOut"])
    step_until(empty, lambda: not empty.has(elf, ["Defeated"]))
    assert empty.get(elf)["Health"]["value"] == 60
    assert empty.get(elf)["Position"]["x"] > 80


def test_a_sword_follows_its_knight_and_dies_with_him(empty):
    knight = place(empty, "Knight", 20)
    [[sword, name]] = empty.family(knight)["children"]
    assert name == "sword"
    empty.step(SECOND)
    he, it = empty.get(knight), empty.get(sword)
    assert he["Position"] != {"x": 20, "y": 50}
    assert it["Position"] == pytest.approx(
        {axis: he["Position"][axis] + it["Offset"][axis] for axis in "xy"}
    )
    empty.set(knight, {"Health": {"value": 0}})
    step_until(empty, lambda: not empty.has(knight, []))
    assert not empty.has(sword, [])
    [successor] = ids(empty, {"all": ["Human"]})
    assert len(empty.family(successor)["children"]) == 1


def test_the_shopkeeper_idles_until_interact_and_then_shows_his_shop(open_arena):
    daemon = open_arena()
    admin, alice = daemon.connect(), daemon.join("alice")
    [keeper] = ids(admin, {"all": ["Shopkeeper"]})
    admin.step(SECOND)
    assert not admin.has(keeper, ["ShopOpen"])
    assert "shop" not in dict(alice.events())
    admin.interact(admin.create({}, owner="alice"), keeper)
    admin.step()
    assert admin.has(keeper, ["ShopOpen"])
    assert "Bow" in [ware["name"] for ware in dict(alice.events())["shop"]["wares"]]
    step_until(admin, lambda: not admin.has(keeper, ["ShopOpen"]))


def test_a_chest_gives_a_named_child_from_a_prefab_until_it_is_empty(empty):
    chest, finder = ids(empty, {"all": ["Chest"]})[0], empty.create({"Gold": {}})
    empty.step()
    assert empty.interact(finder, chest) == 1
    [[treasure, name]] = empty.family(chest)["children"]
    assert (name, empty.get(treasure)["Item"]) == ("treasure", {"kind": "Treasure"})
    step_until(empty, lambda: not empty.has(treasure, []))
    assert empty.interact(finder, chest) == 0
    step_until(empty, lambda: empty.has(chest, ["AddChild"]), seconds=20)
    assert empty.get(finder)["Gold"] == {"value": 15}


def test_half_made_entities_disturb_nothing(arena):
    arena.create({"Position": {"x": 50, "y": 50}, "Goblin": True})
    for component in arena.get(ids(arena, {"all": ["Bot"]})[0]):
        broken = place(arena, "Mage", 75, Position={"y": 80}, Health={"value": 5})
        arena.remove(broken, [component])
    arena.step(10 * SECOND)
    assert [s["name"] for s in arena.systems() if s.get("last_error")] == []


def test_one_seed_gives_one_hash_also_across_a_restart(open_arena):
    def hash_after_1000_steps(seed, restart=False):
        daemon = open_arena(seed)
        client = daemon.connect()
        client.step(490)
        for used in ids(client, {"any": ["Shopkeeper", "Chest"]}):
            client.interact(used, used)
        client.step(10)
        if restart:
            client = daemon.restart()
        client.step(500)
        return client.hash()

    straight = hash_after_1000_steps(7)
    assert hash_after_1000_steps(7) == straight
    assert hash_after_1000_steps(7, restart=True) == straight
    assert hash_after_1000_steps(8) != straight


def test_its_own_lua_tests_pass(tmp_path):
    printed = shell(f"worldd --game '{ARENA}' --test", tmp_path)
    assert "ok   tests/rules.lua: a chest pays once\n" in printed
