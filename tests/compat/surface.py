"""The public surface, a line for each thing. Run, it records what has been added."""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from support import BUILD, PROJECT
from support.methods import METHODS

RECORD = Path(__file__).with_name("surface.txt")
INCLUDES = [
    PROJECT / part / "include" for part in ("ecs", "server/script", "clients/c")
]
HEADERS = sorted(path for folder in INCLUDES for path in folder.glob("worldd/*.h"))


def run(*words, source=None):
    return subprocess.check_output(words, input=source, text=True)


def compile_with(headers, *flags, source=""):
    includes = "".join(f'#include "{header}"\n' for header in headers)
    folders = [f"-I{folder}" for folder in INCLUDES]
    return run("clang", *folders, *flags, "-xc", "-", source=includes + source)


def declarations(headers):
    tree = json.loads(
        compile_with(headers, "-fsyntax-only", "-Xclang", "-ast-dump=json")
    )
    return [node for node in tree["inner"] if re.match("wd_|$", node.get("name", ""))]


def linked_functions(headers):
    """Those that are not inline, and so must be exported."""
    return {
        node["name"]
        for node in declarations(headers)
        if node["kind"] == "FunctionDecl" and "storageClass" not in node
    }


def c_facts():
    """Each is a line, and the C expression for its %lld if it has one."""
    for node in declarations(HEADERS):
        name, kind, members = node.get("name"), node["kind"], node.get("inner", [])
        if kind == "FunctionDecl":
            yield f"function {name}: {node['type']['qualType']}", None
        elif kind == "TypedefDecl":
            yield f"type {name}: {node['type']['qualType']}", None
        elif kind == "EnumDecl":
            for constant in (member.get("name", "") for member in members):
                if constant.startswith("WD_"):
                    yield f"constant {constant} = %lld", constant
        elif kind == "RecordDecl" and name and members:
            struct = f"{node['tagUsed']} {name}"
            yield f"size of {name} = %lld", f"sizeof({struct})"
            for field in (
                member for member in members if member["kind"] == "FieldDecl"
            ):
                member, text = field["name"], field["type"]["qualType"]
                offset = f"offsetof({struct}, {member})"
                yield f"field {name}.{member} at %lld: {text}", offset


def c_surface():
    prints = "".join(
        f"printf({json.dumps(line + chr(10))}, (long long)({number or 0}));\n"
        for line, number in c_facts()
    )
    with tempfile.TemporaryDirectory() as folder:
        source = f"#include <stdio.h>\nint main(void) {{ {prints} }}"
        compile_with(HEADERS, "-w", "-o", f"{folder}/facts", source=source)
        yield from run(f"{folder}/facts").splitlines()
    macros = compile_with(HEADERS, "-E", "-dM")
    for macro in re.findall(
        r"^#define (WD_\w*[A-Z0-9](?:\(.*?\)| \d+$|\b))", macros, re.M
    ):
        yield f"macro {macro}"


def named(kind, pattern, text):
    names = re.findall(pattern, text, re.MULTILINE)
    assert names, f"found no {kind}"
    return [f"{kind} {name}" for name in names]


def source(path):
    return (PROJECT / path).read_text()


def lua_surface():
    for path in (PROJECT / "server/script/definitions").glob("*.lua"):
        text = path.read_text()
        yield from named("lua", r"^function ([\w.:]+)", text)
        for owner, fields in re.findall(
            r"^---@class (\S+).*((?:\n---.*)*)", text, re.M
        ):
            for field in re.findall(r"@field (\w+)", fields):
                yield f"lua {owner.rstrip(':')}.{field}"


def present():
    lines = {*c_surface(), *lua_surface()}
    for name, method in METHODS.items():
        lines.add(f"method {name}")
        for position, argument in enumerate(method.arguments, 1):
            lines.add(f"method {name} argument {position} {argument}")
        lines.update(f"method {name} option {option}" for option in method.options)
    lines.update(
        named("flag", r"^ +(--[\w-]+)", run(BUILD / "worldd", "--help")),
        named("verb", r"^  ([a-z_]+)  ", run(BUILD / "worldctl", "--help")),
        named("limit", r"^ +X\((\w+),", source("protocol/include/protocol/limits.h")),
        named(
            "metric", r'^ +\{"(\w+)"', source("server/host/metrics/metric_families.c")
        ),
    )
    return lines


def recorded():
    return set(RECORD.read_text().splitlines())


def names_in(line):
    """What the changelog may call it: `stats`, or `reload.dry_run` for an option."""
    kind, name, *rest = line.replace("size of", "size").split()
    name = name.rstrip(":").partition("(")[0]
    if kind == "method" and rest:
        return {name, f"{name}.{rest[-1]}"}
    return {name, name.partition(".")[0]} if kind == "field" else {name}


def unannounced(lost, changelog):
    """The lines that no section "Removed" of the changelog names."""
    sections = re.findall(r"^#+ Removed\n(.*?)(?=^#|\Z)", changelog, re.M | re.S)
    removed = set(re.findall(r"`([^`]+)`", "".join(sections)))
    return sorted(line for line in lost if not names_in(line) & removed)


def main():
    lines = present()
    if lost := unannounced(recorded() - lines, source("CHANGELOG.md")):
        sys.exit("These were promised, and have gone or changed:\n" + "\n".join(lost))
    print(f"{len(lines - recorded())} added, {len(recorded() - lines)} removed")
    RECORD.write_text("".join(f"{line}\n" for line in sorted(lines)))


if __name__ == "__main__":
    main()
