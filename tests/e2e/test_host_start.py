"""Flags, starting, stopping, --check, --watch and the log."""

import json
import os
import re
import signal
import socket
import subprocess

import pytest

from support import BUILD, PATIENCE_SECONDS, PROJECT, StartFailed, fails, wait_until
from support.daemon import assert_no_sanitizer_report, environment_with
from support.web import fetch

GAME = """
    local wd = require "worldd"
    wd.command("answer", { run = function() return require("rules.numbers").n end })
    require "rules.numbers"
"""
FILES = {"world.lua": GAME, "rules/numbers.lua": "return { n = 1 }"}


def worldd(folder, *words, status):
    done = subprocess.run(
        [BUILD / "worldd", *map(str, words)],
        cwd=folder,
        env=environment_with({}),
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    assert_no_sanitizer_report(done.stderr)
    assert done.returncode == status, done.stderr
    return done


def refusal(daemon):
    with pytest.raises(StartFailed) as failed:
        daemon.start()
    assert failed.value.status != 0
    return failed.value.log


def test_the_manual_lists_the_flags_of_help(tmp_path):
    text = worldd(tmp_path, "--help", status=0).stdout
    flags = set(re.findall(r"^  (--[a-z-]+(?: [A-Z:=]+)?) ", text, re.M))
    manual = (PROJECT / "docs/running.md").read_text()
    assert "--listen HOST:PORT" in flags
    assert flags == set(re.findall(r"^\| `(--[^`]+)` \|", manual, re.M))
    assert re.fullmatch(
        r"worldd [\d.]+\n", worldd(tmp_path, "--version", status=0).stdout
    )
    assert list(tmp_path.iterdir()) == []


def test_wrong_usage_exits_with_2_and_names_the_flag(tmp_path):
    assert "tick-rate" in worldd(tmp_path, "--tickrate", 5, status=2).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_flag_wins_over_the_environment_and_that_over_the_file(start, tmp_path):
    limits = {"batch_ops": 1, "query_terms": 1, "query_rows": 1}
    file = tmp_path / "worldd.json"
    file.write_text(json.dumps({"tick-rate": 7, "paused": True, "limit": limits}))
    env = {"WORLDD_CONFIG": str(file), "WORLDD_LIMIT": "query_terms=2,query_rows=2"}
    client = start(env=env, limits={"query_rows": 3}).connect()
    assert client.join("main")["tick_rate"] == 7
    assert client.ping()["paused"] is True
    actual = client.stats()["limits"]
    assert [actual[name] for name in limits] == [1, 2, 3]


def test_the_manuals_config_file_serves_guests(start, tmp_path):
    manual = (PROJECT / "docs/running.md").read_text()
    file = tmp_path / "worldd.json"
    file.write_text(re.search(r"```json\n(.*?)```", manual, re.S)[1])
    (tmp_path / "secret").write_text("s" * 32)
    (tmp_path / "mygame").mkdir()
    (tmp_path / "mygame/world.lua").write_text("")
    joined = start("--config", file).connect().join("main")
    assert (joined["role"], joined["tick_rate"]) == ("player", 20)


def test_the_seed_decides_a_new_worlds_random_numbers(start):
    game = """
        local wd = require "worldd"
        wd.command("roll", { run = function(world) return world:random() end })
    """
    flags = [["--seed", 0], ["--seed", 0], ["--seed", 2**64 - 1], [], []]
    rolls = [start("--paused", *f, game=game).connect().call("roll") for f in flags]
    assert rolls[0] == rolls[1] and len(set(rolls)) == 4


def test_a_second_daemon_on_the_data_folder_refuses(daemon, client, make_daemon):
    second = make_daemon()
    second.data = daemon.data
    assert "in use" in refusal(second)
    assert client.has(client.create({}), [])


def test_a_taken_port_is_named_and_no_data_is_made(make_daemon):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = "127.0.0.1:%d" % taken.getsockname()[1]
        daemon = make_daemon("--listen", address)
        assert f"cannot listen on {address}" in refusal(daemon)
    assert not daemon.data.exists()


def test_it_comes_back_on_the_same_port_at_once(daemon, client):
    entity, address = client.create({}), daemon.address
    daemon.flags += ["--listen", daemon.server]
    assert daemon.restart(crash=True).has(entity, [])
    assert daemon.address == address


@pytest.mark.parametrize("address", ["0.0.0.0:0", "[::]:0"])
def test_without_auth_it_refuses_to_listen_beyond_loopback(make_daemon, address):
    daemon = make_daemon("--listen", address)
    assert "--auth-secret-file" in refusal(daemon)
    assert not daemon.data.exists()


@pytest.mark.parametrize(
    "game, cause",
    [
        ("local x =\n)", "world.lua:2"),
        ('require("worldd").on_create(function() error("no map") end)', "no map"),
        ({"other.lua": ""}, "world.lua"),
    ],
)
def test_a_broken_game_is_named_and_no_data_is_made(make_daemon, game, cause):
    daemon = make_daemon(game=game)
    assert cause in refusal(daemon)
    assert not daemon.data.exists()
    checked = worldd(daemon.folder, "--game", daemon.game, "--check", status=1)
    assert cause in checked.stderr


def test_check_loads_every_game_and_touches_no_data(start, make_daemon):
    running, broken = start("--paused", game=FILES), make_daemon(game=")")
    flags = ["--check", "--game", running.game]
    assert (
        "ok" in worldd(running.folder, *flags, "--data", running.data, status=0).stdout
    )
    worldd(broken.folder, *flags, status=0)
    assert not (broken.folder / "worldd-data").exists()
    assert (
        "both named" in worldd(broken.folder, *flags, "--game", "game", status=1).stderr
    )
    broken.game.rename(broken.folder / "second")
    worldd(broken.folder, *flags, "--game", "second", status=1)


def test_a_game_is_named_after_its_folder_however_that_is_spelt(start):
    daemon = start("--paused", game=FILES)
    folder = daemon.game
    for daemon.game in [f"{folder}/", f"{folder}/.", "game/rules/..", "./game"]:
        assert daemon.restart().call("answer") == 1
    daemon.stop()
    daemon.game = folder.rename(daemon.folder / "other")
    log = refusal(daemon)
    assert "main" in log and "game" in log


def test_an_unknown_world_is_not_found_and_another_may_be_tried(daemon):
    client = daemon.connect()
    missing, joined, count = client.pipeline(
        ("join", "mian"), ("join", "main"), ("count", {})
    )
    assert missing.code == "not_found" and "mian" in missing.message
    assert (joined["world"], count) == ("main", 0)
    with fails("bad_request"):
        daemon.connect().join(5)
    late = daemon.connect()
    late.notify("unheard_of")
    with fails("not_found"):
        late.join("mian")


def test_the_url_is_logged_only_for_a_game_with_a_page(start):
    plain, paged = start(game=""), start(game={**FILES, "public/index.html": "hi"})
    paged.wait_for_log(f"open http://{paged.server}/")
    plain.stop()
    assert "http://" not in plain.log


def test_text_in_the_log_stays_on_its_line(start):
    game = r"""print("a\nb\r\27[2J\0\127\255 \194\155 \226\128\174 é end")"""
    log = start(game=game).log
    assert r"a\nb\r\x1b[2J\x00\x7f\xff \xc2\x9b \xe2\x80\xae é end" in log
    assert all(re.match(r"\d{4}-\S+Z \w+ \w+: ", line) for line in log.splitlines())


def test_more_signals_do_not_spoil_a_stop(daemon, client):
    client.create({}, count=50_000)
    while daemon.process.poll() is None:
        daemon.process.send_signal(signal.SIGTERM)
    assert daemon.wait() == 0
    assert os.listdir(daemon.data) == ["main.sqlite"]


def test_the_watchdog_ends_a_tick_that_never_does(start):
    game = (
        'require("worldd").system("spin", { run = function() while true do end end })'
    )
    daemon = start("--paused", game=game)
    entity = daemon.connect().create({})
    daemon.limits = {"watchdog_seconds": 2, "system_cpu_ms": 86_400_000}
    daemon.restart().begin("step")
    assert daemon.wait() == 70
    assert "watchdog_seconds" in daemon.log
    daemon.limits = {}
    assert daemon.start().connect().has(entity, [])


def test_threads_follow_a_containers_cpu_quota(start):
    """The quota is a file in a private mount, as a container would see it."""
    private = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*private, "true"]).returncode != 0:
        pytest.skip("this process may not make a mount namespace")
    script = """
        mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup && mkdir cpu
        echo "$0 100000" > cpu.max
        echo "$0" > cpu/cpu.cfs_quota_us && echo 100000 > cpu/cpu.cfs_period_us
        exec "$@"
    """
    cores = len(os.sched_getaffinity(0))
    for quota_us, shards in (50_000, 1), (150_000, min(cores, 2)):
        daemon = start(wrapper=[*private, "sh", "-ec", script, quota_us])
        admin = daemon.connect()
        for name in "abc":
            admin.create_world(name)
        assert len({world["shard"] for world in admin.worlds()}) == shards


def test_the_watchdog_leaves_an_idle_daemon_alone(start):
    daemon = start("--paused", limits={"watchdog_seconds": 1, "handshake_seconds": 2})
    unfinished = daemon.connect()
    unfinished.write_bytes(b"GET /")
    unfinished.wait_closed()
    assert fetch(daemon, "/healthz").status == 200


def save_in_place(path, text):
    path.write_text(text)


def save_by_rename(path, text):
    draft = path.with_name(".draft")
    draft.write_text(text)
    draft.rename(path)


def save_in_a_new_folder(path, text):
    path.parent.rename(path.parent.with_name(f".old-{len(text)}"))
    path.parent.mkdir()
    path.write_text(text)


@pytest.mark.parametrize("save", [save_in_place, save_by_rename, save_in_a_new_folder])
def test_watch_reloads_on_each_save(start, save):
    daemon = start("--watch", "--paused", game=FILES)
    client = daemon.connect()
    for n in [2, 30]:
        save(daemon.game / "rules/numbers.lua", f"return {{ n = {n} }}")
        wait_until(lambda: client.call("answer") == n, "the reload")


def test_watch_keeps_the_old_game_until_a_mistake_is_mended(start):
    daemon = start("--watch", game=FILES)
    client = daemon.connect()
    save_by_rename(daemon.game / "rules/numbers.lua", "return {\n n = = 2 }")
    daemon.wait_for_log("numbers.lua:2")
    assert client.call("answer") == 1
    save_by_rename(daemon.game / "rules/numbers.lua", "return { n = 3 }")
    wait_until(lambda: client.call("answer") == 3, "the reload")


@pytest.mark.parametrize("data", ["data", "."])
def test_watch_is_not_set_off_by_the_daemons_or_an_editors_files(make_daemon, data):
    daemon = make_daemon("--watch", game=FILES)
    daemon.data = daemon.game / data
    client = daemon.start().connect()
    client.create({})
    for name in [".world.lua.swo", "world.lua~", f"{data}/x.log"]:
        (daemon.game / name).write_text("")
    first_tick = client.ping()["tick"]
    wait_until(lambda: client.ping()["tick"] > first_tick + 20)
    assert "reloaded" not in daemon.log
    (daemon.game / "map.json").write_text("")
    daemon.wait_for_log("reloaded")
