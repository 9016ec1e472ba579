"""What a power cut can leave of the changes that preload/disk.c has recorded.

It promises no more than POSIX and a disk do. Until a file is synced, each sector of
each write to it may be there or not, whatever became of the others, and space that was
added may hold rubbish. Until a folder is synced, so may each change of its names. After
a sync fails, as on Linux, its writes still read back but no later sync stores them.
"""

import collections
import shutil
import struct
from pathlib import Path

SECTOR_BYTES = 512
HEAD = struct.Struct("=4Q")
KINDS = "create mkdir rename unlink write truncate sync failed_sync".split()

# `end` is its position in the trace.
Change = collections.namedtuple("Change", "kind inode offset data end")

# A fate is one of these, or a random.Random that decides each case.
ALL_LOST, ALL_KEPT = "all lost", "all kept"


def read_trace(path):
    """A kill may have cut the last change short, before its call returned."""
    with path.open("rb") as trace:
        while len(head := trace.read(HEAD.size)) == HEAD.size:
            kind, inode, offset, size = HEAD.unpack(head)
            if len(data := trace.read(size)) == size:
                yield Change(KINDS[kind], inode, offset, data, trace.tell())


def put(content, offset, data):
    """With no data, it cuts or extends the content to `offset`."""
    content.extend(bytes(max(0, offset - len(content))))
    if data is None:
        del content[offset:]
    else:
        content[offset : offset + len(data)] = data


def tear(content, offset, data, dice):
    end = offset + len(data)
    if len(content) < end and dice.random() < 0.5:
        content.extend(dice.randbytes(end - len(content)))
    first = offset - offset % SECTOR_BYTES
    cut, scattered = dice.randrange(first, end), dice.random() < 0.5
    for sector in range(first, end, SECTOR_BYTES):
        if dice.random() < 0.9 if scattered else sector < cut:
            start = max(sector, offset)
            put(content, start, data[start - offset : sector + SECTOR_BYTES - offset])


class File:
    def __init__(self, content=b""):
        self.stored, self.cached = bytearray(content), bytearray(content)
        self.unsynced = []

    def change(self, offset, data):
        put(self.cached, offset, data)
        self.unsynced.append((offset, data))

    def sync(self):
        for change in self.unsynced:
            put(self.stored, *change)
        self.unsynced = []

    def fail_to_sync(self):
        self.unsynced = [change for change in self.unsynced if change[1] is None]

    def after(self, fate):
        if fate in (ALL_LOST, ALL_KEPT):
            return bytes(self.stored if fate == ALL_LOST else self.cached)
        content, luck = bytearray(self.stored), fate.choice([0.3, 0.7, 0.95])
        for offset, data in self.unsynced:
            if fate.random() < luck:
                put(content, offset, data)
            elif data and fate.random() < 0.5:
                tear(content, offset, data, fate)
        return bytes(content)


class Folder:
    """A change is all or nothing. It maps names to nodes, or to None to remove them."""

    def __init__(self, entries=()):
        self.stored, self.cached = dict(entries), dict(entries)
        self.unsynced = []

    def change(self, entries):
        self.cached.update(entries)
        self.unsynced.append(entries)

    def sync(self):
        self.stored, self.unsynced = dict(self.cached), []

    def fail_to_sync(self):
        pass

    def after(self, fate):
        """An image: a map from each name to bytes, or to another such map."""
        entries = dict(self.stored)
        for change in self.unsynced:
            if fate == ALL_KEPT or (fate != ALL_LOST and fate.random() < 0.5):
                entries.update(change)
        return {name: node.after(fate) for name, node in entries.items() if node}


def node_of(image):
    if isinstance(image, bytes):
        return File(image)
    return Folder({name: node_of(inner) for name, inner in image.items()})


def read_image(path):
    if path.is_file():
        return path.read_bytes()
    return {inner.name: read_image(inner) for inner in path.iterdir()}


def write_image(path, image):
    if isinstance(image, bytes):
        path.write_bytes(image)
        return
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir()
    for name, inner in image.items():
        write_image(path / name, inner)


class Disk:
    """Fills the real folder `root` from the Folder `top`, and then follows a trace."""

    def __init__(self, root, top):
        self.root, self.top, self.by_inode = root, top, {}
        write_image(root, top.after(ALL_KEPT))
        self._learn_inodes(root, top)

    def _learn_inodes(self, path, node):
        self.by_inode[path.stat().st_ino] = node
        if isinstance(node, Folder):
            for name, inner in node.cached.items():
                if inner:
                    self._learn_inodes(path / name, inner)

    def _find(self, path):
        *outer, name = Path(path.decode()).relative_to(self.root).parts
        folder = self.top
        for step in outer:
            folder = folder.cached[step]
        return folder, name

    def apply(self, change):
        if change.kind in ("create", "mkdir"):
            folder, name = self._find(change.data)
            self.by_inode[change.inode] = node_of({} if change.kind == "mkdir" else b"")
            folder.change({name: self.by_inode[change.inode]})
        elif change.kind == "rename":
            (folder, old), (_, new) = map(self._find, change.data.split(b"\n"))
            folder.change({old: None, new: folder.cached[old]})
        elif change.kind == "unlink":
            folder, name = self._find(change.data)
            folder.change({name: None})
        elif change.kind == "sync":
            self.by_inode[change.inode].sync()
        elif change.kind == "failed_sync":
            self.by_inode[change.inode].fail_to_sync()
        else:
            self.by_inode[change.inode].change(change.offset, change.data or None)


def record(daemon, top):
    """Puts the daemon, which preloads "disk", on a Disk. Gives that and its trace."""
    disk, trace = Disk(daemon.folder / "disk", top), daemon.folder / "trace"
    trace.write_bytes(b"")
    daemon.data = disk.root / "data"
    daemon.env.update(FAULT_ROOT=str(disk.root), FAULT_TRACE=str(trace))
    return disk, trace
