"""Parents, children, and components that follow a parent's."""

import pytest

from support import everything, fails, ids


def chain(client, length, values=()):
    """Each is the child of the one before."""
    links = [["create", [list(values), {"parent": -n}]] for n in range(1, length)]
    return client.batch([["create", [list(values)]], *links])


def test_children_are_listed_in_the_order_attached(client):
    parent, a, b, c = client.create({}, count=4)
    assert client.attach(c, parent, "sword") is None
    client.attach(a, parent)
    client.attach(b, parent)
    assert client.family(parent) == {
        "parent": None,
        "children": [[c, "sword"], [a, None], [b, None]],
    }
    assert client.family(c) == {"parent": parent, "children": []}
    assert client.get(c) == {"@parent": {"entity": parent, "name": "sword"}}


def test_attaching_leaves_the_earlier_parent_and_frees_the_name(client):
    old, new = client.create({}, count=2)
    child = client.create({}, parent=old, name="pet")
    client.attach(child, new, "pet")
    client.attach(child, new, "pet")
    successor = client.create({}, parent=old, name="pet")
    assert client.family(old)["children"] == [[successor, "pet"]]
    assert client.family(new)["children"] == [[child, "pet"]]


def test_a_detached_child_outlives_its_parent(client):
    parent, child = chain(client, 2)
    assert client.detach(child) is None
    assert client.detach(child) is None
    assert client.destroy(parent) == 1
    assert everything(client) == {child: {}}


def test_a_cycle_is_refused(client):
    top, middle, bottom = chain(client, 3)
    before = everything(client)
    for child, parent in [(top, top), (top, bottom), (middle, bottom)]:
        with fails("conflict"):
            client.attach(child, parent)
        with fails("conflict"):
            client.set(child, {"@parent": {"entity": parent}})
    assert everything(client) == before


def test_a_siblings_name_is_refused(client):
    parent, other = chain(client, 2)
    client.create({}, parent=parent, name="sword")
    before = everything(client)
    with fails("conflict", "sword"):
        client.attach(other, parent, "sword")
    with fails("conflict", "sword"):
        client.create({}, parent=parent, name="sword")
    with fails("conflict", "twin"):
        client.create({}, parent=parent, name="twin", count=2)
    assert everything(client) == before


def test_the_dead_join_no_family(client):
    alive, dead = client.create({}, count=2)
    client.destroy(dead)
    for request in [
        ("attach", alive, dead),
        ("attach", dead, alive),
        ("create", {}, {"parent": dead}),
    ]:
        with fails("no_such_entity", dead):
            client.request(*request)
    assert everything(client) == {alive: {}}


def test_writing_the_parent_component_attaches_and_detaches(client):
    parent = client.create({})
    child = client.create({"@parent": {"entity": parent, "name": "a"}})
    client.set(child, {"@parent": {"name": "b"}})
    assert client.family(parent)["children"] == [[child, "b"]]
    assert client.remove(child, ["@parent"]) == 1
    assert client.family(parent)["children"] == []


def test_destruction_goes_down_and_not_up(client):
    top, middle, bottom = chain(client, 3)
    sibling = client.create({}, parent=top)
    assert client.destroy([bottom, middle]) == 2
    assert client.family(top)["children"] == [[sibling, None]]
    assert client.destroy({}) == 2


def test_a_family_may_be_very_wide(client):
    parent = client.create({})
    children = client.create({}, parent=parent, count=100000)
    client.destroy(children[::2])
    assert [child for child, _ in client.family(parent)["children"]] == children[1::2]
    assert client.destroy(parent) == 50001


class TestOffsets:
    @pytest.fixture(autouse=True)
    def register_offset(self, client):
        client.register("Offset", {"x": "f32", "y": "f32"}, default={"x": 1})
        client.register("Position", "Offset", offset="Offset")

    @staticmethod
    def xs(client, entities):
        return [client.get(entity)["Position"]["x"] for entity in entities]

    def test_children_follow_in_the_same_tick_parents_first(self, client):
        entities = client.create(["Position", "Offset"], count=4)[::-1]
        for child, parent in zip(entities[:0:-1], entities[-2::-1]):
            client.attach(child, parent)
        assert self.xs(client, entities) == [0, 1, 2, 3]
        client.set(entities[0], {"Position": {"x": 100}})
        assert self.xs(client, entities) == [100, 101, 102, 103]
        client.set(entities[2], {"Offset": {"x": -1}})
        assert self.xs(client, entities) == [100, 101, 100, 101]
        near = {"component": "Position", "radius": 0, "at": [101, 0]}
        assert set(ids(client, {"near": near})) == {entities[1], entities[3]}

    def test_a_childs_own_write_lasts_only_until_the_end_of_the_tick(self, client):
        _, child = chain(client, 2, ["Position", "Offset"])
        _, during = client.pipeline(
            ("set", child, {"Position": {"x": 50}}), ("get", child, ["Position"])
        )
        assert during["Position"]["x"] == 50
        assert self.xs(client, [child]) == [1]

    def test_only_a_child_with_both_under_a_placed_parent_follows(self, client):
        parent = client.create({"Position": {"x": 10}})
        free = client.create({"Position": {"x": 5}}, parent=parent)
        bare = client.create(["Offset"], parent=parent)
        under = client.create({"Position": {"x": 7}, "Offset": {}}, parent=bare)
        assert self.xs(client, [free, under]) == [5, 7]
        assert not client.has(bare, ["Position"])
        client.add([free, bare], ["Position", "Offset"])
        assert self.xs(client, [free, bare, under]) == [11, 11, 12]

    def test_a_detached_child_stays_where_it_was(self, client):
        parent, child = chain(client, 2, ["Position", "Offset"])
        client.detach(child)
        client.set(parent, {"Position": {"x": 100}})
        assert self.xs(client, [child]) == [1]

    def test_the_deepest_family_follows_after_a_restart_too(self, daemon, client):
        depth = client.stats()["limits"]["family_depth"]
        top, *_, bottom = chain(client, depth, ["Position", "Offset"])
        client = daemon.restart(crash=True)
        assert self.xs(client, [bottom]) == [depth - 1]
        client.set(top, {"Position": {"x": 1}})
        assert self.xs(client, [bottom]) == [depth]
        assert client.destroy(top) == depth

    def test_an_offset_needs_the_same_numeric_type(self, client):
        client.register("Label", "string")
        for refusal in client.pipeline(
            ("register", "Spot", {"x": "f64"}, {"offset": "Offset"}),
            ("register", "Title", "string", {"offset": "Label"}),
            ("register", "Position", "Offset", {"offset": "Position"}),
            ("unregister", "Offset"),
        ):
            assert isinstance(refusal, Exception)
