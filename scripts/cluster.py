"""A real sharded MongoDB on loopback, for tests and measurements. It has no access control.

    python scripts/cluster.py    # prints an address, and runs until Ctrl-C

It has a config server, a router and two shards, of which "trio" is a three-member replica set.
"""

import argparse
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pymongo import MongoClient
from pymongo.errors import PyMongoError

HOST = "127.0.0.1"
SETS = {"config": 1, "trio": 3, "solo": 1}  # members
_PATIENCE = 180  # seconds
_QUIET = ["--nounixsocket", "--quiet", "--setParameter", "diagnosticDataCollectionEnabled=false"]


def until(attempt, what):
    """The first true result of a call that fails while servers are starting or electing."""
    deadline, cause = time.monotonic() + _PATIENCE, None
    while time.monotonic() < deadline:
        try:
            if result := attempt():
                return result
        except PyMongoError as error:
            cause = error
        time.sleep(0.2)
    raise TimeoutError(f"gave up waiting for {what}") from cause


class Server:
    """One process. Its port is held from the start, so that no other server is given it."""

    def __init__(self, folder, program, *options):
        if not shutil.which(program):
            raise FileNotFoundError(f"{program} is not on the path; see docs/deployment.md")
        folder.mkdir(parents=True)
        self._reserved = socket.socket()
        self._reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reserved.bind((HOST, 0))
        port = self._reserved.getsockname()[1]
        if sys.platform != "linux":  # only there may a second socket bind while this one is open
            self._reserved.close()
        self.host, self._log = f"{HOST}:{port}", folder / "log"
        self._command = [program, "--bind_ip", HOST, "--port", str(port), *_QUIET, *options]
        if program == "mongod":
            self._command += ["--dbpath", folder, "--wiredTigerCacheSizeGB", "0.25"]
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.kill()
        self._reserved.close()

    def start(self):
        with self._log.open("a") as log:
            self.process = subprocess.Popen(self._command, stdout=log, stderr=log)

    def kill(self):
        """As `kill -9`."""
        self.process.kill()
        self.process.wait()

    def run(self, command, *arguments, **options):
        if self.process.poll() is not None:
            raise RuntimeError(f"{self.host} has stopped:\n{self._log.read_text()[-3000:]}")
        with MongoClient(self.host, directConnection=True, serverSelectionTimeoutMS=2000) as client:
            return client.admin.command(command, *arguments, **options)

    def hello(self):
        return until(lambda: self.run("hello"), self.host)


class Cluster:
    def __init__(self, folder, stack, election_seconds):
        def start(name, program, *options):
            return stack.enter_context(Server(folder / name, program, *options))

        self.sets = {}
        for name, size in SETS.items():
            role = "--configsvr" if name == "config" else "--shardsvr"
            options = (role, "--replSet", name, "--oplogSize", "1000")
            self.sets[name] = [start(f"{name}-{n}", "mongod", *options) for n in range(size)]
        with ThreadPoolExecutor() as threads:
            list(threads.map(lambda name: self._initiate(name, election_seconds), SETS))
        self.router = start("router", "mongos", "--configdb", self._seeds("config"))
        for name in ("trio", "solo"):
            until(lambda name=name: self.router.run("addShard", self._seeds(name)), name)

    def _seeds(self, name):
        return f"{name}/{','.join(server.host for server in self.sets[name])}"

    def _initiate(self, name, election_seconds):
        for server in self.sets[name]:
            server.hello()
        members = [{"_id": n, "host": server.host} for n, server in enumerate(self.sets[name])]
        settings = {"electionTimeoutMillis": election_seconds * 1000}
        config = {"_id": name, "members": members, "settings": settings}
        first = self.sets[name][0]
        until(lambda: "setName" in first.hello() or first.run("replSetInitiate", config), name)
        self.settle(name)

    def address(self, database):
        """A database whose unsharded collections are on "trio", so that a kill hits those too."""
        self.router.run("enableSharding", database, primaryShard="trio")
        return f"mongodb://{self.router.host}/{database}"

    def primary(self, name="trio"):
        running = [server for server in self.sets[name] if server.process.poll() is None]
        return until(
            lambda: next((each for each in running if each.hello()["isWritablePrimary"]), None),
            f"a primary of {name}",
        )

    def settle(self, name="trio"):
        """Start any member that was killed, and wait until the set could lose another."""
        for server in self.sets[name]:
            if server.process.poll() is not None:
                server.start()

        def is_whole():
            members = self.primary(name).run("replSetGetStatus")["members"]
            return all(member["stateStr"] in ("PRIMARY", "SECONDARY") for member in members)

        until(is_whole, f"every member of {name}")


@contextmanager
def single(*options):
    """One plain server, which is much quicker than a cluster to make collections on."""
    with (
        tempfile.TemporaryDirectory(prefix="askfacts-mongod-") as folder,
        Server(Path(folder) / "data", "mongod", *options) as server,
    ):
        server.hello()
        yield server


@contextmanager
def running(election_seconds=10):
    """The default is MongoDB's own. Every server is ended, and its data deleted, on leaving."""
    with tempfile.TemporaryDirectory(prefix="askfacts-cluster-") as folder, ExitStack() as stack:
        yield Cluster(Path(folder), stack, election_seconds)


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), running() as cluster:
        print(cluster.address("askfacts"), flush=True)
        os.wait()
