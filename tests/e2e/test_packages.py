"""The packages, unpacked away from the checkout and used as the manual says."""

import os
import shutil
import subprocess

import pytest

from support import BUILD, PROJECT
from support.manual import code_blocks
from support.web import fetch

pytestmark = pytest.mark.package

OPERATIONS = PROJECT / "docs/operations.md"
ECS_PROGRAM = code_blocks(PROJECT / "docs/ecs.md", "c")[0]
ECS_OUTPUT = code_blocks(PROJECT / "docs/ecs.md", "text")[0]
SDK_GAME = code_blocks(PROJECT / "docs/c-sdk.md", "lua")[0]
SDK_PROGRAM = code_blocks(PROJECT / "docs/c-sdk.md", "c")[0]
SDK_OUTPUT = code_blocks(PROJECT / "docs/c-sdk.md", "text")[0]


def run(folder, *words, **env):
    command, env = list(map(str, words)), {**os.environ, **env}
    return subprocess.check_output(command, cwd=folder, env=env, text=True)


def newest(pattern):
    return max(BUILD.glob(pattern), key=lambda path: path.stat().st_mtime)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run(folder, "dpkg-deb", "--extract", newest("worldd_*.deb"), ".")
    return folder / "usr"


@pytest.fixture
def installed(make_daemon, prefix):
    def start(*flags, **settings):
        daemon = make_daemon(*flags, **settings)
        daemon.program = prefix / "bin/worldd"
        return daemon.start()

    return start


@pytest.fixture
def project(tmp_path):
    """A folder with the manual's two programs."""
    (tmp_path / "game.c").write_text(ECS_PROGRAM)
    (tmp_path / "main.c").write_text(SDK_PROGRAM)
    return tmp_path


def check_programs(folder, installed):
    assert run(folder, "./game") == ECS_OUTPUT
    daemon = installed("--paused", game=SDK_GAME)
    assert run(folder, "./main", daemon.server) == SDK_OUTPUT


def build_with_cmake(project, finding, *options):
    (project / "CMakeLists.txt").write_text(
        f"""
        cmake_minimum_required(VERSION 3.20)
        project(mine C)
        {finding}
        add_executable(game game.c)
        target_link_libraries(game PRIVATE worldd::ecs)
        add_executable(main main.c)
        target_link_libraries(main PRIVATE worldd::client)
        """
    )
    run(project, "cmake", "-GNinja", "-Bout", "-DCMAKE_BUILD_TYPE=Debug", *options)
    run(project, "ninja", "-Cout", "game", "main")
    return project / "out"


def test_no_installed_text_leads_back_to_the_checkout(prefix):
    for path in prefix.rglob("*"):
        if path.is_file() and b"\0" not in path.read_bytes():
            for folder in (PROJECT, BUILD):
                assert os.fsencode(folder) not in path.read_bytes(), path


def test_the_daemon_runs_the_arena_and_serves_its_pages(installed, prefix):
    daemon = installed(game=prefix / "share/worldd/arena")
    count = run("/", prefix / "bin/worldctl", "--server", daemon.server, "count")
    assert int(count) > 0
    for path in ["/", "/worldd.js", "/inspect/", "/inspect/inspector.js"]:
        assert fetch(daemon, path).status == 200, path


def test_the_unit_is_one_that_systemd_accepts(prefix, tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd is not installed")
    text = (prefix / "lib/systemd/system/worldd.service").read_text()
    unit = tmp_path / "worldd.service"
    unit.write_text(text.replace("ExecStart=", f"ExecStart={prefix}/bin/"))
    checked = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True)
    assert checked.returncode == 0 and b"worldd" not in checked.stderr, checked.stderr


def test_programs_build_by_pkg_config(project, prefix, installed):
    (commands,) = [b for b in code_blocks(OPERATIONS, "sh") if "pkg-config" in b]
    run(project, "bash", "-ec", commands, PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig")
    check_programs(project, installed)


def test_programs_build_by_find_package(project, prefix, installed):
    finding = code_blocks(OPERATIONS, "cmake")[0]
    built = build_with_cmake(project, finding, f"-DCMAKE_PREFIX_PATH={prefix}")
    check_programs(built, installed)


def test_programs_build_by_fetch_content(project, installed):
    commit = run(PROJECT, "git", "rev-parse", "HEAD").strip()
    settings = f"-DWORLDD_URL=file://{PROJECT}", f"-DWORLDD_COMMIT={commit}"
    built = build_with_cmake(project, code_blocks(OPERATIONS, "cmake")[1], *settings)
    check_programs(built, installed)


def test_a_node_program_uses_the_packed_sdk(tmp_path, installed):
    (tmp_path / "package.json").write_text("{}")
    run(tmp_path, "npm", "install", "--prefer-offline", "--no-audit", newest("*.tgz"))
    (tmp_path / "main.mjs").write_text(
        """
        import { connect } from "worldd";
        const world = await connect({ url: process.argv[2] });
        console.log(await world.create({ "@group": "packed" }));
        world.close();
        """
    )
    daemon = installed()
    entity = int(run(tmp_path, "node", "main.mjs", f"ws://{daemon.server}/ws"))
    assert daemon.connect().get(entity) == {"@group": "packed"}
