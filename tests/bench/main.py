"""Runs the benchmarks beside their peers. docs/performance.md has the method."""

import argparse
import json
import os
import platform
import sys
import time
import traceback
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parents[1] / "e2e"))

import arena  # noqa: E402
import brawl  # noqa: E402
import calls  # noqa: E402
import cluster  # noqa: E402
import ecs  # noqa: E402
import greed  # noqa: E402
import growth  # noqa: E402
import replication  # noqa: E402
import publish  # noqa: E402
import report  # noqa: E402
import storage  # noqa: E402
import table  # noqa: E402
import workers  # noqa: E402
from support import BUILD, PROJECT  # noqa: E402

# A workload is a function of the number of runs, which calls `report`.
GROUPS = {
    "ecs": ecs.WORKLOADS | {"workers": workers.run},
    "game": calls.WORKLOADS,
    "replication": replication.WORKLOADS | {"brawl": brawl.run, "arena": arena.run},
    "players": greed.WORKLOADS,
    "storage": storage.WORKLOADS,
    "growth": growth.WORKLOADS | replication.GROWTH,
    "cluster": cluster.WORKLOADS,
}
WORKLOADS = {name: run for group in GROUPS.values() for name, run in group.items()}


def read_options():
    listing = (f"  {group}: {' '.join(names)}" for group, names in GROUPS.items())
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description="Runs the benchmarks beside their peers.",
        epilog="\n".join(["groups and their workloads:", *listing]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("names", nargs="*", help="groups or workloads (default: all)")
    add("--runs", type=int, help="for each median (default: 5, or 1 if quick)")
    add("--quick", action="store_true", help="small sizes, to see that all works")
    add("--json", action="store_true", help="print JSON; the table goes to stderr")
    about = "measure nothing, but write these outputs of --json into the docs"
    add("--publish", nargs="+", type=Path, metavar="FILE", help=about)
    options = parser.parse_args()
    if options.runs is None:
        options.runs = 1 if options.quick else 5
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    options.workloads = []
    for name in options.names or GROUPS:
        if name not in GROUPS and name not in WORKLOADS:
            parser.error(f"there is no workload '{name}': --help lists them")
        options.workloads += GROUPS.get(name, [name])
    return options


def describe_machine():
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.split(": ")[1] for line in lines if line.startswith("model name")]
    return {
        "processor": models[0] if models else platform.machine(),
        "cores": os.cpu_count(),
        "system": platform.freedesktop_os_release()["PRETTY_NAME"],
        "kernels": ecs.kernels(),
    }


def run_workload(name, runs):
    """One that fails its own check has no rows, and the others still run."""
    started, failure = time.monotonic(), None
    try:
        WORKLOADS[name](runs)
    except Exception as cause:
        traceback.print_exc()
        failure = repr(cause)
    rows = report.take_rows()
    return {
        "runs": runs,
        "seconds": round(time.monotonic() - started, 1),
        "failure": failure,
        "rows": [] if failure else rows,
    }


def measure(options):
    os.environ["WORLDD_BUILD"] = str(BUILD)
    os.environ.pop(report.QUICK_VARIABLE, None)
    if options.quick:
        os.environ[report.QUICK_VARIABLE] = "1"

    def show(text):
        print(text, file=sys.stderr if options.json else sys.stdout, flush=True)

    machine, results = describe_machine(), {}
    sizes = ", at quick sizes" if options.quick else ""
    show(f"{table.machine(machine)}; medians of {options.runs}{sizes}\n")
    show(table.heading(table.TERMINAL_WIDTHS))
    for name in dict.fromkeys(options.workloads):
        results[name] = run_workload(name, options.runs)
        for row in results[name]["rows"]:
            show(table.line(table.cells(row), table.TERMINAL_WIDTHS))
    if options.json:
        run = {"machine": machine, "quick": options.quick, "workloads": results}
        print(json.dumps(run, indent=1))
    failed = [name for name, result in results.items() if result["failure"]]
    if failed:
        sys.exit(f"These workloads failed: {', '.join(failed)}")


def main():
    options = read_options()
    if not options.publish:
        return measure(options)
    try:
        publish.publish(options.publish, GROUPS, PROJECT)
    except publish.Refused as refusal:
        sys.exit(f"Nothing was written: {refusal}")


if __name__ == "__main__":
    main()
