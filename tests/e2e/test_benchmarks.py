"""The benchmarks' harness works. No test here looks at a time."""

import importlib
import json
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from support import BUILD, PROJECT
from support.daemon import environment_with

BENCH = PROJECT / "tests" / "bench"
GROUPS = {"ecs": ["get"], "replication": [], "storage": ["set"], "growth": ["more"]}


@pytest.fixture
def harness(monkeypatch):
    monkeypatch.syspath_prepend(BENCH)
    return importlib.import_module


@pytest.fixture
def project(tmp_path):
    (tmp_path / "docs").mkdir()
    for name in ("README.md", "docs/performance.md"):
        shutil.copy(PROJECT / name, tmp_path / name)
    return tmp_path


def save_run(path, quick=False, cores=2, **rows):
    machine = {"processor": "P", "cores": cores, "system": "S", "kernels": "K"}
    workloads = {n: {"runs": 5, "failure": None, "rows": r} for n, r in rows.items()}
    run = {"machine": machine, "quick": quick, "workloads": workloads}
    path.write_text(json.dumps(run))
    return path


@pytest.mark.parametrize(
    "workload",
    [
        "calls",
        "nearest",
        "slots",
        "snapshot",
        "small_work",
        "more_archetypes",
        "more_queued",
    ],
)
def test_a_quick_workload_passes_its_own_checks(workload):
    done = subprocess.run(
        [BENCH / "run", workload, "--quick", "--json"],
        env=environment_with({"WORLDD_BUILD": str(BUILD)}),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)["workloads"][workload]
    assert result["rows"] and not result["failure"]
    assert all(row["work"] in done.stderr for row in result["rows"])


def test_joining_adds_no_paused_ticks_to_those_whose_times_are_reported(harness):
    movers = harness("movers")
    with movers.on_worldd(movers.Field(100)) as server:
        before = server.admin.stats()["tick"]
        players = server.add_clients(40, subscriptions=2)
        after = server.admin.stats()["tick"]
        held = [client["subscriptions"] for client in server.admin.clients()]
        for player in players:
            player.socket.close()
    assert after["paused"] and held.count(2) == 40
    paused_ticks = [tick["number"] - tick["full"] for tick in (before, after)]
    assert paused_ticks[1] - paused_ticks[0] <= 2, "only resuming and pausing make one"


def test_the_brawls_check_passes_its_game_and_catches_a_wrong_one(harness):
    brawl, field = harness("brawl"), harness("movers").Field(400, side=200)
    with brawl.on_worldd(field) as server, server.copy() as finish_copy:
        server.admin.step(150)
        units, copy = server.units(), finish_copy()
        assert all(system["compiled"] for system in server.admin.systems())
    brawl.check(field, 150, units, copy)
    for change, words in (({"target": None}, "nearer"), ({"hits": 0}, "add up")):
        wrong = {number: unit | change for number, unit in units.items()}
        with pytest.raises(AssertionError, match=words):
            brawl.check(field, 150, wrong, copy)


def test_sides_take_turns_and_rows_show_medians_spreads_and_verdicts(harness):
    report, table = harness("report"), harness("table")
    draws = iter([3, 10, 1, 40, 2, 20]).__next__
    found = report.medians(3, ours=draws, theirs=draws, absent=None)
    report.row("less", found["ours"], "Redis", found["theirs"], 0.1)
    report.row("more", found["ours"], "Redis", found["theirs"], ratio_at_least=1.6)
    report.row("alone", 1234.5, "Redis", found["absent"], 0.5)
    report.row("bound", 0.00012345, at_least=1)
    report.holds("holds", report.Figure([True, False]))
    assert [table.cells(row) for row in report.take_rows()] == [
        ("less", "2 (1–3)", "Redis 20 (10–40)", "0.1×", "≤ 0.1×", "met"),
        ("more", "2 (1–3)", "Redis 20 (10–40)", "0.1×", "≥ 1.6×", "missed"),
        ("alone", "1,234", "Redis not run", "", "≤ 0.5×", ""),
        ("bound", "0.000123", "", "", "≥ 1", "missed"),
        ("holds", "holds in 1 of 2 runs", "", "", "holds", "missed"),
    ]


def test_publishing_writes_the_last_result_of_each_workload(harness, project):
    report, publish = harness("report"), harness("publish")
    report.row("Outdated", 1, "Redis", 2, 1)
    outdated = report.take_rows()
    report.row("Get <one>", 30, "EnTT", 10, 1.2)
    report.row("Move", 30, "bare array", 10, 6)
    first = save_run(project / "1.json", get=report.take_rows(), set=outdated)
    report.row("Set: CPU", 0.5, "Redis", 2, 0.6, key="durable_set")
    report.row("… rate", 7, "Redis", 8, more_is_better=True)
    second = save_run(project / "2.json", set=report.take_rows())
    for _ in range(2):
        publish.publish([first, second], GROUPS, project)

    page, wins = (project / "docs/performance.md").read_text().split("a peer wins")
    assert page.count("| Set: CPU | 0.5 | Redis 2 | 0.25× | ≤ 0.6× | met |") == 1
    assert "Outdated" not in page and "Not measured: `more`." in page
    assert "P, 2 cores, S" in page and "2 of 3 targets" in " ".join(page.split())
    lost = [line.split("|")[1].strip() for line in wins.splitlines() if "×" in line]
    assert lost == ["Get <one>", "Set: rate"]
    assert "0.5 µs of CPU, to Redis's 2." in (project / "README.md").read_text()
    drawn = list(
        ElementTree.parse(project / "docs/performance.svg").getroot().itertext()
    )
    assert {"Get <one>", "0.33×", "Set: CPU", "4×"} <= set(drawn)


def test_publishing_refuses_what_would_mislead(harness, project):
    publish, before = harness("publish"), (project / "README.md").read_text()
    good = save_run(project / "good.json", get=[])
    for bad, words in (
        (save_run(project / "quick.json", quick=True), "quick run"),
        (save_run(project / "other.json", cores=64), "another machine"),
        (project / "README.md", "not the output of --json"),
    ):
        with pytest.raises(publish.Refused, match=words):
            publish.publish([good, bad], GROUPS, project)
    assert (project / "README.md").read_text() == before
