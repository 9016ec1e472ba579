"""Runs the seeded tests at length. Each section of a tests/*/soak.ini is one part."""

import argparse
import configparser
import contextlib
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
PLAIN = Path(os.environ.get("WORLDD_BUILD", PROJECT / "build")).resolve()

# What each build adds to the plain one's folder name, and to its options.
BUILDS = {
    "plain": ("", []),
    "asan": ("-asan", ["-DWORLDD_SANITIZE=ON"]),
    "tsan": ("-tsan", ["-DWORLDD_TSAN=ON"]),
    "fuzz": (
        "-fuzz",
        ["-DWORLDD_FUZZ=ON", "-DWORLDD_SANITIZE=ON", "-DCMAKE_C_COMPILER=clang"],
    ),
}
LENGTHS = ["seeds", "seconds"]


def read_parts():
    files = configparser.ConfigParser(interpolation=None)
    files.read(sorted(PROJECT.glob("tests/*/soak.ini")))
    return {name: files[name] for name in files.sections()}


def read_arguments(parts):
    listing = "".join(f"\n  {name:14} {part['about']}" for name, part in parts.items())
    parser = argparse.ArgumentParser(
        prog="./dev soak",
        description="Runs the seeded tests at length: the parts named, or all.",
        epilog="parts:" + listing,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--seed", type=int, help="the first seed; random by default")
    parser.add_argument("--seeds", type=int, help="how many, in place of the part's")
    parser.add_argument("--seconds", type=int, help="how long, for a timed part")
    parser.add_argument("--build", choices=BUILDS, help="in place of the part's")
    arguments = parser.parse_intermixed_args()
    for name in arguments.parts:
        if name not in parts:
            parser.error(f"there is no part '{name}'; there are {', '.join(parts)}")
    if arguments.seed is None:
        arguments.seed = random.randrange(1, 10**9)
    return arguments


def build(kind, targets):
    """Returns its folder, or None if it fails."""
    suffix, options = BUILDS[kind]
    folder = f"{PLAIN}{suffix}"
    configure = ["cmake", "-S", PROJECT, "-B", folder, "-G", "Ninja"]
    configure += ["--log-level=WARNING", "-DWORLDD_TESTS=ON", *options]
    make = ["ninja", "-C", folder, "-j", str(len(os.sched_getaffinity(0))), *targets]
    failed = subprocess.call(configure) or subprocess.call(make)
    return None if failed else folder


def run(command, settings, limit_seconds):
    """Ends whatever the command started, however it ends itself."""
    process = subprocess.Popen(
        ["bash", "-euc", command],
        cwd=PROJECT,
        env={**os.environ, **settings},
        stdin=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        return "FAILED" if process.wait(limit_seconds) else "passed"
    except subprocess.TimeoutExpired:
        return "TIMED OUT"
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def run_part(name, part, arguments):
    """Returns its outcome, and the command that runs it again."""
    kind = arguments.build or part.get("build", "plain")
    replay = f"./dev soak {name} --build {kind} --seed {arguments.seed}"
    settings = {"TEST_SEED": str(arguments.seed)}
    limit_seconds = 60 * part.getint("limit_minutes", 60)
    for length in filter(part.get, LENGTHS):
        chosen = getattr(arguments, length) or part.getint(length)
        settings[f"TEST_{length.upper()}"] = str(chosen)
        replay += f" --{length} {chosen}"
        limit_seconds *= max(1, chosen / part.getint(length))
    print(f"==> {name}: {part['about']}\n==> {replay}", flush=True)
    folder = build(kind, part["targets"].split())
    if not folder:
        return "NOT BUILT", replay
    settings["WORLDD_BUILD"] = folder
    # Without this Criterion reports a leak, but passes.
    settings["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "abort_on_error=1")
    return run(part["command"], settings, limit_seconds), replay


def main():
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    parts = read_parts()
    arguments = read_arguments(parts)
    lines, passed = [], True
    for name in arguments.parts or parts:
        began = time.monotonic()
        outcome, replay = run_part(name, parts[name], arguments)
        passed &= outcome == "passed"
        lines.append(
            f"{name:14} {outcome:9} {time.monotonic() - began:6.0f} s  {replay}"
        )
    print("", *lines, sep="\n")
    if not passed:
        print("\nA failure names its seed. Replay that alone with --seed N --seeds 1.")
    return 0 if passed else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
