"""Joining and leaving, kicks, input numbers, and players' rates."""

import socket
import time

import pytest

from support import Closed, WireError, fails, pack_request, wait_until
from support.realm import REALM, emit

GRACE_TICKS = 10

GAME = (
    REALM
    + """
    wd.register("Diary", { lines = "string[]" })
    wd.on_create(function(world) world:create({ Diary = {} }) end)
    local function note(world, line)
      local row = world:query({ all = { "Diary" } }).rows[1]
      local lines = row[2].Diary.lines
      lines[#lines + 1] = line
      world:set(row[1], { Diary = { lines = lines } })
    end
    wd.on_connect(function(world, identity, how)
      if how.args == "rude" then
        note(world, "undone")
        world:reject("mind your manners", { retry = false })
      end
    end)
    wd.on_join(function(world, identity)
      note(world, "+" .. identity)
      world:create({ Name = identity }, { owner = identity })
    end)
    wd.on_leave(function(world, identity)
      note(world, "-" .. identity)
      world:destroy({ where = { { "@owner", "=", identity } } })
    end)
    wd.command("wave", { rate = 2, run = function() end })
    wd.command("expel", { run = function(world) world:kick(world.caller, "out") end })
"""
)


@pytest.fixture
def daemon(start):
    return start("--paused", game=GAME)


def diary(admin):
    return admin.query({"all": ["Diary"]})["rows"][0][1]["Diary"]["lines"]


def connections(admin, identity):
    return sum(row["identity"] == identity for row in admin.clients())


def hang_up(admin, player, identity):
    before = connections(admin, identity)
    player.close()
    wait_until(lambda: connections(admin, identity) < before)


def test_on_join_has_run_by_the_time_join_is_answered(daemon, client):
    alice = daemon.join("alice")
    assert alice.count({"where": [["@owner", "=", "alice"]]}) == 1
    daemon.join("alice")
    for role in ("admin", "viewer", "service"):
        daemon.join(role, role, args="rude")
    assert diary(client) == ["+alice"]


def test_a_player_leaves_after_the_grace_period_of_simulated_time(daemon, client):
    hang_up(client, daemon.join("alice"), "alice")
    client.step(GRACE_TICKS - 1)
    assert diary(client) == ["+alice"]
    client.step(2)
    assert diary(client) == ["+alice", "-alice"]
    client.step(3 * GRACE_TICKS)
    daemon.join("alice")
    assert diary(client) == ["+alice", "-alice", "+alice"]


def test_coming_back_in_time_calls_neither_and_starts_the_period_anew(daemon, client):
    for _ in range(3):
        hang_up(client, daemon.join("alice"), "alice")
        client.step(GRACE_TICKS - 2)
    assert diary(client) == ["+alice"]


def test_a_dead_links_close_does_not_hit_its_successor(daemon, client):
    stalled, successor = daemon.join("alice"), daemon.join("alice")
    hang_up(client, stalled, "alice")
    client.step(3 * GRACE_TICKS)
    assert diary(client) == ["+alice"]
    assert successor.count({"all": ["Name"]}) == 1


@pytest.mark.parametrize("crash", [True, False])
def test_those_who_do_not_return_after_a_restart_leave_once(daemon, crash):
    for name in ("alice", "bob", "carol"):
        daemon.join(name)
    client = daemon.restart(crash=crash)
    daemon.join("bob")
    client.step(GRACE_TICKS + 1)
    assert sorted(diary(client)[3:]) == ["-alice", "-carol"]
    client = daemon.restart(crash=crash)
    client.step(GRACE_TICKS + 1)
    assert diary(client)[5:] == ["-bob"]


def test_on_connect_may_refuse_any_join_of_a_player(daemon, client):
    for _ in range(2):
        rude = daemon.connect()
        rude.write_bytes(
            pack_request(1, "join", "main", {"identity": "alice", "args": "rude"})
            + pack_request(2, "count", {})
        )
        with fails("rejected", "mind your manners") as caught:
            rude.finish(1)
        assert caught.value.fields["data"] == {"retry": False}
        with pytest.raises((WireError, Closed)):
            rude.finish(2)
        daemon.join("alice")
    assert diary(client) == ["+alice"]


def test_a_refused_player_is_told_how_to_try_another_world(daemon, client):
    client.create_world("zone")
    rude = daemon.connect()
    with fails("rejected"):
        rude.join("main", identity="alice", args="rude")
    with fails("not_found", "connect again", "zone"):
        rude.join("zone", identity="alice")


def test_a_player_who_hangs_up_before_the_answer_still_leaves(start):
    daemon = start("--tick-rate", 100, game=GAME)
    hasty, admin = daemon.connect(), daemon.connect()
    hasty.begin("join", "main", {"identity": "alice"})
    hasty.socket.shutdown(socket.SHUT_WR)
    wait_until(lambda: diary(admin) == ["+alice", "-alice"])


def test_clients_lists_each_connection(daemon, client):
    alice, _ = daemon.join("alice"), daemon.join("eye", "viewer")
    alice.subscribe({})
    alice.subscribe({})
    rows = client.clients()
    assert len({row["id"] for row in rows}) == 3
    assert {(row["role"], row["subscriptions"]) for row in rows} == {
        ("admin", 0),
        ("player", 2),
        ("viewer", 0),
    }


def test_kick_closes_each_of_somebodys_connections_and_says_why(daemon, client):
    kicked, spared = [daemon.join("alice") for _ in range(2)], daemon.join("bob")
    assert client.kick("alice", "cheating") == 2
    for connection in kicked:
        assert connection.wait_closed() == {"code": "kicked", "message": "cheating"}
    assert client.kick("alice") == 0
    assert spared.ping()
    client.step(GRACE_TICKS + 1)
    assert diary(client)[-1] == "-alice"


def test_a_kicked_player_cannot_stay_by_not_reading(daemon, client):
    daemon.join("alice", slow=True)
    for _ in range(10):
        emit(client, "News", "x" * 60000, to="alice")
    client.kick("alice")
    client.step(GRACE_TICKS + 1)
    assert diary(client) == ["+alice", "-alice"]


def test_a_command_may_kick_its_caller_unless_it_is_undone(daemon):
    alice, boss = daemon.join("alice"), daemon.join("boss", "admin")
    with fails("rejected"):
        boss.batch([["call", ["expel"]], ["call", ["refuse"]]])
    assert boss.ping()
    alice.begin("call", "expel")
    assert alice.wait_closed()["code"] == "kicked"


def test_events_keep_their_order_and_carry_their_tick(daemon, client):
    alice = daemon.join("alice")
    emit(client, "First")
    assert alice.notification("event") == {
        "name": "First",
        "payload": None,
        "tick": client.ping()["tick"],
    }
    client.batch([["call", ["emit", {"a": "Same", "b": n // 2}]] for n in range(6)])
    assert alice.events() == [("Same", n // 2) for n in range(6)]
    assert daemon.join("late").events() == []


def test_deltas_echo_the_last_seq_of_their_own_connection(daemon, client, watch):
    alice, again = daemon.join("alice"), daemon.join("alice")
    copy, bystander = watch(alice, {}), watch(again, {})
    assert alice.call("whoami", seq=7) == {"caller": "alice", "seq": 7}
    assert [delta["seq"] for delta in copy.sync()] == [7]
    with fails("rejected"):
        alice.call("refuse", seq=8)
    assert [delta["seq"] for delta in copy.sync()] == [8]
    client.step()
    assert copy.sync() == bystander.sync() == []
    client.create({})
    assert [delta["seq"] for delta in copy.sync()] == [8]
    assert [delta.get("seq") for delta in bystander.sync()] == [None]


def test_a_seq_comes_with_the_state_that_it_led_to(start, watch):
    daemon = start("--tick-rate", 200, game=GAME)
    target, alice = daemon.connect().create(["Health"]), daemon.join("alice")
    copy = watch(alice, {"all": ["Health"]})
    for seq in range(1, 101):
        alice.notify("call", "hit", {"target": target}, {"seq": seq})
        if seq % 10 == 0:
            alice.ping()
    copy.wait_for(lambda: copy.deltas[-1].get("seq") == 100)
    for delta in copy.deltas[1:]:
        assert delta["update"] == [[target, {"Health": {"value": -delta["seq"]}}]]


def admitted(clients, request, times):
    """How many got through, the seconds that it took, and the last refusal."""
    began = time.monotonic()
    outcomes = [o for client in clients for o in client.pipeline(*[request] * times)]
    refusals = [outcome for outcome in outcomes if isinstance(outcome, WireError)]
    assert {refusal.code for refusal in refusals} == {"overloaded"}
    return len(outcomes) - len(refusals), time.monotonic() - began, refusals[-1].message


def succeeds(client, *request):
    return not isinstance(client.pipeline(request)[0], WireError)


def test_a_players_connections_share_one_rate_of_requests(start):
    limits = {"player_requests_per_second": 10, "player_request_burst": 20}
    daemon = start("--paused", limits=limits)
    alices = [daemon.join("alice") for _ in range(3)]
    passed, seconds, message = admitted(alices, ("ping",), 200)
    assert 17 <= passed <= 21 + 10 * seconds
    assert "player_requests_per_second" in message
    assert succeeds(daemon.join("bob"), "ping")
    assert daemon.connect().pipeline(*[("count", {})] * 200) == [0] * 200
    wait_until(lambda: time.sleep(0.1) or succeeds(alices[0], "ping"))


def test_a_commands_rate_is_for_each_player(daemon, client):
    alices = [daemon.join("alice") for _ in range(3)]
    passed, seconds, message = admitted(alices, ("call", "wave"), 30)
    assert 1 <= passed <= 3 + 2 * seconds
    assert "wave" in message
    assert succeeds(daemon.join("bob"), "call", "wave")
    assert succeeds(alices[0], "call", "whoami")
    assert client.pipeline(*[("call", "wave")] * 30) == [None] * 30
    wait_until(lambda: succeeds(alices[0], "call", "wave"))


def test_a_player_scans_only_so_many_rows_a_second(start):
    daemon = start("--paused", game=REALM, limits={"player_rows_per_second": 2000})
    daemon.connect().create(["Health"], count=1000)
    scan = ("count", {"where": [["Health.value", ">", 0]]})
    passed, seconds, message = admitted([daemon.join("alice")], scan, 200)
    assert 1 <= passed <= 4 + 2 * seconds
    assert "player_rows_per_second" in message
    assert succeeds(daemon.join("bob"), *scan)


def test_a_retried_call_still_has_its_seq_echoed(daemon, watch):
    daemon.join("alice").call("whoami", key="k", seq=5)
    again = daemon.join("alice")
    copy = watch(again, {})
    again.call("whoami", key="k", seq=5)
    assert [delta["seq"] for delta in copy.sync()] == [5]


def test_a_call_refused_for_any_reason_has_its_seq_echoed(daemon, watch):
    alice = daemon.join("alice")
    copy = watch(alice, {})
    refused = [("nonsense", None), ("hit", {"target": 2**40}), ("hit", {"x": 1})]
    for seq, (command, args) in enumerate([*refused, ("emit", None)], 1):
        with pytest.raises(WireError):
            alice.call(command, args, seq=seq)
        assert [delta["seq"] for delta in copy.sync()] == [seq]


def test_an_event_from_a_reload_is_sent_unless_the_reload_fails(daemon, client):
    def reload_with(ending):
        greet = 'world:emit("Hello", nil, { to = "alice" })'
        load = f"function(world) {greet} {ending} end"
        daemon.write_game(f'{GAME} wd.system("hail", {{ load = {load} }})')
        return client.pipeline(("reload",))[0]

    staying, leaving = daemon.join("alice"), daemon.join("alice")
    assert reload_with('error("broken")').code == "script_error"
    assert reload_with("")["changes"]
    hang_up(client, leaving, "alice")
    client.step()
    assert staying.events() == [("Hello", None)]


def test_a_join_whose_on_join_fails_leaves_nothing_behind(start):
    fussy = 'wd.on_join(function(world, identity) assert(identity ~= "bob") end)'
    daemon = start("--paused", game=GAME + fussy)
    client = daemon.connect()
    with fails("script_error"):
        daemon.join("bob")
    client.step(GRACE_TICKS + 1)
    assert diary(client) == []
    assert connections(client, "bob") == 0
