"""A small schema that most tests can use, and ways to read a world back."""

from .client import WireError

TAGS = ["Goblin", "Dwarf", "Elf", "Melee", "Recruitable", "KnockedOut", "Defeated"]


def register_basics(client):
    outcomes = client.pipeline(
        ("define_type", "Vec2", {"x": "f32", "y": "f32"}),
        ("register", "Position", "Vec2"),
        ("register", "Velocity", "Vec2"),
        ("register", "Health", {"value": "i32"}, {"default": {"value": 100}}),
        ("register", "Stamina", "f32"),
        ("register", "Shield", "u8"),
        ("register", "Name", "string"),
        ("register", "Target", "entity"),
        ("register", "Notes", "any"),
        *[("register", tag, {}) for tag in TAGS],
    )
    assert not [outcome for outcome in outcomes if isinstance(outcome, WireError)]
    return client


def create_each(client, many_values):
    return client.batch([["create", [values]] for values in many_values])


def near(radius, component="Position", **centre):
    return {"near": {"component": component, "radius": radius, **centre}}


def ids(client, query, **options):
    """The entities of one page, in its order."""
    return [entity for entity, _ in client.query(query, **options)["rows"]]


def pages(client, query, **options):
    """Yields the rows of each page, fetching the next only when it is asked for."""
    page = client.query(query, options)
    yield page["rows"]
    while page["next"] is not None:
        page = client.query(query, {**options, "after": page["next"]})
        yield page["rows"]


def everything(client, query=(), **options):
    """Every entity, or every match, and its values."""
    found = pages(client, dict(query), **options)
    return {entity: values for rows in found for entity, values in rows}
