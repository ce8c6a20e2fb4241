"""Leases, snapshots and sweeping on MongoDB, and what is refused there."""

import time

import pytest
from pymongo import MongoClient

from askfacts import Memory, ingest
from askfacts.facts import InputError, Step, StoreError
from askfacts.ingest import update
from askfacts.store.mongo import head, sweeping, writing
from stores.conftest import swept
from stores.test_contract import graph

pytestmark = pytest.mark.cluster
AGE = Step("age")


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(sweeping, "GRACE", 0.3)
    monkeypatch.setattr(update, "PATCHED_FROM", 0)
    yield
    swept()


@pytest.fixture
def database(address):
    with MongoClient(address) as client:
        yield client.get_database()


@pytest.fixture
def store(address, opened):
    store = opened(address)
    ingest.add(store, {"ages": graph(("Ada", "age", 36), ("Bo", "age", 41))})
    return store


def ages(store):
    return sorted(age for _, age in store.follow(None, AGE))


def dump(database):
    return repr([list(database[name].find()) for name in database.list_collection_names()])


def change(store, how):
    if how == "patch":
        ingest.add(store, {"ages": graph(("Ada", "age", 37), ("Bo", "age", 41))})
    else:
        ingest.add(store, {"ages": graph(("Ada", "age", 37)), "more": graph(("_:b", "age", 41))})


@pytest.mark.parametrize("how", ["patch", "derivation"])
def test_a_long_read_keeps_its_version(store, address, opened, database, monkeypatch, how):
    monkeypatch.setattr(sweeping, "READER_WAIT", 0)
    reader, revision = opened(address), store.revision()
    with reader.snapshot():
        while not database.readers.find_one():
            time.sleep(0.05)
        change(store, how)
        swept()
        assert ages(reader) == [36, 41]
    assert ages(reader) == [37, 41]
    assert (reader.changes(revision) is None) == (how == "derivation")


@pytest.mark.parametrize("how", ["patch", "derivation"])
def test_a_swept_version_is_an_error_and_not_an_empty_answer(
    store, address, opened, monkeypatch, how
):
    monkeypatch.setattr(sweeping.Sweeper, "_is_unread_before", lambda *given: True)
    reader = opened(address)
    with reader.snapshot():
        change(store, how)
        swept()
        with pytest.raises(StoreError, match="changed while it was being read"):
            ages(reader)
    assert ages(reader) == [37, 41]


def test_what_is_removed_or_never_committed_leaves_the_database(store, database):
    ingest.add(store, {"private.tsv": graph(("Zelda", "age", 99))})
    store.put("clicks", {"user": b"a wish"})
    assert all(word in dump(database) for word in ("Zelda", "private.tsv", "a wish"))
    ingest.remove(store, ["private.tsv"])
    store.put("clicks", {"user": None})
    with pytest.raises(ZeroDivisionError), store.transaction():
        ingest.add(store, {"more": graph(("_:Zelda", "age", 99))})
        raise ZeroDivisionError
    swept()
    assert not any(word in dump(database) for word in ("Zelda", "private.tsv", "a wish"))
    assert ages(store) == [36, 41]
    change(store, "derivation")
    swept()
    assert sum(name.startswith("facts_") for name in database.list_collection_names()) == 1


def test_a_stalled_writer_loses_its_lease_and_harms_nothing(store, address, opened, monkeypatch):
    monkeypatch.setattr(head, "LEASE", 0)
    other = opened(address)
    with pytest.raises(StoreError, match="another writer took over"), store.transaction():
        ingest.add_facts(store, [("Cy", "age", 1)])
        ingest.add_facts(other, [("Di", "age", 2)])
        store.forget("ages")
    for each in (store, other, opened(address)):
        assert ages(each) == [2, 36, 41]
        assert len(each.contents("ages")) == 1 and not each.stale()


def test_a_reader_that_missed_many_patches_catches_up(store, address, opened, monkeypatch):
    monkeypatch.setattr(writing, "REMEMBERED", 2)
    reader = opened(address)
    assert ages(reader) == [36, 41]
    revision = reader.revision()
    for fact in [("Cy", "age", 5), *((name, "shelf", "B4") for name in ("Ada", "Bo", "Cy"))]:
        earlier = store.revision()
        ingest.add_facts(store, [fact])
        assert store.changes(earlier)
    assert (ages(reader), reader.changes(revision)) == ([5, 36, 41], None)


def test_a_memory_made_again_under_the_same_name_is_read_afresh(store, address, opened, database):
    assert ages(store) == [36, 41]
    database.client.drop_database(database.name)
    with pytest.raises(StoreError, match="there is no memory"):
        ages(store)
    ingest.add(opened(address), {"ages": graph(("Ada", "age", 1), ("Bo", "age", 2))})
    assert ages(store) == [1, 2]


def test_another_programs_database_is_left_alone(address, database):
    database.facts_1_0.insert_one({"theirs": True})
    before = dump(database)
    with Memory(address) as memory, pytest.raises(StoreError, match="not an askfacts memory"):
        memory.add(facts=[("Ada", "age", 36)])
    assert dump(database) == before


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda db: db.askfacts.update_one({}, {"$inc": {"format": 1}}), "upgrade askfacts"),
        (lambda db: db.askfacts.update_one({}, {"$set": {"state": "["}}), "head cannot be read"),
        (lambda db: db.catalogue.update_many({}, {"$set": {"about": "7"}}), "cannot be read"),
        (lambda db: db.facts_1_0.drop(), "facts_1_0 is missing"),
        (lambda db: db.blobs.update_many({}, {"$set": {"data": b"?"}}), "the cells of ages"),
    ],
)
def test_damage_is_named(store, address, opened, database, harm, message):
    harm(database)
    with pytest.raises(StoreError, match=message):
        opened(address).contents("ages")


def test_a_value_past_the_limit_changes_nothing(store):
    with pytest.raises(InputError, match="under 16 MB"):
        ingest.add(store, {"long": graph(("Ada", "description", "word " * 4_000_000))})
    assert (ages(store), len(store.sources())) == ([36, 41], 1)
