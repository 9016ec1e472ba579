"""protocol/api.json against the daemon's replies, and against the manual."""

import json
import re
import shlex

from support import PROJECT, WireError
from support.methods import (
    API,
    METHODS,
    error_faults,
    faults,
    fields_of,
    result_faults,
    sample_arguments,
)

ARENA = PROJECT / "examples/arena"
PROTOCOL = (PROJECT / "docs/protocol.md").read_text()

# Their examples do not show the reply, or need a cluster.
TRIED_ON_THE_WIRE = {
    "unsubscribe",
    "logs",
    "export",
    "import",
    "backup",
    "move",
    "drain",
}

FAILING_GAME = """
local wd = require "worldd"
wd.register("Name", "string")
wd.system("idle", { run = function() end })
wd.on_message("Boom", function(world) error("boom") end)
wd.command("greet", { run = function(world) world:emit("hello", { 1 }) end })
"""


def checked(client, method, *args):
    result = client.request(method, *args)
    assert result_faults(method, result) == []
    return result


def test_each_methods_examples_give_its_type(start):
    daemon = start("--paused", "--seed", "1", game=ARENA)
    names = [name for name in METHODS if name not in TRIED_ON_THE_WIRE]
    for name in sorted(names, key=lambda name: name.startswith("drop_")):
        for example in METHODS[name].description.get("cli", {}).get("examples", [""]):
            result = json.loads(
                daemon.ctl("--json", name, *shlex.split(example)).stdout
            )
            assert result_faults(name, result, re.findall(r"--(\w+)", example)) == []


def test_the_other_replies_and_the_notifications_have_their_types(start):
    client = start("--paused", game=FAILING_GAME).connect()
    entity = client.create({"Name": "a"})
    plain = checked(client, "subscribe", {})
    client.subscribe({}, format="packed")
    client.send(entity, "Boom")
    client.step()
    client.remove(entity, ["Name"])
    client.call("greet")
    client.notify("destroy", 99)
    checked(client, "unsubscribe", plain)
    for method in ("failures", "logs", "systems", "backup"):
        assert checked(client, method)
    checked(client, "import", checked(client, "export")["records"])
    client.wait_closed()
    assert {name for name, _ in client.notifications} == API["notifications"].keys()
    for name, argument in client.notifications:
        assert list(faults(argument, API["notifications"][name]["type"], name)) == []


def test_a_clusters_replies_have_their_types(make_cluster):
    cluster = make_cluster()
    first, second = cluster.grow(2)
    client = cluster.enter()
    client.create_world("other")
    assert len(checked(client, "nodes")) == len(checked(client, "worlds")) == 2
    checked(client, "move", "other")
    (home,) = [row["node"] for row in client.worlds() if row["name"] == "main"]
    host, other = (first, second) if home == first.server else (second, first)
    checked(client, "drain", other.server)
    assert "nodes" in checked(host.connect(), "join", "main")


def test_errors_are_among_those_listed(start):
    daemon, codes = start("--paused", game=FAILING_GAME), set()
    for entity in (99, daemon.connect().create({})):
        for name in METHODS:
            (outcome,) = daemon.connect().pipeline(
                (name, *sample_arguments(name, entity))
            )
            if isinstance(outcome, WireError):
                assert error_faults(name, outcome.fields) == []
                codes.add(outcome.code)
    assert codes >= {"no_such_entity", "precondition_failed", "not_found", "conflict"}


def rows_under(heading):
    """The cells of the first table whose heading begins so."""
    table = re.search(rf"^\| {re.escape(heading)}.*\n.*\n((?:\|.*\n)+)", PROTOCOL, re.M)
    return [row.strip("| ").split(" | ") for row in table[1].splitlines()]


def names_in(text):
    return set(re.findall(r"`(\w+)[`:]", text))


def first_column(heading):
    return names_in(" ".join(row[0] for row in rows_under(heading)))


def test_the_manual_gives_every_method_its_arguments_and_options():
    first_cells = " ".join(re.findall(r"^\| (`\w+\(.*?) \|", PROTOCOL, re.M))
    documented = dict(re.findall(r"`(\w+)\((.*?)\)`", first_cells))
    assert documented == {name: ", ".join(m.arguments) for name, m in METHODS.items()}
    for name, method in METHODS.items():
        assert set(method.options) <= names_in(PROTOCOL)
        if f"| Option of `{name}`" in PROTOCOL:
            assert first_column(f"Option of `{name}`") == set(method.options)


def test_the_manual_shows_the_keys_of_each_record():
    shown = re.findall(r"^\| `(\w+)\(.*?\)` \| `\[?\{(\w+(?:, \w+)+)\}", PROTOCOL, re.M)
    assert len(shown) > 8
    for name, keys in shown:
        fields = fields_of(METHODS[name].description["result"].removesuffix("[]"))
        assert set(keys.split(", ")) == {key for key in fields if key[-1] != "?"}, name


def test_the_manual_has_the_same_roles():
    listed = {role.strip("`"): names_in(text) for role, text in rows_under("Role")}
    listed["service"] |= listed["viewer"]
    for role in ("player", "viewer", "service"):
        allowed = {name for name, method in METHODS.items() if role in method.roles}
        assert listed[role] == allowed - {"join"}, role


def test_the_manual_has_the_same_errors_and_notifications():
    assert first_column("Code") == API["errors"].keys()
    assert first_column("Notification | Argument") == API["notifications"].keys()
    keys = {key.rstrip("?") for key in fields_of("WireError")}
    assert first_column("Key of an error") == keys - {"code", "message", "method"}
