"""MongoDB gives SQLite's rows in SQLite's order, whatever the history and whatever is cached."""

import os
import random

import pytest
from test_patches import History, small_is_large  # noqa: F401

from askfacts import ingest
from askfacts.facts import Fact, Step
from askfacts.ingest.filing import filing_keys
from askfacts.store import Test as Passes
from askfacts.store import reads

pytestmark = pytest.mark.cluster
SEEDS = range(int(os.environ.get("ASKFACTS_HISTORIES", 4)))


def random_calls(store, chance, count):
    """(method, arguments), about what the store holds and what it does not."""
    schema, things = store.schema(), [*store.select(None), 10**6]
    facts = [Fact(s, r, o) for r in schema.relations for s, o in store.follow(None, Step(r))]
    texts = [name.text for name in store.names()] + [str(fact.object) for fact in facts]
    keys, ids = [k for text in texts for k in filing_keys(text)], [*texts, "staff/1"]

    def some(items):
        return chance.choices(items, k=chance.choice([1, 1, 2, 5, 30]))

    def tests():
        signs = [[], ["="], ["="], [">="], ["<"], [">", "<="]]
        return [
            Passes(fact.relation, tuple((sign, fact.object) for sign in chance.choice(signs)))
            for fact in chance.choices(facts, k=chance.choice([0, 1, 1, 2, 3]))
        ]

    for _ in range(count):
        limit, kind = chance.choice([None, None, 1, 3]), chance.choice([None, *schema.kinds])
        key = chance.choice(facts).relation
        ends = [fact.object for fact in facts if fact.relation == key]
        yield from chance.choices(
            [
                ("follow", (chance.choice([None, some(things)]), Step(key), limit)),
                ("follow", (chance.choice([None, some(ends)]), Step(key, True), limit)),
                ("select", (kind, tests(), limit)),
                ("totals", (kind, tests(), chance.choice([None, key]))),
                ("steps", (some(things),)),
                ("things", (some(things),)),
                ("about", (chance.choice(things), limit)),
                ("identify", (some(ids),)),
                ("origins", (some(facts),)),
                ("lookup", (some(keys), limit or 100)),
                ("keys", (chance.choice(keys)[:2], limit or 30)),
            ]
        )


def assert_alike(store, reference, chance, count=40):
    with store.snapshot():
        assert store.revision() == reference.revision()
        assert repr(store.schema()) == repr(reference.schema())
        assert list(store.outlines(batch=7)) == list(reference.outlines(batch=7))
        assert list(store.names()) == list(reference.names())
        for name, arguments in random_calls(reference, chance, count):
            found, wanted = (getattr(each, name)(*arguments) for each in (store, reference))
            assert repr(found) == repr(wanted), (name, arguments)


def play(seed, place, opened, monkeypatch, changes):
    monkeypatch.setattr(reads, "CHUNK", 4)
    if seed % 2:  # as if everything were too large to read whole, or to keep for long
        limits = {"fetching.SMALL": 2, "reading.SMALL": 2, "selecting.FEW": 2, "view._AT_ONCE": 9}
        limits |= {"fetching._NAMES_AT_ONCE": 1, "reading._NAMES_READ": 9}
        limits |= {"neighbourhoods._MOST_FACTS": 20, "neighbourhoods.CENTRES": 5}
        for name, limit in (
            limits | {"cache.MOST_BYTES": 40_000, "view._WRITTEN_AT_ONCE": 25}
        ).items():
            monkeypatch.setattr(f"askfacts.store.mongo.{name}", limit)
    elif seed % 4:  # as if there were thousands of relations
        monkeypatch.setattr("askfacts.store.mongo.fetching._WIDE", 0)
    reference, history, chance = History(seed), History(seed), random.Random(seed)
    history.store, reader = opened(place), opened(place)
    ingest.add(history.store, history.sources, history.mapping)
    for _ in range(changes):
        revision = reference.store.revision()
        assert history.change() == reference.change()
        assert reader.changes(revision) == reference.store.changes(revision)
        assert_alike(chance.choice([reader, history.store]), reference.store, chance)


@pytest.mark.parametrize("seed", SEEDS)
def test_any_history(seed, address, opened, monkeypatch):
    play(seed, address, opened, monkeypatch, changes=8)


def test_a_history_over_two_shards(sharded, opened, monkeypatch):
    play(7, sharded, opened, monkeypatch, changes=3)
