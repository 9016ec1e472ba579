"""No layer calls or includes one that is above it or beside it."""

import pytest

from layers import calls, circles, includes
from support import PROJECT

ENGINE = "server/engine/"
LARGEST_CIRCLE = 8


def engine(folder, *public_headers):
    return [ENGINE + folder] + [f"{ENGINE}include/engine/{h}.h" for h in public_headers]


# Each layer's paths, and the layers that it may use, along with all that those may.
# A file belongs to the layer with the longest path that it starts with.
LAYERS = {
    "base": (["base/"], []),
    "ecs": (["ecs/"], ["base"]),
    "protocol": (["protocol/"], ["ecs"]),
    "persistence": (["persistence/"], ["base"]),
    "state": (engine("state/", "host", "commit", "host_request"), ["protocol"]),
    "query": (engine("query/"), ["state"]),
    "ops": (engine("ops/", "ops"), ["query"]),
    "methods": (engine("methods/"), ["ops"]),
    "game": (engine("game/", "game", "runtime"), ["methods"]),
    "replication": (engine("replication/"), ["game"]),
    "commit": (engine("commit/", "restore"), ["methods"]),
    "mail": (engine("mail/"), ["game"]),
    "rpc": (engine("rpc/", "session"), ["replication", "commit", "mail"]),
    "engine": ([ENGINE], ["rpc"]),
    "script": (["server/script/"], ["game"]),
    "game tests": (
        ["server/script/testing/", "server/script/include/script/testing.h"],
        ["script", "engine"],
    ),
    "host parsers": (
        ["server/host/config/", "server/host/token/", "server/host/wire/"],
        ["protocol"],
    ),
    "host": (["server/host/"], ["game tests", "persistence", "host parsers"]),
    "C SDK": (["clients/c/"], ["protocol"]),
    "worldctl": (
        ["clients/cli/"],
        ["C SDK", "engine", "persistence", "host parsers"],
    ),
}


def layer_of(name):
    return max(
        (len(path), layer)
        for layer, (paths, _) in LAYERS.items()
        for path in paths
        if name.startswith(path)
    )[1]


def usable_by(layer):
    return {layer}.union(*map(usable_by, LAYERS[layer][1]))


def forbidden(graph):
    """The edges that go upwards or sideways."""
    return [
        f"{user} ({layer_of(user)}) -> {used} ({layer_of(used)})"
        for user in graph
        for used in graph[user]
        if layer_of(used) not in usable_by(layer_of(user))
    ]


@pytest.fixture(scope="module")
def call_graph():
    graph = calls()
    assert {layer_of(name) for name in graph if graph[name]} == LAYERS.keys()
    return graph


def test_calls_go_only_downwards(call_graph):
    assert forbidden(call_graph) == []


def test_includes_go_only_downwards():
    graph = includes()
    assert ENGINE + "state/records.h" in graph[ENGINE + "state/state.h"]
    assert forbidden(graph) == []


def test_circles_are_small_and_stay_in_one_layer(call_graph):
    assert [
        circle
        for circle in circles(call_graph)
        if len(circle) > LARGEST_CIRCLE or len(set(map(layer_of, circle))) > 1
    ] == []


@pytest.mark.parametrize("folder", ["state", "query", "ops"])
def test_the_typed_layers_know_nothing_of_the_wire(folder):
    files = list((PROJECT / ENGINE / folder).glob("*.[ch]"))
    assert files
    assert [path.name for path in files if "msgpack_object" in path.read_text()] == []
