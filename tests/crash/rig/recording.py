"""A daemon whose disk is recorded, and what it has promised at each point."""

import collections
import fcntl
import shutil

from . import story
from .disk import ALL_KEPT, read_image, read_trace, record
from .panel import preload

# From `position` in the trace on, a start with `game` must find one of `states`.
Promise = collections.namedtuple("Promise", "position name game states")


class Recording:
    def __init__(self, folder, top, *libraries):
        self.daemon = story.make_daemon(folder)
        self.panel = preload(self.daemon, *libraries, "disk")
        self.disk, self.trace = record(self.daemon, top)
        self.promises = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        story.end(self.daemon)
        shutil.rmtree(self.daemon.folder)

    @property
    def position(self):
        return self.trace.stat().st_size

    def promise(self, name, game, *states):
        self.promises.append(Promise(self.position, name, game, states))

    def take(self, step, before, after):
        # A start finishes what an interrupted start began.
        possible = [after] if step.action is story.start else [before, after]
        self.promise(f"during {step.name}", step.game, *possible)
        story.take(self.daemon, step)
        self.promise(f"after {step.name}", step.game, after)

    def go_on(self, inquest):
        """After a crash or a fault: the last promise holds, and writes work again."""
        daemon, last = self.daemon, self.promises[-1]
        if not daemon.process:
            daemon.write_game(last.game)
            daemon.start()
        story.wait_until_open(daemon)
        found = story.look(daemon)
        objection = story.objection(found, last.states, inquest.past)
        assert not objection, f"{last.name}: {objection}"
        for name in found:
            began = self.position
            with story.enter(daemon, name) as client:
                client.create({"Name": "survivor"})
            answered = self.position
            written = {**found, name: story.look_at(daemon, name)}
            inquest.past.add(written[name].contents)
            going = last._replace(name=f"going on {last.name}")
            self.promises += [
                going._replace(position=began, states=[*last.states, found, written]),
                going._replace(position=answered, states=[written]),
            ]
            found = written

    def replay(self):
        """Moves the disk on, and gives each change with the promises that then hold."""
        with self.trace.open() as trace:
            fcntl.flock(trace, fcntl.LOCK_EX)
            story.end(self.daemon)
        for change in read_trace(self.trace):
            self.disk.apply(change)
            earlier = [each for each in self.promises if each.position < change.end]
            now = [each for each in self.promises if each.position == change.end]
            yield change, earlier[-1:] + now
        model = self.disk.top.after(ALL_KEPT)["data"]
        real = read_image(self.daemon.data)
        unseen = [name for name in {*model, *real} if model.get(name) != real.get(name)]
        assert all(name.endswith("-shm") for name in unseen), "the trace is not whole"
