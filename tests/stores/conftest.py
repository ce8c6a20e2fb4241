"""Real MongoDB servers, for the tests marked `cluster`, which plain `pytest` leaves out."""

import itertools
import threading

import pytest

from askfacts.facts.address import located
from askfacts.store import open_store
from scripts import cluster as loopback

ELECTION_SECONDS = 4  # MongoDB's default is 10, which benchmarks/cluster.py measures
_numbers = itertools.count()


def on_mongodb(*names):
    return [pytest.param(name, marks=pytest.mark.cluster) for name in names]


def swept():
    """Wait until every write's sweep is over."""
    for thread in threading.enumerate():
        if thread.name == "sweeper":
            thread.join()


@pytest.fixture(scope="session")
def cluster():
    with loopback.running(ELECTION_SECONDS) as running:
        yield running
        swept()


@pytest.fixture(scope="session")
def server():
    with loopback.single() as running:
        yield running
        swept()


def new_place(request, sort, folder):
    name = f"memory{next(_numbers)}"
    if sort == "sharded":
        return request.getfixturevalue("cluster").address(name)
    if sort == "single":
        return f"mongodb://{request.getfixturevalue('server').host}/{name}"
    return folder / f"{name}.db"


@pytest.fixture(params=["sqlite", *on_mongodb("single")])
def place(request, tmp_path):
    """Where a new memory may be made."""
    return new_place(request, request.param, tmp_path)


@pytest.fixture
def address(request):
    return new_place(request, "single", None)


@pytest.fixture
def sharded(request):
    return new_place(request, "sharded", None)


@pytest.fixture
def opened():
    """Opens stores, each as another process would, and closes them afterwards."""
    stores = []

    def opener(place):
        stores.append(open_store(None if place is None else located(place), create=True))
        return stores[-1]

    yield opener
    for store in stores:
        store.close()
