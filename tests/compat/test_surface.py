"""What is public goes only if the changelog says so, and nothing else is exported."""

import pytest
import surface

from support import BUILD


def test_the_public_surface_only_grows():
    present, recorded = surface.present(), surface.recorded()
    lost = surface.unannounced(recorded - present, surface.source("CHANGELOG.md"))
    assert not lost, "these were promised, and have gone or changed"
    assert not present - recorded, "if these are meant to be public, run ./dev surface"


def test_only_a_removal_that_the_changelog_names_is_accepted():
    changelog = (
        "### Added\n\n- `hash`\n\n### Removed\n\n"
        "- `reload.dry_run`, `--seed`, `wd_batch`, `wd_ping` and `World:ref`.\n\n"
        "### Fixed\n\n- `stats`\n"
    )
    named = [
        "method reload option dry_run",
        "flag --seed",
        "field wd_batch.count at 0: uint32_t",
        "size of wd_batch = 96",
        "function wd_ping: void (void)",
        "lua World:ref",
    ]
    others = ["flag --seeds", "method hash", "method reload", "verb stats"]
    assert surface.unannounced(named + others, changelog) == others


def headers_in(*parts):
    return [path for path in surface.HEADERS if path.parents[2].name in parts]


@pytest.mark.parametrize(
    "file, table, parts",
    [
        ("installed/libworldd-ecs.a", "--extern-only", ["ecs"]),
        ("installed/libworldd-client.a", "--extern-only", ["c"]),
        ("worldd", "--dynamic", ["ecs", "script"]),
    ],
)
def test_exactly_what_the_headers_declare_is_exported(file, table, parts):
    listing = surface.run("nm", "--defined-only", table, BUILD / file)
    names = {line.split()[2] for line in listing.splitlines() if line.count(" ") == 2}
    # A program holds the variables that it uses of the C library, under their versions,
    # and of a sanitizer.
    ours = {name for name in names if "@" not in name and not name.startswith("__asan")}
    assert ours == surface.linked_functions(headers_in(*parts))
