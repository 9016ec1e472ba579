"""Each promise in the manual names tests, and they exist."""

import re

from support import PROJECT

PAGE = (PROJECT / "docs/promises.md").read_text()
NAMED = re.compile(r"`([\w/]+\.\w+)::(\w+)`")


def test_the_named_tests_exist():
    for file, name in NAMED.findall(PAGE):
        definition = rf"(def {name}\(|Test\(\w+,\s+{name}[,)]|fuzz_target {name} =)"
        assert re.search(definition, (PROJECT / "tests" / file).read_text()), name


def test_every_promise_has_a_number_and_a_test():
    promises = re.findall(r"^(\d+)\. (.*(?:\n +.*)*)", PAGE, re.M)
    assert [int(number) for number, _ in promises] == [*range(1, len(promises) + 1)]
    assert promises and all(NAMED.search(text) for _, text in promises)
