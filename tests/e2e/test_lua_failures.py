"""What a game's code cannot handle is kept, shown, and handled once when retried."""

import pytest
from support import everything, fails, wait_until
from support.web import fetch
from support.worlds import enter, names

# Every handler works only while some entity is a Goblin.
FRAGILE = """
    local function handle(world, ...)
      world:create { Name = table.concat({ ... }, " ") }
      assert(world:count { all = { "Goblin" } } > 0, "no goblin")
    end
    wd.on_message("Ring", function(world, _, sent) handle(world, "ring", sent.n) end)
    wd.on_join(function(_, identity) note("joined", identity) end)
    wd.on_leave(function(world, identity) handle(world, "left", identity) end)
    wd.on_returned(function(world, command, args, why)
      handle(world, command, args.n, why.code)
    end)
    wd.watch("born", {
      query = { all = { "Health" } },
      added = function(world) handle(world, "born") end,
    })
    wd.on_parent("Stamina", function(world) handle(world, "parent") end)
    wd.command("pay", {
      args = { n = "u8" },
      roles = { "world" },
      run = function(world, args) handle(world, world.caller, "paid", args.n) end,
    })
"""


def handled(client):
    rows = everything(client, {"all": ["Name"]})
    return [values["Name"] for _, values in sorted(rows.items())]


def kept(client):
    return [(row["kind"], row["name"], row["payload"]) for row in client.failures()]


def ids(client):
    return [row["id"] for row in client.failures()]


def leave(game, identity):
    game.daemon.join(identity).close()
    wait_until(lambda: all(row["identity"] != identity for row in game.clients()))
    game.step(12)


def fail_in_every_way(game):
    entity = game.create(["Health", "Stamina"])
    game.create(["Stamina"], parent=entity)
    game.send(entity, "Ring", {"n": 1})
    game.send(entity, "Ring", {"n": 2}, seconds=0.3, timer="alarm")
    leave(game, "ann")
    game.run("world:post('nowhere', 'pay', { n = 3 })")
    wait_until(lambda: len(game.failures()) == 6)
    return entity


EVERY_WAY = [
    ("parent", "Stamina", None),
    ("message", "Ring", {"n": 1}),
    ("watch", "born", "added"),
    ("timer", "Ring", {"n": 2}),
    ("leave", "ann", None),
    ("returned", "pay", {"n": 3}),
]
EVERY_EFFECT = ["parent", "ring 1", "born", "ring 2", "left ann", "pay 3 not_found"]


def export_and_import(game):
    game.daemon.ctl("export", game.daemon.folder / "world.jsonl")
    game.daemon.ctl("import", game.daemon.folder / "world.jsonl", "--world", "copy")
    game.client = enter(game.daemon, "copy")


def fork(game):
    game.fork("copy")
    game.client = enter(game.daemon, "copy")


def drop_and_restore(game):
    game.snapshot("kept")
    game.drop_failures("all")
    game.restore(label="kept")
    game.client = game.daemon.connect()


INTERLUDES = {
    "nothing": lambda game: None,
    "reload": lambda game: game.reload(),
    "restart": lambda game: game.restart(),
    "crash": lambda game: game.restart(crash=True),
    "export": export_and_import,
    "fork": fork,
    "restore": drop_and_restore,
}


@pytest.mark.parametrize("interlude", INTERLUDES)
def test_each_kind_of_failure_is_kept_and_handled_once(play, interlude):
    game = play(FRAGILE)
    entity = fail_in_every_way(game)
    game.step()
    INTERLUDES[interlude](game)
    game.pause()
    game.step(20)
    assert (kept(game), handled(game)) == (EVERY_WAY, [])
    timer = game.failures()[3]
    assert set(timer) == {"id", "kind", "name", "entity", "payload", "error", "tick"}
    assert timer["entity"] == entity
    assert game.line("no goblin") + " no goblin" in timer["error"]

    before = ids(game)
    assert game.retry_failures(before) == 0
    assert (ids(game), handled(game)) == (before, [])

    game.create(["Goblin"])
    assert game.retry_failures(before[::-1] + before) == 6
    game.step(20)
    assert (kept(game), handled(game)) == ([], EVERY_EFFECT)


def test_failures_are_counted_paged_and_dropped(play):
    game = play(FRAGILE)
    fail_in_every_way(game)
    first, second, *rest = ids(game)
    assert game.stats()["failures"] == 6
    metric = b'worldd_failures{world="main"} 6'
    wait_until(lambda: metric in fetch(game.daemon, "/metrics").body)
    assert [row["id"] for row in game.failures(after=first, limit=1)] == [second]
    assert "no goblin" in game.daemon.ctl("failures").stdout

    for method in (game.retry_failures, game.drop_failures):
        with fails("not_found", "999999"):
            method([first, 999999])
        with fails("bad_request", "id"):
            method([first, "two"])
    assert game.daemon.ctl_json("drop_failures", f"{first},{second}") == 2
    assert ids(game) == rest
    game.create(["Goblin"])
    assert game.daemon.ctl_json("retry_failures", rest[0]) == 1
    assert game.daemon.ctl_json("retry_failures", "all") == 3
    assert handled(game) == EVERY_EFFECT[2:]


def test_a_message_whose_handler_has_gone_is_kept(play):
    game = play(FRAGILE)
    entity = game.create(["Goblin"])
    game.send(entity, "Ring", {"n": 1}, seconds=1, timer="alarm")
    game.send(entity, "Nobody", seconds=1)
    game.interact(entity, entity)
    game.edit("")
    game.reload()
    export_and_import(game)
    game.pause()
    game.step(20)
    assert kept(game) == [("timer", "Ring", {"n": 1})]
    assert game.retry_failures("all") == 0
    assert "no handler for Ring" in game.failures()[0]["error"]
    game.edit(FRAGILE)
    game.reload()
    assert (game.retry_failures("all"), handled(game)) == (1, ["ring 1"])


def test_a_rejection_or_a_machine_that_takes_the_message_is_no_failure(play):
    game = play(
        """
        wd.on_message("Ring", function(world) world:reject("not now") end)
        wd.on_message("Knock", function() end)
        """
    )
    entity = game.create({})
    game.send(entity, "Ring")
    game.send(entity, "Knock", seconds=1)
    game.step()
    game.edit(
        """
        wd.machine("Door", { start = "Shut", states = {
          Shut = function() return "Open", { message = "Knock" } end,
          Open = function() note("open") end,
        } })
        """
    )
    game.reload()
    game.set(entity, {"@machine": {"name": "Door"}})
    game.step(20)
    assert (game.trail(), kept(game)) == (["open"], [])


def test_a_retry_runs_only_the_handlers_that_failed(play):
    sound = 'wd.on_message("Ring", function(world) world:create { Name = "%s" } end)\n'
    source = sound % "first" + FRAGILE + sound % "last"
    game = play(source)
    game.send(game.create({}), "Ring", {"n": 1})
    game.step()
    game.create(["Goblin"])
    game.edit(sound % "new" + source)
    game.reload()
    assert game.retry_failures("all") == 0
    assert "3 handlers" in game.failures()[0]["error"]
    game.edit(source)
    game.reload()
    assert game.retry_failures("all") == 1
    assert handled(game) == ["first", "last", "ring 1"]


def test_a_player_whose_leave_failed_has_not_left(play):
    game = play(FRAGILE)
    leave(game, "ann")
    assert (game.trail(), kept(game)) == (["joined ann"], [("leave", "ann", None)])
    back = game.daemon.join("ann")
    assert (game.trail(), kept(game)) == ([], [])
    back.close()
    game.create(["Goblin"])
    leave(game, "ann")
    assert (handled(game), kept(game)) == (["left ann"], [])


def test_a_change_is_kept_once_and_not_told_after_its_reversal(play):
    game = play(FRAGILE)
    entity = game.create({})
    for _ in range(3):
        game.add(entity, ["Health"])
        game.step()
        game.remove(entity, ["Health"])
        game.step()
    assert kept(game) == [("watch", "born", "added")]
    game.create(["Goblin"])
    assert (game.retry_failures("all"), handled(game)) == (1, [])


def test_without_on_returned_a_retry_posts_the_letter_again(play):
    game = play(FRAGILE.replace("wd.on_returned", "local _ = "))
    game.create_world("annex", game="game")
    annex = enter(game.daemon, "annex")
    game.run("world:post('annex', 'pay', { n = 3 })")
    wait_until(lambda: kept(game) == [("returned", "pay", {"n": 3})])
    annex.create(["Goblin"])
    assert game.retry_failures("all") == 1
    wait_until(lambda: handled(annex) == ["@main paid 3"])
    assert kept(game) == []


@pytest.mark.parametrize(
    "to, closes_first", [("main", True), ("main", False), ("no", False)]
)
def test_a_refused_letter_outlasts_a_sender_that_closes(play, to, closes_first):
    refuses_late = FRAGILE.replace(
        "run = function(world, args) handle(world, world.caller",
        """run = function(world, args)
        if world:count { all = { "KnockedOut" } } == 0 then world:reject("closed") end
        handle(world, world.caller""",
    )
    game = play(refuses_late)
    game.create_world("match", game="game", temporary=True)
    match = enter(game.daemon, "match")
    post = f"world:post('{to}', 'pay', {{ n = 3 }}) "
    if not closes_first:
        match.call("run", {"code": post})
        wait_until(match.failures)
    match.call("run", {"code": post * closes_first + "world:close()"})
    wait_until(lambda: "match" not in names(game) and game.failures())
    assert kept(game) == [("mail", "pay", {"n": 3})]
    assert ("closed" if to == "main" else "no world") in game.failures()[0]["error"]
    game.create(["Goblin", "KnockedOut"])
    assert (game.retry_failures("all"), handled(game)) == (1, ["@match paid 3"])


def test_too_much_kept_mail_stops_new_mail(play):
    game = play(FRAGILE, limits={"pending_messages": 2})
    post = "world:post('nowhere', 'pay', { n = 1 })"
    for count in (1, 2):
        game.run(post)
        wait_until(lambda: len(game.failures()) == count and game.step())
    with fails("script_error", "letters in failures", "pending_messages"):
        game.run(post)
