"""What one player can take from the rest. tests/sim/fairness_test.c has the time."""

import contextlib

import pytest

from support import (
    WireError,
    everything,
    fails,
    near,
    pages,
    register_basics,
    wait_until,
)
from support.realm import REALM, set_groups, set_sight

GREED = """
    wd.command("keep", { args = { text = "string" }, run = function(_, args)
      return args.text
    end })
    wd.command("many", {
      args = { what = "string", count = "u32", text = "string" },
      defaults = { text = "" },
      run = function(world, args)
        local ok, why = pcall(function() for _ = 1, args.count do
          if args.what == "timers" then
            world:send(1, "Later", args.text, { seconds = 1000 })
          elseif args.what == "events" then
            world:emit("News", nil, { to = "nobody" })
          else
            world:create({ Secret = args.text })
          end
        end end)
        if not ok then world:reject(tostring(why)) end
      end,
    })
    wd.on_create(function(world) world:create({}) end)
"""


def taken(attempt, limit):
    """How often it succeeds, before it is refused for that limit."""
    for count in range(100000):
        try:
            attempt(count)
        except WireError as error:
            assert f"(limit {limit})" in error.message
            return count
    pytest.fail(f"{limit} was never reached")


def test_guests_cannot_use_up_the_retry_keys(start):
    daemon = start("--paused", game=REALM + GREED, limits={"retry_key_bytes": 1 << 20})
    for number in range(30):
        guest = daemon.join(f"guest{number}", ack="applied")
        args = {"text": "x" * 1000}
        taken(lambda n: guest.call("keep", args, key=f"{n:255}"), "retry_key_bytes")
    for restarted in range(2):
        admin, modest = daemon.connect(), daemon.join("modest")
        for n in range(10):
            assert modest.call("keep", {"text": "a"}, key=f"{restarted}-{n}") == "a"
        admin.pipeline(
            *[("batch", [], {"key": f"{restarted}-{n}"}) for n in range(300)]
        )
        assert admin.batch([], key=f"last-{restarted}") == []
        daemon.restart()


@pytest.mark.parametrize(
    "limit, value, what, text",
    [
        ("pending_messages", 4000, "timers", ""),
        ("pending_message_bytes", 4 << 20, "timers", "x" * 1000),
    ],
)
def test_guests_cannot_use_up_the_pending_messages(start, limit, value, what, text):
    daemon = start("--paused", game=REALM + GREED, limits={limit: value})
    args = {"what": what, "count": 5, "text": text}
    for number in range(20):
        guest = daemon.join(f"guest{number}", ack="applied")
        taken(lambda _: guest.call("many", args), limit)
    daemon.join("modest").call("many", args)
    daemon.connect().call("many", {**args, "count": 800})


@pytest.mark.parametrize(
    "limit, value, text",
    [("world_entities", 1000, ""), ("world_bytes", 8 << 20, "x" * 4000)],
)
def test_players_cannot_fill_the_world(start, limit, value, text):
    daemon = start("--paused", game=REALM + GREED, limits={limit: value})
    guest, args = daemon.join("guest"), {"what": "entities", "count": 50, "text": text}
    assert taken(lambda _: guest.call("many", args), limit) > 10
    daemon.connect().call("many", {**args, "count": 200})


def test_a_players_lost_letters_stop_nobody_elses_mail(start):
    post = """wd.command("post", { run = function(world)
      local ok, why = pcall(world.post, world, "nowhere", "pay")
      if not ok then world:reject(tostring(why)) end
    end })"""
    daemon = start("--paused", game=REALM + post, limits={"pending_messages": 40})
    admin, guest = daemon.connect(), daemon.join("guest")

    def lose(earlier):
        guest.call("post")
        wait_until(lambda: admin.stats()["failures"] > earlier)

    assert taken(lose, "pending_messages") >= 20
    admin.call("post")


def test_a_player_cannot_push_out_the_failures_of_others(start):
    game = REALM + GREED.replace("1000", "0") + 'wd.on_message("Later", error)'
    daemon = start("--paused", game=game, limits={"kept_failures": 50})
    admin = daemon.connect()
    for name, count in [("early", 1), ("greedy", 200), ("late", 1)]:
        daemon.join(name).call("many", {"what": "timers", "count": count, "text": name})
        admin.step()
    kept = [failure["payload"] for failure in admin.failures()]
    assert kept == ["early", *["greedy"] * 48, "late"]


def test_leaving_does_not_renew_a_commands_rate(start):
    daily = """
        wd.settings { leave_after_seconds = 0 }
        wd.command("daily", { rate = 1 / 86400, run = function() end })
        wd.on_leave(function(world) world:create({}) end)
    """
    daemon = start(game='local wd = require "worldd"' + daily)
    admin, guest = daemon.connect(), daemon.join("guest")
    guest.call("daily")
    guest.close()
    wait_until(lambda: admin.count({}) == 1, "on_leave")
    for number in range(5):
        daemon.join(f"other{number}").call("daily")
    with fails("overloaded", "daily"):
        daemon.join("guest").call("daily")


def test_a_player_cannot_use_up_a_ticks_events(start):
    daemon = start("--paused", game=REALM + GREED, limits={"tick_events": 1000})
    guest, args = daemon.join("guest"), {"what": "events", "text": ""}
    guest.call("many", {**args, "count": 500})
    with fails("rejected", "tick_events"):
        guest.call("many", {**args, "count": 501})
    daemon.connect().call("many", {**args, "count": 1000})


def test_a_player_cannot_use_up_the_log(start):
    noise = """wd.command("noise", { run = function(world)
      for _ = 1, 1000 do print(world.caller) end
    end })"""
    daemon = start("--paused", game=REALM + noise)
    admin = daemon.join("admin", "admin")
    daemon.join("guest").call("noise")
    admin.call("noise")
    assert sum(line["text"] == "admin" for line in admin.logs(limit=1000)) >= 25


def test_a_request_that_is_refused_unread_forces_no_commit(start):
    daemon = start("--paused", game=REALM)
    admin, alice = daemon.connect(), daemon.join("alice")
    mine = admin.create(["Name"], owner="alice")

    def commits_for(*request):
        before = admin.stats()["store"]["commits"]
        for _ in range(50):
            with pytest.raises(WireError):
                alice.request(*request)
        return admin.stats()["store"]["commits"] - before

    for request in [
        ("call", "nonsense"),
        ("call", "emit"),
        ("call", "hit", {"x": 1}),
        ("call",),
        ("set", mine, {"Health": {}}),
        ("set", mine, {"Nothing": 1}),
        ("set", mine, {"Name": "x" * 5000}),
        ("destroy", mine),
    ]:
        assert commits_for(*request) < 25, request
    assert commits_for("call", "refuse") >= 50


@pytest.mark.parametrize(
    "hidden, sight, query",
    [
        (["Position"], near(100, at=[5000, 0]), near(5, at=[0, 0])),
        (["Position"], {"all": ["Beacon"]}, near(5, at=[0, 0])),
        (["Position", "Spy"], {"none": ["Spy"]}, near(5, at=[0, 0])),
        (["Position", "Spy"], {"none": ["Spy"], **near(9, at=[0, 0])}, {}),
        (["Trap"], None, near(5, "Trap", at=[0, 0])),
        (["Purse"], None, {"where": [["Purse.coins", "=", 0]]}),
        ({"@owner": "bob"}, None, {"where": [["@owner", "=", "bob"]]}),
        ({"@group": "red"}, None, {"where": [["@group", "=", "red"]]}),
    ],
)
def test_a_search_is_charged_nothing_for_what_is_hidden(start, hidden, sight, query):
    daemon = start("--paused", game=REALM, limits={"player_rows_per_second": 1000})
    admin, alice = daemon.connect(), daemon.join("alice")
    admin.create(hidden, count=5000)
    if sight:
        set_sight(admin, "alice", sight)
    assert alice.pipeline(*[("count", query)] * 50) == [0] * 50


def test_a_wide_sight_keeps_its_grid_up_to_date(start, watch):
    daemon = start("--paused", game=REALM)
    admin, alice = daemon.connect(), daemon.join("alice")
    admin.create({"Position": {"x": 900}}, count=100)
    spy, walker = admin.create(["Position", "Spy"]), admin.create(["Position"])
    set_sight(admin, "alice", {"none": ["Spy"]})
    here = near(5, at=[0, 0])
    copy = watch(alice, here)
    for method, args, expected in [
        ("remove", (spy, ["Spy"]), {spy, walker}),
        ("add", (walker, ["Spy"]), {spy}),
        ("set", (spy, {"Position": {"x": 900}}), set()),
        ("set", (walker, {"Position": {"x": 1}}), set()),
        ("remove", (walker, ["Spy"]), {walker}),
    ]:
        admin.request(method, *args)
        copy.sync()
        assert copy.rows.keys() == everything(alice, here).keys() == expected


def test_a_groups_components_are_found_once_each(start):
    daemon = start("--paused", game=REALM)
    admin, alice = daemon.connect(), daemon.join("alice")
    for owner, group in [
        ("alice", "red"),
        ("bob", "red"),
        ("bob", "blue"),
        ("alice", ""),
    ]:
        admin.create({"Plan": "go", "@owner": owner, "@group": group})
    set_groups(admin, "alice", ["red", "green", "red"])
    assert alice.count({"all": ["Plan"]}) == 3
    assert alice.count({"all": ["@group"]}) == 2


def test_deltas_of_any_size_arrive(start, watch):
    limits = {"player_output_soft_bytes": 10000, "player_output_hard_bytes": 20000}
    daemon = start("--paused", limits=limits)
    admin = register_basics(daemon.connect())
    admin.create({"Name": "x" * 30000})
    crowd = admin.create(["Name"], count=2000)
    copy = watch(daemon.join("alice"), {})
    for turn in range(3):
        admin.set(crowd, {"Name": str(turn) * 50})
        copy.wait_for(lambda: copy.complete and copy.rows == everything(admin))


def test_a_first_set_completes_while_all_of_it_moves(start, watch):
    game = """
        local wd = require "worldd"
        wd.register("Clock", "u32")
        wd.on_create(function(world) world:create({ "Clock" }, { count = 5000 }) end)
        wd.system("tick", {
          query = { all = { "Clock" } },
          each = function(world, _, clock) clock.value = world.tick end,
        })
    """
    limits = {"player_output_soft_bytes": 5000, "player_output_hard_bytes": 10000}
    daemon = start("--tick-rate", 100, game=game, limits=limits)
    with contextlib.closing(daemon.join("alice")) as alice:
        copy = watch(alice, {})
        seen = len(copy.deltas)
        copy.wait_for(lambda: copy.complete and len(copy.deltas) > seen + 3)
    assert len(copy.rows) == 5000
    assert {row["Clock"] for row in copy.rows.values()} == {copy.deltas[-1]["tick"]}


def test_players_cannot_use_up_the_connections(start):
    daemon = start("--paused", limits={"connections": 64})
    held = []

    def joins(identity):
        held.append(daemon.connect())
        outcome = held[-1].outcome(
            held[-1].begin("join", "main", {"identity": identity})
        )
        assert (
            not isinstance(outcome, WireError) or "limit connections" in outcome.message
        )
        return not isinstance(outcome, WireError)

    assert all(joins(f"guest{n // 8}") for n in range(32))
    assert [joins("greedy") for _ in range(3)] == [True, True, False]
    assert [joins(f"modest{n}") for n in range(26)] == [True] * 25 + [False]
    assert daemon.connect().ping()["paused"]


def test_players_who_do_not_read_cost_no_admin_their_connection(start):
    daemon = start("--paused", limits={"all_buffers_bytes": 32 << 20})
    admin = register_basics(daemon.connect())
    admin.create({"Name": "x" * 100000}, count=60)
    backup = daemon.connect(slow=True)
    page = backup.begin("query", {})
    wait_until(lambda: any(row["unsent_bytes"] for row in admin.clients()))
    guests = [daemon.join(f"guest{n}", slow=True) for n in range(30)]
    for guest in guests:
        guest.begin("query", {}, {"limit": 15})
    wait_until(lambda: len(admin.clients()) < 32)
    assert len(backup.finish(page)["rows"]) == 60


@pytest.mark.parametrize("sight", [None, {"none": ["Beacon"]}])
@pytest.mark.parametrize("order", [None, "-Health.value", "Name"])
def test_paging_costs_a_player_a_few_scans_and_not_one_a_page(start, sight, order):
    """A scan for each of the 120 pages would be ten seconds' worth of rows."""
    limits = {"player_rows_per_second": 150_000, "player_work_percent": 100}
    daemon = start("--paused", game=REALM, limits=limits)
    admin, alice = daemon.connect(), daemon.join("alice")
    for value in range(40):
        admin.create(
            {"Health": {"value": value % 7}, "Name": f"n{value % 9}"}, count=300
        )
    if sight:
        admin.create(["Health", "Beacon"], count=150_000)
        set_sight(admin, "alice", sight)
    options = {"select": ["Health"], **({"order": order} if order else {})}
    visible = {"all": ["Health"], "none": ["Beacon"]}
    expected = admin.query(visible, limit=12_000, **options)["rows"]
    rows = []
    for page in pages(alice, {"all": ["Health"]}, limit=100, **options):
        rows += page
        if len(rows) == 3000:
            admin.destroy(rows[-1][0])
            admin.destroy(expected.pop()[0])
    assert rows == expected
