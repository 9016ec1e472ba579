"""Code reads its own writes, inside a loop as outside."""

import pytest

# Each runs `body(world, entity)` for three entities that have Stamina.
DRIVERS = {
    "no loop": "for _, entity in ipairs(input) do body(world, entity) end",
    "each": "world:each({ all = { 'Stamina' } }, body)",
    "where": "world:each({ where = { { 'Stamina', '>', 0 } } }, body)",
    "nested": """world:each({ all = { 'KnockedOut' } }, function()
                   world:each({ all = { 'Stamina' } }, body)
                 end)""",
}


@pytest.fixture(params=DRIVERS)
def thrice(request, game):
    """thrice(before, body, after) gives what `after` returns."""
    shots = game.create({"Stamina": 1}, count=3)
    game.create(["KnockedOut"])

    def run(before, body, after):
        driver = DRIVERS[request.param]
        code = f"{before} local function body(world, entity) {body} end {driver} "
        return game.run(code + after, shots)

    return run


def test_a_boss_dies_once_and_gold_adds_up(thrice):
    assert (
        thrice(
            """local boss, paid = world:create { "Goblin" }, 0
           local hero = world:create { Health = { value = 0 } }""",
            """if world:has(boss, { "Goblin" }) then
             world:destroy(boss)
             paid = paid + 1
           end
           world:add(hero, { "Position" })
           local gold = world:get(hero).Health.value
           world:set(hero, { Health = { value = gold + 10 } })""",
            "return { paid, world:ref(hero, 'Health').value }",
        )
        == [1, 30]
    )


def test_every_means_of_reading_sees_a_new_entity(thrice):
    seen = thrice(
        "local seen, root = {}, world:create {}",
        """
        local birth = { parent = root, owner = "a" }
        local new = world:create({ Position = { x = 7 } }, birth)
        local looped = 0
        world:each({ all = { "Position" } }, function() looped = looped + 1 end)
        seen[#seen + 1] = {
          world:get(new).Position.x + world:ref(new, "Position").x,
          #world:query({ all = { "Position" } }).rows,
          world:count { near = { component = "Position", of = new, radius = 1 } },
          world:count { where = { { "@owner", "=", "a" } } },
          #world:family(root).children,
          looped,
        }
        """,
        "return seen",
    )
    assert seen == [[14, *[count] * 5] for count in (1, 2, 3)]


def test_writes_give_their_counts_and_their_errors_at_once(thrice):
    seen = thrice(
        "local seen = {}",
        """
        local new = world:create {}
        local function refusal(...) return select(2, pcall(...)):match "%((.-)%)$" end
        seen[#seen + 1] = {
          world:add(new, { "Goblin" }), world:add(new, { "Goblin" }),
          world:set(new, { Name = "a" }), world:remove(new, { "Name" }),
          refusal(world.attach, world, new, new),
          world:destroy(new), refusal(world.set, world, new, { Name = "b" }),
        }
        """,
        "return seen",
    )
    assert seen == [[1, 0, 1, 1, "conflict", 1, "no_such_entity"]] * 3


@pytest.mark.parametrize(
    "change",
    [
        "world:destroy(other)",
        "world:remove(other, { 'Health' })",
        "world:add(other, { 'Goblin' })",
    ],
)
@pytest.mark.parametrize("first_change", [1, 511, 700])
def test_a_loop_passes_over_what_stopped_matching_and_repeats_nothing(
    game, change, first_change
):
    all = game.create({"Health": {"value": 0}}, count=1500)
    game.add(all[2::7], ["KnockedOut"])
    visited = game.run(
        f"""
        local visited = {{}}
        local query = {{ all = {{ "Health" }}, none = {{ "Goblin", "KnockedOut" }} }}
        world:each(query, function(world, entity, health)
          visited[#visited + 1] = entity
          health.value = health.value + 1
          local other = entity + 1
          if #visited >= input and world:has(other, {{ "Health" }}) then
            {change}
            world:create {{ "Health" }}
            world:add(entity, {{ "Position" }})
          end
          health.value = health.value + 1
        end)
        return visited
        """,
        first_change,
    )
    expected = []
    for entity in sorted(set(all) - set(all[2::7])):
        if len(expected) < first_change or expected[-1] != entity - 1:
            expected.append(entity)
    assert visited == expected
    assert game.count({"where": [["Health.value", "=", 2]]}) == len(expected)


def test_a_value_that_stops_matching_is_passed_over_and_one_that_begins_to_is_not_added(
    game,
):
    first, second, third = game.create({"Stamina": 1}, count=3)
    late = game.create({"Stamina": 0})
    visited = game.run(
        """
        local visited = {}
        world:each({ where = { { "Stamina", ">", 0 } } }, function(world, entity)
          visited[#visited + 1] = entity
          world:ref(input[1], "Stamina").value = 0
          world:ref(input[2], "Stamina").value = 1
        end)
        return visited
        """,
        [second, late],
    )
    assert visited == [first, third]


def test_a_blast_goes_on_after_its_centre_has_died(game):
    bomb, _, fled, _ = game.create(["Position"], count=4)
    game.run(
        """
        local blast = { near = { component = "Position", of = input[1], radius = 5 } }
        world:each(blast, function(world, entity)
          world:ref(input[2], "Position").x = 6
          world:destroy(entity)
        end)
        """,
        [bomb, fled],
    )
    assert [row[0] for row in game.query({})["rows"]] == [fled]


def test_a_system_that_fails_after_moving_rows_is_undone(play):
    game = play(
        """
        wd.system("cull", {
          query = { all = { "Health" } },
          each = function(world, entity, health)
            health.value = health.value + 1
            if entity % 3 == 0 then world:destroy(entity) end
            assert(entity ~= 600)
          end,
        })
        """
    )
    game.create({"Health": {"value": 0}}, count=900)
    game.step()
    assert game.count({"where": [["Health.value", "=", 1]]}) == 600
    assert game.count({}) == 601 and game.value(600, "Health") == {"value": 0}
