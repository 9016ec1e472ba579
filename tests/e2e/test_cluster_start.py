"""Starting nodes: bad settings, passwords, and the manual's own cluster."""

import os
import re
import signal
import subprocess
import tempfile

import pytest

from support.cluster import tables_open_to_others
from support import BUILD, PATIENCE_SECONDS, PROJECT, StartFailed, wait_until, web
from support.c_sdk import shell
from support.daemon import assert_no_sanitizer_report, environment_with
from support.manual import code_blocks
from support.worlds import POST_OFFICE

MANUAL = PROJECT / "docs/cluster.md"


@pytest.fixture
def cluster(make_cluster):
    return make_cluster(game=POST_OFFICE)


@pytest.mark.parametrize(
    "flags, words",
    [
        (["--advertise", "0.0.0.0:7460"], "can dial"),
        (["--advertise", "a/b:7460"], "can dial"),
        (["--advertise", "game.example"], "can dial"),
        (["--store", "mysql://127.0.0.1/game"], "must begin with postgres:// .*%25"),
    ],
)
def test_bad_settings_fail_the_start(cluster, flags, words):
    with pytest.raises(StartFailed, match=words):
        cluster.add(*flags)


def test_two_nodes_cannot_have_one_address(cluster):
    with pytest.raises(StartFailed, match="already advertises"):
        cluster.add("--advertise", cluster.add().server)


def test_a_newer_format_is_refused_by_name(cluster):
    cluster.add().stop()
    cluster.sql("UPDATE worldd_format SET version = 3")
    with pytest.raises(StartFailed, match="database postgres at .* format version 3"):
        cluster.add()


@pytest.mark.parametrize(
    "url",
    [
        "postgres://worldd:hunter2@HOST/postgres",
        "postgresql://worldd:%68unter2@HOST/postgres",
        "postgres://HOST/postgres?user=worldd&password=hunter2",
        "postgres://HOST/postgres?user=worldd&%70assword=hunter2&sslpassword=hunter2",
        "postgres://hunter2:hunter2@HOST/postgres",
        "postgres://worldd:a@hunter2@HOST/postgres",
        "postgres://worldd:1/hunter2@HOST/postgres",
        "postgres://worldd:hunter2%zz@HOST/postgres",
        "postgres://worldd:it's hunter2@HOST/postgres",
        "postgres://HOST?password=a@hunter2",
        "postgres://HOST/postgres?password=a&hunter2=b",
        "postgres://HOST/postgres?password=a=hunter2",
        "postgres://worldd@HOST/postgres&password=hunter2",
        "postgres://worldd@HOST/postgres;password=hunter2",
        "postgres://HOST/postgres?user=worldd%3Ahunter2&password=x",
        "POSTGRES://worldd:hunter2@HOST/postgres",
        "postgresql+psycopg://worldd:hunter2@HOST/postgres",
        "postgres:/worldd:hunter2@HOST/postgres",
        pytest.param(f"postgres://worldd:{'hunter2 ' * 90}@HOST/postgres", id="long"),
        "password=hunter2",
        "host=127.0.0.1 password = 'a hunter2' dbname=postgres",
    ],
)
def test_no_message_shows_a_password(postgres, make_daemon, tmp_path, url):
    url = url.replace("HOST", f"127.0.0.1:{postgres.port}")
    mistakes = [["--store", url], [url], ["--game", url], ["--listen", url]]
    if re.match("postgres(ql)?://", url):
        mistakes.append(["--data", url])
    for flags in mistakes:
        daemon = make_daemon(*flags)
        with pytest.raises(StartFailed) as failure:
            daemon.start()
        assert "worldd: " in failure.value.log and "unter2" not in failure.value.log
    daemon.server = f"127.0.0.1:{postgres.port}"
    for status, words in (1, ["--store", url]), (2, [url]):
        refusal = daemon.ctl("backup", tmp_path / "out", *words, status=status)
        assert "unter2" not in refusal.stderr


def test_a_message_that_hides_a_password_still_says_what_is_wrong(daemon):
    url = "postgres://worldd:hunter2@127.0.0.1:1/game"
    refusal = daemon.ctl("upload", url, "--store", "folder", status=1)
    assert "postgres://... is no data folder" in refusal.stderr


def test_a_backup_of_the_wrong_database_is_refused_and_changes_nothing(
    cluster, daemon, tmp_path
):
    refusal = daemon.ctl("backup", tmp_path / "out", "--store", cluster.url, status=1)
    assert "holds no cluster" in refusal.stderr
    assert cluster.sql("SELECT to_regclass('worldd_format') IS NULL") == "t"


def test_a_node_that_lacks_a_waiting_worlds_game_names_both(cluster):
    cluster.add().stop()
    assert re.search("world main .* game game", cluster.add(game=None).log)


@pytest.mark.parametrize(
    "end",
    [
        lambda pid: os.killpg(pid, signal.SIGINT),
        lambda pid: os.kill(pid, signal.SIGTERM),
    ],
    ids=["ctrl-c", "kill"],
)
def test_dev_cluster_runs_the_manuals_commands_and_leaves_nothing(tmp_path, end):
    first_terminal, second_terminal = code_blocks(MANUAL, "sh")[:2]
    (tmp_path / "dev").symlink_to(PROJECT / "dev")
    (tmp_path / "build").symlink_to(BUILD)
    log = tmp_path / "log"
    with tempfile.TemporaryDirectory() as scratch, log.open("w") as output:
        os.chmod(scratch, 0o755)
        settings = dict(WORLDD_BUILD=str(BUILD), WORLDD_FIRST_PORT="0", TMPDIR=scratch)
        process = subprocess.Popen(
            ["bash", "-c", f"exec {first_terminal}"],
            cwd=tmp_path,
            env=environment_with(settings),
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            wait_until(lambda: "Kill one" in log.read_text() or process.poll())
            nodes = re.findall(r"process (\d+): http://(\S+)/", log.read_text())
            for port, (_, server) in zip((7460, 7461, 7462), nodes):
                second_terminal = second_terminal.replace(f"127.0.0.1:{port}", server)
            printed = shell(second_terminal, tmp_path, WORLDD_SERVER=nodes[0][1])
            assert "draining" in printed and "match-1" in printed
        finally:
            end(process.pid)
            status = process.wait(PATIENCE_SECONDS)
        assert (status, os.listdir(scratch)) == (0, []), log.read_text()
    assert not any(os.path.exists(f"/proc/{pid}") for pid, _ in nodes)
    assert_no_sanitizer_report(log.read_text())


def test_the_manual_lists_a_nodes_metrics(cluster, daemon):
    def families(node):
        text = web.fetch(node, "/metrics").body.decode()
        return set(re.findall(r"# TYPE worldd_(\w+)", text))

    own = families(cluster.add()) - families(daemon)
    assert own and [name for name in own if f"`{name}`" not in MANUAL.read_text()] == []


def with_search_path(cluster, path):
    return f"{cluster.postgres.url}?options=-csearch_path%3D{path}"


def test_only_the_first_schema_of_the_search_path_counts(make_cluster):
    live, staging = make_cluster(), make_cluster()
    live.add().connect().create({})
    first, second = (each.sql("SELECT current_schema()") for each in (staging, live))
    node = staging.make()
    node.env["WORLDD_STORE"] = with_search_path(staging, f"misspelt,{second}")
    with pytest.raises(StartFailed, match="no schema misspelt"):
        node.start()
    node.env["WORLDD_STORE"] = with_search_path(staging, f"{first},{second}")
    client = node.start().connect()
    assert client.count({}) == 0 and len(client.nodes()) == 1
    assert staging.sql("SELECT name FROM worldd_worlds") == "main"


def test_default_grants_do_not_reach_the_tables(cluster):
    schema = cluster.sql("SELECT current_schema()")
    cluster.sql(f'CREATE ROLE "Anon {schema}"')
    for kind in "TABLES", "SEQUENCES":
        cluster.sql(
            f"ALTER DEFAULT PRIVILEGES IN SCHEMA {schema}"
            f' GRANT ALL ON {kind} TO "Anon {schema}", PUBLIC'
        )
    cluster.sql("CREATE TABLE not_ours ()")
    cluster.add()
    assert tables_open_to_others(cluster.url) == "not_ours"


def test_the_servers_timeouts_are_turned_off(cluster):
    """Each commit notes the settings of the session that makes it."""
    names = "'statement_timeout', 'idle_session_timeout', 'transaction_timeout'"
    node = cluster.make()
    for name in cluster.sql(
        f"SELECT name FROM pg_settings WHERE name IN ({names})"
    ).split():
        node.env["WORLDD_STORE"] += f"%20-c{name}%3D50000"
    client = node.start().connect()
    cluster.sql(
        "CREATE FUNCTION timeouts() RETURNS text LANGUAGE sql AS $$"
        f" SELECT max(setting) FROM pg_settings WHERE name IN ({names}) $$;"
        "ALTER TABLE worldd_parts ADD timeouts text DEFAULT timeouts()"
    )
    client.create({})
    assert cluster.sql("SELECT DISTINCT timeouts FROM worldd_parts") == "0"
