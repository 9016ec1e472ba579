"""worldctl bench. Only floors are put on its times, which a busy machine adds to."""

import contextlib
import json
import re
import signal
import subprocess
import time

import pytest

from support import BUILD, PATIENCE_SECONDS, PROJECT, wait_until
from support.c_sdk import shell
from support.daemon import assert_no_sanitizer_report, environment_with
from support.lua import AMPLE_TIME, Game, files_of
from support.manual import code_blocks
from support.web import make_certificate

GAME = """
    wd.on_connect(function(world, identity, join)
      if join.args and join.args.banned == 2 then world:reject("not you") end
    end)
    wd.on_join(function(world, identity)
      world:create({ "Goblin" }, { owner = identity })
      world:create({ "Position", "Health" }, { owner = identity })
    end)
    wd.command("say", {
      args = { what = "any" },
      run = function(world, args)
        note(world.caller, world.seq, wd.json.encode(args.what))
        world:emit("said", {}, { to = world.caller })
      end,
    })
    wd.command("toil", {
      run = function(world)
        world:destroy(world:create({ "Goblin" }, { count = 20000 }))
      end,
    })
    wd.command("odd", {
      run = function(world) if world.seq % 2 == 0 then world:reject("even") end end,
    })
"""
BRIEF = ("--players", 3, "--ramp", 0, "--duration", 0.5, "--call-rate", 20)


@pytest.fixture
def running(start):
    def running(*flags):
        return start("--tick-rate", 50, *flags, game=files_of(GAME), limits=AMPLE_TIME)

    return running


@contextlib.contextmanager
def under_way(daemon, *words):
    """Gives the process, once its two players are being measured."""
    command = [BUILD / "worldctl", "--server", daemon.server, "--json", "bench", "say"]
    command += ["--players", "2", "--ramp", "0", *map(str, words)]
    game, callers = Game(daemon), set()

    def both_have_called_twice():
        callers.update(tuple(line.split()[:2]) for line in game.trail())
        return {("bench-1", "2"), ("bench-2", "2")} <= callers

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment_with({}), **pipes) as process:
        try:
            wait_until(both_have_called_twice, "calls")
            yield process
        finally:
            process.kill()


def outcome_of(process):
    output, log = process.communicate(timeout=PATIENCE_SECONDS)
    assert_no_sanitizer_report(log)
    return json.loads(output), log


def freeze(process, seconds):
    process.send_signal(signal.SIGSTOP)
    time.sleep(seconds)
    process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("form", ["packed", "plain"])
def test_every_call_is_made_answered_and_echoed(running, form):
    daemon = running()
    found = daemon.ctl_json("bench", "say", *BRIEF, "--format", form)
    calls = found["calls"]
    assert found["players"] == {"asked": 3, "joined": 3, "lost": 0}
    assert calls["sent"] == calls["ok"] == pytest.approx(30, abs=1)
    assert (found["errors"], found["cut_short"], calls["no_delta"]) == ([], None, 0)
    assert len(Game(daemon).trail()) >= calls["sent"]
    for times in (found["reply_ms"], found["delta_delay_ms"]):
        assert times.pop("count") == calls["sent"]
        assert 0 < times["p50"] and list(times.values()) == sorted(times.values())
    assert found["join_ms"]["count"] == 3 and found["tick"]["rate"] == 50
    received = found["received"]
    assert received["bytes"] >= 10 * (received["deltas"] + received["events"])


def test_placeholders_vary_by_player_and_at_random(running):
    daemon = running()
    what = (
        '["$player", "$identity", "$avatar", "$seq", "$int(-1..1)", "$float(2..2.5)",'
    )
    what += ' "$pick(a|7)", "$$5"]'
    near = ("--near", "Position 5 of $avatar")
    flags = ("--players", 3, "--duration", 0.5, "--call-rate", 100, "--identity", "ann")
    daemon.ctl("bench", "say", "{what: %s}" % what, *near, *flags)
    game, drawn = Game(daemon), []
    for caller, seq, said in (line.split(" ", 2) for line in game.trail()):
        player, identity, avatar, own_seq, *rest = json.loads(said)
        assert caller == identity == f"ann-{player}" and own_seq == int(seq)
        assert game.get(avatar).items() >= {"@owner": caller}.items()
        assert game.has(avatar, ["Position"])
        drawn.append(rest)
    ints, floats, picks, dollars = map(set, zip(*drawn))
    assert (ints, picks, dollars) == ({-1, 0, 1}, {"a", 7}, {"$5"})
    assert len(floats) == len(drawn) and 2 <= min(floats) < max(floats) <= 2.5


def test_errors_are_counted_by_code(running):
    words = ("bench", "odd", *BRIEF, "--join-args", '{banned: "$player"}')
    found = running().ctl_json(*words, "--no-subscription")
    calls, errors = found["calls"], [list(error.values()) for error in found["errors"]]
    assert errors == [
        ["join", "rejected", 1, "not you"],
        ["call", "rejected", calls["failed"], "even"],
    ]
    assert calls["ok"] == pytest.approx(calls["failed"], abs=2)
    assert (
        calls["skipped"] == pytest.approx(10, abs=1) and found["delta_gap_ms"] is None
    )


def test_the_ticks_before_the_load_do_not_count_in_a_ticks_time(running):
    daemon = running()
    client = daemon.connect()
    client.pause()
    client.step(1000)
    client.resume()
    found = daemon.ctl_json("bench", "toil", *BRIEF, "--ack", "durable")
    assert found["calls"]["ok"] > 0
    # Most ticks have a call, and none can make and destroy an entity in 10 ns.
    assert found["tick"]["mean_ms"] > 0.2


def test_a_stalled_daemon_is_charged_for_every_call_that_it_held_up(running):
    daemon = running()
    with under_way(daemon, "--duration", 3, "--call-rate", 50) as process:
        freeze(daemon.process, 1)
        found, _ = outcome_of(process)
    assert found["calls"]["ok"] == pytest.approx(300, abs=1)
    # A third of the calls waited for it, and a tenth for 0.7 s or more.
    assert min(found["reply_ms"]["p90"], found["delta_delay_ms"]["p90"]) > 600
    assert not found["tick"]["held"] and found["tick"]["slipped"] >= 40


def test_it_says_when_it_is_itself_too_slow(running):
    with under_way(running(), "--duration", 2) as process:
        freeze(process, 0.5)
        found, log = outcome_of(process)
    assert found["generator"]["saturated"] and "could not keep up" in log


def test_ctrl_c_gives_the_results_so_far(running):
    with under_way(running(), "--duration", 600) as process:
        process.send_signal(signal.SIGINT)
        found, log = outcome_of(process)
    assert process.returncode == -signal.SIGINT and "interrupted" in log
    assert found["calls"]["sent"] > 0 and 0 < found["seconds"] < 600


def test_it_stops_when_the_daemon_does(running):
    daemon = running()
    with under_way(daemon, "--duration", 600) as process:
        daemon.kill()
        found, log = outcome_of(process)
    assert process.returncode == 1 and "no player was left" in log
    assert found["players"]["lost"] == found["errors"][0]["count"] == 2


def test_it_gives_up_on_a_daemon_that_never_answers(running):
    daemon = running()
    with under_way(daemon, "--duration", 2, "--timeout", 4) as process:
        daemon.process.send_signal(signal.SIGSTOP)
        try:
            found, _ = outcome_of(process)
        finally:
            daemon.process.send_signal(signal.SIGCONT)
    assert found["calls"]["unanswered"] > 0 and found["reply_ms"]["max"] > 3000
    assert not (found["tick"] or {}).get("held")


def test_a_thousand_players_fit_on_its_one_thread(running):
    words = ("--players", 1000, "--ramp", 0.5, "--duration", 0.5, "--call-rate", 2)
    found = running().ctl_json("bench", "say", *words, "--all", "KnockedOut")
    assert found["players"]["joined"] == 1000 and not found["errors"]


def test_players_get_in_by_tokens_or_as_guests_and_over_tls(running, tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("5e" * 32)
    flags, _ = make_certificate(tmp_path)
    daemon = running("--auth-secret-file", secret, "--guests", *flags)
    words = ("bench", "say", '{what: "$avatar"}', *BRIEF, "--ca-file", flags[1])
    minted = daemon.ctl_json(*words, "--secret-file", secret)
    guests = daemon.ctl_json(*words, "--guests")
    for found in (minted, guests):
        assert found["calls"]["ok"] == found["calls"]["sent"] > 0
    assert minted["tick"]["slipped"] is not None and guests["tick"]["slipped"] is None
    assert "need --secret-file or --guests" in daemon.ctl(*words, status=1).stderr


def test_mistakes_are_refused_before_any_load(running):
    daemon = running()
    for status, words, cause in [
        (1, ["sya"], "no command 'sya'; did you mean say?"),
        (1, ["--all", "Helth"], "did you mean Health?"),
        (1, ["--guests"], "the daemon has no auth"),
        (1, ["--avatar", "Name"], 'owns no entity that has ["Name"]'),
        (2, ["say", '{what: "$avtar"}'], "'$avtar' is none of $player"),
        (2, ["say", '{what: "$int(3..1)"}'], "is none of"),
        (2, ["say", '{what: "$int(0.5..1)"}'], "is none of"),
        (2, ["say", '{what: "$pick()"}'], "is none of"),
        (2, ["--join-args", '"$avatar"'], "no $avatar before it joins"),
        (2, ["--players", 100001], "at most 100000"),
        (2, ["--duration", "inf"], "from 0.1 to 86400"),
        (2, ["--call-rate", "nan"], "--call-rate needs a number"),
        (2, ["--guests", "--role", "admin"], "--guests goes with none"),
        (2, ["--format", "xml"], "plain packed"),
        (2, ["--ack", "soon"], "durable applied"),
        (2, ["--call-rate", 5], "needs a command"),
        (2, ["--no-subscription", "--all", "Health"], "goes with no query"),
        (2, ["--no-subscription", "say", "{}", "{}"], "goes with no query"),
        (2, ["--no-subscription", "--rate", 5], "no option of a subscription"),
    ]:
        assert cause in daemon.ctl("bench", *words, status=status).stderr


def test_a_terminal_shows_progress_and_then_a_table(running, terminal):
    shown = terminal(running(), "bench", "odd", "--players", 2, "--duration", 600)
    shown.expect(r"\r2 players, [\d.]+ ticks/s, reply p99 [\d.]+ ms, [1-9]\d* errors")
    shown.type("\x03")
    shown.expect(r"^reply +\d+( +[\d.]+){5}$")
    shown.expect(r"^call +rejected +\d+ +even$")


def test_the_manuals_run_on_the_arena_prints_what_it_shows(start, tmp_path):
    page, daemon = PROJECT / "docs/load-testing.md", start(
        game=PROJECT / "examples/arena"
    )
    (command,), (shown,) = code_blocks(page, "sh"), code_blocks(page, "text")
    printed = shell(command, tmp_path, WORLDD_SERVER=daemon.server)
    assert "players   50 of 50 joined" in printed and "failed" not in printed
    labels = re.findall(r"^[a-z]+(?: [a-z]+)?(?=  )", shown, re.M)
    assert len(labels) == 9 and all(
        f"\n{label}  " in "\n" + printed for label in labels
    )
