"""Who calls whom, by the symbols of the built objects. Run, it lists the circles."""

import json
import re
import subprocess
from pathlib import Path

from support import BUILD, PROJECT

PARTS = ("base", "ecs", "protocol", "persistence", "server", "clients")


def compilations():
    """Each built source of the product: its name in the project, object and command."""
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source, words = Path(entry["file"]), entry["command"].split()
        built = Path(entry["directory"]) / words[words.index("-o") + 1]
        if is_of_product(source) and built.exists():
            yield str(source.relative_to(PROJECT)), built, entry


def is_of_product(path):
    return any(path.is_relative_to(PROJECT / part) for part in PARTS)


def objects():
    """{source: its object}"""
    found = {}
    for name, built, _ in compilations():
        found.setdefault(name, built)
    return found


def includes():
    """{source or header: the product's headers that it includes}"""
    graph = {}

    def follow(path, folders):
        name = str(path.relative_to(PROJECT))
        if name not in graph:
            graph[name] = []
            for wanted in re.findall(r'^#include "(.+)"', path.read_text(), re.M):
                places = (folder / wanted for folder in [path.parent, *folders])
                header = next(place.resolve() for place in places if place.exists())
                if is_of_product(header):
                    graph[name].append(follow(header, folders))
        return name

    for name, _, entry in compilations():
        given = re.findall(r" -I(\S+)", entry["command"])
        follow(PROJECT / name, [Path(entry["directory"]) / each for each in given])
    return graph


def calls():
    """{file: {file that it uses: [symbol, ...]}}"""
    sources = {str(built): name for name, built in objects().items()}
    listing = subprocess.check_output(["nm", "-gAP", *sources], text=True)
    homes, needs = {}, []
    for line in listing.splitlines():
        built, symbol, kind, *_ = line.split()
        if kind == "U":
            needs.append((sources[built[:-1]], symbol))
        else:
            homes.setdefault(symbol, []).append(sources[built[:-1]])
    graph = {name: {} for name in sources.values()}
    for name, symbol in needs:
        for home in homes.get(symbol, []):
            graph[name].setdefault(home, []).append(symbol)
    return graph


def reachable(graph, start):
    seen, stack = set(), [start]
    while stack:
        for name in graph[stack.pop()].keys() - seen:
            seen.add(name)
            stack.append(name)
    return seen


def circles(graph):
    """Each set of two or more files that all reach each other, the largest first."""
    reach = {name: reachable(graph, name) for name in graph}
    found = {
        tuple(sorted(other for other in reach[name] if name in reach[other]))
        for name in graph
    }
    return sorted((one for one in found if len(one) > 1), key=len, reverse=True)


if __name__ == "__main__":
    graph = calls()
    for circle in circles(graph):
        print(f"{len(circle)} files")
        for name in circle:
            uses = [Path(other).stem for other in graph[name] if other in circle]
            print(f"  {name} -> {' '.join(uses)}")
