"""What a workload calls: taking medians, and reporting them against their targets."""

import os
import statistics
import sys

# In the environment, so that a workload's own programs see it too.
QUICK_VARIABLE = "BENCH_QUICK"

_rows = []


class Figure(float):
    """The median of some samples, which it remembers."""

    def __new__(cls, samples):
        figure = super().__new__(cls, statistics.median(samples))
        figure.samples = list(samples)
        return figure


def quick():
    """A quick run shows that a workload works. Its figures mean little."""
    return QUICK_VARIABLE in os.environ


def sized(full, when_quick):
    return when_quick if quick() else full


def say(text):
    print(f"==> {text}", file=sys.stderr, flush=True)


def medians(runs, **sides):
    """Runs the sides in turn, so that a slow spell of the machine falls on all of them.

    A side returns a number, or a map of them. One that is None stays None.
    """
    samples = {name: [] for name in sides}
    for _ in range(runs):
        for name, measure in sides.items():
            samples[name].append(measure() if measure else None)
    return {name: _median(taken) for name, taken in samples.items()}


def row(
    work,
    ours,
    peer="",
    theirs=None,
    ratio_at_most=None,
    *,
    ratio_at_least=None,
    at_most=None,
    at_least=None,
    more_is_better=False,
    key=None,
):
    """`peer` without `theirs` is one that could not be run.

    A `work` that starts with "…" goes on from the row above.
    `key` names a row that the README's headline quotes.
    """
    ratio = ours / theirs if theirs else None
    target, met = None, None
    for of, value, most, least in (
        ("ratio", ratio, ratio_at_most, ratio_at_least),
        ("ours", ours, at_most, at_least),
    ):
        if most is not None:
            target = {"of": of, "at_most": most}
            met = None if value is None else value <= most
        elif least is not None:
            target = {"of": of, "at_least": least}
            met = None if value is None else value >= least
    _rows.append(
        {
            "work": work,
            "key": key,
            "ours": _described(ours),
            "peer": peer,
            "theirs": _described(theirs),
            "ratio": ratio,
            "more_is_better": more_is_better or "at_least" in (target or {}),
            "target": target,
            "met": met,
        }
    )


def holds(work, verdict, key=None):
    """`verdict` may come from `medians`: then it must have held in most runs."""
    runs = getattr(verdict, "samples", [verdict])
    held = sum(map(bool, runs))
    met = 2 * held > len(runs)
    _rows.append(
        {"work": work, "key": key, "held": held, "runs": len(runs), "met": met}
    )


def take_rows():
    """Those reported since the last call."""
    taken, _rows[:] = list(_rows), []
    return taken


def _median(samples):
    if isinstance(samples[0], dict):
        return {key: _median([each[key] for each in samples]) for key in samples[0]}
    return None if None in samples else Figure(samples)


def _described(value):
    if value is None:
        return None
    return {"median": float(value), "samples": getattr(value, "samples", [value])}
