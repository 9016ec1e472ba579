"""The API description, and checking values against its types."""

import collections
import json

from .paths import PROJECT

API = json.loads((PROJECT / "protocol/api.json").read_text())
TYPES = API["types"]

Method = collections.namedtuple("Method", "arguments options roles description")

PRIMITIVES = {
    "nil": lambda value: value is None,
    "any": lambda value: True,
    "bool": lambda value: type(value) is bool,
    "int": lambda value: type(value) is int and abs(value) <= 2**53,
    "u64": lambda value: type(value) is int and value >= 0,
    "entity": lambda value: type(value) is int and 0 < value < 2**53,
    "float": lambda value: type(value) in (int, float),
    "string": lambda value: type(value) is str,
    "bytes": lambda value: type(value) is bytes,
}


def type_of(field):
    return field if isinstance(field, str) else field["type"]


def fields_of(record):
    """Each field's type by its name, which keeps its '?'."""
    record = TYPES[record] if isinstance(record, str) else record
    own = {name: type_of(field) for name, field in record["fields"].items()}
    return {**own, **(fields_of(record["extends"]) if "extends" in record else {})}


def faults(value, name, path="it"):
    """Yields each way in which the value is not of that type."""
    described = TYPES.get(name, {})
    if name.endswith("?"):
        yield from [] if value is None else faults(value, name[:-1], path)
    elif name.endswith("[]") and type(value) is list:
        for i, item in enumerate(value):
            yield from faults(item, name[:-2], f"{path}[{i}]")
    elif "alias" in described:
        yield from faults(value, described["alias"], path)
    elif "map" in described and type(value) is dict:
        for key, item in value.items():
            yield from faults(item, described["map"], f"{path}.{key}")
    elif type(value) is list and len(value) == len(described.get("tuple", ())) > 0:
        for item, (key, part) in zip(value, described["tuple"].items()):
            yield from faults(item, part, f"{path}.{key}")
    elif "fields" in described and type(value) is dict:
        rest = dict(value)
        for key, part in fields_of(name).items():
            if key.rstrip("?") in rest:
                yield from faults(rest.pop(key.rstrip("?")), part, f"{path}.{key}")
            elif not key.endswith("?"):
                yield f"{path} lacks {key}"
        if rest and not described.get("open"):
            yield f"{path} also has {sorted(rest)}"
    elif not (
        (name in PRIMITIVES and PRIMITIVES[name](value))
        or name == repr(value)
        or value in described.get("enum", [])
        or any(not any(faults(value, one)) for one in described.get("one_of", []))
    ):
        yield f"{path} is no {name}: {value!r:.80}"


def result_faults(method, result, options=()):
    """`options` has the names of those that were given."""
    described = API["methods"][method]
    others = [t for k, t in described.get("result_with", {}).items() if k in options]
    return list(faults(result, [*others, type_of(described["result"])][0], method))


def error_faults(method, error):
    codes = API["methods"][method].get("errors", [])
    is_listed = error["code"] in codes or API["errors"][error["code"]].get("common")
    unlisted = [] if is_listed else [f"{method} does not list {error['code']}"]
    return unlisted + list(faults(error, "WireError", f"the error of {method}"))


def sample(name, entity):
    """The plainest value of that type."""
    described = TYPES.get(name, {})
    if name.endswith("[]"):
        return []
    if parts := described.get("one_of") or described.get("alias", "").split():
        return sample(parts[0], entity)
    plain = {"entity": entity, "string": "a", "int": 1, "float": 1, "bool": True}
    return plain.get(name.rstrip("?"), {})


def sample_arguments(method, entity):
    """Values of the right types for the arguments that it must be given."""
    args = API["methods"][method].get("args", {})
    return [sample(type_of(a), entity) for k, a in args.items() if k[-1] != "?"]


def _method(described):
    options = fields_of(described["options"]) if "options" in described else {}
    return Method(
        [*described.get("args", []), *(["opts?"] if options else [])],
        [name.rstrip("?") for name in options],
        {"admin", *described["roles"]},
        described,
    )


ALL_METHODS = {name: _method(it) for name, it in API["methods"].items()}
METHODS = {k: it for k, it in ALL_METHODS.items() if "wire" in it.description["in"]}
