"""A client's copy of a subscription, which fails on any delta that does not fit it."""

from .packed import PackedDecoder, Reader


class Replica:
    """Deltas are applied only when a method is called, so a test decides when."""

    def __init__(self, client, query, **options):
        self.client = client
        self.id = client.request("subscribe", query, options)
        self.rows = {}
        self.deltas = []  # all that were applied, in the plain form
        self._decoder = PackedDecoder()

    @property
    def complete(self):
        return bool(self.deltas) and self.deltas[-1]["complete"]

    def wait_for(self, condition):
        """Applies deltas until the condition holds."""
        self._apply_received()
        while not condition():
            self.client.receive()
            self._apply_received()
        return self

    def completed(self):
        return self.wait_for(lambda: self.complete)

    def sync(self):
        """Applies what the daemon had sent by now, and returns those deltas."""
        start = len(self.deltas)
        self.client.ping()
        self.completed()
        return self.deltas[start:]

    def changes(self):
        """What the one delta since the last call holds, or {} if there was none."""
        deltas = self.sync()
        assert len(deltas) <= 1, deltas
        shapes = {"enter": dict, "update": dict, "leave": set, "gone": set}
        shapes["unset"] = lambda rows: {entity: set(names) for entity, names in rows}
        changes = {k: shapes[k](d[k]) for d in deltas for k in shapes if d.get(k)}
        assert changes or not deltas, f"a delta that says nothing: {deltas}"
        return changes

    def _apply_received(self):
        others = []
        for method, argument in self.client.notifications:
            if method == "delta" and argument["sub"] == self.id:
                self._apply(argument)
            elif method == "packed" and Reader(argument).uint() == self.id:
                self._apply(self._decoder.decode(argument, self.rows))
            else:
                others.append((method, argument))
        self.client.notifications[:] = others

    def _apply(self, delta):
        if self.deltas:
            assert delta["tick"] >= self.deltas[-1]["tick"]
        if delta.get("reset"):
            self.rows.clear()
        else:
            assert delta["complete"] or not self.complete
        for entity in delta.get("gone", []) + delta.get("leave", []):
            del self.rows[entity]
        for entity, values in delta.get("enter", []):
            assert entity not in self.rows, f"{entity} enters twice"
            self.rows[entity] = dict(values)
        for entity, names in delta.get("unset", []):
            for name in names:
                del self.rows[entity][name]
        for entity, values in delta.get("update", []):
            self.rows[entity].update(values)
        self.deltas.append(delta)
