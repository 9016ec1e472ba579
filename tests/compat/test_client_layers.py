"""The clients' folders call only downwards, by the symbols of the built objects."""

import subprocess

import pytest

from layers import calls, objects

LAYERS = {
    "clients/c/": ["data/", "core/", "transport/", ""],
    "clients/cli/": ["core/", "output/", "remote/", ""],
}


@pytest.mark.parametrize("part", LAYERS)
def test_no_layer_calls_a_higher_one(part):
    def height(name):
        return [name.startswith(part + layer) for layer in LAYERS[part]].index(True)

    edges = [
        (caller, callee)
        for caller, callees in calls().items()
        for callee in callees
        if caller.startswith(part) and callee.startswith(part)
    ]
    assert len(edges) > 20
    assert [edge for edge in edges if height(edge[0]) < height(edge[1])] == []


def test_the_c_sdks_core_does_no_io_and_reads_no_clock():
    def used_by(*folders):
        built = [path for name, path in objects().items() if name.startswith(folders)]
        return set(subprocess.check_output(["nm", "-uj", *built], text=True).split())

    platform = {"socket", "send", "poll", "clock_gettime", "getentropy", "SSL_read"}
    assert used_by("clients/c/transport/") >= platform - {"poll"}
    assert used_by("clients/c/core/", "clients/c/data/") & platform == set()
