"""The container image, run by buildah on the host's network."""

import json
import os
import select
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from support import PATIENCE_SECONDS, Client, fails
from support.web import make_certificate

pytestmark = pytest.mark.image


def buildah(*words):
    return subprocess.check_output(["buildah", *map(str, words)], text=True).strip()


@pytest.fixture(scope="module")
def config():
    return json.loads(buildah("inspect", "--type", "image", "worldd"))["Docker"][
        "config"
    ]


@pytest.fixture(scope="module")
def root_filesystem():
    name = buildah("from", "--pull-never", "worldd")
    # The image's own volume would be mounted over the tests'.
    buildah("config", "--volume", "/data-", name)
    yield name
    buildah("rm", name)


def descendant_named(pid, name):
    if Path(f"/proc/{pid}/comm").read_text().strip() == name:
        return pid
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in listing.read_text().split():
            if found := descendant_named(int(child), name):
                return found
    return None


class Container:
    def __init__(self, name, config, volume):
        self.config, self.volume, self.name = config, volume, name
        volume.mkdir()
        os.chown(volume, int(config["User"]), -1)
        # The health check needs the port beforehand.
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.address = free.getsockname()
        self.env = {"WORLDD_LISTEN": "{}:{}".format(*self.address)}
        self.process = None

    def command(self, *words):
        settings = [f"--env={name}={value}" for name, value in self.env.items()]
        mount = f"--volume={self.volume}:/data"
        return ["buildah", "run", mount, *settings, self.name, "--", *words]

    def run(self, *words):
        return subprocess.run(self.command(*words), capture_output=True, text=True)

    def start(self):
        words = self.config["Entrypoint"] + self.config["Cmd"]
        self.process = subprocess.Popen(self.command(*words), stdout=subprocess.PIPE)
        assert select.select([self.process.stdout], [], [], PATIENCE_SECONDS)[0]
        if not self.process.stdout.readline().startswith(b"worldd listening on "):
            self.process = None
            pytest.fail("the daemon did not start")
        self.pid = descendant_named(self.process.pid, "worldd")

    def stop(self):
        process, self.process = self.process, None
        os.kill(self.pid, signal.SIGTERM)
        process.communicate(timeout=PATIENCE_SECONDS)
        assert process.returncode == 0

    def is_healthy(self):
        return self.run(*self.config["Healthcheck"]["Test"][1:]).returncode == 0

    def join(self, **options):
        client = Client(self.address)
        client.joined = client.join("main", options)
        return client


@pytest.fixture
def container(root_filesystem, config, tmp_path):
    made = Container(root_filesystem, config, tmp_path / "volume")
    yield made
    if made.process:
        made.stop()


def test_it_keeps_a_write_and_its_guests_across_a_stop_and_a_start(container):
    container.start()
    assert Path(f"/proc/{container.pid}").stat().st_uid != 0
    mint = "worldctl token --secret-file /data/auth.secret --sub me --role admin"
    token = container.run(*mint.split()).stdout.strip()
    entity = container.join(token=token).create({"@group": "kept"})
    guest = container.join().joined
    container.stop()
    assert (container.volume / "main.sqlite").exists()
    container.start()
    assert container.join(token=token).get(entity) == {"@group": "kept"}
    assert container.join(token=guest["token"]).joined["identity"] == guest["identity"]


def test_strangers_may_play_the_arena_and_no_more(container, config):
    assert "WORLDD_LISTEN=0.0.0.0:7460" in config["Env"]
    container.start()
    guest = container.join()
    assert guest.count({"where": [["@owner", "=", guest.joined["identity"]]]}) > 0
    with fails("forbidden"):
        guest.create({})
    with fails("unauthenticated"):
        Client(container.address).create({})


def test_each_volume_gets_a_secret_of_its_own(container):
    secret, seen = container.volume / "auth.secret", set()
    for _ in range(2):
        container.start()
        container.stop()
        assert secret.stat().st_mode & 0o077 == 0
        seen.add(secret.read_text())
        secret.unlink()
    assert len(seen) == 2


@pytest.mark.parametrize("tls", [False, True], ids=["plain", "TLS"])
def test_it_is_healthy_only_while_it_runs(container, tls):
    if tls:
        make_certificate(container.volume)
        (container.volume / "key.pem").chmod(0o644)
        container.env["WORLDD_TLS_CERT"] = "/data/cert.pem"
        container.env["WORLDD_TLS_KEY"] = "/data/key.pem"
    assert not container.is_healthy()
    container.start()
    assert container.is_healthy()


def test_it_holds_neither_the_sources_nor_a_compiler(container):
    found = container.run("sh", "-c", "ls -d /src /usr/bin/cc /usr/bin/worldd")
    assert found.stdout.split() == ["/usr/bin/worldd"]
