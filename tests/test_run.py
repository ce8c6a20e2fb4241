"""Plans written as JSON, against SQL and against the words of their own description."""

import json
import re
import sqlite3
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from askfacts import AskFactsError, Memory
from askfacts.plans.written import LANGUAGE

TABLES = """
CREATE TABLE suppliers(id INTEGER PRIMARY KEY, name TEXT, country TEXT,
    parent_id INTEGER REFERENCES suppliers(id), joined DATE, left_on DATE);
INSERT INTO suppliers VALUES (1, 'Harbour Foods', 'Norway', NULL, '2019-03-04', '2021-01-31'),
    (2, 'Green Valley', 'Kenya', 1, '2020-07-15', NULL),
    (3, 'Alpine Dairy', 'Austria', 2, '2021-02-01', '2022-05-05'),
    (4, 'Alpine Dairy', 'Norway', 2, '2021-11-30', NULL);
CREATE TABLE products(id INTEGER PRIMARY KEY, name TEXT,
    supplier_id INTEGER REFERENCES suppliers(id), price REAL, stock INTEGER);
INSERT INTO products VALUES (101, 'Smoked Salmon', 1, 24.5, 2), (102, 'Pickled Herring', 1, 7, 10),
    (103, 'Black Tea', 2, 4.25, 40), (104, 'Mountain Cheese', 3, 16, NULL),
    (105, 'Roast Coffee', 2, 11, 8);
"""
PRODUCTS, SUPPLIERS, TEA = {"all": "products"}, {"all": "suppliers"}, {"thing": "black tea"}
BACK = "^products.supplier_id"
JOINED = "products p JOIN suppliers s ON s.id = supplier_id"


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    file = tmp_path_factory.mktemp("plans") / "shop.sqlite"
    database = sqlite3.connect(file)
    database.executescript(TABLES)
    with Memory(model=file.parent / "no encoder is needed") as memory:
        memory.add(file)
        yield memory, database
    database.close()


def where(value, **tests):
    return {"where": {"value": value, **tests}}


def products(condition):
    return f"SELECT name FROM products WHERE {condition}"


CASES = [
    ([TEA, {"follow": ["supplier", "country"]}], "SELECT 'Kenya'"),
    ([{"thing": "suppliers/3"}, {"follow": "^supplier"}], products("supplier_id = 3")),
    ([{"thing": ["Black Tea", "Roast Coffee"], "type": "products"}, {"sum": "stock"}], "SELECT 48"),
    ([TEA, {"follow": ["supplier", BACK]}], "SELECT 'Roast Coffee'"),
    ([{"thing": "suppliers/3"}, {"follow": "parent", "transitive": True}],
     "SELECT name FROM suppliers WHERE id < 3"),
    ([PRODUCTS, where("price", **{">": 7, "<=": 16})], products("price > 7 AND price <= 16")),
    ([PRODUCTS, where("price", between=[7, 11])], products("price BETWEEN 7 AND 11")),
    ([PRODUCTS, where("supplier", **{"=": "suppliers/2"})], products("supplier_id = 2")),
    ([PRODUCTS, where("supplier", **{"!=": "Green Valley"})], products("supplier_id != 2")),
    ([PRODUCTS, where(["supplier", "country"], **{"in": ["kenya", "Austria"]})],
     products("supplier_id IN (2, 3)")),
    ([PRODUCTS, where([], ends_with="EE")], products("name LIKE '%ee'")),
    ([PRODUCTS, where("price", **{">": {"plan": [PRODUCTS, {"mean": "price"}]}})],
     products("price > (SELECT avg(price) FROM products)")),
    ([PRODUCTS, where("price", **{">": {"value": "stock"}})], products("price > stock")),
    ([PRODUCTS, {"where": {"not": {"has": "stock"}}}], products("stock IS NULL")),
    ([PRODUCTS, {"where": {"any": [{"value": "price", "<": 5},
                                   {"all": [{"value": "price", ">": 10}, {"has": "stock"}]}]}}],
     products("price < 5 OR price > 10 AND stock NOT NULL")),
    ([SUPPLIERS, where("joined", **{"=": 2021}), {"count": []}], "SELECT 2"),
    ([SUPPLIERS, where("joined", **{">": "2020-07"}), {"follow": "country"}],
     "SELECT country FROM suppliers WHERE joined >= '2020-08'"),
    ([SUPPLIERS, {"where": {"valid": ["joined", "left_on"], "at": "2021-02"}}],
     "SELECT name FROM suppliers WHERE id IN (2, 3)"),
    ([PRODUCTS, {"without": [TEA]}, {"top": 2, "by": "price", "order": "asc"}],
     products("id != 103 ORDER BY price LIMIT 2")),
    ([PRODUCTS, {"sum": {"*": ["price", "stock"]}}], "SELECT sum(price * stock) FROM products"),
    ([SUPPLIERS, {"distinct": "country"}], "SELECT count(DISTINCT country) FROM suppliers"),
    ([PRODUCTS, {"group": ["supplier", "country"]}, where({"count": []}, **{">": 1}),
      {"table": [[], {"max": "price"}]}],
     f"SELECT country, max(price) FROM {JOINED} GROUP BY 1 HAVING count(*) > 1"),
    ([SUPPLIERS, {"top": 1, "by": {"sum": {"*": ["price", "stock"]}, "over": BACK}}],
     f"SELECT s.name FROM {JOINED} GROUP BY s.id ORDER BY sum(price * stock) DESC LIMIT 1"),
    ([TEA, {"follow": "price"}, {"difference": [PRODUCTS, {"max": "price"}]}], "SELECT 20.25"),
    ([PRODUCTS, {"top": 1, "by": "price", "each": "supplier"}],
     products("(supplier_id, price) IN (SELECT supplier_id, max(price) FROM products GROUP BY 1)")),
    ([TEA, {"follow": "stock"}, {"percent_of": [PRODUCTS, {"max": "stock"}]}], "SELECT 100"),
    ([PRODUCTS, where("price", **{">": 99}), {"exists": True}], "SELECT 0"),
    ([TEA, {"related": [{"thing": "Green Valley"}]}], "SELECT 'supplier'"),
]  # fmt: skip


@pytest.mark.parametrize(("plan", "query"), CASES)
def test_a_plan_gives_what_sql_does(both, plan, query):
    memory, database = both
    answer = memory.run(plan)
    rows = answer.rows or [[value] for value in answer.values]
    assert sorted(map(tuple, rows)) == sorted(database.execute(query))
    assert (answer.status, answer.confidence) == ("answered", 1)
    assert answer.evidence[0].source == "shop.sqlite"


def test_numbers_are_converted_within_their_dimension():
    with Memory() as memory:
        memory.add([{"name": "Kiln", "heat (°C)": 100}, {"name": "Shed", "heat (°C)": 5}], name="x")
        heats = [{"all": "x"}, {"follow": "heat"}]
        assert memory.run([*heats, {"convert": "fahrenheit"}]).values == [212, 41]
        with pytest.raises(AskFactsError, match="own: °C"):
            memory.run([*heats, {"convert": "kg"}])


def test_a_sort_keeps_its_order(both):
    assert both[0].run([PRODUCTS, {"sort": "price"}]).values[:2] == ["Black Tea", "Pickled Herring"]


def test_the_examples_in_the_description_run(both):
    examples = [json.loads(line) for line in re.findall(r"(?m)^  (\[\{.*)$", LANGUAGE)]
    assert [len(both[0].run(plan).answers) for plan in examples] == [1, 1, 3]


def test_the_manual_has_the_description():
    assert LANGUAGE in (Path(__file__).parents[1] / "docs" / "serving.md").read_text("utf-8")


def nested(depth):
    return {"not": nested(depth - 1)} if depth else {"has": "price"}


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"all": "products"}, "a plan is a list"),
        ([{"all": "product"}], 'no type "product"; use one of: products'),
        ([{"thing": "Black Tee"}], "find it with `search`"),
        ([{"thing": 3}], "give that as text"),
        ([{"thing": "Alpine Dairy"}], "use one of their ids: suppliers/3, suppliers/4"),
        ([TEA, {"follow": "country"}], 'step 2: no "country" leads from products'),
        ([SUPPLIERS, {"follow": "products.supplier_id"}], f"use one of: {BACK}"),
        ([PRODUCTS, where("supplier", **{"=": 1})], "give that as text"),
        ([PRODUCTS, where("supplier", **{"=": "Black Tea"})], "nothing among suppliers"),
        ([PRODUCTS, where("price", **{">": "10"})], "give a number"),
        ([PRODUCTS, where("price", **{">": float("nan")})], "too large"),
        ([SUPPLIERS, where("joined", **{">": "March"})], "give a date such as"),
        ([PRODUCTS, where("price", above=3)], 'no option "above"; it takes =, <'),
        ([PRODUCTS, {"sum": "name"}], "needs numbers"),
        ([TEA, {"follow": "price"}, {"convert": "kg"}], "like the numbers' own: none"),
        ([PRODUCTS, {"count": []}, {"follow": "price"}], "step 3: that needs a set"),
        ([PRODUCTS, {"follow": "price"}, {"+": [TEA, {"follow": "price"}]}], "gives 5"),
        ([PRODUCTS, {"where": nested(20)}], "nested more than 16 deep"),
        ([PRODUCTS, where("price", **{"in": [1] * 400})], "more than 300 JSON values"),
    ],
)
def test_a_mistake_is_named(both, plan, message):
    with pytest.raises(AskFactsError, match=re.escape(message)):
        both[0].run(plan)


def test_a_table_that_would_explode_is_refused():
    memory = Memory()
    memory.add(
        [("hub", relation, f"{relation} {n}") for relation in "abc" for n in range(150)], name="g"
    )
    with pytest.raises(AskFactsError, match="about 3,375,000 rows"):
        memory.run([{"thing": "hub"}, {"table": ["a", "b", "c"]}])


def places(node):
    """Each container in a plan, with each of its keys."""
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    return [place for key in keys for place in [(node, key), *places(node[key])]]


PIECES = [node[key] for plan, _ in CASES for node, key in places(plan)]


@settings(max_examples=500, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(CASES), st.sampled_from([*PIECES, None, True, {}, 10**400]), st.data())
def test_any_plan_is_answered_or_explained(both, case, piece, data):
    plan = json.loads(json.dumps(case[0]))
    node, key = data.draw(st.sampled_from(places(plan)))
    node[key] = piece
    try:
        assert both[0].run(plan).reading
    except AskFactsError as error:
        assert re.match(r"step \d+: ", str(error)) or "; " in str(error)
