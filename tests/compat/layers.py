"""Who calls whom, by the symbols of the built objects. Run, it lists the circles."""

import json
import subprocess
from pathlib import Path

from support import BUILD, PROJECT

PARTS = ("base", "ecs", "protocol", "persistence", "server", "clients")


def objects():
    """Each source file of the product, relative to the project, and its object."""
    found = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source, words = Path(entry["file"]), entry["command"].split()
        built = Path(entry["directory"]) / words[words.index("-o") + 1]
        if source.is_relative_to(PROJECT) and built.exists():
            name = source.relative_to(PROJECT)
            if name.parts[0] in PARTS:
                found.setdefault(str(name), built)
    return found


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
