"""What MongoDB's reader takes along saves round trips, and changes no row."""

import random
import statistics

import pytest
from pymongo import monitoring
from test_crowded import FILMS, TITLES, songs

from askfacts import Memory, ingest
from askfacts.index import crowd
from askfacts.ingest import update
from askfacts.store.mongo import fetching, neighbourhoods
from askfacts.text.language import word_set
from benchmarks.cluster import Wire
from stores.test_contract import graph

pytestmark = pytest.mark.cluster
WIRE = Wire()
monitoring.register(WIRE)
ROLES = ["director", "writer", "actor", "composer"]


@pytest.fixture(autouse=True)
def all_is_large(monkeypatch):
    monkeypatch.setattr(fetching, "SMALL", 1)
    monkeypatch.setattr(update, "PATCHED_FROM", 0)


@pytest.fixture
def stores(address, opened):
    """The same films on MongoDB and on SQLite. Some facts are stated twice, and one is a hub."""
    chance = random.Random(0)
    triples = [(f"Film {n}", "studio", "Hub" if n < 30 else f"Studio {n}") for n in range(60)]
    triples += [
        (f"Film {n}", r, f"Person {chance.randrange(40)}") for n in range(60) for r in ROLES
    ]
    triples.append(("Film 59", "writer", "Person 3"))
    both = opened(address), opened(None)
    for store in both:
        ingest.add(store, {"films": graph(*triples, *triples[::7])})
    return both


def number_of(name, store):
    return store.identify([name])[name]


def walk(store, start):
    """Every fact of a thing and of those beside it, with their origins and names."""
    with store.snapshot():
        facts = store.about(start)
        beside = sorted({end for fact in facts for end in (fact.subject, fact.object)})
        steps = store.steps(beside)
        facts += [fact for thing in beside for fact in store.about(thing)]
        things = store.things({end for fact in facts for end in (fact.subject, fact.object)})
        return steps, facts, store.origins(facts), things


def test_a_walk_takes_a_few_trips_however_many_steps_it_tries(stores, address, opened):
    start, reader = number_of("Person 3", stores[1]), opened(address)
    reader.sources()
    found, (trips, _) = WIRE.cost_of(walk, reader, start)
    assert found == walk(stores[1], start)
    assert len(found[0]) > 6 and any(len(origins) > 1 for origins in found[2])
    assert trips <= 5  # the version, the person, their facts, their films, and those films' people


@pytest.mark.parametrize(
    "limit", [{"_MOST_FACTS": n} for n in (1, 7, 31)] + [{"_MOST_RELATIONS": 1}]
)
def test_a_read_that_meets_a_limit_loses_no_fact(stores, monkeypatch, limit):
    for name, most in limit.items():
        monkeypatch.setattr(neighbourhoods, name, most)
    for name in ("Film 0", "Hub", "Person 3", "Film 59"):
        start = number_of(name, stores[1])
        assert walk(stores[0], start) == walk(stores[1], start)


def test_a_patch_is_seen_from_the_far_end_of_a_link(stores, address, opened):
    local, reader = stores[1], opened(address)
    start, before = number_of("Person 3", local), local.revision()
    # A step that is new to the person, further ends of it, and a further origin of an old fact.
    added = [(f"Film {n}", "actor", "Person 3") for n in range(3)]
    added.append(("Film 59", "writer", "Person 3"))
    walk(reader, start)
    for fact in added:
        for store in stores:
            ingest.add_facts(store, [fact])
        assert walk(reader, start) == walk(local, start)
    assert reader.changes(before)  # so none of them was a full derivation


def test_questions_among_many_names_take_few_trips(address, tmp_path, monkeypatch):
    monkeypatch.setattr(crowd, "MANY_THINGS", 50)
    words = sorted(word.title() for word in word_set("function_words") if word.isascii())
    questions = ["Who is the director of Harbour Lights?", "What is the genre of Salt Road?"]
    questions.append("Which films have the director Odile Varga?")
    with Memory(tmp_path / "all.db") as local, Memory(address) as shared:
        for memory in (local, shared):
            memory.add([*FILMS, *songs([*TITLES, *words])], name="graph")
        costs = []
        for question in questions:
            shared.ask(question)  # what the reader learns of the schema is not counted
            shared._open()._cache.clear()
            answer, (trips, _) = WIRE.cost_of(shared.ask, question)
            assert answer == local.ask(question) and answer.evidence
            costs.append(trips)
        assert crowd.is_crowded(shared._open())
    assert statistics.median(costs) <= 5
