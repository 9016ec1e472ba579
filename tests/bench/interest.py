"""Movers replicated to clients that each see those near one, beside Colyseus."""

import json
import shutil
import subprocess

import report
from servers import HERE, cpu_seconds, free_port, resident_megabytes, running, worldd

NODE = HERE / "node"
TICK_RATE = 20
PIPED = {"stdout": subprocess.PIPE, "text": True}


def watch(kind, server, port, precision=0):
    with running("node", NODE / "clients.js", kind, port, precision, **PIPED) as tool:
        assert tool.stdout.readline() == "begun\n", f"the clients of {kind} failed"
        before = cpu_seconds(server)
        found = json.loads(tool.stdout.readline())
        found["cpu"] = (cpu_seconds(server) - before) * 1000 / found["ticks"]
        found["memory"] = resident_megabytes(server)
        assert tool.wait() == 0, f"the SDK's copy differs from {kind}"
    assert (
        found["fewest_deltas"] >= 0.99 * found["ticks"]
    ), f"deltas are missing: {found}"
    return found


def measure_worldd(**options):
    with worldd("--paused", game="interest", **options) as daemon:
        found = watch("worldd", daemon.process, daemon.address[1], **options)
        tick = daemon.connect().stats()["tick"]
    assert found["hz"] >= 0.99 * TICK_RATE, f"simulated time slipped: {found}"
    return found | {f"tick_{p}": tick[f"{p}_us"] / 1000 for p in ("p50", "p99")}


def measure_colyseus():
    port = free_port()
    command = ["env", "NODE_ENV=production", "node", NODE / "colyseus_server.js", port]
    with running(*command, **PIPED) as server:
        assert "ready\n" in server.stdout, "Colyseus did not start"
        return watch("colyseus", server, port)


def install_packages():
    if not shutil.which("npm"):
        return False
    report.say(f"Installing Colyseus from npm into {NODE / 'node_modules'}")
    command = ["npm", "ci", "--no-audit", "--no-fund", "--loglevel=error"]
    return subprocess.call(command, cwd=NODE, stdout=2) == 0


def run(runs):
    if not install_packages():
        report.say("The interest workload needs Node 20 and npm: it is not run")
        return
    found = report.medians(
        runs,
        exact=measure_worldd,
        rounded=lambda: measure_worldd(precision=0.01),
        colyseus=measure_colyseus,
    )
    for side, key, work, target in (
        ("exact", "cpu", "Interest: server CPU, ms a tick", 1 / 12),
        ("rounded", "cpu", "… with precision 0.01", 1 / 12),
        ("exact", "bytes", "… bytes a client a tick, exact floats", 0.8),
        ("rounded", "bytes", "… with precision 0.01", 0.3),
        ("exact", "memory", "… resident memory, MB", 0.25),
        ("exact", "hz", "… ticks a second", None),
    ):
        report.row(work, found[side][key], "Colyseus", found["colyseus"][key], target)
    report.row("… tick p50, ms", found["exact"]["tick_p50"])
    report.row("… tick p99, ms", found["exact"]["tick_p99"])
