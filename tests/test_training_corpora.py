import gzip
import json
import sqlite3
from contextlib import closing

import pytest

from askfacts import formats
from askfacts.facts import InputError
from askfacts.plans import Executor, algebra, plain
from askfacts.plans.trees import parts
from training import corpora
from training.catalogue import Catalogue, PlanError
from training.corpora import spider
from training.corpora.collection import ingested
from training.corpora.gold import agrees

SHOP = """
CREATE TABLE makers (id INTEGER PRIMARY KEY, name TEXT, country TEXT, founded DATE);
CREATE TABLE toys (
    id INTEGER PRIMARY KEY, name TEXT, price REAL, colour TEXT,
    maker_id INTEGER REFERENCES makers(id)
);
INSERT INTO makers VALUES (1, 'Alder', 'Norway', '1990-04-01'), (2, 'Birch', 'Chile', '2001-09-30'),
    (3, 'Cedar', 'Norway', '2001-02-14'), (4, 'Douglas', 'Peru', '2010-01-20');
INSERT INTO toys VALUES (1, 'Kite', 12.5, 'red', 1), (2, 'Drum', 30, 'blue', 1),
    (3, 'Yo-yo', 4, 'red', 1), (4, 'Doll', 18, 'red', 2), (5, 'Train', 55, 'green', 3);
"""
JOIN = "FROM toys AS t JOIN makers AS m ON t.maker_id = m.id"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    (data / "spider" / "databases").mkdir(parents=True)
    with closing(sqlite3.connect(spider.database("shop", data))) as connection:
        connection.executescript(SHOP)
    count = {"database": "shop", "sql": "SELECT count(*) FROM toys", "answers": 5}
    kite = {"database": "shop", "sql": "SELECT price FROM toys WHERE name = 'Kite'"}
    sets = {
        "spider": [
            count | {"question": "How many toys?"},
            kite | {"question": "Price of the kite", "answers": 12.5},
            count | {"question": "Mislabelled", "sql": "SELECT count(*) FROM makers"},
        ],
        "syn": [count | {"question": "How many toys?"}, count | {"question": "Count playthings"}],
        "sparc": [
            {"database": "shop", "turns": [count | {"question": q} for q in ("Toys?", "So?")]}
        ],
        "cosql": [{"database": "shop", "turns": [count | {"question": "Count | Toys? | yes"}]}],
    }
    for name, rows in sets.items():
        text = "".join(json.dumps(row) + "\n" for row in rows)
        (data / "spider" / f"{name}.jsonl.gz").write_bytes(gzip.compress(text.encode()))
    return data


@pytest.fixture(scope="module")
def catalogue(data):
    return Catalogue(ingested({"shop": formats.read(spider.database("shop", data))}))


@pytest.mark.parametrize(
    ("sql", "shape"),
    [
        ("SELECT name FROM toys", "All"),
        ('SELECT price FROM toys WHERE name = "Kite"', "Follow Where All Compare Things"),
        (f"SELECT t.name {JOIN} WHERE m.country != 'Chile'", "Where All Not Compare"),
        (f"SELECT m.name {JOIN}", "Where All Has"),
        (
            f"SELECT m.name {JOIN} WHERE colour = 'red' AND price > 15",
            "Follow Where Where All Compare Compare",
        ),
        (f"SELECT t.name, m.country {JOIN}", "Tabulate All"),
        (f"SELECT m.name {JOIN} GROUP BY m.id ORDER BY count(*) DESC LIMIT 1", "Top All Summary"),
        (
            f"SELECT m.name {JOIN} GROUP BY maker_id HAVING sum(price) > 40",
            "Where All Compare Summary",
        ),
        ("SELECT colour, avg(price) FROM toys GROUP BY colour", "Tabulate Group All Summary"),
        ("SELECT min(price), max(price) FROM toys", "Figures Total All Total All"),
        (
            "SELECT name FROM makers WHERE id NOT IN (SELECT maker_id FROM toys)",
            "Where All Not Has",
        ),
        (
            f"SELECT name FROM makers EXCEPT SELECT m.name {JOIN} WHERE colour = 'red'",
            "Where All Not Compare",
        ),
        (
            "SELECT colour FROM toys WHERE price < 5 "
            "INTERSECT SELECT colour FROM toys WHERE price > 15",
            "Combine Follow Where All Compare Follow Where All Compare",
        ),
        (
            "SELECT name FROM toys WHERE price > (SELECT avg(price) FROM toys)",
            "Where All Compare Total All",
        ),
        ("SELECT name FROM toys WHERE price = (SELECT max(price) FROM toys)", "Top All"),
        (
            "SELECT name FROM toys WHERE name LIKE 'D%' OR price BETWEEN 1 AND 5",
            "Where All Either Contains Between",
        ),
        ("SELECT name FROM makers WHERE founded LIKE '2001%'", "Where All Compare"),
    ],
)
def test_sql_becomes_the_natural_plan_with_the_same_answer(data, catalogue, sql, shape):
    gold = spider.answer({"sql": sql}, spider.database("shop", data))
    plan = spider.verified(sql, gold, catalogue)[0]
    kinds = [type(part) for part in parts(plan) if not isinstance(part, algebra.Attribute)]
    assert " ".join(k.__name__ for k in kinds if k.__module__ == algebra.__name__) == shape


def test_a_plan_with_another_answer_is_refused(catalogue):
    with pytest.raises(PlanError, match="no plan gives the answer"):
        spider.verified("SELECT count(*) FROM toys", [[6]], catalogue)


def test_answers_agree_despite_spelling_and_rounding_but_not_extra_rows():
    assert agrees([("KITE", 1200), ("Drum", 0.33333)], [("drum", 1 / 3), ("1,200", "Kite")])
    assert not agrees([(100001,)], [(100000,)])
    assert not agrees([("Kite",), ("Drum",)], [("Kite",)])
    assert agrees([("Kite",), ("Drum",)], [("Kite",)], tie=True)


def test_spider_keeps_verified_questions_and_reads_them_back_from_the_cache(data, tmp_path):
    built, kept = (corpora.load("spider", "shop", data, tmp_path) for _ in range(2))
    assert kept.examples == built.examples
    assert [(e.question, e.group) for e in kept.examples] == [
        ("How many toys?", 0),
        ("Count playthings", 0),
        ("Toys?", 0),
        ("Price of the kite", 1),
    ]
    assert plain(Executor(kept.store).run(kept.examples[-1].plans[0]), kept.store) == [(12.5,)]


def test_an_unknown_collection_is_refused(data):
    with pytest.raises(InputError, match="no collection 'zoo'"):
        corpora.load("spider", "zoo", data)


def test_a_relations_collection_is_seeded_and_has_both_sorts_of_question(shared):
    first, again = (corpora.load("relations", "wikidata-00", shared / "data") for _ in range(2))
    assert first.examples == again.examples
    answerable = [example for example in first.examples if example.plans]
    assert 70 <= len(answerable) < len(first.examples)
    assert all(Executor(first.store).run(example.plans[0]).members for example in answerable)
