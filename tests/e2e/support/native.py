"""Native modules, built as users build them."""

from pathlib import Path

import pytest

from .c_sdk import shell
from .lua import AMPLE_TIME, Game, files_of
from .paths import BUILD

HEADER = "#include <worldd/module.h>\n"
LOADING = 'wd.native "probe.so"\n'


def module_source(name):
    return (Path(__file__).parents[1] / "modules" / name).read_text()


@pytest.fixture(scope="session")
def compile_c(tmp_path_factory):
    """compile_c(source) gives the bytes of a shared object."""
    folder, built = tmp_path_factory.mktemp("modules"), {}
    shell("cmake --install build --component module --prefix sdk", folder)
    flags = "-shared -fPIC -fvisibility=hidden -Isdk/include"
    if "WORLDD_TSAN:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text():
        flags += " -g -fsanitize=thread"

    def compile_c(source):
        if source not in built:
            (folder / "m.c").write_text(source)
            shell(f"cc {flags} m.c -o m", folder)
            built[source] = (folder / "m").read_bytes()
        return built[source]

    return compile_c


@pytest.fixture
def play_with(make_daemon):
    """play_with(module, lua, *flags) gives a Game, whose probe.so is that module."""

    def play_with(module, lua=LOADING, *flags):
        daemon = make_daemon("--paused", *flags, game=files_of(lua), limits=AMPLE_TIME)
        (daemon.game / "probe.so").write_bytes(module)
        return Game(daemon.start())

    return play_with
