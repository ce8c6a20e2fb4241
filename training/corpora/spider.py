"""Spider's databases and questions. Each query's SQL seeds a plan and its answer verifies it."""

import sqlite3
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import sqlglot

from askfacts import formats
from askfacts.facts import AskFactsError
from askfacts.plans import Executor, plain
from askfacts.plans.algebra import Plan
from training.catalogue import Catalogue, PlanError
from training.corpora.collection import Collection, Example, ingested, records
from training.corpora.gold import Row, agrees
from training.corpora.sql import proposals

_SETS = ("spider", "syn", "sparc", "cosql")
_MOST_PLANS = 3


@dataclass
class Query:
    """One SQL query, with its recorded answer and every question asked for it."""

    record: dict[str, Any]
    questions: list[str] = field(default_factory=list)


@cache
def queries(data: Path) -> dict[str, list[Query]]:
    """By database. A conversation gives its first turn, unless that needed a clarification."""
    found: dict[str, dict[str, Query]] = defaultdict(dict)
    asked = set()
    for name in _SETS:
        for record in records(data / "spider" / f"{name}.jsonl.gz"):
            turn = record["turns"][0] if "turns" in record else record
            database, question = record["database"], " ".join(turn["question"].split())
            if " | " not in question and (database, question.casefold()) not in asked:
                asked.add((database, question.casefold()))
                sql = "".join(turn["sql"].casefold().replace('"', "'").rstrip("; ").split())
                found[database].setdefault(sql, Query(turn)).questions.append(question)
    return {database: list(by_sql.values()) for database, by_sql in found.items()}


def names(data: Path) -> list[str]:
    return sorted(path.stem for path in (data / "spider" / "databases").glob("*.sqlite"))


def database(name: str, data: Path) -> Path:
    return (data / "spider" / "databases" / f"{name}.sqlite").resolve()


def answer(record: dict[str, Any], path: Path) -> list[Row]:
    """The recorded answer as rows. None is recorded for a table, so its query is run."""
    if "answers" in record:
        recorded = record["answers"]
        return recorded if isinstance(recorded, list) else [[recorded]]
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
        connection.text_factory = lambda raw: raw.decode(errors="replace")
        return connection.execute(record["sql"]).fetchall()


def verified(sql: str, gold: list[Row], catalogue: Catalogue, tie: bool = False) -> list[Plan]:
    """The most natural plans for a query that give its answer; a PlanError if there are none."""
    executor = Executor(catalogue.store)

    def right(plan: Plan) -> bool:
        try:
            return agrees(plain(executor.run(plan), catalogue.store), gold, tie)
        except AskFactsError:
            return False

    try:
        query = sqlglot.parse_one(sql, dialect="sqlite")
    except sqlglot.errors.SqlglotError as error:
        raise PlanError("the SQL cannot be parsed") from error
    for batch in proposals(query, catalogue):
        if plans := list(filter(right, batch)):
            return plans[:_MOST_PLANS]
    raise PlanError("no plan gives the answer")


def load(name: str, data: Path, store: Path | None = None) -> Collection:
    path = database(name, data)
    catalogue = Catalogue(ingested({str(path): formats.read(path)}, store))
    examples = []
    for group, query in enumerate(queries(data).get(name, [])):
        record = query.record
        try:
            plans = verified(record["sql"], answer(record, path), catalogue, "tie" in record)
        except PlanError:
            continue
        examples += [Example(question, plans, group) for question in query.questions]
    return Collection(name, "spider", catalogue.store, examples)
