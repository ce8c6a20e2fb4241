"""What an address may be, and that its secrets are never shown."""

import logging
import pickle
import socket
import traceback
from pathlib import Path

import pytest
from pymongo import MongoClient

from askfacts import AskFactsError, Memory
from askfacts.facts.address import Address
from askfacts.store import opening
from scripts import cluster as loopback
from stores.conftest import swept

SECRET = "hunter2"
QUICK = "serverSelectionTimeoutMS=50"


@pytest.fixture
def host():
    """A port of our own on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("mongodb://ada:hunter2@a:1,b:2/shop?replicaSet=x", "mongodb://a:1,b:2/shop"),
        ("MongoDB+srv://ada:hunter%402@db.example", "mongodb+srv://db.example/askfacts"),
        ("mongodb://[::1]:5/?tlsCertificateKeyFilePassword=hunter2", "mongodb://[::1]:5/askfacts"),
        (Path("mongodb://ada:hunter2@a/shop"), "mongodb://a/shop"),
    ],
)
def test_an_address_is_shown_as_its_hosts_and_database(given, shown):
    memory = Memory(given)  # nothing is opened until it is used
    assert (repr(memory), str(memory.path)) == (f"Memory({shown!r})", shown)
    assert "hunter" not in repr(vars(memory))
    assert "hunter" in pickle.loads(pickle.dumps(memory.path)).revealed()  # for a server's workers


def test_a_user_with_no_password_has_the_environments(monkeypatch):
    monkeypatch.setenv("ASKFACTS_PASSWORD", "p@ss/é")
    assert Address("mongodb://ada@a/b").revealed() == "mongodb://ada:p%40ss%2F%C3%A9@a/b"
    assert Address("mongodb://ada:own@a/b").revealed() == "mongodb://ada:own@a/b"
    assert Address("mongodb://a/b").revealed() == "mongodb://a/b"


@pytest.mark.parametrize(
    ("pattern", "remedy"),
    [
        ("mongodb://ada:{secret}@{host}/shop?{quick}", "cannot reach mongodb://127.0.0.1:"),
        ("mongodb://ada:{secret}@x@{host}/shop", "mongodb://USER:PASSWORD@HOST"),
        ("mongodb://ada:1/{secret}@{host}/shop", "%2F for /"),
        ("mongodb://ada:{secret}", "cannot be read"),
        ("mongodb://ada:{secret}%zz@{host}/shop?{quick}", "percent-encoded"),
        ("mongodb://{host}/shop?{quick}&tls={secret}", "its options"),
        ("mongodb://{host}/shop?{quick}&{secret}=1", "its options"),
        ("mongodb://ada:{secret}@{host}/admin", "a database for the memory alone"),
        ("mongo://ada:{secret}@{host}/shop", "cannot be read"),
    ],
)
def test_a_failure_gives_the_remedy_and_no_secret(cli, host, caplog, pattern, remedy):
    address = pattern.format(secret=SECRET, host=host, quick=QUICK)
    caplog.set_level(logging.DEBUG)
    with pytest.raises(AskFactsError) as raised, Memory(address) as memory:
        memory.sources()
    assert SECRET not in "".join(traceback.format_exception(raised.value)) + caplog.text
    ran = cli("sources", "--db", address)
    assert ran.status == 1 and remedy in ran.err and SECRET not in ran.err
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("command", ["add", "sources", "eval"])
def test_an_address_in_the_wrong_place_is_not_quoted(cli, host, command):
    ran = cli(command, f"mongodb://ada:{SECRET}@{host}/shop")
    assert ran.status and "mongodb:/" in ran.err and SECRET not in ran.err


def test_without_the_extra_the_error_says_how_to_get_it(cli, host, monkeypatch):
    monkeypatch.setattr(opening, "find_spec", lambda module: None)
    assert 'pip install ".[mongodb]"' in cli("sources", "--db", f"mongodb://{host}").err


@pytest.fixture
def guarded():
    """A server that checks who asks, with a user who may write and one who may only read."""
    with loopback.single("--auth") as server:
        server.run("createUser", "root", pwd="root", roles=["root"])
        with MongoClient(server.host, username="root", password="root") as client:
            for user, role in (("ada", "readWrite"), ("bo", "read")):
                client.shop.command("createUser", user, pwd=f"{SECRET}@", roles=[role])
        yield lambda login: f"mongodb://{login}{server.host}/shop"
        swept()


@pytest.mark.cluster
def test_logging_in(cli, shop, guarded, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    added = cli("add", shop, "--db", guarded(f"ada:{SECRET}%40@"))
    assert f"{guarded('')} holds 8 things" in added.out
    monkeypatch.setenv("ASKFACTS_PASSWORD", f"{SECRET}@")
    assert "Green Valley" in cli("show", "Black Tea", "--db", guarded("bo@")).out
    for login in ("", f"ada:{SECRET}@", "bo@"):
        refused = cli("remove", "products.csv", "--db", guarded(login))
        assert "refused this user" in refused.err and SECRET not in refused.err
    assert "Command started" in caplog.text
    assert SECRET not in added.out + added.err + caplog.text
