"""Movers replicated to many clients, beside Colyseus."""

import math
from dataclasses import replace

import growth
import movers
import report
from audience import holds, report_delays
from movers import Field, on_colyseus, on_worldd
from servers import peak_megabytes, resident_megabytes

INTEREST = Field(10_000)
BROADCAST = Field(1_000, radius=None)
SEARCH_SPAN, SEARCH_STEPS = 16, 5


def measure(start, field, clients, warm_up_seconds=3, seconds=5, **options):
    with start(field) as server:
        found = movers.watch(server, clients, warm_up_seconds, seconds, **options)
        found["memory"] = resident_megabytes(server.process)
        found["peak"] = peak_megabytes(server.process)
    return found


def measure_worldd(field, clients, **options):
    found = measure(on_worldd, field, clients, **options)
    assert report.quick() or holds(found), f"it did not keep up: {found}"
    return found


def measure_colyseus(field, clients):
    """It is charged for the ticks that it manages."""
    found = measure(on_colyseus, field, clients)
    assert found["has_deltas"], f"deltas are missing: {found}"
    return found


def beside_colyseus(runs, measure_it, **ours):
    peer = measure_it if movers.has_colyseus() else None
    return report.medians(runs, **ours, colyseus=peer)


def interest(runs):
    clients = report.sized(200, 20)
    found = beside_colyseus(
        runs,
        lambda: measure_colyseus(INTEREST, clients),
        exact=lambda: measure_worldd(INTEREST, clients),
        rounded=lambda: measure_worldd(replace(INTEREST, precision=0.01), clients),
    )

    def row(work, side, figure, *target, **options):
        theirs = (found["colyseus"] or {}).get(figure)
        report.row(work, found[side][figure], "Colyseus", theirs, *target, **options)

    row("Interest: server CPU, ms a tick", "exact", "cpu", 1 / 12, key="interest_cpu")
    row("… with precision 0.01", "rounded", "cpu", 1 / 12)
    row("… bytes a client a tick, exact floats", "exact", "bytes", 0.8)
    row("… with precision 0.01", "rounded", "bytes", 0.3)
    row("… resident memory, MB", "exact", "memory", 0.25)
    row("… ticks a second", "exact", "hz", more_is_better=True)
    report_delays(found["exact"])


def broadcast(runs):
    clients = report.sized(100, 10)
    found = beside_colyseus(
        runs,
        lambda: measure_colyseus(BROADCAST, clients),
        ours=lambda: measure_worldd(BROADCAST, clients),
    )
    ours, theirs = found["ours"], found["colyseus"] or {}
    for figure, work, target in (
        ("cpu", "Broadcast: server CPU, ms a tick", 1 / 1.5),
        ("bytes", "… bytes a client a tick", None),
    ):
        report.row(work, ours[figure], "Colyseus", theirs.get(figure), target)
    report_delays(ours)


def most_held(start, fewest):
    """Bisects from `fewest` clients to SEARCH_SPAN times as many, on one server."""
    low, high, best = fewest, fewest * SEARCH_SPAN, None
    with start(INTEREST) as server:

        def attempt(clients, seconds=2.5):
            return movers.watch(server, clients, 0.5, seconds) | {"clients": clients}

        attempt(low, seconds=1.5)
        for _ in range(report.sized(SEARCH_STEPS, 1)):
            found = attempt(round(math.sqrt(low * high)))
            if holds(found):
                low, best = found["clients"], found
            else:
                high = found["clients"]
        best = best or attempt(low)
    assert report.quick() or holds(best), f"not even {low} clients are held: {best}"
    return best


def clients_held(runs):
    found = beside_colyseus(
        runs,
        lambda: most_held(on_colyseus, report.sized(40, 4)),
        ours=lambda: most_held(on_worldd, report.sized(800, 40)),
    )
    report.row(
        "Clients held at 20 Hz",
        found["ours"]["clients"],
        "Colyseus",
        (found["colyseus"] or {}).get("clients"),
        ratio_at_least=10,
        key="clients_held",
    )
    # On a new server, since the percentiles of its ticks would cover the other trials.
    held = int(found["ours"]["clients"])
    again = report.medians(
        runs, ours=lambda: measure(on_worldd, INTEREST, held, 0.5, 3)
    )
    report_delays(again["ours"])


def million_movers(runs):
    entities, clients = report.sized((1_000_000, 1_000), (40_000, 40))
    side = INTEREST.side * math.sqrt(entities / INTEREST.entities)
    field = replace(INTEREST, entities=entities, side=side, save="snapshot")

    def measure_once():
        found = measure(on_worldd, field, clients, warm_up_seconds=1, seconds=8)
        return found | {"holds": holds(found)}

    found = report.medians(runs, ours=measure_once)["ours"]
    work = "A million movers and 1,000 clients hold 20 Hz"
    report.holds(work, found["holds"], key="million_movers")
    report.row("… peak memory, MB", found["peak"], at_most=300)
    report.row("… server CPU, ms a tick", found["cpu"])
    report_delays(found)


def cost_of_each(clients, subscriptions):
    options = {"warm_up_seconds": 0.5, "seconds": 2, "subscriptions": subscriptions}
    found, count = measure_worldd(INTEREST, clients, **options), clients * subscriptions
    return {figure: found[figure] * 1000 / count for figure in ("cpu", "memory")}


def more_clients(runs):
    growth.compare(
        runs,
        lambda count: cost_of_each(count, 1),
        1_000,
        ("cpu", "A client among {:,}: server CPU, µs a tick"),
        ("memory", "… its share of resident memory, kB"),
    )


def more_subscriptions(runs):
    clients = report.sized(100, 2)
    growth.compare(
        runs,
        lambda count: cost_of_each(clients, count // clients),
        3_000,
        ("cpu", "A subscription among {:,}: server CPU, µs a tick"),
        ("memory", "… its share of resident memory, kB"),
    )


WORKLOADS = {
    run.__name__: run for run in (interest, broadcast, clients_held, million_movers)
}
GROWTH = {"more_clients": more_clients, "more_subscriptions": more_subscriptions}
