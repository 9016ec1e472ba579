"""What each role may do, method by method."""

import pytest

from support import WireError, fails
from support.methods import METHODS, sample_arguments
from support.realm import REALM

# test_api_description.py holds these to the manual's table.
OPEN_TO = {
    role: {name for name, method in METHODS.items() if role in method.roles} - {"join"}
    for role in ("admin", "viewer", "service", "player")
}


def every_request(client):
    entity = client.create(["Name"], owner="alice")
    return {name: sample_arguments(name, entity) for name in METHODS if name != "join"}


@pytest.fixture
def daemon(start):
    return start("--paused", game=REALM)


@pytest.mark.parametrize("role", OPEN_TO)
def test_a_role_may_use_exactly_its_methods(daemon, client, role):
    arguments = every_request(client)
    caller = daemon.join("alice", role)
    allowed = set()
    for method, args in arguments.items():
        (outcome,) = caller.pipeline((method, *args))
        if not isinstance(outcome, WireError) or outcome.code != "forbidden":
            allowed.add(method)
    assert allowed == OPEN_TO[role]


@pytest.mark.parametrize("role", ["viewer", "service", "player"])
def test_a_forbidden_method_does_nothing_as_a_notification(daemon, client, role):
    arguments = every_request(client)
    caller = daemon.join("alice", role)
    before = client.hash(), client.schema(), client.ping()["time"]
    writes = {name for name in arguments if METHODS[name].description["kind"] != "read"}
    for method in writes - OPEN_TO[role]:
        caller.notify(method, *arguments[method])
        error = caller.notification("error")
        assert (error["method"], error["code"]) == (method, "forbidden")
    assert (client.hash(), client.schema(), client.ping()["time"]) == before


@pytest.mark.parametrize("role", ["viewer", "service"])
def test_viewers_and_services_read_everything(daemon, client, watch, role):
    values = {"Secret": "s", "Plan": "p", "Purse": {"coins": 1}, "@owner": "bob"}
    entity = client.create(values)
    client.call("sight", {"a": "alice", "b": []})
    reader = daemon.join("alice", role)
    assert reader.get(entity) == watch(reader, {}).rows[entity] == values


def test_a_command_is_open_to_the_roles_that_it_lists(daemon, client):
    player, service = daemon.join("alice"), daemon.join("shop", "service")
    assert player.call("whoami") == {"caller": "alice"}
    assert service.call("whoami") == {"caller": "shop"}
    with fails("forbidden", "hit"):
        service.call("hit")
    with fails("forbidden", "emit"):
        player.call("emit", {"a": "Fake"})
    assert client.call("hit") is None


def test_a_players_fault_is_told_in_full_only_to_admins(start):
    game = """
        local wd = require "worldd"
        wd.command("fail", { run = function() error("the password is swordfish") end })
    """
    daemon = start("--paused", game=game)
    player = daemon.join("alice")
    with fails("script_error"):
        player.call("fail")
    player.notify("call", "fail")
    assert player.notification("error")["code"] == "script_error"
    assert b"swordfish" not in player.received and b"world.lua" not in player.received
    with fails("script_error", "swordfish", "world.lua:2"):
        daemon.connect().call("fail")


class TestPlayersWrites:
    @pytest.fixture
    def alice(self, daemon):
        return daemon.join("alice")

    @pytest.fixture
    def mine(self, client):
        return client.create({"Name": "old", "Health": {}}, owner="alice")

    def test_an_owner_sets_what_is_open_to_owners(self, client, alice, mine):
        assert alice.set(mine, {"Name": "new"}) == 1
        assert client.get(mine)["Name"] == "new"

    def test_all_else_is_forbidden_whole(self, client, alice, mine):
        nameless = client.create({}, owner="alice")
        bobs, nobodys = client.create(["Name"], owner="bob"), client.create(["Name"])
        before = client.hash()
        for target, values in [
            (mine, {"Name": "new", "Health": {"value": 999}}),
            (mine, {"@owner": "bob"}),
            (mine, {"@group": "red"}),
            (mine, {"@machine": {"name": "Guess"}}),
            (mine, {"@parent": {"entity": bobs}}),
            (mine, ["Beacon"]),
            (nameless, {"Name": "new"}),
            (bobs, {"Name": "new"}),
            (nobodys, {"Name": "new"}),
            ([mine, bobs], {"Name": "new"}),
            ({}, {"Name": "new"}),
        ]:
            with fails("forbidden"):
                alice.set(target, values)
        assert client.hash() == before

    def test_the_right_goes_with_the_entity(self, daemon, client, alice, mine):
        client.set(mine, {"@owner": "bob"})
        with fails("forbidden"):
            alice.set(mine, {"Name": "alice's"})
        assert daemon.join("bob").set(mine, {"Name": "bob's"}) == 1
