"""The code in docs/ecs.md builds against the installed library, and does as it says."""

import os
import subprocess

import pytest

from support import PROJECT
from test_manual import code_blocks

PAGE = PROJECT / "docs/ecs.md"

DAMAGE_TWICE = """
int main(void) {
    wd_world *world = wd_world_create(NULL);
    wd_component_def def = {.name = "Health", .type = "i32"};
    wd_component health = wd_component_register(world, &def, NULL);
    wd_entity it = wd_entity_create(world, WD_VALUES({health, &(int){100}}), NULL);
    bool unbound = damage(world, it, health, 25);
    bool bound = make_damageable(world, "i32") && damage(world, it, health, 25);
    return !unbound && bound ? *(const int *)wd_entity_get(world, it, health) : 0;
}
"""


@pytest.fixture
def shell(tmp_path):
    (tmp_path / "worldd").symlink_to(PROJECT)

    def run(script):
        # Unoptimised, only so that it builds sooner.
        settings = {**os.environ, "CMAKE_BUILD_TYPE": "Debug"}
        command = ["bash", "-ec", script]
        return subprocess.check_output(command, cwd=tmp_path, env=settings, text=True)

    return run


def test_the_examples_build_and_run(shell, tmp_path):
    game, visitor = code_blocks(PAGE, "c")
    (commands,), (printed,) = code_blocks(PAGE, "sh"), code_blocks(PAGE, "text")
    (tmp_path / "game.c").write_text(game)
    assert shell(commands).endswith(printed)

    source = "#include <worldd/visitor.h>\n" + visitor + DAMAGE_TWICE
    (tmp_path / "game.c").write_text(source)
    compile_line = commands.splitlines()[-2]
    assert shell(f"{compile_line} -Wall -Werror; ./game || echo $?") == "75\n"
