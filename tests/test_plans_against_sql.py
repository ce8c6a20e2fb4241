"""Random plans on random tables give what SQLite gives for the same query."""

import random
import sqlite3
from contextlib import closing

import pytest

from askfacts import plans as p
from askfacts.facts import Period, Step
from tests.plan_tables import store_of

TYPES = {
    "name": "text",
    "boss": "thing",
    "size": "number",
    "maker": "thing",
    "price": "number",
    "stock": "number",
    "colour": "text",
    "sold": "date",
    "new": "boolean",
}
COLUMNS = {
    "makers": ["name", "boss", "size"],
    "items": ["name", "maker", "price", "stock", "colour", "sold", "new"],
}
COLOURS = ["red", "RED", "green", "Blue", "dark blue"]
FUNCTIONS = {"sum": "sum({})", "mean": "avg({})", "min": "min({})", "max": "max({})"}
FUNCTIONS |= {"count": "count({})", "distinct": "count(DISTINCT {})"}
MAKER = Step("maker")


def column(*names):
    return p.Attribute(tuple(map(Step, names)))


def tables(rng):
    def maybe(value):
        return value if rng.random() < 0.85 else None

    makers = [
        {"name": f"maker {n}", "boss": maybe(rng.randrange(8)), "size": maybe(rng.randrange(5))}
        for n in range(8)
    ]
    items = [
        {
            "name": f"item {n}",
            "maker": maybe(rng.randrange(7)),
            "price": maybe(rng.randrange(-4, 24) / 4),
            "stock": maybe(rng.randrange(6)),
            "colour": maybe(rng.choice(COLOURS)),
            "sold": maybe(f"{rng.randint(1996, 1999)}-{rng.choice(['01-01', '06-15', '12-31'])}"),
            "new": maybe(rng.random() < 0.5),
        }
        for n in range(40)
    ]
    return {"makers": makers, "items": items}


def database(data):
    db = sqlite3.connect(":memory:")
    numbers = iter(range(1000))
    for table, names in COLUMNS.items():
        db.execute(f"CREATE TABLE {table}(id, {','.join(names)})")
        rows = [(next(numbers), *row.values()) for row in data[table]]
        db.executemany(f"INSERT INTO {table} VALUES (?{',?' * len(names)})", rows)
    return db


class Queries:
    """Draws a plan together with its SQL. A set's SQL selects `id`; a row's alias is `t`."""

    def __init__(self, rng):
        self.rng = rng

    def number(self, table):
        rng = self.rng
        function = rng.choice(list(FUNCTIONS))
        choices = {
            "items": [
                (column("price"), "t.price"),
                (column("stock"), "t.stock"),
                (column("maker", "size"), "(SELECT size FROM makers WHERE id = t.maker)"),
                (p.Arithmetic("*", column("price"), column("stock")), "t.price * t.stock"),
            ],
            "makers": [
                (column("size"), "t.size"),
                (
                    p.Summary("count", (MAKER.reverse(),)),
                    "(SELECT count(*) FROM items WHERE maker = t.id)",
                ),
                (
                    p.Summary(function, (MAKER.reverse(), Step("stock"))),
                    f"(SELECT round({FUNCTIONS[function].format('stock')}, 9)"
                    " FROM items WHERE maker = t.id)",
                ),
            ],
        }
        return rng.choice(choices[table])

    def condition(self, table, depth):
        rng = self.rng
        what, sql = self.number(table)
        sign, n = rng.choice(["=", "<", "<=", ">", ">="]), rng.randrange(5)
        choices = [
            (p.Compare(what, sign, n), f"{sql} {sign} {n}"),
            (p.Between(what, n, n + 2), f"{sql} BETWEEN {n} AND {n + 2}"),
        ]
        if table == "items":
            colour, year = rng.choice(COLOURS), rng.randint(1996, 1999)
            period = Period(f"{year}-01-01", f"{year + 1}-01-01")
            mean = p.Total("mean", p.All("items"), column("price"))
            choices += [
                (p.Compare(column("colour"), "=", colour), f"lower(colour) = lower('{colour}')"),
                (p.Contains((Step("colour"),), "blu"), "colour LIKE '%blu%'"),
                (p.Contains((Step("colour"),), "BL", "start"), "colour LIKE 'bl%'"),
                (p.Compare(column("sold"), sign, period), f"substr(sold, 1, 4) {sign} '{year}'"),
                (p.Compare(column("sold"), sign, f"{year}-06-15"), f"sold {sign} '{year}-06-15'"),
                (p.Compare(column("new"), "=", n > 1), f"new = {n > 1}"),
                (p.Compare(column("maker"), "=", p.Things((n,))), f"maker = {n}"),
                (p.Compare(column("price"), sign, column("stock")), f"price {sign} stock"),
                (
                    p.Compare(column("price"), sign, mean),
                    f"price {sign} (SELECT avg(price) FROM items)",
                ),
                (p.Has((Step("price"),)), "price IS NOT NULL"),
            ]
        if depth and rng.random() < 0.3:
            (a, left), (b, right) = (self.condition(table, depth - 1) for _ in range(2))
            choices = [
                (p.Not(a), f"NOT coalesce({left}, 0)"),
                (p.Either(a, b), f"({left} OR {right})"),
            ]
        return rng.choice(choices)

    def members(self, table, depth):
        rng = self.rng
        if not depth:
            return p.All(table), f"SELECT id FROM {table}"
        source, sql = self.members(table, rng.randrange(depth))
        rows = f"FROM {table} t WHERE id IN ({sql})"
        match rng.choice(["where", "where", "where", "follow", "combine", "top"]):
            case "where":
                condition, test = self.condition(table, 1)
                return p.Where(source, condition), f"SELECT id {rows} AND {test}"
            case "combine":
                other, theirs = self.members(table, depth - 1)
                words = {"and": "INTERSECT", "or": "UNION", "without": "EXCEPT"}
                operator = rng.choice(list(words))
                both = f"SELECT * FROM ({sql}) {words[operator]} SELECT * FROM ({theirs})"
                return p.Combine(operator, source, other), both
            case "top":
                what, value = self.number(table)
                k, descending = rng.randint(1, 3), rng.random() < 0.5
                place = f"rank() OVER (ORDER BY {value} {'DESC' if descending else ''}) AS place"
                ranked = f"SELECT id, {place} {rows} AND {value} IS NOT NULL"
                return (
                    p.Top(source, what, descending, k),
                    f"SELECT id FROM ({ranked}) WHERE place <= {k}",
                )
        if table == "items":
            makers, sql = self.members("makers", depth - 1)
            return p.Follow(makers, MAKER.reverse()), f"SELECT id FROM items WHERE maker IN ({sql})"
        if rng.random() < 0.5:
            above = (
                f"WITH RECURSIVE up(id) AS (SELECT boss {rows} UNION SELECT boss FROM makers"
                " JOIN up USING (id)) SELECT id FROM up WHERE id IS NOT NULL"
            )
            return p.Follow(source, Step("boss"), transitive=True), f"SELECT id FROM ({above})"
        items, sql = self.members("items", depth - 1)
        reached = f"SELECT id FROM makers WHERE id IN (SELECT maker FROM items WHERE id IN ({sql}))"
        return p.Follow(items, MAKER), reached

    def plan(self):
        rng = self.rng
        table = rng.choice(["items", "items", "makers"])
        source, sql = self.members(table, 3)
        rows = f"FROM {table} t WHERE id IN ({sql})"
        function = rng.choice(list(FUNCTIONS))
        choices = [
            (source, sql),
            (p.Exists(source), f"SELECT EXISTS ({sql})"),
            (p.Total("count", source), f"SELECT count(*) {rows}"),
        ]
        if table == "items":
            name = rng.choice(["price", "stock"])
            figure = FUNCTIONS[function].format(name)
            per_group = p.Summary(function, (Step(name),), over_group=True)
            sales = p.Arithmetic("*", column("price"), column("stock"))
            choices += [
                (p.Total(function, source, column(name)), f"SELECT {figure} {rows}"),
                (p.Total("sum", p.Follow(source, Step(name))), f"SELECT sum({name}) {rows}"),
                (p.Total("sum", source, sales), f"SELECT sum(price * stock) {rows}"),
                (p.Follow(source, Step("sold")), f"SELECT DISTINCT sold {rows}"),
                (
                    p.Tabulate(source, (column("name"), column("maker", "size"), column("price"))),
                    f"SELECT name, (SELECT size FROM makers WHERE id = t.maker), price {rows}",
                ),
                (
                    p.Tabulate(p.Group(source, (Step("sold"),)), (p.Attribute(), per_group)),
                    f"SELECT sold, {figure} {rows} AND sold IS NOT NULL GROUP BY sold",
                ),
            ]
        return rng.choice(choices)


def canonical(rows):
    def cell(value):
        return round(float(value), 8) + 0.0 if isinstance(value, int | float) else value

    return sorted((tuple(map(cell, row)) for row in rows if row != (None,)), key=repr)


@pytest.mark.parametrize("large", [1, 5000], ids=["in the store", "in Python"])
@pytest.mark.parametrize("seed", range(6))
def test_plans_agree_with_sql(seed, large):
    rng = random.Random(seed)
    data = tables(rng)
    with store_of(data, TYPES) as store, closing(database(data)) as db:
        stored = set(store.facts())
        executor = p.Executor(store, large=large)
        for _ in range(250):
            plan, sql = Queries(rng).plan()
            result = executor.run(plan)
            rows = [(member,) for member in result.members] if result.rows is None else result.rows
            assert canonical(rows) == canonical(db.execute(sql)), p.describe(plan, store)
            assert p.describe(plan, store)
            facts, total = executor.evidence(plan, limit=10_000)
            assert 0 < total == len(facts) and stored.issuperset(facts), p.describe(plan, store)


@pytest.mark.parametrize("seed", range(4))
def test_the_evidence_alone_gives_the_same_members(seed):
    rng = random.Random(seed)
    data = tables(rng)
    checked = 0
    with store_of(data, TYPES) as store:
        while checked < 25:
            plan, _ = Queries(rng).members("items", 3)
            # These rest on what is absent, or on members that are not in the result.
            if any(word in repr(plan) for word in ("Not(", "Top(", "without", "Summary(")):
                continue
            executor = p.Executor(store)
            facts, _ = executor.evidence(plan, limit=10_000)
            cited = {(fact.subject, fact.relation) for fact in facts}
            rows = [
                {key: cell for key, cell in row.items() if (thing, key) in cited}
                for thing, row in enumerate(data["makers"] + data["items"])
            ]
            # A last, unlinked row keeps every relation in the schema.
            spare = {"name": "", "boss": 48, "size": 0, "maker": 48, "stock": 0, "colour": ""}
            spare |= {"price": "none", "sold": "", "new": False}
            small = {"makers": rows[:8], "items": rows[8:], "spare": [spare]}
            with store_of(small, TYPES) as smaller:
                found = p.Executor(smaller).run(plan).members
            assert set(found) == set(executor.run(plan).members), p.describe(plan, store)
            checked += 1
