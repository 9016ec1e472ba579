"""The percentiles of ticks and replies, which stand beside other figures."""

import time

import report

PERCENTS = (50, 99)


def seconds_of(function, *args):
    started = time.perf_counter()
    function(*args)
    return time.perf_counter() - started


def percentiles(what, seconds):
    ordered = sorted(seconds)
    return {f"{what}_p{p}": ordered[len(ordered) * p // 100] * 1000 for p in PERCENTS}


def tick_percentiles(client):
    tick = client.stats()["tick"]
    return {f"tick_p{p}": tick[f"p{p}_us"] / 1000 for p in PERCENTS}


def report_percentiles(ours, peer="", theirs=None):
    """Whichever of them `ours` has, and beside those that `theirs` has too."""
    for what in ("reply", "tick"):
        for p in PERCENTS:
            key = f"{what}_p{p}"
            beside = (peer, theirs[key]) if key in (theirs or {}) else ()
            if key in ours:
                report.row(f"… {what} p{p}, ms", ours[key], *beside)
