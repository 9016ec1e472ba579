"""Runs the benchmarks beside their peers. docs/benchmarks.md has the method."""

import argparse
import os
import sys
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parents[1] / "e2e"))

import durable_set  # noqa: E402
import ecs  # noqa: E402
import interest  # noqa: E402
import report  # noqa: E402
from support import BUILD  # noqa: E402

GROUPS = {
    "ecs": ecs.WORKLOADS,
    "commands": {"durable_set": durable_set.run},
    "replication": {"interest": interest.run},
}
WORKLOADS = {name: run for group in GROUPS.values() for name, run in group.items()}


def main():
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description="Runs the benchmarks beside their peers.",
        epilog=f"Groups: {', '.join(GROUPS)}. Workloads: {', '.join(WORKLOADS)}.",
    )
    parser.add_argument("names", nargs="*", help="groups or workloads (default: all)")
    parser.add_argument("--runs", type=int, default=5, help="for each median (5)")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    chosen = []
    for name in options.names or GROUPS:
        if name not in GROUPS and name not in WORKLOADS:
            parser.error(f"there is no workload '{name}'. {parser.epilog}")
        chosen += GROUPS.get(name, [name])

    os.environ["WORLDD_BUILD"] = str(BUILD)
    report.heading(options.runs, ecs.kernels())
    for name in chosen:
        WORKLOADS[name](options.runs)


if __name__ == "__main__":
    main()
