"""Scanning a store's arrays gives just what reading a fact at a time gives."""

import random
import sqlite3
from contextlib import closing

import pytest

from askfacts import Memory
from askfacts import plans as p
from askfacts.facts import Step
from askfacts.plans.scalars import tidy
from askfacts.store import columns
from tests.plan_tables import store_of
from tests.test_plans_against_sql import TYPES, Queries, column, tables

ROWS = 6000
SUM = [{"all": "crates"}, {"where": {"value": "shelf", "=": "top"}}, {"sum": "mass"}]


def as_typed(data):
    """Whole numbers as integers, which is how cells are typed."""
    for row in data["items"]:
        row["price"] = None if row["price"] is None else tidy(row["price"] * 0.8)
    return data


def untidy(data, rng):
    """With stray text, cells of several values, and a column that is always filled."""
    for row in data["items"]:
        row["new"] = bool(row["new"])
        for key, stray in {"price": "ask", "stock": "many", "sold": "soon"}.items():
            other = rng.choice(data["items"])[key]
            if rng.random() < 0.1:
                row[key] = stray
            elif rng.random() < 0.1 and None not in (row[key], other):
                row[key] = [row[key], *(other if isinstance(other, list) else [other])]
        row["maker"] = [row["maker"], 7] if row["maker"] == 0 else row["maker"]
    return data


def further_plans(rng):
    rows, _ = Queries(rng).members("items", 2)
    what = column(rng.choice(["price", "stock", "sold"]))
    everything, sizes = p.Total("count", p.All("items")), (Step("maker"), Step("size"))
    return [
        p.Top(rows, what, rng.random() < 0.5, rng.choice([1, 3, 50, None]), rng.random() < 0.3),
        p.Total(rng.choice(["min", "max"]), rows, what),
        p.Calculate("/", p.Total("count", rows), everything),
        p.Where(rows, rng.choice([p.Has(sizes), p.Compare(p.Attribute(sizes), ">", 1)])),
        p.Total("count", p.Group(rows, sizes)),
        everything,
    ]


@pytest.mark.parametrize("seed", range(6))
def test_results_and_evidence_are_unchanged(seed, monkeypatch):
    monkeypatch.setattr(columns, "LEAST_FACTS", 1)
    rng = random.Random(seed)
    data = untidy(as_typed(tables(rng)), rng) if seed % 2 else as_typed(tables(rng))
    with store_of(data, TYPES) as store:
        assert all(map(store.column, ["price", "sold", "maker", "new", "colour"]))
        for _ in range(40):
            for plan in [*further_plans(rng), *(Queries(rng).plan()[0] for _ in range(5))]:
                scanning, plain = p.Executor(store, large=rng.choice([1, 9])), p.Executor(store)
                assert repr(scanning.run(plan)) == repr(plain.run(plan)), plan
                limit = rng.choice([0, 3, 1000])
                ours, theirs = (each.evidence(plan, limit) for each in (scanning, plain))
                assert repr(ours) == repr(theirs), plan


@pytest.fixture
def crates(tmp_path):
    rows = [
        {"name": f"crate {n}", "shelf": ("top", "low")[n % 2], "mass": n / 10} for n in range(ROWS)
    ]
    with Memory(tmp_path / "crates.db") as memory:
        memory.add(rows, name="crates")
        yield memory


def test_a_large_sum_is_exact_and_cited(crates):
    answer = crates.run(SUM)
    assert answer.values == [sum(range(0, ROWS, 2)) / 10]
    assert (len(answer.evidence), answer.evidence_total) == (100, ROWS)


def test_a_patch_reaches_the_sum_and_blanks_the_copy(crates):
    def copies():
        with closing(sqlite3.connect(crates.path)) as connection:
            query = "SELECT count(*) FROM notes WHERE key GLOB 'column *' AND length(value)"
            return connection.execute(query).fetchone()[0]

    before, revision = crates.run(SUM).values[0], crates._open().revision()
    assert copies() == 2
    crates.add(facts=[("crate 2", "mass", 1000.5)])
    assert crates._open().changes(revision) is not None
    assert (crates.run(SUM).values, copies()) == ([before + 1000.5], 1)
    crates.remove(facts=[("crate 2", "mass", 1000.5)])
    assert crates.run(SUM).values == [before]


def test_a_damaged_copy_is_passed_over(crates):
    with closing(sqlite3.connect(crates.path)) as connection, connection:
        connection.execute(
            "UPDATE notes SET value = substr(value, 1, 99) WHERE key GLOB 'column *'"
        )
    assert crates.run(SUM).values == [sum(range(0, ROWS, 2)) / 10]
