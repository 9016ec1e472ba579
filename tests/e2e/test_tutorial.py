"""Follows docs/tutorial.md from top to bottom."""

import re

from support import PROJECT
from support.c_sdk import shell

TUTORIAL = (PROJECT / "docs/tutorial.md").read_text()
STEPS = re.findall(r"(.*?)^```(\w+)\n(.*?)^```$", TUTORIAL, re.M | re.S)


def check_transcript(transcript, run):
    for command, expected in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", transcript, re.M):
        printed = run(("! " if expected.startswith("worldctl: ") else "") + command)
        pattern = re.escape(expected.strip()).replace(r"\.\.\.", ".*")
        assert re.fullmatch(pattern, printed.strip(), re.S), printed


def test_the_tutorial_works_as_written(tmp_path, start):
    game, daemon = tmp_path / "mygame", None

    def run(script):
        if not daemon:
            return shell(script, tmp_path)
        return shell(f"cd mygame\n{script}", tmp_path, WORLDD_SERVER=daemon.server)

    for prose, language, code in STEPS:
        if language == "lua":
            name = re.search(r"`([\w/]+\.lua)`:\s*$", prose)[1]
            with (game / name).open("a") as file:
                file.write("\n" + code)
            daemon.connect().reload()
        elif language == "console":
            check_transcript(code, run)
        elif code == "worldd --game . --watch\n":
            # With this seed nobody is born on a coin.
            daemon = start("--watch", "--seed", 1, game=game)
        else:
            run(code)
    assert daemon.connect().count({"all": ["Guard", "@machine"]}) == 1
