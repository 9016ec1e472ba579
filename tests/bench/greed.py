"""The worst that guests can do within the default limits, beside an honest player."""

import contextlib
import random
import time

import audience
import report
from audience import TICK_RATE, WebSocket, framed
from servers import cpu_seconds, worldd
from support import near, pack_request

MOVERS, SIDE = 10_000, 1000


def dear_query(limits, salt):
    """Every mover passes every term. The salt keeps it from being shared."""
    terms = range(limits["query_terms"])
    return {"where": [["Position.x", ">", -10 - salt - n] for n in terms]}


def subscribe(link, limits, salt):
    """Half search in vain, and half have every mover encoded."""
    for n in range(limits["player_subscriptions"]):
        options = {"select": []} if n % 2 else {}
        query = dear_query(limits, salt * limits["player_subscriptions"] + n)
        link.send(pack_request(1, "subscribe", query, options))


def request(link, limits, salt):
    """In every tick: a sorted page of every mover, or a command of some 30 ms."""
    everyone = near(10 * SIDE, at=[salt, 0]), {"order": "@distance"}
    asked = ("query", *everyone) if salt % 2 else ("call", "think")
    link.every_tick = framed(pack_request(1, *asked))


def join_guests(daemon, guests, attack):
    limits = daemon.connect().stats()["limits"]
    identities = [f"guest{n}" for n in range(guests)] * limits["player_connections"]

    def begin_joining(identity):
        link = WebSocket(daemon.address[1], "/ws")
        link.send(pack_request(1, "join", "main", {"identity": identity}))
        return link

    links = audience.in_groups(sorted(identities), begin_joining)
    for salt, link in enumerate(links):
        attack(link, limits, salt)
    return links


def play(honest, seconds):
    """Times a read and a command, at random moments. Gives each one's times in ms."""
    waits, end = {"ping": [], "call": []}, time.monotonic() + seconds
    while time.monotonic() < end:
        for method, *args in (["ping"], ["call", "wave"]):
            time.sleep(random.random() / TICK_RATE)
            start = time.monotonic()
            honest.request(method, *args)
            waits[method].append((time.monotonic() - start) * 1000)
    return {method: sorted(taken) for method, taken in waits.items()}


def measure(guests, attack):
    with contextlib.ExitStack() as stack:
        options = {"entities": MOVERS, "side": SIDE, "save": "commit", "commands": True}
        daemon = stack.enter_context(worldd(game="movers", **options))
        honest = daemon.join("honest", ack="applied")
        honest.subscribe(near(50, of=1), format="packed")
        if guests:
            stack.enter_context(audience.counting(join_guests(daemon, guests, attack)))
        play(honest, report.sized(3, 0.3))

        def sample():
            tick = honest.ping()["tick"]
            deltas = len(honest.notifications)
            return tick, deltas, time.monotonic(), cpu_seconds(daemon.process)

        before = sample()
        waits = play(honest, report.sized(8, 1))
        ticks, deltas, elapsed, cpu = (b - a for a, b in zip(before, sample()))
    found = {"hz": ticks / elapsed, "deltas": deltas / elapsed, "cpu": cpu / elapsed}
    for method, taken in waits.items():
        found |= {f"{method}_p50": taken[len(taken) // 2], f"{method}_max": taken[-1]}
    return found


def greedy_guests(runs):
    many = report.sized(100, 5)
    cases = {"No guests": (0, None)}
    for guests, who in ((1, "1 guest"), (many, f"{many} guests")):
        cases[f"{who} subscribing"] = guests, subscribe
        cases[f"{who} asking"] = guests, request
    sides = {name: lambda case=case: measure(*case) for name, case in cases.items()}
    # The span begins and ends part way through a tick.
    least_hz = 0.98 * TICK_RATE
    for name, found in report.medians(runs, **sides).items():
        report.row(f"{name}: ticks a second", found["hz"], at_least=least_hz)
        report.row(
            "… the honest player's deltas a second", found["deltas"], at_least=least_hz
        )
        for method, what in (("ping", "read"), ("call", "command")):
            report.row(f"… their {what}, p50, ms", found[f"{method}_p50"])
            report.row(f"… their slowest {what}, ms", found[f"{method}_max"])
        report.row("… cores that the server uses", found["cpu"])


WORKLOADS = {"greedy_guests": greedy_guests}
