"""What was stored in format version 1 becomes version 2, and only when that is safe."""

import contextlib
import lzma
import sqlite3
import subprocess
import tarfile
import threading
from pathlib import Path

import pytest
from fixtures import running

from support import BUILD, StartFailed
from support.cluster import Postgres, psql, sql, tables_open_to_others

V1 = Path(__file__).with_name("v1")
OLD_ENROLMENT = (
    "INSERT INTO worldd_nodes (address, games, capacity, lease)"
    " VALUES ('old:7460', '/', 1, '{}')"
)


def worldctl(*words):
    subprocess.run([BUILD / "worldctl", *words], check=True, capture_output=True)


def pragma(file, name):
    uri = f"file:{file}?immutable=1"
    with contextlib.closing(sqlite3.connect(uri, uri=True)) as opened:
        return opened.execute(f"PRAGMA {name}").fetchone()[0]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def old_cluster():
    dump = lzma.decompress((V1 / "cluster.sql.xz").read_bytes())
    with contextlib.closing(Postgres()) as postgres:
        subprocess.run(psql(postgres.url), input=dump, check=True, capture_output=True)
        yield postgres.url


def test_a_folder_is_upgraded_by_a_daemon_and_by_nothing_else(tmp_path):
    with running(tmp_path / "daemon", V1) as daemon:
        with tarfile.open(V1 / "data.tar.xz") as archive:
            archive.extractall(daemon.folder)
        before = contents(daemon.data)
        worldctl("verify", daemon.data)
        worldctl("salvage", daemon.data, tmp_path / "rescued")
        worldctl("verify", tmp_path / "rescued")
        with contextlib.closing(Postgres()) as postgres:
            worldctl("upload", daemon.data, "--store", postgres.url)
        assert contents(daemon.data) == before
        daemon.start().stop()
        files = list(daemon.data.glob("*.sqlite"))
        assert len(files) > 1
        assert {pragma(file, "user_version") for file in files} == {2}
        assert {pragma(file, "auto_vacuum") for file in files} == {2}
        worldctl("verify", daemon.data)


def test_a_cluster_is_upgraded_once_its_older_nodes_have_stopped(tmp_path, old_cluster):
    sql(old_cluster, "GRANT ALL ON ALL TABLES IN SCHEMA public TO PUBLIC")
    sql(old_cluster, OLD_ENROLMENT.format("60 s"))
    has_stopped = threading.Event()

    def renew():
        while not has_stopped.wait(0.05):
            sql(old_cluster, "UPDATE worldd_nodes SET renewed = now()")

    flags = "--store", old_cluster, "--limit", "lease_seconds=60"
    with running(tmp_path / "node", V1, *flags) as node:
        old_node = threading.Thread(target=renew)
        old_node.start()
        try:
            with pytest.raises(StartFailed, match="old:7460 still runs an older"):
                node.start()
        finally:
            has_stopped.set()
            old_node.join()
        worldctl("backup", tmp_path / "saved", "--store", old_cluster)
        assert pragma(tmp_path / "saved/main.sqlite", "user_version") == 1
        assert sql(old_cluster, "TABLE worldd_format") == "1"

        sql(old_cluster, "UPDATE worldd_nodes SET renewed = now(), lease = '0.5 s'")
        node.start()
        assert sql(old_cluster, "TABLE worldd_format") == "2"
        assert tables_open_to_others(old_cluster) == ""
        with pytest.raises(subprocess.CalledProcessError):
            sql(old_cluster, OLD_ENROLMENT.format("6 s"))
