"""Taking medians, and printing them against their targets as a Markdown table."""

import os
import statistics
import sys
from pathlib import Path

WIDTHS = (48, 9, 22, 7, 9, 6)


def medians(runs, **sides):
    """Runs the sides in turn, so that a slow spell of the machine falls on all of them.

    A side returns a number, or a map of them. One that is None stays None.
    """
    samples = {name: [] for name in sides}
    for _ in range(runs):
        for name, measure in sides.items():
            samples[name].append(measure and measure())
    return {name: _median(taken) for name, taken in samples.items()}


def _median(samples):
    if isinstance(samples[0], dict):
        return {key: _median([each[key] for each in samples]) for key in samples[0]}
    return None if samples[0] is None else statistics.median(samples)


def say(text):
    print(f"==> {text}", file=sys.stderr, flush=True)


def heading(runs, kernels):
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.split(": ")[1] for line in lines if line.startswith("model name")]
    machine = models[0] if models else os.uname().machine
    print(f"{machine}, {os.cpu_count()} cores, {kernels} path, medians of {runs}\n")
    _line("Work", "worldd", "Beside", "Ratio", "Target", "")
    _line(*("-" * width for width in WIDTHS))


def row(work, ours, peer="", theirs=None, ratio_at_most=None, at_most=None):
    """`peer` without `theirs` is one that could not be run."""
    ratio = None if theirs is None else ours / theirs
    beside = peer and f"{peer} {'not run' if theirs is None else _number(theirs)}"
    target, met = "", None
    if at_most:
        target, met = f"≤ {at_most}", ours <= at_most
    elif ratio_at_most:
        target = f"≤ {ratio_at_most:.2g}×"
        met = None if ratio is None else ratio <= ratio_at_most
    verdict = {True: "met", False: "missed", None: ""}[met]
    shown_ratio = "" if ratio is None else f"{_number(ratio, 2)}×"
    _line(work, _number(ours), beside, shown_ratio, target, verdict)


def _number(value, digits=3):
    return f"{value:,.0f}" if value >= 10 ** (digits - 1) else f"{value:.{digits}g}"


def _line(*cells):
    padded = (cell.ljust(width) for cell, width in zip(cells, WIDTHS))
    print(f"| {' | '.join(padded)} |", flush=True)
