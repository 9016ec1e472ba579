"""A reader of packed deltas that knows only what docs/packed-deltas.md says."""

import re
import struct

import msgpack

COMPLETE, RESET, HAS_SEQ, HAS_LAYOUT = 1, 2, 4, 8
GONE, LEAVE, ENTER, UNSET, VALUE, MOVE = range(1, 7)
FLOATS = {"f32": struct.Struct("<f"), "f64": struct.Struct("<d")}


def unzigzag(number):
    return -(number + 1) // 2 if number % 2 else number // 2


class Reader:
    def __init__(self, data):
        self.data = data
        self.position = 0

    def at_end(self):
        return self.position == len(self.data)

    def take(self, size):
        start, self.position = self.position, self.position + size
        assert self.position <= len(self.data), "the delta is cut short"
        return self.data[start : self.position]

    def byte(self):
        return self.take(1)[0]

    def uint(self):
        number = 0
        for shift in range(0, 64, 7):
            byte = self.byte()
            number |= (byte & 0x7F) << shift
            if byte < 0x80:
                return number
        raise AssertionError("a uint has more than 64 bits")

    def int(self):
        return unzigzag(self.uint())

    def float(self, kind):
        return FLOATS[kind].unpack(self.take(FLOATS[kind].size))[0]

    def sized(self):
        return self.take(self.uint())

    def message_pack(self):
        data = self.sized()
        return msgpack.unpackb(data, strict_map_key=False) if data else None


class PackedDecoder:
    """Turns one subscription's packed deltas into the plain ones that they mean."""

    def __init__(self):
        self.layout = None

    def decode(self, data, copy):
        """`copy` is the subscriber's, as it stands before this delta."""
        reader = Reader(data)
        sub, flags = reader.uint(), reader.byte()
        delta = {"sub": sub, "tick": reader.uint(), "time": reader.float("f64")}
        delta.update(complete=bool(flags & COMPLETE), reset=bool(flags & RESET))
        delta["seq"] = reader.uint() if flags & HAS_SEQ else None
        if flags & HAS_LAYOUT:
            self.layout = reader.message_pack()
        else:
            assert self.layout and not delta["reset"], "this delta needs a layout"
        delta["epoch"] = self.layout["epoch"]
        return {**delta, **self._sections(reader, copy)}

    def _sections(self, reader, copy):
        components = {c["id"]: c for c in self.layout["components"]}
        dropped, enter, update, unset = {GONE: [], LEAVE: []}, {}, {}, {}
        last_kind = GONE
        while not reader.at_end():
            kind = reader.byte()
            assert min(last_kind, VALUE) <= kind <= MOVE, "sections are out of order"
            last_kind = kind
            component = components[reader.uint()] if kind >= UNSET else None
            for entity in self._entities(reader):
                if kind in dropped:
                    dropped[kind].append(entity)
                elif kind == ENTER:
                    enter[entity] = {}
                elif kind == UNSET:
                    unset.setdefault(entity, []).append(component["name"])
                else:
                    name, precision = component["name"], component["precision"]
                    old = copy[entity][name] if kind == MOVE else None
                    row = (enter if entity in enter else update).setdefault(entity, {})
                    row[name] = self._value(reader, component["type"], precision, old)
        rows = {"enter": enter, "update": update, "unset": unset}
        lists = {key: list(map(list, row.items())) for key, row in rows.items()}
        return {"gone": dropped[GONE], "leave": dropped[LEAVE], **lists}

    @staticmethod
    def _entities(reader):
        entity = 0
        for _ in range(reader.uint()):
            gap = reader.uint()
            assert gap > 0, "an entity comes twice in a section"
            entity += gap
            yield entity

    def _value(self, reader, kind, precision, old):
        """With an `old` value, floats are moves from its own."""

        def part(part_kind, key):
            old_part = None if old is None else old[key]
            return self._value(reader, part_kind, precision, old_part)

        if array := re.fullmatch(r"(.+)\[(\d*)\]", kind):
            assert array[2] or old is None, "a list cannot move"
            length = int(array[2]) if array[2] else reader.uint()
            return [part(array[1], i) for i in range(length)]
        if kind in FLOATS:
            return self._float(reader, kind, precision, old)
        if re.fullmatch(r"[iu](8|16|32|64)", kind):
            return reader.int() if kind[0] == "i" else reader.uint()
        match kind:
            case "bool":
                return [False, True][reader.byte()]
            case "entity":
                return reader.uint() or None
            case "string":
                return reader.sized().decode()
            case "bytes":
                return reader.sized()
            case "any":
                return reader.message_pack()
        fields = self.layout["types"][kind]
        return {name: part(fields[name], name) for name in sorted(fields)} or True

    @staticmethod
    def _float(reader, kind, precision, old):
        if precision is None:
            return reader.float(kind)
        if old is not None:
            return (round(old / precision) + reader.int()) * precision
        number = reader.uint()
        return unzigzag(number - 1) * precision if number else reader.float(kind)
