"""Starting, closing and writing to other worlds from Lua."""

import pytest
from support import everything, fails, wait_until

POST = """
    wd.on_create(function(world, args) note("created", world.name, args.size) end)
    wd.command("letter", {
      args = { n = "u32" },
      roles = { "world" },
      run = function(world, args)
        note(world.caller, args.n)
        world:create { Stamina = args.n }
        if args.n == 13 then world:reject("unlucky") end
      end,
    })
    wd.on_returned(function(world, command, args, error)
      note("returned", command, args.n, error.code)
    end)
"""


def names(client):
    return sorted(world["name"] for world in client.worlds())


def client_of(game, world):
    wait_until(lambda: world in names(game), f"the world {world}")
    client = game.daemon.connect()
    client.join(world)
    return client


def gather_trail(client, count):
    trail = []
    wait_until(lambda: trail.extend(client.call("trail")) or len(trail) >= count)
    return trail


def test_mail_runs_in_order_in_a_world_made_by_the_same_call(play):
    game = play(POST)
    with fails("rejected"):
        game.run("world:create_world('undone') world:reject('no')")
    game.run(
        """
        world:create_world("annex", { args = { size = 3 } })
        for n = 1, 5 do world:post("annex", "letter", { n = n }) end
        """
    )
    letters = [f"@main {n}" for n in range(1, 6)]
    assert gather_trail(client_of(game, "annex"), 6) == ["created annex 3", *letters]
    assert names(game) == ["annex", "main"]


@pytest.mark.parametrize(
    "world, command, n, code",
    [
        ("nowhere", "letter", 1, "not_found"),
        ("annex", "unknown", 1, "not_found"),
        ("annex", "trail", 1, "forbidden"),
        ("annex", "letter", -1, "bad_value"),
        ("annex", "letter", 13, "rejected"),
    ],
)
def test_mail_that_is_refused_comes_back(play, world, command, n, code):
    game = play(POST)
    game.trail()
    game.run(
        "world:create_world('annex') world:post(input[1], input[2], { n = input[3] })",
        [world, command, n],
    )
    assert gather_trail(game, 1) == [f"returned {command} {n} {code}"]
    assert client_of(game, "annex").count({}) == 0


def test_no_player_may_call_what_is_for_mail(play):
    with fails("forbidden"):
        play(POST).daemon.join("alice").call("letter")


def test_a_temporary_world_closes_itself_after_its_last_mail(play):
    game = play(POST)
    game.trail()
    with fails("script_error", "only a temporary world"):
        game.run("world:close()")
    game.run("world:create_world('match', { temporary = true })")
    match = client_of(game, "match")
    match.call("run", {"code": "world:close() world:post('main', 'letter', { n = 1 })"})
    assert gather_trail(game, 1) == ["@match 1"]
    match.wait_closed()
    wait_until(lambda: names(game) == ["main"])


def test_mail_that_is_rejected_comes_back_with_the_data(play):
    game = play(
        """
        wd.command("ask", { args = { data = "any" }, roles = { "world" },
          run = function(world, args) world:reject("no", args.data) end })
        wd.on_returned(function(world, _, _, error) world:create { Notes = error } end)
        """
    )
    game.run("world:post('main', 'ask', { data = { 7 } }) world:post('main', 'ask')")
    wait_until(lambda: game.count({}) == 2, "both letters to come back")
    error = {"code": "rejected", "message": "no"}
    errors = [row["Notes"] for row in everything(game).values()]
    assert errors == [{**error, "data": [7]}, error]
