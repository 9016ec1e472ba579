"""Commands, messages, prefabs, interactions, on_parent, visitors and players."""

import pytest
from support import StartFailed, fails

HEAL = """
    wd.command("heal", {
      args = { target = "entity", amount = "u8", at = "Vec2" },
      defaults = { amount = 0, at = { x = 0, y = 0 } },
      run = function(world, args)
        local health = world:ref(args.target, "Health") or world:reject("no patient")
        health.value = health.value + args.amount + args.at.x
        return health.value
      end,
    })
"""


def refusal(play, source):
    with pytest.raises(StartFailed) as caught:
        play(source)
    return caught.value.log


def test_a_commands_args_are_checked_like_a_components_fields(play):
    game = play(HEAL)
    entity = game.create(["Health"])
    assert game.call("heal", {"target": entity, "amount": 5}) == 105
    with fails("bad_value", "amount"):
        game.call("heal", {"target": entity, "amount": 256})
    with fails("bad_value", "did you mean amount?"):
        game.call("heal", {"target": entity, "amont": 1})
    with fails("rejected", "no patient"):
        game.call("heal")
    with fails("not_found", "did you mean heal?"):
        game.call("heel")
    assert game.schema()["commands"]["heal"]["amount"] == "u8"


def test_a_command_without_args_takes_nothing_in_any_empty_form(game):
    assert [game.call("trail", given) for given in (None, {}, [])] == [[]] * 3
    for given in (True, [1], 7):
        with fails("bad_value", "trail takes no arguments"):
            game.call("trail", given)


def test_a_command_is_part_of_its_batch(play):
    game = play(HEAL)
    ops = [["create", [["Health"]]], ["call", ["heal", {"target": -1, "amount": 1}]]]
    assert game.batch(ops)[1] == 101
    with fails("rejected"):
        game.batch([*ops, ["call", ["heal"]]])
    assert game.count({}) == 1


def test_a_retry_key_acts_once_across_a_crash(play):
    game = play(HEAL)
    entity = game.create({})
    args = {"target": entity, "amount": 1}
    with fails("rejected"):
        game.call("heal", args, key="k")
    game.add(entity, ["Health"])
    assert [game.call("heal", args, key="k") for _ in range(2)] == [101, 101]
    game.restart(crash=True)
    assert game.call("heal", args, key="k") == 101
    assert game.daemon.join("alice").call("heal", args, key="k") == 102


def test_roles_say_who_may_call(play):
    game = play(
        """
        wd.command("play", { run = function() end })
        wd.command("serve", { roles = { "service" }, run = function() end })
        wd.command("rule", { roles = {}, run = function() end })
        """
    )
    allowed = {"player": {"play"}, "service": {"serve"}}
    for command in ("play", "serve", "rule"):
        game.call(command)
        for role, commands in allowed.items():
            client = game.daemon.join(f"a-{role}", role)
            if command in commands:
                client.call(command)
            else:
                with fails("forbidden"):
                    client.call(command)
    assert "did you mean player?" in refusal(
        play, 'wd.command("a", { roles = { "players" }, run = print })'
    )


BELL = """
    wd.on_message("Ring", function(world, entity, payload)
      note(payload)
      if payload == "echo" then world:send(entity, "Ring", "echoed") end
    end)
"""


def test_messages_go_by_due_time_then_as_sent_and_new_ones_wait_a_tick(play):
    game = play(BELL)
    game.run(
        """
        local bell = world:create {}
        world:send(bell, "Ring", "later", { seconds = 0.19 })
        world:send(bell, "Ring", "sooner", { seconds = 0.15 })
        world:send(bell, "Ring", "echo")
        world:send(bell, "Unheard")
        world:send(bell, "Ring")
        """
    )
    game.step()
    assert game.trail() == ["echo", "nil"]
    game.step()
    assert game.trail() == ["echoed", "sooner", "later"]


def test_a_named_timer_is_replaced_cancelled_and_saved(play):
    game = play(BELL)
    cancelled = game.run(
        """
        local bell = world:create {}
        world:send(bell, "Ring", "replaced", { seconds = 0.1, timer = "alarm" })
        world:send(bell, "Ring", "kept", { seconds = 0.5, timer = "alarm" })
        world:send(bell, "Ring", "cancelled", { timer = "nap" })
        return { world:cancel(bell, "nap"), world:cancel(bell, "nap") }
        """
    )
    assert cancelled == [True, False]
    game.step(2)
    game.restart(crash=True)
    game.step(2)
    assert game.trail() == []
    game.step()
    assert game.trail() == ["kept"]


def test_a_message_at_a_real_time_waits_for_it_and_none_reaches_the_dead(play):
    game = play(BELL)
    game.run(
        """
        local bell, doomed = world:create {}, world:create {}
        world:send(bell, "Ring", "past", { at = world.now - 1 })
        world:send(bell, "Ring", "tomorrow", { at = world.now + 86400 })
        world:send(doomed, "Ring", "dead")
        world:destroy(doomed)
        """
    )
    game.step(3)
    assert game.trail() == ["past"]


PREFABS = """
    wd.prefab("Knight", {
      components = { Position = { x = 1, y = 2 }, Health = {} },
      children = { sword = "Sword", shield = "Shield" },
    })
    wd.prefab("Sword", {
      components = { Name = "sword" },
      children = { gem = "Shield" },
    })
    wd.prefab("Shield", { components = { "Goblin" } })
"""


def children(game, entity):
    return {name: child for child, name in game.family(entity)["children"]}


@pytest.mark.parametrize("in_a_loop", [False, True])
def test_a_prefab_makes_its_whole_family_for_its_owner(play, in_a_loop):
    game = play(PREFABS)
    game.create({})
    options = "{ prefab = 'Knight', owner = 'al' }"
    make = f"made = world:create({{ Position = {{ x = 9 }} }}, {options})"
    if in_a_loop:
        make = f"world:each({{}}, function() {make} end)"
    knight = game.run(f"local made {make} return made")
    assert game.get(knight) == {
        "Position": {"x": 9, "y": 2},
        "Health": {"value": 100},
        "@owner": "al",
    }
    assert list(children(game, knight)) == ["shield", "sword"]
    gem = children(game, children(game, knight)["sword"])["gem"]
    assert game.value(gem, "@owner") == "al" and game.has(gem, ["Goblin"])
    assert game.destroy(knight) == 4
    with fails("not_found", "did you mean Knight?"):
        game.create({}, prefab="Night")


@pytest.mark.parametrize(
    "source, words",
    [
        ('wd.prefab("A", { children = { me = "A" } })', "A"),
        ('wd.prefab("A", { children = { b = "Missing" } })', "Missing"),
        ('wd.prefab("A", { components = { Health = { valu = 1 } } })', "mean value?"),
        ('wd.prefab("A", { component = {} })', "did you mean components?"),
    ],
)
def test_a_bad_prefab_refuses_the_game_at_its_line(play, source, words):
    log = refusal(play, "local _\n" + source)
    assert "world.lua:2" in log and words in log


TRAP = """
    wd.interaction("Sting", { damage = "i32" }, function(world, config, victim, source)
      local health = world:ref(victim, "Health") or world:reject("immune")
      health.value = health.value - config.damage
      note("stung by", source)
    end)
    wd.on_message("Interact", function(world, entity, payload)
      note(entity, "touched by", payload.interactor)
    end)
"""


def test_an_interaction_runs_with_the_configuration_that_is_held_or_given(play):
    game = play(TRAP)
    hero, nettle = game.create(["Health"]), game.create({"Sting": {"damage": 3}})
    assert game.interact(hero, nettle) == 1
    using = "return world:interact(input, nil, { using = { Sting = { damage = 10 } } })"
    assert game.run(using, hero) == 1
    game.step()
    assert game.value(hero, "Health") == {"value": 87}
    assert game.trail() == [
        f"stung by {nettle}",
        "stung by nil",
        f"{nettle} touched by {hero}",
    ]


def test_a_rejection_in_an_interaction_ends_the_command_that_ran_it(play):
    game = play(TRAP)
    ghost, nettle = game.create({}), game.create(["Sting"])
    with fails("rejected", "immune"):
        game.run(
            "world:create {} pcall(world.interact, world, input[1], input[2])",
            [ghost, nettle],
        )
    assert game.count({}) == 2


def test_add_child_gives_a_named_child_or_does_nothing(play):
    game = play(PREFABS)
    hero = game.create({})
    chest = game.create({"AddChild": {"prefab": "Sword", "name": "loot"}})
    assert game.interact(hero, chest) == 1
    assert game.value(children(game, chest)["loot"], "Name") == "sword"
    before = game.count({})
    game.interact(hero, None, using={"AddChild": {"prefab": "Sword", "name": "x"}})
    assert game.count({}) == before


def test_on_parent_runs_on_attaching_and_on_change_parents_first(play):
    game = play(
        """
        wd.on_parent("Stamina", function(world, child, stamina, parents)
          stamina.value = parents.value + 1
          note(child)
        end)
        """
    )
    leaf, middle, root = game.create(["Stamina"], count=3)
    game.batch([["attach", [leaf, middle]], ["attach", [middle, root]]])
    game.create({}, parent=root)
    game.step()
    assert game.trail() == [str(middle), str(leaf)]
    game.step()
    assert game.trail() == []
    game.set(root, {"Stamina": 10})
    game.step()
    assert game.trail() == [str(middle), str(leaf)]
    assert game.value(leaf, "Stamina") == 12


DAMAGE = """
    wd.define_type("Points", { value = "i32" })
    wd.register("Armor", "Points", { default = { value = 100 } })
    wd.bind("Points", "Damageable", {
      apply_damage = function(self, amount) self.value = self.value - amount end,
    })
    wd.register("Durability", "Points", { default = { value = 100 } })
    wd.interface("Damageable", { "apply_damage" })
    wd.visitor("damage", {
      interface = "Damageable",
      unconstrained = function(world, component, args)
        return function(entity, value)
          component.methods.apply_damage(value, args.amount)
          assert(value.value >= 0, "overkill")
        end
      end,
    })
"""


def test_one_binding_covers_every_registration_of_its_type(play):
    game = play(DAMAGE)
    both, bare = game.create(["Armor", "Durability", "Health"]), game.create({})
    names = ["Armor", "Durability", "Health"]
    rows = game.visit("damage", names, target=[both, bare], args={"amount": 25})
    assert [(r["visited"], r["count"]) for r in rows] == [
        (True, 1),
        (True, 1),
        (False, 0),
    ]
    assert [game.value(both, name)["value"] for name in names] == [75, 75, 100]
    with fails("script_error", game.line("overkill"), f"entity {both}"):
        game.visit("damage", ["Armor"] * 2, target=both, args={"amount": 50})
    assert game.value(both, "Armor") == {"value": 75}


def test_a_system_may_visit_the_entity_that_it_is_at(play):
    game = play(
        DAMAGE
        + """
    wd.system("rust", {
      query = { all = { "Armor" } },
      each = function(world, entity, armor)
        armor.value = armor.value - 1
        world:visit("damage", { "Armor" }, { target = entity, args = { amount = 10 } })
        armor.value = armor.value - 1
      end,
    })
    """
    )
    game.create(["Armor"], count=600)
    game.step(2)
    assert game.count({"where": [["Armor.value", "=", 76]]}) == 600


def test_a_visitor_gets_the_first_callback_of_the_row_or_with_hooks_the_exact_one(play):
    game = play(
        """
        wd.register("Preset", "any", { default = 1 })
        local function says(word) return function() return word end end
        wd.visitor("row", { struct = says "struct", class = says "class" })
        wd.visitor("exact", { hooks = true, struct = says "struct" })
        wd.visitor("show", { new = function(world, ...) return { ... } end })
        """
    )

    def outcomes(visitor):
        rows = game.visit(visitor, ["Position", "Name", "Preset"])
        return [(row["visited"], row["result"]) for row in rows]

    assert outcomes("row") == [(True, "struct"), (True, "struct"), (True, "class")]
    assert outcomes("exact") == [(True, None), (True, "struct"), (True, None)]
    (velocity,) = [c for c in game.schema()["components"] if c["name"] == "Velocity"]
    assert game.visit("show", ["Velocity"], args=[5])[0]["result"] == [
        {
            "name": "Velocity",
            "id": velocity["id"],
            "type": "Vec2",
            "fields": {"x": "f32", "y": "f32"},
            "route": "unmanaged",
        },
        [5],
    ]


@pytest.mark.parametrize(
    "source, words",
    [
        ('wd.bind("Vec2", "Movable", {})', "lacks the function 'move'"),
        ('wd.bind("Vec2", "Movable", { mvoe = print })', "did you mean move?"),
        ('wd.bind("Vec2", "Moveable", {})', "did you mean Movable?"),
        ('wd.bind("Vec3", "Movable", { move = print })', "Vec3"),
        ('wd.visitor("v", { interface = "Moveable" })', "did you mean Movable?"),
    ],
)
def test_a_binding_must_fit_its_interface(play, source, words):
    log = refusal(play, 'wd.interface("Movable", { "move" })\n' + source)
    assert "world.lua:2" in log and words in log


def test_the_players_hooks_run_in_order_and_set_what_each_sees(play):
    game = play(
        """
        wd.on_connect(function(world, identity, details)
          note("connect", identity, details.args)
          if details.args == "rude" then world:reject("not welcome") end
        end)
        wd.on_join(function(world, identity)
          note("join", identity)
          world:create({ Name = identity }, { owner = identity })
          world:set_sight(identity, identity == "seer" and wd.query() or {})
        end)
        wd.on_leave(function(world, identity) note("leave", identity) end)
        """
    )
    with fails("rejected", "not welcome"):
        game.daemon.join("troll", args="rude")
    blind, seer = game.daemon.join("blind"), game.daemon.join("seer", args="hi")
    assert (blind.count({}), seer.count({})) == (1, 2)
    assert game.run("return world:kick('blind', 'bye')") == 1
    assert blind.wait_closed()["code"] == "kicked"
    game.step(11)
    assert game.trail() == [
        "connect troll rude",
        "connect blind nil",
        "join blind",
        "connect seer hi",
        "join seer",
        "leave blind",
    ]


def test_an_event_reaches_its_audience_unless_its_call_is_undone(game):
    alice, bob = game.daemon.join("alice"), game.daemon.join("bob")
    with fails("script_error"):
        game.run("world:emit('undone') error()")
    game.run(
        """
        world:set_groups("bob", { "red" })
        world:emit("whisper", { text = "hi" }, { to = "alice" })
        world:emit("team", wd.list(), { group = "red" })
        world:emit("all")
        """
    )

    def heard(client):
        events = [client.notification("event") for _ in range(2)]
        return [(event["name"], event["payload"]) for event in events]

    assert heard(alice) == [("whisper", {"text": "hi"}), ("all", None)]
    assert heard(bob) == [("team", []), ("all", None)]


def test_add_child_gives_one_child_to_many_who_come_in_one_loop(play):
    game = play(
        """
        wd.prefab("Gem", { components = { Stamina = 1 } })
        wd.prefab("Ring", { components = { Stamina = 2 }, children = { gem = "Gem" } })
    """
    )
    chest = game.create({"AddChild": {"prefab": "Ring", "name": "loot"}})
    game.create(["Goblin"], count=3)
    loot = """
        world:each({ all = { "Goblin" } }, function(_, goblin)
          world:interact(goblin, input)
        end)
    """
    game.run(loot, chest)
    assert [name for _, name in game.family(chest)["children"]] == ["loot"]
    assert game.count({"all": ["Stamina"]}) == 2


def test_add_child_does_nothing_for_what_an_earlier_interaction_destroyed(play):
    game = play(
        """
        wd.prefab("Gem", { components = { Stamina = 1 } })
        wd.interaction("Trap", {}, function(world, _, _, it) world:destroy(it) end)
    """
    )
    chest = game.create({"Trap": True, "AddChild": {"prefab": "Gem"}})
    assert game.interact(game.create({}), chest) == 2
    assert game.count({}) == 1


def test_on_parent_hears_of_what_a_later_on_parent_changed(play):
    game = play(
        """
        wd.on_parent("Name", function(_, _, name, above) name.value = above.value end)
        wd.on_parent("Stamina", function(world, child, _, above)
          world:set(child, { Name = "at " .. above.value })
        end)
    """
    )
    top = game.create({"Stamina": 1})
    middle = game.create({"Stamina": 0, "Name": ""}, parent=top)
    bottom = game.create({"Name": ""}, parent=middle)
    game.set(top, {"Stamina": 7})
    game.step()
    assert game.value(bottom, "Name") == "at 7"
