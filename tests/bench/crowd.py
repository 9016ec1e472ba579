"""A world of games/crowd.lua, and what its values must add up to."""

import functools

COMPONENTS = ["Position", "Velocity"]
TICK_RATE = 32


def scattered(entity):
    """The four floats that an entity starts with."""
    return entity % 1000 + 0.25, entity % 997 + 0.5, entity % 7 + 0.5, entity % 5 - 4.5


@functools.cache
def expected_sums(count, moves=0):
    x, y, dx, dy = map(sum, zip(*map(scattered, range(1, count + 1))))
    return [x + dx * moves / TICK_RATE, y + dy * moves / TICK_RATE, dx, dy]


def fill(client, count):
    """Makes the entities 1 to `count` in a new, paused world."""
    for made in range(0, count, 100_000):
        client.create(COMPONENTS, count=min(count - made, 100_000))
    scatter(client)


def scatter(client):
    client.enable_system("move", False)
    client.step()
    client.enable_system("place", False)
    client.enable_system("aim", False)
    client.enable_system("move", True)


def sums(client):
    seen = client.visit("stats", COMPONENTS, target={})
    return [each["result"][axis]["sum"] for each in seen for axis in "xy"]
