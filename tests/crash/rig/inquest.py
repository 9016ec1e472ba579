"""Has the real daemon, and verify, open what a power cut has left."""

import hashlib
import random

from support import StartFailed

from . import story
from .disk import ALL_KEPT, ALL_LOST, read_image, write_image


def fingerprint(image):
    if isinstance(image, bytes):
        return hashlib.sha1(image).digest()
    return tuple(sorted((name, fingerprint(inner)) for name, inner in image.items()))


class Inquest:
    def __init__(self, folder, states, seed, tally):
        self.daemon = story.make_daemon(folder)
        self.daemon.data = folder / "disk/data"
        self.past = {world.contents for state in states for world in state.values()}
        self.seed, self.tally = seed, tally
        self.findings = {}

    def open(self, image, game):
        key = fingerprint(image), game
        if key not in self.findings:
            self.tally["folders opened"] += 1
            self.findings[key] = self._open(image, game)
        return self.findings[key]

    def _open(self, image, game):
        daemon, root = self.daemon, self.daemon.data.parent
        write_image(root, image)
        if "main.sqlite" in image.get("data", ()):
            verified = story.offline("verify", daemon.data)
            assert verified.returncode == 0, verified.stdout + verified.stderr
            assert read_image(root) == image, "verify changed a file"
        daemon.write_game(game)
        try:
            return story.look(daemon.start())
        finally:
            story.end(daemon)

    def check(self, image, promises, where):
        for promise in promises:
            what = f"{where}, {promise.name}"
            try:
                found = self.open(image, promise.game)
            except (AssertionError, StartFailed) as failure:
                raise AssertionError(f"{what}: {failure}") from failure
            objection = story.objection(found, promise.states, self.past)
            assert not objection, f"{what}: {objection}"

    def cut_power(self, disk, change, promises, fates):
        """A fate is ALL_LOST, ALL_KEPT, or a number for one that the seed decides."""
        self.tally["crash points"] += 1
        for fate in fates:
            where = (
                f"seed {self.seed}, {change.kind} ending at {change.end}, fate {fate}"
            )
            dice = fate if fate in (ALL_LOST, ALL_KEPT) else random.Random(where)
            self.tally["outcomes"] += 1
            self.check(disk.top.after(dice), promises, where)
