"""Runs each target under libFuzzer for so much CPU time, two at a time, in turns.

The folder keeps corpora, logs, failing inputs and STATUS. A target that fails waits for
a newer program, and a later run goes on from where this one stopped.
"""

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
TARGETS = sorted(path.stem for path in HERE.glob("targets/*.c"))
TURN_SECONDS = 150
AT_ONCE = 2


class Target:
    def __init__(self, name, folder):
        self.name = name
        self.folder = folder / name
        self.process = None
        self.asked_to_stop = False
        (self.folder / "corpus").mkdir(parents=True, exist_ok=True)
        self.totals = {"cpu_seconds": 0, "executions": 0, "edges": 0, "findings": 0}
        self.failed_program = None
        if (self.folder / "totals.json").exists():
            self.totals = json.loads((self.folder / "totals.json").read_text())

    def start(self, program, seconds):
        self.program_time = program.stat().st_mtime_ns
        self.turn_seconds = min(TURN_SECONDS, seconds - self.totals["cpu_seconds"])
        self.asked_to_stop = False
        self.log = self.folder / f"{len(list(self.folder.glob('*.log'))) + 1}.log"
        command = [program, f"--target={self.name}", f"--folder={HERE}"]
        command += ["--write-seeds=corpus", "-max_len=16384", "-timeout=120"]
        command += ["-malloc_limit_mb=256", "-print_final_stats=1", "corpus"]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command, cwd=self.folder, stdout=log, stderr=log
            )

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    def attend(self):
        """libFuzzer's own time limit is on the wall clock, so this keeps the time."""
        used_seconds = self.cpu_seconds()
        if self.process.poll() is not None:
            self.finish(used_seconds)
        elif used_seconds > self.turn_seconds and not self.asked_to_stop:
            self.process.send_signal(signal.SIGUSR1)
            self.asked_to_stop = True

    def finish(self, used_seconds):
        text = self.log.read_text(errors="replace")
        counts = re.findall(r"number_of_executed_units: (\d+)", text) or [0]
        edges = re.findall(r" cov: (\d+) ", text) or [self.totals["edges"]]
        self.totals["cpu_seconds"] += used_seconds
        self.totals["executions"] += int(counts[-1])
        self.totals["edges"] = int(edges[-1])
        if self.process.returncode != 0:
            self.totals["findings"] += 1
            self.failed_program = self.program_time
            print(f"{self.name} failed: see {self.log}", flush=True)
        else:
            self.failed_program = None
        (self.folder / "totals.json").write_text(json.dumps(self.totals))
        self.process = None

    def status(self):
        state = "running" if self.process else "FAILED" if self.failed_program else ""
        figures = " ".join(f"{key}={value:.0f}" for key, value in self.totals.items())
        return f"{self.name:9} {figures} {state}\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="a build of fuzz with libFuzzer")
    parser.add_argument("folder", type=Path)
    parser.add_argument("seconds", type=int, help="of CPU time, for each target")
    arguments = parser.parse_args()
    program = arguments.program.resolve()
    targets = [Target(name, arguments.folder) for name in TARGETS]
    while True:
        for target in targets:
            if target.process:
                target.attend()
        waiting = [
            target
            for target in sorted(targets, key=lambda t: t.totals["cpu_seconds"])
            if not target.process
            and target.totals["cpu_seconds"] < arguments.seconds
            and target.failed_program != program.stat().st_mtime_ns
        ]
        running = sum(bool(target.process) for target in targets)
        for target in waiting[: AT_ONCE - running]:
            target.start(program, arguments.seconds)
        status = "".join(target.status() for target in targets)
        (arguments.folder / "STATUS.new").write_text(status)
        (arguments.folder / "STATUS.new").replace(arguments.folder / "STATUS")
        if not running and not waiting:
            print(status, end="")
            return any(target.failed_program for target in targets)
        time.sleep(0.5)


if __name__ == "__main__":
    sys.exit(main())
